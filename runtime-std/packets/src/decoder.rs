//! One packet at a time.

use std::sync::Arc;

use adp_xtce::{ContainerId, Database, Part, Problem};

use crate::account::{IDLE, Remark};
use crate::layout::{Node, Run};
use crate::memory::Memory;
use crate::time::Timer;
use crate::walk::{Cursor, Hit, Walk};
use crate::{Account, Field, Skip, Value};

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
    hits: Vec<Hit>,
    /// By run, how often the packet in hand has had it.
    turns: Vec<u32>,
    /// Whether the packet in hand would have had wanted fields.
    is_needed: bool,
}

/// A packet whose wanted fields have been found.
#[derive(Clone, Copy, Debug)]
pub struct Decoded<'a> {
    /// The container that describes it.
    pub container: ContainerId,
    /// Its time in nanoseconds, if it has one.
    pub time: Option<i64>,
    pub(crate) packet: &'a [u8],
    pub(crate) hits: &'a [Hit],
    pub(crate) decoder: &'a Decoder,
}

/// How a packet fits a layout.
#[derive(Clone, Copy)]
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
            hits: Vec::new(),
            is_needed: true,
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
        let fit = self.fit(packet);
        if fit.is_err() {
            self.memory.undo(0);
        }
        if !self.apids.is_empty() && !apid.is_some_and(|apid| self.apids.contains(&apid)) {
            account.passed_over += 1;
            return None;
        }
        if let Some((id, sequence)) = words {
            account.follow(id, sequence, offset);
        }
        let time =
            |fit| Ok((fit, self.timer.time(packet, account.packets - 1, &self.memory).map_err(Skip::Unsupported)?));
        let remark = match fit.and_then(time) {
            Ok((Fit { container, is_exact, doubted }, time)) => {
                if doubted || !is_exact {
                    account.note(if doubted { Remark::Doubted } else { Remark::Long }, apid, offset);
                }
                account.decoded += 1;
                self.number_turns();
                return Some(Decoded { container, time, packet, hits: &self.hits, decoder: self });
            }
            Err(Skip::Unknown) => Remark::Unknown,
            Err(Skip::Short) => Remark::Short,
            Err(Skip::Malformed) => Remark::Malformed,
            Err(Skip::Unsupported(problem)) => {
                account.problem.get_or_insert((problem, offset));
                Remark::Unsupported
            }
        };
        account.lost += u64::from(self.is_needed && remark != Remark::Unknown);
        account.note(remark, apid, offset);
        None
    }

    fn number_turns(&mut self) {
        self.hits.iter().for_each(|hit| self.turns[hit.run] = 0);
        for hit in self.hits.iter_mut().filter(|hit| self.runs[hit.run].repeated) {
            hit.element = Some(self.turns[hit.run]);
            self.turns[hit.run] += 1;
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
        self.hits.clear();
        let mut walk = Walk {
            packet,
            runs: &self.runs,
            memory: &mut self.memory,
            hits: &mut self.hits,
            cursor: Cursor::default(),
            doubt_initial: doubted,
            used_initial: false,
            is_needed: true,
            fuel: 32 * packet.len(),
        };
        let found = walk.node(&self.roots[root]);
        self.is_needed = walk.is_needed;
        let is_exact = walk.size().is_none_or(|bits| bits.div_ceil(8) == packet.len());
        (found.map(|container| Fit { container, is_exact, doubted }), walk.used_initial)
    }
}

impl Decoded<'_> {
    /// Each wanted field that it has, with its raw value, in the packet's order. A field may come twice.
    pub fn fields(&self) -> impl Iterator<Item = (Field, Part<Value>)> {
        self.hits.iter().flat_map(move |hit| {
            self.decoder.runs[hit.run].wanted.iter().map(move |place| {
                let codec = self.decoder.memory.codec(place.parameter);
                let raw = codec.map(|it| it.raw(self.packet, hit.start + place.offset, place.bits.unwrap_or(hit.bits)));
                (Field { parameter: place.parameter, element: hit.element }, raw)
            })
        })
    }

    /// The calibrated value of one of its fields.
    pub fn calibrated(&self, field: Field, raw: &Value) -> Part<Value> {
        self.decoder.memory.meant(field.parameter, raw, 0)
    }

    /// Whether one of its fields is in its valid range, and meets its validity condition.
    pub fn is_valid(&self, field: Field, raw: &Value) -> Part<bool> {
        self.decoder.memory.is_valid(field.parameter, raw)
    }

    /// Whether it has any wanted field.
    pub fn is_wanted(&self) -> bool {
        !self.hits.is_empty()
    }

    /// Counts it as left out for want of a time.
    pub fn lacks_time(&self, offset: u64, account: &mut Account) {
        let apid = self.decoder.record.is_none().then(|| crate::bits::read(self.packet, 5, 11) as u16);
        account.note(Remark::NoTime, apid, offset);
    }
}
