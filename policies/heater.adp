// A propellant-line heater with three thermistors. One failed sensor neither switches it nor hides a fault.
import "std"

const SHUT_OFF = 45 degC
const FREEZING = 5 degC

channel line[3]: degC every 2 s range -60 degC .. 130 degC // an open or shorted thermistor reads outside this
channel commanded: bool stale never
channel heater_current: mA every 2 s

action heater_off() id 1 {
    priority 1
    conflicts with heater_on
    allow W0708 "switching off is always safe"
}
action heater_on() id 2 {
    requires not majority(t > SHUT_OFF for t in line)
    cooldown 1 min
}
action use_spare_heater() id 3 { irreversible }

/// Two of the three sensors say that the line is too hot.
rule too_hot {
    critical when majority(t > SHUT_OFF for t in line)
    persist 4 s
    clear after 30 s
    on critical do heater_off()
}

/// Two of the three sensors say that the propellant is about to freeze.
rule too_cold {
    critical when majority(t < FREEZING for t in line)
    persist 10 s
    on critical do heater_on()
}

/// The heater was switched on and draws nothing.
rule heater_open {
    critical unless commanded followed by heater_current > 100 mA or not commanded within 10 s
    on critical after 20 s do use_spare_heater()
}

for n in 0 .. 2 {
    /// This sensor disagrees with the other two, or gives nothing.
    rule odd_one_out {
        warning when held(abs(line[n] - median(line)) > 8 degC, 20 s) or dropout(line[n], 20 s)
    }
}

assert "a hot line is never heated" never heater_on while majority(t > SHUT_OFF for t in line)
assert never heater_on with heater_off

test "two hot sensors switch off, although the third is broken" {
    from 0 s to 60 s: line = 30 degC, commanded = true, heater_current = 400 mA
    from 0 s to 60 s: line[0] = 900 degC
    from 30 s to 60 s: line[1] = 50 degC, line[2] = 48 degC
    expect odd_one_out[0] warning at 20 s
    expect heater_off() at 34 s
}

test "one hot sensor is outvoted" {
    from 0 s to 2 min: line = 30 degC, commanded = true, heater_current = 400 mA
    from 10 s to 40 s: line[1] = 70 degC
    from 60 s to 90 s: line[2] = -20 degC
    expect odd_one_out[1] warning at 30 s
    expect odd_one_out[2] warning at 80 s
    expect no too_hot critical
}

test "a cold line switches on, and an open heater hands over to the spare, once" {
    from 0 s to 3 min: line = 2 degC, commanded = false, heater_current = 0 mA
    at 12 s: commanded = true
    at 60 s: commanded = false
    at 70 s: commanded = true
    expect heater_on() at 10 s
    expect use_spare_heater() at 42 s
    expect use_spare_heater() withheld by irreversible at 100 s
}
