//! The times at which something held, in bounded room.

use adp_runtime::Time;

/// Its start, its end, and whether it has gaps that were closed.
pub(crate) type Stretch = (Time, Time, bool);

/// When there are too many stretches, the shortest gaps between them are closed. So none is ever lost.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretches {
    pub all: Vec<Stretch>,
    /// The longest gap that may have been closed.
    pub gap: u64,
    since: Option<Time>,
}

impl Stretches {
    /// Says whether it holds from a time on.
    pub fn set(&mut self, now: Time, holds: bool, room: usize) {
        if holds {
            self.since.get_or_insert(now);
        } else if let Some(since) = self.since.take() {
            self.push((since, now, false), room);
        }
    }

    /// Adds one that starts no earlier than the last did.
    pub fn push(&mut self, stretch: Stretch, room: usize) {
        self.join(stretch);
        while self.all.len() > room.max(1) {
            let mut gaps: Vec<_> = self.all.windows(2).map(|pair| pair[1].0.abs_diff(pair[0].1)).collect();
            let middle = gaps.len() / 2;
            self.gap = *gaps.select_nth_unstable(middle).1;
            std::mem::take(&mut self.all).into_iter().for_each(|it| self.join(it));
        }
    }

    fn join(&mut self, (start, end, has_gaps): Stretch) {
        match self.all.last_mut() {
            Some(last) if start <= last.1.saturating_add_unsigned(self.gap) => {
                *last = (last.0, last.1.max(end), last.2 || has_gaps || start > last.1)
            }
            _ => self.all.push((start, end, has_gaps)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_gaps_close_first_and_nothing_is_lost() {
        let mut stretches = Stretches::default();
        [(0, 1), (3, 4), (6, 7), (100, 100)]
            .into_iter()
            .for_each(|(start, end)| stretches.push((start, end, false), 3));
        assert_eq!((&stretches.all[..], stretches.gap), (&[(0, 7, true), (100, 100, false)][..], 2));
    }
}
