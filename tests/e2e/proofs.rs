//! The review against brute force: nothing that it calls impossible ever happens, and its witnesses are real and shortest.

use adp_analysis::cone::{Cone, Part};
use adp_analysis::logic::{Answer, Logic};
use adp_analysis::timed::{Model, Proof};
use adp_compiler::{Build, Target, compile};
use adp_lang::{Code, Sources};
use adp_runtime::{Artefact, Change, Events, Runner, Sample, Severity, TableEngine};
use adp_tests::drive;
use adp_tests::model::{generate, has_default_seeds, seeds, telemetry};
use fastrand::Rng;

const SECOND: i64 = 1_000_000_000;
/// Each stretch of values that the small policies can tell apart has one of these, or is between two alike.
const XS: [f64; 5] = [0.0, 1.0, 2.0, 3.0, 4.0];

fn pick<'a>(random: &mut Rng, among: &[&'a str]) -> &'a str {
    among[random.usize(..among.len())]
}

/// `extras` are further atoms that it may use.
fn condition(random: &mut Rng, depth: usize, extras: &[String]) -> String {
    match if depth == 0 { random.usize(..4) } else { random.usize(..10) } {
        0 | 1 => format!(
            "{} {} {}",
            pick(random, &["x", "x", "abs(x - 2)", "4 - x"]),
            pick(random, &["<", "<=", ">", ">=", "==", "!="]),
            pick(random, &["1", "3"])
        ),
        2 => pick(random, &["b", "not b", "b", "not b", "stale(x)", "known(b)"]).into(),
        3 => random.choice(extras).cloned().unwrap_or("b".into()),
        4..7 => format!(
            "({} {} {})",
            condition(random, depth - 1, extras),
            pick(random, &["and", "and", "or"]),
            condition(random, depth - 1, extras)
        ),
        7 => format!("not ({})", condition(random, depth - 1, extras)),
        _ => format!(
            "{}({}, {} s)",
            pick(random, &["held", "once"]),
            condition(random, depth - 1, extras),
            random.usize(1..4)
        ),
    }
}

/// A policy of two monitors, and claims about it: the actions that each names, and its condition.
fn small(random: &mut Rng) -> (String, Vec<(Vec<u32>, String)>) {
    let mut text = "channel x: number every 1 s stale after 2 s\nchannel b: bool stale never\n".to_owned();
    let guard = format!("requires {}", condition(random, 1, &[]));
    text +=
        &format!("action a0() id 0 {{ {} }}\n", pick(random, &["", "", &guard, "cooldown 2 s", "conflicts with a1"]));
    text += &format!("action a1() id 1 {{ {} }}\n", pick(random, &["", "", &guard, "at most 1 in 3 s"]));
    let mut extras = vec!["changed(b)".to_owned(), "delta(x) > 0".into()];
    for index in 0..2 {
        let (mut lines, is_limit) = (Vec::new(), random.bool());
        if is_limit {
            lines.push(format!("critical {}", pick(random, &["> 3", ">= 3", "outside 1 .. 3", "== 1"])));
            lines.push(pick(random, &["", "warning > 1", "when b { warning < 3 }"]).into());
            lines.push(pick(random, &["", "", "hysteresis 2"]).into());
        } else {
            lines.push(format!("critical when {}", condition(random, 2, &extras)));
        }
        let samples = if is_limit { "" } else { " of x" };
        lines.push(
            [
                String::new(),
                String::new(),
                "persist 2 s".into(),
                format!("persist 2 samples{samples}"),
                format!("persist 6 samples{samples}"),
            ][random.usize(..5)]
            .clone(),
        );
        lines.push(pick(random, &["", "", "", "clear after 1 s", "latch", "inhibited when b", "disabled"]).into());
        let trigger = pick(
            random,
            &["critical", "critical", "critical after 1 s", "nominal", "critical released", "blind after 1 s"],
        );
        let head = if is_limit { format!("limit m{index} on x") } else { format!("rule m{index}") };
        text += &format!("{head} {{\n{}\non {trigger} do a{index}()\n}}\n", lines.join("\n"));
        extras.extend([format!("state(m{index}) == critical"), format!("state(m{index}) == nominal")]);
    }
    let claim = |_| match random.usize(..5) {
        0 => (vec![0, 1], "true".into()),
        1 | 2 => (vec![random.u32(..2)], condition(random, 1, &[])),
        _ => (Vec::new(), format!("{} and {}", extras[random.usize(2..6)], condition(random, 2, &extras))),
    };
    (text, (0..5).map(claim).collect())
}

fn build(text: &str) -> Option<Build> {
    compile(&Sources::single("p.adp", text), Target::Table, &Default::default()).build
}

/// Takes a frame, and tells which claims it breaks. Monitor 2 + n follows the condition of claim n.
fn breaks(engine: &mut TableEngine, tick: i64, choice: usize, claims: &[(Vec<u32>, String)]) -> Vec<bool> {
    let x = XS.iter().chain(&[f64::NAN]).nth(choice % 7).map(|&x| (0, Sample::Real(x)));
    let b = [0.0, 1.0, f64::NAN].get(choice / 7).map(|&b| (1, Sample::Real(b)));
    let mut events = Events::default();
    engine.frame(tick, &Vec::from_iter(x.into_iter().chain(b)), &mut events).unwrap();
    let statuses = engine.statuses();
    let is_taken = |monitor: &u32| {
        events
            .iter()
            .any(|it| (it.monitor, it.time) == (*monitor as usize, tick) && matches!(it.change, Change::Action { .. }))
    };
    let is_broken = |(index, (actions, _)): (usize, &(Vec<u32>, String))| match &actions[..] {
        [] => events.iter().any(|it| it.monitor == 2 + index && matches!(it.change, Change::Alarm { to: Some(_), .. })),
        // An instant has two steps at one time, which events do not tell apart.
        [_, _] if engine.program().nodes.iter().any(|node| node.op == adp_embedded::Op::Changed) => false,
        _ => actions.iter().all(is_taken) && (statuses[2 + index].blind || statuses[2 + index].state.is_some()),
    };
    claims.iter().enumerate().map(is_broken).collect()
}

#[test]
fn no_proof_is_false_and_no_short_witness_is_missed() {
    let mut counts = [0; 3];
    for seed in seeds(0..24) {
        let random = &mut Rng::with_seed(seed);
        let (text, claims) = small(random);
        let (mut asserted, mut followed) = (text.clone(), text.clone());
        for (index, (actions, condition)) in claims.iter().enumerate() {
            let actions = actions.iter().map(|own| format!("a{own}()")).collect::<Vec<_>>().join(" with ");
            asserted += &format!(
                "assert \"{index}\" never {actions} {} {condition}\n",
                if actions.is_empty() { "" } else { "while" }
            );
            followed += &format!("rule c{index} {{ watch when {condition} }}\n");
        }
        let Some((reviewed, followed)) = build(&asserted).zip(build(&followed)) else { continue };
        let fresh = Artefact::new(followed.program, followed.board.map(|it| it.table)).unwrap().table_engine().unwrap();

        // Every sequence of two frames a second apart, and then long ones at uneven times with operators' commands.
        let (mut shortest, mut is_broken) = (vec![usize::MAX; claims.len()], vec![false; claims.len()]);
        for sequence in 0..28 * 28 {
            let mut engine = fresh.clone();
            for (nth, choice) in [sequence % 28, sequence / 28].into_iter().enumerate() {
                let broken = breaks(&mut engine, nth as i64 * SECOND, choice, &claims);
                shortest
                    .iter_mut()
                    .zip(broken)
                    .filter(|(_, broken)| *broken)
                    .for_each(|(own, _)| *own = (*own).min(nth + 1));
            }
        }
        for _ in 0..40 {
            let (mut engine, mut choice) = (fresh.clone(), 0);
            for tick in (0..60).map(|tick| tick * SECOND / 2) {
                if random.u8(..10) == 0 {
                    let order = [adp_runtime::Order::Enable, adp_runtime::Order::Reset][random.usize(..2)];
                    engine.order(tick, random.u32(..2), order, &mut Events::default()).unwrap();
                }
                choice = if random.u8(..4) == 0 { random.usize(..28) } else { choice };
                let own = if random.u8(..4) == 0 { 27 } else { choice };
                is_broken.iter_mut().zip(breaks(&mut engine, tick, own, &claims)).for_each(|(any, own)| *any |= own);
            }
        }

        let review = adp_analysis::review(&reviewed);
        for (index, assertion) in reviewed.policy.assertions.iter().enumerate() {
            let finding = review.diagnostics.iter().find(|it| it.span == assertion.span);
            let context = format!("seed {seed}, claim {index}:\n{asserted}{finding:?}");
            match finding.map(|it| (it.code, &it.witness)) {
                None => assert!(!is_broken[index] && shortest[index] == usize::MAX, "{context}"),
                Some((Code::Refuted, Some(witness))) => {
                    let tested = build(&format!("{text}{witness}")).unwrap_or_else(|| panic!("{context}"));
                    assert!(tested.tests[0].frames.len() <= shortest[index], "{context}");
                    if seed % 10 == 0 {
                        crate::shell().passes(&format!("{text}{witness}"));
                    }
                }
                Some(_) => assert_eq!(shortest[index], usize::MAX, "{context}"),
            }
            counts[finding.map_or(0, |it| if it.code == Code::Refuted { 1 } else { 2 })] += 1;
        }
    }
    let [proved, refuted, undecided] = counts;
    println!("{proved} proved, {refuted} refuted, {undecided} undecided");
    assert!(proved > undecided && refuted > 3 * undecided || !has_default_seeds(), "{counts:?}");
}

/// These policies have every operator, so they try what the formulas assume of each.
#[test]
fn what_is_ruled_out_never_happens_in_large_policies() {
    let mut ruled_out = 0;
    for seed in seeds(0..200) {
        let random = &mut Rng::with_seed(seed);
        let policy = generate::policy(random);
        let frames = telemetry::for_engines(&policy, &telemetry::merge(&telemetry::rows(random, &policy)));
        let (artefact, mut events) = (drive::artefact(&policy.text, Target::Ground), Events::default());
        drive::one_batch(&mut artefact.jit().unwrap().start(), &frames, &mut Default::default(), &mut events);
        let program = artefact.program();
        for (index, monitor) in program.monitors.iter().enumerate() {
            let alarms = events.iter().filter(|it| it.monitor == index);
            let alarms: Vec<_> = alarms
                .filter_map(|it| if let Change::Alarm { from, to, .. } = it.change { Some((from, to)) } else { None })
                .collect();
            let (mut logic, cone) = (Logic::new(program), Cone::new(&[Part::of(program, &[index])]).unwrap());
            let (judged, model) = (logic.judge(index), Model::new(&cone.program, None));
            for severity in monitor.levels.iter().map(|level| level.severity) {
                let reached = logic.reached(&judged, severity, |own: Severity| own > severity);
                let raised = logic.reached(&judged, severity, |own| own == severity);
                let (clears, context) =
                    (logic.not(raised), format!("seed {seed}, {} {severity:?}:\n{}", monitor.name, policy.text));
                if logic.solve([reached]) == Answer::Never
                    || model.find(30_000, |step| step.is_raised(cone.monitor(0, index), severity)) == Proof::Never
                {
                    assert!(alarms.iter().all(|(_, to)| *to != Some(severity)), "{context}");
                    ruled_out += 1;
                }
                if logic.solve([clears]) == Answer::Never {
                    assert!(alarms.iter().all(|(from, to)| *from != Some(severity) || to > from), "{context}");
                    ruled_out += 1;
                }
            }
        }
    }
    assert!(ruled_out > 50 || !has_default_seeds(), "{ruled_out}");
}
