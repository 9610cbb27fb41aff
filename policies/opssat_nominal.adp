// Finds anomalous segments of OPS-SAT's telemetry, having learnt from nominal ones only.
// The data is OPS-SAT-AD, by Ruszczak, Kotowski, Evans and Nalepa (KP Labs and ESA; `kplabs-pl/OPS-SAT-AD` on GitHub).
// A row describes one segment of one telemetry channel. See README.md for how to fit and score this.

packet segment stale never {
    channel samples: number from "len"
    channel variance: number from "var"
    channel skew: number
    channel n_peaks: number
    channel diff_peaks: number
    channel diff2_peaks: number
    channel diff_var: number
    channel diff2_var: number
}

// Ratios make magnetometers and photodiodes alike. A smooth arc has the same roughness however often it is sampled.
signal roughness = [ln(diff_var / variance * samples * samples), ln(diff2_var / variance * samples * samples)]
signal shape = [ln(variance), skew, if n_peaks > 1 then 1 else 0, diff_peaks / samples, ln(1 + diff2_peaks)]

model usual = knn(roughness, shape, neighbours: 5, stored: 1024, threshold: quantile(97 %))

rule anomaly { warning when usual.score > usual.threshold }
