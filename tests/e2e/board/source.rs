//! A board as the service's source.

use adp_board::ResetCause;
use adp_compiler::Target;
use adp_sources::{Framing, News, Setup};
use adp_tests::drive::artefact;
use adp_tests::heard::{Heard, setup};
use adp_tests::served::Motor;
use adp_tests::service::until;
use serde_json::Value;

use super::lab::{LIMITS, Lab};

const OTHER: &str = "channel current: int raw i16 every 100 ms\n";

fn follow(lab: &Lab, options: &str, policy: &str) -> Result<Heard, String> {
    let program = artefact(policy, Target::Ground).program().clone().into();
    let options = options.replace('=', &format!("={}", lab.shell.path("").display()));
    Heard::start(&format!("board:{}?{options}", lab.board.port), Setup { program, ..setup(Framing::Lines, None) })
}

/// The next row, and what was said before it.
fn row(heard: &Heard) -> (Value, String) {
    let mut said = String::new();
    loop {
        match heard.said() {
            News::Data(it) => {
                return (serde_json::Deserializer::from_slice(&it.bytes).into_iter().next().unwrap().unwrap(), said);
            }
            other => said += &format!("{other:?}\n"),
        }
    }
}

#[test]
fn frames_are_named_by_the_boards_own_table_and_go_on_after_a_reset() {
    let lab = Lab::new(true);
    follow(&lab, "", LIMITS).unwrap().is_down("runs no table");
    lab.ok("board upload limits.adp PORT --board b.toml --key flight.key", "");
    lab.ok("build limits.adp --board b.toml -o limits.adpt", "");
    assert!(follow(&lab, "key=limits.adp", LIMITS).err().unwrap().contains("not a key"));
    assert!(follow(&lab, "table=absent", LIMITS).err().unwrap().contains("absent: No such file"));
    follow(&lab, "", LIMITS).unwrap().is_down("?key=FILE");
    follow(&lab, "key=flight.key", OTHER).unwrap().is_down("?table=FILE");

    lab.run(Motor::Wet, 1);
    let heard = follow(&lab, "key=flight.key&table=limits.adpt", OTHER).unwrap();
    let real = |cell: &Value| cell.as_str().unwrap().parse::<f64>().unwrap();
    let (first, _) = row(&heard);
    lab.board.with(|world| world.bench = world.bench.reset(ResetCause::Watchdog));
    let (after, _) = (0..10_000).map(|_| row(&heard)).find(|(_, said)| said.contains("watchdog")).unwrap();
    for row in [first, after] {
        let (counts, volts) = (row["current"].as_i64().unwrap(), real(&row["voltage (V)"]));
        assert!((50..320).contains(&counts) && (7.0..10.0).contains(&volts) && real(&row["time (s)"]) >= 0.0, "{row}");
    }
}

#[test]
fn the_service_raises_the_alarm_that_the_board_does() {
    let lab = Lab::new(false);
    lab.ok("board upload limits.adp PORT --board b.toml", "");
    lab.run(Motor::Wet, 1);
    let service = lab.shell.serve(&format!("limits.adp --source board:{} --silence wait", lab.board.port));
    service.status_when("frames come", |status| status["counters"]["live_rows"].as_u64().unwrap() > 20);
    assert_eq!(lab.shell.adpc("journal state --format jsonl").stdout, "");
    lab.run(Motor::Jammed, 0);
    lab.shell.entry("went low");
    let events = until("the alarm is journalled", || {
        Some(lab.shell.adpc("journal state --format jsonl").events()).filter(|events| events.len() >= 2)
    });
    drop(service);

    let log = lab.ok("board log PORT --policy limits.adp --format jsonl", "");
    assert!(events[0].ends_with("jam alarm nominal -> critical"), "{events:?}");
    assert_eq!(events, log.events());
}
