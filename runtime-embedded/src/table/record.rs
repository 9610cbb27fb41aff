//! How nodes and monitors are laid out in words. Each encoder stands beside its decoder.

use core::iter::from_fn;

use crate::arbiter::Safeguards;
use crate::monitor::{self, Controls, Level, Line, Range, Response, Severity, Spec, Subject, Test, Trigger, Wait};
use crate::op::{Immediates, Node, NodeId, Op};

/// The words that remain to be read. Every read gives `None` past the end or at a meaningless word.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a [u32]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn word(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    fn halves(&mut self) -> Option<[u32; 2]> {
        self.word().map(|word| [word & 0xffff, word >> 16])
    }

    #[inline(always)]
    fn long(&mut self) -> Option<i64> {
        let (&[low, high], rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some((u64::from(low) | u64::from(high) << 32) as i64)
    }

    #[inline(always)]
    fn take(&mut self, words: u32) -> Option<Reader<'a>> {
        self.0.split_off(..words as usize).map(Reader)
    }
}

fn put_halves(out: &mut impl Extend<u32>, low: u32, high: u32) {
    out.extend([low & 0xffff | high << 16]);
}

fn put_long(out: &mut impl Extend<u32>, long: i64) {
    out.extend([long as u32, (long >> 32) as u32]);
}

/// Counts words instead of keeping them.
struct Length(u32);

impl Extend<u32> for Length {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, words: I) {
        self.0 += words.into_iter().count() as u32;
    }
}

/// Appends a node, whose operands must be below [`super::MAX_ITEMS`].
pub fn put_node(out: &mut impl Extend<u32>, node: &Node) {
    let (info, [a, b, c]) = (node.op.info(), node.args);
    put_halves(out, node.op as u32, a);
    if info.operands.len() > 1 {
        put_halves(out, b, c);
    }
    if info.immediates != Immediates::None {
        put_long(out, node.imm);
    }
    if info.immediates == Immediates::Extent {
        out.extend([node.count]);
    }
}

/// Writes the network that follows a model's node.
pub fn put_network(out: &mut impl Extend<u32>, words: &[u32]) {
    out.extend([words.len() as u32].into_iter().chain(words.iter().copied()));
}

impl<'a> Reader<'a> {
    /// The network of the node that has just been read; empty unless that is a model.
    #[inline(always)]
    pub(super) fn network(&mut self, node: &Node) -> Option<&'a [u32]> {
        let words = if node.op == Op::Model { self.word()? } else { 0 };
        Some(self.take(words)?.0)
    }

    #[inline(always)]
    pub(super) fn node(&mut self) -> Option<Node> {
        let [code, a] = self.halves()?;
        let op = Op::try_from(u8::try_from(code).ok()?).ok()?;
        let info = op.info();
        let [b, c] = if info.operands.len() > 1 { self.halves()? } else { [0; 2] };
        let imm = if info.immediates != Immediates::None { self.long()? } else { 0 };
        let count = if info.immediates == Immediates::Extent { self.word()? } else { 0 };
        Some(Node { op, args: [a, b, c], imm, count })
    }

    /// The time to go stale, from a node that is known to be a channel.
    #[inline(always)]
    pub(super) fn channel(&mut self) -> Option<i64> {
        self.word().and_then(|_| self.long())
    }
}

/// What a response does.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    /// The action's `id`.
    pub id: u32,
    args: &'a [u32],
}

impl Command<'_> {
    /// The bits of each argument, to be read as the action declares: an `i64` for an `int`, and otherwise an `f64`.
    pub fn args(&self) -> impl Iterator<Item = u64> {
        let mut words = Reader(self.args);
        from_fn(move || words.long().map(|long| long as u64))
    }
}

const LIMIT: u32 = 1;
const INT: u32 = 2;
const INHIBIT: u32 = 4;
const SHADOW: u32 = 8;
const STARTS_DISABLED: u32 = 16;
/// The number of responses stands above these.
const FLAG_BITS: u32 = 5;

const BOUND: u32 = 8;
const INSIDE: u32 = 16;
const HYSTERESIS: u32 = 32;

const LATCH: u32 = 8;

const RELEASED: u32 = 8;
const NOMINAL: u32 = 16;
const BLIND: u32 = 17;

fn flag(on: bool, flag: u32) -> u32 {
    if on { flag } else { 0 }
}

/// Appends a monitor. `command` gives the action id and the argument bits of each response.
///
/// Gives `None` if a part is too long for its 16-bit length.
pub fn put_monitor<A: ExactSizeIterator<Item = u64>>(
    out: &mut impl Extend<u32>,
    spec: &impl Spec,
    command: impl Fn(usize) -> (u32, A),
) -> Option<()> {
    let mut lengths = [Length(0), Length(0), Length(0)];
    let [lines, levels, responses] = &mut lengths;
    spec.lines().for_each(|line| put_line(lines, line));
    spec.levels().for_each(|level| put_level(levels, level));
    spec.responses().enumerate().for_each(|(index, response)| put_response(responses, response, command(index)));
    let [lines, levels, responses] = lengths.map(|length| length.0);
    let (guards, state) = (spec.guards().count() as u32, monitor::state_words(spec) as u32);
    let (controls, count) = (spec.controls(), spec.response_count() as u32);
    if (lines | responses | state | count << FLAG_BITS) > 0xffff || (guards | levels) > 0xff {
        return None;
    }

    let (flags, subject) = spec.subject().map_or((0, 0), |it| (if it.int { LIMIT | INT } else { LIMIT }, it.node));
    let controlled = flag(controls.inhibit.is_some(), INHIBIT)
        | flag(controls.shadow, SHADOW)
        | flag(controls.starts_disabled, STARTS_DISABLED);
    put_halves(out, flags | controlled | count << FLAG_BITS, subject);
    put_halves(out, guards | levels << 8, state);
    put_halves(out, lines, responses);
    out.extend(controls.inhibit.into_iter().chain(spec.guards()));
    spec.lines().for_each(|line| put_line(out, line));
    spec.levels().for_each(|level| put_level(out, level));
    spec.responses().enumerate().for_each(|(index, response)| put_response(out, response, command(index)));
    Some(())
}

/// A monitor in a table.
#[derive(Clone, Copy)]
pub(super) struct Monitor<'a> {
    subject: Option<Subject>,
    pub state_words: usize,
    controls: Controls,
    response_count: usize,
    guards: Reader<'a>,
    lines: Reader<'a>,
    levels: Reader<'a>,
    responses: Reader<'a>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn monitor(&mut self) -> Option<Monitor<'a>> {
        let ([flags, node], [short, state], [lines, responses]) = (self.halves()?, self.halves()?, self.halves()?);
        Some(Monitor {
            subject: (flags & LIMIT != 0).then_some(Subject { node, int: flags & INT != 0 }),
            state_words: state as usize,
            controls: Controls {
                inhibit: if flags & INHIBIT != 0 { Some(self.word()?) } else { None },
                shadow: flags & SHADOW != 0,
                starts_disabled: flags & STARTS_DISABLED != 0,
            },
            response_count: (flags >> FLAG_BITS) as usize,
            guards: self.take(short & 0xff)?,
            lines: self.take(lines)?,
            levels: self.take(short >> 8)?,
            responses: self.take(responses)?,
        })
    }
}

fn put_line(out: &mut impl Extend<u32>, line: Line) {
    let head = line.severity as u32 | u32::from(line.block) << 8;
    match line.test {
        Test::Holds([normal, raised]) => {
            put_halves(out, head | flag(raised != normal, HYSTERESIS), normal);
            out.extend((raised != normal).then_some(raised));
        }
        Test::Bound { inside, normal, raised } => {
            put_halves(out, head | BOUND | flag(inside, INSIDE) | flag(raised != normal, HYSTERESIS), 0);
            for range in [Some(normal), (raised != normal).then_some(raised)].into_iter().flatten() {
                put_long(out, range.low);
                put_long(out, range.high);
            }
        }
    }
}

fn put_level(out: &mut impl Extend<u32>, level: Level) {
    out.extend([level.severity as u32 | flag(level.latch, LATCH)]);
    for wait in [level.persist, level.clear] {
        match wait {
            Wait::Time(duration) => put_long(out, duration),
            Wait::Samples { count, of } => put_long(out, i64::MIN | i64::from(of) << 32 | i64::from(count)),
        }
    }
}

fn put_response(out: &mut impl Extend<u32>, response: Response, (id, args): (u32, impl ExactSizeIterator<Item = u64>)) {
    let on = match response.on {
        Trigger::Raised(severity) => severity as u32,
        Trigger::Released(severity) => severity as u32 | RELEASED,
        Trigger::Nominal => NOMINAL,
        Trigger::Blind => BLIND,
    };
    put_halves(out, on, args.len() as u32 * 2);
    put_long(out, response.delay);
    out.extend([id]);
    args.for_each(|bits| put_long(out, bits as i64));
}

#[inline(always)]
fn severity(code: u32) -> Option<Severity> {
    Severity::ALL.get(code as usize).copied()
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn line(&mut self) -> Option<Line> {
        let [head, node] = self.halves()?;
        let test = if head & BOUND == 0 {
            Test::Holds([node, if head & HYSTERESIS == 0 { node } else { self.word()? }])
        } else {
            let normal = self.range()?;
            let raised = if head & HYSTERESIS == 0 { normal } else { self.range()? };
            Test::Bound { inside: head & INSIDE != 0, normal, raised }
        };
        Some(Line { severity: severity(head & 7)?, block: (head >> 8) as u8, test })
    }

    #[inline(always)]
    fn range(&mut self) -> Option<Range> {
        Some(Range { low: self.long()?, high: self.long()? })
    }

    #[inline(always)]
    fn level(&mut self) -> Option<Level> {
        let head = self.word()?;
        Some(Level {
            severity: severity(head & !LATCH)?,
            persist: self.wait()?,
            clear: self.wait()?,
            latch: head & LATCH != 0,
        })
    }

    #[inline(always)]
    fn wait(&mut self) -> Option<Wait> {
        self.long().map(|long| match long {
            0.. => Wait::Time(long),
            _ => Wait::Samples { count: long as u32, of: (long >> 32) as NodeId & 0xffff },
        })
    }

    #[inline(always)]
    fn response(&mut self) -> Option<(Response, Command<'a>)> {
        let [on, args] = self.halves()?;
        let on = match on {
            NOMINAL => Trigger::Nominal,
            BLIND => Trigger::Blind,
            RELEASED.. => Trigger::Released(severity(on - RELEASED)?),
            _ => Trigger::Raised(severity(on)?),
        };
        Some((Response { on, delay: self.long()? }, Command { id: self.word()?, args: self.take(args)?.0 }))
    }

    /// Whether `read` takes the words exactly to their end.
    fn is_all<T>(mut self, read: impl Fn(&mut Self) -> Option<T>) -> bool {
        while !self.0.is_empty() {
            if read(&mut self).is_none() {
                return false;
            }
        }
        true
    }
}

impl<'a> Monitor<'a> {
    /// Whether every word of it decodes.
    pub fn is_whole(&self) -> bool {
        self.lines.is_all(Reader::line) && self.levels.is_all(Reader::level) && self.responses.is_all(Reader::response)
    }

    pub fn command(&self, response: u16) -> Option<Command<'a>> {
        let mut words = self.responses;
        from_fn(move || words.response()).nth(response.into()).map(|(_, command)| command)
    }
}

/// A response whose command has safeguards. Claims stand in order of priority. Places are words into the state of
/// the monitors, or of the commands.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The place of the response's monitor.
    pub monitor: u32,
    /// The response's index there.
    pub response: u16,
    /// The place of the command.
    pub command: u32,
    /// Its safeguards.
    pub safeguards: Safeguards,
    /// The places of the commands that it conflicts with.
    pub conflicts: &'a [u32],
}

/// Appends a claim.
pub fn put_claim(out: &mut impl Extend<u32>, claim: &Claim) {
    let Safeguards { requires, cooldown, budget, period } = claim.safeguards;
    out.extend([claim.monitor, claim.command, requires.unwrap_or(u32::MAX), claim.conflicts.len() as u32]);
    put_halves(out, claim.response.into(), budget.into());
    put_long(out, cooldown);
    put_long(out, period);
    out.extend(claim.conflicts.iter().copied());
}

impl<'a> Reader<'a> {
    pub(super) fn claim(&mut self) -> Option<Claim<'a>> {
        let (monitor, command, requires, conflicts) = (self.word()?, self.word()?, self.word()?, self.word()?);
        let [response, budget] = self.halves()?.map(|half| half as u16);
        let requires = (requires != u32::MAX).then_some(requires);
        let safeguards = Safeguards { requires, cooldown: self.long()?, budget, period: self.long()? };
        Some(Claim { monitor, response, command, safeguards, conflicts: self.take(conflicts)?.0 })
    }
}

impl Spec for Monitor<'_> {
    #[inline(always)]
    fn response_count(&self) -> usize {
        self.response_count
    }

    #[inline(always)]
    fn controls(&self) -> Controls {
        self.controls
    }

    #[inline(always)]
    fn subject(&self) -> Option<Subject> {
        self.subject
    }

    #[inline(always)]
    fn guards(&self) -> impl Iterator<Item = NodeId> {
        self.guards.0.iter().copied()
    }

    #[inline(always)]
    fn lines(&self) -> impl Iterator<Item = Line> {
        let mut words = self.lines;
        from_fn(move || words.line())
    }

    #[inline(always)]
    fn levels(&self) -> impl Iterator<Item = Level> {
        let mut words = self.levels;
        from_fn(move || words.level())
    }

    #[inline(always)]
    fn responses(&self) -> impl Iterator<Item = Response> {
        let mut words = self.responses;
        from_fn(move || words.response().map(|(response, _)| response))
    }
}
