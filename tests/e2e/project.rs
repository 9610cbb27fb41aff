//! `adp.toml`, and the commands that help a newcomer.

use crate::shell;

#[test]
fn a_new_project_checks_tests_and_builds_from_any_of_its_folders() {
    let shell = shell();
    assert_eq!(shell.write("deep/er/notes.txt", "").adpc("init").status, 0);
    for words in ["check --deny warnings", "fmt --check", "test --require-coverage", "build"] {
        let output = shell.command(words.split(' ')).current_dir(shell.path("deep/er")).output().unwrap();
        assert!(output.status.success(), "{words}: {output:?}");
    }
    shell.write("d.csv", "time,bus\n0,3\n1,3\n2,3\n");
    for artefact in ["build/main.ground", "build/main.samd21"] {
        let events = shell.events(&format!("{artefact} d.csv"));
        assert_eq!(events, ["2 low_bus alarm nominal -> critical", "2 low_bus action shed_loads()"]);
    }
}

#[test]
fn init_replaces_nothing() {
    let shell = shell();
    assert_eq!(shell.write("main.adp", "mine").adpc("init").status, 2);
    assert_eq!((shell.read("main.adp").as_str(), shell.path("adp.toml").exists()), ("mine", false));
}

#[test]
fn policies_of_the_same_name_do_not_overwrite_each_other() {
    let shell = shell();
    shell.write("adp.toml", "[[policy]]\npath = \"a/p.adp\"\n[[policy]]\npath = \"b/p.adp\"\n");
    shell.write("a/p.adp", "channel x: V\nlimit a on x { warning > 1 V }");
    let outcome = shell.write("b/p.adp", "channel x: V\nlimit b on x { warning > 1 V }").adpc("build");
    assert!(outcome.status == 2 && outcome.stderr.contains("p.ground"), "{outcome:?}");
}

#[test]
fn a_mistake_in_adp_toml_has_its_place() {
    let outcome = shell().write("adp.toml", "[[policy]]\npath = \"p.adp\"\ntarget = \"ground\"\n").adpc("check");
    assert!(
        outcome.status == 2 && outcome.stderr.contains("line 3") && outcome.stderr.contains("`targets`"),
        "{outcome:?}"
    );
}

#[test]
fn codes_are_explained_and_arguments_completed() {
    let shell = shell();
    assert!(shell.adpc("explain e0202").stdout.contains(&adp_lang::Code::Duplicate.explanation()));
    assert_eq!(shell.adpc("explain E9999").status, 2);
    for name in ["bash", "zsh", "fish"] {
        assert!(shell.adpc(&format!("completions {name}")).stdout.contains("require-coverage"));
    }
}
