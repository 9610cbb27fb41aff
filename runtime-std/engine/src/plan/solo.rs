//! Finds the monitors that need neither the stepper's timers nor its order of tasks.

use adp_embedded::NodeId;
use adp_embedded::monitor::Wait;
use adp_program::{Monitor, Program};

use super::lists::Lists;
use super::{Reader, Task, TaskId};

/// A monitor that never asks for a deadline, has no say with the arbiter, and that nothing reads.
#[derive(Debug)]
pub(crate) struct Solo {
    pub index: u32,
    pub task: TaskId,
}

/// An operand of such a monitor.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Read {
    pub node: NodeId,
    /// As [`Reader::any_change`].
    pub any_change: bool,
}

fn is_independent(monitor: &Monitor) -> bool {
    let mut waits = monitor.levels.iter().flat_map(|level| [level.persist, level.clear]);
    // A limit's runs end at samples, even those of a duration.
    (monitor.subject.is_some() || !waits.any(|wait| matches!(wait, Wait::Time(1..))))
        && monitor.calls.iter().all(|call| call.response.delay == 0 && call.command.is_none())
}

/// Those monitors, and what each reads.
pub(super) fn find(program: &Program, tasks: &[Task], readers: &Lists<Reader>) -> (Vec<Solo>, Lists<Read>) {
    let index = |task: &Task| match *task {
        Task::Monitor { index, output: None } if is_independent(&program.monitors[index as usize]) => Some(index),
        _ => None,
    };
    let (indices, mut reads) = (tasks.iter().map(index).collect::<Vec<_>>(), Vec::new());
    for node in 0..program.nodes.len() as NodeId {
        let keenest = readers[node].chunk_by(|a, b| a.task == b.task).filter_map(<[_]>::last);
        reads.extend(
            keenest.filter_map(|it| Some((indices[it.task as usize]?, Read { node, any_change: it.any_change }))),
        );
    }
    let solos = indices.into_iter().zip(0..).filter_map(|(index, task)| Some(Solo { index: index?, task }));
    (solos.collect(), Lists::new(program.monitors.len(), reads))
}
