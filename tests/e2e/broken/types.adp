enum Mode { OFF, ON }
channel mode: Mode stale never
channel x: V stale after 0 s
channel y: V every -1 s
channel n: int every 1 s
const DOUBLE = x * 2
const NOTHING = 1 / (2 - 2)
action set(level: int, volts: V) id 1
rule not_a_condition { warning when x and not n }
rule order { warning when mode > OFF or mode == 1 }
rule windows {
    warning when mean(x) > 1 V or mean(x, 10) > 1 V
    critical when std(x, 1 sample) > 1 V or stale(x + y) or rate(x - y) > 1 V/s
}
rule overflow { warning when n > 9223372036854775808 or x > 1e309 V }
limit moving on x {
    warning > y
    hysteresis -1 V
    on warning do set(1)
    on warning do set(1.5, 3)
}
