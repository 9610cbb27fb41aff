// An instrument with sixteen switched rails on one bus, each behind an INA260.
import "std"

const MOST = [2 A, 2 A, 1 A, 1 A, 500 mA, 500 mA, 500 mA, 500 mA, 250 mA, 250 mA, 250 mA, 250 mA, 90 mA, 90 mA, 90 mA, 90 mA]

channel bus: V every 100 ms
channel switches: int raw u16 stale never
channel current[16]: mA from "INA{}/current" every 100 ms raw i16 calibrate polynomial [0 mA, 1.25 mA]
channel voltage[16]: V from "INA{}/voltage" every 100 ms raw u16 calibrate polynomial [0 V, 1.25 mV]

action cut(rail: int) id 1 { cooldown 1 s }

limit bus_down on bus { critical < 20 V }

template protect(n: const int, amps: A, volts: V, commanded: bool) {
    /// The rail draws too much. It stays in alarm until an operator resets it.
    limit overcurrent on amps {
        critical > MOST[n]
        persist 3 samples
        latch
        on critical do cut(n)
    }
    /// The rail is not as it is commanded.
    rule switch {
        warning when disobeys(commanded, volts > 3 V, 500 ms)
        inhibited by bus_down
    }
}

for n in 0 .. 15 {
    use rail = protect(n, current[n], voltage[n], commanded: bit(switches, n))
}

test "only the shorted rail is cut, and it stays latched" {
    from 0 s to 3 s: bus = 28 V, switches = 0xFFFF, voltage = 4000 counts, current = 40 counts
    from 1 s to 1.2 s: current[12] = 80 counts
    expect cut(12) at 1.2 s
    expect no rail[12].overcurrent nominal
}

test "a dead bus is one alarm, not seventeen" {
    from 0 s to 3 s: bus = 28 V, switches = 0xFFFF, voltage = 4000 counts
    from 1 s to 3 s: bus = 0 V, voltage = 0 counts
    expect bus_down critical at 1 s
    expect no rail[3].switch warning
}

test "a switch that does not open is noticed" {
    from 0 s to 2 s: bus = 28 V, switches = 0xFFFF, voltage = 4000 counts
    at 1 s: switches = 0xFFF7
    expect rail[3].switch warning at 1.5 s
}
