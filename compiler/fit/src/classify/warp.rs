//! New windows between two of a class, which dynamic time warping has first aligned, so that a peak stays one peak.

use fastrand::Rng;

/// A window's partner is the nearest of so many others.
const CANDIDATES: usize = 5;
/// The most samples by which two windows are shifted against each other.
const MAX_SHIFT: usize = 16;

pub fn between(windows: &[Vec<f32>], inputs: usize, random: &mut Rng) -> Vec<f32> {
    let own = random.usize(..windows.len());
    let others = (0..CANDIDATES).map(|_| &windows[(own + random.usize(1..windows.len().max(2))) % windows.len()]);
    let other = others.min_by(|a, b| apart(&windows[own], a).total_cmp(&apart(&windows[own], b)));
    blend(&windows[own], other.unwrap_or(&windows[own]), inputs, random.f32())
}

fn apart(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Moves `share` of the way from one window to another, in time as well as in value.
fn blend(from: &[f32], to: &[f32], inputs: usize, share: f32) -> Vec<f32> {
    let [from, to] = [from, to].map(|window| window.chunks(inputs).collect::<Vec<_>>());
    let (mut sums, mut counts) = (vec![0.0; from.len() * inputs], vec![0.0; from.len()]);
    // A step of the path moves either time on by at most one, so no sample is left without a value.
    for (a, b) in alignment(&from, &to) {
        let time = (a as f32 + share * (b as f32 - a as f32)).round() as usize;
        let values = from[a].iter().zip(to[b]).map(|(a, b)| a + share * (b - a));
        sums[time * inputs..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        counts[time] += 1.0;
    }
    sums.iter().enumerate().map(|(place, sum)| sum / counts[place / inputs]).collect()
}

/// The pairs of samples along the cheapest path, from the last.
fn alignment(from: &[&[f32]], to: &[&[f32]]) -> Vec<(usize, usize)> {
    let (length, shift) = (from.len(), (from.len() / 4).min(MAX_SHIFT));
    let mut costs = vec![f32::INFINITY; length * (2 * shift + 1)];
    let place = |(a, b): (usize, usize)| a * (2 * shift + 1) + b + shift - a;
    let before = |costs: &[f32], (a, b): (usize, usize)| {
        let steps = [(1, 1), (1, 0), (0, 1)].into_iter();
        let pairs = steps.filter_map(|(up, left)| a.checked_sub(up).zip(b.checked_sub(left)));
        pairs.filter(|(a, b)| a.abs_diff(*b) <= shift).min_by(|x, y| costs[place(*x)].total_cmp(&costs[place(*y)]))
    };
    for (a, b) in (0..length).flat_map(|a| (a.saturating_sub(shift)..length.min(a + shift + 1)).map(move |b| (a, b))) {
        costs[place((a, b))] = apart(from[a], to[b]) + before(&costs, (a, b)).map_or(0.0, |pair| costs[place(pair)]);
    }
    std::iter::successors(Some((length - 1, length - 1)), |&pair| before(&costs, pair)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn between_two_peaks_is_one_peak_and_not_two_halves() {
        let peak = |at: usize, height: f32| (0..16).map(|time| height * f32::from(time == at)).collect::<Vec<_>>();
        assert_eq!(blend(&peak(5, 2.0), &peak(9, 4.0), 1, 0.5), peak(7, 3.0));
        assert_eq!(blend(&[0.0, 8.0], &[4.0, 0.0], 2, 0.25), [1.0, 6.0]);
    }

    #[test]
    fn a_new_window_stays_within_the_range_of_its_class() {
        let random = &mut Rng::with_seed(1);
        for length in 1..80 {
            let windows: Vec<Vec<_>> = (0..3).map(|_| (0..2 * length).map(|_| 1.0 + random.f32()).collect()).collect();
            let made = between(&windows, 2, random);
            assert!(made.len() == 2 * length && made.iter().all(|it| (1.0..=2.0).contains(it)), "{made:?}");
        }
    }
}
