// A lithium-ion battery of two cells in series: loads are shed rung by rung, and come back in the reverse order.

enum Load { PAYLOAD, HEATERS, RADIO }

packet power every 1 s {
    channel voltage: V
    channel current: A // positive when discharging
    channel temperature: degC range -55 degC .. 125 degC
}
channel manoeuvring: bool stale never

const CAPACITY = 5.2 Ah
// A cold battery sags under load although it is not empty.
const LOW = [-10 degC: 6.6 V, 10 degC: 7.0 V, 25 degC: 7.1 V]
const HIGHEST = [0 degC: 8.2 V, 10 degC: 8.4 V, 40 degC: 8.4 V, 50 degC: 8.2 V]

action shed(load: Load) id 1 {
    priority 1
    allow W0708 "a load falls off again only after `restore`, which has a budget"
}
action restore(load: Load) id 2 {
    requires voltage > 7.4 V
    conflicts with shed(load)
    at most 3 in 24 h // a battery that keeps falling back needs a person
}
action stop_charging() id 3 { allow W0708 "the charger may start again, and each overcharge must be stopped" }
action enter_safe_mode() id 4 {
    requires not manoeuvring
    cooldown 10 min
}

/// The battery is running low.
limit low on voltage {
    warning < lookup(temperature, LOW)
    critical < 6.4 V
    persist 60 s for warning
    persist 2 s for critical
    clear after 30 s
    hysteresis 200 mV
    on warning do shed(PAYLOAD)
    on critical do shed(HEATERS)
    on critical after 60 s do shed(RADIO)
    on critical after 120 s do enter_safe_mode()
    on critical released do restore(RADIO)
    on critical released after 60 s do restore(HEATERS)
    on nominal after 5 min do restore(PAYLOAD)
    on blind after 10 min do enter_safe_mode()
}

/// The battery is being charged past what is safe at its temperature.
limit overcharge on voltage {
    critical > lookup(temperature, HIGHEST)
    persist 3 samples
    on critical do stop_charging()
}

/// Much of the charge has been drawn since the battery was last full.
rule depth_of_discharge { watch when integral(current, voltage > 8.3 V) > 60 % * CAPACITY }

assert "no load comes back on a low battery" never restore while voltage < 7.4 V
assert "a manoeuvre is never interrupted" never enter_safe_mode while manoeuvring
assert never shed(RADIO) with restore(RADIO)

test "a deep sag climbs the whole ladder, and recovery comes down it" {
    from 0 s to 12 min: voltage = 7.8 V, current = 1 A, temperature = 20 degC, manoeuvring = false
    from 10 s to 200 s: voltage = 6.2 V
    expect shed(HEATERS) at 12 s
    expect shed(PAYLOAD) at 70 s
    expect shed(RADIO) at 72 s
    expect enter_safe_mode() at 132 s
    expect restore(RADIO) at 231 s
    expect restore(HEATERS) at 291 s
    expect restore(PAYLOAD) at 531 s
}

test "the same voltage is low when warm and fine when cold" {
    from 0 s to 5 min: voltage = 6.8 V, current = 1 A, temperature = -10 degC
    from 3 min to 5 min: temperature = 20 degC
    expect low warning at 4 min
    expect shed(PAYLOAD) at 4 min
}

test "safe mode waits for the end of a manoeuvre" {
    at 0 s: manoeuvring = true
    at 12 min: manoeuvring = false
    expect enter_safe_mode() withheld by guard at 10 min
    expect enter_safe_mode() at 12 min
}

test "a hot battery stops charging early" {
    from 0 s to 20 s: voltage = 8.3 V, current = -1 A, temperature = 25 degC
    from 10 s to 20 s: temperature = 50 degC
    expect stop_charging() at 12 s
}

test "the charge drawn is counted" {
    from 0 s to 1 h: voltage = 7.6 V, current = 4 A, temperature = 20 degC
    expect depth_of_discharge watch between 46 min and 47 min
}
