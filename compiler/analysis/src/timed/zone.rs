//! Sets of values of some clocks, as bounds on their differences. Time is whole nanoseconds, so no bound is strict.

const UNBOUNDED: i64 = i64::MAX;

/// `bounds[a * size + b]` is the most that clock `a` can be ahead of clock `b`. Clock 0 is always zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    size: usize,
    bounds: Vec<i64>,
}

fn sum(a: i64, b: i64) -> i64 {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a.saturating_add(b) }
}

impl Zone {
    /// With clocks from 1 that may have any value.
    pub fn new(clocks: usize) -> Self {
        let size = clocks + 1;
        Self {
            size,
            bounds: (0..size * size)
                .map(|at| if at < size || at % size == at / size { 0 } else { UNBOUNDED })
                .collect(),
        }
    }

    fn at(&self, a: usize, b: usize) -> i64 {
        self.bounds[a * self.size + b]
    }

    /// Lets any time pass.
    pub fn wait(&mut self) {
        (1..self.size).for_each(|clock| self.bounds[clock * self.size] = UNBOUNDED);
    }

    /// Keeps the values for which `a - b <= most`, and tells whether there are any.
    pub fn limit(&mut self, a: usize, b: usize, most: i64) -> bool {
        if sum(self.at(b, a), most) < 0 {
            return false;
        }
        for (from, to) in (0..self.size * self.size)
            .map(|at| (at / self.size, at % self.size))
            .filter(|_| most < UNBOUNDED)
            .collect::<Vec<_>>()
        {
            let through = sum(sum(self.at(from, a), most), self.at(b, to));
            self.bounds[from * self.size + to] = self.at(from, to).min(through);
        }
        true
    }

    /// Sets a clock to zero, or else lets it have any value.
    pub fn set(&mut self, clock: usize, is_zero: bool) {
        for other in (0..self.size).filter(|&other| other != clock) {
            self.bounds[clock * self.size + other] = if is_zero { self.at(0, other) } else { UNBOUNDED };
            self.bounds[other * self.size + clock] = self.at(other, 0);
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, theirs)| own >= theirs)
    }
}
