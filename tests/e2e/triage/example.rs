//! `policies/bus_triage.adp`: its simulated recordings, and how well it tells faults apart.
//!
//! `ADP_UPDATE_DOCS=1` rewrites the recordings.

use std::f64::consts::TAU;
use std::fs;

use adp_tests::command::Shell;
use adp_tests::repo;

use super::{parsed, succeeds};
use crate::shell;

/// Each kind of fault, and what is made up to have been done about it.
const KINDS: [(&str, &str); 6] = [
    ("impulse", "Nothing; it was one bad sample"),
    ("drift", "Cooled the sensor down"),
    ("cut", "Changed to the spare sensor"),
    ("stuck", "Restarted the sensor"),
    ("offset", "Calibrated it again"),
    ("noise", "Switched the transmitter off"),
];
const SECONDS: usize = 4_800;

/// A load that swings every five minutes, the sag that it causes, and noise on both sensors.
fn nominal(seed: u64, seconds: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let phase = random.f64();
    let mut noise = move || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    let mut text = "# Simulated, not measured\ntime,current,voltage\n".to_owned();
    text.extend((0..seconds).map(|time| {
        let load = (TAU * (time as f64 / 300.0 + phase)).sin();
        format!("{time},{:.1},{:.3}\n", 420.0 + 20.0 * load + 6.0 * noise(), 8.0 - 0.05 * load + 0.015 * noise())
    }));
    text
}

/// Writes a run with four faults of each kind in each column, and gives the start, end, tag and column of each.
fn faulty(shell: &Shell, name: &str, seed: u64, sigmas: u32) -> Vec<[String; 4]> {
    let kinds = KINDS.map(|(kind, _)| kind).join(",");
    let options = format!("--fault {kinds} --count 4 --duration 40 --after 50 --sigmas {sigmas} --seed {seed}");
    shell.write("clean.csv", nominal(seed, SECONDS));
    succeeds(shell, &format!("inject clean.csv --column current --column voltage {options} -o {name} --labels l.csv"));
    let cells = |row: &str| std::array::from_fn(|at| row.split(',').nth(at + 1).unwrap().to_owned());
    shell.read("l.csv").lines().filter(|row| row.contains(name)).map(cells).collect()
}

#[test]
fn the_recordings_are_what_the_simulator_gives_and_the_library_is_built_from_them() {
    let (shell, mut cases) = (shell(), "file,start,end,tag,name,done\n".to_owned());
    for (number, [start, end, tag, column]) in (1..).zip(faulty(&shell, "f.csv", 1, 5)) {
        let (_, done) = KINDS.iter().find(|(kind, _)| tag.ends_with(kind)).unwrap();
        cases += &format!("bus_faults_simulated.csv,{start},{end},{tag},SIM-{number} in {column},\"{done}\"\n");
    }
    let (nominal, faults) = (nominal(0, 1_200), shell.read("f.csv"));
    for (name, text) in [("nominal_simulated", nominal), ("faults_simulated", faults), ("cases", cases)] {
        let path = repo(&format!("policies/recordings/bus_{name}.csv"));
        if std::env::var_os("ADP_UPDATE_DOCS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap() == text, "{name} is not what the simulator gives");
    }
    let shell = example("");
    let [own, kept] = [shell.path("p.models/past.cases"), repo("policies/bus_triage.models/past.cases")].map(fs::read);
    assert!(own.unwrap() == kept.unwrap(), "fit the example again");
}

/// The example, built without the cases that have this tag.
fn example(without: &str) -> Shell {
    let shell = shell();
    for name in ["nominal_simulated", "faults_simulated", "cases"].map(|name| format!("recordings/bus_{name}.csv")) {
        shell.copy(&name, repo(&format!("policies/{name}")));
    }
    let cases = shell.read("recordings/bus_cases.csv");
    let kept: Vec<_> = cases.lines().filter(|row| row.split(',').nth(3) != Some(without)).collect();
    shell.write("recordings/bus_cases.csv", kept.join("\n")).copy("p.adp", repo("policies/bus_triage.adp"));
    succeeds(&shell, "fit p.adp recordings/bus_nominal_simulated.csv");
    shell
}

/// What came of the first alarm in each fault.
#[derive(Debug, Default)]
struct Tally {
    faults: usize,
    alarmed: usize,
    /// The nearest case is of the right kind, however far it is.
    right: usize,
    named: usize,
    named_right: usize,
}

impl Tally {
    /// Takes the faults with a `wanted` tag in runs that the library has not seen, of other sizes than its own too.
    fn add(&mut self, shell: &Shell, policy: &str, wanted: impl Fn(&str) -> bool) {
        shell.write("p.adp", policy.replace("16 samples) from", "16 samples, within: 0.99) from"));
        for (seed, sigmas) in (100..).zip([3, 4, 5, 6, 8]) {
            let faults = faulty(shell, "new.csv", seed, sigmas);
            let events = parsed(&succeeds(shell, "run p.adp new.csv --format jsonl"));
            for [start, end, tag, _] in faults.iter().filter(|fault| wanted(&fault[2])) {
                let during = start.parse::<f64>().unwrap()..=end.parse().unwrap();
                let mut alarms = events.iter().filter(|it| it["cases"].is_object());
                self.faults += 1;
                let Some(alarm) = alarms.find(|it| during.contains(&it["time"].as_f64().unwrap())) else { continue };
                let nearest = &alarm["cases"]["nearest"][0];
                let (is_right, is_named) =
                    (nearest["tag"] == **tag, nearest["distance"].as_f64().is_some_and(|it| it <= 0.1));
                self.alarmed += 1;
                self.right += usize::from(is_right);
                self.named += usize::from(is_named);
                self.named_right += usize::from(is_named && is_right);
            }
        }
    }
}

/// `docs/triage.md` has the figures that this prints.
#[test]
fn on_unseen_runs_the_nearest_case_is_mostly_of_the_right_kind() {
    let (shell, [mut onset, mut later, mut strange]) = (example(""), [(); 3].map(|()| Tally::default()));
    let policy = shell.read("p.adp");
    // It alarms once a fault has shown for 8 s, whether or not in every sample.
    let waits = "rule late { warning when held(once(state(bus_current) > nominal or state(bus_voltage) > nominal \
        or state(frozen_current.sensor) > nominal or state(frozen_voltage.sensor) > nominal, 1 s), 8 s)\ncompare with past }";
    let late = format!("{}\n{waits}", policy.replace("compare with past", ""));
    onset.add(&shell, &policy, |_| true);
    later.add(&shell, &late, |_| true);
    for tag in KINDS.map(|(kind, _)| format!("simulated {kind}")) {
        strange.add(&example(&tag), &policy, |own| own == tag);
    }
    println!("at the first alarm: {onset:?}\n8 s later: {later:?}\nof a kind that the library lacks: {strange:?}");
    // Chance is one in six.
    assert!(onset.alarmed > 200 && 2 * onset.right > onset.alarmed && 10 * later.right > 8 * later.alarmed);
    assert!(strange.right == 0 && strange.named < onset.named);
}
