//! The time of a packet.

use adp_xtce::{Database, Form, Kind, Number, ParameterId, Part, Reference};

use crate::memory::{Memory, Within};
use crate::tick::{EPOCH_1958, Tick, epoch};
use crate::{Catalogue, Error, Value, bits, codec, names};

const HOW: &str = "say where it is with --packet-time: fields such as SECONDS+SUBSECONDS:1/65536, a code such as cuc4.2 \
    or cds, or `index` to number the packets";
// The usual names in secondary headers, in lower case and without underscores.
const COARSE: &[&str] = &["shcoarse", "coarsetime", "timecoarse", "cuccoarse", "sclkcoarse", "ccsdsseconds"];
const FINE: &[&str] = &["shfine", "finetime", "timefine", "cucfine", "sclkfine", "ccsdssubsecs", "ccsdssubseconds"];
const DAYS: &[&str] = &["doy", "day", "days", "cdsday", "cdsdays"];
const MILLISECONDS: &[&str] = &["msec", "msofday", "cdsms", "cdsmsec", "millisecondsofday"];
const MICROSECONDS: &[&str] = &["usec", "usofms", "cdsus", "cdsusec"];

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
    /// The first bit, and the bits and the tick of each part.
    Code(usize, Vec<(u32, Tick)>),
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

    /// The time of the packet that has just been walked.
    #[inline]
    pub fn time(&self, packet: &[u8], index: u64, memory: &Memory) -> Part<Option<i64>> {
        let mut sum = Some(self.shift);
        let mut add = |part: Option<i128>| sum = sum.zip(part).map(|(sum, part)| sum.saturating_add(part));
        match &self.place {
            Place::Index(tick) => add(tick.nanoseconds(Number::Int(index.into()))),
            Place::Code(start, parts) => {
                let mut at = *start;
                for &(size, tick) in parts {
                    let count = Number::Int(bits::read(packet, at, size).into());
                    at += size as usize;
                    add(tick.nanoseconds(count).filter(|_| at <= packet.len() * 8));
                }
            }
            Place::Fields(addends) => {
                for addend in addends {
                    let found =
                        memory.journal.iter().find_map(|set| addend.binary_search_by_key(&set.0, |it| it.0).ok());
                    let Some((parameter, tick)) = found.map(|found| addend[found]) else { return Ok(None) };
                    let value =
                        memory.value(Reference { parameter, calibrated: true, instance: 0 }, Within::default())?;
                    add(match *value {
                        Value::Time(time, _) => Some(time),
                        _ => tick.zip(value.number()).and_then(|(tick, count)| tick.nanoseconds(count)),
                    });
                }
            }
            Place::Unknown(_) => add(None),
        }
        Ok(sum.and_then(|sum| sum.try_into().ok()).filter(|time: &i64| (i64::MIN + 1..i64::MAX).contains(time)))
    }
}

/// `cuc4.2` or `cds2.2`, with sizes in bytes, and perhaps `@` and the byte at which it starts.
fn code(text: &str) -> Option<(Place, Option<i128>)> {
    let (code, start) = text.split_once('@').unwrap_or((text, "6"));
    let (kind, sizes) = code.split_at_checked(3)?;
    let (first, second) = sizes.split_once('.').unwrap_or((sizes, "0"));
    let first = if first.is_empty() && kind == "cds" { 2 } else { first.parse::<u32>().ok()? };
    let (second, start) = (second.parse::<u32>().ok()?, 8 * usize::from(start.parse::<u16>().ok()?));
    let (mut parts, epoch) = match (kind, first, second) {
        ("cuc", 1..=7, 0..=8) => (vec![(8 * first, Tick::new(1.0)), (8 * second, Tick::fraction(8 * second))], None),
        ("cds", 2 | 3, 0 | 2 | 4) => {
            let last = (8 * second, Tick::new(if second == 2 { 1e-6 } else { 1e-12 }));
            (vec![(8 * first, Tick::new(86_400.0)), (32, Tick::new(1e-3)), last], Some(EPOCH_1958))
        }
        _ => return None,
    };
    parts.retain(|part| part.0 > 0);
    Some((Place::Code(start, parts), epoch))
}

fn named(catalogue: &Catalogue, text: &str, unit: Option<Tick>) -> Result<Vec<Addend>, Error> {
    let database = &*catalogue.database;
    let addend = |(position, part): (usize, &str)| {
        let (name, stated) = part.rsplit_once(':').map_or((part, None), |(name, unit)| (name, Some(unit.trim())));
        let mut found = catalogue.index.find(name.trim());
        if found.is_empty() {
            found = called(catalogue, &[&plain(name)]);
        }
        found.retain(|&it| catalogue.survey.carried[it.0].once);
        if found.is_empty() {
            return Err(Error::Usage(format!("no packet has a field `{name}` for its time; {HOW}")));
        }
        let tick = |parameter| {
            let ty = database.type_of(parameter)?;
            let own = ty.unit().and_then(|unit| Tick::named(&unit));
            let tick = match stated {
                _ if matches!(ty.kind, Ok(Kind::AbsoluteTime(_) | Kind::RelativeTime(_))) => {
                    return Ok((parameter, None));
                }
                Some("fine") => size(database, parameter).map(Tick::fraction),
                Some(unit) => Tick::named(unit),
                None if position == 0 => unit.or(own).or(ty.units.is_empty().then(|| Tick::new(1.0))),
                None => own,
            };
            let units = format!("say what `{name}` counts: {name}:ms (or d, s, us, ns), {name}:1/256 or {name}:fine");
            Ok((parameter, Some(tick.ok_or(Error::Usage(units))?)))
        };
        found.into_iter().map(tick).collect()
    };
    text.split('+').enumerate().map(addend).collect()
}

fn usual(catalogue: &Catalogue, unit: Option<Tick>, note: &mut Option<String>) -> (Place, Option<i128>) {
    let database = &*catalogue.database;
    let sized = |names, sizes: &[u32], seconds| -> Addend {
        let fits = |&it: &ParameterId| size(database, it).is_some_and(|bits| sizes.contains(&bits));
        called(catalogue, names).into_iter().filter(fits).map(|it| (it, Some(Tick::new(seconds)))).collect()
    };
    let time = |id: ParameterId| match &database.type_of(id).ok()?.kind {
        Ok(Kind::AbsoluteTime(time)) if catalogue.survey.carried[id.0].once => Some(time),
        _ => None,
    };
    let mut typed: Vec<_> = (0..database.parameters.len()).map(ParameterId).filter(|&id| time(id).is_some()).collect();
    // A time that is an offset from another has that one in it.
    let bases: Vec<_> = typed.iter().filter_map(|&id| Some(time(id)?.after?.parameter)).collect();
    typed.retain(|id| !bases.contains(id));
    let in_header: Vec<_> = typed.iter().copied().filter(|id| catalogue.survey.carried[id.0].shared).collect();
    let mut coarse = called(catalogue, COARSE);
    coarse.retain(|&id| time(id).is_none());
    let mut cds = vec![sized(DAYS, &[16, 24], 86_400.0), sized(MILLISECONDS, &[32], 1e-3)];

    let only = |id| (Place::Fields(vec![vec![(id, None)]]), None);
    match (&in_header[..], &typed[..]) {
        (&[id], _) => only(id),
        _ if !coarse.is_empty() => {
            *note = called(catalogue, FINE).first().map(|&fine| {
                let (coarse, fine) = (&database[coarse[0]].name, &database[fine].name);
                format!(
                    "times are whole seconds, since missions differ in what `{fine}` counts; to use it, give \
                     --packet-time {coarse}+{fine}:ms, or :us, or :fine for a binary fraction"
                )
            });
            (Place::Fields(vec![coarse.into_iter().map(|id| (id, unit.or(Some(Tick::new(1.0))))).collect()]), None)
        }
        _ if cds.iter().all(|addend| !addend.is_empty()) => {
            cds.extend(Some(sized(MICROSECONDS, &[16], 1e-6)).filter(|addend| !addend.is_empty()));
            (Place::Fields(cds), Some(EPOCH_1958))
        }
        (_, &[id]) => only(id),
        (_, []) => (Place::Unknown("the database does not say which field is a packet's time".into()), None),
        (_, many) => {
            let list = names::some(many.iter().map(|&id| database[id].label()));
            (Place::Unknown(format!("a packet's time could be any of {list}")), None)
        }
    }
}

/// The last part of a name, without its case and its underscores.
fn plain(name: &str) -> String {
    name.rsplit('.').next().unwrap_or(name).trim().replace('_', "").to_lowercase()
}

fn called(catalogue: &Catalogue, names: &[&str]) -> Vec<ParameterId> {
    let carried = (0..catalogue.database.parameters.len()).filter(|&id| catalogue.survey.carried[id].once);
    carried.map(ParameterId).filter(|&id| names.contains(&&*plain(&catalogue.database[id].name))).collect()
}

fn size(database: &Database, parameter: ParameterId) -> Option<u32> {
    let form = &codec::encoding(database.type_of(parameter).ok()?).ok()?.form;
    if let Form::Number(bits, _) = form { Some(*bits) } else { None }
}

fn own_epoch(database: &Database, parameter: ParameterId) -> Option<i128> {
    let time = |id| if let Ok(Kind::AbsoluteTime(time)) = &database.type_of(id).ok()?.kind { Some(time) } else { None };
    let chain = std::iter::successors(time(parameter), |own| time(own.after?.parameter));
    epoch(chain.take(adp_xtce::MAX_DEPTH).last()?.epoch.as_deref()?)
}
