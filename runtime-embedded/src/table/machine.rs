//! One step of a table: the channels, then the nodes and the monitors in order, then the arbiter, then the events.

use super::channel::Channels;
use super::monitor::{Entry, Monitor};
use super::record::{Reader, long};
use super::verify::Layout;
use super::view::{CALM, KNOWN, LAPSED, PASSING, SAMPLED, STALE, TOUCHED};
use super::{Event, Sections, View};
use crate::monitor::{self, Change, Signals, Spec};
use crate::op::{Class, Features, Node, NodeId, Op};
use crate::past::{self, Operand, Outputs};
use crate::time::{NEVER, Time};
use crate::value::Value;
use crate::{arbiter, model};

pub(super) type Report<'r> = &'r mut dyn FnMut(Event, &View);

/// The first words of the memory. All zeros is the start.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Head {
    /// The time of the last frame or order, if there has been one.
    pub now: Time,
    pub has_time: u32,
    /// There has been a frame. Until then, the two times below mean nothing.
    pub started: u32,
    /// When a node, a monitor or the arbiter next asks for a step.
    pub deadline: Time,
    /// See [`Channels::expiry`].
    pub expiry: Time,
}

/// The table and the memory, cut into their parts.
pub(super) struct Machine<'a> {
    pub now: Time,
    pub head: &'a mut Head,
    pub view: View<'a>,
    /// How many monitors have been stepped in this step, and whether one has something to report.
    done: usize,
    has_news: bool,
    pub is_first: bool,
    pub entries: &'a [Entry],
    pub pool: &'a [u32],
    pub monitors: &'a mut [u64],
    pub channels: Channels<'a>,
    pub commands: &'a mut [u64],
    states: &'a mut [u64],
    nodes: &'a [u32],
    claims: &'a [u32],
    layout: &'a Layout,
}

impl<'a> Machine<'a> {
    pub fn new(words: &'a [u32], layout: &'a Layout, memory: &'a mut [u64]) -> Option<Self> {
        let (head, mut memory) = past::view::<Head>(memory)?;
        let [values, flags, lasts, states, commands, monitors] =
            layout.memory.map(|words| memory.split_off_mut(..words).unwrap_or_default());
        let Sections { bands, kinds, timeouts, nodes, pool, claims, .. } = Sections::of(words)?;
        let (bands, kinds) = (bytemuck::try_cast_slice(bands).ok()?, bytemuck::try_cast_slice(kinds).ok()?);
        Some(Self {
            now: head.now,
            view: View { values, flags: bytemuck::try_cast_slice_mut(flags).ok()? },
            done: 0,
            has_news: false,
            is_first: false,
            entries: layout.entries(words),
            pool,
            monitors,
            channels: Channels {
                bands,
                kinds,
                timeouts: timeouts.as_chunks().0,
                lasts,
                unrenewed: layout.timed,
                calmed: 0,
                expiry: head.expiry,
            },
            commands,
            states,
            nodes,
            claims,
            layout,
            head,
        })
    }

    /// Takes every deadline before `time`, or also those at it, and then stands at that time.
    pub fn catch_up(&mut self, time: Time, includes_it: bool, report: Report) {
        loop {
            self.now = self.head.deadline.min(self.channels.expiry).min(time);
            if self.now == time && !(includes_it && self.head.deadline <= time) {
                return;
            }
            // An expiry is only the earliest that there can be.
            if self.channels.age(&mut self.view, self.now) || self.now >= self.head.deadline {
                self.step(report);
            }
        }
    }

    /// One step, after its channels have been sampled and aged.
    pub fn step(&mut self, report: Report) {
        (self.head.deadline, self.done, self.has_news) = (NEVER, 0, false);
        let (mut nodes, mut place) = (Reader(self.nodes), 0);
        let constants = nodes.take(3 * self.layout.constants as u32).filter(|_| self.is_first).unwrap_or_default();
        let first = self.channels.bands.len() as NodeId;
        let mut constants = Reader(constants);
        for (id, &[_, low, high]) in (first..).zip(core::iter::from_fn(|| constants.take(3)?.first_chunk())) {
            self.view.set(id, Value::int(long([low, high])), 0);
        }
        for id in first + self.layout.constants as NodeId..self.layout.header.nodes.into() {
            if let Some((op, operands)) = nodes.pure() {
                self.apply(id, op, operands);
            } else if let Some((node, network)) = nodes.node().filter(|(node, _)| node.op != Op::Output) {
                self.advance(id, &node, network, &mut place);
            }
        }
        self.step_monitors(self.entries.len());
        self.arbitrate();
        if self.has_news {
            self.report(report);
        }
        // Whole words are cleared, since the flags of the first other nodes are made anew in each step.
        let flags: &mut [u32] = bytemuck::try_cast_slice_mut(self.view.flags).unwrap_or_default();
        let lasting = u32::from_ne_bytes([!(SAMPLED | LAPSED); 4]);
        flags.iter_mut().take(self.channels.bands.len().div_ceil(4)).for_each(|four| *four &= lasting);
        (self.is_first, self.channels.unrenewed, self.channels.calmed) = (false, self.layout.timed, 0);
    }

    fn ask(&mut self, deadline: Time) {
        self.head.deadline = self.head.deadline.min(deadline);
    }

    /// Brings a pure node up to date. An operand that it does not have repeats the first.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn apply(&mut self, id: NodeId, op: Op, [a, b, c]: [NodeId; 3]) {
        let view = &mut self.view;
        let (first, second) = (view.flags(a), view.flags(b));
        let flags = (first | second | view.flags(c)) & PASSING;
        if !self.is_first && flags & (SAMPLED | LAPSED | TOUCHED) == 0 {
            return view.set_flags(id, flags | view.flags(id) & KNOWN);
        }
        if first & second & KNOWN != 0 && op.needs_both() {
            let (a, b) = (view.word(a, first), view.word(b, second));
            return view.set(id, op.of_known(a, b, None), flags);
        }
        let mut values = [view.value(a); 3];
        if b != a {
            values[1] = view.value(b);
        }
        if c != a {
            values[2] = view.value(c);
        }
        view.set(id, op.apply(values), flags);
    }

    /// Brings any other node up to date. `place` is where its state starts, if it has any.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn advance(&mut self, id: NodeId, node: &Node, network: &[u32], place: &mut usize) {
        let (view, class, arity) = (&mut self.view, node.op.class(), node.op.arity());
        let (mut flags, mut clock) = (0, 0);
        let operands = core::array::from_fn(|index| {
            let Some(&operand) = node.args.get(index).filter(|_| index < arity) else { return Operand::NONE };
            let own = view.flags(operand) & PASSING;
            (flags, clock) = (flags | own, if index == 1 { own } else { clock });
            Operand {
                value: view.value(operand),
                sampled: own & SAMPLED != 0,
                stale: own & STALE != 0,
                lapsed: own & LAPSED != 0,
            }
        });
        let outputs = if class == Class::Monitor {
            let index = node.imm as usize;
            self.step_monitors(index.saturating_add(1));
            monitor::outputs(
                self.entries.get(index).and_then(|entry| self.monitors.get(entry.place()..)).unwrap_or_default(),
            )
        } else {
            let end = *place + past::state_words(node, node.count as usize);
            let state = self.states.get_mut(core::mem::replace(place, end)..end).unwrap_or_default();
            // As [`Node::clocks`] and [`Node::stale_with`] have it.
            let sampled = if class == Class::Resampled { clock } else { flags } & SAMPLED;
            flags = sampled | if node.op.is_gate() { 0 } else { flags & (STALE | LAPSED) };
            if Features::BUILT.models && node.op == Op::Model {
                model::step(network, state, &operands, view).outputs
            } else {
                let stepped = past::step(node, state, &operands, self.now);
                if stepped.stale {
                    flags |= if view.stale(id) { STALE } else { STALE | LAPSED };
                }
                self.ask(stepped.wake.at);
                stepped.outputs
            }
        };
        self.publish(id, &outputs, 1 + usize::from(node.op.has_second_output()), flags);
    }

    #[inline]
    fn publish(&mut self, id: NodeId, outputs: &Outputs, count: usize, flags: u8) {
        for (id, &value) in (id..).zip(outputs.iter().take(count)) {
            self.view.set(id, value, if value == self.view.value(id) { flags } else { flags | TOUCHED });
        }
    }

    /// Steps the monitors before number `end` that have not been stepped.
    fn step_monitors(&mut self, end: usize) {
        let [first, last] = if self.channels.calmed == self.layout.watched { self.layout.unwatched } else { [0, end] };
        let mut rest = self.entries.get(self.done.max(first)..end.min(last)).unwrap_or_default();
        self.done = self.done.max(end);
        while let [entry, others @ ..] = self.after_nominal(after_calm(rest, self.view.flags)) {
            if entry.state & Entry::PACKED == 0 {
                self.visit(entry, None);
            } else {
                self.has_news = true;
            }
            rest = others;
        }
    }

    /// The monitors from the first that is not a settled limit inside all its bounds, whose step would change nothing.
    /// A board has no flash for this shortcut.
    #[cfg_attr(not(target_os = "none"), inline(never))]
    #[cfg_attr(target_os = "none", inline(always))]
    fn after_nominal(&self, mut entries: &'a [Entry]) -> &'a [Entry] {
        while cfg!(not(target_os = "none"))
            && let [first, ..] = entries
            && let Some(plain) = Monitor::new(first, self.pool).and_then(|spec| spec.plain())
        {
            while let [entry, others @ ..] = entries
                && entry.shape == first.shape
            {
                let is_nominal = entry.state & (Entry::WATCHED | Entry::PACKED) == 0
                    && monitor::is_settled(self.monitors.get(entry.place()..).unwrap_or_default())
                    && plain.has_inside(entry, self.pool, self.view.value(entry.subject.into()));
                if !is_nominal {
                    return entries;
                }
                entries = others;
            }
        }
        entries
    }

    /// Steps a monitor, or has it report under its number. One that is packed does both at once.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn visit(&mut self, entry: &Entry, report: Option<(u16, Report)>) -> Option<()> {
        let (spec, is_packed, now) = (Monitor::new(entry, self.pool)?, entry.state & Entry::PACKED != 0, self.now);
        let (own, responses) = (self.monitors.get_mut(entry.place()..)?, spec.response_count());
        // Where each byte of a packed word goes: among the flags, among the requests, or at the start of a run's word.
        let spot = |index: usize| match index {
            ..4 => index,
            _ if index - 4 < responses => index + 4,
            _ => 8 * (index - 3 - responses + usize::from(responses > 0)),
        };
        let mut unpacked = if is_packed { Some([0u64; 2 + Entry::PACKED_PARTS]) } else { None };
        if let Some(words) = &mut unpacked {
            for (index, byte) in bytemuck::bytes_of(own.first()?).iter().enumerate() {
                *bytemuck::bytes_of_mut(words).get_mut(spot(index))? = *byte;
            }
        }
        let state = unpacked.as_mut().map_or(&mut *own, |words| words).get_mut(..spec.state_words)?;
        if is_packed || report.is_none() {
            let wake = monitor::step(&spec, state, &self.view, now);
            self.head.deadline = self.head.deadline.min(wake.at);
            self.has_news |= monitor::has_news(state);
            let flags = self.view.flags.get_mut(usize::from(entry.subject));
            if let Some(flags) = flags.filter(|flags| entry.state & Entry::WATCHED != 0 && **flags & KNOWN != 0) {
                *flags |= if monitor::is_settled(state) { CALM } else { 0 };
            }
        }
        let (monitor, report) = report?;
        monitor::report(state, responses, |change| {
            let command = if let Change::Action { response } = change { spec.command(response) } else { None };
            report(Event { time: now, monitor, change, command }, &self.view);
        });
        if let Some(words) = &unpacked {
            for (index, byte) in bytemuck::bytes_of_mut(own.first_mut()?).iter_mut().enumerate() {
                *byte = *bytemuck::bytes_of(words).get(spot(index))?;
            }
        }
        Some(())
    }

    fn arbitrate(&mut self) {
        for is_closing in [false, true] {
            let mut claims = Reader(if is_closing && !self.has_news { &[] } else { self.claims });
            while let Some(claim) = claims.claim() {
                let state = self.monitors.get_mut(claim.monitor as usize..).unwrap_or_default();
                let is_taken =
                    |&place: &u32| arbiter::is_taken(self.commands.get(place as usize..).unwrap_or_default());
                let (is_claiming, response) = (monitor::is_claiming(state), claim.response.into());
                let conflicted = is_claiming && claim.conflicts.iter().any(is_taken);
                let command = self.commands.get_mut(claim.command as usize..).unwrap_or_default();
                if is_closing {
                    arbiter::close(command);
                } else if is_claiming {
                    let due = arbiter::decide(
                        &claim.safeguards,
                        command,
                        (state, response),
                        conflicted,
                        &self.view,
                        self.now,
                    );
                    self.has_news |= monitor::has_news(state);
                    self.ask(due);
                }
            }
        }
    }

    fn report(&mut self, report: Report) {
        for (index, entry) in self.entries.iter().enumerate() {
            let has_news = match entry.state & Entry::PACKED {
                0 => monitor::has_news(self.monitors.get(entry.place()..).unwrap_or_default()),
                _ => self.view.flags(entry.subject.into()) & CALM == 0,
            };
            if has_news {
                self.visit(entry, Some((index as u16, report)));
            }
        }
    }

    /// A monitor's state, for a change from outside that its next step must notice.
    pub fn disturb(&mut self, entry: &Entry) -> &mut [u64] {
        let subject = entry.subject.into();
        self.view.set_flags(subject, self.view.flags(subject) & !CALM);
        self.monitors.get_mut(entry.place()..).unwrap_or_default()
    }
}

/// The monitors from the first that has to be stepped.
#[inline]
fn after_calm<'a>(mut entries: &'a [Entry], flags: &[u8]) -> &'a [Entry] {
    while let [entry, others @ ..] = entries
        && entry.state & Entry::WATCHED != 0
        && flags.get(usize::from(entry.subject)).is_some_and(|flags| flags & CALM != 0)
    {
        entries = others;
    }
    entries
}
