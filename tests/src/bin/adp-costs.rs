//! Counts the interpreter's instructions in QEMU: the targets, and that no step takes more than the compiler's bound.
//!
//! `adp-costs COUNTER [SEEDS]`, where `COUNTER` is `adp-counter` from `runtime-embedded/link-check`.

use std::process::Command;

use adp_compiler::board::fold;
use adp_compiler::{Target, compile};
use adp_lang::Sources;
use adp_runtime::{Program, Rows, Sample};
use adp_tests::drive::{self, Frame};
use adp_tests::model::{fitted, generate, telemetry};
use adp_tests::{lowered, raw_limits, repo};
use fastrand::Rng;

const PERIOD: i64 = 100_000_000;
const INA260: &str = "raw i16 calibrate polynomial [0 mA, 1.25 mA] every 100 ms";

/// The most instructions of a step in each frame, none of which may pass the bound; and that bound.
fn count(program: &Program, frames: &[Frame], text: &str) -> (Vec<u64>, u64) {
    let (board, mut words) = (adp_compiler::table(program).unwrap(), Vec::<u32>::new());
    let mut list = |own: &[u32]| words.extend([own.len() as u32].iter().chain(own));
    list(&board.table);
    for (time, samples) in frames {
        let is_raw =
            |(channel, sample): &&(u32, Sample)| fold::counts(program, *channel).is_some() && sample.value().is_known();
        let (raw, others): (Vec<_>, Vec<_>) = samples.iter().partition(is_raw);
        let bits = |sample: &Sample| sample.value().0.unwrap_or(0);
        list(&[*time as u32, (time >> 32) as u32]);
        list(&raw.iter().map(|(channel, it)| channel | (bits(it) as u32) << 16).collect::<Vec<_>>());
        let other = |(channel, it): (u32, Sample)| {
            [channel, it.value().is_known().into(), bits(&it) as u32, (bits(&it) >> 32) as u32]
        };
        list(&others.into_iter().flat_map(other).collect::<Vec<_>>());
    }
    list(&[]);
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, bytemuck::cast_slice(&words)).unwrap();
    let options = "-M microbit -global nrf51-soc.sram-size=8388608 -display none -monitor none -serial none \
        -semihosting-config enable=on,target=native -icount shift=8,sleep=off -kernel";
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args(options.split(' ')).arg(std::env::args().nth(1).expect("the counter"));
    let output = qemu
        .args(["-device", &format!("loader,addr=0x20100000,file={}", input.path().display())])
        .output()
        .expect("qemu-system-arm");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.len() == 8 * frames.len(), "{text}\n{said}");
    let counts: Vec<_> =
        (0..frames.len()).map(|frame| u64::from_str_radix(&said[8 * frame..][..8], 16).unwrap()).collect();
    let (most, bound) = (*counts.iter().max().unwrap(), board.cost.instructions);
    assert!(most <= bound, "{text}\na step took {most} instructions, and the bound is {bound}");
    (counts, bound)
}

fn run(policy: &str, frames: &[Frame]) -> (Vec<u64>, u64) {
    count(drive::artefact(policy, Target::Table).program(), frames, policy)
}

/// What each further limit adds to a nominal frame, the worst of several.
fn nominal_limit() -> f64 {
    let frame = |limits: u32| {
        let limit = |n| {
            format!(
                "channel c{n}: mA {INA260}\nlimit l{n} on c{n} {{ warning outside 20 mA .. 180 mA critical outside 5 mA .. 250 mA persist 3 samples }}\n"
            )
        };
        let samples = |frame: i64| (0..limits).map(|channel| (channel, Sample::Int(80 + frame))).collect();
        let frames: Vec<_> = (0..12).map(|frame| (frame * PERIOD, samples(frame))).collect();
        *run(&(0..limits).map(limit).collect::<String>(), &frames).0[1..].iter().max().unwrap()
    };
    println!("a nominal frame of 16 limits: {} instructions; of 176: {}", frame(16), frame(176));
    (frame(176) - frame(16)) as f64 / 160.0
}

/// A whole step, the worst of many: from a raw current to its score; or from two raw samples to a rule on their product's.
fn autoencoder(is_power: bool) -> u64 {
    let voltage = "channel v: V raw u16 calibrate polynomial [0 V, 1.25 mV] every 100 ms\nrule r { critical when m.score > 2 * m.threshold }";
    let (input, more) = if is_power { ("v * i", voltage) } else { ("i", "") };
    let policy = format!(
        "channel i: mA {INA260}\nmodel m = autoencoder({input}, window: 50 samples, layers: [16, 4], precision: int8, epochs: 5)\n{more}"
    );
    let (mut sources, random) = (Sources::single("", &policy), &mut Rng::with_seed(1));
    sources.trace("score", "m.score");
    let build = |sources: &Sources| compile(sources, Target::Samd21, &Default::default()).build.unwrap();
    let counts: Vec<_> = (0..600).map(|frame| [80 + frame % 9 + random.i64(0..4), 7200 + random.i64(0..20)]).collect();
    let mut rows = Rows::default();
    (0..).zip(&counts).for_each(|(time, [i, v])| {
        rows.push(time, time == 0, [1.25 * *i as f64 * if is_power { 1.25e-3 * *v as f64 } else { 1.0 }].into_iter())
    });
    sources.models_mut().is_fitting = true;
    let fitted = adp_fit::fit(&build(&sources).models[0], &rows, 0, &mut |_| true).unwrap().fitted;
    sources.models_mut().fitted.insert("m".into(), Ok(fitted));
    sources.models_mut().is_fitting = false;
    let frames: Vec<_> = (0..)
        .zip(counts)
        .map(|(frame, own)| (frame * PERIOD, (0..=u32::from(is_power)).zip(own.map(Sample::Int)).collect()))
        .collect();
    *count(&build(&sources).program, &frames, &policy).0[60..].iter().max().unwrap()
}

/// Each costly operator on operands of every size, with gaps that empty a whole window at once.
fn operators() -> Vec<(Vec<u64>, u64)> {
    let windows = ["sum", "mean", "min", "std", "median", "slope"]
        .map(|name| [format!("{name}(x, 64 samples)"), format!("{name}(x, 7 s, at most 80 samples)")]);
    let others = "x + y|x * y|x / y|floor(x)|round(x)|int(x)|mod(x, y)|mod(n, n / 3)|n * n|sqrt(x)|exp(x)|ln(x)|log10(x)|pow(x, y)|sin(x * 1 rad)|tan(x * 1 rad)|\
        asin(x)|atan2(x, y)|rate(x)|rate(n)|ewma(x, 1 s)|ewma(x, 0.3)|integral(x, y > 1)|sum(n, 64 samples)|count(x > 0, 9 s, at most 60)|\
        record_high(x, 20 samples)|dspot(x, 0.001, 250 samples, 10 samples)|dynamic_threshold(x, 100 samples, 0.1)";
    let random = &mut Rng::with_seed(1);
    let mut time = 0;
    let frame = |frame: usize| {
        let mut real = || match (frame / 250, random.u8(..4)) {
            (0, _) | (_, 0) => random.f64().powi(3) - 0.1,
            (_, 1) => f64::from_bits(random.u64(..1 << 52) >> random.u32(..52)),
            (_, 2) => 700.0 * (random.f64() - 0.5),
            _ => f64::from_bits(random.u64(..0x7ff0 << 48)),
        };
        time += if frame % 100 == 99 { 200 * PERIOD } else { PERIOD };
        (
            time,
            vec![
                (0, Sample::Real(real())),
                (1, Sample::Real(real())),
                (2, Sample::Int(random.i64(..) >> random.u32(..64))),
            ],
        )
    };
    let frames: Vec<_> = (0..900).map(frame).collect();
    let policy = |expression: &str| {
        format!(
            "channel x: number stale never\nchannel y: number stale never\nchannel n: int stale never\nrule r {{ watch when known({expression}) }}"
        )
    };
    let each = windows.as_flattened().iter().map(String::as_str).chain(others.split('|'));
    each.map(|expression| run(&policy(expression), &frames)).collect()
}

/// Each imported graph, and then the dense one in integers, on usual samples and on samples of every size.
fn graphs() -> Vec<(Vec<u64>, u64)> {
    let random = &mut Rng::with_seed(1);
    let each = lowered::GRAPHS.map(|it| (it, "")).into_iter().chain([(lowered::GRAPHS[1], "precision: int8, ")]);
    let counted = each.map(|([name, recording, signal], precision)| {
        let text = lowered::policy(name, signal).replacen("inputs:", &format!("{precision}inputs:"), 1);
        let mut sources = adp_project::load(&repo("tests/onnx/fixtures/p.adp"), text.clone(), None, |_| None);
        let build = |sources: &Sources| compile(sources, Target::Table, &Default::default()).build.unwrap();
        let csv = std::fs::read_to_string(repo(&format!("tests/onnx/fixtures/{recording}"))).unwrap();
        let values = |line: &str| line.split(',').skip(1).map(|it| it.parse().unwrap()).collect::<Vec<f64>>();
        let samples: Vec<_> = csv.lines().skip(1).map(values).collect();
        if !precision.is_empty() {
            let mut rows = Rows::default();
            (0..).zip(&samples).for_each(|(time, own)| rows.push(time, time == 0, own.iter().copied()));
            sources.models_mut().is_fitting = true;
            let fitted = adp_fit::fit(&build(&sources).models[0], &rows, 0, &mut |_| true).unwrap().fitted;
            sources.models_mut().fitted.insert("m".into(), Ok(fitted));
        }
        let program = build(&sources).program;
        let frame = |(time, own): (i64, &Vec<f64>)| {
            let mut sample = |x: f64| Sample::Real(if time < 40 { x } else { x * 10f64.powi(random.i32(-45..4)) });
            (time * 10 * PERIOD, (0..program.channels.len() as u32).zip(own.iter().map(|&x| sample(x))).collect())
        };
        let (counts, bound) = count(&program, &(0..80).zip(&samples).map(frame).collect::<Vec<_>>(), &text);
        let bytes = 4 * adp_compiler::table(&program).unwrap().table.len();
        println!("{name}: {precision}{} instructions for {signal}, at most {bound}; {bytes} bytes", counts[39]);
        (counts, bound)
    });
    counted.collect()
}

fn random_policies(seed: u64) -> Vec<(Vec<u64>, u64)> {
    let random = &mut Rng::with_seed(seed);
    let (text, frames) = raw_limits::case(random);
    let (mut all, policy) = (vec![run(&text, &frames)], generate::policy(random));
    let frames = telemetry::for_engines(&policy, &telemetry::merge(&telemetry::rows(random, &policy)));
    if !policy.ground_only && !frames.is_empty() {
        let (text, artefact) = fitted::with_models(&policy.text, Target::Table, random);
        all.extend([run(&policy.text, &frames), count(artefact.program(), &frames, &text)]);
    }
    all
}

fn main() {
    let (limit, [model, power]) = (nominal_limit(), [false, true].map(autoencoder));
    println!(
        "a nominal limit check: {limit:.1} instructions\nthe int8 autoencoder, from a raw sample to its score: {model}; from two to a rule: {power}"
    );
    let seeds = std::env::args().nth(2).map_or(60, |seeds| seeds.parse().unwrap());
    for (name, runs) in [
        ("operators", operators()),
        ("graphs", graphs()),
        ("random policies", (0..seeds).flat_map(random_policies).collect()),
    ] {
        let mut shares: Vec<_> =
            runs.iter().map(|(counts, bound)| 100 * counts.iter().max().unwrap() / bound).collect();
        shares.sort_unstable();
        let (least, median, most) = (shares[0], shares[shares.len() / 2], shares[shares.len() - 1]);
        println!(
            "{} {name}: the longest step is {least} to {most} % of the bound, and {median} % at the median",
            runs.len()
        );
    }
    assert!(limit <= 40.0 && model <= 20_000, "a target is missed");
}
