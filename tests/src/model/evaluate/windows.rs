//! Window statistics, computed afresh from all the samples each time.

use crate::model::Value;

/// The statistic over the end of `history`, which holds each sample since the last reset with its tick.
pub fn statistic(function: &str, history: &[(i64, Value)], ticks: Option<i64>, most: Option<usize>) -> Option<Value> {
    let inside = |end: usize| {
        ticks.map_or(0, |ticks| history[..end].partition_point(|(tick, _)| *tick <= history[end].0 - ticks))
    };
    let start = |end: usize| inside(end).max((end + 1).saturating_sub(most.unwrap_or(usize::MAX)));
    let end = history.len().checked_sub(1)?;
    let is_known = match ticks {
        Some(ticks) => history[end].0 >= history[0].0 + ticks && start(end) == inside(end),
        None => Some(history.len()) >= most,
    };
    let window = is_known.then(|| history[start(end)..].iter().map(|(_, value)| *value))?;

    if let (Value::Int(_), "sum" | "min" | "max") = (history[end].1, function) {
        let ints = window.map(|value| if let Value::Int(n) = value { i128::from(n) } else { unreachable!() });
        let exact = match function {
            "sum" => ints.sum(),
            "min" => ints.min()?,
            _ => ints.max()?,
        };
        return exact.try_into().ok().map(Value::Int);
    }
    let samples: Vec<f64> = window.map(super::real).collect();
    let mut sorted: Vec<f64> = samples.iter().map(|x| x + 0.0).collect();
    sorted.sort_by(f64::total_cmp);
    let n = samples.len();
    let result = match function {
        "min" => sorted[0],
        "max" => sorted[n - 1],
        "median" => sorted[(n - 1) / 2].midpoint(sorted[n / 2]),
        _ => {
            // The pivot moves to the newest sample whenever the one before has left the window.
            let pivot = (0..=end).fold(0, |pivot, at| if pivot < start(at) { at } else { pivot }) - start(end);
            if function == "slope" {
                return super::known(slope(&history[start(end)..], pivot));
            }
            let result = sums(function, &samples, pivot);
            check_against_textbook(function, &samples, result);
            result
        }
    };
    (!result.is_nan()).then_some(Value::Real(result))
}

/// Adds up in the order that docs/language.md gives: outwards from the pivot, after subtracting it.
fn sums(function: &str, samples: &[f64], pivot: usize) -> f64 {
    let shift = if function != "sum" && samples[pivot].abs() < 1e300 { samples[pivot] } else { 0.0 };
    let total = |term: fn(f64) -> f64| {
        let add = |sum: f64, x: &f64| sum + term(x - shift);
        samples[..=pivot].iter().rev().fold(0.0, add) + samples[pivot + 1..].iter().fold(0.0, add)
    };
    let (sum, squares, n) = (total(|x| x), total(|x| x * x), samples.len() as f64);
    match function {
        "sum" => sum,
        "mean" if sum == 0.0 => shift,
        "mean" => (shift * n + sum) / n,
        _ if !sum.is_finite() || n == 1.0 => f64::NAN,
        _ if (n * squares).is_infinite() => f64::INFINITY,
        _ => ((n * squares - sum * sum).max(0.0) / (n * (n - 1.0))).sqrt(),
    }
}

/// The least-squares slope, with its sums in the same order.
fn slope(window: &[(i64, Value)], pivot: usize) -> f64 {
    let (centre, shift) =
        (window[pivot].0, Some(super::real(window[pivot].1)).filter(|x| x.abs() < 1e300).unwrap_or(0.0));
    let total = |term: fn(f64, f64) -> f64| {
        let add = |sum: f64, (tick, value): &(i64, Value)| {
            sum + term((tick - centre) as f64 / 4.0, super::real(*value) - shift)
        };
        window[..=pivot].iter().rev().fold(0.0, add) + window[pivot + 1..].iter().fold(0.0, add)
    };
    let (n, times, samples) = (window.len() as f64, total(|t, _| t), total(|_, x| x));
    (n * total(|t, x| t * x) - times * samples) / (n * total(|t, _| t * t) - times * times)
}

/// Whatever the order, the result must be that of the plain formula to within rounding of the samples now inside.
fn check_against_textbook(function: &str, samples: &[f64], result: f64) {
    let (n, largest) = (samples.len() as f64, samples.iter().fold(0.0, |most: f64, x| most.max(x.abs())));
    let sum: f64 = samples.iter().sum();
    let plain = match function {
        "sum" => sum,
        "mean" => sum / n,
        _ => (samples.iter().map(|x| (x - sum / n).powi(2)).sum::<f64>() / (n - 1.0)).sqrt(),
    };
    if largest < 1e100 || largest.is_infinite() && samples.iter().all(|x| x.is_infinite() || x.abs() < 1e100) {
        let agrees = plain == result
            || plain.is_nan() && result.is_nan()
            || (plain - result).abs() <= 1e-13 * n * largest + 1e-150;
        assert!(agrees, "{function} of {samples:?} is {plain}, not {result}");
    }
}
