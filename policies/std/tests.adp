// An example of everything in the standard library, as a test.
import "std"

channel x: V every 1 s
channel temperature: degC every 1 s
channel boots: int every 1 s
channel wanted: bool stale never
channel actual: bool every 1 s
channel vote[3]: bool stale never

rule is_stuck { warning when stuck(x, 4) }
rule has_spike { warning when spike(x, 2 V) }
rule is_drifting { warning when drift(temperature, 30 degC/min, 4) }
rule has_dropped_out { warning when dropout(x, 5 s) }
rule was_reset { warning when counter_reset(boots, wraps_above: 250) }
rule is_disobeying { warning when disobeys(wanted, actual, 3 s) }
rule two_of_three { warning when at_least(2, vote) }
rule most { warning when majority(vote) }
rule has_shifted { warning when shifted(temperature, 20 degC, slack: 0.5 degC, threshold: 3 degC) }
rule has_escaped { warning when escapes(temperature, 10 degC, 20 degC, 3, margin: 10 %, slack: 1 degC) }
rule has_jumped { warning when abs(normalised(temperature, 4, noise: 0.5 degC)) > 3 }
rule has_crept { warning when drift_score(temperature, 2, baseline: 10, noise: 1 degC) > 1.5 }
use health = sensor_health(x, frozen_for: 4, silent_for: 5 s)

test "stuck" {
    from 0 s to 9 s: x = min(time * 1 V/s, 3 V)
    expect is_stuck warning at 6 s
    expect health.frozen warning at 6 s
}

test "a spike, but not a ramp" {
    from 0 s to 12 s: x = time * 0.5 V/s
    at 8 s: x = 9 V
    expect has_spike warning 1 time
    expect has_spike nominal at 9 s
}

test "drift, either way" {
    from 0 s to 20 s: temperature = 20 degC - max(time * 1 degC/s - 10 degC, 0 degC)
    expect is_drifting warning at 12 s
}

test "a dropout counts from the start, and from the first invalid sample" {
    at 7 s: x = 1 V
    at 0 s: x = invalid
    from 8 s to 14 s: x = invalid
    expect has_dropped_out warning at 5 s
    expect has_dropped_out warning at 13 s
    expect health.silent warning 2 times
}

test "a counter that falls across a gap was reset, and one that wraps was not" {
    at 0 s: boots = 254
    at 1 s: boots = 3
    at 2 s: boots = 4
    at 60 s: boots = 0
    expect was_reset warning 1 time
    expect was_reset warning at 60 s
}

test "a command has time to take effect" {
    from 0 s to 12 s: wanted = false, actual = false
    at 2 s: wanted = true
    from 4 s to 7 s: actual = true
    expect is_disobeying warning 1 time
    expect is_disobeying warning at 11 s
}

test "a missing vote matters only when it could decide" {
    at 0 s: vote[0] = false, vote[1] = false
    at 1 s: vote[1] = true
    at 2 s: vote[0] = true
    expect two_of_three blind at 1 s
    expect two_of_three warning at 2 s
    expect most warning at 2 s
}

test "a shift too small for a limit adds up" {
    from 0 s to 30 s: temperature = 20.4 degC
    from 10 s to 30 s: temperature = 19 degC
    expect has_shifted warning at 16 s
}

test "an envelope takes in what lasts" {
    from 0 s to 20 s: temperature = 22 degC
    from 1 s to 2 s: temperature = 23 degC
    from 9 s to 20 s: temperature = 7 degC
    expect has_escaped warning at 1 s
    expect has_escaped warning at 9 s
    expect has_escaped nominal at 15 s
}

test "normalising hides a ramp, and the drift score finds it" {
    from 0 s to 20 s: temperature = 20 degC + time * 0.5 degC/s
    at 20 s: temperature = 40 degC
    expect has_crept warning at 9 s
    expect has_jumped warning 1 time
    expect has_jumped warning at 20 s
}
