// A motor that breaks cells open in a science instrument, watched from outside through its power rail, after
// Lagares de Toledo and Carr, "A Compact Anomaly Detection Solution for Science Instruments".
// Try it on recordings/lysis_simulated.csv.

enum Mode { OFF = 0, STANDBY = 1, LYSING = 2 }

channel mode: Mode stale never // sent only when it changes
channel voltage: V every 100 ms
channel current: mA every 100 ms

const RAIL_ON = 3 V

action cut_power(rail: int) id 16 { allow W0708 "every fault must be cut, and this policy never restores the rail" }
action enter_safe_mode() id 17 { allow W0708 "asking for safe mode again changes nothing" }

/// The motor draws more than it should, or next to nothing: it is jammed, shorted or disconnected.
limit motor_current on current {
    critical > 400 mA // in any mode, known or not
    when mode == LYSING {
        warning outside 20 mA .. 180 mA
        critical > 250 mA
    }
    otherwise {
        critical > 5 mA
    }
    persist 3 samples // the inrush at a start lasts two
    hysteresis 2 mA
    on critical do cut_power(0)
}

/// The supply is outside the motor's rating.
limit supply on voltage {
    critical > 14 V
    when mode == LYSING {
        warning > 12.6 V
    }
    persist 3 samples
    hysteresis 100 mV
    on critical do cut_power(0)
}

/// The rail is live although the motor is commanded off: its switch has latched up.
rule latch_up {
    critical when mode == OFF and voltage > RAIL_ON
    persist 500 ms // the rail takes 200 ms to discharge
    clear after 2 s
    on critical do cut_power(0)
    on critical after 5 s do enter_safe_mode()
}

// The inrush and the steps of the supply are far larger than any sign of running dry, so the models do not see them.
signal swing = max(voltage, 8 samples) - min(voltage, 8 samples)
signal steady = mode == LYSING and voltage > RAIL_ON and swing < 400 mV

// The ripple of a wet run. Dividing by the voltage makes it alike at every supply.
model wet = autoencoder(current / voltage, window: 30 samples, stride: 5 samples, layers: [16, 4], precision: int8) while steady
// The current that a wet run draws at each voltage, since an autoencoder reproduces a lighter load all too well.
model load = pca(voltage, current, window: 10 samples, stride: 5 samples, components: 1) while steady

/// The motor does not run as it does in fluid, and without fluid it overheats.
rule dry_running {
    critical when mode == LYSING and wet.score > 1.1 * wet.threshold
    // A thin sample lasts a whole run, which no persistence outwaits. The margin is wide as the score is a square.
    critical when mode == LYSING and load.score > 3 * load.threshold
    persist 50 samples of current // longer than a window, so one disturbance is not enough
    on critical do cut_power(0)
}

/// The rail's sensor has stopped answering, so nothing protects the motor.
rule sensor_lost {
    warning when stale(voltage) or stale(current)
}

test "the simulated recording: a jam and a latch-up are cut, and a clean run is not" {
    replay "recordings/lysis_simulated.csv"
    expect no motor_current warning between 0 s and 23 s
    expect cut_power(0) at 26.3 s
    expect sensor_lost warning at 32.2 s
    expect cut_power(0) at 38.5 s
    expect enter_safe_mode() at 43.5 s
}

test "too high a supply is cut" {
    from 0 s to 2 s: mode = LYSING, voltage = 13 V, current = 120 mA
    from 1 s to 2 s: voltage = 15 V
    expect supply warning at 200 ms
    expect cut_power(0) at 1.2 s
}
