//! Decision trees, and their words for [`Kernel::Forest`](adp_embedded::model::kernel::Kernel::Forest).

use adp_embedded::model::forest::{self, LEAF, MAX_DEPTH, MAX_TREE_WORDS};
use adp_embedded::model::network::MAX_WIDTH;

/// A tree whose leaves add to the outputs from `first` on.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Tree {
    pub first: usize,
    /// The root, and the rest in any order.
    pub nodes: Vec<Node>,
}

/// A part of a [`Tree`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Node {
    /// To the node `left` if the input is at most the threshold.
    Branch { input: usize, threshold: f32, left: usize, right: usize },
    /// All of a tree's leaves have as many values.
    Leaf(Vec<f32>),
}

/// The data of a layer that sums these trees.
pub fn words(trees: &[Tree]) -> Result<Vec<u32>, String> {
    let mut data = vec![0];
    for tree in trees {
        let (mut words, mut depth, mut count) = (Vec::new(), 0, None);
        // Each node that is still to come, its depth, and the branch that must learn its place.
        let (mut open, mut is_seen) = (vec![(0, 0, None)], vec![false; tree.nodes.len()]);
        while let Some((index, level, parent)) = open.pop() {
            if is_seen.get_mut(index).is_none_or(|is_seen| std::mem::replace(is_seen, true)) {
                return Err("its branches do not form a tree".into());
            }
            if let Some((place, input, threshold)) = parent {
                let branch = forest::branch(input, threshold, words.len() - place);
                words[place..][..2].copy_from_slice(&branch);
            }
            depth = depth.max(level);
            match &tree.nodes[index] {
                &Node::Branch { input, threshold, left, right } if input < MAX_WIDTH => {
                    open.extend([(right, level + 1, Some((words.len(), input, threshold))), (left, level + 1, None)]);
                    words.extend([0; 2]);
                }
                Node::Leaf(values) if *count.get_or_insert(values.len()) == values.len() => {
                    words.extend([LEAF].into_iter().chain(values.iter().map(|value| value.to_bits())));
                }
                _ => return Err("a tree's nodes do not fit its inputs and outputs".into()),
            }
        }
        if depth > MAX_DEPTH || words.len() > MAX_TREE_WORDS {
            return Err(format!("a tree is over {MAX_DEPTH} deep, or takes over {MAX_TREE_WORDS} words"));
        }
        data.extend(forest::head(words.len(), depth, tree.first, count.unwrap_or(0)));
        data.extend(words);
    }
    data[0] = data.len() as u32;
    Ok(data)
}
