//! Runs `adpc` as a user would, in a folder of its own.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder, and the program to run in it.
pub struct Shell {
    program: &'static str,
    folder: TempDir,
}

/// How a command ended.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    /// `program` is the path of `adpc`.
    pub fn new(program: &'static str) -> Self {
        Self { program, folder: TempDir::new().unwrap() }
    }

    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in the folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// The text of a file in the folder.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs the `test` blocks of a policy, which must pass.
    pub fn passes(&self, policy: &str) {
        let outcome = self.write("p.adp", policy).adpc("test p.adp");
        assert_eq!(outcome.status, 0, "{policy}\n{}{}", outcome.stdout, outcome.stderr);
    }

    /// Copies a file into the folder.
    pub fn copy(&self, name: &str, from: PathBuf) -> &Self {
        self.write(name, std::fs::read(&from).unwrap_or_else(|error| panic!("{}: {error}", from.display())))
    }

    /// Copies an example from `policies/` as `NAME.adp`, with its fitted models.
    pub fn example(&self, name: &str, example: &str) -> &Self {
        for file in std::fs::read_dir(crate::repo(&format!("policies/{example}.models"))).unwrap().map(Result::unwrap) {
            self.copy(&format!("{name}.models/{}", file.file_name().display()), file.path());
        }
        self.copy(&format!("{name}.adp"), crate::repo(&format!("policies/{example}.adp")))
    }

    /// `adpc` with these arguments, ready to start.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(self.program);
        command.args(args).current_dir(self.folder.path()).env("NO_COLOR", "1");
        command
    }

    /// Runs `adpc` with these words. It must not crash.
    pub fn adpc(&self, words: &str) -> Outcome {
        let output = self.command(words.split(' ')).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let status = output.status.code().filter(|code| (0..=2).contains(code));
        Outcome {
            status: status.unwrap_or_else(|| panic!("adpc {words} crashed: {}\n{stderr}", output.status)),
            stdout,
            stderr,
        }
    }

    /// The events of `adpc run` with these words, a line each, which both engines must give alike.
    pub fn events(&self, words: &str) -> Vec<String> {
        let [jit, table] =
            ["jit", "table"].map(|engine| self.adpc(&format!("run {words} --format jsonl --engine {engine}")));
        assert_eq!((jit.status, table.status), (0, 0), "{}{}", jit.stderr, table.stderr);
        assert_eq!(jit.stdout, table.stdout, "the engines differ");
        assert_eq!(jit.stderr, table.stderr, "the summaries differ");
        jit.events()
    }
}

impl Outcome {
    /// Its JSON Lines as `time monitor kind detail`.
    pub fn events(&self) -> Vec<String> {
        let line = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap();
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let detail = match event["kind"].as_str().unwrap() {
                "alarm" => format!(" {} -> {}", text(&event["from"]), text(&event["to"])),
                "action" => {
                    let args: Vec<_> = event["args"].as_array().unwrap().iter().map(text).collect();
                    format!(" {}({})", text(&event["action"]), args.join(", "))
                }
                "withheld" => format!(" {} {}", text(&event["action"]), text(&event["reason"])),
                _ => String::new(),
            };
            format!("{} {} {}{detail}", text(&event["time"]), text(&event["monitor"]), text(&event["kind"]))
        };
        self.stdout.lines().map(line).collect()
    }

    /// All of it, for a snapshot.
    pub fn transcript(&self) -> String {
        format!("status {}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}

impl Shell {
    /// Writes the output of `adpc import` with these words to `imported.adp`, which must be formatted and have no
    /// finding. Gives what was said on standard error.
    pub fn import(&self, words: &str) -> String {
        let imported = self.adpc(&format!("import {words}"));
        assert_eq!(imported.status, 0, "{}", imported.stderr);
        for command in ["check imported.adp", "fmt --check imported.adp"] {
            let outcome = self.write("imported.adp", &imported.stdout).adpc(command);
            assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""), "{}", imported.stdout);
        }
        imported.stderr
    }

    /// The state of a monitor after each row of cells for some `columns`. The other channels get no samples.
    pub fn states(&self, policy: &str, monitor: &str, columns: &str, rows: &[impl AsRef<str>]) -> Vec<String> {
        let texts = [policy, "imported.adp"].map(|name| self.read(name)).join("\n");
        let declared = texts.lines().filter_map(|line| {
            let (name, rest) = line.strip_prefix("channel ")?.split_once(':')?;
            Some(rest.split('"').nth(1).unwrap_or(name))
        });
        let others: BTreeSet<_> = declared.filter(|name| !columns.split(',').any(|own| own == *name)).collect();
        let mut csv = others.iter().fold(format!("time,{columns}"), |header, name| format!("{header},{name}"));
        csv.extend(
            rows.iter().enumerate().map(|(at, row)| format!("\n{at},{}{}", row.as_ref(), ",".repeat(others.len()))),
        );
        let events = self.write("samples.csv", csv).events(&format!("{policy} samples.csv"));
        let mut state = "nominal";
        let after = |time: usize| {
            let own = format!("{time} {monitor} alarm ");
            let changes = events.iter().filter(|event| event.starts_with(&own));
            state = changes.filter_map(|event| event.rsplit(' ').next()).next_back().unwrap_or(state);
            state.to_owned()
        };
        (0..rows.len()).map(after).collect()
    }

    /// Checks a monitor's states. Each step is a row of cells for the `columns`, a colon, and the state after it.
    #[track_caller]
    pub fn expect_states(&self, policy: &str, monitor: &str, columns: &str, steps: &str) {
        let (rows, expected): (Vec<_>, Vec<_>) =
            steps.split(';').map(|step| step.trim().split_once(": ").unwrap()).unzip();
        assert_eq!(self.states(policy, monitor, columns, &rows), expected, "{monitor} on {rows:?}");
    }
}
