//! The slips that people make on a command line and in small files. None loses a file or passes unnoticed.

use adp_tests::command::Shell;

use crate::diff::revisions::commit;
use crate::shell;

const POLICY: &str = "channel x: V every 1 s
limit high on x { warning > 5 V }
test \"high\" { at 0 s: x = 6 V expect high warning }
";

/// A project with a recording of 3 January that is high from its 10th to its 19th minute.
fn project() -> Shell {
    let rows = (0..3600)
        .map(|at| format!("2027-01-03T00:{:02}:{:02}Z,{}\n", at / 60, at % 60, if at / 600 == 1 { 9 } else { at % 3 }));
    let shell = shell();
    shell.write("adp.toml", "[[policy]]\npath = \"p.adp\"\n").write("p.adp", POLICY);
    shell.write("data/d.csv", rows.fold("time,x\n".to_owned(), |text, row| text + &row));
    shell.write("l.csv", "file,start,end\nd.csv,2027-01-03 00:10,2027-01-03 00:20\n");
    shell
}

#[track_caller]
fn says(shell: &Shell, words: &str, status: i32, message: &str) -> String {
    let outcome = shell.adpc(words);
    assert!(outcome.status == status && outcome.stderr.contains(message), "{words}: {outcome:?}");
    outcome.stdout
}

#[test]
fn an_output_replaces_only_an_earlier_one_of_its_kind() {
    let shell = project();
    says(&shell, "board keygen k.key", 0, "secret");
    shell.write("db.xml", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<SpaceSystem/>").write("ADP.txt", "ADP notes");
    shell.copy("real.csv", shell.path("data/d.csv"));
    for (index, words) in [
        "test --junit FILE",
        "build p.adp -o FILE",
        "build p.adp --target samd21 -o FILE",
        "inject data/d.csv --column x -o FILE --labels made.csv",
        "inject data/d.csv --column x -o f.csv --labels FILE",
        "board time 2027-01-03 --board samd21 --telecommands FILE",
    ]
    .into_iter()
    .enumerate()
    {
        for name in ["p.adp", "adp.toml", "k.key", "l.csv", "real.csv", "db.xml", "ADP.txt"] {
            let before = shell.read(name);
            says(&shell, &words.replace("FILE", name), 2, &format!("{name}: this would replace"));
            assert_eq!(shell.read(name), before);
        }
        (0..2).for_each(|_| _ = says(&shell, &words.replace("FILE", &format!("new{index}")), 0, ""));
    }
    says(&shell, "inject data/d.csv --column x -o real.csv --labels made.csv", 2, "would replace");
    shell.write("p.adpt", "damaged").write("p.policy", POLICY);
    says(&shell, "build p.adp -o p.adpt", 0, "");
    says(&shell, "build p.policy -o ./p.policy", 2, "would replace");
}

#[test]
fn a_file_in_the_wrong_place_is_named_for_what_it_is() {
    let shell = project();
    shell.write("serve.toml", "").write("db.xml", "<SpaceSystem/>");
    for (words, message) in [
        ("run data/d.csv p.adp", "data/d.csv: this is telemetry"),
        ("fit data/d.csv p.adp", "data/d.csv: this is telemetry"),
        ("trace data/d.csv p.adp", "data/d.csv: this is telemetry"),
        ("diff data/d.csv p.adp", "data/d.csv: this is telemetry"),
        ("fmt data/d.csv", "data/d.csv: this is telemetry"),
        ("run data p.adp", "data: this is a folder"),
        ("check adp.toml", "adp.toml: this is a project"),
        ("test .", ".: this is a project"),
        ("doc serve.toml", "serve.toml: this is a configuration"),
        ("check db.xml", "`adpc import xtce`"),
        ("why p.adp high data/d.csv --at 2027-01-03", "a monitor's name comes after the data"),
        ("diff HEAD p.adp", "--against"),
        ("journal serve.toml", "there is no journal here"),
        ("deploy p.adp --state serve.toml", "no `adpc serve` is running"),
        ("board status --port localhost:4000", "write tcp:localhost:4000"),
    ] {
        says(&shell, words, 2, message);
    }
    says(shell.write("adp.toml", "[[policy]]\npath = \"\""), "check", 2, "adp.toml: it needs");
}

#[test]
fn one_policy_and_its_data_are_compared_with_the_last_commit() {
    let shell = project();
    commit(&shell);
    shell.write("p.adp", POLICY.replace("5 V", "10 V"));
    for data in ["data", "data/d.csv"] {
        assert!(says(&shell, &format!("diff p.adp {data}"), 0, "").contains("alarms: 0 gained, 1 lost"));
    }
}

#[test]
fn a_folder_is_fitted_and_scored_as_its_files_are() {
    let shell = project();
    shell.copy("data/deep/e.csv", shell.path("data/d.csv")).copy("data/l.csv", shell.path("l.csv"));
    shell.write("m.adp", "channel x: V\nmodel m = range(x)\nlimit high on x { warning > m.high }");
    let [of_folder, of_files] = ["data", "data/d.csv data/deep/e.csv"].map(|data| {
        says(&shell, &format!("fit m.adp {data} --labels data/l.csv"), 0, "wrote");
        (shell.read("m.models/models.lock"), says(&shell, &format!("eval p.adp {data} --labels data/l.csv"), 0, ""))
    });
    assert!(of_folder == of_files && of_folder.1.contains("1 labelled event in 2 recordings"), "{of_folder:?}");

    shell
        .copy("all/spacecraft=A/e.csv", shell.path("data/d.csv"))
        .copy("all/spacecraft=B/d.csv", shell.path("data/d.csv"));
    let eval = "eval p.adp all --labels l.csv --spacecraft";
    assert!(says(&shell, &format!("{eval} B"), 0, "").contains("1 labelled event in 1 recording "));
    says(&shell, &format!("{eval} C"), 2, "no spacecraft `C`");
}

#[test]
fn a_label_for_a_misspelt_file_is_counted() {
    let shell = project();
    shell.write("l.csv", shell.read("l.csv") + "dd.csv,2027-01-03 00:30,2027-01-03 00:40\n");
    shell.write("m.adp", "channel x: V\nmodel m = range(x)");
    for words in ["eval p.adp data --labels l.csv", "fit m.adp data --labels l.csv", "fit m.adp data --tags l.csv"] {
        says(&shell, words, 0, "l.csv: passed over 1 row for files that were not given: \"dd.csv\"");
    }
}

#[test]
fn labels_and_commands_are_read_as_a_spreadsheet_on_windows_saves_them() {
    let shell = project();
    let (eval, run) = ("eval p.adp data --labels l.csv", "run p.adp data --commands c.csv");
    shell.write("c.csv", "time,command,monitor\n2027-01-03 00:05,disable,high\n");
    let expected = [eval, run].map(|words| says(&shell, words, 0, ""));
    for (date, order) in [("03/01/2027", "dmy"), ("1/3/27", "mdy")] {
        shell.write("l.csv", format!("file;start;end\r\ndata\\d.csv;{date} 00:10;{date} 00:20\r\n"));
        shell.write("c.csv", format!("time;command;monitor\r\n{date} 00:05;disable;high\r\n"));
        [eval, run].into_iter().for_each(|words| _ = says(&shell, words, 2, "with --date-order"));
        assert_eq!([eval, run].map(|words| says(&shell, &format!("{words} --date-order {order}"), 0, "")), expected);
    }
}

#[test]
fn mega_for_milli_is_noticed_in_a_policy_and_mended_in_an_import() {
    let shell = shell();
    for (own, written, meant) in [("A", "MA", "mA"), ("mV/s", "MV/s", "mV/s"), ("mbps", "kbps", "Mbps")] {
        let limits: String = (0..200).map(|n| format!("limit l{n} on x {{ warning > 5 {written} }}\n")).collect();
        shell.write("p.adp", format!("channel x: {own}\n{limits}"));
        assert!(says(&shell, "check p.adp", 0, "0 errors, 1 warning").contains(&format!("did you mean `{meant}`?")));
    }
    let item = "APPEND_ITEM I 32 FLOAT\nUNITS MA MA\nLIMITS DEFAULT 1 ENABLED 1 2 3 4";
    shell.write("t.txt", format!("TELEMETRY EPS HK BIG_ENDIAN\n{item}\n"));
    assert!(says(&shell, "import cosmos t.txt", 0, "`MA` is taken to be mA").contains("critical >= 4 mA"));
}
