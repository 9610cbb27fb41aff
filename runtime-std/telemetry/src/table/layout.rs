//! How to read one table for one program.

use adp_program::{Program, Type};

use super::binding::{Long, Wanted};
use super::lookup::Lookup;
use super::style::{self, Digits};
use super::time::Times;
use super::{Clues, Column, Head, Headers, Style, cell, names};
use crate::error::quoted;
use crate::fleet::owners::Naming;
use crate::{Options, ReadError};

pub enum Shape {
    /// A column for each channel.
    Wide(Vec<Column>),
    /// A sample a row. The name of its parameter is in a column, or else is the file's.
    Long { columns: Long, stem: Option<String>, style: Style, unit: String },
    /// Each row names its own columns.
    Open,
}

pub struct Layout<'p> {
    pub wanted: Wanted<'p>,
    pub time: Times,
    pub shape: Shape,
    pub missing: Vec<(u32, String)>,
    pub notes: Vec<String>,
    pub naming: Naming,
    pub threads: Option<usize>,
    pub(super) lookup: Option<Lookup>,
}

impl<'p> Layout<'p> {
    /// `stem` is the file's name, which is the parameter's if the only column of values does not have one.
    pub fn new(head: &Head, stem: &str, program: &'p Program, options: &Options) -> Result<Self, ReadError> {
        let (headers, wanted) = (Headers::new(&head.names), Wanted::new(program));
        let (mut problems, mut missing) = (Vec::new(), Vec::new());
        let found: Vec<_> = (0..program.channels.len()).map(|channel| headers.channel(&wanted, channel)).collect();
        let has_none = found.iter().all(|column| *column == Ok(None));
        let long = headers.long().filter(|long| {
            let is_part =
                |column: usize| [Some(long.parameter), Some(long.value), long.raw, long.unit].contains(&Some(column));
            has_none || found.contains(&Ok(None)) && found.iter().flatten().flatten().all(|&column| is_part(column))
        });
        let stem = [stem.to_owned()];
        let own_file: Vec<_> =
            (0..found.len()).map(|it| has_none && Headers::new(&stem).channel(&wanted, it) == Ok(Some(0))).collect();
        let single = headers.value().filter(|_| long.is_none() && own_file.contains(&true));
        let single = single.map(|value| Long { parameter: value, value, raw: None, unit: headers.units() });

        let shape = if let Some(columns) = long.or(single) {
            for channel in (0..found.len()).filter(|&channel| single.is_some() && !own_file[channel]) {
                missing.push((channel as u32, headers.lacks(&program.channels[channel], false)));
            }
            let unit = names::split(&head.names[columns.value])
                .map(|(_, unit)| unit)
                .or(head.units.get(columns.value).map(String::as_str));
            let ([stem], style) = (stem, Style::of(head, &[columns.value], options)[0]);
            Shape::Long { columns, stem: single.map(|_| stem), style, unit: unit.unwrap_or_default().into() }
        } else if head.is_open {
            Shape::Open
        } else {
            let styles = Style::of(head, &found.iter().flatten().flatten().copied().collect::<Vec<_>>(), options);
            let (mut styles, mut columns) = (styles.into_iter(), Vec::new());
            for (channel, found) in found.iter().enumerate() {
                match found.clone().transpose() {
                    None => missing.push((
                        channel as u32,
                        head.at_names(headers.lacks(&program.channels[channel], missing.len() < 20)),
                    )),
                    Some(index) => match index.and_then(|index| column(head, &wanted, channel, index, styles.next())) {
                        Ok(column) => columns.push(column),
                        Err(problem) => problems.push(problem),
                    },
                }
            }
            Shape::Wide(columns)
        };

        let taken: Vec<_> = found.iter().flatten().flatten().copied().collect();
        let mut periods: Vec<_> = program.channels.iter().filter_map(|channel| channel.every).collect();
        periods.sort_unstable();
        periods.dedup();
        let times = Clues { head, headers: &headers, options, taken: &taken, periods: &periods }.times();
        let is_foreign = missing.len() == found.len() && !found.is_empty();
        match times {
            Ok((time, note)) if problems.is_empty() => {
                let lookup = (!matches!(shape, Shape::Wide(_))).then(|| Lookup::new(program));
                Ok(Self {
                    wanted,
                    time,
                    shape,
                    missing,
                    notes: head.notes.iter().cloned().chain(note).collect(),
                    naming: Naming::default(),
                    threads: options.threads,
                    lookup,
                })
            }
            times => {
                let problems = times.err().into_iter().chain(problems).map(|problem| head.at_names(problem));
                Err(ReadError::Columns(
                    problems.chain(missing.into_iter().filter(|_| is_foreign).map(|(_, it)| it)).collect(),
                ))
            }
        }
    }

    /// The columns that are read.
    pub fn used(&self) -> Vec<usize> {
        let mut used: Vec<_> = match &self.shape {
            Shape::Wide(columns) => columns.iter().map(|column| column.index).collect(),
            Shape::Long { columns, .. } => {
                [columns.parameter, columns.value].into_iter().chain(columns.raw).chain(columns.unit).collect()
            }
            Shape::Open => Vec::new(),
        };
        used.extend(self.time.column.into_iter().chain(self.time.dates).chain(self.naming.columns()));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// After so many rows have been read: the channels that none of them named. Some must have been.
    pub fn unnamed(&self, rows: u64) -> Result<Vec<(u32, String)>, ReadError> {
        let program = self.wanted.program;
        let unnamed = self.lookup.as_ref().map_or_else(Vec::new, |lookup| lookup.unnamed(program));
        if rows > 0 && !unnamed.is_empty() && unnamed.len() == program.channels.len() {
            return Err(ReadError::Columns(unnamed.into_iter().map(|(_, problem)| problem).collect()));
        }
        Ok(if let Shape::Long { stem: Some(_), .. } = self.shape { Vec::new() } else { unnamed })
    }
}

fn column(head: &Head, wanted: &Wanted, channel: usize, index: usize, style: Option<Style>) -> Result<Column, String> {
    let own = &wanted.program.channels[channel];
    let conversion = wanted.conversion(channel, &head.names[index], head.units.get(index).map_or("", String::as_str));
    let is_numeric = own.radix.is_none() && matches!(own.read_type(), Type::Int | Type::Real(_));
    let digits = if is_numeric { style::digits(head, index) } else { Digits::Decimal };
    if let Digits::Hex(cell) = digits {
        return Err(format!(
            "in the column {}, {}",
            quoted(&head.names[index]),
            cell::hex_refusal(cell.as_bytes(), own)
        ));
    }
    let conversion = conversion.map_err(|problem| format!("the column {problem}"))?;
    Ok(Column {
        index,
        channel: channel as u32,
        style: style.unwrap_or(Style::MACHINE),
        conversion,
        may_be_hex: digits == Digits::Even,
    })
}
