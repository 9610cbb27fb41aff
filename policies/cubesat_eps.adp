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

const LIT = 4 V                 // a lit panel is held above the battery; a dark one reads about 1.3 V
const COLLAPSED = 3.8 V         // below the battery, so nothing can flow to the bus
const STILL = 20 mA             // four counts of the current sensor
const MOST_OFFSET = 100 mA      // a steady reading above this is real current
const SUN_HEATING = 10 degC     // in two minutes; heat from neighbouring faces gives about half
const LONGEST_SHADE = 20 min
const MOST_OF_AN_ORBIT = 68 min // twice an eclipse
const FOUR_ORBITS = 6 h         // evidence comes only in sunlight, so an alarm must outlast eclipses

channel v_py: mV from "Vpy (mV)" every 5 s
channel i_py: mA from "Ipy (mA)" every 5 s
channel t_py: degC from "Tpy (°C)" every 5 s
channel v_px: mV from "Vpx (mV)" every 5 s
channel i_px: mA from "Ipx (mA)" every 5 s
channel t_px: degC from "Tpx (°C)" every 5 s
channel v_mz: mV from "Vmz (mV)" every 5 s
channel i_mz: mA from "Imz (mA)" every 5 s
channel t_mz: degC from "Tmz (°C)" every 5 s
channel v_mx: mV from "Vmx (mV)" every 5 s
channel i_mx: mA from "Imx (mA)" every 5 s
channel t_mx: degC from "Tmx (°C)" every 5 s
channel v_pz: mV from "Vpz (mV)" every 5 s
channel i_pz: mA from "Ipz (mA)" every 5 s
channel t_pz: degC from "Tpz (°C)" every 5 s
channel battery_voltage: V from "Vbat (V)" every 5 s
channel battery_current: mA from "Ibatt(mA)" every 5 s // positive when discharging
channel battery_temperature: degC from "Tbatt (℃)" every 5 s

action shed_loads() id 1

signal volts_py = median(v_py, 3 samples)
signal volts_px = median(v_px, 3 samples)
signal volts_mz = median(v_mz, 3 samples)
signal volts_mx = median(v_mx, 3 samples)
signal volts_pz = median(v_pz, 3 samples)
signal sunlit = volts_py > LIT or volts_px > LIT or volts_mz > LIT or volts_mx > LIT or volts_pz > LIT

signal amps_py = median(i_py, 3 samples)
signal temp_py = median(t_py, 3 samples)
signal heating_py = temp_py - min(temp_py, 24 samples)
signal swing_py = max(amps_py, 24 samples) - min(amps_py, 24 samples)
signal idle_py = swing_py < STILL and amps_py < MOST_OFFSET

/// The +Y solar panel gives no power although it has had light.
rule panel_py {
    critical when heating_py > SUN_HEATING and (idle_py or held(volts_py < COLLAPSED, 2 min))
    critical when held(sunlit and volts_py < COLLAPSED, LONGEST_SHADE)
    critical when sunlit and held(idle_py, MOST_OF_AN_ORBIT)
    persist 15 s
    clear after FOUR_ORBITS
}

signal amps_px = median(i_px, 3 samples)
signal temp_px = median(t_px, 3 samples)
signal heating_px = temp_px - min(temp_px, 24 samples)
signal swing_px = max(amps_px, 24 samples) - min(amps_px, 24 samples)
signal idle_px = swing_px < STILL and amps_px < MOST_OFFSET

/// The +X solar panel gives no power although it has had light.
rule panel_px {
    critical when heating_px > SUN_HEATING and (idle_px or held(volts_px < COLLAPSED, 2 min))
    critical when held(sunlit and volts_px < COLLAPSED, LONGEST_SHADE)
    critical when sunlit and held(idle_px, MOST_OF_AN_ORBIT)
    persist 15 s
    clear after FOUR_ORBITS
}

signal amps_mz = median(i_mz, 3 samples)
signal temp_mz = median(t_mz, 3 samples)
signal heating_mz = temp_mz - min(temp_mz, 24 samples)
signal swing_mz = max(amps_mz, 24 samples) - min(amps_mz, 24 samples)
signal idle_mz = swing_mz < STILL and amps_mz < MOST_OFFSET

/// The -Z solar panel gives no power although it has had light.
rule panel_mz {
    critical when heating_mz > SUN_HEATING and (idle_mz or held(volts_mz < COLLAPSED, 2 min))
    critical when held(sunlit and volts_mz < COLLAPSED, LONGEST_SHADE)
    critical when sunlit and held(idle_mz, MOST_OF_AN_ORBIT)
    persist 15 s
    clear after FOUR_ORBITS
}

signal amps_mx = median(i_mx, 3 samples)
signal temp_mx = median(t_mx, 3 samples)
signal heating_mx = temp_mx - min(temp_mx, 24 samples)
signal swing_mx = max(amps_mx, 24 samples) - min(amps_mx, 24 samples)
signal idle_mx = swing_mx < STILL and amps_mx < MOST_OFFSET

/// The -X solar panel gives no power although it has had light.
rule panel_mx {
    critical when heating_mx > SUN_HEATING and (idle_mx or held(volts_mx < COLLAPSED, 2 min))
    critical when held(sunlit and volts_mx < COLLAPSED, LONGEST_SHADE)
    critical when sunlit and held(idle_mx, MOST_OF_AN_ORBIT)
    persist 15 s
    clear after FOUR_ORBITS
}

signal amps_pz = median(i_pz, 3 samples)
signal temp_pz = median(t_pz, 3 samples)
signal heating_pz = temp_pz - min(temp_pz, 24 samples)
signal swing_pz = max(amps_pz, 24 samples) - min(amps_pz, 24 samples)
signal idle_pz = swing_pz < STILL and amps_pz < MOST_OFFSET

/// The +Z solar panel gives no power although it has had light.
rule panel_pz {
    critical when heating_pz > SUN_HEATING and (idle_pz or held(volts_pz < COLLAPSED, 2 min))
    critical when held(sunlit and volts_pz < COLLAPSED, LONGEST_SHADE)
    critical when sunlit and held(idle_pz, MOST_OF_AN_ORBIT)
    persist 15 s
    clear after FOUR_ORBITS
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
