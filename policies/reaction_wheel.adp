// A reaction wheel, on two spacecraft whose wheels differ.
import "std"

enum Control { OFF = 0, SPEED = 1, TORQUE = 2 }

const FASTEST = 6000 rpm
const MOST_DRAG = 4 mNm
const TORQUE_CONSTANT = 25 mNm/A
const INERTIA = 0.002 kg*m^2/rad

spacecraft ALPHA {}
spacecraft BETA { const FASTEST = 5000 rpm }

packet wheel every 500 ms {
    channel speed: rpm
    channel commanded_speed: rpm
    channel motor_current: A
    channel bearing: degC
    channel status: int raw u8
    channel uptime: int raw u32
}

signal control = Control(bits(status, 0 .. 1))
// What the motor gives and the rotor does not gain is lost in the bearings.
signal drag = ewma(abs(TORQUE_CONSTANT * motor_current - INERTIA * slope(speed, 8 samples)), 10 s)

action unload_momentum() id 1 { cooldown 10 min }
action power_cycle() id 2 { at most 2 in 1 h }
action wheel_off() id 3 { allow W0708 "a wheel that is too fast must be stopped every time" }

limit overspeed on abs(speed) {
    warning > 80 % * FASTEST
    critical > FASTEST
    persist 5 s for warning
    persist 2 samples for critical
    hysteresis 200 rpm
    on warning do unload_momentum()
    on critical do wheel_off()
}

/// The wheel does not reach the commanded speed.
rule not_following {
    critical when control in [SPEED] and abs(speed - commanded_speed) > 100 rpm
    persist 20 s
    on critical do power_cycle()
}

/// The bearings are wearing. This is on trial, and so takes no action yet.
rule friction {
    shadow
    warning when drag > MOST_DRAG or drift(bearing, 2 degC/min, 60)
    persist 30 s
    on warning do wheel_off()
}

rule rebooting { warning when count(counter_reset(uptime), 10 min, at most 8) >= 3 }

test "5500 rpm is high for one wheel" for ALPHA {
    from 0 s to 10 s: speed = 5500 rpm
    expect unload_momentum() at 5 s
}

test "5500 rpm is too much for the other" for BETA {
    from 0 s to 3 s: speed = -5500 rpm
    expect wheel_off() at 500 ms
}

test "a wheel that keeps stalling is cycled twice, and no more" {
    from 0 s to 3 min: status = 1, commanded_speed = 1000 rpm, speed = if mod(time, 1 min) < 30 s then 0 rpm else 1000 rpm
    expect power_cycle() 2 times
    expect power_cycle() withheld by budget at 140 s
}

test "drag at a steady speed is seen, but not acted on" {
    from 0 s to 1 min: speed = 2000 rpm, motor_current = 300 mA, bearing = 20 degC
    expect friction warning
    expect wheel_off() withheld by shadow
}

test "three reboots in ten minutes" {
    from 0 s to 4 min: uptime = int(mod(time, 1 min) / 1 s)
    expect rebooting warning at 3 min
}
