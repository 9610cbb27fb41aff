//! Trees as the attributes of `TreeEnsembleRegressor` and `TreeEnsembleClassifier`.

use std::collections::HashMap;

use adp_embedded::model::forest as kernel;

use super::proto::{self, Attribute};
use crate::forest::{Node, Tree};

/// The most values in all the leaves of one node.
const MAX_VALUES: usize = 1 << 24;

/// The attributes of a regressor that does what a layer with this data does.
pub fn attributes(data: &[u32], outputs: usize) -> Vec<Attribute> {
    let (mut nodes, mut thresholds, mut modes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut targets, mut weights) = (Vec::new(), Vec::new());
    for (id, tree) in kernel::trees(data).enumerate() {
        let places: Vec<_> = tree.nodes().map(|(place, _)| place).collect();
        let number = |place| places.partition_point(|&other| other < place);
        for (own, (_, node)) in tree.nodes().enumerate() {
            let (row, threshold, mode) = match node {
                kernel::Node::Branch { input, threshold, left, right } => {
                    ([id, own, input, number(left), number(right)], threshold, "BRANCH_LEQ")
                }
                kernel::Node::Leaf(values) => {
                    targets.extend((0..values.len()).map(|output| [id, own, tree.first + output]));
                    weights.extend(values.iter().copied().map(f32::from_bits));
                    ([id, own, 0, 0, 0], 0.0, "LEAF")
                }
            };
            nodes.push(row);
            thresholds.push(threshold);
            modes.push(mode);
        }
    }
    let mut all = vec![
        Attribute::new("n_targets", outputs as i64),
        Attribute::reals("nodes_values", thresholds),
        Attribute::texts("nodes_modes", &modes),
        Attribute::reals("target_weights", weights),
    ];
    all.extend(columns("nodes", ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"], &nodes));
    all.extend(columns("target", ["treeids", "nodeids", "ids"], &targets));
    all
}

fn columns<const N: usize>(prefix: &str, names: [&str; N], rows: &[[usize; N]]) -> [Attribute; N] {
    std::array::from_fn(|column| {
        let values: Vec<_> = rows.iter().map(|row| row[column] as i64).collect();
        Attribute::list(&format!("{prefix}_{}", names[column]), &values)
    })
}

/// The trees of a node whose leaves are in the attributes that start with `leaves`.
pub fn read(node: &proto::Node, leaves: &str, inputs: usize, outputs: usize) -> Result<Vec<Tree>, String> {
    let [tree_ids, ids, features, yes, no] = ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"]
        .map(|name| node.wholes(&format!("nodes_{name}")));
    let [leaf_trees, leaf_ids, targets] =
        ["treeids", "nodeids", "ids"].map(|it| node.wholes(&format!("{leaves}_{it}")));
    let (thresholds, weights) = (node.reals("nodes_values"), node.reals(&format!("{leaves}_weights")));
    let modes = node.texts("nodes_modes");
    if [ids.len(), features.len(), yes.len(), no.len(), thresholds.len(), modes.len()] != [tree_ids.len(); 6]
        || [leaf_trees.len(), leaf_ids.len(), targets.len()] != [weights.len(); 3]
        || weights.is_empty()
    {
        return Err("its lists of nodes or of leaves differ in length, or are not of 32-bit floats".into());
    }
    let within = |number: i64, count: usize, what: &str| {
        usize::try_from(number).ok().filter(|it| *it < count).ok_or_else(|| format!("it has no {what} {number}"))
    };

    // A tree's first node is its root.
    let (mut trees, mut places, mut sizes) = (HashMap::new(), HashMap::new(), Vec::new());
    for (&tree_id, &id) in tree_ids.iter().zip(ids) {
        let tree = *trees.entry(tree_id).or_insert(sizes.len());
        sizes.resize(trees.len(), 0);
        if places.insert((tree_id, id), (tree, sizes[tree])).is_some() {
            return Err(format!("tree {tree_id} has the node {id} twice"));
        }
        sizes[tree] += 1;
    }
    let place =
        |tree: i64, id: i64| places.get(&(tree, id)).copied().ok_or_else(|| format!("tree {tree} has no node {id}"));
    let mut spans = vec![(usize::MAX, 0); sizes.len()];
    for ((&tree, &id), &target) in leaf_trees.iter().zip(leaf_ids).zip(targets) {
        let (span, target) = (&mut spans[place(tree, id)?.0], within(target, outputs, "output")?);
        *span = (span.0.min(target), span.1.max(target + 1));
    }
    if spans.iter().zip(&sizes).map(|(span, size)| span.1.saturating_sub(span.0) * size / 2).sum::<usize>() > MAX_VALUES
    {
        return Err(format!("its leaves have more than {MAX_VALUES} values"));
    }

    let mut trees: Vec<_> = spans.iter().map(|span| Tree { first: span.0.min(span.1), nodes: Vec::new() }).collect();
    for (index, &tree_id) in tree_ids.iter().enumerate() {
        let (tree, at) = (place(tree_id, ids[index])?.0, thresholds[index]);
        let branch = |threshold: f32, left: &[i64], right: &[i64]| -> Result<Node, String> {
            let (left, right) = (place(tree_id, left[index])?.1, place(tree_id, right[index])?.1);
            Ok(Node::Branch { input: within(features[index], inputs, "input")?, threshold, left, right })
        };
        // No value is at most NaN, as none is below minus infinity.
        let below = if at == f32::NEG_INFINITY { f32::NAN } else { at.next_down() };
        let made = match &modes[index][..] {
            b"LEAF" => Node::Leaf(vec![0.0; spans[tree].1 - trees[tree].first]),
            b"BRANCH_LEQ" => branch(at, yes, no)?,
            b"BRANCH_LT" => branch(below, yes, no)?,
            b"BRANCH_GT" if !at.is_nan() => branch(at, no, yes)?,
            b"BRANCH_GTE" if !at.is_nan() => branch(below, no, yes)?,
            other => return Err(format!("no kernel branches by `{}` {at}", other.escape_ascii())),
        };
        trees[tree].nodes.push(made);
    }
    for (index, weight) in weights.iter().enumerate() {
        let (tree, own) = place(leaf_trees[index], leaf_ids[index])?;
        let Tree { first, nodes } = &mut trees[tree];
        if let Node::Leaf(values) = &mut nodes[own] {
            values[targets[index] as usize - *first] += weight;
        }
    }
    Ok(trees)
}
