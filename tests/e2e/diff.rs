//! `adpc diff`, on changes that are worked out by hand.

mod backtest;
mod random;
pub mod revisions;

use adp_tests::command::{Outcome, Shell};
use serde_json::Value as Json;

use crate::shell;

const MOTOR: &str = "enum Mode { OFF, LYSING }
channel mode: Mode stale never
channel current: mA every 100 ms
channel bus: V every 100 ms
const RAIL_ON = 3 V
action cut(rail: int) id 16 { requires bus > 1 V cooldown 1 s }
action restore() id 17 { conflicts with cut }
limit low_bus on bus { warning < 2 V }
limit overcurrent on current {
    critical > 400 mA
    when mode == LYSING { warning > 180 mA critical > 250 mA }
    persist 3 samples
    hysteresis 2 mA
    inhibited by low_bus
    on critical do cut(0)
    on nominal do restore()
}
rule latch_up {
    critical when mode == OFF and bus > RAIL_ON and current * bus > 1 W
    persist 500 ms
    on critical do cut(0)
}
assert \"gentle\" never restore() while bus > 30 V
";

/// Replacements in a text, each of which must apply.
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.into(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}

fn changed(edits: &[(&str, &str)]) -> Shell {
    let shell = shell();
    shell.write("old.adp", MOTOR).write("new.adp", edited(MOTOR, edits));
    shell
}

fn json(outcome: &Outcome) -> Json {
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.transcript()))
}

fn artefact(text: &str) -> Vec<u8> {
    adp_tests::drive::artefact_bytes(text, adp_compiler::Target::Ground)
}

#[test]
fn rewriting_is_no_change() {
    let template = [
        ("rule latch_up {", "template watch(on: V) { rule stuck {"),
        ("bus > RAIL_ON", "bus > on"),
        ("cut(0)\n}\nassert", "cut(0)\n} }\nuse rail = watch(RAIL_ON)\nassert"),
    ];
    let cases: [&[_]; 11] = [
        &[("250 mA", "0.25 A"), ("500 ms", "0.5 s"), ("30 V", "30000 mV")],
        &[("warning > 180 mA critical > 250 mA", "critical > 250 mA warning > 180 mA")],
        &[(
            "mode == OFF and bus > RAIL_ON and current * bus > 1 W",
            "1 W < bus * current and (RAIL_ON < bus and OFF == mode)",
        )],
        &[("RAIL_ON", "LIVE"), ("Mode", "State"), ("\"gentle\"", "\"soft\"")],
        &[("current * bus", "power"), ("const", "signal power = current * bus\nconst")],
        &[("bus > RAIL_ON", "live(bus)"), ("const", "fn live(v: V) = v > RAIL_ON\nconst")],
        &[("current", "motor"), ("channel motor: mA", "channel motor: mA from \"current\"")],
        &[("    on critical do cut(0)\n    on nominal do restore()", "on nominal do restore() on critical do cut(0)")],
        // These need a proof, and the last carries one from a monitor to another that reads it.
        &[("mode == OFF and bus > RAIL_ON", "not (mode == LYSING or bus <= RAIL_ON)"), ("bus > 1 V", "not bus <= 1 V")],
        &[("warning < 2 V", "warning < 2 V warning < 1 V")],
        &template,
    ];
    for edits in cases {
        let outcome = changed(edits).adpc("diff old.adp new.adp --check");
        assert!(
            outcome.status == 0 && outcome.stdout.ends_with("3 unchanged.\n"),
            "{edits:?}\n{}",
            outcome.transcript()
        );
    }
    assert!(
        changed(&template)
            .adpc("diff old.adp new.adp")
            .stdout
            .starts_with("rail.stuck (renamed from latch_up): unchanged\n")
    );
}

/// Each edit, and the verdicts that it must have, without those on what is unchanged.
const CHANGES: [(&str, &str, &str); 24] = [
    ("250 mA", "300 mA", "overcurrent looser"),
    ("RAIL_ON = 3 V", "RAIL_ON = 2.5 V", "latch_up stricter"),
    ("warning > 180 mA critical > 250 mA", "warning > 150 mA critical > 300 mA", "overcurrent different"),
    ("when mode == LYSING", "when mode == OFF", "overcurrent different"),
    ("persist 3 samples", "persist 5 samples", "overcurrent looser"),
    ("persist 500 ms", "persist 500 ms clear after 2 s", "latch_up stricter"),
    ("hysteresis 2 mA", "hysteresis 20 mA", "overcurrent stricter"),
    ("persist 500 ms", "persist 500 ms latch", "latch_up stricter"),
    ("persist 500 ms", "persist 500 ms disabled", "latch_up looser"),
    ("inhibited by low_bus", "", "overcurrent different"),
    ("persist 500 ms", "persist 500 ms shadow", "latch_up different"),
    ("warning < 2 V", "critical < 2 V", "low_bus stricter, overcurrent undecided"),
    ("warning < 2 V", "warning < 1.5 V", "low_bus looser, overcurrent different"),
    (
        "mA every 100 ms",
        "mA every 100 ms stale after 1 s",
        "overcurrent different, latch_up different, current different",
    ),
    ("current: mA", "current: mA from \"I2\"", "overcurrent different, latch_up different, current different"),
    ("current: mA", "current: A", "overcurrent different, latch_up different, current different"),
    (
        "mA every 100 ms",
        "mA every 100 ms range 0 A .. 1 A",
        "overcurrent different, latch_up different, current different",
    ),
    ("on nominal do", "on nominal after 1 s do", "overcurrent different"),
    ("cooldown 1 s", "cooldown 2 s at most 3 in 1 h", "cut(0) different"),
    ("requires bus > 1 V", "requires bus > 5 V", "cut(0) different"),
    ("id 16", "id 18", "cut different"),
    ("{ conflicts", "{ priority 1 conflicts", "cut(0) different"),
    ("bus > 30 V", "bus > 35 V", "gentle different"),
    (
        "limit low_bus on bus { warning < 2 V }",
        "limit low_bus on bus { warning < 2 V }\nrule off { watch when mode == OFF }",
        "off added",
    ),
];

#[test]
fn each_kind_of_change_is_told_and_its_witnesses_run() {
    let mut told = String::new();
    for (from, to, expected) in CHANGES {
        let shell = changed(&[(from, to)]);
        let outcome = shell.adpc("diff old.adp new.adp --check --format json");
        let (all, mut verdicts) = (json(&outcome), Vec::new());
        told += &format!("\n{from} => {to}\n");
        let entries = ["monitors", "actions", "channels", "assertions"]
            .into_iter()
            .flat_map(|kind| all[kind].as_array().unwrap());
        for entry in entries.filter(|entry| entry["verdict"] != "unchanged") {
            verdicts.push(format!("{} {}", entry["name"].as_str().unwrap(), entry["verdict"].as_str().unwrap()));
            told += &format!("  {}\n", verdicts[verdicts.len() - 1]);
            let witnesses = entry["witnesses"].as_array().unwrap();
            let lines = entry["changes"]
                .as_array()
                .unwrap()
                .iter()
                .chain([&entry["note"]])
                .chain(witnesses.iter().map(|it| &it["summary"]));
            lines.filter_map(Json::as_str).for_each(|line| told += &format!("    {line}\n"));
            for test in witnesses.iter().map(|it| it["test"].as_str().unwrap()) {
                shell.passes(&(shell.read("new.adp") + test));
                // In the other unit, the samples are other numbers. And no test can expect a monitor never to see.
                let before = shell.write("p.adp", format!("{MOTOR}{test}")).adpc("test p.adp");
                assert!(
                    before.status == 1 || to == "current: A" || test.ends_with(" sighted\n}\n"),
                    "{to}: the old policy passes\n{test}"
                );
            }
        }
        assert_eq!((outcome.status, verdicts.join(", ").as_str()), (1, expected), "{told}");
    }
    insta::assert_snapshot!(told);
}

#[test]
fn the_three_formats_and_an_artefact_agree() {
    let shell = changed(&[
        ("250 mA", "300 mA"),
        (
            "limit low_bus on bus { warning < 2 V }",
            "limit low_bus on bus { warning < 2 V }\nrule off { watch when mode == OFF }",
        ),
    ]);
    let [human, markdown] =
        ["human", "markdown"].map(|format| shell.adpc(&format!("diff old.adp new.adp --format {format}")));
    // The board's figures follow the table's format, and are checked against the compiler's below.
    let cut = |text: &str, from: &str| text[..text.find(from).unwrap()].to_owned();
    insta::assert_snapshot!(cut(&human.stdout, "on the board") + "----\n" + &cut(&markdown.stdout, "### On the board"));
    assert_eq!(human.status, 0);

    shell.write("old.bin", artefact(MOTOR)).write("new.bin", artefact(&shell.read("new.adp")));
    let [texts, built] =
        ["adp", "bin"].map(|end| json(&shell.adpc(&format!("diff old.{end} new.{end} --format json"))));
    assert_eq!(texts["monitors"], built["monitors"]);
    let table = adp_tests::drive::artefact(&shell.read("new.adp"), adp_compiler::Target::Table);
    assert_eq!(texts["board"]["new"]["flash_bytes"], 4 * table.table().unwrap().words().len());
    assert_eq!(json(&shell.adpc("diff new.adp old.adp --format json"))["monitors"][3]["verdict"], "removed");
}

#[test]
fn what_cannot_be_decided_counts_as_a_difference() {
    let policy = |sum: &str| format!("channel a: V\nchannel b: V\nrule r {{ warning when {sum} > 1 V }}");
    let shell = shell();
    let outcome = shell
        .write("old.adp", policy("a + b + b"))
        .write("new.adp", policy("a + 2 * b"))
        .adpc("diff old.adp new.adp --check");
    assert!(outcome.status == 1 && outcome.stdout.starts_with("r: undecided\n"), "{}", outcome.transcript());
    assert!(outcome.stdout.contains("nothing could be proved, and no witness was found"));
}

/// With `a` invalid and `b` stale, the new rule's run is broken where the old one's is only paused.
#[test]
fn a_wider_condition_is_not_stricter_if_staleness_can_break_its_run() {
    let verdict = |persist: &str| {
        let policy = |more: &str| {
            format!(
                "channel a: bool stale never\nchannel b: bool every 1 s\nrule r {{ warning when a {more} {persist} }}"
            )
        };
        let outcome = shell()
            .write("old.adp", policy(""))
            .write("new.adp", policy("or b"))
            .adpc("diff old.adp new.adp --format json");
        json(&outcome)["monitors"][0]["verdict"].clone()
    };
    assert_eq!(["", "persist 5 s"].map(verdict), ["stricter", "different"]);
}

#[test]
fn a_longer_timer_is_ordered_and_many_rivals_hide_no_witness() {
    for (condition, verdict) in
        [("held(x[0], D)", "looser"), ("once(x[0], D)", "stricter"), ("since(x[0]) > D", "looser")]
    {
        let policy = |seconds: u8| {
            format!(
                "channel x[400]: bool every 1 s\nconst D = {seconds} s\naction safe() id 1 {{ cooldown 1 s }}
                rule timed {{ warning when {condition} on warning do safe() }}
                for i in 1 .. 399 {{ rule other {{ warning when x[i] on warning do safe() }} }}"
            )
        };
        let shell = shell();
        let all = json(
            &shell.write("old.adp", policy(5)).write("new.adp", policy(9)).adpc("diff old.adp new.adp --format json"),
        );
        assert_eq!(all["monitors"][0]["verdict"], verdict, "{condition}");
        shell.passes(&(policy(9) + all["monitors"][0]["witnesses"][0]["test"].as_str().unwrap()));
    }
}

/// An operator can disable one of two monitors that are alike.
#[test]
fn reading_a_double_of_a_monitor_is_not_the_same() {
    let policy = |cause: &str| {
        format!(
            "channel x: V\nlimit a on x {{ warning > 1 V }}\nlimit b on x {{ warning > 1 V }}\nlimit c on x {{ warning > 0 V inhibited by {cause} }}"
        )
    };
    let shell = shell();
    shell.write("a.adp", policy("a")).write("b.adp", policy("b"));
    assert_eq!(["a.adp a.adp", "a.adp b.adp"].map(|sides| shell.adpc(&format!("diff {sides} --check")).status), [0, 1]);
}

#[test]
fn a_policy_that_outgrows_the_board_is_said_to() {
    let outcome =
        changed(&[("bus > RAIL_ON", "median(bus, 9000 samples) > RAIL_ON")]).adpc("diff old.adp new.adp --witnesses 0");
    assert!(outcome.stdout.contains("  it no longer fits\n"), "{}", outcome.transcript());
}

#[test]
fn searches_are_bounded_and_proofs_are_not() {
    let (shell, old) = (shell(), adp_tests::workload::mission(1));
    shell.write("old.adp", &old).write("new.adp", old.replace("persist 3", "persist 4"));
    let all = json(&shell.adpc("diff old.adp new.adp --format json --witnesses 2"));
    let count = |is: &dyn Fn(&Json) -> bool| all["monitors"].as_array().unwrap().iter().filter(|it| is(it)).count();
    assert_eq!([count(&|it| it["verdict"] == "looser"), count(&|it| it["witnesses"][0].is_object())], [100, 2]);
    assert_eq!(all["notes"][0], "No witness was looked for in 98 more cases; --witnesses sets how many.");
}
