//! What a review gates, `allow`, and `--deny warnings`.

use adp_tests::command::Shell;
use serde_json::Value;

use crate::shell;

const HEAD: &str = "channel v: V every 1 s\naction cut() id 1 { cooldown 1 s }\n";

fn hasty(name: &str, more: &str) -> String {
    format!("limit {name} on v {{ critical > 5 V on critical do cut() {more} }}\n")
}

/// Each finding of `p.adp` as `CODE FILE:LINE`.
pub fn found(shell: &Shell, policy: impl AsRef<str>) -> Vec<String> {
    let outcome = shell.write("p.adp", policy.as_ref()).adpc("check p.adp --format json");
    let findings: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    findings.iter().map(|it| format!("{} {}:{}", it["code"], it["file"], it["line"]).replace('"', "")).collect()
}

#[test]
fn an_allow_covers_what_it_stands_in() {
    let (shell, allow) = (shell(), "allow W0701 \"a short cannot wait\"");
    let both = hasty("a", "") + &hasty("b", "");
    assert_eq!(found(&shell, format!("{HEAD}{both}")), ["W0701 p.adp:3", "W0701 p.adp:4"]);
    assert_eq!(found(&shell, format!("{HEAD}{}{}", hasty("a", allow), hasty("b", ""))), ["W0701 p.adp:4"]);
    assert_eq!(found(&shell, format!("{HEAD}{both}allow W0701 for b \"r\"")), ["W0701 p.adp:3"]);
    assert!(found(&shell, format!("{HEAD}{both}{allow}")).is_empty());
    assert!(found(&shell, HEAD.replace("cooldown", &format!("{allow} cooldown")) + &both).is_empty());
}

#[test]
fn an_allow_after_a_channel_is_the_files_only_at_the_margin() {
    let policy = |gap: &str| {
        format!(
            "channel a: V every 1 s stale after 1 s{gap}allow W0707 \"r\"\nchannel b: V every 1 s stale after 1 s\n\
             limit m on a - b {{ warning > 1 V }}\n"
        )
    };
    let shell = shell();
    for (gap, left) in [(" ", &["W0707 p.adp:2"][..]), ("\n    ", &["W0707 p.adp:3"]), ("\n", &[])] {
        assert_eq!(found(&shell, policy(gap)), left);
        assert_eq!(shell.adpc("fmt --check p.adp").status, 0);
    }
}

#[test]
fn many_allowed_findings_hide_no_other() {
    let own = |n: usize| {
        hasty(&format!("m{n}"), if n < 130 { "allow W0701 \"r\"" } else { "" }).replace("()", &format!("({n})"))
    };
    assert_eq!(
        found(&shell(), (0..=130).map(own).fold(HEAD.replace("()", "(n: int)"), |all, it| all + &it)),
        ["W0701 p.adp:133"]
    );
    let pair = hasty("a", "persist 2 samples allow W0708 \"r\"") + &hasty("b", "persist 2 samples");
    assert_eq!(found(&shell(), HEAD.replace(" { cooldown 1 s }", "") + &pair), ["W0708 p.adp:4"]);
}

#[test]
fn an_allowed_error_hides_nothing_else_in_its_monitor() {
    let monitor = hasty("a", "warning inside 2 V .. 1 V allow E0704 \"off for now\" allow E0701 \"so\"");
    assert_eq!(found(&shell(), format!("{HEAD}{monitor}")), ["W0701 p.adp:3"]);
}

#[test]
fn a_finding_in_an_import_is_allowed_from_outside() {
    let shell = shell();
    shell.write("lib.adp", format!("{HEAD}const SPARE = 1\n{}", hasty("a", "allow W0705 \"for some importers\"")));
    let policy = |allow: &str| format!("import \"lib.adp\"\n{}{allow}", hasty("b", ""));
    assert_eq!(found(&shell, policy("")), ["W0701 p.adp:2", "W0701 lib.adp:4"]);
    assert_eq!(found(&shell, policy("allow W0701 \"r\"")), ["W0701 lib.adp:4"]);
    assert_eq!(found(&shell, policy("allow W0701 in \"lib.adp\" \"r\"")), ["W0701 p.adp:2"]);
    assert_eq!(found(&shell, policy("allow W0701 for a \"r\"")), ["W0701 p.adp:2"]);
}

#[test]
fn each_spacecraft_is_reviewed_and_what_one_needs_is_needed() {
    let fleet = "const N = 3\nconst FEW = 1\nspacecraft ALPHA {}\nspacecraft BETA { const N = FEW }\n";
    let shell = shell();
    assert_eq!(found(&shell, format!("{HEAD}{fleet}{}", hasty("a", "persist N samples"))), ["W0701 p.adp:7"]);
    assert!(shell.adpc("check p.adp").stdout.contains("(for `BETA`)"));
    let build = |name: &str| shell.adpc(&format!("build p.adp -o out --deny warnings --spacecraft {name}")).status;
    assert_eq!((build("ALPHA"), build("BETA")), (0, 1));
    assert!(found(&shell, format!("{HEAD}{fleet}{}", hasty("a", "persist N samples allow W0701 \"r\""))).is_empty());
    assert_eq!((build("ALPHA"), build("BETA")), (0, 0));

    let policy = HEAD.replace("cooldown 1 s", "irreversible") + fleet + &hasty("a", "persist N samples");
    let findings: Value =
        serde_json::from_str(&shell.write("p.adp", &policy).adpc("check p.adp --format json").stdout).unwrap();
    shell.passes(&(policy + findings[0]["witness"].as_str().unwrap()));
}

#[test]
fn what_is_not_unused() {
    let shell = shell();
    shell.write("inner.adp", "const LOW = 3 V").write("outer.adp", "import \"inner.adp\"");
    for policy in [
        "channel v: V\nconst LOW = 3 V\ntemplate t(x: V) { limit m on x { warning < LOW } }",
        "import \"outer.adp\"\nchannel v: V\nlimit m on v { warning < LOW }",
        "const FAST = true\nconst A = 1 V\nconst B = 2 V\nchannel v: V\nlimit m on v { warning > (if FAST then A else B) }",
        "enum Side { A, B }\nunit frame\nchannel n[Side]: frame/s\nfor s in Side { limit m on n[s] { warning > 1 frame/s } }",
        "const BAD = 9 V\nchannel v: V\nlimit m on v { warning > 5 V }\ntest \"t\" { at 0 s: v = BAD expect m warning }",
    ] {
        assert_eq!(found(&shell, policy), [""; 0], "{policy}");
    }
    assert_eq!(found(&shell, "channel v: V"), ["W0102 p.adp:1"]);
}

#[test]
fn an_error_of_the_review_stops_deployment_and_nothing_else() {
    let shell = shell();
    let policy = HEAD.replace("cooldown 1 s", "irreversible") + &hasty("a", "") + "const SPARE = 1\n";
    shell
        .write("p.adp", policy + "test \"t\" { at 0 s: v = 1 V expect no a critical }")
        .write("d.csv", "time,v\n0,6\n");
    assert_eq!(shell.adpc("board keygen k").status, 0);
    for words in ["check p.adp", "build p.adp -o out", "header p.adp", "board sign p.adp --key k -o out"] {
        let outcome = shell.adpc(words);
        assert!(outcome.status == 1 && outcome.transcript().contains("E0710"), "{words}: {}", outcome.transcript());
        assert!(!shell.path("out").exists());
    }
    for words in ["run p.adp d.csv", "trace p.adp d.csv --signal v", "test p.adp"] {
        let outcome = shell.adpc(words);
        let is_silent = !["E07", "W07"].iter().any(|code| outcome.transcript().contains(code));
        assert!(outcome.status == 0 && is_silent, "{words}: {}", outcome.transcript());
    }
}

#[test]
fn warnings_can_be_denied() {
    let (shell, project) = (shell(), "[[policy]]\npath = \"p.adp\"\n");
    shell.write("p.adp", format!("{HEAD}{}", hasty("a", ""))).write("adp.toml", project);
    for words in ["check p.adp", "check", "build p.adp -o out", "build"] {
        let denied = shell.adpc(&format!("{words} --deny warnings"));
        assert!(denied.status == 1 && denied.stderr.contains("warnings are denied"), "{words}");
    }
    assert!(!shell.path("out").exists() && !shell.path("build/p.ground").exists());
    assert_eq!(["check", "build", "check --deny errors"].map(|words| shell.adpc(words).status), [0, 0, 2]);
    shell.write("adp.toml", format!("deny = \"warnings\"\n{project}"));
    assert_eq!(["check", "build"].map(|words| shell.adpc(words).status), [1, 1]);
    let misspelt = shell.write("adp.toml", format!("deny = \"warning\"\n{project}")).adpc("check");
    assert!(misspelt.status == 2 && misspelt.stderr.contains("expected `warnings`"), "{}", misspelt.stderr);
}
