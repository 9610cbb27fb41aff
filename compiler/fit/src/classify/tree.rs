//! A decision tree, grown by Gini impurity (Breiman and others, 1984).

use adp_embedded::model::forest::{LEAF, branch, head};
use nalgebra::DMatrix;

use crate::layers::Layer;

/// Where a threshold lies between two values. A sensor's counts often fall halfway, where rounding would decide.
const GAP_SHARE: f64 = 0.501;

struct Grower<'a> {
    data: &'a DMatrix<f64>,
    labels: &'a [usize],
    classes: usize,
    leaf: usize,
}

/// A leaf holds each class's share of its windows, of which there are at least `leaf`.
pub fn fit(data: &DMatrix<f64>, labels: &[usize], classes: usize, depth: usize, leaf: usize) -> Layer {
    let nodes = Grower { data, labels, classes, leaf }.grow((0..labels.len()).collect(), depth);
    let head = head(nodes.len(), depth, 0, classes);
    Layer::Tree([&[(1 + head.len() + nodes.len()) as u32], &head[..], &nodes].concat(), classes)
}

impl Grower<'_> {
    fn grow(&self, windows: Vec<usize>, depth: usize) -> Vec<u32> {
        let mut counts = vec![0.0; self.classes];
        windows.iter().for_each(|&window| counts[self.labels[window]] += 1.0);
        let is_mixed = depth > 0 && !counts.contains(&(windows.len() as f64));
        let Some((feature, threshold)) = is_mixed.then(|| self.best_split(&windows, &counts)).flatten() else {
            let shares = counts.iter().map(|count| ((count / windows.len() as f64) as f32).to_bits());
            return [LEAF].into_iter().chain(shares).collect();
        };
        let (left, right) = windows.iter().partition(|&&window| self.data[(feature, window)] <= threshold.into());
        let [left, right] = [left, right].map(|side| self.grow(side, depth - 1));
        [&branch(feature, threshold, 2 + left.len())[..], &left, &right].concat()
    }

    fn best_split(&self, windows: &[usize], counts: &[f64]) -> Option<(usize, f32)> {
        let (mut best, mut most) = (None, 0.0);
        for feature in 0..self.data.nrows() {
            let mut sorted: Vec<_> = windows.iter().map(|&it| (self.data[(feature, it)], self.labels[it])).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let (mut left, mut squares) = (vec![0.0; self.classes], [0.0, counts.iter().map(|it| it * it).sum()]);
            for (taken, pair) in (1..).zip(sorted.windows(2)) {
                let ((below, class), above, rest) = (pair[0], pair[1].0, sorted.len() - taken);
                squares[0] += 2.0 * left[class] + 1.0;
                squares[1] -= 2.0 * (counts[class] - left[class]) - 1.0;
                left[class] += 1.0;
                let purity = squares[0] / taken as f64 + squares[1] / rest as f64;
                if below < above && taken.min(rest) >= self.leaf && purity > most {
                    let threshold = ((below + GAP_SHARE * (above - below)) as f32).min((above as f32).next_down());
                    (best, most) = (Some((feature, threshold)), purity);
                }
            }
        }
        best
    }
}
