//! The time of a packet.

mod find;

use adp_xtce::{Number, ParameterId, Part, Reference};

use self::find::{code, named, own_epoch, usual};
use crate::bits::Numeric;
use crate::codec::Meaning;
use crate::memory::{Memory, Within};
use crate::tick::Tick;
use crate::{Catalogue, Error, Value};

const HOW: &str = "say where it is with --packet-time: fields such as SECONDS+SUBSECONDS:1/65536, a code such as cuc4.2 \
    or cds, or `index` to number the packets";

/// What a user can say about the time.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// Where it is: `index`, `cuc4.2`, `cds`, or fields such as `SECONDS+SUBSECONDS:1/65536`.
    pub place: Option<String>,
    /// The nanoseconds in a count of the first field, or of the index.
    pub unit: Option<u64>,
    /// What it counts from, if not what the database or the time code says.
    pub origin: Option<Origin>,
}

/// What times count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A start of their own.
    Relative,
    /// So many nanoseconds from 1970.
    At(i128),
}

/// One addend of the time. Each kind of packet may have a parameter of its own for it, so they are sorted.
type Addend = Vec<(ParameterId, Option<Tick>)>;

#[derive(Clone, Debug)]
enum Place {
    Index(Tick),
    /// The first bit, the form and the tick of each part, which is unsigned.
    Code(Vec<(usize, Numeric, Tick)>),
    /// A parameter without a tick has a time type.
    Fields(Vec<Addend>),
    /// Why it is not known.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Timer {
    place: Place,
    shift: i128,
    pub dated: bool,
    pub note: Option<String>,
}

impl Timer {
    pub fn new(catalogue: &Catalogue, timing: &Timing) -> Result<Self, Error> {
        let unit = timing.unit.map(|unit| Tick::new(unit as f64 / 1e9));
        let mut note = None;
        let (place, usual) = match timing.place.as_deref() {
            Some("index") => (Place::Index(unit.unwrap_or(Tick::new(1.0))), None),
            Some(text) if let Some(code) = code(text) => code,
            Some(text) => (Place::Fields(named(catalogue, text, unit)?), None),
            None => usual(catalogue, unit, &mut note),
        };
        // The values of time types already count from 1970.
        let built_in = match &place {
            Place::Fields(addends) if addends[0][0].1.is_none() => own_epoch(&catalogue.database, addends[0][0].0),
            _ => None,
        };
        let start = match timing.origin {
            Some(Origin::Relative) => None,
            Some(Origin::At(start)) => Some(start),
            None => usual.or(built_in),
        };
        Ok(Self { place, shift: start.unwrap_or(0) - built_in.unwrap_or(0), dated: start.is_some(), note })
    }

    pub fn reads(&self) -> impl Iterator<Item = ParameterId> {
        let addends = if let Place::Fields(addends) = &self.place { &addends[..] } else { &[] };
        addends.iter().flatten().map(|field| field.0)
    }

    /// Why packets have no time, and what to do.
    pub fn advice(&self) -> String {
        match &self.place {
            Place::Unknown(cause) => format!("{cause}; {HOW}"),
            _ => format!("the packets do not hold their time where it was looked for; {HOW}"),
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.place, Place::Unknown(_))
    }

    /// One that needs no memory, for packets laid out like the one that has just been walked.
    pub fn in_place(&self, memory: &Memory) -> Option<Self> {
        let (Place::Fields(addends), mut shift) = (&self.place, self.shift) else { return Some(self.clone()) };
        let part = |addend| {
            let (parameter, tick) = present(addend, memory)?;
            let bits = memory.journal.iter().rfind(|change| change.parameter == parameter)?.bits.as_ref()?;
            let codec = memory.codec(parameter).ok().filter(|codec| codec.curves.is_empty())?;
            let (tick, zero) = match codec.meaning {
                Ok(Meaning::Number) => (tick?, 0),
                Ok(Meaning::Time { tick, zero, after: None, .. }) => (tick, zero),
                _ => return None,
            };
            shift += zero;
            Some((bits.start, codec.unsigned()?.clone(), tick))
        };
        let parts = addends.iter().map(part).collect::<Option<_>>()?;
        Some(Self { place: Place::Code(parts), shift, dated: self.dated, note: None })
    }

    /// The time of the packet that has just been walked.
    #[inline(always)]
    pub fn time(&self, packet: &[u8], index: u64, memory: &Memory) -> Part<Option<i64>> {
        let since = match &self.place {
            Place::Index(tick) => tick.nanoseconds(Number::Int(index.into())),
            Place::Code(parts) => parts.iter().try_fold(0, |sum, (start, numeric, tick)| {
                let is_there = start + numeric.bits as usize <= packet.len() * 8;
                Some(sum + tick.count(numeric.word(packet, *start)).filter(|_| is_there)?)
            }),
            Place::Fields(addends) => sum_of(addends, memory)?,
            Place::Unknown(_) => None,
        };
        let time = since.and_then(|since| since.saturating_add(self.shift).try_into().ok());
        Ok(time.filter(|time| (i64::MIN + 1..i64::MAX).contains(time)))
    }
}

fn sum_of(addends: &[Addend], memory: &Memory) -> Part<Option<i128>> {
    let mut sum = Some(0_i128);
    for addend in addends {
        let Some((parameter, tick)) = present(addend, memory) else { return Ok(None) };
        let value = memory.value(Reference { parameter, calibrated: true, instance: 0 }, Within::default())?;
        let part = match *value {
            Value::Time(time, _) => Some(time),
            _ => tick.zip(value.number()).and_then(|(tick, count)| tick.nanoseconds(count)),
        };
        sum = sum.zip(part).map(|(sum, part)| sum.saturating_add(part));
    }
    Ok(sum)
}

/// The parameter of an addend that the packet in hand has.
fn present(addend: &Addend, memory: &Memory) -> Option<(ParameterId, Option<Tick>)> {
    let mut own = memory.journal.iter().map(|change| addend.binary_search_by_key(&change.parameter, |it| it.0));
    own.find_map(Result::ok).map(|found| addend[found])
}
