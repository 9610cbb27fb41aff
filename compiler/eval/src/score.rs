//! The samples of the expression that is ranked.

use adp_embedded::Node;
use adp_runtime::program::Walker;
use adp_runtime::{Program, Time, Traces};

/// Reads a program's one trace through one recording.
#[derive(Clone, Copy)]
pub(crate) struct Score {
    /// For an expression without samples, such as a monitor's state: its latest value, which counts in every frame.
    standing: Option<f64>,
}

impl Score {
    pub fn find(program: &Program) -> Option<Self> {
        let [term] = &program.traces[..] else { return None };
        let mut walker = Walker::new(&program.nodes);
        let has_samples =
            walker.along([term.node], Node::clocks).iter().any(|&it| (it as usize) < program.channels.len());
        Some(Self { standing: (!has_samples).then_some(f64::NAN) })
    }

    /// Gives each sample of some frames, whose traces these are. Unknown is NaN.
    pub fn samples(&mut self, frames: &[Time], traces: &Traces, mut each: impl FnMut(Time, f64)) {
        let column = &traces.columns[0];
        let points = column.rows.iter().map(|&row| traces.times[row as usize]).zip(column.reals.iter().copied());
        let Some(standing) = &mut self.standing else {
            return points.zip(&column.is_sample).filter(|(_, is)| **is).for_each(|((time, real), _)| each(time, real));
        };
        let mut points = points.peekable();
        for &frame in frames {
            while let Some((_, real)) = points.next_if(|(time, _)| *time <= frame) {
                *standing = real;
            }
            each(frame, *standing);
        }
    }
}
