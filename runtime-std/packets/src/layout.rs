//! A container as steps. Neighbouring fields of fixed sizes are one step, whatever their number.

use adp_xtce::{Anchor, ContainerId, ParameterId, Problem};
use rustc_hash::FxHashMap;

use crate::condition::{Condition, Count};
use crate::text::Characters;

pub type Switch = Option<(ParameterId, FxHashMap<i128, Vec<usize>>)>;

/// Fields at fixed distances from one another.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub bits: usize,
    /// Whether it is in an array or a repeated entry.
    pub repeated: bool,
    pub wanted: Vec<Place>,
    /// The fields that something depends on.
    pub kept: Vec<Place>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub parameter: ParameterId,
    pub offset: usize,
    /// Absent if it is the whole of a run whose size varies.
    pub bits: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Fixed(usize),
    Sized(usize, Count),
    /// A string that says where it ends.
    Delimited(usize, Characters),
    Seek(Anchor, Count),
    /// Steps of this size that end so many bits before the end of the packet.
    Trailer(Count, usize, Vec<Step>),
    If(Condition, Vec<Step>),
    /// A count, the gap between turns, and the steps.
    Repeat(Count, Count, Vec<Step>),
    Include(Box<Node>),
    /// Something of unknown size.
    Broken(Problem),
}

/// A container, with those that inherit from it.
#[derive(Clone, Debug)]
pub struct Node {
    pub container: ContainerId,
    pub restriction: Option<Condition>,
    pub steps: Vec<Step>,
    pub bits: Option<Count>,
    pub is_abstract: bool,
    /// Whether its heirs are told apart by APID, so that it describes no packet but a bare header.
    pub is_header: bool,
    pub heirs: Vec<Node>,
    /// The parameter that best tells the heirs apart, and for each of its values the heirs that demand it.
    pub switch: Switch,
    /// The heirs that are not in the switch.
    pub others: Vec<usize>,
    /// Whether it or an heir has a wanted field.
    pub is_wanted: bool,
}

impl Node {
    /// The bits that it spans, if they never vary.
    pub fn extent(&self, runs: &[Run]) -> Option<usize> {
        let (mut at, mut reach, mut tail, mut next) = (0_usize, 0, 0, Some(self));
        while let Some(node) = next {
            for step in &node.steps {
                match step {
                    Step::Seek(anchor, Count::Fixed(bits)) => {
                        at = (if *anchor == Anchor::Start { 0 } else { at }).checked_add_signed(*bits as isize)?;
                    }
                    Step::Trailer(Count::Fixed(before), bits, _) => {
                        tail = tail.max(bits.checked_add_signed(*before as isize)?)
                    }
                    _ => at = at.checked_add(fixed_size(runs, std::slice::from_ref(step))?)?,
                }
                reach = reach.max(at);
            }
            next = node.heirs.first();
            if node.heirs.len() > 1 {
                return None;
            }
        }
        reach.checked_add(tail)
    }
}

/// The size of some steps, if it never varies.
pub fn fixed_size(runs: &[Run], steps: &[Step]) -> Option<usize> {
    steps.iter().try_fold(0_usize, |sum, step| {
        sum.checked_add(match step {
            Step::Fixed(run) => runs[*run].bits,
            Step::Repeat(Count::Fixed(count), Count::Fixed(0), body) => {
                fixed_size(runs, body)?.checked_mul((*count).try_into().ok()?)?
            }
            Step::Include(node) => match node.bits {
                Some(Count::Fixed(bits)) => bits.try_into().ok()?,
                None if node.heirs.is_empty() => fixed_size(runs, &node.steps)?,
                _ => return None,
            },
            _ => return None,
        })
    })
}
