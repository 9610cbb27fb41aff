//! `policies/smap_msl.adp` on 41 labelled channels of NASA's SMAP and MSL. `--nocapture` shows the figures.

use std::collections::BTreeMap;
use std::ops::Range;

use adp_tests::repo;

use crate::{entries, shell};

const MARGINS: [&str; 5] = ["0.15", "0.2", "0.3", "0.4", "0.5"];
const CHOSEN: usize = 2;
const MOST_NOMINAL_TIME: f64 = 0.015;

/// The samples that each monitor was in alarm for.
type Alarms = BTreeMap<String, Vec<Range<usize>>>;

struct Channel {
    samples: usize,
    labels: Vec<Range<usize>>,
    /// With each of [`MARGINS`].
    alarms: [Alarms; 5],
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    hits: usize,
    misses: usize,
    false_alarms: usize,
    nominal: usize,
    nominal_in_alarm: usize,
}

impl Counts {
    fn pooled(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), |a, b| Self {
            hits: a.hits + b.hits,
            misses: a.misses + b.misses,
            false_alarms: a.false_alarms + b.false_alarms,
            nominal: a.nominal + b.nominal,
            nominal_in_alarm: a.nominal_in_alarm + b.nominal_in_alarm,
        })
    }

    fn f1(&self) -> f64 {
        2.0 * self.hits as f64 / (2 * self.hits + self.misses + self.false_alarms) as f64
    }

    fn nominal_time(&self) -> f64 {
        self.nominal_in_alarm as f64 / self.nominal as f64
    }
}

fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| (next.start <= kept.end).then(|| kept.end = kept.end.max(next.end)).is_some());
    spans
}

fn overlap(span: &Range<usize>, others: &[Range<usize>]) -> usize {
    others.iter().map(|other| span.end.min(other.end).saturating_sub(span.start.max(other.start))).sum()
}

impl Channel {
    fn run(name: &str) -> Self {
        let (shell, data) = (shell(), repo("../shared/data/smap_msl"));
        let policy = std::fs::read_to_string(repo("policies/smap_msl.adp")).unwrap();
        let margin = |margin: &str| format!("const MARGIN = {margin}\n");
        assert!(policy.contains(&margin(MARGINS[CHOSEN])));
        shell.copy("train.csv", data.join("train").join(name)).copy("test.csv", data.join("test").join(name));
        let fit = shell.write("p.adp", &policy).adpc("fit p.adp train.csv --models m");
        assert_eq!(fit.status, 0, "{name}: {}", fit.transcript());
        let board = shell.adpc("build p.adp --models m --target samd21 -o p.bin");
        assert_eq!(board.status, 0, "{name}: {}", board.transcript());

        let samples = shell.read("test.csv").lines().count() - 1;
        let alarms = MARGINS.map(|other| {
            shell.write("p.adp", policy.replace(&margin(MARGINS[CHOSEN]), &margin(other)));
            let mut alarms = Alarms::new();
            for event in shell.events("p.adp test.csv --models m") {
                if let [time, monitor, "alarm", _, _, to] = event.split(' ').collect::<Vec<_>>()[..] {
                    let (time, spans) = (time.parse().unwrap(), alarms.entry(monitor.into()).or_default());
                    match to {
                        "nominal" => spans.last_mut().unwrap().end = time,
                        _ => spans.push(time..samples),
                    }
                }
            }
            alarms
        });
        let labels = std::fs::read_to_string(data.join("labels.csv")).unwrap();
        let rows = labels.lines().map(|line| line.split(',').collect::<Vec<_>>()).filter(|row| row[0] == name);
        let labels = rows.map(|row| row[1].parse().unwrap()..samples.min(row[2].parse::<usize>().unwrap() + 1));
        Self { samples, labels: labels.collect(), alarms }
    }

    /// Event-wise, as if the policy had only these monitors.
    fn counts(&self, margin: usize, monitors: &[&String]) -> Counts {
        let spans = monitors.iter().filter_map(|monitor| self.alarms[margin].get(*monitor));
        let alarms = merged(spans.flatten().cloned().collect());
        let hits = self.labels.iter().filter(|label| overlap(label, &alarms) > 0).count();
        Counts {
            hits,
            misses: self.labels.len() - hits,
            false_alarms: alarms.iter().filter(|alarm| overlap(alarm, &self.labels) == 0).count(),
            nominal: self.samples - overlap(&(0..self.samples), &self.labels),
            nominal_in_alarm: alarms.iter().map(|alarm| alarm.len() - overlap(alarm, &self.labels)).sum(),
        }
    }
}

/// Chooses the margin and the monitors on half of the channels and scores them on the rest, both ways, many times.
fn cross_validated(channels: &[Channel], monitors: &[&String]) -> Counts {
    let mut choices: Vec<Vec<Counts>> = vec![];
    for mask in 1..1 << monitors.len() {
        let some: Vec<_> = (0..monitors.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| monitors[bit]).collect();
        choices.extend((0..MARGINS.len()).map(|margin| channels.iter().map(|it| it.counts(margin, &some)).collect()));
    }
    let over = |choice: &[Counts], half: &[usize]| Counts::pooled(half.iter().map(|&channel| choice[channel]));
    let merit = |counts: Counts| counts.f1() - f64::from(counts.nominal_time() > MOST_NOMINAL_TIME);
    let (mut random, mut order) = (fastrand::Rng::with_seed(1), (0..channels.len()).collect::<Vec<_>>());
    Counts::pooled((0..200).flat_map(|_| {
        random.shuffle(&mut order);
        let (first, second) = order.split_at(order.len() / 2);
        [(first, second), (second, first)].map(|(seen, unseen)| {
            let merits = choices.iter().map(|choice| (merit(over(choice, seen)), choice));
            over(merits.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1, unseen)
        })
    }))
}

#[test]
fn one_policy_finds_the_faults_of_every_channel() {
    let files = entries("data/smap_msl/test");
    let channels: Vec<_> = files.iter().map(|path| Channel::run(path.file_name().unwrap().to_str().unwrap())).collect();
    assert_eq!(channels.len(), 41);
    let mut monitors: Vec<_> = channels.iter().flat_map(|channel| channel.alarms[CHOSEN].keys()).collect();
    monitors.sort();
    monitors.dedup();

    let with = |margin| Counts::pooled(channels.iter().map(|channel| channel.counts(margin, &monitors)));
    let show =
        |what: &str, it: Counts| println!("{what}: F1 {:.3}, {:.2} %, {it:?}", it.f1(), 100.0 * it.nominal_time());
    MARGINS.iter().enumerate().for_each(|(index, margin)| show(margin, with(index)));
    let (fitted, validated) = (with(CHOSEN), cross_validated(&channels, &monitors));
    show("cross-validated", validated);
    assert!(fitted.f1() >= 0.86 && fitted.nominal_time() <= MOST_NOMINAL_TIME, "{fitted:?}");
    assert!(validated.f1() >= 0.8, "{validated:?}");
}
