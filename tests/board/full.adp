// The most that the SAMD21G18 is promised to hold: sixteen sensors with limits, four windows and four models.

channel current[16]: mA from "INA{}/current" every 100 ms raw i16 calibrate polynomial [0 mA, 1.25 mA]
channel voltage[16]: V from "INA{}/voltage" every 100 ms raw u16 calibrate polynomial [0 V, 1.25 mV]

action cut_power(rail: int) id 16
action enter_safe_mode() id 17

template bounded(amps: A, volts: V) {
    limit load on amps {
        warning outside 20 mA .. 400 mA
        critical outside 5 mA .. 900 mA
        persist 3 samples
        on critical do enter_safe_mode()
    }
    limit supply on volts {
        warning outside 11 V .. 13 V
        critical outside 10 V .. 14 V
        persist 3 samples
    }
}

template watched(n: const int, amps: A) {
    model usual = autoencoder(amps, window: 50 samples, layers: [16, 4], precision: int8, epochs: 5)
    rule unusual {
        warning when usual.score > 2 * usual.threshold
    }
    rule overload {
        critical when mean(amps, 64 samples) > 300 mA
        on critical do cut_power(n)
    }
}

for n in 0 .. 15 {
    use rail = bounded(current[n], voltage[n])
}

for n in 0 .. 3 {
    use motor = watched(n, current[n])
}
