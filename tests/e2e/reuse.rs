//! Imports, templates, arrays, functions, units and spacecraft.

use crate::shell;

#[test]
fn a_file_imported_twice_counts_once_and_names_itself_in_events() {
    let shell = shell();
    shell
        .write("lib/base.adp", "channel x: V\nfn above(v: V, bound: V = 1 V) -> bool = v > bound")
        .write("lib/low.adp", "import \"base.adp\"\nrule low { warning when not above(x) }")
        .write("p.adp", "import \"lib/low.adp\"\nimport \"./lib/../lib/base.adp\"\nrule high { warning when above(x, bound: 2500 mV) }")
        .write("d.csv", "time,x\n0,1\n1,3\n");
    let events =
        ["0 low alarm nominal -> warning", "1 low alarm warning -> nominal", "1 high alarm nominal -> warning"];
    assert_eq!(shell.events("p.adp d.csv"), events);
    assert!(shell.adpc("run p.adp d.csv --format jsonl").stdout.contains(r#""file":"lib/low.adp""#));
}

#[test]
fn an_import_that_cannot_be_followed_is_an_error_at_its_place() {
    let shell = shell();
    shell.write("p.adp", "import \"a.adp\"\nimport \"gone.adp\"\nimport \"lib\"\n");
    shell.write("a.adp", "import \"lib/b.adp\"").write("lib/b.adp", "\nimport \"../a.adp\"");
    insta::assert_snapshot!(shell.adpc("check p.adp").transcript());
}

#[test]
fn each_use_of_a_template_has_its_own_state_and_names() {
    shell().passes(
        r#"enum Side { left, right }
        channel current[Side]: mA every 1 s
        action cut(side: Side) id 1
        template guard(x: A, most: const A, side: const Side, after: const s = 2 s) {
            signal twice = 2 * x
            limit high on twice { critical > most persist after on critical do cut(side) }
        }
        use a = guard(current[left], 1 A, left)
        use b = guard(current[right], 3 A, right, after: 1 s)
        rule both { warning when a.twice + b.twice > 5 A and state(b.high) == critical }
        test "apart" {
            from 0 s to 9 s: current = 600 mA
            from 5 s to 9 s: current[right] = 2 A
            expect cut(left) at 2 s
            expect cut(right) at 6 s
            expect both warning at 6 s
        }"#,
    );
}

#[test]
fn an_array_takes_its_columns_by_index_and_a_vote_survives_a_lost_sensor() {
    let shell = shell();
    let rules =
        "rule hot { warning when any([t[i] > 30 degC for i in 0 .. 2]) }\nlimit mid on median(t) { warning > 30 degC }";
    shell.write("p.adp", format!("channel t[3]: degC from \"T{{}}\"\n{rules}"));
    shell.write("d.csv", "time,T2,T1,T0\n0,20,20,20\n1,40,20,20\n2,40,35,20\n3,40,35,NaN\n");
    let events = shell.events("p.adp d.csv");
    assert_eq!(events, ["1 hot alarm nominal -> warning", "2 mid alarm nominal -> warning", "3 mid blind"]);
}

#[test]
fn a_unit_of_ones_own_converts_and_mixes_with_no_other() {
    let shell = shell();
    let policy = "unit step\nunit turn = 200 step\nunit orbit = 90 min\nchannel p: step stale never\n";
    shell.passes(&format!(
        "{policy}rule far {{ warning when p > 1.5 turn persist 2 orbit }}
        test \"t\" {{ at 0 s: p = 300 step at 1 s: p = 301 step until 4 h expect far warning at 10801 s }}"
    ));
    let outcome = shell.write("p.adp", format!("{policy}limit far on p {{ warning > 1 deg }}")).adpc("check p.adp");
    assert!(outcome.status == 1 && outcome.stdout.contains("p.adp:5:"), "{}", outcome.stdout);
}

#[test]
fn a_policy_for_several_spacecraft_runs_only_for_a_named_one() {
    let shell = shell();
    let policy = "const MOST = 2 V\nspacecraft A {}\nspacecraft B { const MOST = 1 V }\nchannel x: V\nlimit m on x { warning > MOST }";
    shell.write("p.adp", policy).write("d.csv", "time,x\n0,1.5\n");
    assert_eq!(shell.events("p.adp d.csv --spacecraft A"), [""; 0]);
    assert_eq!(shell.events("p.adp d.csv --spacecraft B"), ["0 m alarm nominal -> warning"]);
    for words in ["run p.adp d.csv", "run p.adp d.csv --spacecraft C", "build p.adp -o p.adpg"] {
        let outcome = shell.adpc(words);
        assert!(outcome.status != 0 && outcome.stderr.contains('B'), "{outcome:?}");
    }
    // A mistake in one spacecraft's constants is found without naming it.
    assert_eq!(shell.write("p.adp", policy.replace("1 V", "1 A")).adpc("check p.adp").status, 1);
}

#[test]
fn tables_by_variant_constant_lookups_and_loops_over_monitors() {
    shell().passes(
        r#"enum Side { left, right }
        const CURVE = [0 degC: 1 A, 20 degC: 2 A, 40 degC: 4 A]
        const MOST = [right: lookup(30 degC, CURVE), left: lookup(-5 degC, CURVE)]
        channel current[Side]: A stale never
        for side in Side { limit high on current[side] { warning > MOST[side] } }
        rule both { warning when all(state(m) > nominal for m in high) and lookup(40 degC, CURVE) == 4 A }
        test "each has its own bound" {
            at 0 s: current[left] = 1 A, current[right] = 3 A
            at 1 s: current[left] = 1001 mA
            at 2 s: current[right] = 3001 mA
            expect high[left] warning at 1 s
            expect high[right] warning at 2 s
            expect both warning at 2 s
        }"#,
    );
}

#[test]
fn a_policy_s_names_hide_the_standard_library_s_which_keeps_its_own() {
    // `majority` calls the library's `at_least`, and `disobeys` has a parameter named `measured`.
    let policy = "import \"std\"\nenum Source { guessed, measured }\nchannel a: bool stale never\nchannel source: Source stale never\n\
        const stuck = true\nfn at_least(x: bool) -> bool = not x\n\
        template sensor_health(x: bool) { rule own { warning when x } }\nuse h = sensor_health(a)\n\
        rule mine { warning when at_least(a) and stuck }\nrule theirs { warning when majority([a, a, false]) }\n\
        rule differs { warning when disobeys(source, Source.guessed, 0 s) }";
    let shell = shell();
    shell.write("p.adp", policy).write("d.csv", "time,a,source\n0,1,guessed\n1,0,measured\n");
    let mut events = shell.events("p.adp d.csv");
    events.retain(|event| event.ends_with("-> warning"));
    assert_eq!(
        events,
        ["0 h.own", "0 theirs", "1 mine", "1 differs"].map(|it| format!("{it} alarm nominal -> warning"))
    );
}

#[test]
fn a_percentage_is_a_plain_number_to_a_parameter() {
    let policy = "import \"std\"\nchannel x: number stale never
        rule r { warning when escapes(x, 0, 8, 32, margin: 25 %, slack: 1) }";
    let events = crate::shell().write("p.adp", policy).write("d.csv", "time,x\n0,11\n1,11.5\n").events("p.adp d.csv");
    assert_eq!(events, ["1 r alarm nominal -> warning"]);
}
