//! Where the time is, from what a user says or from the usual names.

use adp_xtce::{ByteOrder, Database, Form, Format, Kind, ParameterId};

use super::{Addend, HOW, Place};
use crate::bits::Numeric;
use crate::tick::{EPOCH_1958, Tick, epoch};
use crate::{Catalogue, Error, codec, names};

// The usual names in secondary headers, in lower case and without underscores.
const COARSE: &[&str] = &["shcoarse", "coarsetime", "timecoarse", "cuccoarse", "sclkcoarse", "ccsdsseconds"];
const FINE: &[&str] = &["shfine", "finetime", "timefine", "cucfine", "sclkfine", "ccsdssubsecs", "ccsdssubseconds"];
const DAYS: &[&str] = &["doy", "day", "days", "cdsday", "cdsdays"];
const MILLISECONDS: &[&str] = &["msec", "msofday", "cdsms", "cdsmsec", "millisecondsofday"];
const MICROSECONDS: &[&str] = &["usec", "usofms", "cdsus", "cdsusec"];

/// `cuc4.2` or `cds2.2`, with sizes in bytes, and perhaps `@` and the byte at which it starts.
pub(super) fn code(text: &str) -> Option<(Place, Option<i128>)> {
    let (code, start) = text.split_once('@').unwrap_or((text, "6"));
    let (kind, sizes) = code.split_at_checked(3)?;
    let (first, second) = sizes.split_once('.').unwrap_or((sizes, "0"));
    let first = if first.is_empty() && kind == "cds" { 2 } else { first.parse::<u32>().ok()? };
    let (second, mut end) = (second.parse::<u32>().ok()?, 8 * usize::from(start.parse::<u16>().ok()?));
    let (parts, epoch) = match (kind, first, second) {
        ("cuc", 1..=7, 0..=8) => (vec![(8 * first, Tick::new(1.0)), (8 * second, Tick::fraction(8 * second))], None),
        ("cds", 2 | 3, 0 | 2 | 4) => {
            let last = (8 * second, Tick::new(if second == 2 { 1e-6 } else { 1e-12 }));
            (vec![(8 * first, Tick::new(86_400.0)), (32, Tick::new(1e-3)), last], Some(EPOCH_1958))
        }
        _ => return None,
    };
    let parts = parts.into_iter().filter(|part| part.0 > 0).map(|(bits, tick)| {
        end += bits as usize;
        (end - bits as usize, Numeric { bits, format: Format::Unsigned, order: ByteOrder::Big, reversed: false }, tick)
    });
    Some((Place::Code(parts.collect()), epoch))
}

pub(super) fn named(catalogue: &Catalogue, text: &str, unit: Option<Tick>) -> Result<Vec<Addend>, Error> {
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

pub(super) fn usual(catalogue: &Catalogue, unit: Option<Tick>, note: &mut Option<String>) -> (Place, Option<i128>) {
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

pub(super) fn own_epoch(database: &Database, parameter: ParameterId) -> Option<i128> {
    let time = |id| if let Ok(Kind::AbsoluteTime(time)) = &database.type_of(id).ok()?.kind { Some(time) } else { None };
    let chain = std::iter::successors(time(parameter), |own| time(own.after?.parameter));
    epoch(chain.take(adp_xtce::MAX_DEPTH).last()?.epoch.as_deref()?)
}
