//! What the rows of each class were taken for.

use serde_json::{Value, json};

use crate::counts::ratio;
use crate::table::{aligned, figure};

/// A table of counts, with a row for each true class.
#[derive(Clone, Debug)]
pub struct Confusion {
    /// The classes.
    pub names: Vec<String>,
    /// How many of each were taken for each, and then perhaps for none.
    pub counts: Vec<Vec<u64>>,
}

impl Confusion {
    pub(crate) fn add_unknown(&mut self, truth: usize) {
        self.counts[truth][self.names.len()] += 1;
    }

    /// Takes a row that was unknown for a class.
    pub(crate) fn settle(&mut self, truth: usize, taken: usize) {
        self.counts[truth][self.names.len()] -= 1;
        self.counts[truth][taken] += 1;
    }

    /// A class's precision, recall and F1. A row that was taken for none is a miss.
    fn figures(&self, class: usize) -> [Option<f64>; 3] {
        let (right, truly) = (self.counts[class][class] as f64, self.counts[class].iter().sum::<u64>() as f64);
        let taken = self.counts.iter().map(|row| row[class]).sum::<u64>() as f64;
        [ratio(right, taken), ratio(right, truly), ratio(2.0 * right, taken + truly)]
    }

    fn accuracy(&self) -> Option<f64> {
        let right: u64 = self.counts.iter().enumerate().map(|(class, row)| row[class]).sum();
        ratio(right as f64, self.counts.iter().flatten().sum::<u64>() as f64)
    }

    /// For people.
    pub fn table(&self) -> String {
        let unknown = self.counts.iter().any(|row| row.len() > self.names.len()).then_some("unknown");
        let names = self.names.iter().map(String::as_str).chain(unknown).chain(["precision", "recall", "F1"]);
        let head = ["label \\ taken for"].into_iter().chain(names).map(String::from).collect();
        let rows = self.counts.iter().enumerate().map(|(class, row)| {
            let cells = row.iter().map(u64::to_string).chain(self.figures(class).map(figure));
            [self.names[class].clone()].into_iter().chain(cells).collect()
        });
        let rows: Vec<Vec<_>> = [head].into_iter().chain(rows).collect();
        format!("{}accuracy {}\n", aligned(&rows), figure(self.accuracy()))
    }

    pub(crate) fn json(&self) -> Value {
        let classes = self.names.iter().enumerate().map(|(class, name)| {
            let ([precision, recall, f1], (taken, unknown)) =
                (self.figures(class), self.counts[class].split_at(self.names.len()));
            json!({
                "name": name, "taken_for": taken, "unknown": unknown.iter().sum::<u64>(),
                "precision": precision, "recall": recall, "f1": f1,
            })
        });
        json!({ "accuracy": self.accuracy(), "classes": classes.collect::<Vec<_>>() })
    }
}
