// Names the fault in one axis of an attitude control system, and responds to each in its own way.
// Its model was fitted on simulated runs. Try it on recordings/attitude_simulated.csv.

enum Fault { NOMINAL, FRICTION, GYRO_STUCK, GYRO_BIAS }

const INERTIA = 0.002 kg*m^2/rad

packet control every 500 ms {
    channel gyro: deg/s
    channel tracker_rate: deg/s
    channel torque: mNm
    channel wheel_speed: rpm
}

// What the motor gives and the rotor does not gain, as a share of what a healthy bearing takes at this speed.
signal drag = abs(torque - INERTIA * rate(wheel_speed)) / (0.2 mNm + abs(wheel_speed) * 0.0001 mNm/rpm)
// A working gyro is never quite still.
signal jitter = abs(delta(gyro))
signal mismatch = abs(mean(gyro - tracker_rate, 4 samples))

model fault = dense(drag, jitter, mismatch, classes: Fault, window: 12 samples, stride: 2 samples, features: statistics, layers: [8], oversample: true, ensemble: 3)

// Something is wrong, the three networks agree, and one fault is likelier than all else together.
signal sure = fault.score > 0.7 and fault.uncertainty < 0.2 and fault.probability > 0.5

action use_spare_wheel() id 1 { cooldown 10 min }
action use_spare_gyro() id 2 { cooldown 10 min }
action calibrate_gyro() id 3 { cooldown 10 min }
action call_operator() id 4 { cooldown 1 min }

/// The wheel's bearing drags.
rule friction {
    critical when sure and fault.class == FRICTION
    persist 8 s // longer than a window, since one that spans the onset can look like another fault
    on critical do use_spare_wheel()
}

/// The gyro repeats one reading.
rule gyro_stuck {
    critical when sure and fault.class == GYRO_STUCK
    persist 8 s
    on critical do use_spare_gyro()
}

/// The gyro works, but is off from the star tracker.
rule gyro_bias {
    warning when sure and fault.class == GYRO_BIAS
    persist 8 s
    on warning do calibrate_gyro()
}

/// Something has looked wrong for a while, but the model cannot name it with confidence.
rule doubtful {
    watch when ewma(fault.score, 5 s) > 0.3 and not held(sure, 8 s)
    persist 15 s
    on watch do call_operator()
}

test "each simulated fault gets its own response, and the healthy run none" {
    replay "recordings/attitude_simulated.csv"
    expect use_spare_wheel() between 150 s and 170 s
    expect use_spare_gyro() between 250 s and 270 s
    expect calibrate_gyro() between 350 s and 370 s
}

test "a bias too small to be sure of goes to a person" {
    from 0 s to 1 min: gyro = if mod(time, 1 s) < 500 ms then 0.003 deg/s else -0.003 deg/s
    from 0 s to 1 min: tracker_rate = -0.0135 deg/s, torque = 0.4 mNm, wheel_speed = 2000 rpm
    expect call_operator()
}
