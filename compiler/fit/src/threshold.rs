//! A threshold from the scores of held-out windows.

use adp_embedded::past::threshold::mean;
use adp_lang::model::Threshold;

/// The share of the scores that lies below the tail.
const TAIL_START: f64 = 0.98;
const LEAST_PEAKS: usize = 10;

/// Sorts the scores, of which there is at least one.
pub fn of(rule: Threshold, scores: &mut [f64]) -> Result<f64, String> {
    scores.sort_unstable_by(f64::total_cmp);
    let count = scores.len() as f64;
    Ok(match rule {
        Threshold::Sigma(deviations) => {
            let mean = mean(scores);
            mean + deviations
                * (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0)).sqrt()
        }
        Threshold::Quantile(share) => quantile(scores, share),
        Threshold::Peaks(risk) => {
            let start = quantile(scores, TAIL_START);
            let peaks: Vec<_> = scores.iter().map(|score| score - start).filter(|excess| *excess > 0.0).collect();
            match peaks.len() {
                0 if count * (1.0 - TAIL_START) >= LEAST_PEAKS as f64 => start,
                found @ ..LEAST_PEAKS => {
                    return Err(format!(
                        "`pot` needs {LEAST_PEAKS} peaks among the top 2 % of the held-out scores, and there are {found}; give more data, or use `sigma`"
                    ));
                }
                found => start + tail(&peaks, (risk * count / found as f64).min(1.0)),
            }
        }
    })
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// What a generalised Pareto distribution exceeds with this chance. It is fitted to rising peaks by their
/// probability-weighted moments (Hosking and Wallis, 1987).
fn tail(peaks: &[f64], chance: f64) -> f64 {
    let count = peaks.len() as f64;
    let mean = peaks.iter().sum::<f64>() / count;
    let weighted =
        (1..).zip(peaks).map(|(rank, peak)| peak * (1.0 - (f64::from(rank) - 0.35) / count)).sum::<f64>() / count;
    let (shape, scale) = (2.0 - mean / (mean - 2.0 * weighted), 2.0 * mean * weighted / (mean - 2.0 * weighted));
    if shape.abs() < 1e-9 { -scale * chance.ln() } else { scale / shape * (chance.powf(-shape) - 1.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sigma_and_quantile_are_the_textbooks() {
        assert_eq!(of(Threshold::Sigma(3.0), &mut [3.0, 1.0, 2.0]), Ok(5.0));
        assert_eq!(of(Threshold::Sigma(3.0), &mut [0.1; 7]), Ok(0.1));
        assert_eq!(of(Threshold::Quantile(0.75), &mut [3.0, 1.0, 2.0]), Ok(2.5));
    }

    #[test]
    fn a_fitted_tail_reaches_beyond_the_data() {
        let chances = || (0..20_000).map(|rank| (f64::from(rank) + 0.5) / 20_000.0);
        let laws: [fn(f64) -> f64; 3] = [|chance| -chance.ln(), |chance| chance.powf(-0.2), |chance| 1.0 - chance];
        for law in laws {
            let threshold = of(Threshold::Peaks(1e-6), &mut chances().map(law).collect::<Vec<_>>()).unwrap();
            assert!((threshold / law(1e-6) - 1.0).abs() < 0.03, "{threshold} against {}", law(1e-6));
        }
    }
}
