//! The columns of a table that say what each row is, and which rows are to be used.

use std::str::FromStr;

use adp_embedded::{Node, Op};
use adp_runtime::program::{Channel, Enum, Parts, Type};
use adp_runtime::report::counted;
use adp_runtime::telemetry::{Clock, ReadError, Telemetry};
use adp_runtime::{Batch, Program, Time};

/// The number that stands for a text that is looked for. No cell is likely to hold it.
const FOUND: i64 = i32::MIN as i64 + 1;
/// A gigabyte of them.
const MAX_ROWS: usize = 1 << 25;

/// `COLUMN=VALUE`: the rows that have a number, a truth or a word in a column.
#[derive(Clone, Debug)]
pub struct Filter {
    column: String,
    value: String,
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').map(|(column, value)| [column, value].map(|it| it.trim().to_owned()));
        let parts = parts.filter(|[column, value]| !column.is_empty() && !value.is_empty() && !value.starts_with('='));
        parts.map(|[column, value]| Self { column, value }).ok_or("give a column and its value, as in train=1")
    }
}

impl std::fmt::Display for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.column, self.value)
    }
}

/// What to read beside a policy's channels.
#[derive(Clone, Copy, Debug)]
pub struct Annotations<'a> {
    /// The column of labels.
    pub labels: Option<&'a str>,
    /// What they name. Without it they are truths, and true is an anomaly.
    pub classes: Option<&'a Enum>,
    /// What a row must all meet.
    pub filters: &'a [Filter],
}

/// The rows in the making.
struct Found {
    clock: Clock,
    rows: Vec<(Time, usize)>,
    last: Option<Time>,
    unlabelled: u64,
    /// Those in which a channel of the policy has no sample.
    incomplete: u64,
}

impl Annotations<'_> {
    /// The rising times of the chosen rows, each with the place of its class. That is 0 for nominal, or without labels.
    pub fn read(
        &self,
        telemetry: Telemetry,
        program: &Program,
        mut warn: impl FnMut(&str),
    ) -> Result<Vec<(Time, usize)>, ReadError> {
        let (input, own) = (&telemetry.inputs[0], program.channels.len());
        let refused = |cause: String| ReadError::Other(format!("{}: {cause}", input.name().display()));
        let (program, wanted) = self.program(program).map_err(refused)?;
        let start = |clock| Ok(Found { clock, rows: Vec::new(), last: None, unlabelled: 0, incomplete: 0 });
        let deliver = |found: &mut Found, batch: &Batch| {
            let mut frames = batch.frames(0..batch.times.len());
            while let Some((time, samples)) = frames.take() {
                let cell = |place: usize| samples.iter().find(|it| it.0 as usize == own + place).map(|it| it.1.value());
                let at = found.clock.show(time);
                if found.last.replace(time) == Some(time) {
                    return Err(refused(format!("several rows have the time {at}; number them with --row-index")));
                }
                let meets = |(place, &wanted)| cell(place).is_some_and(|it| it.is_known() && it.as_real() == wanted);
                if !wanted.iter().enumerate().all(meets) {
                    continue;
                }
                let class = match (self.labels, cell(wanted.len())) {
                    (None, _) => 0,
                    (_, None) => {
                        found.unlabelled += 1;
                        continue;
                    }
                    (Some(column), Some(label)) => (label.is_known().then(|| self.place(label.as_real())).flatten())
                        .ok_or_else(|| refused(format!("at {at}, `{column}` is not {}", self.choices())))?,
                };
                found.incomplete += u64::from(samples.iter().filter(|it| (it.0 as usize) < own).count() < own);
                found.rows.push((time, class));
            }
            if found.rows.len() > MAX_ROWS {
                Err(refused(format!("more than {MAX_ROWS} rows are chosen")))
            } else {
                Ok(())
            }
        };
        // The policy's own replay reports what is wrong with the file.
        let (found, _) = telemetry.replay(&program, start, deliver, |_| {})?;
        let name = input.name().display();
        if found.unlabelled > 0 {
            warn(&format!("{name}: {} left out for want of a label", counted(found.unlabelled, "row")));
        }
        if found.incomplete > 0 && self.labels.is_some() {
            let rows = counted(found.incomplete, "row");
            warn(&format!("{name}: in {rows} a channel has no value, and keeps that of an earlier row"));
        }
        if found.rows.is_empty() {
            let filters = self.filters.iter().map(|it| format!("`{it}`"));
            let needs: Vec<_> = filters.chain(self.labels.map(|_| "a label".into())).collect();
            return Err(refused(format!("no row has {}", needs.join(" and "))));
        }
        Ok(found.rows)
    }

    fn place(&self, label: f64) -> Option<usize> {
        let Some(classes) = self.classes else { return Some(usize::from(label != 0.0)) };
        classes.variants.iter().position(|(_, number)| *number as f64 == label)
    }

    fn choices(&self) -> String {
        self.classes.map_or("0, 1, true or false; labels that name classes need a classifier".into(), variants)
    }

    /// The policy's channels, so that times are found as they are for it, and then one for each filter and one for
    /// the labels. Also gives the value that each filter asks for.
    fn program(&self, policy: &Program) -> Result<(Program, Vec<f64>), String> {
        let channels = policy.channels.iter().map(|channel| Channel { reading: None, ..channel.clone() }).collect();
        let nodes = policy.nodes[..policy.channels.len()].to_vec();
        let mut parts = Parts { enums: policy.enums.clone(), channels, nodes, ..Parts::default() };
        let mut add = |column: &str, ty: Type, of: Option<Enum>| {
            let ty = if of.is_some() { Type::Enum(parts.enums.len() as u32) } else { ty };
            let op = if ty == Type::Bool { Op::TruthChannel } else { Op::Channel };
            parts.enums.extend(of);
            parts.nodes.push(Node { count: parts.channels.len() as u32, ..Node::new(op, &[]) });
            let name = column.into();
            parts.channels.push(Channel { name, from: None, ty, every: None, raw: None, radix: None, reading: None });
        };
        let mut wanted = Vec::new();
        for Filter { column, value } in self.filters {
            let (ty, of, number) = match (value.parse::<f64>(), value.to_lowercase().parse::<bool>()) {
                (Ok(number), _) => (Type::Real(String::new()), None, number),
                (_, Ok(truth)) => (Type::Bool, None, f64::from(truth)),
                _ => (
                    Type::Bool,
                    Some(Enum { name: column.clone(), variants: vec![(value.clone(), FOUND)] }),
                    FOUND as f64,
                ),
            };
            add(column, ty, of);
            wanted.push(number);
        }
        self.labels.into_iter().for_each(|column| add(column, Type::Bool, self.classes.cloned()));
        Ok((Program::new(parts).map_err(|error| error.to_string())?, wanted))
    }
}

/// "one of the classes" and their names, for an error.
pub fn variants(classes: &Enum) -> String {
    let names: Vec<_> = classes.variants.iter().map(|(name, _)| name.as_str()).collect();
    format!("one of the classes {}", names.join(", "))
}
