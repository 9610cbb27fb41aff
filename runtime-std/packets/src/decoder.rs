//! One packet at a time.

use std::sync::Arc;

use adp_xtce::{ContainerId, Database, Problem};

use crate::account::{IDLE, Remark};
use crate::layout::{Node, Run};
use crate::memory::Memory;
use crate::shortcut::{Key, Shortcut, Shortcuts};
use crate::time::Timer;
use crate::walk::{Cursor, Hit, Walk};
use crate::{Account, Chunk, Decoded, Skip};

/// Decodes packets in the order that they came, since a value in one can be the context of another.
#[derive(Clone, Debug)]
pub struct Decoder {
    database: Arc<Database>,
    roots: Vec<Node>,
    pub(crate) runs: Vec<Run>,
    pub(crate) memory: Memory,
    timer: Timer,
    pub(crate) record: Option<usize>,
    apids: Vec<u16>,
    /// That of the last packet that was walked.
    course: Course,
    pub(crate) shortcuts: Shortcuts,
    /// The one that the packet in hand took.
    taken: Option<usize>,
    /// By run, how often the packet in hand has had it.
    turns: Vec<u32>,
}

/// What a walk found.
#[derive(Clone, Debug)]
pub(crate) struct Course {
    fit: Result<Fit, Skip>,
    pub hits: Vec<Hit>,
    /// Whether the packet would have had wanted fields.
    is_needed: bool,
}

/// How a packet fits a layout.
#[derive(Clone, Copy, Debug)]
struct Fit {
    container: ContainerId,
    /// Whether it has as many bytes as the layout, or the size of that is not known.
    is_exact: bool,
    doubted: bool,
}

impl Decoder {
    pub(crate) fn new(
        database: Arc<Database>,
        roots: Vec<Node>,
        runs: Vec<Run>,
        memory: Memory,
        timer: Timer,
        record: Option<usize>,
        apids: Vec<u16>,
    ) -> Self {
        Self {
            database,
            roots,
            turns: vec![0; runs.len()],
            runs,
            memory,
            timer,
            record,
            apids,
            course: Course { fit: Err(Skip::Unknown), hits: Vec::new(), is_needed: true },
            shortcuts: Shortcuts::default(),
            taken: None,
        }
    }

    /// Whether its times count from 1970.
    pub fn has_dates(&self) -> bool {
        self.timer.dated
    }

    /// Whether it knows where to look for a packet's time.
    pub fn has_times(&self) -> bool {
        self.timer.is_known()
    }

    /// What to tell a user whose packets have no time.
    pub fn time_advice(&self) -> String {
        self.timer.advice()
    }

    /// What to tell a user about the time that was chosen.
    pub fn time_note(&self) -> Option<&str> {
        self.timer.note.as_deref()
    }

    /// Decodes the packet at `offset` in its stream. If it gives nothing, the account says why.
    #[inline]
    pub fn decode<'a>(&'a mut self, packet: &'a [u8], offset: u64, account: &mut Account) -> Option<Decoded<'a>> {
        let header = packet.first_chunk::<4>().filter(|_| self.record.is_none());
        let words = header.map(|it| (u16::from_be_bytes([it[0], it[1]]), u16::from_be_bytes([it[2], it[3]])));
        let apid = words.map(|(id, _)| id & IDLE);
        if apid == Some(IDLE) {
            account.idle += 1;
            return None;
        }
        account.packets += 1;
        self.memory.journal.clear();
        let key = (apid.unwrap_or(0), packet.len() as u32);
        let taken = self.shortcuts.take(key, packet, &mut self.memory);
        self.taken = taken.map_err(|learns| self.follow(packet, learns.then_some(key))).ok();
        let shortcut = self.taken.map(|index| &self.shortcuts.all[index]);
        let (course, timer) = shortcut.map_or((&self.course, None), |it| (&it.course, it.timer.as_ref()));
        if !self.apids.is_empty() && !apid.is_some_and(|apid| self.apids.contains(&apid)) {
            account.passed_over += 1;
            return None;
        }
        if let Some((id, sequence)) = words {
            account.follow(id, sequence, offset);
        }
        let skip = match course.fit {
            Err(ref skip) => skip.clone(),
            Ok(Fit { container, is_exact, doubted }) => {
                match timer.unwrap_or(&self.timer).time(packet, account.packets - 1, &self.memory) {
                    Err(problem) => Skip::Unsupported(problem),
                    Ok(time) => {
                        if doubted || !is_exact {
                            account.note(if doubted { Remark::Doubted } else { Remark::Long }, apid, offset);
                        }
                        account.decoded += 1;
                        return Some(Decoded { container, time, packet, hits: &course.hits, decoder: self });
                    }
                }
            }
        };
        account.skip(skip, course.is_needed, apid, offset);
        None
    }

    /// The first packet of the chunk has just been decoded. Decodes some of those after it, whose fields are in the
    /// same places, and appends their times. Gives those places.
    pub(crate) fn repeat(&mut self, chunk: Chunk, account: &mut Account, times: &mut Vec<i64>) -> &[Hit] {
        let Some(shortcut) = self.taken.map(|index| &self.shortcuts.all[index]) else { return &[] };
        if let Ok(Fit { is_exact: true, doubted: false, .. }) = shortcut.course.fit {
            shortcut.repeat(chunk, self.record.is_none(), &mut self.memory, account, times);
        }
        &shortcut.course.hits
    }

    /// Walks a packet, and makes a shortcut of that if there is a key for it.
    fn follow(&mut self, packet: &[u8], key: Option<Key>) {
        self.memory.looks = key.map(|_| Default::default());
        self.course.fit = self.fit(packet);
        let Self { course, turns, runs, memory, .. } = self;
        if course.fit.is_err() {
            memory.undo(0);
        }
        course.hits.iter().for_each(|hit| turns[hit.run] = 0);
        for hit in course.hits.iter_mut().filter(|hit| runs[hit.run].repeated) {
            hit.element = Some(turns[hit.run]);
            turns[hit.run] += 1;
        }
        if let Some((key, looks)) = key.zip(memory.looks.take()) {
            self.shortcuts.add(key, Shortcut::new(packet, looks.into_inner(), course, memory, &self.timer));
        }
    }

    /// Of several roots, the one whose restrictions the packet meets, or else the one whose size it has.
    fn fit(&mut self, packet: &[u8]) -> Result<Fit, Skip> {
        if self.roots.len() == 1 {
            return self.fit_root(0, packet);
        }
        let fits: Vec<_> = (0..self.roots.len()).map(|root| self.fit_root(root, packet)).collect();
        let rank =
            |root: usize| fits[root].as_ref().ok().map(|it| (it.container != self.roots[root].container, it.is_exact));
        let best = (0..fits.len()).filter_map(rank).max().filter(|&best| best != (false, false));
        let mut tied = (0..fits.len()).filter(|&root| best.is_some() && rank(root) == best);
        match (tied.next(), tied.next()) {
            (Some(root), None) => self.fit_root(root, packet),
            (Some(first), Some(second)) => {
                let [a, b] = [first, second].map(|root| &self.database[self.roots[root].container]);
                let message = format!("`{}` and `{}` both fit; choose with --container", a.name, b.name);
                Err(Skip::Unsupported(Problem::new(b.line, message)))
            }
            _ => Err(fits.into_iter().filter_map(Result::err).find(|it| *it != Skip::Unknown).unwrap_or(Skip::Unknown)),
        }
    }

    /// An initial value is only the database's guess at how a mission is set up, so an exact fit can overrule it.
    fn fit_root(&mut self, root: usize, packet: &[u8]) -> Result<Fit, Skip> {
        let (fit, used_initial) = self.walk(root, packet, false);
        if !used_initial || fit.as_ref().is_ok_and(|fit| fit.is_exact) {
            return fit;
        }
        let other = self.walk(root, packet, true).0.ok().filter(|fit| fit.is_exact);
        other.map_or_else(|| self.walk(root, packet, false).0, Ok)
    }

    fn walk(&mut self, root: usize, packet: &[u8], doubted: bool) -> (Result<Fit, Skip>, bool) {
        self.memory.undo(0);
        self.course.hits.clear();
        let mut walk = Walk {
            packet,
            runs: &self.runs,
            memory: &mut self.memory,
            hits: &mut self.course.hits,
            cursor: Cursor::default(),
            doubt_initial: doubted,
            used_initial: false,
            is_needed: true,
            fuel: 32 * packet.len(),
        };
        let found = walk.node(&self.roots[root]);
        self.course.is_needed = walk.is_needed;
        let is_exact = walk.size().is_none_or(|bits| bits.div_ceil(8) == packet.len());
        (found.map(|container| Fit { container, is_exact, doubted }), walk.used_initial)
    }
}
