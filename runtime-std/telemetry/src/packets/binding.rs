//! Which field of a packet is each channel's, and how its values become samples.

use adp_engine::Sample;
use adp_packets::xtce::{self, Form, Format, Kind, Number};
use adp_packets::{Catalogue, Cells, Field, Request, Value};
use adp_program::{Channel, Program, Type};

use crate::ReadError;
use crate::block::Block;
use crate::error::quoted;
use crate::quality::{Fault, Quality};
use crate::table::convert::Conversion;
use crate::table::{Wanted, cell, names};

pub struct Bindings<'p> {
    program: &'p Program,
    pub requests: Vec<Request>,
    /// By request.
    bound: Vec<Bound>,
    pub missing: Vec<(u32, String)>,
    pub notes: Vec<String>,
}

struct Bound {
    channel: u32,
    conversion: Option<Conversion>,
    /// The variants that a label of the database names, which no other label can then have by its number.
    named: Vec<i64>,
    /// Whether the parameter is an enumeration, whose labels may say true and false with any numbers.
    is_enumerated: bool,
    is_seen: bool,
}

impl<'p> Bindings<'p> {
    pub fn new(catalogue: &Catalogue, program: &'p Program) -> Result<Self, ReadError> {
        let mut all = Self { program, requests: Vec::new(), bound: Vec::new(), missing: Vec::new(), notes: Vec::new() };
        let (wanted, mut problems) = (Wanted::new(program), Vec::new());
        for (index, channel) in (0..).zip(&program.channels) {
            let name = names::wanted(channel);
            let raw_of = name.strip_suffix(" (raw)");
            match catalogue.field(raw_of.unwrap_or(name)) {
                Ok(Ok(field)) => problems.extend(all.bind(catalogue, &wanted, index, field, raw_of.is_some()).err()),
                Ok(Err(cause)) if all.missing.len() < 20 => {
                    all.missing.push((index, format!("{cause} (the nearest: {})", catalogue.nearest(name))));
                }
                Ok(Err(cause)) => all.missing.push((index, cause)),
                Err(error) => problems.push(format!("the channel `{}`: {error}", channel.name)),
            }
        }
        if problems.is_empty() { Ok(all) } else { Err(ReadError::Columns(problems)) }
    }

    fn bind(
        &mut self,
        catalogue: &Catalogue,
        wanted: &Wanted,
        index: u32,
        field: Field,
        says_raw: bool,
    ) -> Result<(), String> {
        let (channel, name) = (&self.program.channels[index as usize], field.name(catalogue.database()));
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
                wanted.conversion(index as usize, &name, unit)?
            }
            _ => None,
        };
        let named = match (kind, &channel.ty) {
            (Kind::Enumerated(labels), Type::Enum(of)) => labels
                .iter()
                .filter_map(|it| cell::variant(it.label.as_bytes(), &self.program.enums[*of as usize]))
                .collect(),
            _ => Vec::new(),
        };
        let real = matches!(channel.ty, Type::Real(_)) && channel.raw != Some(adp_embedded::Raw::Single);
        // A float holds 52 bits exactly, so most integers can be read by the column too.
        let is_small = encoding.is_some_and(|it| matches!(it.form, Form::Number(..=52, _)));
        self.requests.push(Request { field, raw, real: real || is_small });
        let is_enumerated = matches!(kind, Kind::Enumerated(_));
        self.bound.push(Bound { channel: index, conversion, named, is_enumerated, is_seen: false });
        Ok(())
    }

    /// Puts the values of one request in a block.
    pub fn put(&mut self, column: usize, rows: &[u32], cells: Cells, block: &mut Block, quality: &mut Quality) {
        self.bound[column].is_seen = true;
        let bound = &self.bound[column];
        let (channel, series) =
            (&self.program.channels[bound.channel as usize], &mut block.series[bound.channel as usize]);
        let mut push = |row: u32, value: &Value| {
            let sample = bound.sample(value, channel, self.program).unwrap_or_else(|| {
                quality.note(Fault::BadCell(bound.channel), block.lines[row as usize], || shown(value));
                Sample::INVALID
            });
            series.push(row as usize, sample);
        };
        match cells {
            Cells::Reals(reals) if matches!(channel.ty, Type::Real(_)) && channel.raw.is_none() => {
                if let Some(conversion) = &bound.conversion {
                    reals.iter_mut().for_each(|real| *real = conversion.apply(*real));
                }
                match rows {
                    [first, .., last] if (last - first) as usize + 1 == rows.len() => {
                        series.extend(*first as usize, reals.iter().copied());
                    }
                    _ => rows.iter().zip(reals).for_each(|(&row, real)| series.push(row as usize, Sample::Real(*real))),
                }
            }
            Cells::Reals(reals) => {
                rows.iter().zip(reals).for_each(|(&row, x)| push(row, &Value::Number(Number::Float(*x))))
            }
            Cells::Values(values) => rows.iter().zip(values).for_each(|(&row, value)| push(row, value)),
        }
    }

    /// Adds what is known only at the end.
    pub fn finish(self, quality: &mut Quality) {
        quality.notes.extend(self.notes);
        for bound in self.bound.iter().filter(|bound| !bound.is_seen) {
            let name = names::wanted(&self.program.channels[bound.channel as usize]);
            quality.unnamed.push((bound.channel, format!("no packet that was used has `{name}`")));
        }
    }
}

impl Bound {
    /// Nothing if the value is not one of the channel's.
    #[inline]
    fn sample(&self, value: &Value, channel: &Channel, program: &Program) -> Option<Sample> {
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
        sample.map(|sample| cell::converted(sample, &self.conversion))
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Label(label, _) => quoted(&**label),
        Value::Text(text) => quoted(text),
        _ => value.number().map(|number| number.to_string()).unwrap_or_default(),
    }
}
