//! Limit databases in and out, and overrides of what was imported.

use adp_import::{Format, Options};
use adp_tests::command::Shell;
use adp_tests::repo;

const FILES: [&str; 7] =
    ["sat.xml", "cosmos/tlm.txt", "cosmos/tlm_site.txt", "mib/pcf.dat", "mib/txp.dat", "mib/ocf.dat", "mib/ocp.dat"];
const POLICY: &str = "imported.adp";

fn databases() -> Shell {
    let shell = crate::shell();
    FILES.iter().for_each(|name| _ = shell.copy(name, repo(&format!("tests/e2e/databases/{name}"))));
    shell
}

fn imported(words: &str) -> Shell {
    let shell = databases();
    shell.import(words);
    shell
}

#[test]
fn each_kind_of_database_becomes_a_tidy_policy_that_lists_its_losses() {
    for (format, path) in [("xtce", "sat.xml"), ("cosmos", "cosmos"), ("mib", "mib")] {
        let shell = databases();
        let said = shell.import(&format!("{format} {path}"));
        insta::assert_snapshot!(format, format!("{}--- stderr\n{said}", shell.read(POLICY)));
    }
}

#[test]
fn an_xtce_range_is_the_good_one_unless_it_says_inside() {
    let shell = imported("xtce sat.xml");
    let steps = "RUN,24: nominal; RUN,23.99: warning; RUN,31.99: nominal; RUN,32: warning; RUN,20.11: warning;
        RUN,20.1: critical; SAFE,20.1: nominal; SAFE,28: nominal; SAFE,28.01: distress; NaN,28.01: nominal; NaN,32: warning";
    shell.expect_states(POLICY, "bus", "mode,bus", steps);
    let steps = "RUN,10: nominal; RUN,10: nominal; RUN,10.001: nominal; RUN,20: warning; RUN,20.001: warning;
        RUN,21: warning; RUN,10: nominal; SAFE,15: nominal; SAFE,15: nominal";
    shell.expect_states(POLICY, "wheel_speed", "mode,wheel-speed", steps);
}

#[test]
fn rates_truths_labels_and_64_bit_counters_are_not_dropped_or_rounded() {
    let shell = imported("xtce sat.xml");
    shell.expect_states(
        POLICY,
        "temperature_rate",
        "temperature",
        "10: nominal; 12: nominal; 9.9: warning; 9: nominal",
    );
    let steps = "4001,10: nominal; 4001,15: nominal; 4001,7: watch; 4000,70: nominal";
    shell.expect_states(POLICY, "temperature_delta_percent", "bus (raw),temperature", steps);
    let per_second = shell.read("sat.xml").replace("changeType=\"changePerSample\" change", "change");
    shell.write("rate.xml", per_second.replace(" changeType=\"changePerSample\"", "")).import("xtce rate.xml");
    shell.expect_states(POLICY, "temperature_rate_percent", "bus (raw),temperature", steps);
    shell.expect_states(POLICY, "boots_rate", "boots", "7: nominal; 7: nominal; 8: warning");
    shell.import("xtce sat.xml");
    shell.expect_states(POLICY, "boots_delta", "boots", "7: nominal; 7: nominal; 8: warning");
    shell.expect_states(POLICY, "ticks", "ticks", "9007199254740993: nominal; 9007199254740994: critical");
    shell.expect_states(POLICY, "mode", "mode", "RUN: nominal; SAFE: watch; 2: severe");
    shell.expect_states(POLICY, "tripped", "tripped", "False: nominal; True: warning");
    shell.expect_states(
        POLICY,
        "tripped_condition",
        "mode,tripped",
        "SAFE,1: nominal; RUN,1: critical; RUN,0: nominal",
    );
}

#[test]
fn a_nan_neither_alarms_nor_passes_for_fine() {
    let shell = imported("cosmos cosmos");
    shell.expect_states(POLICY, "CURRENT", "CURRENT", "100: nominal; NaN: nominal; 500: critical; NaN: critical");
    assert!(shell.events("imported.adp samples.csv").contains(&"1 CURRENT blind".into()));
}

#[test]
fn cosmos_alarms_on_the_bound_and_persists_both_ways_across_bands() {
    let shell = imported("cosmos cosmos");
    let steps = "59.99: nominal; 59.99: nominal; 60: nominal; -80: warning; 80: critical; 0: critical; -69.99: nominal";
    shell.expect_states(POLICY, "TEMP", "TEMP", steps);
    shell.expect_states(POLICY, "SHUTTER", "SHUTTER", "OPEN: nominal; HALF_OPEN: warning; 2: critical");
    shell.expect_states(POLICY, "TICKS", "TICKS", "9007199254740992: nominal; 9007199254740993: warning");
    // A disabled limit stops no other.
    shell.expect_states(POLICY, "SPARE", "SPARE,LATE", "9,9: nominal");
    shell.expect_states(POLICY, "LATE", "SPARE,LATE", "9,9: critical; 9,3: nominal");

    shell.write("own.adp", "import \"imported.adp\"\noverride signal limits_set = LimitsSet.TVAC");
    shell.expect_states("own.adp", "TEMP", "TEMP", "30: nominal; 30: warning");
    shell.expect_states("own.adp", "LATE", "LATE", "8: warning");
}

#[test]
fn the_limits_under_a_misspelt_cosmos_item_go_to_no_other() {
    let text = "TELEMETRY A B BIG_ENDIAN\nAPPEND_ITEM X 8 UINT\nFORMAT_STRING \"%d\"\nLIMITS DEFAULT 1 ENABLED 1 2 8 9\n\
        APEND_ITEM Y 8 UINT\nLIMITS DEFAULT 1 ENABLED 10 20 80 90";
    let shell = crate::shell();
    let said = shell.write("t.txt", text).import("cosmos t.txt");
    assert!(
        said.contains("t.txt:5: APEND_ITEM") && said.contains("t.txt:6: LIMITS") && said.contains("2 items"),
        "{said}"
    );
    shell.expect_states(POLICY, "X", "X", "5: nominal; 9: critical");
}

#[test]
fn a_mib_value_on_the_bound_is_fine_and_raw_limits_never_see_calibrated_values() {
    let shell = imported("mib mib");
    let steps = "1,SCIENCE,30: nominal; 1,SCIENCE,30.1: warning; 1,SCIENCE,-10: warning; 1,SCIENCE,-10.1: critical;
        1,SLEW,60: nominal; 0,SLEW,61: nominal; 1,SLEW,61: critical";
    shell.expect_states(POLICY, "TEMP", "POWERED,MODE,TEMP", steps);
    shell.expect_states(POLICY, "BUS", "BUS,BUS (raw)", "28,2800: nominal; 30,3000: nominal; 30.01,3001: critical");
    shell.expect_states(POLICY, "PUMP", "PUMP", "OFF: nominal; FAULT: critical; ON: nominal; 3: critical");
    shell.expect_states(POLICY, "WHEEL_delta", "WHEEL", "0: nominal; 50: nominal; 101: nominal; 50: warning");

    let only_calibrated =
        shell.write("d.csv", "time,MODE,POWERED,TEMP,WHEEL,PUMP,BUS\n0,0,1,0,0,0,28\n").adpc("run imported.adp d.csv");
    assert!(only_calibrated.status == 2 && only_calibrated.stderr.contains("BUS (raw)"), "{only_calibrated:?}");
}

#[test]
fn a_mib_from_windows_gives_the_same_policy() {
    let shell = imported("mib mib");
    for name in FILES.iter().filter_map(|name| name.strip_prefix("mib/")) {
        let text = shell.read(&format!("mib/{name}")).replace('\n', "\t\t\r\n") + "\r\n\x1a";
        shell.write(&format!("old/mib/{}", name.to_uppercase()), text.chars().map(|c| c as u8).collect::<Vec<_>>());
    }
    let expected = shell.read(POLICY).replace("ocf.dat:", "OCF.DAT:").replace("ocp.dat:", "OCP.DAT:");
    assert_eq!(shell.adpc("import mib old/mib").stdout, expected);
}

#[test]
fn what_is_no_database_is_refused_with_its_place_and_cause() {
    let shell = databases();
    shell
        .write("erb.txt", "# <% a comment %>\nTELEMETRY <%= target_name %> HK BIG_ENDIAN")
        .write("commas/pcf.dat", "A,B,C");
    for (words, cause) in [
        ("cosmos erb.txt", "erb.txt: line 2: this is an ERB template"),
        ("cosmos sat.xml", "no TELEMETRY packet"),
        ("mib cosmos", "no pcf.dat"),
        ("mib commas", "pcf.dat: line 1: the fields must be separated by tabs"),
        ("xtce mib/pcf.dat", "line 1: cannot read this as XML"),
        ("xtce gone.xml", "gone.xml"),
    ] {
        let outcome = shell.adpc(&format!("import {words}"));
        assert!(outcome.status == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn channels_that_no_limit_needs_are_declared_only_on_request() {
    let shell = imported("xtce sat.xml");
    assert!(!shell.read(POLICY).contains("unwatched"));
    assert!(shell.import("xtce sat.xml --all-channels").contains("`log` is text"));
    assert!(shell.read(POLICY).contains("channel unwatched: number"));
}

#[test]
fn an_override_outlives_the_next_import_and_is_an_error_once_its_limit_has_gone() {
    let shell = imported("cosmos cosmos");
    let own = "import \"imported.adp\"\noverride channel CURRENT every 1 s\n/// Waiver 7\n\
        override limit CURRENT on CURRENT {\n    critical > 450 mA\n    persist 1 s\n}\n";
    assert_eq!(shell.write("own.adp", own).adpc("fmt --check own.adp").status, 0);
    let next = shell.read("cosmos/tlm.txt").replace("400 500", "300 350");
    shell
        .write("cosmos/tlm.txt", next.replace("  APPEND_ID_ITEM", "  APPEND_ITEM NEW 8 UINT\n  APPEND_ID_ITEM"))
        .import("cosmos cosmos");
    shell.expect_states("own.adp", "CURRENT", "CURRENT", "450: nominal; 451: nominal; 451: critical");
    assert!(shell.adpc("run own.adp samples.csv --format jsonl").stdout.contains("Waiver 7"));

    // With a second item of that name, the override must not pass to either.
    shell.write("cosmos/z.txt", "TELEMETRY CAM OTHER BIG_ENDIAN\nAPPEND_ITEM CURRENT 8 UINT").import("cosmos cosmos");
    assert!(shell.read(POLICY).contains("channel CAM_HEALTH_CURRENT: mA from \"CAM HEALTH CURRENT\""));
    let outcome = shell.adpc("check own.adp");
    assert_eq!((outcome.status, outcome.stdout.matches("nothing to override").count()), (1, 2), "{outcome:?}");
    shell.import("cosmos cosmos --full-names");
    assert!(shell.read(POLICY).contains("limit CAM_HEALTH_LATE on"));
}

#[test]
fn an_override_takes_the_place_of_one_declaration_of_its_kind() {
    let shell = crate::shell();
    let base = "const MOST = 1 V\npacket p every 1 s { channel x: V from \"old\" }\nlimit a on x { warning > 9 V }\n\
        rule b { warning when state(a) == critical }\n";
    let own =
        "override rule a { critical when x > MOST }\noverride const MOST = 2 V\noverride channel x from \"new\"\n";
    shell.write("p.adp", format!("{base}{own}")).write("d.csv", "time,new\n0,2\n1,3\n9,\n");
    let events = shell.events("p.adp d.csv");
    assert_eq!(events[..3], ["1 a alarm nominal -> critical", "1 b alarm nominal -> warning", "4 a blind"]);
    for (mistake, message) in [
        ("override const MOST = 2 V\noverride const MOST = 3 V", "already an override of `MOST`"),
        ("override channel MOST every 1 s", "there is no channel named `MOST`"),
        ("override signal x = 1 V", "there is no constant or signal named `x`"),
        ("for i in 0 .. 1 { override const MOST = 2 V }", "only at the top of a file"),
    ] {
        let outcome = shell.write("p.adp", format!("{base}{mistake}")).adpc("check p.adp");
        assert!(outcome.status == 1 && outcome.stdout.contains(message), "{outcome:?}");
    }
}

#[test]
fn awkward_names_and_circular_validity_cost_no_limit() {
    let long = "n".repeat(300);
    let odd = ["a-b", "a_b", "a b", "9", "", "é", "x\"y\\", "{}", "*/", "a_b_delta", "abs", "V", &long];
    let names: Vec<_> = adp_lang::KEYWORDS.split_whitespace().chain(odd).collect();
    let (mut pcf, mut ocf, mut ocp, mut txp) = (String::new(), String::new(), String::new(), String::new());
    for (index, name) in names.iter().enumerate() {
        let (other, kind) =
            (names[index ^ usize::from(index > 9 && index + 1 < names.len())], ["N", "S"][index % 3 % 2]);
        pcf += &format!(
            "{name}\t{name}\t\t{name}\t3\t4\t\t{other}\t\t{kind}\tR\t{}\n",
            if kind == "S" { "T" } else { "" }
        );
        ocf += &format!("{name}\t2\t1\tU\tI\n");
        ocp += &format!("{name}\t1\tH\t1\t\t{other}\t1\n");
        txp += &format!("T\t{index}\t{index}\t{name}\n");
    }
    let shell = crate::shell();
    let said =
        shell.write("pcf.dat", pcf).write("ocf.dat", ocf).write("ocp.dat", ocp).write("txp.dat", txp).import("mib .");
    assert!(said.contains(&format!("imported {} limits", names.len())) && said.contains("depends on itself"), "{said}");
    assert!(shell.read(POLICY).contains("\nlimit a_b on a_b {"));
}

#[test]
fn exported_limits_come_back_with_the_same_events() {
    let shell = crate::shell();
    let policy = r#"enum Mode { OFF, ON, LOST = 7 }
        channel mode: Mode
        channel armed: bool
        channel count: int
        channel bus: mV valid when mode != LOST
        /// Volts < 5 & "more"
        limit bus on bus {
            severe > 9 V
            when mode == ON and count >= 3 { warning outside 1 V .. 2.5 V critical <= 0.1 mV critical < -1 V }
            when not armed { watch >= 3 V }
            otherwise { distress != 2 V }
            persist 2 samples
        }
        limit count on count { warning > 9007199254740993 critical < -1.5 }
        limit mode on mode { warning != ON critical == LOST clear after 3 samples }
        limit armed on armed { watch == true }"#;
    let exported = shell.write("p.adp", policy).adpc("export xtce p.adp");
    insta::assert_snapshot!(exported.transcript());
    shell.write("p.xml", exported.stdout).import("xtce p.xml");
    let mut random = fastrand::Rng::with_seed(1);
    let cells: [&[&str]; 4] = [
        &["OFF", "ON", "ON", "LOST"],
        &["0", "1"],
        &["-2", "-1", "2", "3", "9007199254740993", "9007199254740994"],
        &["0.1", "0.11", "999", "1000", "2000", "2500", "2501", "2999", "3000", "9000", "9001"],
    ];
    let rows = (0..3000).map(|time| format!("{time},{}\n", cells.map(|own| own[random.usize(..own.len())]).join(",")));
    shell.write("d.csv", format!("time,mode,armed,count,bus\n{}", rows.collect::<String>()));
    let [before, after] =
        ["p.adp", POLICY].map(|policy| std::collections::BTreeSet::from_iter(shell.events(&format!("{policy} d.csv"))));
    assert!(before.len() > 1000);
    assert_eq!(before, after);
}

#[test]
fn an_export_lists_what_xtce_cannot_state() {
    let policy = "channel x: V every 1 s\nchannel y: V\naction cut() id 1\nrule r { warning when x > 1 V }\n\
        limit a on x { warning > 1 V persist 2 s hysteresis 0.1 V latch on warning do cut() }\n\
        limit b on x { warning > 2 V }\nlimit c on x + y { warning > 2 V }\nlimit d on y { warning > x }\n\
        limit e on y { warning inside 1 V .. 2 V }\nlimit f on y { when x > y { warning > 1 V } }\n\
        limit g on y { warning > 1 V disabled }";
    insta::assert_snapshot!(crate::shell().write("p.adp", policy).adpc("export xtce p.adp").stderr);
}

#[test]
fn a_mangled_database_is_refused_or_gives_a_policy_that_checks() {
    const JUNK: [&str; 14] = [
        "",
        "-1",
        "1e999",
        "-INF",
        "NaN",
        "0",
        "18446744073709551615",
        "1e-320",
        "é",
        "when",
        "{}",
        "MODE",
        "mode",
        "U",
    ];
    let (shell, mut imported) = (databases(), 0);
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let name = FILES[random.usize(..FILES.len() + 2).saturating_sub(2)];
        let original = shell.read(name);
        let separator = if name.ends_with(".xml") {
            '"'
        } else if name.ends_with(".dat") {
            '\t'
        } else {
            ' '
        };
        let mut words: Vec<_> = original.split(separator).collect();
        for _ in 0..random.usize(1..8) {
            // In XML, the odd ones are the values of attributes.
            let [at, other] = [(); 2].map(|()| random.usize(..words.len() - 1) | usize::from(separator == '"'));
            words[at] = if random.bool() { JUNK[random.usize(..JUNK.len())] } else { words[other] };
        }
        shell.write(name, words.join(&separator.to_string()));
        let (format, path) = match name.split_once('/') {
            Some(("mib", _)) => (Format::Mib, "mib"),
            Some(_) => (Format::Cosmos, "cosmos"),
            None => (Format::Xtce, name),
        };
        match adp_import::import(
            format,
            &shell.path(path),
            Options { all_channels: random.bool(), full_names: random.bool() },
            |fleet| _ = adp_analysis::gate(fleet, false),
        ) {
            Ok(policy) => {
                let sources = adp_lang::Sources::single("p.adp", policy.text.as_str());
                let compiled = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default());
                assert!(
                    compiled.diagnostics.is_empty() || policy.monitors == 0,
                    "seed {seed}: {:?}",
                    compiled.diagnostics
                );
                imported += 1;
            }
            Err(error) => assert!(!error.to_string().contains("policy"), "seed {seed}: {error}"),
        }
        shell.write(name, original);
    }
    assert!(imported > 1000, "{imported}");
}

#[test]
fn a_finding_in_the_database_is_listed_and_allowed() {
    let shell = crate::shell();
    let items = "APPEND_ITEM DOOR 1 UINT\nSTATE SHUT 0 RED\nSTATE OPEN 1 RED\nAPPEND_ITEM SPARE 7 UINT";
    let said = shell.write("t.txt", format!("TELEMETRY A B BIG_ENDIAN\n{items}")).import("cosmos t.txt --all-channels");
    assert!(said.contains("kept as it is, although `DOOR` is critical whenever it has data"), "{said}");
    let text = shell.read(POLICY);
    assert!(text.contains("\n    allow E0702 ") && text.contains("\nallow W0709 "), "{text}");
}
