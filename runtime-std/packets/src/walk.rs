//! Follows a layout through one packet, and notes where its wanted fields are.

use adp_xtce::{Anchor, ContainerId, Number, Problem, Reference};

use crate::condition::{Condition, Count};
use crate::layout::{Node, Run, Step};
use crate::memory::{Memory, Slot, Within};

/// A run with wanted fields, where it was found.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub run: usize,
    pub start: usize,
    pub bits: usize,
    /// Which turn of a repeated run it is.
    pub element: Option<u32>,
}

/// Why a packet was not decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// No container describes it.
    Unknown,
    /// It ends before its container does.
    Short,
    /// A size, a count or a position in it is impossible, or depends on a value that has not come.
    Malformed,
    /// A wanted field needs something that the database gets wrong, or that is not supported.
    Unsupported(Problem),
}

#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    at: usize,
    /// Where the innermost container starts.
    origin: usize,
    /// The furthest bit reached from the start, and the furthest from the end.
    reach: usize,
    tail: usize,
    /// Why the position is not known.
    lost: Option<&'a Problem>,
}

pub struct Walk<'a> {
    pub packet: &'a [u8],
    pub runs: &'a [Run],
    pub memory: &'a mut Memory,
    pub hits: &'a mut Vec<Hit>,
    pub cursor: Cursor<'a>,
    /// Leave out the entries whose conditions read only initial values.
    pub doubt_initial: bool,
    /// Whether there was such an entry.
    pub used_initial: bool,
    /// False if it went wrong in a container that has nothing wanted.
    pub is_needed: bool,
    /// Turns of loops that are left, so that empty ones end.
    pub fuel: usize,
}

impl<'a> Walk<'a> {
    /// The bits that the layout took, if that is known.
    pub fn size(&self) -> Option<usize> {
        self.cursor.lost.is_none().then_some(self.cursor.reach + self.cursor.tail)
    }

    /// Reads a container and whichever of its heirs fits, and says which that was.
    pub fn node(&mut self, node: &'a Node) -> Result<ContainerId, Skip> {
        self.steps(&node.steps)?;
        let mut failure = None;
        let chosen = node.switch.as_ref().and_then(|(parameter, table)| {
            let reference = Reference { parameter: *parameter, calibrated: false, instance: 0 };
            let value = self.memory.value(reference, Within::default());
            let value = value.map_err(|problem| failure = node.is_wanted.then_some(Skip::Unsupported(problem)));
            table.get(&value.ok()?.number().and_then(Number::whole)?)
        });
        for heir in chosen.into_iter().flatten().chain(&node.others).map(|&heir| &node.heirs[heir]) {
            match heir.restriction.as_ref().map_or(Ok(Some(true)), |it| self.memory.holds(it, Within::default())) {
                Ok(Some(true)) => {}
                Err(problem) if heir.is_wanted => {
                    failure.get_or_insert(Skip::Unsupported(problem));
                    continue;
                }
                _ => continue,
            }
            let (cursor, hits, journal) = (self.cursor, self.hits.len(), self.memory.journal.len());
            let found = self.node(heir);
            self.is_needed &= found.is_ok() || heir.is_wanted || hits > 0;
            match found {
                Ok(found) => return Ok(found),
                Err(Skip::Unknown) => {}
                Err(Skip::Unsupported(_)) if !heir.is_wanted && heir.restriction.is_some() => {
                    self.cursor.reach = 8 * self.packet.len();
                    return Ok(heir.container);
                }
                Err(skip @ Skip::Unsupported(_)) if heir.restriction.is_some() => return Err(skip),
                Err(skip) if heir.restriction.is_some() && heir.heirs.is_empty() => return Err(skip),
                Err(skip) => _ = failure.get_or_insert(skip),
            }
            self.cursor = cursor;
            self.hits.truncate(hits);
            self.memory.undo(journal);
        }
        match failure {
            Some(skip) => Err(skip),
            None if node.is_abstract => Err(Skip::Unknown),
            None if node.is_header && self.cursor.reach.div_ceil(8) < self.packet.len() => Err(Skip::Unknown),
            None => Ok(node.container),
        }
    }

    fn steps(&mut self, steps: &'a [Step]) -> Result<(), Skip> {
        for step in steps {
            match step {
                Step::Fixed(run) => self.run(*run, self.runs[*run].bits)?,
                Step::Sized(run, bits) => {
                    let bits = self.size_of(bits)?;
                    self.run(*run, bits)?;
                }
                Step::Delimited(run, _) if self.cursor.lost.is_some() => self.run(*run, 0)?,
                Step::Delimited(run, text) => {
                    self.memory.looks.iter_mut().for_each(|looks| looks.get_mut().is_partial = true);
                    self.run(*run, text.measure(self.packet, self.cursor.at).ok_or(Skip::Short)?)?
                }
                Step::Seek(anchor, place) => {
                    let from = if *anchor == Anchor::Start { self.cursor.origin } else { self.cursor.at };
                    if *anchor == Anchor::Start && from == 0 {
                        self.cursor.lost = None;
                    }
                    self.cursor.at = from.checked_add_signed(self.count(place)? as isize).ok_or(Skip::Malformed)?;
                }
                Step::Trailer(before, bits, body) => {
                    let outer = self.cursor;
                    self.cursor.lost = None;
                    let back = self.size_of(before)?.saturating_add(*bits);
                    let at = (self.packet.len() * 8).checked_sub(back).ok_or(Skip::Short)?;
                    self.cursor = Cursor { at, lost: None, ..outer };
                    self.steps(body)?;
                    self.cursor = Cursor { tail: outer.tail.max(back), ..outer };
                }
                Step::If(Condition::Broken(problem), body) => {
                    self.cursor.lost.get_or_insert(problem);
                    self.steps(body)?;
                }
                Step::If(condition, body) => {
                    if self.cursor.lost.is_some() || self.includes(condition)? {
                        self.steps(body)?;
                    }
                }
                Step::Repeat(count, gap, body) => self.repeat(count, gap, body)?,
                Step::Include(node) => {
                    let outer = std::mem::replace(&mut self.cursor.origin, self.cursor.at);
                    self.node(node)?;
                    if let Some(bits) = &node.bits {
                        let bits = self.size_of(bits)?;
                        self.cursor.at = self.cursor.origin;
                        self.advance(bits)?;
                    }
                    self.cursor.origin = outer;
                }
                Step::Broken(problem) => _ = self.cursor.lost.get_or_insert(problem),
            }
        }
        Ok(())
    }

    fn includes(&mut self, condition: &Condition) -> Result<bool, Skip> {
        let holds = self.memory.holds(condition, Within::default()).map_err(Skip::Unsupported)? == Some(true);
        let given =
            holds && condition.reads_only(&|parameter| matches!(self.memory.slots[parameter.0], Slot::Initial(_)));
        self.used_initial |= given;
        Ok(holds && !(given && self.doubt_initial))
    }

    fn repeat(&mut self, count: &Count, gap: &Count, body: &'a [Step]) -> Result<(), Skip> {
        let (count, gap) = (self.size_of(count)?, self.size_of(gap)?);
        if let [Step::Fixed(run)] = body
            && let Run { bits, wanted, kept, .. } = &self.runs[*run]
            && wanted.is_empty()
            && kept.is_empty()
        {
            return self.advance(count.saturating_mul(bits.saturating_add(gap)).saturating_sub(gap));
        }
        for turn in 0..if self.cursor.lost.is_some() { 1 } else { count } {
            self.fuel = self.fuel.checked_sub(1).ok_or(Skip::Malformed)?;
            self.advance(if turn > 0 { gap } else { 0 })?;
            self.steps(body)?;
        }
        Ok(())
    }

    /// Once the position is lost no number can matter, except to find it again.
    fn count(&self, count: &Count) -> Result<i64, Skip> {
        if self.cursor.lost.is_some() {
            return Ok(0);
        }
        self.memory.count(count).map_err(Skip::Unsupported)?.ok_or(Skip::Malformed)
    }

    fn size_of(&self, count: &Count) -> Result<usize, Skip> {
        self.count(count)?.try_into().map_err(|_| Skip::Malformed)
    }

    #[inline]
    fn advance(&mut self, bits: usize) -> Result<(), Skip> {
        if self.cursor.lost.is_none() {
            self.cursor.at = self.cursor.at.saturating_add(bits);
            self.cursor.reach = self.cursor.reach.max(self.cursor.at);
        }
        if self.cursor.reach > self.packet.len() * 8 { Err(Skip::Short) } else { Ok(()) }
    }

    #[inline]
    fn run(&mut self, index: usize, bits: usize) -> Result<(), Skip> {
        let (run, start) = (&self.runs[index], self.cursor.at);
        if let Some(problem) = self.cursor.lost {
            run.kept.iter().for_each(|place| self.memory.set(place.parameter, None, Slot::Lost(problem.clone())));
            return if run.wanted.is_empty() { Ok(()) } else { Err(Skip::Unsupported(problem.clone())) };
        }
        self.advance(bits)?;
        for place in &run.kept {
            let start = start + place.offset;
            self.memory.keep(place.parameter, self.packet, start..start + place.bits.unwrap_or(bits));
        }
        if !run.wanted.is_empty() {
            self.hits.push(Hit { run: index, start, bits, element: None });
        }
        Ok(())
    }
}
