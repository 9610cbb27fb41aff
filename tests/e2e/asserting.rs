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
