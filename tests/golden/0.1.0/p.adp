enum Mode { OFF = 0, STANDBY = 1, LYSING = 2 }
channel mode: Mode stale never
channel voltage: V every 100 ms
channel current: mA every 100 ms
action cut_power(rail: int) id 16 { at most 5 in 1 h }
limit jam on current {
    critical > 400 mA
    persist 3 samples
    latch
    on critical do cut_power(0)
}

model shape = autoencoder(current, window: 8 samples, layers: [4, 2], precision: int8)
model pair = pca(current, voltage, window: 4 samples, components: 2)
cases past = features(current, window: 4 samples) from "cases.csv"

/// The current has left its usual shape.
rule odd {
    warning when shape.score > shape.threshold or pair.score > pair.threshold
    persist 200 ms
    clear after 1 s
    compare with past
}
rule drifting {
    watch when mean(current, 30 samples) - median(current, 9 samples) > std(current, 3 s, at most 40 samples)
    warning when held(max(current, 20 samples) > ewma(current, 10 samples) + 50 mA, 2 s)
    critical when count(voltage > 3 V, 1 min, at most 8) > 1 and once(abs(rate(voltage)) > 5 V/s, 5 s)
    on critical after 1 s do cut_power(0)
}
