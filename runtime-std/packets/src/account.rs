//! What became of the packets of a stream. Nothing is dropped without being counted here.

use std::collections::BTreeMap;

use adp_xtce::Problem;

use crate::{Error, Skip};

pub const IDLE: u16 = 0x7ff;
const COUNTS: u16 = 1 << 14;
/// The most APIDs that a sentence names.
const MAX_NAMED: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Unknown,
    Short,
    Malformed,
    Unsupported,
    NoTime,
    Long,
    Doubted,
    Gap,
    Repeat,
}

/// Counts, by APID, with the byte offset of the first of each.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// All whole packets, idle ones aside.
    pub packets: u64,
    /// Those that were decoded.
    pub decoded: u64,
    /// Those of other APIDs than the ones asked for.
    pub passed_over: u64,
    /// Those that have a container with wanted fields, and do not fit it.
    pub(crate) lost: u64,
    pub(crate) idle: u64,
    pub(crate) cut_off: Option<(u64, usize)>,
    /// The first thing in the database that stopped a packet, and the offset of that packet.
    pub(crate) problem: Option<(Problem, u64)>,
    missing: u64,
    remarks: BTreeMap<Remark, BTreeMap<Option<u16>, (u64, u64)>>,
    /// By type and APID.
    last_counts: Vec<Option<u16>>,
}

impl Account {
    #[cold]
    pub(crate) fn note(&mut self, remark: Remark, apid: Option<u16>, offset: u64) {
        self.remarks.entry(remark).or_default().entry(apid).or_insert((0, offset)).0 += 1;
    }

    /// Counts a packet that was not decoded. It `is_needed` if it would have had wanted fields.
    pub(crate) fn skip(&mut self, skip: Skip, is_needed: bool, apid: Option<u16>, offset: u64) {
        let remark = match skip {
            Skip::Unknown => Remark::Unknown,
            Skip::Short => Remark::Short,
            Skip::Malformed => Remark::Malformed,
            Skip::Unsupported(problem) => {
                self.problem.get_or_insert((problem, offset));
                Remark::Unsupported
            }
        };
        self.lost += u64::from(is_needed && remark != Remark::Unknown);
        self.note(remark, apid, offset);
    }

    /// Follows the sequence count of a packet whose header starts with these two words.
    #[inline]
    pub(crate) fn follow(&mut self, id: u16, sequence: u16, offset: u64) {
        self.last_counts.resize(1 << 12, None);
        let (apid, count) = (id & IDLE, sequence % COUNTS);
        let Some(last) = self.last_counts[usize::from(apid | id >> 1 & 0x800)].replace(count) else { return };
        match count.wrapping_sub(last) % COUNTS {
            1 => {}
            step @ 2..0x2000 => {
                self.missing += u64::from(step - 1);
                self.note(Remark::Gap, Some(apid), offset);
            }
            _ => self.note(Remark::Repeat, Some(apid), offset),
        }
    }

    fn total(&self, remark: Remark) -> u64 {
        self.remarks.get(&remark).map_or(0, |apids| apids.values().map(|tally| tally.0).sum())
    }

    /// An error if so little was decoded that the results say nothing about the stream.
    pub fn verdict(&self) -> Result<(), Error> {
        let what = match self.lost {
            _ if self.packets == 0 => "there is no whole packet in it",
            _ if self.packets == self.passed_over => "no packet has an APID that was asked for",
            _ if self.decoded == 0 => "no packet fits the database",
            lost if lost > self.decoded => "most packets do not fit their containers",
            _ => return Ok(()),
        };
        let advice =
            "--packet-prefix passes over bytes before each packet, and --container reads records without a header";
        let advice = (self.passed_over == 0 && self.decoded == 0).then(|| advice.to_owned());
        let lines: Vec<_> = [what.to_owned()].into_iter().chain(self.sentences()).chain(advice).collect();
        Err(Error::Usage(lines.join("\n  - ")))
    }

    /// An error if a packet needed something in the database that is wrong or not supported.
    pub fn check(&self) -> Result<(), Error> {
        let Some((Problem { line, message }, offset)) = &self.problem else { return Ok(()) };
        Err(Problem::new(*line, format!("{message}; the packet at byte {offset} needs this")).into())
    }

    /// For an endless stream: gives how many packets have not been used, and the sentences, and forgets both.
    pub fn take_news(&mut self) -> (u64, Vec<String>) {
        let unused = [Remark::Short, Remark::Malformed, Remark::Unsupported, Remark::NoTime, Remark::Unknown];
        let unused = unused.map(|it| self.total(it)).iter().sum::<u64>() + u64::from(self.cut_off.is_some());
        self.idle = 0;
        let sentences = self.sentences();
        *self = Self { last_counts: std::mem::take(&mut self.last_counts), ..Self::default() };
        (unused, sentences)
    }

    /// A sentence for each thing that a user should know.
    pub fn sentences(&self) -> Vec<String> {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let remarks = self.remarks.iter().map(|(&remark, apids)| {
            let packets = counted(self.total(remark), "packet");
            let what = match remark {
                Remark::Unknown => format!("{packets} not used: unknown to the database"),
                Remark::Short => format!("{packets} not used: shorter than the container"),
                Remark::Malformed => format!("{packets} not used: a size, count or position is impossible or unknown"),
                Remark::Unsupported => format!("{packets} not used: the container cannot be followed"),
                Remark::NoTime => format!("{packets} not used: no time, or one more than 292 years from zero"),
                Remark::Long => format!("{packets} longer than the container, whose extra bytes were not read"),
                Remark::Doubted => format!(
                    "{packets} fitted only without the entries that an `initialValue` includes; --set gives another value"
                ),
                Remark::Gap => {
                    format!("{}, {} missing", counted(self.total(remark), "sequence gap"), counted(self.missing, "packet"))
                }
                Remark::Repeat => format!("{packets} with a sequence count that repeats or goes back"),
            };
            let places = apids.iter().take(MAX_NAMED).map(|(apid, &(count, offset))| {
                let apid = apid.map(|apid| format!("APID {apid}: ")).unwrap_or_default();
                format!("{apid}{count} {} byte {offset}", if count == 1 { "at" } else { "from" })
            });
            let more = (apids.len() > MAX_NAMED).then(|| format!("and {} more", apids.len() - MAX_NAMED));
            format!("{what} ({})", places.chain(more).collect::<Vec<_>>().join("; "))
        });
        let idle = (self.idle > 0).then(|| format!("{} passed over", counted(self.idle, "idle packet")));
        let cut_off = self.cut_off.map(|(offset, length)| {
            format!(
                "the last packet is cut off, and was not used ({} from byte {offset})",
                counted(length as u64, "byte")
            )
        });
        remarks.chain(idle).chain(cut_off).collect()
    }
}
