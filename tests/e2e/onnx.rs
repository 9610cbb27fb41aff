//! `model m = onnx(...)` through the engine and the commands.

use adp_compiler::Target;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Carry, Engine, Events, Runner, Sample};
use adp_tests::command::Shell;
use adp_tests::drive::{self, Frame};
use adp_tests::model::seeds;
use adp_tests::repo;
use fastrand::Rng;

const CHANNELS: &str = "channel speed: rpm stale after 3 s
channel current: mA stale after 3 s
channel vibration: mm/s stale after 3 s
";
const INPUTS: &str = "inputs: [speed, current, vibration]";
const SCALING: &str = "mean: [3000, 150, 2], scale: [400, 30, 0.4]";

fn fixtures() -> Shell {
    let shell = crate::shell();
    for file in ["lstm.onnx", "lstm.adp", "gru.onnx", "tcn.onnx", "tcn.onnx.data", "tcn.adp", "wheel.csv"] {
        shell.copy(file, repo(&format!("tests/onnx/fixtures/{file}")));
    }
    shell
}

fn lstm(settings: &str) -> String {
    format!("{CHANNELS}model m = onnx(\"lstm.onnx\", {INPUTS}, window: 12 samples, {settings})\n")
}

fn artefact(shell: &Shell, text: &str) -> Artefact {
    let mut sources = adp_project::load(&shell.path("p.adp"), text.into(), None, |_| None);
    sources.trace_signals();
    let compiled = adp_compiler::compile(&sources, Target::Ground, &Default::default());
    Artefact::from_bytes(&compiled.build.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics)).artefact()).unwrap()
}

/// Samples with gaps, invalid ones, and some too large for a float.
fn frames(random: &mut Rng) -> Vec<Frame> {
    let mut time = 0;
    let frame = |_| {
        time += if random.u8(..100) == 0 { 5_000_000_000 } else { 500_000_000 };
        let sample = |(channel, usual): (u32, f64)| match random.u16(..400) {
            0..20 => None,
            20..24 => Some((channel, Sample::INVALID)),
            24 => Some((channel, Sample::Real(1e300))),
            _ => Some((channel, Sample::Real(usual * (0.9 + 0.2 * random.f64())))),
        };
        (time, (0..).zip([3_000.0, 150.0, 2.0]).filter_map(sample).collect())
    };
    (0..160).map(frame).collect()
}

/// Moves an engine's known points to the list of each trace.
fn drain(engine: &mut Engine, points: &mut Vec<Vec<(i64, u64)>>) {
    let traces = engine.traces().unwrap();
    points.resize(traces.columns.len(), Vec::new());
    for (own, column) in points.iter_mut().zip(&traces.columns) {
        let each = column.rows.iter().enumerate();
        own.extend(each.filter_map(|(point, row)| Some((traces.times[*row as usize], column.value(point).0?))));
    }
    traces.clear();
}

#[test]
fn batches_saves_and_deployments_change_no_bit() {
    let policy = lstm(&format!("{SCALING}, forecast: \"next\""))
        + &format!(
            "model g = onnx(\"gru.onnx\", {INPUTS}, {SCALING}, forecast: \"next\", state: [\"h_in\", \"h_out\"])
            model other = onnx(\"lstm.onnx\", {INPUTS}, {SCALING}, window: 12 samples, stride: 3 samples) while speed > 2705 rpm
            model above = onnx(\"lstm.onnx\", inputs: g.error, window: 12 samples, stride: 5 samples)
            rule a {{ warning when m.score > 0.5 or other.next[1] > 0.1 }}
            rule b {{ warning when g.error.current > 0.3 and above.next[0] < 9 }}"
        );
    let artefact = artefact(&fixtures(), &policy);
    let (jit, program) = (artefact.jit().unwrap(), artefact.program());
    for seed in seeds(0..3) {
        let random = &mut Rng::with_seed(seed);
        let (frames, mut whole, mut events, mut expected) =
            (frames(random), jit.start(), Events::default(), Vec::new());
        drive::each_frame(&mut whole, &frames, &mut Orders::default(), &mut events);
        drain(&mut whole, &mut expected);
        assert!(!events.is_empty() && expected.iter().all(|points| !points.is_empty()), "seed {seed}");

        let (mut engine, mut own, mut points) = (jit.start(), Events::default(), Vec::new());
        for (nth, piece) in frames.chunks(random.usize(30..70)).enumerate() {
            drive::one_batch(&mut engine, piece, &mut Orders::default(), &mut own);
            drain(&mut engine, &mut points);
            if nth == 1 {
                engine = jit.resume(engine.save()).unwrap();
            }
        }
        assert_eq!(drive::lines(program, &own), drive::lines(program, &events), "seed {seed}");
        assert!(points == expected && engine.save() == whole.save(), "seed {seed}");

        let (mut engine, mut own) = (jit.start(), Events::default());
        for piece in frames.chunks(50) {
            drive::one_batch(&mut engine, piece, &mut Orders::default(), &mut own);
            engine = jit.resume(Carry::new(program, program).state(&engine.save(), None).unwrap()).unwrap();
        }
        assert_eq!(drive::lines(program, &own), drive::lines(program, &events), "seed {seed}");
    }
}

#[test]
fn state_starts_from_zero_whenever_the_window_is_emptied() {
    let (shell, settings) = (fixtures(), format!("{INPUTS}, {SCALING}, state: [\"h_in\", \"h_out\"]"));
    let policy = format!("{CHANNELS}model m = onnx(\"gru.onnx\", {settings}) while speed > 0 rpm");
    let rows = [0, 1, 9, 10, 11, 12].map(|time| format!("{time},{},140,2\n", if time == 11 { 0 } else { 3_100 }));
    shell.write("p.adp", policy).write("d.csv", format!("time,speed,current,vibration\n{}", rows.concat()));
    let traced = shell.adpc("trace p.adp d.csv --signal m.next[0]").stdout;
    let at = |time: u32| traced.lines().find_map(|line| line.strip_prefix(&format!("{time},"))).expect(&traced);
    assert!(at(0) != at(1) && at(11) == "NaN", "{traced}");
    assert_eq!([at(9), at(10), at(12)], [at(0), at(1), at(0)]);
}

#[test]
fn normalisation_is_in_the_inputs_units() {
    let shell = fixtures();
    let [bare, converted, none] =
        [SCALING, "mean: [3000 rpm, 0.15 A, 2 mm/s], scale: [400, 0.03 A, 0.4]", "stride: 1 samples"]
            .map(|settings| shell.write("p.adp", lstm(settings)).adpc("trace p.adp wheel.csv --signal m").stdout);
    assert!(bare.lines().count() > 100 && bare == converted && bare != none, "{bare}\n{converted}");
}

#[test]
fn an_artefact_needs_no_file_and_its_alarms_name_the_inputs() {
    let shell = fixtures();
    let expected = shell.adpc("run tcn.adp wheel.csv --format jsonl").stdout;
    assert_eq!(shell.adpc("build tcn.adp -o tcn.out").status, 0);
    ["tcn.onnx", "tcn.onnx.data"].iter().for_each(|file| std::fs::remove_file(shell.path(file)).unwrap());
    assert_eq!(shell.adpc("run tcn.out wheel.csv --format jsonl").stdout, expected);
    assert!(expected.contains("\"warning\""), "{expected}");
    assert!(shell.adpc("run lstm.adp wheel.csv").stdout.contains("m.score is mostly from"));
}

#[test]
fn other_weights_are_another_model() {
    let (shell, text) = (fixtures(), lstm(SCALING) + "rule r { warning when m.next[0] > 1 }");
    let mut bytes = std::fs::read(shell.path("lstm.onnx")).unwrap();
    let name = b"B\x0bhead.weightJ";
    let weights = bytes.windows(name.len()).position(|it| it == name).unwrap() + name.len();
    bytes[weights + 8] ^= 1;
    let old = artefact(&shell, &text);
    shell.write("p.adp", &text).write("new/p.adp", &text).write("new/lstm.onnx", &bytes);
    assert_eq!(shell.adpc("diff p.adp p.adp --check").status, 0);
    let changed = shell.adpc("diff p.adp new/p.adp --check");
    assert!(changed.status == 1 && changed.stdout.contains("other weights"), "{}", changed.transcript());
    let new = artefact(shell.write("lstm.onnx", bytes), &text);
    assert_eq!(Carry::new(old.program(), old.program()).monitors(), [Some((0, true))]);
    assert_eq!(Carry::new(old.program(), new.program()).monitors(), [Some((0, false))]);
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let (shell, rule) = (fixtures(), "rule r { warning when m.next[0] > 1 }");
    let cut =
        "action cut() id 1 { irreversible }\nrule r { critical when m.next[0] > 1 persist 5 s on critical do cut() }";
    shell.write("text.onnx", "not a graph").write("folder/other", "");
    for (policy, options, cause) in [
        (lstm(SCALING) + rule, " --target samd21", "the model `m` runs only on the ground"),
        (lstm(SCALING) + cut, "", "a model's score alone can take it"),
        (
            lstm(SCALING).replace("12 samples", "8 samples") + rule,
            "",
            "[any, 12, 3], and the declaration gives [1, 8, 3]",
        ),
        (lstm(SCALING).replace("lstm", "text") + rule, "", "text.onnx: it is not an ONNX file"),
        (lstm(SCALING).replace("lstm.onnx", "folder") + rule, "", "it is not a file"),
        (lstm(SCALING) + &rule.replace("next", "nxet"), "", "has no value named `nxet`"),
        (lstm("forecast: \"last\"") + rule, "", "no output `last`"),
        (lstm("forecast: next") + rule, "", "in double quotes"),
        (lstm("state: [\"h\"]") + rule, "", "lists pairs"),
        (lstm("mean: [1, 2]") + rule, "", "a value for each input: 3, not 2"),
        (lstm("scale: [1, 0, 1]") + rule, "", "cannot be a scale"),
        (lstm("mean: [1 V, 0, 1]") + rule, "", "voltage"),
        (lstm("layout: sideways") + rule, "", "`channels_first`"),
    ] {
        let outcome = shell.write("p.adp", &policy).adpc(&format!("check p.adp{options}"));
        assert!(outcome.status != 0 && outcome.transcript().contains(cause), "{policy}\n{}", outcome.transcript());
    }
}

#[test]
#[cfg(unix)]
fn no_link_leads_external_data_out_of_its_folder() {
    let shell = fixtures();
    shell.copy("sub/tcn.adp", shell.path("tcn.adp")).copy("sub/tcn.onnx", shell.path("tcn.onnx"));
    std::os::unix::fs::symlink("../tcn.onnx.data", shell.path("sub/tcn.onnx.data")).unwrap();
    let outcome = shell.adpc("check sub/tcn.adp");
    assert!(outcome.status != 0 && outcome.transcript().contains("outside the model's folder"), "{outcome:?}");

    crate::diff::revisions::commit(&shell);
    assert_eq!(shell.adpc("diff HEAD:tcn.adp tcn.adp --check").status, 0);
    assert!(shell.adpc("diff HEAD:sub/tcn.adp tcn.adp").transcript().contains("it is a link"));
}
