//! `assert` in the language, and in what `adpc check` prints.

use adp_compiler::{Target, compile};
use adp_lang::Sources;
use serde_json::Value;

use crate::allowing::found;
use crate::shell;

const POLICY: &str = "channel t[2]: degC every 1 s
action heat(side: int) id 1 { cooldown 1 s requires t[side] < 40 degC }
for n in 0 .. 1 { limit cold on t[n] { critical < 5 degC persist 2 samples on critical do heat(n) } }
";

#[test]
fn assertions_are_written_out_with_their_loops_and_templates() {
    let text = format!(
        "{POLICY}for n in 0 .. 1 {{ assert never heat(n) while t[n] > 50 degC }}
         template spares(heater: action, x: degC) {{ assert \"cool\" never heater while x > 60 degC }}
         use left = spares(heat(0), t[0])
         assert never heat(0) with heat
         assert never state(cold[1]) == severe"
    );
    let build = compile(&Sources::single("", text), Target::Ground, &Default::default()).build.unwrap();
    let told = build.policy.assertions.iter().map(|it| {
        let calls: Vec<_> =
            it.actions.iter().map(|(_, args)| args.as_ref().and_then(|args| args[0].as_int())).collect();
        format!("{}: {calls:?} {}", it.title, it.condition.is_some())
    });
    assert_eq!(
        told.collect::<Vec<_>>(),
        [
            "never heat(0) while t[0] > 50 degC: [Some(0)] true",
            "never heat(1) while t[1] > 50 degC: [Some(1)] true",
            "cool (left): [Some(0)] true",
            "never heat(0) with heat: [Some(0), None] false",
            "never state(cold[1]) == severe: [] true",
        ]
    );
}

#[test]
fn assertions_do_not_change_an_artefact() {
    let policy = format!("{POLICY}rule noisy {{ watch when std(t[0], 4 samples) > 1 K }}\n");
    let asserts = "assert never state(noisy) == severe and mean(t[0], 4 samples) > 9 degC\n\
                   assert never heat while std(t[0], 2 + 2 samples) > 9 K and held(t[1] > 0 degC, 3 s)";
    for target in [Target::Ground, Target::Samd21] {
        let artefact =
            |text: String| compile(&Sources::single("", text), target, &Default::default()).build.unwrap().artefact();
        assert!(artefact(policy.clone()) == artefact(policy.clone() + asserts));
    }
}

#[test]
fn the_summary_counts_proofs_and_every_format_carries_the_witness() {
    let (shell, sound) =
        (shell(), format!("{POLICY}for n in 0 .. 1 {{ assert never heat(n) while t[n] > 50 degC }}\n"));
    assert!(found(&shell, &sound).is_empty());
    assert_eq!(shell.adpc("check p.adp").stderr, "checked 1 file: 0 errors, 0 warnings; 2 assertions proved\n");
    assert_eq!(found(&shell, sound + "assert never heat while t[0] > 50 degC"), ["E0712 p.adp:5"]);
    assert_eq!(shell.adpc("check p.adp").stderr, "checked 1 file: 1 error, 0 warnings; 2 of 3 assertions proved\n");

    let [json, sarif, github] =
        ["json", "sarif", "github"].map(|it| shell.adpc(&format!("check p.adp --format {it}")).stdout);
    let [json, sarif] = [json, sarif].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    let witness = json[0]["witness"].as_str().unwrap().trim_end();
    assert!(witness.starts_with("test \"") && witness.contains("expect heat(1)"), "{witness}");
    assert!(sarif["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().ends_with(witness));
    assert!(github.replace("%0A", "\n").trim_end().ends_with(witness));
}

/// The witness of a policy's only finding.
fn witness(policy: &str) -> String {
    let outcome = shell().write("p.adp", policy).adpc("check p.adp --format json");
    let findings: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(findings.len() == 1 && findings[0]["code"] == "E0712", "{}", outcome.stdout);
    findings[0]["witness"].as_str().unwrap().into()
}

#[test]
fn the_witness_of_a_condition_fails_without_its_telemetry() {
    let policy =
        "channel n: int every 1 s\nrule big { watch when n > 99 }\nassert never (n > 6 // lucky\n    and n < 8)\n";
    let (shell, witness) = (shell(), witness(policy));
    shell.passes(&format!("{policy}{witness}"));
    let spoilt = witness.replace("n = 7", "n = 8");
    assert_eq!(shell.write("q.adp", format!("{policy}{spoilt}")).adpc("test q.adp").status, 1, "{spoilt}");
}

#[test]
fn a_window_without_a_bound_is_not_proved_to_have_one() {
    let (shell, head) = (shell(), "channel b: bool every 1 s\nrule up { watch when b }\nassert never count(b, 1 d");
    assert_eq!(found(&shell, format!("{head}) > 5000")), ["W0710 p.adp:3"]);
    assert!(found(&shell, format!("{head}, at most 4096) > 5000")).is_empty());
}

#[test]
fn a_witness_can_raise_an_alarm_and_then_clear_it() {
    let policy = "channel a: V every 1 s\nchannel b: V every 1 s\nchannel c: V every 1 s\n\
        action resume() id 1 { cooldown 1 s }\n\
        limit high on a {\n warning > 5 V\n critical > 8 V\n hysteresis 1 V\n persist 150 samples\n clear after 150 s\n\
        inhibited when b > 1 V and b < 2 V or c > 1 V and c < 2 V\n on critical released do resume()\n}\n\
        assert never resume while a < 9 V\n";
    let witness = witness(policy);
    assert!(witness.contains("expect high critical") && witness.contains("expect resume()"), "{witness}");
    shell().passes(&format!("{policy}{witness}"));
}

/// Each of many monitors may take `lead()`, which wins against `first()`, which wins against `second()`.
const CROWD: &str = "channel x: V every 1 s
action lead() id 1 { cooldown 1 s priority 2 conflicts with first }
action first() id 2 { cooldown 1 s priority 1 conflicts with second }
action second() id 3 { cooldown 1 s }
limit both on x { critical > 5 V persist 2 samples latch on critical do first() on critical do second() }
for n in 1 .. 12 { limit rival on x { critical > 7 V persist 2 samples on critical do lead() } }
";

#[test]
fn rivals_that_are_left_out_give_no_false_proof_and_hide_no_witness() {
    let policy = format!("{CROWD}assert never second\n");
    let witness = witness(&policy);
    assert!(witness.contains("expect lead()") && witness.contains("expect second()"), "{witness}");
    shell().passes(&format!("{policy}{witness}"));
}

#[test]
fn hundreds_of_monitors_can_share_an_action() {
    let policy = "channel x[300]: V every 1 s\naction cut() id 1 { at most 1 in 1 h }\n\
        for n in 0 .. 299 { limit high on x[n] { critical > 5 V on critical do cut() } }\n";
    assert_eq!(
        found(&shell(), format!("{policy}assert never cut while x[0] > 5 V")),
        ["W0701 p.adp:3", "E0712 p.adp:4"]
    );
}
