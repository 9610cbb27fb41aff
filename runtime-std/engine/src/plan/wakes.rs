//! The tasks that each node wakes, as bits, so that waking them mostly takes one look and one store.

use adp_embedded::NodeId;

use super::lists::Lists;
use super::{Reader, Task, TaskId};

/// What a node wakes among the 64 tasks of one word of a set.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Word {
    pub index: u32,
    /// The place of the node's next word, or 0.
    next: u32,
    pub on_change: u64,
    /// Those to which the crossing of a cut matters, and no smaller change.
    pub on_crossing: u64,
    /// Those that may ask for a channel's samples.
    pub on_sample: u64,
}

/// Each node's first word, and then all further ones.
#[derive(Debug)]
pub(crate) struct Wakes(Vec<Word>);

impl Wakes {
    /// `counted` has each task with each channel whose samples it may ask for.
    pub(super) fn new(nodes: usize, tasks: &[Task], readers: &Lists<Reader>, counted: &[(TaskId, NodeId)]) -> Self {
        let counters = Lists::new(nodes, counted.iter().map(|&(task, channel)| (channel, task)).collect());
        let (mut words, mut own) = (vec![Word::default(); nodes], Vec::new());
        for node in 0..nodes as NodeId {
            own.clear();
            for &Reader { task, any_change } in &readers[node] {
                // A traced term that is no column may change between its samples.
                let any_change = any_change || matches!(tasks[task as usize], Task::Trace { .. });
                own.push((task, [any_change, !any_change, false]));
            }
            own.extend(counters[node].iter().map(|&task| (task, [false, false, true])));
            own.sort_unstable();
            let mut last: Option<usize> = None;
            for own in own.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
                let [on_change, on_crossing, on_sample] = [0, 1, 2]
                    .map(|kind| own.iter().fold(0, |bits, (task, is)| bits | u64::from(is[kind]) << (task % 64)));
                let on_crossing = on_crossing & !on_change;
                let word = Word { index: own[0].0 / 64, next: 0, on_change, on_crossing, on_sample };
                last = Some(if let Some(last) = last {
                    words[last] = Word { next: words.len() as u32, ..words[last] };
                    words.push(word);
                    words.len() - 1
                } else {
                    words[node as usize] = word;
                    node as usize
                });
            }
        }
        Self(words)
    }

    /// Calls `each` with every word of a node.
    #[inline(always)]
    pub fn each(&self, node: NodeId, mut each: impl FnMut(&Word)) {
        let mut word = &self.0[node as usize];
        loop {
            each(word);
            if word.next == 0 {
                return;
            }
            word = &self.0[word.next as usize];
        }
    }
}
