//! The two policies, made ready to be laid side by side.

use std::borrow::Cow;
use std::cell::OnceCell;

use adp_doc::Words;
use adp_program::canon::{Keys, type_text};
use adp_program::{Channel, Parts, Program, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Version;

/// One of the two.
pub(crate) struct Side<'a> {
    pub version: Version<'a>,
    pub words: Words<'a>,
    /// Its program, in which a channel has its name in the new policy if both get the same samples, and else no such name.
    pub program: Cow<'a, Program>,
    pub keys: Keys,
    bare: OnceCell<Option<Program>>,
}

impl<'a> Side<'a> {
    pub fn new(version: Version<'a>, program: Cow<'a, Program>) -> Self {
        Self { version, words: Words::new(version.program), program, keys: Keys::default(), bare: OnceCell::new() }
    }

    /// Its program for proofs, which is never run. Without responses, no monitor brings its rivals into a cone.
    pub fn bare(&self) -> Option<&Program> {
        let make = || {
            let mut parts = Parts::clone(&self.program);
            (parts.commands, parts.claims) = Default::default();
            parts.monitors.iter_mut().for_each(|own| own.calls.clear());
            Program::new(parts).ok()
        };
        self.bare.get_or_init(make).as_ref()
    }
}

/// For each old channel, the new one that it has become: by its name, or else by its name in the telemetry.
pub(crate) fn channel_pairs(old: &Program, new: &Program) -> Vec<Option<usize>> {
    let named: FxHashMap<_, _> = new.channels.iter().enumerate().map(|(index, own)| (&own.name, index)).collect();
    let mut pairs: Vec<_> = old.channels.iter().map(|own| named.get(&own.name).copied()).collect();
    let taken: FxHashSet<_> = pairs.iter().flatten().copied().collect();
    let free = new.channels.iter().enumerate().filter(|(index, _)| !taken.contains(index));
    let mut free: FxHashMap<_, _> = free.map(|(index, own)| (own.column(), index)).collect();
    for (pair, own) in pairs.iter_mut().zip(&old.channels).filter(|(pair, _)| pair.is_none()) {
        *pair = free.remove(own.column());
    }
    pairs
}

/// Whether two channels are read from the same cells, as the same numbers.
pub(crate) fn are_twins([old, new]: [&Program; 2], a: &Channel, b: &Channel) -> bool {
    let labels = |program, own: &Channel| {
        let reading = own.reading.as_ref().filter(|it| own.raw.is_some() && matches!(it.ty, Type::Enum(_)));
        reading.map(|it| type_text(program, &it.ty))
    };
    (a.column(), a.radix, a.ty.kind()) == (b.column(), b.radix, b.ty.kind())
        && labels(old, a).zip(labels(new, b)).is_none_or(|(a, b)| a == b)
}

/// The old program, or one that is like it but for its traces, with its channels named as [`Side::program`] says.
pub(crate) fn aligned<'a>(
    old: &'a Program,
    new: &Program,
    pairs: &[Option<usize>],
) -> Result<Cow<'a, Program>, String> {
    let name = |(own, pair): (&Channel, &Option<usize>)| match pair.map(|index| &new.channels[index]) {
        Some(other) if are_twins([old, new], own, other) => Some(other.name.clone()).filter(|name| *name != own.name),
        Some(_) => Some(format!("{} as it was", own.name)),
        None => None,
    };
    let names: Vec<_> = old.channels.iter().zip(pairs).map(name).collect();
    if names.iter().all(Option::is_none) {
        return Ok(Cow::Borrowed(old));
    }
    let mut parts = Parts::clone(old);
    for (own, name) in parts.channels.iter_mut().zip(names).filter_map(|(own, name)| Some((own, name?))) {
        (own.from, own.name) = (Some(own.column().into()), name);
    }
    Program::new(parts).map(Cow::Owned).map_err(|error| error.to_string())
}
