//! How monitors are laid out in words. Each has an entry and its own bounds; all else is a shape, which many may share.

use core::iter::from_fn;

use super::record::{Reader, halves, long, long_words};
use crate::monitor::{self, Controls, Level, Line, Range, Response, Severity, Spec, Subject, Test, Trigger, Wait};
use crate::value::Value;

/// Where a monitor's parts are.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The node that a limit judges.
    pub subject: u16,
    /// The number of its shape.
    pub shape: u16,
    /// Where its state starts among all the monitors', above [`Self::WATCHED`] and [`Self::PACKED`].
    pub state: u32,
    /// Where its bounds start in the pool.
    pub bounds: u32,
}

impl Entry {
    /// Its subject is a narrow channel, and it reaches nothing inside that channel's band.
    pub const WATCHED: u32 = 1;
    /// Its state is one word: half of its flags, and then a byte for each response and for each severity's run.
    /// Nothing else reads it, so it is stepped when the events are reported.
    pub const PACKED: u32 = 2;
    /// The most responses and severities of such a monitor together.
    pub const PACKED_PARTS: usize = 4;
    /// How far its place is shifted.
    pub const FLAG_BITS: u32 = 2;

    #[inline(always)]
    pub(super) fn place(&self) -> usize {
        (self.state >> Self::FLAG_BITS) as usize
    }
}

/// How a monitor's bounds are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// Four words a range.
    Wide,
    /// One word a range: two `u16`.
    Unsigned,
    /// One word a range: two `i16`.
    Signed,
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
        self.args.as_chunks().0.iter().map(|words| long(*words) as u64)
    }
}

// The first word of a shape. The number of responses is its upper half.
const LIMIT: u32 = 1;
const INT: u32 = 2;
const INHIBIT: u32 = 4;
const SHADOW: u32 = 8;
const STARTS_DISABLED: u32 = 16;
const NARROW: u32 = 32;
const SIGNED: u32 = 64;

// The first word of a line, above its severity.
const BOUND: u32 = 8;
const INSIDE: u32 = 16;
const HYSTERESIS: u32 = 32;

const LATCH: u32 = 8;
const LEVEL_WORDS: usize = 5;

const RELEASED: u32 = 8;
const NOMINAL: u32 = 16;
const BLIND: u32 = 17;

fn flag(on: bool, flag: u32) -> u32 {
    if on { flag } else { 0 }
}

/// Appends a monitor's shape to one list and its bounds to another. `command` gives the action id and the argument
/// bits of each response. Gives `None` if a part is too long for its 16-bit length.
pub fn put<A: ExactSizeIterator<Item = u64>>(
    (shape, bounds): (&mut impl Extend<u32>, &mut impl Extend<u32>),
    (spec, width): (&impl Spec, Bounds),
    command: impl Fn(usize) -> (u32, A),
) -> Option<()> {
    let short = |count: usize| u16::try_from(count).ok().map(u32::from);
    let (controls, subject) = (spec.controls(), spec.subject());
    let flags = flag(subject.is_some(), LIMIT)
        | flag(subject.is_some_and(|it| it.int), INT)
        | flag(controls.inhibit.is_some(), INHIBIT)
        | flag(controls.shadow, SHADOW)
        | flag(controls.starts_disabled, STARTS_DISABLED)
        | flag(width != Bounds::Wide, NARROW)
        | flag(width == Bounds::Signed, SIGNED);
    shape.extend([
        halves(flags, short(spec.response_count())?),
        halves(controls.inhibit.unwrap_or(0), short(spec.guards().count())?),
        halves(short(2 * spec.lines().count())?, short(LEVEL_WORDS * spec.levels().count())?),
        monitor::state_words(spec) as u32,
    ]);
    shape.extend(spec.guards());
    for Line { severity, block, test } in spec.lines() {
        let head = severity as u32 | u32::from(block) << 8;
        match test {
            Test::Holds([normal, raised]) => shape.extend([head, halves(normal, raised)]),
            Test::Bound { inside, normal, raised } => {
                shape.extend([head | BOUND | flag(inside, INSIDE) | flag(raised != normal, HYSTERESIS), 0]);
                for Range { low, high } in [Some(normal), (raised != normal).then_some(raised)].into_iter().flatten() {
                    match width {
                        Bounds::Wide => bounds.extend(long_words(low).into_iter().chain(long_words(high))),
                        _ => bounds.extend([halves(low as u32, high as u32)]),
                    }
                }
            }
        }
    }
    for Level { severity, persist, clear, latch } in spec.levels() {
        let wait = |wait| match wait {
            Wait::Time(duration) => long_words(duration),
            // A limit counts its subject's samples, which is no part of its shape.
            Wait::Samples { count, of } => [count, 1 << 31 | if subject.is_some() { 0 } else { of }],
        };
        shape.extend([severity as u32 | flag(latch, LATCH)].into_iter().chain(wait(persist)).chain(wait(clear)));
    }
    for (index, Response { on, delay }) in spec.responses().enumerate() {
        let on = match on {
            Trigger::Raised(severity) => severity as u32,
            Trigger::Released(severity) => severity as u32 | RELEASED,
            Trigger::Nominal => NOMINAL,
            Trigger::Blind => BLIND,
        };
        let (id, args) = command(index);
        shape.extend([halves(on, short(2 * args.len())?), id].into_iter().chain(long_words(delay)));
        shape.extend(args.flat_map(|bits| long_words(bits as i64)));
    }
    Some(())
}

/// A monitor in a table. Its lists end early at a word that means nothing, which [`Self::is_whole`] finds.
#[derive(Clone, Copy)]
pub(super) struct Monitor<'a> {
    flags: u32,
    subject: u32,
    inhibit: u32,
    /// Unless it is packed.
    pub state_words: usize,
    guards: &'a [u32],
    lines: &'a [[u32; 2]],
    levels: &'a [u32],
    responses: &'a [u32],
    bounds: &'a [u32],
}

#[inline(always)]
fn severity(code: u32) -> Option<Severity> {
    Severity::numbered(code & 7)
}

#[inline(always)]
fn wait(words: [u32; 2]) -> Wait {
    match long(words) {
        duration @ 0.. => Wait::Time(duration),
        _ => Wait::Samples { count: words[0], of: words[1] & 0xffff },
    }
}

impl<'a> Monitor<'a> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn new(entry: &Entry, pool: &'a [u32]) -> Option<Self> {
        let shape = pool.get(*pool.get(usize::from(entry.shape))? as usize..)?;
        let (&[flags, guarded, lengths, state_words], rest) = shape.split_first_chunk()?;
        let mut rest = Reader(rest);
        Some(Self {
            flags,
            subject: entry.subject.into(),
            inhibit: guarded & 0xffff,
            state_words: state_words as usize,
            guards: rest.take(guarded >> 16)?,
            lines: rest.take(lengths & 0xffff)?.as_chunks().0,
            levels: rest.take(lengths >> 16)?,
            responses: rest.0,
            bounds: pool.get(entry.bounds as usize..)?,
        })
    }

    /// Whether every part of it decodes.
    pub fn is_whole(&self) -> bool {
        self.lines().count() == self.lines.len() && LEVEL_WORDS * self.levels().count() == self.levels.len()
    }

    /// Its shape, if that is [`Plain`].
    #[inline(always)]
    pub fn plain(&self) -> Option<Plain> {
        if self.flags & (LIMIT | INHIBIT | NARROW) != LIMIT || !self.guards.is_empty() {
            return None;
        }
        let words = self.lines.iter().map(|[head, _]| match head & (BOUND | INSIDE) {
            BOUND => Some(if head & HYSTERESIS == 0 { 4 } else { 8 }),
            _ => None,
        });
        Some(Plain { words: words.sum::<Option<_>>()?, int: self.flags & INT != 0 })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn range(&self, bounds: &mut Reader) -> Option<Range> {
        if self.flags & NARROW == 0 {
            let &[a, b, c, d] = bounds.take(4)?.first_chunk()?;
            return Some(Range { low: long([a, b]), high: long([c, d]) });
        }
        let word = *bounds.0.split_off_first()?;
        let [low, high] =
            [word as u16, (word >> 16) as u16].map(|bits| super::channel::widened(bits, self.flags & SIGNED != 0));
        Some(Range { low: low.into(), high: high.into() })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn commands(&self) -> impl Iterator<Item = (Response, Command<'a>)> {
        let (mut words, mut left) = (Reader(self.responses), self.response_count());
        from_fn(move || {
            left = left.checked_sub(1)?;
            let &[head, id, low, high] = words.take(4)?.first_chunk()?;
            let on = match head & 0xffff {
                NOMINAL => Trigger::Nominal,
                BLIND => Trigger::Blind,
                code if code & RELEASED != 0 => Trigger::Released(severity(code)?),
                code => Trigger::Raised(severity(code)?),
            };
            Some((Response { on, delay: long([low, high]) }, Command { id, args: words.take(head >> 16)? }))
        })
    }

    pub fn command(&self, response: u16) -> Option<Command<'a>> {
        self.commands().nth(response.into()).map(|(_, command)| command)
    }
}

/// The shape of a limit that has nothing but wide ranges to stay inside.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    /// The words of those ranges, with the ones for hysteresis.
    words: usize,
    int: bool,
}

impl Plain {
    /// Whether a value is known, and inside every range of a monitor with this shape.
    #[inline(always)]
    pub fn has_inside(self, entry: &Entry, pool: &[u32], value: Value) -> bool {
        let ranges = pool.get(entry.bounds as usize..).and_then(|bounds| bounds.get(..self.words));
        let (Some(key), Some(ranges)) = (value.key(self.int), ranges) else { return false };
        ranges.as_chunks().0.iter().all(|&[a, b, c, d]| long([a, b]) <= key && key <= long([c, d]))
    }
}

impl Spec for Monitor<'_> {
    #[inline(always)]
    fn response_count(&self) -> usize {
        (self.flags >> 16) as usize
    }

    #[inline(always)]
    fn controls(&self) -> Controls {
        let has = |flag: u32| self.flags & flag != 0;
        Controls {
            inhibit: has(INHIBIT).then_some(self.inhibit),
            shadow: has(SHADOW),
            starts_disabled: has(STARTS_DISABLED),
        }
    }

    #[inline(always)]
    fn subject(&self) -> Option<Subject> {
        (self.flags & LIMIT != 0).then_some(Subject { node: self.subject, int: self.flags & INT != 0 })
    }

    #[inline(always)]
    fn guards(&self) -> impl Iterator<Item = u32> {
        self.guards.iter().copied()
    }

    #[inline(always)]
    fn lines(&self) -> impl Iterator<Item = Line> {
        let (mut lines, mut bounds) = (self.lines.iter(), Reader(self.bounds));
        from_fn(move || {
            let &[head, nodes] = lines.next()?;
            let test = if head & BOUND == 0 {
                Test::Holds([nodes & 0xffff, nodes >> 16])
            } else {
                let normal = self.range(&mut bounds)?;
                let raised = if head & HYSTERESIS == 0 { normal } else { self.range(&mut bounds)? };
                Test::Bound { inside: head & INSIDE != 0, normal, raised }
            };
            Some(Line { severity: severity(head)?, block: (head >> 8) as u8, test })
        })
    }

    #[inline(always)]
    fn levels(&self) -> impl Iterator<Item = Level> {
        let mut words = Reader(self.levels);
        from_fn(move || {
            let &[head, a, b, c, d] = words.take(LEVEL_WORDS as u32)?.first_chunk()?;
            Some(Level {
                severity: severity(head)?,
                persist: wait([a, b]),
                clear: wait([c, d]),
                latch: head & LATCH != 0,
            })
        })
    }

    #[inline(always)]
    fn responses(&self) -> impl Iterator<Item = Response> {
        self.commands().map(|(response, _)| response)
    }
}
