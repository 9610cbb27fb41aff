// The three usual faults of a small aircraft's sensors: an impulse, a slow drift, and a cut.
// Each axis has two gyroscopes, so a drift shows as their difference.
import "std"

enum Axis { roll, pitch, yaw }

packet imu every 20 ms {
    channel gyro[Axis]: deg/s range -2000 deg/s .. 2000 deg/s
    channel spare[Axis]: deg/s range -2000 deg/s .. 2000 deg/s
}
channel airborne: bool stale never

action use_spare(axis: Axis) id 1 {
    requires known(spare[axis])
    at most 1 in 1 h
}
action return_home() id 2 { requires airborne }

for axis in Axis {
    /// The sensor gives no samples, or always the same one.
    rule cut {
        critical when dropout(gyro[axis], 100 ms) or stuck(gyro[axis], 25)
        on critical do use_spare(axis)
    }

    /// Samples leap away from their neighbours. One is noted; five in ten seconds are a fault.
    rule impulse {
        watch when spike(gyro[axis], 200 deg/s)
        critical when count(spike(gyro[axis], 200 deg/s), 10 s, at most 20) >= 5
        inhibited by cut
        on critical do use_spare(axis)
    }

    /// The two gyroscopes are parting. Two cannot tell which is wrong, so the flight ends.
    rule drifting {
        critical when shifted(median(gyro[axis] - spare[axis], 5 samples), 0 deg/s, slack: 1 deg/s, threshold: 50 deg/s)
        latch
        inhibited by cut
        on critical do return_home()
    }
}

fn flying(time: const s) = 10 deg/s * sin(time * 90 deg/s)

test "an impulse is noted, and a burst of them changes the sensor" {
    from 0 s to 8 s: gyro = flying(time), spare = flying(time), airborne = true
    from 1 s to 5 s every 1 s: gyro[pitch] = 900 deg/s
    expect impulse[pitch] watch at 1 s
    expect use_spare(pitch) at 5 s
    expect no drifting[pitch] critical
}

test "a drift ends the flight" {
    from 0 s to 8 s: gyro = flying(time), spare = flying(time), airborne = true
    from 2 s to 8 s: gyro[yaw] = flying(time) + (time - 2 s) * 1 deg/s^2
    expect return_home() between 4 s and 5 s
}

test "a cut changes the sensor, and is not also a drift" {
    from 0 s to 4 s: gyro = flying(time), spare = flying(time), airborne = true
    from 2 s to 4 s: gyro[roll] = invalid
    expect use_spare(roll) at 2.1 s
    expect drifting[roll] inhibited
    expect no drifting[roll] critical
}
