//! A folder and a simulated board, with `adpc` between them.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use adp_tests::command::{Outcome, Shell};
use adp_tests::repo;
use adp_tests::served::{Motor, Served};

use crate::shell;

pub const LIMITS: &str = "enum Mode { OFF = 0, STANDBY = 1, LYSING = 2 }
channel mode: Mode stale never
channel voltage: V every 100 ms
channel current: mA every 100 ms raw i16 calibrate polynomial [0 mA, 1.25 mA]
action cut_power(rail: int) id 16 { at most 5 in 1 h }
limit jam on current {
    critical > 400 mA
    persist 3 samples
    latch
    on critical do cut_power(0)
}
";
const MODEL: &str = "model load = novelty(current, window: 20 samples) while mode == LYSING
rule dry {
    critical when mode == LYSING and voltage > 3 V and load.score > 2 * load.threshold
    persist 2 s
    on critical do cut_power(0)
}
";

/// The example's board, and a folder with its file and two policies for it.
pub struct Lab {
    pub shell: Shell,
    pub board: Served,
}

impl Lab {
    pub fn new(has_key: bool) -> Self {
        Self::with(has_key, std::fs::read_to_string(repo("policies/lysis_motor.board.toml")).unwrap())
    }

    pub fn with(has_key: bool, mut file: String) -> Self {
        let shell = shell();
        let keys = has_key.then(|| {
            file.insert_str(0, &shell.adpc("board keygen flight.key").stdout);
            shell.read("flight.firmware-key")
        });
        shell.write("b.toml", &file).write("limits.adp", LIMITS).write("full.adp", format!("{LIMITS}{MODEL}"));
        Self { shell, board: Served::new(&file, keys.as_deref()) }
    }

    fn expand(&self, words: &str) -> String {
        words.replace("PORT", &format!("--port {}", self.board.port))
    }

    #[track_caller]
    pub fn ends(&self, status: i32, words: &str, says: &str) -> Outcome {
        let outcome = self.shell.adpc(&self.expand(words));
        assert!(outcome.status == status && outcome.transcript().contains(says), "{words}\n{}", outcome.transcript());
        outcome
    }

    #[track_caller]
    pub fn ok(&self, words: &str, says: &str) -> Outcome {
        self.ends(0, words, says)
    }

    pub fn start(&self, words: &str) -> Child {
        let mut command = self.shell.command(self.expand(words).split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn lines(&self, name: &str) -> usize {
        std::fs::read_to_string(self.shell.path(name)).map_or(0, |text| text.lines().count())
    }

    pub fn wait_for(&self, name: &str, lines: usize) {
        let start = Instant::now();
        while self.lines(name) < lines {
            assert!(start.elapsed() < Duration::from_secs(60), "{name} never had {lines} lines");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Sets the motor, lets time pass, and gives whether its rail is then on.
    pub fn run(&self, motor: Motor, seconds: u64) -> bool {
        self.board.with(move |world| {
            world.motor = motor;
            world.run(seconds);
            world.is_powered()
        })
    }

    /// Runs each `adpc run` that a decoded log offers, which must give that stretch's events. Gives all of those.
    pub fn replays(&self, log: &Outcome) -> Vec<String> {
        let replay = |words: &str| {
            let replayed = self.ok(&format!("{words} --format jsonl"), "");
            let events = words.split(' ').nth(2).unwrap().replace(".csv", ".events.jsonl");
            assert_eq!(replayed.stdout, self.shell.read(&events), "{words}");
            replayed.events().into_iter().map(|event| event.split_once(' ').unwrap().1.to_owned())
        };
        log.stderr.lines().filter_map(|line| line.strip_prefix("  adpc ")).flat_map(replay).collect()
    }
}
