//! Builds a library of past cases from its features, as the engine has traced them.

use adp_runtime::program::{Case, Cases};
use adp_runtime::report::counted;
use adp_runtime::{Time, Traces};

/// The most cases in a library.
pub const MAX_CASES: usize = 2_000;
/// The most moments that a case is remembered by.
const MOMENTS: usize = 32;
/// Moments closer than this are as one.
const SAME: f64 = 0.01;
/// The first so many of a case's rows are all considered, since an onset changes fast; and at most as many later ones.
const CANDIDATES: usize = 128;
const LEAST_NOMINAL: u64 = 30;
/// The share of a feature's size in the cases below which its nominal deviation is not believed.
const LEAST_SPREAD: f64 = 0.01;
/// An encoder keeps its vectors in bounds, so no one value need be far from nominal. Its deviations count for more.
const EMBEDDING_GAIN: f64 = 4.0;

/// The latest value of each traced feature in one recording.
#[derive(Debug, Default)]
pub struct Latest(Vec<f64>);

impl Latest {
    /// Takes some traces, and gives all the features at each time that one has a sample.
    pub fn take(&mut self, traces: &Traces, mut each: impl FnMut(Time, &[f64])) {
        self.0.resize(traces.columns.len(), f64::NAN);
        let mut points = vec![0; traces.columns.len()];
        for (row, &time) in (0..).zip(&traces.times) {
            let mut is_sample = false;
            for ((column, point), value) in traces.columns.iter().zip(&mut points).zip(&mut self.0) {
                if column.rows.get(*point) == Some(&row) {
                    (*value, is_sample) = (column.reals[*point], is_sample || column.is_sample[*point]);
                    *point += 1;
                }
            }
            if is_sample {
                each(time, &self.0);
            }
        }
    }
}

fn is_known(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

/// The features in nominal telemetry.
#[derive(Clone, Debug, Default)]
pub struct Nominal {
    count: u64,
    /// Each one's mean, and its squared deviations added up.
    sums: Vec<[f64; 2]>,
}

impl Nominal {
    /// Takes the features at one time.
    pub fn add(&mut self, values: &[f64]) {
        if is_known(values) {
            self.count += 1;
            self.sums.resize(values.len(), [0.0; 2]);
            for ([mean, squares], value) in self.sums.iter_mut().zip(values) {
                let step = value - *mean;
                *mean += step / self.count as f64;
                *squares += step * (value - *mean);
            }
        }
    }
}

/// The features in the course of one case, thinned evenly if it is long.
#[derive(Clone, Debug, Default)]
pub struct Course {
    /// Whether it has had any sample, known or not.
    pub has_samples: bool,
    rows: Vec<Vec<f64>>,
    /// The rows that have come after the first, and how often those have been halved.
    later: u64,
    halvings: u32,
}

impl Course {
    /// Takes the features at one time.
    pub fn add(&mut self, values: &[f64]) {
        self.has_samples = true;
        if !is_known(values) {
            return;
        }
        self.later += u64::from(self.rows.len() >= CANDIDATES);
        if self.later.trailing_zeros() >= self.halvings {
            self.rows.push(values.to_vec());
        }
        if self.rows.len() == 2 * CANDIDATES {
            let later = self.rows.split_off(CANDIDATES);
            self.rows.extend(later.into_iter().skip(1).step_by(2));
            self.halvings += 1;
        }
    }
}

/// The first moment, and then again and again the one that is least like any so far.
fn spread_out(all: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let (mut rest, mut chosen): (Vec<_>, Vec<_>) =
        (all.into_iter().map(|it| (f64::INFINITY, it)).collect(), Vec::new());
    while chosen.len() < MOMENTS
        && let Some(next) = (0..rest.len()).min_by(|&a, &b| rest[b].0.total_cmp(&rest[a].0))
    {
        let (_, moment) = rest.remove(next);
        rest.iter_mut().for_each(|(least, own)| *least = least.min(Cases::distance(own, &moment)));
        rest.retain(|(least, _)| *least > SAME);
        chosen.push(moment);
    }
    chosen
}

fn scales(nominal: &Nominal, courses: &[(Case, Course)], gain: f64) -> Vec<[f64; 2]> {
    let scale = |(at, &[mean, squares]): (usize, &[f64; 2])| {
        // The median, so that one wild case does not blunt a feature for all the others.
        let most = |course: &Course| course.rows.iter().map(|row| (row[at] - mean).abs()).fold(0.0, f64::max);
        let mut sizes: Vec<_> = courses.iter().map(|(_, course)| most(course)).collect();
        sizes.sort_by(f64::total_cmp);
        let floor = LEAST_SPREAD * sizes.get(sizes.len().saturating_sub(1) / 2).unwrap_or(&0.0);
        let spread = (squares / (nominal.count - 1) as f64).sqrt() / gain;
        [mean, spread.max(floor).max(1e-9 * mean.abs()).max(1e-12)]
    };
    nominal.sums.iter().enumerate().map(scale).collect()
}

/// How often the other cases would have told a case's tag.
fn cross_check(built: &Cases) -> Option<String> {
    const MOST: usize = 100;
    let has_twin = |own: &Case| built.cases.iter().filter(|other| other.tag == own.tag).count() > 1;
    let tried: Vec<_> = built.cases.iter().filter(|own| !own.tag.is_empty() && has_twin(own)).take(MOST).collect();
    let agrees = |own: &&&Case| {
        let nearest = built.ranked(&own.moments[0]).into_iter().find(|(_, other)| !std::ptr::eq(*other, **own));
        nearest.is_some_and(|(_, other)| other.tag == own.tag)
    };
    let (right, all) = (tried.iter().filter(agrees).count(), counted(tried.len() as u64, "case"));
    (!tried.is_empty()).then(|| format!("at the onset of {right} of {all}, the nearest other case has the same tag"))
}

/// The library, and what to say of it. The cases come without their moments.
pub fn build(
    nominal: &Nominal,
    courses: Vec<(Case, Course)>,
    is_embedding: bool,
) -> Result<(Cases, Vec<String>), String> {
    if nominal.count < LEAST_NOMINAL {
        let found = counted(nominal.count, "sample");
        return Err(format!("its features are known at {found} of the nominal data, and {LEAST_NOMINAL} are needed"));
    }
    let scales = scales(nominal, &courses, if is_embedding { EMBEDDING_GAIN } else { 1.0 });
    let (mut built, mut notes) = (Cases { scales, cases: Vec::new() }, Vec::new());
    if !is_known(built.scales.as_flattened()) {
        return Err("the nominal data has values that are too large".into());
    }
    for (case, course) in courses {
        let moments = spread_out(course.rows.iter().filter_map(|row| built.moment(row)).collect());
        if moments.is_empty() {
            let cause = if course.rows.is_empty() { "are unknown" } else { "look nominal" };
            notes.push(format!("`{}` is left out: its features {cause} from its start to its end", case.name));
        } else {
            built.cases.push(Case { moments, ..case });
        }
    }
    if built.cases.is_empty() {
        return Err(notes.first().map_or("its file has no cases".into(), |note| format!("no case is left; {note}")));
    }
    notes.extend(cross_check(&built));
    Ok((built, notes))
}
