//! Random policies with random edits: whatever is proved of a monitor holds on random telemetry, on the real engine.
//!
//! `ADP_SEEDS=1000..50000` tries other seeds.

use std::collections::BTreeMap;

use adp_compiler::{Build, Target};
use adp_diff::{Diff, Kind, Options, Verdict, Version};
use adp_lang::Sources;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Change, Events, Jit, Order, Program, Severity, Time};
use adp_tests::drive::{self, Frame};
use adp_tests::model::{SEVERITIES, TICK, generate, seeds, telemetry};
use fastrand::Rng;

/// Words that can stand for each other.
const ALIKE: [&[&str]; 6] =
    [&[">", ">="], &["<", "<="], &["and", "or"], &["inside", "outside"], &["OFF", "IDLE", "ON"], &SEVERITIES];
const SETTINGS: [&str; 9] = [
    "latch",
    "disabled",
    "persist 500 ms",
    "persist 2 samples",
    "clear after 750 ms",
    "hysteresis 0.5 V",
    "warning > 1 V",
    "critical when c4",
    "warning when c0 > 1 V",
];

/// One edit of the text, which may well not compile.
fn mutated(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let inner: Vec<_> = (0..lines.len()).filter(|&index| lines[index].starts_with(' ')).collect();
    let at = if random.u8(..12) == 0 { random.usize(..lines.len()) } else { inner[random.usize(..inner.len())] };
    let mut words: Vec<_> = lines[at].split(' ').map(str::to_owned).collect();
    let which = random.usize(..words.len());
    match (random.u8(..16), words[which].parse::<f64>(), lines[at].split_once(" when ")) {
        (_, Ok(number), _) => {
            words[which] = (number * [0.0, 0.5, 2.0, 3.0][random.usize(..4)] + f64::from(random.u8(..2))).to_string()
        }
        (0, ..) => words.clear(),
        (1, ..) => words.push(format!("\n  {}", SETTINGS[random.usize(..SETTINGS.len())])),
        (2..5, _, Some((head, condition))) if !condition.ends_with('{') => {
            let (before, after) =
                [("not (not (", "))"), ("c4 or (", ")"), ("c0 > 1 V and (", ")"), ("(c4 and false) or (", ")")]
                    [random.usize(..4)];
            words = vec![format!("{head} when {before}{condition}{after}")];
        }
        _ => {
            let alike = ALIKE.iter().find(|all| all.contains(&&words[which][..]));
            alike.into_iter().for_each(|all| words[which] = all[random.usize(..all.len())].into());
        }
    }
    lines[at] = words.join(" ");
    lines.join("\n") + "\n"
}

fn built(text: &str) -> Option<Build> {
    adp_compiler::compile(&Sources::single("p.adp", text), Target::Ground, &Default::default()).build
}

/// By monitor.
fn events(jit: &Jit, frames: &[Frame], mut orders: Orders, monitors: usize) -> Vec<Vec<(Time, Change)>> {
    let (mut events, mut out) = (Events::default(), vec![Vec::new(); monitors]);
    drive::one_batch(&mut jit.start(), frames, &mut orders, &mut events);
    events.iter().for_each(|event| out[event.monitor].push((event.time, event.change)));
    out
}

/// A monitor's own events, without what is only numbering. Whether a safeguard lets an action pass is not its own.
fn told(program: &Program, monitor: usize, events: &[(Time, Change)], with_safeguards: bool) -> Vec<(Time, String)> {
    let text = |change: Change| match (
        change,
        change.response().map(|it| &program.monitors[monitor].calls[usize::from(it)]),
    ) {
        (Change::Alarm { from, to, .. }, _) => Some(format!("{from:?} {to:?}")),
        (_, Some(call)) if program.actions[call.action as usize].name != "act" && !with_safeguards => None,
        (_, call) => Some(format!("{} {:?}", change.kind(), call.map(|call| program.call_text(call)))),
    };
    let mut all: Vec<_> = events.iter().filter_map(|&(time, change)| Some((time, text(change)?))).collect();
    all.sort();
    all
}

/// Whether the first monitor's state is at no time below the second's.
fn covers(both: [&[(Time, Change)]; 2]) -> bool {
    let alarms = both.map(|events| {
        let alarm = |&(time, change): &(Time, Change)| {
            if let Change::Alarm { to, .. } = change { Some((time, to)) } else { None }
        };
        events.iter().filter_map(alarm).collect::<BTreeMap<Time, Option<Severity>>>()
    });
    let state = |which: usize, time: Time| alarms[which].range(..=time).next_back().and_then(|(_, state)| *state);
    alarms.iter().flat_map(BTreeMap::keys).all(|&time| state(0, time) >= state(1, time))
}

/// The verdicts on the monitors of one edit.
fn check(seed: u64) -> Vec<Verdict> {
    let random = &mut Rng::with_seed(seed);
    let policy = generate::policy(random);
    let old = built(&policy.text).unwrap();
    let mut edits = (0..200).map(|_| mutated(&policy.text, random)).filter(|text| *text != policy.text);
    let sizes = |own: &Build| (own.program.channels.len(), own.program.monitors.len());
    let is_fed_alike = |new: &Build| sizes(new) == sizes(&old);
    let Some((new, text)) = edits.find_map(|text| Some((built(&text).filter(is_fed_alike)?, text))) else {
        return Vec::new();
    };
    let programs = [&old.program, &new.program];
    let diff = Diff::new(programs.map(|it| Version::new("", it)), &Options { searches: 0, budget: None }).unwrap();
    let jits = programs.map(|program| Artefact::new(program.clone(), None).unwrap().jit().unwrap());
    let monitors = || diff.entries.iter().filter(|entry| entry.kind == Kind::Monitor);
    for round in 0..6 {
        let rows = telemetry::rows(random, &policy);
        let frames = telemetry::for_engines(&policy, &telemetry::merge(&rows));
        let given = if round % 3 == 2 { telemetry::orders(random, &policy, &rows) } else { Vec::new() };
        let orders: Orders =
            given.iter().map(|&(tick, own, order)| (tick * TICK, own as u32, Order::named(order).unwrap())).collect();
        let all = jits.each_ref().map(|jit| events(jit, &frames, orders.clone(), policy.monitors.len()));
        for (index, entry) in monitors().enumerate() {
            let [before, after] = [&all[0][index][..], &all[1][index]];
            let holds = match entry.verdict {
                Verdict::Unchanged => {
                    told(programs[0], index, before, !diff.differs())
                        == told(programs[1], index, after, !diff.differs())
                }
                Verdict::Stricter if given.is_empty() => covers([after, before]),
                Verdict::Looser if given.is_empty() => covers([before, after]),
                _ => true,
            };
            assert!(holds, "seed {seed}: {} is not {}\n{}\n{text}", entry.name, entry.verdict.name(), policy.text);
        }
    }
    monitors().map(|entry| entry.verdict).collect()
}

#[test]
fn what_is_proved_holds_on_random_telemetry() {
    let mut counts = BTreeMap::new();
    seeds(0..150).flat_map(check).for_each(|verdict| *counts.entry(verdict).or_insert(0) += 1);
    println!("{counts:?}");
    for verdict in [Verdict::Unchanged, Verdict::Stricter, Verdict::Looser] {
        assert!(counts.get(&verdict) >= Some(&8), "too few cases: {counts:?}");
    }
}
