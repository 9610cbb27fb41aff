//! The lab's replay: frames with their own times in, and events with their causes out.

use adp_embedded::monitor::Signals;
use adp_embedded::table::{Event, StepError, View};
use adp_embedded::{NEVER, NodeId, Time};

use super::base::Base;
use super::engine::Run;
use super::frame::{Fill, Frame};
use super::protect::announce;
use super::{App, Outcome, SECOND_US};
use crate::link::{MAX_FRAME, Refusal, Replay, Report, SAMPLES_BYTES, Wanted};
use crate::{Packer, Port, Sample};

/// How long a report waits for a link that takes nothing.
const PATIENCE_US: u64 = 3600 * SECOND_US;
/// The room that is left for the answer.
const ANSWER_BYTES: usize = 32;

pub struct Session {
    wanted: Wanted,
    /// The samples that wait for the rest of their frame, or `None` if that frame is refused.
    fill: Option<Fill>,
}

#[derive(Default)]
struct Cost {
    steps: u32,
    worst: u32,
    total: u32,
}

type Reporter<'r> = &'r mut dyn FnMut(Event, &View);

fn send_surely(base: &mut Base<impl Port>, report: Report) {
    let end = base.port.micros().saturating_add(PATIENCE_US);
    while base.outbox.room() < MAX_FRAME + ANSWER_BYTES && (base.transmit() || base.port.micros() < end) {
        base.port.feed_watchdog();
    }
    base.send(report);
}

impl Cost {
    /// Makes one call of the interpreter, and counts all but its reporting.
    fn measure(
        &mut self,
        (base, wanted): (&mut Base<impl Port>, &Wanted),
        run: &mut Run,
        call: impl FnOnce(&mut Run, Reporter) -> Result<(), StepError>,
    ) -> Outcome {
        let (table, mut aside) = (run.interpreter.table().clone(), 0u32);
        let start = base.port.cost_counter();
        let outcome = call(run, &mut |event, view| {
            let entered = base.port.cost_counter();
            announce(event, |report| send_surely(base, report));
            let nodes: &mut dyn Iterator<Item = NodeId> = match wanted {
                Wanted::Nodes(nodes) => &mut nodes.iter().map(|&node| node.into()),
                Wanted::Kept => &mut table.kept_nodes(),
            };
            let values = (0..=u16::MAX).zip(nodes).flat_map(|(index, node)| {
                let mark = view.stale(node).then_some(Sample::count(index, 0));
                [Some(Sample::value(index, view.value(node))), mark].into_iter().flatten()
            });
            Packer::<SAMPLES_BYTES>::split(values, |values, _| {
                if !values.0.is_empty() {
                    send_surely(base, Report::Values(values));
                }
            });
            aside = aside.wrapping_add(base.port.cost_counter().wrapping_sub(entered));
        });
        let cost = base.port.cost_counter().wrapping_sub(start).wrapping_sub(aside);
        *self = Self {
            steps: self.steps.saturating_add(1),
            worst: self.worst.max(cost),
            total: self.total.saturating_add(cost),
        };
        outcome.map_err(|_| Refusal::Invalid)
    }
}

/// Takes each deadline before `time` as a step of its own, then makes the call, and reports the cost.
fn advance(
    (base, wanted): (&mut Base<impl Port>, &Wanted),
    run: &mut Run,
    time: Time,
    call: impl FnOnce(&mut Run, Reporter) -> Result<(), StepError>,
) -> Outcome {
    let (mut cost, mut last) = (Cost::default(), None);
    while let deadline = run.interpreter.deadline()
        && deadline < time
        && time != NEVER
        && last.replace(deadline) < Some(deadline)
    {
        let nothing = Frame { words: &mut [], fill: Fill::default() };
        cost.measure((base, wanted), run, |run, report| nothing.run(&mut run.interpreter, deadline, report))?;
        base.port.feed_watchdog();
    }
    let outcome = cost.measure((base, wanted), run, call);
    send_surely(base, Report::Cost { steps: cost.steps, worst: cost.worst, total: cost.total });
    outcome
}

impl<P: Port> App<'_, P> {
    pub(super) fn replay(&mut self, request: Replay) -> Outcome {
        if !self.engine.is_loaded() {
            return Err(Refusal::NoTable);
        }
        match (request, &mut self.replay) {
            (Replay::Start(wanted), _) => {
                self.clear(0);
                self.base.set_healthy(false);
                self.replay = Some(Session { wanted, fill: Some(Fill::default()) });
                Ok(())
            }
            (_, None) => Err(Refusal::Busy),
            (Replay::Stop, _) => {
                self.reload();
                Ok(())
            }
            (Replay::Order { time, monitor, order }, Some(session)) => {
                let mut run = self.engine.run().ok_or(Refusal::NoTable)?;
                advance((&mut self.base, &session.wanted), &mut run, time, |run, report| {
                    run.interpreter.order(time, monitor.into(), order, report)
                })
            }
            (Replay::Frame { time, samples, more }, Some(session)) => {
                let mut run = self.engine.run().ok_or(Refusal::NoTable)?;
                let fill = session.fill.filter(|_| samples.is_whole()).and_then(|fill| {
                    run.frame.fill = fill;
                    samples.iter().try_for_each(|sample| run.frame.push(sample)).map(|()| run.frame.fill)
                });
                session.fill = if more { fill } else { Some(Fill::default()) };
                fill.ok_or(Refusal::Invalid)?;
                if more {
                    return Ok(());
                }
                advance((&mut self.base, &session.wanted), &mut run, time, |run, report| {
                    run.frame.run(&mut run.interpreter, time, report)
                })
            }
        }
    }
}
