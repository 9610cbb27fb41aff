// The power system of a BIRDS 1U CubeSat: five body-mounted solar panels and a battery, sampled every 5 s.
// The columns are those of the BIRDS EPS data set (Adolfo Jara and Pooja Lepcha, Kyushu Institute of Technology).
//
// A panel in shadow and a dead panel read the same, so a panel is judged only on evidence that it had light:
//   1. It heats fast, which only direct sun can do, and yet it gives no power.
//   2. Its voltage stays low while other panels are lit, for longer than the satellite's tumble can hide a face.
//   3. It gives no current for most of an orbit, and the sun is up.
// A shorted panel has no voltage and an open one no current. "No current" means that the reading does not move, so
// that a sensor's offset is not taken for power. Every reading passes a median of three, which removes any
// single-sample glitch.

const LIT = 4 V             // a lit panel is held above the battery; a dark one reads about 1.3 V
const COLLAPSED = 3.8 V     // below the battery, so nothing can flow to the bus
const STILL = 20 mA         // four counts of the current sensor
const MOST_OFFSET = 100 mA  // a steady reading above this is real current
const SUN_HEATING = 10 degC // in two minutes; heat from neighbouring faces gives about half
const LONGEST_SHADE = 20 min
const MOST_OF_AN_ORBIT = 68 min // twice an eclipse
const FOUR_ORBITS = 6 h         // evidence comes only in sunlight, so an alarm must outlast eclipses

enum Face { py, px, mz, mx, pz }

packet housekeeping every 5 s {
    channel voltage[Face]: mV from "V{} (mV)"
    channel current[Face]: mA from "I{} (mA)"
    channel temperature[Face]: degC from "T{} (°C)"
    channel battery_voltage: V from "Vbat (V)"
    channel battery_current: mA from "Ibatt(mA)" // positive when discharging
    channel battery_temperature: degC from "Tbatt (℃)"
}

action shed_loads() id 1 { allow W0708 "it repeats only after the battery has regained 300 mV, and must then" }

signal sunlit = any(volts[face] > LIT for face in Face)

for face in Face {
    signal volts = median(voltage[face], 3 samples)
    signal amps = median(current[face], 3 samples)
    signal temp = median(temperature[face], 3 samples)
    signal heating = temp - min(temp, 24 samples)
    signal swing = max(amps, 24 samples) - min(amps, 24 samples)
    signal idle = swing < STILL and amps < MOST_OFFSET

    /// This solar panel gives no power although it has had light.
    rule panel {
        critical when heating > SUN_HEATING and (idle or held(volts < COLLAPSED, 2 min))
        critical when held(sunlit and volts < COLLAPSED, LONGEST_SHADE)
        critical when sunlit and held(idle, MOST_OF_AN_ORBIT)
        persist 15 s
        clear after FOUR_ORBITS
    }
}

// The battery's limits are examples: take yours from the cells' data sheet.

/// The battery is nearly empty, or is being overcharged.
limit battery_level on battery_voltage {
    warning outside 3.6 V .. 4.35 V
    critical outside 3.3 V .. 4.5 V
    persist 3 samples
    hysteresis 50 mV
}

/// Loads are shed before the battery reaches its cut-off.
limit battery_empty on battery_voltage {
    critical < 3.3 V
    persist 3 samples
    hysteresis 300 mV
    on critical do shed_loads()
}

limit battery_load on battery_current {
    warning outside -900 mA .. 1.2 A
    critical outside -1.2 A .. 2 A
    persist 3 samples
}

limit battery_heat on battery_temperature {
    warning outside -5 degC .. 40 degC
    critical outside -10 degC .. 50 degC
    persist 3 samples
    hysteresis 1 degC
}

test "a panel that heats without giving current is dead, also through the eclipse" {
    from 0 s to 20 min: voltage = 5 V, current = 150 mA + 100 mA * sin(time * 3 deg/s), temperature = 0 degC
    from 0 s to 20 min: current[mz] = 30 mA, temperature[mz] = 0 degC + min(time * 8 degC/min, 40 degC)
    from 20 min to 55 min: voltage = 1.3 V, current = 5 mA, temperature = 0 degC
    expect panel[mz] critical between 2 min and 3 min
    expect no panel[mz] nominal
    expect no panel[py] critical
}

test "an emptying battery sheds loads, but a glitch does not" {
    from 0 s to 2 min: battery_voltage = 3.9 V
    at 20 s: battery_voltage = 0 V
    from 60 s to 2 min: battery_voltage = 3.2 V
    expect shed_loads() at 70 s
}
