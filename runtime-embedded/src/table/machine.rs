//! One step of a table: the channels, then the nodes and the monitors in order, then the arbiter, then the events.

use super::record::Reader;
use super::verify::Layout;
use super::view::{KNOWN, LAPSED, SAMPLED, STALE, TOUCHED};
use super::{Event, Header, Table, View};
use crate::monitor::{self, Change, Signals, Spec};
use crate::op::{Class, Node, NodeId, Op};
use crate::past::{self, Operand, Outputs};
use crate::time::{NEVER, Time};
use crate::value::Value;
use crate::{arbiter, model};

/// The table and the memory, cut into their parts.
pub(super) struct Machine<'a> {
    words: &'a [u32],
    layout: &'a Layout,
    view: View<'a>,
    /// When each channel goes stale.
    expiries: &'a mut [u64],
    nodes: &'a mut [u64],
    commands: &'a mut [u64],
    monitors: &'a mut [u64],
}

/// How far a step has come through the monitors.
struct Progress<'a> {
    records: Reader<'a>,
    done: i64,
    /// Where the state of the last one that was stepped starts, and that of the next.
    places: (usize, usize),
    deadline: Time,
    has_news: bool,
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn new(table: &'a Table<impl AsRef<[u32]>>, mut memory: &'a mut [u64]) -> Option<Self> {
        let (layout, mut take) = (&table.layout, move |words: usize| memory.split_off_mut(..words));
        let nodes = usize::from(layout.header.nodes);
        Some(Self {
            words: table.words(),
            layout,
            view: View { values: take(nodes)?, flags: bytemuck::try_cast_slice_mut(take(nodes.div_ceil(8))?).ok()? },
            expiries: take(layout.channels)?,
            nodes: take(layout.node_state_words)?,
            commands: take(layout.header.command_words as usize)?,
            monitors: take(layout.monitor_state_words)?,
        })
    }

    fn part(&self, start: usize, end: usize) -> Reader<'a> {
        Reader(self.words.get(start..end).unwrap_or_default())
    }

    #[inline]
    pub fn sample(&mut self, channel: NodeId, value: Value) {
        self.view.set(channel, value, SAMPLED | self.view.flags(channel) & STALE);
    }

    /// One step. Gives the next deadline.
    pub fn step(&mut self, now: Time, is_first: bool, report: &mut impl FnMut(Event, &View)) -> Time {
        let Layout { monitors_at, claims_at, channels, header, .. } = *self.layout;
        let (mut nodes, records) = (self.part(Header::WORDS, monitors_at), self.part(monitors_at, claims_at));
        let deadline = self.age_channels(&mut nodes, now, is_first);
        let mut progress = Progress { records, done: 0, places: (0, 0), deadline, has_news: false };
        let mut place = 0;
        for id in channels as NodeId..header.nodes.into() {
            let Some(node) = nodes.node() else { break };
            let network = nodes.network(&node).unwrap_or_default();
            self.compute(id, (&node, network), &mut place, &mut progress, now, is_first);
        }
        self.step_monitors(&mut progress, header.monitors.into(), now);
        if claims_at + 1 < self.words.len() {
            self.arbitrate(&mut progress, now);
        }
        if progress.has_news {
            self.report(records, now, report);
        }
        self.view.flags.iter_mut().take(channels).for_each(|flags| *flags &= KNOWN | STALE);
        progress.deadline
    }

    /// Renews the channels that have a valid sample and lets the overdue ones go stale. Gives the next expiry.
    #[inline]
    fn age_channels(&mut self, nodes: &mut Reader, now: Time, is_first: bool) -> Time {
        let mut deadline = NEVER;
        for (expiry, flags) in self.expiries.iter_mut().zip(self.view.flags.iter_mut()) {
            let Some(timeout) = nodes.channel() else { break };
            if is_first || *flags & (SAMPLED | KNOWN) == SAMPLED | KNOWN {
                *expiry = if timeout == 0 { NEVER } else { now.saturating_add(timeout) } as u64;
                *flags &= !STALE;
            } else if now >= *expiry as Time {
                *expiry = NEVER as u64;
                *flags = *flags & SAMPLED | STALE | LAPSED;
            }
            deadline = deadline.min(*expiry as Time);
        }
        deadline
    }

    /// Brings a node up to date. `place` is where its state starts, if it has any.
    #[inline]
    fn compute(
        &mut self,
        id: NodeId,
        (node, network): (&Node, &[u32]),
        place: &mut usize,
        progress: &mut Progress,
        now: Time,
        is_first: bool,
    ) {
        let view = &mut self.view;
        let union =
            |operands: &[NodeId]| operands.iter().fold(0, |flags, &operand| flags | view.flags(operand)) & !KNOWN;
        let mut flags = union(node.operands());
        let outputs = match node.op.info().class {
            Class::Input | Class::Output => return,
            Class::Constant => return view.set(id, Value::int(node.imm), 0),
            Class::Pure if is_first || flags & (SAMPLED | LAPSED | TOUCHED) != 0 => {
                return view.set(id, node.op.apply(node.args.map(|operand| view.value(operand))), flags);
            }
            Class::Pure => return view.set_flags(id, flags | view.flags(id) & KNOWN),
            Class::Monitor => {
                self.step_monitors(progress, node.imm + 1, now);
                monitor::outputs(self.monitors.get(progress.places.0..).unwrap_or_default())
            }
            Class::Sampled | Class::Clocked | Class::Resampled => {
                let end = *place + past::state_words(node, node.count as usize);
                let state = self.nodes.get_mut(core::mem::replace(place, end)..end).unwrap_or_default();
                let operands = node.args.map(|operand| {
                    let has = |flag: u8| view.flags(operand) & flag != 0;
                    Operand {
                        value: view.value(operand),
                        sampled: has(SAMPLED),
                        stale: has(STALE),
                        lapsed: has(LAPSED),
                    }
                });
                flags = union(node.clocks()) & SAMPLED | union(node.stale_with()) & (STALE | LAPSED);
                if node.op == Op::Model {
                    let outputs = model::step(network, state, &operands, view).outputs;
                    return self.publish(id, node, outputs, flags);
                }
                let stepped = past::step(node, state, &operands, now);
                if stepped.stale {
                    flags |= if view.stale(id) { STALE } else { STALE | LAPSED };
                }
                progress.deadline = progress.deadline.min(stepped.wake.at);
                stepped.outputs
            }
        };
        self.publish(id, node, outputs, flags);
    }

    #[inline]
    fn publish(&mut self, id: NodeId, node: &Node, outputs: Outputs, flags: u8) {
        for (id, value) in (id..).zip(outputs).take(node.op.info().outputs.into()) {
            self.view.set(id, value, if value == self.view.value(id) { flags } else { flags | TOUCHED });
        }
    }

    /// Steps the monitors before number `end` that have not been stepped.
    fn step_monitors(&mut self, progress: &mut Progress, end: i64, now: Time) {
        while progress.done < end
            && let Some(record) = progress.records.monitor()
        {
            progress.places = (progress.places.1, progress.places.1 + record.state_words);
            let state = self.monitors.get_mut(progress.places.0..progress.places.1).unwrap_or_default();
            progress.deadline = progress.deadline.min(monitor::step(&record, state, &self.view, now).at);
            progress.has_news |= monitor::has_news(state);
            progress.done += 1;
        }
    }

    fn arbitrate(&mut self, progress: &mut Progress, now: Time) {
        let mut claims = self.part(self.layout.claims_at, self.words.len().saturating_sub(1));
        let mut again = claims;
        while let Some(claim) = claims.claim() {
            let state = self.monitors.get_mut(claim.monitor as usize..).unwrap_or_default();
            if monitor::is_claiming(state) {
                let conflicted = claim
                    .conflicts
                    .iter()
                    .any(|&place| arbiter::is_taken(self.commands.get(place as usize..).unwrap_or_default()));
                let command = self.commands.get_mut(claim.command as usize..).unwrap_or_default();
                let due = arbiter::decide(
                    &claim.safeguards,
                    command,
                    (state, claim.response.into()),
                    conflicted,
                    &self.view,
                    now,
                );
                progress.deadline = progress.deadline.min(due);
                progress.has_news |= monitor::has_news(state);
            }
        }
        while progress.has_news
            && let Some(claim) = again.claim()
        {
            arbiter::close(self.commands.get_mut(claim.command as usize..).unwrap_or_default());
        }
    }

    fn report(&mut self, mut records: Reader, now: Time, report: &mut impl FnMut(Event, &View)) {
        let mut states = &mut *self.monitors;
        for index in 0..self.layout.header.monitors {
            let Some(record) = records.monitor() else { break };
            let state = states.split_off_mut(..record.state_words).unwrap_or_default();
            if monitor::has_news(state) {
                monitor::report(state, record.response_count(), |change| {
                    let command =
                        if let Change::Action { response } = change { record.command(response) } else { None };
                    report(Event { time: now, monitor: index, change, command }, &self.view);
                });
            }
        }
    }
}
