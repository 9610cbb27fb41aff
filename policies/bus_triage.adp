// A power bus whose alarms say what to do, and which past anomaly they resemble.
// The recordings and their faults are simulated, and the advice and what was "done" are made up.
//
//     adpc fit bus_triage.adp recordings/bus_nominal_simulated.csv

packet bus every 1 s {
    channel current: mA
    channel voltage: V
}

cases past = features(current, voltage, window: 16 samples) from "recordings/bus_cases.csv"

limit bus_current on current {
    warning outside 375 mA .. 465 mA
    critical outside 100 mA .. 600 mA
    clear after 20 s
    advise immediately "Compare the current with the sum of the switched loads."
    advise immediately for critical "Switch the payload off."
    advise short term "Downlink the power log at the next pass."
    advise long term "If it comes again within a week, change to the spare sensor."
    compare with past
}

limit bus_voltage on voltage {
    warning outside 7.89 V .. 8.11 V
    clear after 20 s
    advise immediately "Compare it with the voltage at the battery."
    compare with past
}

template frozen(reading: any) {
    rule sensor {
        watch when max(reading, 16 samples) == min(reading, 16 samples)
        advise short term "Restart the sensor."
        compare with past
    }
}

use frozen_current = frozen(current)
use frozen_voltage = frozen(voltage)

override advice for frozen_voltage.sensor {
    advise immediately "Stop charging, since the charger trusts this reading."
    advise short term "Restart the sensor."
    compare with past
}

test "a short circuit is critical at once" {
    at 0 s: current = 420 mA, voltage = 8 V
    at 1 s: current = 900 mA, voltage = 8 V
    expect bus_current critical at 1 s
}
