//! For programs. `docs/diff.md` lists the keys.

use adp_runtime::Time;
use adp_runtime::telemetry::Clock;
use serde_json::{Value as Json, json};

use crate::{Backtest, Diff, Entry, Kind, Needs};

fn entry(own: &Entry) -> Json {
    json!({
        "name": own.name,
        "renamed_from": own.was,
        "verdict": own.verdict.name(),
        "changes": own.changes,
        "note": own.note,
        "witnesses": Json::from_iter(own.witnesses.iter().map(|it| json!({ "summary": it.summary, "test": it.test }))),
    })
}

fn board(needs: &Needs) -> Json {
    let named = |sizes: &[u64; 4]| Json::from_iter(Needs::RESOURCES.map(|[_, key, _]| key).into_iter().zip(*sizes));
    let [old, new] = needs.sides.each_ref().map(|own| own.as_ref().ok().map(named));
    json!({ "old": old, "new": new, "room": named(&needs.room), "old_fits": needs.fit()[0], "new_fits": needs.fit()[1] })
}

fn backtest(own: &Backtest) -> Json {
    let time = |time: Time| match own.clock.show(time).to_string() {
        text if own.clock == Clock::Dates => Json::from(text),
        text => text.parse().unwrap_or(Json::Null),
    };
    let shifts = own.shifts.iter().map(|shift| {
        let [old, new] = shift.times.map(|times| times.map(|(start, end)| json!({ "time": time(start), "until": end.map(time) })));
        let kind = if shift.is_action { "action" } else { "alarm" };
        json!({ "outcome": shift.outcome(), "monitor": shift.monitor, "kind": kind, "what": shift.what, "old": old, "new": new })
    });
    let [alarms, actions] = [false, true].map(|is_action| {
        let counts = ["gained", "lost", "moved"].map(|outcome| (outcome, own.count(is_action, outcome) as u64));
        Json::from_iter(counts.into_iter().chain([("same", own.same[usize::from(is_action)])]))
    });
    json!({ "frames": own.frames, "alarms": alarms, "actions": actions, "blinded": own.blinded, "events": Json::from_iter(shifts) })
}

impl Diff {
    /// Every monitor, and all else that has changed, as one object.
    pub fn json(&self) -> String {
        let mut out = json!({
            "old": self.names[0],
            "new": self.names[1],
            "differs": self.differs(),
            "notes": self.notes,
            "board": self.board.as_ref().map(board),
            "backtest": self.backtest.as_ref().map(backtest),
        });
        for kind in Kind::ALL {
            out[format!("{}s", kind.name().trim_end_matches('s'))] =
                self.entries.iter().filter(|it| it.kind == kind).map(entry).collect();
        }
        format!("{out:#}\n")
    }
}
