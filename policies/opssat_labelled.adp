// Finds anomalous segments of OPS-SAT's telemetry, having learnt from labelled ones.
// The data is OPS-SAT-AD, by Ruszczak, Kotowski, Evans and Nalepa (KP Labs and ESA; `kplabs-pl/OPS-SAT-AD` on GitHub).
// A row describes one segment of one telemetry channel. See README.md for how to fit and score this.

packet segment stale never {
    channel samples: number from "len"
    channel sampling: number
    channel duration: number
    channel level: number from "mean"
    channel variance: number from "var"
    channel n_peaks: number
    channel diff_peaks: number
    channel diff_var: number
    channel diff2_var: number
    channel gaps_squared: number
}

// Ratios make magnetometers and photodiodes alike. A smooth arc has the same roughness however often it is sampled.
signal roughness = [ln(diff_var / variance * samples * samples), ln(diff2_var / variance * samples * samples), ln(diff2_var / diff_var)]
signal shape = [ln(variance), level / sqrt(variance), diff_peaks / samples, if n_peaks > 1 then 1 else 0]
signal extent = [ln(samples), ln(duration), sampling]
// Each is 0 if no sample is late or missing.
signal gaps = [
    ln(gaps_squared / (duration * sampling)),
    ln(1 + max(gaps_squared / (sampling * sampling) - samples + 1, 0)),
    ln(1 + max(duration / sampling + 1 - samples, 0))
]

enum Segment { NOMINAL = 0, ANOMALY = 1 }

model margin = svc(roughness, shape, extent, gaps, classes: Segment, cost: 60, gamma: 0.06, ensemble: 8)
model network = dense(roughness, shape, extent, gaps, classes: Segment, layers: [32, 16], penalty: 0.0005, epochs: 40, ensemble: 8)

rule anomaly { warning when (margin.score + network.score) / 2 > 0.4 }
