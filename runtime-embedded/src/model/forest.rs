//! [`Kernel::Forest`](super::kernel::Kernel::Forest): the sum of the leaves that an input reaches in some decision trees.
//!
//! Its data is its own length, and then each tree: a [head], and its nodes with each left subtree before the right.
//! A [branch] has two words. A leaf is [`LEAF`] and its values. Every step goes forward, so there is no cycle.

use super::network::MAX_WIDTH;

/// The most branches from a root to a leaf.
pub const MAX_DEPTH: usize = 1_024;
/// The most words of one tree's nodes.
pub const MAX_TREE_WORDS: usize = 1 << (u32::BITS - INPUT_BITS);
/// The first word of a leaf.
pub const LEAF: u32 = 0;

const INPUT_BITS: u32 = MAX_WIDTH.ilog2();

/// The head of a tree whose nodes take `words`, and whose leaves add to `count` outputs from `first` on.
pub fn head(words: usize, depth: usize, first: usize, count: usize) -> [u32; 4] {
    [words, depth, first, count].map(|number| number as u32)
}

/// A branch to the next node if `input` is at most `threshold`, and else to the node `right` words after its own start.
pub fn branch(input: usize, threshold: f32, right: usize) -> [u32; 2] {
    [(right << INPUT_BITS | input) as u32, threshold.to_bits()]
}

/// A view of one tree, with the numbers of its [head].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Tree<'a> {
    pub depth: usize,
    pub first: usize,
    pub count: usize,
    nodes: &'a [u32],
}

/// What is at a place in a tree.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Node<'a> {
    Branch { input: usize, threshold: f32, left: usize, right: usize },
    Leaf(&'a [u32]),
}

/// The trees in a layer's data, as far as they can be read.
#[inline(always)]
pub fn trees(data: &[u32]) -> impl Iterator<Item = Tree<'_>> {
    let mut rest = data.get(1..).unwrap_or_default();
    core::iter::from_fn(move || {
        let &[words, depth, first, count] = rest.split_off(..4)?.first_chunk()?;
        let nodes = rest.split_off(..words as usize)?;
        Some(Tree { depth: depth as usize, first: first as usize, count: count as usize, nodes })
    })
}

impl<'a> Tree<'a> {
    /// The node that starts at a word. The root is at 0.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn node(&self, place: usize) -> Option<Node<'a>> {
        let (&word, rest) = self.nodes.get(place..)?.split_first()?;
        if word == LEAF {
            return rest.get(..self.count).map(Node::Leaf);
        }
        let (input, right) = (word as usize % MAX_WIDTH, place + (word >> INPUT_BITS) as usize);
        Some(Node::Branch { input, threshold: f32::from_bits(*rest.first()?), left: place + 2, right })
    }

    /// Every node with its place, as far as they can be read.
    pub fn nodes(self) -> impl Iterator<Item = (usize, Node<'a>)> {
        let mut next = 0;
        core::iter::from_fn(move || {
            let (place, node) = (next, self.node(next)?);
            next += if let Node::Leaf(values) = node { 1 + values.len() } else { 2 };
            Some((place, node))
        })
    }

    /// If every node is reached, and there are no more links than that takes, then each link leads to a node.
    fn is_well_formed(&self, inputs: usize) -> bool {
        let mut open = 1;
        for (place, node) in self.nodes() {
            match node {
                Node::Branch { input, .. } if input >= inputs => return false,
                Node::Branch { .. } => open += 1,
                Node::Leaf(_) => open -= 1,
            }
            let mut at = 0;
            for _ in 0..self.depth {
                match self.node(at) {
                    Some(Node::Branch { left, right, .. }) if at < place => {
                        at = if place < right { left } else { right }
                    }
                    _ => break,
                }
            }
            if at != place {
                return false;
            }
        }
        open == 0
    }
}

pub(super) fn is_well_formed(data: &[u32], inputs: usize, outputs: usize) -> bool {
    let mut words = 1;
    for tree in trees(data) {
        let fits = tree.depth <= MAX_DEPTH && tree.first.saturating_add(tree.count) <= outputs;
        if !fits || !tree.is_well_formed(inputs) {
            return false;
        }
        words += 4 + tree.nodes.len();
    }
    words == data.len()
}

/// Gives nothing if it must compare a NaN.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn apply(data: &[u32], from: &[f32], to: &mut [f32]) -> Option<()> {
    to.fill(0.0);
    for tree in trees(data) {
        let mut place = 0;
        for _ in 0..=tree.depth {
            match tree.node(place)? {
                Node::Branch { input, threshold, left, right } => {
                    let x = from.get(input).filter(|x| !x.is_nan())?;
                    place = if *x <= threshold { left } else { right };
                }
                Node::Leaf(values) => {
                    to.get_mut(tree.first..)?.iter_mut().zip(values).for_each(|(sum, &it)| *sum += f32::from_bits(it));
                    break;
                }
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `x0 <= 1 ? (x1 <= 2 ? 10 : 20) : 30`
    fn words() -> [u32; 15] {
        let ([a, b, c, d], [e, f], [g, h]) = (head(10, 2, 0, 1), branch(0, 1.0, 8), branch(1, 2.0, 4));
        [15, a, b, c, d, e, f, g, h, LEAF, 10f32.to_bits(), LEAF, 20f32.to_bits(), LEAF, 30f32.to_bits()]
    }

    #[test]
    fn a_value_on_the_threshold_goes_left_and_nan_goes_nowhere() {
        let leaf = |from: [f32; 2]| {
            let mut to = [7.0];
            apply(&words(), &from, &mut to).map(|()| to[0])
        };
        let inputs = [[1.0, 2.0], [1.0, 2f32.next_up()], [1f32.next_up(), f32::NAN], [0.0, f32::NAN]];
        assert_eq!(inputs.map(leaf), [Some(10.0), Some(20.0), Some(30.0), None]);
    }

    #[test]
    fn only_a_tree_within_its_depth_is_well_formed() {
        assert!(is_well_formed(&words(), 2, 1) && !is_well_formed(&words(), 1, 1));
        let links = (0..20).flat_map(|right| [(5, branch(0, 0.0, right)[0]), (7, branch(1, 0.0, right)[0])]);
        for (place, word) in links.chain([(1, 8), (1, u32::MAX), (2, 1), (3, 1), (3, u32::MAX), (4, 2), (13, 1)]) {
            let mut changed = words();
            changed[place] = word;
            assert_eq!(is_well_formed(&changed, 2, 1), changed == words(), "{place} {word}");
        }
    }
}
