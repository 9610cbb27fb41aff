//! `adpc why`, on cases worked out by hand, and against the engine on random policies.

use adp_compiler::Target;
use adp_runtime::telemetry::{Clock, Input, Options, Orders, Telemetry};
use adp_runtime::{Events, Order, Runner, Severity};
use adp_tests::command::Shell;
use adp_tests::drive;
use adp_tests::model::{TICK, generate, has_default_seeds, seeds, telemetry};
use fastrand::Rng;

use crate::shell;

/// The answer must have these lines, whatever their spacing.
#[track_caller]
fn says(shell: &Shell, words: &str, lines: &[&str]) {
    let outcome = shell.adpc(&format!("why {words}"));
    let said: Vec<_> =
        outcome.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in lines {
        assert!(said.iter().any(|own| own == line), "`{line}` is not in\n{}{}", outcome.stdout, outcome.stderr);
    }
}

fn recorded(policy: &str, data: &str) -> Shell {
    let shell = shell();
    shell.write("p.adp", policy).write("d.csv", data);
    shell
}

#[test]
fn a_limit_tells_of_its_block_its_run_and_its_hysteresis_with_or_without_the_source() {
    let shell = recorded(
        "enum Mode { OFF, ON }\nchannel mode: Mode stale never\nchannel i: mA stale after 2 s\nlimit load on i {\n\
         when mode == ON {\ncritical > 100 mA\n}\notherwise {\nwarning > 5 mA\n}\npersist 3 samples\nhysteresis 10 mA\n}",
        "time,mode,i\n0,,120\n1,ON,120\n2,,120\n3,,90\n4,,120\n5,,NaN\n5.5,,120\n6,,120\n7,,95\n12,,95\n",
    );
    assert_eq!(shell.adpc("build p.adp -o p.adpg").status, 0);
    for policy in ["p.adp", "p.adpg"] {
        let at = |time: &str, lines: &[&str]| says(&shell, &format!("{policy} d.csv load --at {time}"), lines);
        at(
            "0.5",
            &[
                "load at 0.5 s: blind (it has never seen) since 0 s",
                "it cannot tell: mode has no valid sample",
                "mode unknown no sample yet, never stale",
                "unknown when mode == ON so no block can be chosen",
                "- otherwise an earlier guard is unknown",
            ],
        );
        at(
            "4.25",
            &[
                "load at 4.25 s: nominal",
                "i 120 mA sampled at 4 s (0.25 s old), stale after 2 s",
                "true when mode == ON this block applies",
                "line 6 true critical > 100 mA i = 120 mA",
                "line 9 - warning > 5 mA",
                "critical not raised; reached; persist: 1 of 3 samples since 4 s",
                "the last run to raise it broke at 3 s, after 2 of 3 samples: i = 90 mA when mode == ON",
            ],
        );
        at(
            "5",
            &[
                "i unknown invalid at 5 s; last valid at 4 s (1 s old), stale after 2 s",
                "critical not raised; unknown whether reached; persist: 1 of 3 samples since 4 s, paused while unknown",
            ],
        );
        at(
            "7",
            &[
                "nominal -> critical at 6 s: i = 120 mA > 100 mA when mode == ON",
                "line 6 true critical > 100 mA i = 95 mA; hysteresis makes it > 90 mA",
            ],
        );
        at("10", &["load at 10 s: critical, blind since 9 s", "i unknown sampled at 7 s (3 s old), stale since 9 s"]);
    }
}

#[test]
fn a_rule_tells_of_its_clauses_its_deadline_and_what_broke_its_run() {
    let shell = recorded(
        "channel a: V stale after 2 s\nchannel b: V stale never\nrule r {\n\
         warning when a > b and (a > 3 V or b < 0 V)\npersist 2500 ms\nclear after 4 s\n}",
        "time,a,b\n0,5,1\n3,5,\n4,5,\n5,5,\n6,2,\n7,5,\n",
    );
    says(
        &shell,
        "p.adp d.csv r --at 4.5",
        &[
            "line 4 true warning when a > b and (a > 3 V or b < 0 V)",
            "true a > b a = 5 V, b = 1 V",
            "false b < 0 V b = 1 V",
            "warning not raised; reached; persist: 1.5 s of 2.5 s since 3 s, due at 5.5 s",
            "the last run to raise it broke at 2 s, after 2 s of 2.5 s: a is stale",
        ],
    );
    says(
        &shell,
        "p.adp d.csv r --at 6",
        &["warning raised at 5.5 s; not reached; clear after: 0 s of 4 s since 6 s, due at 10 s"],
    );
    says(
        &shell,
        "p.adp d.csv r --at 7",
        &["the last run to release it broke at 7 s, after 1 s of 4 s: a = 5 V > b = 1 V, a = 5 V > 3 V"],
    );
}

#[test]
fn an_alarm_that_lasts_an_instant_is_explained_in_its_own_step() {
    let shell = recorded("channel n: int stale never\nrule r { watch when changed(n) }", "time,n\n0,1\n1,2\n2,2\n");
    let lines = [
        "nominal -> watch at 1 s: changed(n)",
        "line 2 true watch when changed(n)",
        "watch released at 1 s; not reached",
    ];
    says(&shell, "p.adp d.csv r --at 1", &lines);
    says(&shell, "p.adp d.csv r --at 1.5", &["line 2 false watch when changed(n)"]);
}

#[test]
fn latches_inhibition_and_the_fates_of_actions_are_told() {
    let shell = recorded(
        "channel x: V stale never\nchannel ok: bool stale never\nchannel quiet: bool stale never\n\
         action a() id 1 { requires ok }\naction b() id 2 { irreversible }\nrule r {\ncritical when x > 1 V\nlatch\n\
         inhibited when quiet\non critical do a()\non critical do b()\non critical after 10 s do b()\n}",
        "time,x,ok,quiet\n0,0,false,false\n1,2,,\n3,0,,\n6,2,,true\n7,,,false\n8,,true,\n9,,,\n",
    );
    shell.write("c.csv", "time,command,monitor\n2,reset,r\n4.5,reset,r\n");
    let at = |time: &str, lines: &[&str]| says(&shell, &format!("p.adp d.csv r --commands c.csv --at {time}"), lines);
    at(
        "0",
        &[
            "it has raised no alarm so far",
            "it is not inhibited by quiet (false)",
            "line 10 on critical do a() has not fired",
        ],
    );
    at(
        "4",
        &[
            "critical raised at 1 s; not reached; latched until a reset, and the one at 2 s came while it was reached or unknown",
            "line 10 on critical do a() withheld at 1 s: waits until ok; that is false now",
            "line 11 on critical do b() taken at 1 s",
            "line 12 on critical after 10 s do b() due at 11 s, if its trigger still stands",
        ],
    );
    at(
        "6.5",
        &[
            "r at 6.5 s: inhibited since 6 s",
            "critical released at 4.5 s; reached; no run while silenced",
            "line 10 on critical do a() withheld at 1 s: waits until ok; forgotten at 4.5 s, when its trigger ended",
            "line 12 on critical after 10 s do b() cancelled at 4.5 s; it was due at 11 s",
        ],
    );
    at(
        "9",
        &[
            "line 10 on critical do a() taken at 8 s",
            "line 11 on critical do b() withheld at 7 s: it is irreversible, and has been taken; dropped; taken 1 time before",
        ],
    );
}

#[test]
fn a_wrong_monitor_or_time_is_refused() {
    let shell = recorded("channel x: V\nlimit high on x { warning > 1 V }", "time,x\n0,1\n1,2\n");
    for (words, cause) in [
        ("hi --at 1", "there is no monitor `hi`; the policy has 1 monitor\n  - high"),
        ("high --at 2", "2 is outside the recording, which runs from 0 to 1"),
    ] {
        let outcome = shell.adpc(&format!("why p.adp d.csv {words}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn the_state_that_is_explained_is_the_engines() {
    let mut raised = 0;
    for seed in seeds(0..40) {
        let random = &mut Rng::with_seed(seed);
        let policy = generate::policy(random);
        let rows = telemetry::rows(random, &policy);
        let (csv, given) = (telemetry::csv(&policy, &rows), telemetry::orders(random, &policy, &rows));
        let mut frames = telemetry::for_engines(&policy, &telemetry::merge(&rows));
        let at = frames[random.usize(..frames.len())].0;
        frames.retain(|(time, _)| *time <= at);
        let artefact = drive::artefact(&policy.text, Target::Ground);
        let (monitors, mut engine) = (&artefact.program().monitors, artefact.jit().unwrap().start());
        let orders =
            given.iter().map(|&(tick, monitor, order)| (tick * TICK, monitor as u32, Order::named(order).unwrap()));
        drive::each_frame(&mut engine, &frames, &mut orders.clone().collect::<Orders>(), &mut Events::default());

        let rows = orders.map(|(time, it, order)| {
            format!("{},{},{}\n", Clock::Relative.show(time), order.name(), monitors[it as usize].name)
        });
        let commands = Input::memory("c.csv", format!("time,command,monitor\n{}", rows.collect::<String>()).as_bytes());
        let options = Options { time_unit: "s".parse().ok(), ..Options::default() };
        let telemetry = Telemetry { inputs: &[Input::memory("d.csv", csv.as_bytes())], options: &options };
        for (monitor, status) in monitors.iter().zip(engine.statuses()) {
            let moment = Clock::Relative.show(at).to_string().parse().unwrap();
            let said = adp_why::why(&artefact, (telemetry, Some(&commands)), &monitor.name, moment, |_| {}).unwrap();
            let words = said.lines().next().unwrap().split_once(": ").unwrap().1;
            let state = Severity::ALL.into_iter().find(|it| words.starts_with(it.name()));
            let told = (state, ["blind", "inhibited", "disabled"].map(|word| words.contains(word)));
            assert_eq!(
                told,
                (status.state, [status.blind, status.inhibited, status.disabled]),
                "seed {seed}\n{}\n{said}",
                policy.text
            );
            raised += usize::from(state.is_some());
        }
    }
    assert!(raised >= 10 || !has_default_seeds(), "{raised}");
}
