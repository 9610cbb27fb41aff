//! RTLola's interpreter, offline, giving only its triggers. Its windows are running sums.

use std::convert::Infallible;
use std::time::Duration;

use rtlola_interpreter::input::VectorFactory;
use rtlola_interpreter::monitor::TriggerMessages;
use rtlola_interpreter::time::RelativeFloat;
use rtlola_interpreter::{ConfigBuilder, Value};

fn last(stream: &str, otherwise: &str) -> String {
    format!("{stream}.offset(by: -1).defaults(to: {otherwise})")
}

/// How many samples in a row a condition has held for, up to `most`.
fn run(name: &str, condition: &str, most: u32) -> String {
    format!("output {name}: Int64 := if {condition} then min({} + 1, {most}) else 0\n", last(name, "0"))
}

fn limit(c: usize) -> String {
    let outside = |width: usize| format!("c{c} < {}.0 || c{c} > {}.0", 20 + c - width, 20 + c + width);
    let changed = |run: &str| format!("(({run}{c} == 3) != ({} == 3))", last(&format!("{run}{c}"), "0"));
    let runs = run(&format!("warning{c}"), &outside(5), 3) + &run(&format!("critical{c}"), &outside(8), 3);
    format!("{runs}trigger {} || {}\n", changed("warning"), changed("critical"))
}

fn rules(c: usize, next: usize) -> String {
    let (old, x) = (format!("c{c}.offset(by: -64).defaults(to: 0.0)"), format!("c{c}"));
    let (sum, squares) = (last(&format!("sum{c}"), "0.0"), last(&format!("squares{c}"), "0.0"));
    let apart = run(&format!("apart{c}"), &format!("abs({x} - c{next} + {:?}) > 3.0", next as f64 - c as f64), 10);
    let changed = |name: &str| format!("trigger {name}{c} != {}", last(&format!("{name}{c}"), "false"));
    format!(
        "output sum{c}: Float64 := {sum} + {x} - {old}
         output squares{c}: Float64 := {squares} + {x} * {x} - {old} * {old}
         output off{c} := {x} - sum{c} / 64.0
         output outlier{c} := seen == 64 && off{c} * off{c} > 16.0 / 63.0 * (squares{c} - sum{c} * sum{c} / 64.0)
         output step{c} := abs({x} - {}) > 4.0
         {apart}{}\n{}\ntrigger (apart{c} == 10) != ({} == 10)\n",
        last(&x, &x),
        changed("outlier"),
        changed("step"),
        last(&format!("apart{c}"), "0"),
    )
}

pub fn prepare(is_windows: bool, rows: &[f64], channels: usize) -> impl FnOnce() -> u64 {
    let mut text = "import math\n".to_owned();
    text.extend((0..channels).map(|c| format!("input c{c}: Float64\n")));
    text.extend(is_windows.then(|| format!("output seen: Int64 @c0 := min({} + 1, 64)\n", last("seen", "0"))));
    text.extend((0..channels).map(|c| if is_windows { rules(c, (c + 1) % channels) } else { limit(c) }));
    let builder = ConfigBuilder::new().spec_str(&text).offline::<RelativeFloat>();
    let builder = builder.with_event_factory::<VectorFactory<Infallible, Vec<Value>>>();
    let mut monitor = builder.with_verdict::<TriggerMessages>().monitor_with_data(channels).expect("a monitor");
    move || {
        let events = (0..).zip(rows.chunks(channels)).map(|(frame, row)| {
            let values = row.iter().map(|&x| Value::try_from(x).expect("a number")).collect();
            monitor.accept_event(values, Duration::from_millis(100 * frame)).expect("a frame").event.len() as u64
        });
        events.sum()
    }
}
