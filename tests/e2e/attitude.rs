//! The attitude-control example, on simulated runs that its model has not seen. `--nocapture` shows the figures.

use adp_tests::attitude::{self, CLASSES, ONSET, PERIOD};
use adp_tests::repo;

use crate::shell;

const RESPONSES: [&str; 4] = ["call_operator()", "use_spare_wheel()", "use_spare_gyro()", "calibrate_gyro()"];
const RUNS_EACH: usize = 50;

#[test]
fn the_recording_and_the_kept_model_are_from_the_simulator() {
    let shell = shell();
    shell.copy("d.csv", repo("policies/recordings/attitude_simulated.csv"));
    assert!(shell.read("d.csv") == attitude::recording());
    shell.example("kept", "attitude_faults").copy("p.adp", repo("policies/attitude_faults.adp"));
    let outcome = shell.write("t.csv", attitude::training()).adpc("fit p.adp t.csv --label-column label");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let training = |name: &str| {
        let lock = shell.read(&format!("{name}.models/models.lock"));
        lock.lines().skip_while(|line| !line.starts_with("file = ")).nth(1).unwrap().to_owned()
    };
    assert_eq!(training("kept"), training("p"));
}

#[test]
fn unseen_faults_get_their_own_response_or_a_person_and_never_a_wrong_one() {
    let shell = shell();
    shell.example("p", "attitude_faults");
    // So that one run's response does not hold back the next one's.
    let policy = shell.read("p.adp").replace("cooldown 10 min", "cooldown 1 min");
    let classes = (0..CLASSES.len()).cycle().take(RUNS_EACH * CLASSES.len());
    shell.write("p.adp", policy).write("d.csv", attitude::runs(3, classes));
    let mut runs = vec![Vec::new(); RUNS_EACH * CLASSES.len()];
    for event in shell.events("p.adp d.csv") {
        if let [time, _, "action", action] = event.split(' ').collect::<Vec<_>>()[..] {
            let (time, period) = (time.parse::<f64>().unwrap(), f64::from(PERIOD));
            let response = RESPONSES.iter().position(|own| *own == action).unwrap();
            runs[(time / period) as usize].push((response, time % period - f64::from(ONSET)));
        }
    }
    for (class, name) in CLASSES.iter().enumerate() {
        let own = || runs.iter().skip(class).step_by(CLASSES.len());
        let acts = || own().flatten().filter(|(response, _)| *response != 0);
        assert!(acts().all(|&(response, delay)| response == class && delay > 0.0), "{name}: {runs:?}");
        let mut delays: Vec<_> = acts().map(|(_, delay)| *delay).collect();
        delays.sort_by(f64::total_cmp);
        let called = own().filter(|run| !run.is_empty() && run.iter().all(|(response, _)| *response == 0)).count();
        println!("{name}: only a call in {called} runs; its own response after {delays:?} s");
        let is_good = if class == 0 { called <= 2 } else { delays.len() >= 40 && delays.len() + called >= 48 };
        assert!(is_good, "{name}");
    }
}
