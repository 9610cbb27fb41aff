//! Which field of a packet is each channel's, and how its values become samples.

use adp_engine::Sample;
use adp_packets::xtce::{self, Form, Format, Kind, Number};
use adp_packets::{Catalogue, Cells, Field, Request, Value};
use adp_program::{Program, Type};

use crate::ReadError;
use crate::block::Block;
use crate::error::quoted;
use crate::quality::{Fault, Quality};
use crate::table::bulk::{UNSURE, has_unsure};
use crate::table::{Column, Style, Wanted, cell, names};

/// The samples of an enumeration's numbers are remembered up to this one.
const KNOWN_CODES: f64 = 255.0;

pub struct Bindings<'p> {
    wanted: Wanted<'p>,
    pub requests: Vec<Request>,
    /// By request.
    bound: Vec<Bound>,
    pub missing: Vec<(u32, String)>,
    pub notes: Vec<String>,
    words: Vec<u64>,
}

struct Bound {
    column: Column,
    /// By an enumeration's number, the bits of its sample once they are known.
    known: Vec<u64>,
    /// The variants that a label of the database names, which no other label can then have by its number.
    named: Vec<i64>,
    /// Whether the parameter is an enumeration, whose labels may say true and false with any numbers.
    is_enumerated: bool,
    is_seen: bool,
}

impl<'p> Bindings<'p> {
    pub fn new(catalogue: &Catalogue, program: &'p Program) -> Result<Self, ReadError> {
        let (wanted, mut problems) = (Wanted::new(program), Vec::new());
        let (requests, bound, missing, notes, words) = Default::default();
        let mut all = Self { wanted, requests, bound, missing, notes, words };
        for (index, channel) in (0..).zip(&program.channels) {
            let name = names::wanted(channel);
            let raw_of = name.strip_suffix(" (raw)");
            match catalogue.field(raw_of.unwrap_or(name)) {
                Ok(Ok(field)) => problems.extend(all.bind(catalogue, index, field, raw_of.is_some()).err()),
                Ok(Err(cause)) if all.missing.len() < 20 => {
                    all.missing.push((index, format!("{cause} (the nearest: {})", catalogue.nearest(name))));
                }
                Ok(Err(cause)) => all.missing.push((index, cause)),
                Err(error) => problems.push(format!("the channel `{}`: {error}", channel.name)),
            }
        }
        if problems.is_empty() { Ok(all) } else { Err(ReadError::Columns(problems)) }
    }

    fn bind(&mut self, catalogue: &Catalogue, index: u32, field: Field, says_raw: bool) -> Result<(), String> {
        let (channel, name) = (&self.wanted.program.channels[index as usize], field.name(catalogue.database()));
        let broken = |problem: &xtce::Problem| format!("the channel `{}`: the database, {problem}", channel.name);
        let ty = catalogue.type_of(field).map_err(|problem| broken(&problem))?;
        let encoding = ty.encoding.as_ref().and_then(|encoding| encoding.as_ref().ok());
        let is_calibrated = encoding.is_some_and(xtce::Encoding::is_calibrated);
        let (kind, own) = (ty.kind.as_ref().map_err(broken)?, names::unit_text(channel));
        let is_time = matches!(kind, Kind::AbsoluteTime(_) | Kind::RelativeTime(_));
        let unit = if is_time { Some("s".into()) } else { ty.unit() }.filter(|unit| !names::is_no_unit(unit));
        let (raw, is_quantity) = (says_raw || channel.raw.is_some(), !matches!(own, "" | "counts"));

        if is_calibrated && if raw { is_quantity } else { own == "counts" && unit.is_none() } {
            return Err(format!(
                "the database calibrates `{name}`, but the channel `{}` mixes raw and calibrated values; give it either \
                 a `raw` type and counts, or the calibrated unit",
                channel.name
            ));
        }
        let is_count =
            encoding.is_some_and(|it| !matches!(it.form, Form::Number(_, Ok(Format::Ieee | Format::Mil1750))));
        if is_quantity && unit.is_none() && !is_calibrated && is_count {
            self.notes.push(format!(
                "the database gives `{name}` no unit and no calibrator, so its raw counts are taken as {own}; if they \
                 are not, give the channel `{}` a `raw` type and a `calibrate`",
                channel.name
            ));
        }
        let conversion = match (&unit, &channel.ty) {
            (Some(unit), Type::Real(_) | Type::Int) if !raw || is_quantity => {
                self.wanted.conversion(index as usize, &name, unit)?
            }
            _ => None,
        };
        let named = match (kind, &channel.ty) {
            (Kind::Enumerated(labels), Type::Enum(of)) => labels
                .iter()
                .filter_map(|it| cell::variant(it.label.as_bytes(), &self.wanted.program.enums[*of as usize]))
                .collect(),
            _ => Vec::new(),
        };
        let real = matches!(channel.ty, Type::Real(_)) && channel.raw != Some(adp_embedded::Raw::Single);
        // A float holds 52 bits exactly, so most integers can be read by the column too.
        let is_small = encoding.is_some_and(|it| matches!(it.form, Form::Number(..=52, _)));
        self.requests.push(Request { field, raw, real: real || is_small });
        let is_enumerated = matches!(kind, Kind::Enumerated(_));
        let column =
            Column { index: self.bound.len(), channel: index, style: Style::MACHINE, conversion, may_be_hex: false };
        self.bound.push(Bound { column, known: Vec::new(), named, is_enumerated, is_seen: false });
        Ok(())
    }

    /// Puts the values of one request in a block.
    pub fn put(&mut self, column: usize, rows: &[u32], cells: Cells, block: &mut Block, quality: &mut Quality) {
        let (bound, words, wanted) = (&mut self.bound[column], &mut self.words, &self.wanted);
        bound.is_seen = true;
        words.clear();
        match cells {
            Cells::Reals(reals) => {
                words.extend_from_slice(bytemuck::cast_slice(reals));
                bound.column.take_reals(words, wanted);
            }
            Cells::Codes(codes, value) => words.extend(codes.iter().map(|&code| bound.coded(code, value, wanted))),
            Cells::Values(values) => words.extend(values.iter().map(|value| bound.word(value, wanted))),
        }
        let series = &mut block.series[bound.column.channel as usize];
        if !has_unsure(words) {
            return series.put(rows.iter().map(|&row| row as usize), words);
        }
        for (nth, (&row, &word)) in rows.iter().zip(&*words).enumerate() {
            if word != UNSURE {
                series.put(std::iter::once(row as usize), &[word]);
                continue;
            }
            let value = cells.value(nth);
            let sample = bound.sample(&value, wanted).unwrap_or_else(|| {
                quality.note(Fault::BadCell(bound.column.channel), block.lines[row as usize], || shown(&value));
                Sample::INVALID
            });
            series.push(row as usize, sample);
        }
    }

    /// Adds what is known only at the end.
    pub fn finish(self, quality: &mut Quality) {
        quality.notes.extend(self.notes);
        for bound in self.bound.iter().filter(|bound| !bound.is_seen) {
            let name = names::wanted(bound.column.own(&self.wanted));
            quality.unnamed.push((bound.column.channel, format!("no packet that was used has `{name}`")));
        }
    }
}

impl Bound {
    /// The bits of a value's sample, if it has a valid one.
    #[inline]
    fn word(&self, value: &Value, wanted: &Wanted) -> u64 {
        self.sample(value, wanted).and_then(|sample| sample.value().0).unwrap_or(UNSURE)
    }

    /// The same for an enumeration's number.
    #[inline]
    fn coded(&mut self, code: f64, value: &dyn Fn(f64) -> Value, wanted: &Wanted) -> u64 {
        if !(0.0..=KNOWN_CODES).contains(&code) {
            return self.word(&value(code), wanted);
        }
        let at = usize::from(code as u8);
        if self.known.get(at).is_none_or(|&word| word == UNSURE) {
            self.known.resize(self.known.len().max(at + 1), UNSURE);
            self.known[at] = self.word(&value(code), wanted);
        }
        self.known[at]
    }

    /// Nothing if the value is not one of the channel's.
    #[inline]
    fn sample(&self, value: &Value, wanted: &Wanted) -> Option<Sample> {
        let (channel, program) = (self.column.own(wanted), wanted.program);
        let text = match value {
            Value::Invalid => return Some(Sample::INVALID),
            Value::Label(label, _) => label.as_bytes(),
            Value::Text(text) => text.as_bytes(),
            _ => &[],
        };
        let number = match &channel.ty {
            Type::Enum(of) if !text.is_empty() => match cell::variant(text, &program.enums[*of as usize]) {
                Some(variant) => Number::Int(variant.into()),
                None => {
                    value.number().filter(|it| !self.named.iter().any(|&named| *it == Number::Int(named.into())))?
                }
            },
            Type::Bool if self.is_enumerated || matches!(value, Value::Text(_)) => {
                cell::truth(text).map(|truth| Number::Int(truth.into())).or(value.number())?
            }
            _ => value.number()?,
        };
        let sample = match number {
            Number::Int(whole) => cell::whole(whole, channel, &program.enums),
            Number::Float(real) => cell::real(real, channel, &program.enums),
        };
        sample.map(|sample| cell::converted(sample, &self.column.conversion))
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Label(label, _) => quoted(&**label),
        Value::Text(text) => quoted(text),
        _ => value.number().map(|number| number.to_string()).unwrap_or_default(),
    }
}
