//! `adpc check` on a service's configuration and its scripts.

use adp_lang::Code;
use adp_tests::command::Shell;
use serde_json::Value;

const POLICY: &str = r#"channel x: V every 1 s
action cut_power(rail: int) id 1 { cooldown 1 min }
limit high on x { critical > 5 V persist 3 samples on critical do cut_power(3) }
"#;
const BOUND: &str = "[action.cut_power]\nprogram = ['./absent', '{0}']\nenv.TOKEN.env = 'ADP_TEST_UNSET'\n";

/// A folder `ops` with a policy, and a configuration that goes on from its `policy` key.
fn configured(rest: &str) -> Shell {
    let shell = crate::shell();
    shell.write("ops/p.adp", POLICY).write("ops/s.toml", format!("policy = 'p.adp'\n{rest}"));
    shell
}

/// Each finding as `FILE:LINE:COLUMN CODE MESSAGE`.
fn findings(shell: &Shell, files: &str) -> Vec<String> {
    let outcome = shell.adpc(format!("check --format json {files}").trim());
    let found: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(outcome.status, i32::from(found.iter().any(|it| it["severity"] == "error")), "{}", outcome.stderr);
    let line = |it: &Value| {
        let [file, code, message] = ["file", "code", "message"].map(|key| it[key].as_str().unwrap());
        format!("{file}:{}:{} {code} {message}", it["line"], it["column"])
    };
    found.iter().map(line).collect()
}

#[test]
fn a_sound_service_needs_no_secret_program_or_source() {
    for rest in [BOUND, "", "source = 'file:{spacecraft}.csv'\n[spacecraft.a]\n[spacecraft.b]"] {
        assert_eq!(findings(&configured(rest), "ops/s.toml"), [""; 0], "{rest}");
    }
}

#[test]
fn each_mistake_is_found_at_its_place() {
    for (rest, wanted) in [
        ("reordr = '1s'", "ops/s.toml:2:1 E0801 unknown field `reordr`"),
        ("# é\r\nmax_age = 'soon'\r\n", "ops/s.toml:3:11 E0801"),
        ("[action.cut_power", "ops/s.toml:2:18 E0801"),
        ("[spacecraft.a]\nsource = 'ftp://x'", "ops/s.toml:2:13 E0801 a: "),
        ("[spacecraft.a]\nstate = 'x'", "ops/s.toml:2:2 E0801 [spacecraft.a]"),
        ("[spacecraft.a]\npolicy = 'none.adp'", "ops/s.toml:3:1 E0801 ops/none.adp"),
        ("source = 'file:d.csv'\n[spacecraft.a]\n[spacecraft.b]", "ops/s.toml:2:1 E0801 a and b would both read"),
        ("[reading]\nnonsense = 1", "ops/s.toml:2:2 E0801 [reading]"),
        ("[console]\nnonsense = 1", "ops/s.toml:2:2 E0801 unknown field"),
        ("[endpoint.ops]\nurl = 'ops'", "ops/s.toml:2:11 E0801 the URL must start"),
        ("[action.cut_power]\nprogram = ['a', '{1}']", "ops/s.toml:2:9 E0801 it uses argument 1"),
        ("[action.cut_power]\nscript = 'none.rhai'", "ops/s.toml:2:9 E0801 cannot read ops/none.rhai"),
        ("[action.cut_power]\nscript = 'args.rhai'", "ops/s.toml:2:9 E0801 it uses argument 2"),
        ("[action.cut_power]\nscript = 'values.rhai'", "ops/s.toml:2:9 E0801 its script reads the value of `z`"),
        ("[action.cut_power]\nscript = 'post.rhai'", "ops/post.rhai:2:16 E0802 there is no [endpoint.ops]"),
        (&format!("{BOUND}[action.other]\nprogram = ['a']"), "ops/s.toml:5:9 W0801 no policy asks for `other`"),
    ] {
        let shell = configured(rest);
        shell.write("ops/args.rhai", "log(args[2])").write("ops/values.rhai", "log(values.x + values.z)");
        let found = findings(shell.write("ops/post.rhai", "\r\nlog(\"é\"); post(\"ops\", \"/\", 1)"), "ops/s.toml");
        assert!(matches!(&found[..], [one] if one.contains(wanted)), "{rest} gave {found:?}");
    }
}

#[test]
fn a_misspelt_binding_leaves_its_action_unbound() {
    let shell = configured("[action.cut]\nprogram = ['a']");
    let found = findings(&shell, "ops/s.toml");
    assert!(found[1].starts_with("ops/s.toml:1:1 W0801 there is no [action.cut_power]"), "{found:?}");
    assert_eq!(shell.adpc("check ops/s.toml --deny warnings").status, 1);
}

#[test]
fn its_policy_is_checked_once_and_may_be_an_artefact_or_a_fleet() {
    let shell = configured("[action.cut_power]\nprogram = ['a', '{1}']");
    assert_eq!(shell.adpc("build ops/p.adp -o ops/p.adpc").status, 0);
    shell.write("ops/built.toml", shell.read("ops/s.toml").replace("p.adp", "p.adpc"));
    assert!(findings(&shell, "ops/built.toml")[0].contains("argument 1"));

    let found = findings(shell.write("ops/p.adp", "channel x V"), "ops/s.toml ./ops/p.adp");
    assert!(matches!(&found[..], [one] if one.contains("p.adp:1:")), "{found:?}");

    shell.copy("ops/p.adp", adp_tests::repo("policies/reaction_wheel.adp"));
    assert_eq!(findings(shell.write("ops/s.toml", "policy = 'p.adp'"), "ops/s.toml"), [""; 0]);
    let found = findings(shell.write("ops/s.toml", "policy = 'p.adp'\n[spacecraft.stray]"), "ops/s.toml");
    assert_eq!(found, ["ops/s.toml:1:1 E0801 ops/p.adp declares no spacecraft `stray`"]);
}

#[test]
fn a_project_lists_its_services_and_every_format_has_the_findings() {
    let shell = configured("[action.cut_power]\nscript = 'a.rhai'");
    shell.write("adp.toml", "serve = ['ops/s.toml']\n[[policy]]\npath = 'ops/p.adp'").write("ops/a.rhai", "\nlgo(1);");
    assert_eq!(findings(&shell, ""), ["ops/a.rhai:2:1 E0802 there is no function `lgo`"]);
    assert_eq!(findings(&shell, "ops/a.rhai"), findings(&shell, ""));
    for (format, wanted) in [
        ("human", "2 | lgo(1);\n  | ^^^"),
        ("github", "::error file=ops/a.rhai,line=2,endLine=2,col=1,endColumn=4,title=E0802::"),
        ("sarif", r#""uri": "ops/a.rhai""#),
    ] {
        let outcome = shell.adpc(&format!("check --format {format}"));
        assert!(outcome.status == 1 && outcome.stdout.contains(wanted), "{}", outcome.stdout);
        assert_eq!(outcome.stderr, "checked 3 files: 1 error, 0 warnings\n");
    }
    assert_eq!(shell.write("ops/a.rhai", "log(1);").adpc("check").status, 0);
    assert_eq!(shell.adpc("check none.rhai").status, 2);
}

#[test]
fn the_example_of_each_code_gives_that_code_alone() {
    for (code, kind) in [(Code::BadService, "toml"), (Code::BadScript, "rhai"), (Code::Unbound, "toml")] {
        let explanation = code.explanation();
        let example = explanation.split(&format!("```{kind}\n")).nth(1).unwrap().split("```").next().unwrap();
        let found = findings(configured(example).write("ops/s.rhai", example), &format!("ops/s.{kind}"));
        assert!(!found.is_empty() && found.iter().all(|it| it.contains(code.id())), "{found:?}");
    }
}
