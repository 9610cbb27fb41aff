//! Many packets to columns.
//!
//! A walk notes only where each run starts. A field that depends on nothing else is then read for all packets in one
//! loop. Any other is read while its packet is in hand, since its context may change with the next.

use adp_xtce::{ByteOrder, Format, Number, Part, Range};
use rustc_hash::FxHashMap;

use crate::bits::{self, Numeric};
use crate::calibrate::Curve;
use crate::codec::{Codec, Meaning, Wire};
use crate::layout::Place;
use crate::walk::Hit;
use crate::{Account, Chunk, Decoded, Decoder, Field, Value};

/// A column to make.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Its field.
    pub field: Field,
    /// Whether its values are raw or calibrated.
    pub raw: bool,
    /// Whether floats will do.
    pub real: bool,
}

/// The values of a column. One that is outside its valid range is NaN or [`Value::Invalid`].
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    /// Floats.
    Reals(&'a [f64]),
    /// The whole numbers of an enumeration or a boolean, and what gives the value of each.
    Codes(&'a [f64], &'a dyn Fn(f64) -> Value),
    /// Values of any kind.
    Values(&'a [Value]),
}

impl Cells<'_> {
    /// One of them.
    pub fn value(self, index: usize) -> Value {
        match self {
            Self::Reals(reals) => Value::Number(Number::Float(reals[index])),
            Self::Codes(codes, value) => value(codes[index]),
            Self::Values(values) => values[index].clone(),
        }
    }
}

/// Gathers packets as rows.
#[derive(Clone, Debug)]
pub struct Columns {
    requests: Vec<Request>,
    groups: Vec<Group>,
    /// By run, the groups of its elements.
    by_run: Vec<Vec<(Option<u32>, usize)>>,
    /// By column, for those that are read at once.
    gathered: Vec<(Vec<u32>, Vec<Value>)>,
    reals: Vec<f64>,
    /// Whether the last packet had a field that is read at once.
    is_eager: bool,
}

/// The requested fields of one turn of one run.
#[derive(Clone, Debug, Default)]
struct Group {
    deferred: Vec<(usize, usize, Plain)>,
    at_once: Vec<(usize, Place)>,
    rows: Vec<u32>,
    starts: Vec<usize>,
}

/// A number that needs no context.
#[derive(Clone, Debug)]
struct Plain {
    numeric: Numeric,
    curve: Option<Curve>,
    /// Whether it stands for a label.
    is_code: bool,
    /// The valid range, and whether it is of calibrated values.
    valid: Option<(Range, bool)>,
}

impl Columns {
    /// For fields that the decoder was compiled for.
    pub fn new(decoder: &Decoder, requests: &[Request]) -> Self {
        let mut places = FxHashMap::<_, Vec<_>>::default();
        for (index, run) in decoder.runs.iter().enumerate() {
            run.wanted.iter().for_each(|it| places.entry((it.parameter, run.repeated)).or_default().push((index, *it)));
        }
        let (mut groups, mut by_run) = (Vec::new(), vec![Vec::new(); decoder.runs.len()]);
        for (column, &Request { field, raw, real }) in requests.iter().enumerate() {
            let places = places.get(&(field.parameter, field.element.is_some())).map_or(&[][..], Vec::as_slice);
            for &(run, place) in places {
                let own: &mut Vec<(Option<u32>, usize)> = &mut by_run[run];
                let at = own.binary_search_by_key(&field.element, |it| it.0).unwrap_or_else(|at| {
                    own.insert(at, (field.element, groups.len()));
                    groups.push(Group::default());
                    at
                });
                // A field in several places would give its rows out of order.
                let codec = decoder.memory.codec(field.parameter).ok().filter(|_| real && places.len() == 1);
                match codec.and_then(|codec| Plain::new(codec, raw)) {
                    Some(plain) => groups[own[at].1].deferred.push((column, place.offset, plain)),
                    None => groups[own[at].1].at_once.push((column, place)),
                }
            }
        }
        let gathered = vec![Default::default(); requests.len()];
        Self { requests: requests.to_vec(), groups, by_run, gathered, reals: Vec::new(), is_eager: false }
    }

    /// Adds a packet that starts at byte `start` of its chunk. Rows must rise.
    #[inline]
    pub fn push(&mut self, packet: &Decoded, start: usize, row: u32) -> Part<()> {
        self.is_eager = false;
        for hit in packet.hits {
            let Some(group) = group_of(&self.by_run, hit).map(|group| &mut self.groups[group]) else { continue };
            self.is_eager |= !group.at_once.is_empty();
            group.rows.push(row);
            group.starts.push(8 * start + hit.start);
            for (column, place) in &group.at_once {
                let Request { field, raw: wants_raw, .. } = self.requests[*column];
                let codec = packet.decoder.memory.codec(field.parameter)?;
                let raw = codec.raw(packet.packet, hit.start + place.offset, place.bits.unwrap_or(hit.bits));
                let value = match packet.is_valid(field, &raw)? {
                    false => Value::Invalid,
                    true if wants_raw => raw,
                    true => packet.calibrated(field, &raw)?,
                };
                let (rows, values) = &mut self.gathered[*column];
                // Of a field that a packet has twice, the later counts.
                if rows.pop_if(|last| *last == row).is_some() {
                    values.pop();
                }
                rows.push(row);
                values.push(value);
            }
        }
        Ok(())
    }

    /// The first packet of the chunk has just been added, as the last of the rows with these `times`. Decodes and adds
    /// some of those after it, if they are like it, and tells how many.
    #[inline]
    pub fn repeat(
        &mut self,
        decoder: &mut Decoder,
        chunk: Chunk,
        account: &mut Account,
        times: &mut Vec<i64>,
    ) -> usize {
        if self.is_eager || !matches!(chunk.packets, [first, second, ..] if first.len() == second.len()) {
            return 0;
        }
        let first = times.len();
        for hit in decoder.repeat(chunk, account, times) {
            let Some(group) = group_of(&self.by_run, hit).map(|group| &mut self.groups[group]) else { continue };
            group.rows.extend(first as u32..times.len() as u32);
            group.starts.extend(chunk.packets[1..][..times.len() - first].iter().map(|it| 8 * it.start + hit.start));
        }
        times.len() - first
    }

    /// Gives the index, the rows and the values of each column that has any, and starts afresh.
    pub fn drain(&mut self, decoder: &Decoder, chunk: &[u8], mut take: impl FnMut(usize, &[u32], Cells)) {
        for group in self.groups.iter_mut().filter(|group| !group.rows.is_empty()) {
            for (column, offset, plain) in &group.deferred {
                plain.read(chunk, &group.starts, *offset, &mut self.reals);
                let Request { field, raw, .. } = self.requests[*column];
                let value = |code: f64| match Value::Number(Number::Int(code as i128)) {
                    _ if code.is_nan() => Value::Invalid,
                    value if raw => value,
                    value => decoder.memory.meant(field.parameter, &value, 0).unwrap_or(Value::Invalid),
                };
                let cells = if plain.is_code { Cells::Codes(&self.reals, &value) } else { Cells::Reals(&self.reals) };
                take(*column, &group.rows, cells);
            }
            group.rows.clear();
            group.starts.clear();
        }
        for (column, (rows, values)) in self.gathered.iter_mut().enumerate().filter(|(_, it)| !it.0.is_empty()) {
            take(column, rows, Cells::Values(values));
            rows.clear();
            values.clear();
        }
    }
}

#[inline]
fn group_of(by_run: &[Vec<(Option<u32>, usize)>], hit: &Hit) -> Option<usize> {
    let own = &by_run[hit.run];
    own.binary_search_by_key(&hit.element, |it| it.0).ok().map(|at| own[at].1)
}

impl Plain {
    fn new(codec: &Codec, raw: bool) -> Option<Self> {
        let (Wire::Number(numeric), None) = (&codec.wire, &codec.valid_when) else { return None };
        let is_whole = numeric.bits <= 52 && !matches!(numeric.format, Format::Ieee | Format::Mil1750);
        let is_code = match codec.meaning {
            Ok(Meaning::Number) => false,
            Ok(Meaning::Labels(_) | Meaning::Boolean(_))
                if is_whole && codec.curves.is_empty() && codec.valid.is_none() =>
            {
                true
            }
            _ => return None,
        };
        let curve = match &codec.curves[..] {
            [] => None,
            [(None, Ok(curve))] if !raw && curve.reads().next().is_none() => Some(curve.clone()),
            _ => return None,
        };
        let valid = codec.valid.clone().transpose().ok()?.map(|valid| (valid.range, valid.calibrated));
        Some(Self { numeric: numeric.clone(), curve, is_code, valid })
    }

    fn read(&self, chunk: &[u8], starts: &[usize], offset: usize, out: &mut Vec<f64>) {
        let Numeric { bits, format, ref order, reversed } = self.numeric;
        let words = starts.iter().map(|start| bits::read(chunk, start + offset, bits));
        out.clear();
        match (format, bits, *order == ByteOrder::Big && !reversed) {
            (Format::Ieee, 32, true) => out.extend(words.map(|word| f64::from(f32::from_bits(word as u32)))),
            (Format::Ieee, 64, true) => out.extend(words.map(f64::from_bits)),
            (Format::Unsigned, ..64, true) => out.extend(words.map(|word| word as i64 as f64)),
            (Format::TwosComplement, _, true) => {
                out.extend(words.map(|word| ((word << (64 - bits)) as i64 >> (64 - bits)) as f64));
            }
            _ => out
                .extend(starts.iter().map(|at| self.numeric.read(chunk, at + offset).map_or(f64::NAN, Number::to_f64))),
        }
        self.check(false, out);
        if let Some(curve) = &self.curve {
            out.iter_mut().filter(|value| !value.is_nan()).for_each(|value| *value = curve.apply(*value, |_| f64::NAN));
        }
        self.check(true, out);
    }

    fn check(&self, calibrated: bool, values: &mut [f64]) {
        if let Some((range, _)) = self.valid.filter(|valid| valid.1 == calibrated) {
            values
                .iter_mut()
                .filter(|value| !range.contains(Number::Float(**value)))
                .for_each(|value| *value = f64::NAN);
        }
    }
}
