//! Simulated faults in a nominal recording, for those who have no failures on record.

mod column;
mod fault;

use std::fmt::Write;

use adp_runtime::Time;
use adp_runtime::report::{counted, csv_cell, is_formula};
use adp_runtime::telemetry::{Clock, Sheet};
use fastrand::Rng;

use self::column::{Column, Placed};
pub use self::fault::Fault;
use crate::table::columns;

/// What the tag of each label starts with.
pub const SIMULATED: &str = "simulated ";

/// How large a fault is.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// In standard deviations of its column, up or down at random.
    Sigmas(f64),
    /// In its column's unit.
    Absolute(f64),
}

/// Which faults to add.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The names that the sheet was read with.
    pub columns: Vec<String>,
    /// The kinds.
    pub faults: Vec<Fault>,
    /// How many of each kind go in each column.
    pub count: u32,
    /// How large they are.
    pub size: Size,
    /// How long each lasts, if not for a quarter of its share of the recording.
    pub duration: Option<Time>,
    /// How much of the start is left alone, if not a tenth of the samples.
    pub after: Option<Time>,
    /// The seed of every choice.
    pub seed: u64,
}

/// A recording with faults.
pub struct Injected {
    /// The new CSV file.
    pub text: Vec<u8>,
    clock: Clock,
    faults: Vec<Placed>,
}

/// Adds faults to a recording, one after the other, or says why they cannot be added.
pub fn inject(sheet: &Sheet, recipe: &Recipe) -> Result<Injected, String> {
    let named = recipe.columns.iter().zip(&sheet.columns);
    let columns: Vec<_> =
        named.map(|(name, numbers)| Column::new(name, numbers, &sheet.text)).collect::<Result<_, _>>()?;
    let mut times: Vec<_> = sheet.columns.iter().flatten().map(|number| number.time).collect();
    times.sort_unstable();
    times.dedup();
    let start = match recipe.after {
        Some(after) => times.partition_point(|&time| time < times[0].saturating_add(after)),
        None => times.len() / 10,
    };
    let (times, count) = (&times[start..], (columns.len() * recipe.faults.len()).saturating_mul(recipe.count as usize));
    if times.len() / 2 < count {
        return Err(format!(
            "there is no room for {} in the {} after the start that is left alone",
            counted(count as u64, "fault"),
            counted(times.len() as u64, "sample")
        ));
    }

    let mut rng = Rng::with_seed(recipe.seed);
    let pairs = columns.iter().flat_map(|column| recipe.faults.iter().map(move |&fault| (column, fault)));
    let mut waiting: Vec<_> = pairs.cycle().take(count).collect();
    // Shares are of the samples and not of the time, so that none falls in a gap between passes.
    let edge = |share: usize| times.get(times.len() * share / count).copied().unwrap_or(Time::MAX);
    let place = |share: usize| {
        let (column, fault) = waiting.swap_remove(below(waiting.len(), &mut rng));
        column.place(fault, edge(share)..edge(share + 1), recipe, &mut rng)
    };
    let faults: Vec<_> = (0..count).map(place).collect::<Result<_, _>>()?;

    let (mut text, mut done) = (Vec::with_capacity(sheet.text.len()), 0);
    let mut edits: Vec<_> = faults.iter().flat_map(|fault| &fault.edits).collect();
    edits.sort_by_key(|(place, _)| place.start);
    for (place, cell) in edits {
        text.extend(&sheet.text[done..place.start]);
        text.extend(cell.bytes());
        done = place.end;
    }
    text.extend(&sheet.text[done..]);
    Ok(Injected { text, clock: sheet.clock, faults })
}

/// A random index, which does not depend on the width of `usize`.
fn below(length: usize, rng: &mut Rng) -> usize {
    rng.u64(..length as u64) as usize
}

impl Injected {
    /// The labels as CSV, for a recording that is saved under the name `file`.
    pub fn labels(&self, file: &str) -> String {
        // A row that starts with `#` is a comment, a cell loses its padding, and an apostrophe would name another file.
        let file = format!("{}{file}", if file.starts_with(['#', ' ']) || is_formula(file) { "./" } else { "" });
        let file = csv_cell(&file);
        let mut out = String::from("file,start,end,tag,column,size\n");
        for [kind, column, start, end, size] in self.rows() {
            _ = writeln!(out, "{file},{start},{end},{SIMULATED}{kind},{},{size}", csv_cell(&column));
        }
        out
    }

    /// The faults, for people.
    pub fn table(&self) -> String {
        let rows = self.rows().map(|row| row.map(|cell| if cell.is_empty() { "-".into() } else { cell }));
        format!(
            "{}\n{}. A score on simulated faults shows what a policy can notice, not how it will do on real failures.\n",
            columns(["fault", "column", "start", "end", "size"], rows),
            counted(self.faults.len() as u64, "simulated fault")
        )
    }

    fn rows(&self) -> impl Iterator<Item = [String; 5]> {
        self.faults.iter().map(|it| {
            let [start, end] = it.times.map(|time| self.clock.show(time).to_string());
            let size = it.size.map(|size| size.to_string()).unwrap_or_default();
            [it.fault.name().into(), it.column.replace(['\n', '\r'], " "), start, end, size]
        })
    }
}
