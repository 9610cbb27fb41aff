//! Events and names as the journal has them.

use adp_runtime::report::{Format, Jsonl, explain, what_happened};
use adp_runtime::{Change, Event};

use crate::machine::{Lane, Stage};

/// As `adpc run` writes it, with a mark if it is not the live engine's.
pub fn detail(stage: Stage, lane: Lane, event: &Event) -> String {
    let (mut line, event) = (String::new(), Event { time: event.time.saturating_sub(stage.shift), ..*event });
    Jsonl::new(stage.program).write(&mut line, stage.clock, &event);
    line.truncate(line.len() - "}\n".len());
    match lane {
        Lane::Live | Lane::Silent => line + "}",
        Lane::Past => {
            line.replacen(r#""kind":"action""#, r#""kind":"withheld","reason":"past""#, 1) + r#","past":true}"#
        }
        Lane::OnlyLive => line + r#","only":"live"}"#,
        Lane::OnlyCandidate => line + r#","only":"candidate"}"#,
    }
}

/// One line for people, and the explanation in it.
pub fn text(stage: Stage, lane: Lane, event: &Event) -> (String, String) {
    let (what, why) = match (lane, event.change, explain(stage.program, event)) {
        (Lane::Past, Change::Action { .. }, command) => ("withheld".into(), format!("{command}: the data is not live")),
        (_, change, why) => (what_happened(change), why),
    };
    let mark = match lane {
        Lane::Live | Lane::Silent => "",
        Lane::Past => "in the past, ",
        Lane::OnlyLive => "only in the policy that runs, ",
        Lane::OnlyCandidate => "only in the candidate, ",
    };
    let (monitor, time) = (&stage.program.monitors[event.monitor].name, stage.instant(event.time));
    (format!("{mark}{time}  {monitor}  {what}  {why}").trim_end().into(), why)
}

/// Names the monitors whose silence is no good news, if there are any.
pub fn unseen(monitors: &[String]) -> Option<String> {
    (!monitors.is_empty()).then(|| format!("never had the data to judge: {}", some(monitors)))
}

/// The first of some names, and how many more there are.
pub fn some(names: &[String]) -> String {
    const MAX_NAMED: usize = 10;
    let more = if names.len() > MAX_NAMED { format!(" and {} more", names.len() - MAX_NAMED) } else { String::new() };
    format!("{}{more}", names[..names.len().min(MAX_NAMED)].join(", "))
}
