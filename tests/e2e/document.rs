//! `adpc doc`

use crate::shell;

const POLICY: &str = r#"enum Mode { OFF, RUN }
channel mode: Mode stale never
channel ok: bool stale never
channel current: mA from "=INA|0" every 100 ms raw i16 calibrate polynomial [0 mA, 1.25 mA] range -10 mA .. 2 A valid when ok
channel bus: V every 1 s
const LOW = 6500 mV
action cut(rail: int) id 16 { requires bus > 5 V cooldown 90 s at most 3 in 24 h conflicts with fire priority 2 }
action fire() id 17 { irreversible }
action spare() id 18
template low(x: V) { rule low { warning when x < LOW and (mode == RUN or not ok) persist 2 min on warning do fire() } }
use main = low(bus)
/// <script>alert(1)</script> | [a](http://b) @all
/// *two* lines
limit motor on current {
    critical > 0.4 A
    when mode == RUN { warning outside 20 mA .. 180 mA critical > 250 mA }
    persist 3 samples
    hysteresis 0.1 mA for warning
    latch for critical
    inhibited by main.low
    on critical after 5 s do cut(0)
}
assert never fire() while mode == OFF and ok
"#;

#[test]
fn every_declaration_is_in_a_table_and_text_stays_text() {
    insta::assert_snapshot!(shell().write("p.adp", POLICY).adpc("doc p.adp").transcript());
}

#[test]
fn an_artefact_has_the_same_limits_and_csv_holds_no_formula() {
    let shell = shell();
    shell.write("p.adp", POLICY.replace("assert", "// assert").replace("{ irreversible }", "{ cooldown 1 s }"));
    let sources = adp_lang::Sources::single("p.adp", shell.read("p.adp"));
    let build = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default()).build.unwrap();
    shell.write("p.bin", build.artefact());
    let json = |file: &str| {
        serde_json::from_str::<serde_json::Value>(&shell.adpc(&format!("doc {file} --format json")).stdout).unwrap()
    };
    assert_eq!(json("p.adp")["limits"][1]["critical"], "> 250 mA");
    assert_eq!(json("p.adp")["limits"], json("p.bin")["limits"]);
    assert!(shell.adpc("doc p.adp --format csv --table channels").stdout.contains("\ncurrent,mA,,'=INA|0,100 ms,"));
    assert_eq!(shell.adpc("doc p.adp --format csv").status, 2);
}

#[test]
fn models_are_listed_with_their_thresholds() {
    let table = shell().example("p", "lysis_motor").adpc("doc p.adp --table models").stdout;
    assert!(
        table.contains("| wet | autoencoder(current / voltage") && table.contains(") while steady | threshold = "),
        "{table}"
    );
}
