//! The samples that a model takes, kept so that it is fitted on exactly what it will see.

use adp_embedded::Time;

/// A model's inputs at each of its samples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The time of each row.
    pub times: Vec<Time>,
    /// For each row, whether the window was empty before it.
    pub is_first: Vec<bool>,
    /// The inputs, row after row.
    pub values: Vec<f64>,
}

impl Rows {
    /// Appends a row.
    pub fn push(&mut self, time: Time, is_first: bool, values: impl Iterator<Item = f64>) {
        self.times.push(time);
        self.is_first.push(is_first);
        self.values.extend(values);
    }

    /// Appends the rows of some times. `follows` is whether the row before was kept, from one call to the next.
    pub fn append(&mut self, later: &Self, follows: &mut bool, is_chosen: impl Fn(Time) -> bool) {
        let values = later.values.chunks((later.values.len() / later.times.len().max(1)).max(1));
        for ((&time, &is_first), values) in later.times.iter().zip(&later.is_first).zip(values) {
            let followed = std::mem::replace(follows, is_chosen(time));
            if *follows {
                self.push(time, is_first || !followed, values.iter().copied());
            }
        }
    }
}
