//! Streaming thresholds, against slow and obvious computations.

use std::fmt::Write;

use crate::shell;

/// Repeatable noise from 0 to 1.
fn noise(count: usize) -> Vec<f64> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(7), next).skip(1).take(count).map(|state| (state >> 11) as f64 / 2f64.powi(53)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    mean(&values.iter().map(|x| (x - centre).powi(2)).collect::<Vec<_>>())
}

fn greatest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// On both engines, `expression` of `x` has the `expected` value in each row, where NaN is unknown.
fn agrees(expression: &str, x: &[f64], expected: &[f64]) {
    let policy = format!(
        "import \"std\"\nchannel x: number every 1 s\nchannel y: number every 1 s\nsignal got = {expression}
        rule wrong {{ warning when known(got) != known(y) or known(y) and got != y and not (abs(got - y) < 1e-6) }}"
    );
    let mut data = "time,x,y\n".to_owned();
    x.iter().zip(expected).enumerate().for_each(|(time, (x, y))| _ = writeln!(data, "{time},{x},{y}"));
    assert_eq!(x.len(), expected.len());
    assert_eq!(shell().write("p.adp", policy).write("d.csv", data).events("p.adp d.csv"), [""; 0], "{expression}");
}

fn above(x: &[f64], thresholds: &[f64]) -> Vec<usize> {
    (0..x.len()).filter(|&row| x[row] > thresholds[row]).collect()
}

#[test]
fn a_record_leaves_out_the_newest_two_blocks() {
    let x: Vec<_> = noise(200).iter().zip(0..).map(|(noise, row)| (noise - 0.5) * f64::from(row)).collect();
    let opposite: Vec<_> = x.iter().map(|x| -x).collect();
    for n in [1, 7] {
        let records = |x: &[f64], sign: f64| -> Vec<_> {
            (0..x.len()).map(|row| sign * greatest(&x[..(row / n).saturating_sub(1) * n])).collect()
        };
        agrees(&format!("record_high(x, {n} samples)"), &x, &records(&x, 1.0));
        agrees(&format!("record_low(x, {n} samples)"), &x, &records(&opposite, -1.0));
    }
}

#[test]
fn an_invalid_sample_is_skipped_and_staleness_forgets() {
    let (none, start) = (f64::NAN, f64::NEG_INFINITY);
    agrees(
        "record_high(x, 1 samples)",
        &[5.0, 1.0, none, 2.0, none, none, none, none, 3.0, 1.0, 1.0],
        &[start, start, none, 5.0, none, none, none, none, start, start, 3.0],
    );
}

fn slow_dspot(x: &[f64], risk: f64, calibration: usize, depth: usize) -> Vec<f64> {
    let (mut learned, mut residuals) = (vec![], vec![]);
    let step = |&x: &f64| {
        let drift = if depth == 0 { 0.0 } else { mean(&learned[learned.len().saturating_sub(depth)..]) };
        let mut threshold = f64::NAN;
        if residuals.len() >= calibration {
            let mut first: Vec<f64> = residuals[..calibration].to_vec();
            first.sort_by(|a, b| b.total_cmp(a));
            let level = first[calibration / 50];
            let peaks: Vec<_> = residuals.iter().filter(|&&it| it > level).map(|it| it - level).collect();
            let ratio = mean(&peaks).powi(2) / variance(&peaks);
            let (shape, scale) = ((1.0 - ratio) / 2.0, mean(&peaks) * (1.0 + ratio) / 2.0);
            let share = risk * residuals.len() as f64 / peaks.len() as f64;
            threshold = drift + level + scale / shape * (share.powf(-shape) - 1.0);
        }
        if x.is_finite() && (threshold.is_nan() || x <= threshold) {
            residuals.extend((learned.len() >= depth).then_some(x - drift));
            learned.push(x);
        }
        threshold
    };
    x.iter().map(step).collect()
}

#[test]
fn dspot_follows_a_drift_and_does_not_learn_a_fault() {
    let mut x: Vec<_> = noise(1500).iter().zip(0..).map(|(noise, row)| f64::from(row) / 50.0 - noise.ln()).collect();
    x[1200..1260].iter_mut().for_each(|x| *x += 30.0);
    (x[100], x[1300]) = (f64::INFINITY, f64::NEG_INFINITY);
    let thresholds = slow_dspot(&x, 1e-4, 1000, 20);
    // One false alarm comes soon after the calibration, from a fit to some twenty peaks.
    assert_eq!(above(&x, &thresholds), [1081].into_iter().chain(1200..1260).collect::<Vec<_>>());
    agrees("dspot(x, 1e-4, 1000 samples, 20 samples)", &x, &thresholds);
    agrees("dspot(x, 0.1 %, 250 samples)", &x, &slow_dspot(&x, 1e-3, 250, 0));
}

#[test]
fn a_constant_is_its_own_threshold() {
    let x = [0.1; 300];
    let from = |start: usize| -> Vec<_> { (0..300).map(|row| if row < start { f64::NAN } else { 0.0 }).collect() };
    agrees("(dspot(x, 1e-3, 250 samples, 7 samples) - x) * 1e30", &x, &from(257));
    agrees("(dynamic_threshold(x, 30 samples, 13 %) - x) * 1e30", &x, &from(29));
}

fn slow_dynamic(window: &[f64], drop: f64) -> f64 {
    let (centre, deviation) = (mean(window), variance(window).sqrt());
    let cuts = (5..24).filter_map(|halves| {
        let threshold = centre + f64::from(halves) / 2.0 * deviation;
        let kept: Vec<_> = window.iter().copied().filter(|&x| x <= threshold).collect();
        let mut peaks: Vec<_> = window.split(|&x| x <= threshold).filter(|run| !run.is_empty()).map(greatest).collect();
        let gain = (centre - mean(&kept)) / centre + (deviation - variance(&kept).sqrt()) / deviation;
        let merit = gain / (window.len() - kept.len() + peaks.len().pow(2)) as f64;
        peaks.sort_by(|a, b| b.total_cmp(a));
        peaks.push(greatest(&kept));
        (2..=6).contains(&peaks.len()).then_some((merit, threshold, peaks))
    });
    cuts.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(greatest(window), |(_, threshold, peaks)| {
        let anomalies = peaks.windows(2).rposition(|pair| (pair[0] - pair[1]) / pair[0] >= drop).map_or(0, |at| at + 1);
        threshold.max(peaks[anomalies])
    })
}

#[test]
fn the_dynamic_threshold_is_telemanom_s_on_each_window() {
    let mut x: Vec<_> = noise(900).iter().map(|noise| 5.0 - noise.ln()).collect();
    x[600..603].fill(30.0);
    let alarms = [0.0, 0.13, 0.5].map(|drop| {
        let slow = |row: usize| row.checked_sub(199).map_or(f64::NAN, |first| slow_dynamic(&x[first..=row], drop));
        let thresholds: Vec<_> = (0..x.len()).map(slow).collect();
        agrees(&format!("dynamic_threshold(x, 200 samples, {drop})"), &x, &thresholds);
        above(&x, &thresholds)
    });
    assert!(alarms[0].len() > alarms[1].len());
    assert_eq!(alarms[2], [600, 601, 602]);
}

#[test]
fn normalising_and_the_drift_score_are_their_formulas() {
    let x: Vec<_> = noise(120).iter().zip(0..).map(|(noise, row)| noise * f64::from(row / 40)).collect();
    let deviation = |ten: &[f64]| (variance(ten) * 10.0 / 9.0).sqrt().max(0.05);
    let from = |first: usize, value: &dyn Fn(usize) -> f64| -> Vec<_> {
        (0..x.len()).map(|row| if row < first { f64::NAN } else { value(row) }).collect()
    };
    let normalised = |row: usize| (x[row] - mean(&x[row - 10..row])) / deviation(&x[row - 10..row]);
    agrees("normalised(x, 10, 0.05)", &x, &from(10, &normalised));
    let drift = |row: usize| (mean(&x[row - 9..=row]) - mean(&x[row - 29..=row])).abs() / deviation(&x[row - 9..=row]);
    agrees("drift_score(x, 10, 30, 0.05)", &x, &from(29, &drift));
}

#[test]
fn wrong_arguments_are_explained() {
    for (call, message) in [
        ("dspot(x, 0.5, 1000 samples)", "the risk must be from"),
        ("dspot(x, 1e-3, 10 samples)", "from 250 to"),
        ("dynamic_threshold(x, 100 samples, 13)", "the drop must be from 0 to 1"),
        ("record_high(x, 5 s)", "record_high(x, 32 samples)"),
        ("record_low(1 V, 5 samples)", "no samples"),
    ] {
        let policy = format!("channel x: V every 1 s\nrule m {{ warning when x > {call} }}");
        let outcome = shell().write("p.adp", policy).adpc("check p.adp");
        assert!(outcome.status != 0 && outcome.transcript().contains(message), "{}", outcome.transcript());
    }
}
