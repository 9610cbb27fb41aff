//! Memory for functions of the past. On the ground, a window of a duration takes only what it has come to need.

use adp_embedded::Node;
use adp_embedded::past::{self, window};

const FIRST_CAPACITY: usize = 16;

/// The state of a node that has seen nothing.
pub(crate) fn start(node: &Node) -> Vec<u64> {
    let count = node.count as usize;
    vec![0; past::state_words(node, if node.imm == 0 { count } else { count.min(FIRST_CAPACITY) })]
}

/// Whether state of this length can belong to the node.
pub(crate) fn fits(node: &Node, words: usize) -> bool {
    let (least, most) = (start(node).len(), past::state_words(node, node.count as usize));
    (least..=most).contains(&words) && (words - least).is_multiple_of(window::planes(node).max(1))
}

/// Makes sure that the next sample pushes none out of the window before its time.
#[inline(always)]
pub(crate) fn make_room(node: &Node, state: &mut Vec<u64>) {
    if node.imm != 0 {
        grow_if_full(node, state);
    }
}

fn grow_if_full(node: &Node, state: &mut Vec<u64>) {
    if let Some((header, planes)) = window::parts(node, state)
        && header.len < node.count
        && header.len as usize * window::planes(node) == planes.len()
    {
        let mut larger = vec![0; past::state_words(node, (2 * header.len).min(node.count) as usize)];
        window::relocate(node, state, &mut larger);
        *state = larger;
    }
}
