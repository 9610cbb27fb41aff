//! Policies as git has them.

use std::process::Command;

use adp_tests::command::Shell;

use super::json;
use crate::shell;

pub fn commit(shell: &Shell) {
    let git = ["-c", "user.name=T", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"];
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Work"]] {
        let mut command = Command::new("git");
        // A hook that runs the tests has these set for the real repository.
        ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"].into_iter().for_each(|name| _ = command.env_remove(name));
        assert!(command.args(git).args(args).current_dir(shell.path("")).status().unwrap().success());
    }
}

#[test]
fn imports_are_as_of_the_revision() {
    let shell = shell();
    shell.write("a/p.adp", "import \"../my lib/bounds.adp\"\nchannel i: mA\nlimit high on i { critical > MOST }");
    commit(shell.write("my lib/bounds.adp", "const MOST = 200 mA"));
    commit(shell.write("my lib/bounds.adp", "const MOST = 250 mA"));
    shell.write("my lib/bounds.adp", "const MOST = 300 mA");
    let change = |folder: &str, words: &str| {
        let output =
            shell.command(format!("diff {words}").split(' ')).current_dir(shell.path(folder)).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        text.lines().nth(1).unwrap_or(&text).trim().trim_start_matches("critical upper bound: ").to_owned()
    };
    assert_eq!(change("", "a/p.adp"), "250 mA to 300 mA");
    assert_eq!(change("a", "--against HEAD~1 p.adp"), "200 mA to 300 mA");
    assert_eq!(change("a", "HEAD~1:a/p.adp HEAD:./p.adp"), "200 mA to 250 mA");
    assert_eq!(change("a", "p.adp HEAD:p.adp"), "300 mA to 250 mA");
    assert_eq!(change("", "HEAD:b.adp a/p.adp"), "error: HEAD:b.adp: that revision has no such file");
    assert_eq!(change("", "--against=--all a/p.adp"), "error: a/p.adp: git knows no revision `--all`");
    assert_eq!(change("", "HEAD:../p.adp a/p.adp"), "error: HEAD:../p.adp: it is outside the repository");
}

#[test]
fn a_refit_is_a_change_although_the_text_is_the_same() {
    let shell = shell();
    shell.write("p.adp", "channel x: V every 1 s\nmodel m = ridge(x, window: 3 samples)\nrule odd { warning when m.score > m.threshold }");
    let fit = |step: usize| {
        let rows: String = (0..600).map(|time| format!("{time},{}\n", time * time * step % 17)).collect();
        let outcome = shell.write("d.csv", format!("time,x\n{rows}")).adpc("fit p.adp d.csv");
        assert_eq!(outcome.status, 0, "{}", outcome.transcript());
    };
    fit(1);
    commit(&shell);
    assert_eq!(shell.adpc("diff p.adp --check").status, 0);
    fit(3);
    let outcome = shell.adpc("diff p.adp --check --format json");
    let all = json(&outcome);
    assert_eq!((outcome.status, &all["models"][0]["changes"][0]), (1, &"refitted: it has other weights".into()));
    assert!(all["monitors"][0]["changes"].to_string().contains("m.score comes from another model"), "{all:#}");
    assert_eq!(shell.adpc("diff p.adp --check --old-models p.models").status, 0);
}
