//! Limits on raw channels: small in a table, and the same there as on the ground.

use adp_compiler::Target;
use adp_embedded::monitor::Order;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Events, Runner};
use adp_tests::{drive, raw_limits};
use fastrand::Rng;

#[test]
fn folded_limits_give_the_ground_s_events() {
    let mut count = 0;
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (policy, frames) = raw_limits::case(random);
        let artefact = drive::artefact(&policy, Target::Table);
        let mut order = || {
            (
                frames[random.usize(..frames.len())].0,
                random.u32(..artefact.program().monitors.len() as u32),
                Order::ALL[random.usize(..3)],
            )
        };
        let orders: Orders = (0..8).map(|_| order()).collect();
        let run = |runner: &mut dyn Runner| {
            let mut events = Events::default();
            drive::each_frame(runner, &frames, &mut orders.clone(), &mut events);
            (events, runner.statuses())
        };
        let ground = run(&mut artefact.jit().unwrap().start());
        assert!(run(&mut artefact.table_engine().unwrap()) == ground, "seed {seed}:\n{policy}");
        count += ground.0.len();
    }
    assert!(count > 20_000, "{count}");
}

#[test]
fn many_limits_fit_in_a_few_kilobytes() {
    let limit = |n: usize| {
        format!(
            "channel c{n}: mA raw i16 calibrate polynomial [0 mA, 1.25 mA] every 100 ms
             limit l{n} on c{n} {{ warning outside {n} mA .. 2{n:03} mA critical outside -5{n} mA .. 3{n:03} mA
                 persist 3 samples hysteresis 5 mA on critical do safe() }}\n"
        )
    };
    let policy = "action safe() id 1\n".to_owned() + &(0..176).map(limit).collect::<String>();
    let compiled = adp_compiler::compile(&adp_lang::Sources::single("", policy), Target::Samd21, &Default::default());
    let cost = compiled.build.unwrap().board.unwrap().cost;
    assert!(cost.flash_bytes <= 6 << 10 && cost.ram_bytes <= 3 << 10, "{cost:?}");
}

#[test]
fn a_table_and_its_state_share_the_ram() {
    let limit = |n: usize| format!("limit l{n} on v {{ warning > {n}.1 V }}\n");
    let window = "rule slow { warning when mean(v, 1500 samples) > 1 V }\n";
    let check = |limits: usize, rule: &str| {
        let policy = format!("channel v: V\n{rule}{}", (0..limits).map(limit).collect::<String>());
        crate::shell().write("p.adp", policy).adpc("check p.adp --target samd21")
    };
    assert_eq!([check(0, window).status, check(280, "").status], [0, 0]);
    let both = check(280, window);
    assert!(both.status == 1 && both.transcript().contains("with the table's copy"), "{both:?}");
}

#[test]
fn a_build_says_if_the_built_in_board_would_refuse_it() {
    let build = |policy: &str| crate::shell().write("p.adp", policy).adpc("build p.adp --target samd21 -o t");
    let window = |samples: u32| format!("channel v: V\nrule slow {{ warning when mean(v, {samples} samples) > 1 V }}");
    assert_eq!(build(&window(100)).stderr, "");
    let slow = "channel v: V from \"INA0/voltage\" every 1 s\nlimit l on v { warning > 1 V }";
    for (policy, cause) in [(window(1500).as_str(), "bytes of RAM"), (slow, "samples every 100 ms")] {
        let built = build(policy);
        assert!(
            built.status == 0 && built.stderr.contains("would refuse") && built.stderr.contains(cause),
            "{built:?}"
        );
    }
}

#[test]
fn check_reports_what_each_monitor_takes() {
    let outcome = crate::shell().example("p", "lysis_motor").adpc("check p.adp --target samd21");
    insta::assert_snapshot!(outcome.transcript());
}
