//! What trees can do in place of arithmetic: labels, and functions of another tree's leaves.

use adp_embedded::model::kernel::Kernel;

use super::Made;
use super::steps::{Cell, Step, Steps, Work};
use crate::forest::{Node, Tree};

/// Whole numbers are held in `f32`, which is exact up to here.
const MAX_WHOLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

impl Steps {
    /// The tree that a cell is the only output of, and its inputs.
    fn tree(&self, cell: Cell) -> Option<(&Tree, &[Cell])> {
        match self.get(cell.key().0)? {
            Step { work: Work::Forest(trees), inputs, outputs: 1 } if trees.len() == 1 => Some((&trees[0], inputs)),
            _ => None,
        }
    }

    /// A function of constants and of one tree's leaves is that tree with other leaves, as in an isolation forest.
    pub fn in_leaves(&mut self, operands: &[Cell], function: impl Fn(&[f64]) -> f64) -> Made<Option<Vec<Cell>>> {
        let Some((tree, inputs)) = operands.iter().find_map(|&cell| self.tree(cell)).filter(|_| operands.len() <= 2)
        else {
            return Ok(None);
        };
        let node = |(index, own): (usize, &Node)| {
            let value = |cell: &Cell| match (cell.constant(), self.tree(*cell).filter(|it| it.1 == inputs)) {
                (Some(value), _) => Some(value),
                (_, other) => match (other?.0.nodes.get(index)?, own) {
                    (Node::Leaf(values), Node::Leaf(_)) => Some(values.first().map_or(0.0, |&it| it.into())),
                    (other, _) => (other == own).then_some(0.0),
                },
            };
            let values = operands.iter().map(value).collect::<Option<Vec<_>>>()?;
            Some(if matches!(own, Node::Leaf(_)) { Node::Leaf(vec![function(&values) as f32]) } else { own.clone() })
        };
        let work = tree.nodes.len().saturating_mul(1 + inputs.len() / 64);
        let made = (work <= self.room()).then(|| tree.nodes.iter().enumerate().map(node).collect());
        let inputs = inputs.to_vec();
        self.spend(work)?;
        made.flatten().map(|nodes| self.add(Work::Forest(vec![Tree { first: 0, nodes }]), inputs, 1)).transpose()
    }

    /// The sum of some rows. That of single trees is a forest.
    pub fn sum(&mut self, rows: &[&[Cell]]) -> Made<Vec<Cell>> {
        let trees =
            rows.iter().map(|row| self.tree(*row.first()?).filter(|_| row.len() == 1)).collect::<Option<Vec<_>>>();
        match trees.filter(|trees| trees.len() > 2 && trees.iter().all(|it| it.1 == trees[0].1)) {
            Some(trees) if trees.iter().map(|it| it.0.nodes.len()).sum::<usize>() <= self.room() => {
                let (inputs, trees) = (trees[0].1.to_vec(), trees.iter().map(|it| it.0.clone()).collect());
                self.add(Work::Forest(trees), inputs, 1)
            }
            _ if rows.len() == 1 => Ok(rows[0].to_vec()),
            _ => self.each(Kernel::Add, rows),
        }
    }

    /// The value that a table gives for a whole number, or else `missing`.
    pub fn look_up(&mut self, key: Cell, table: &[(f64, f64)], missing: f64) -> Made<Vec<Cell>> {
        self.spend(table.len())?;
        if table.iter().any(|(key, value)| key.abs() >= MAX_WHOLE || f64::from(*value as f32) != *value) {
            return Err(format!("it has a label beyond {MAX_WHOLE}"));
        }
        let mut table = table.to_vec();
        table.sort_by(|a, b| a.0.total_cmp(&b.0));
        table.dedup_by_key(|(key, _)| *key);
        let find =
            |key: f64| table.binary_search_by(|it| it.0.total_cmp(&(key + 0.0))).map_or(missing, |at| table[at].1);
        if let Some(key) = key.constant() {
            return Ok(vec![Cell::Constant(find(key))]);
        }
        if let Some(made) = self.in_leaves(&[key], |keys| find(keys[0]))? {
            return Ok(made);
        }
        // Each key ends a range, and so does the number before it.
        let mut ends: Vec<_> = table.iter().flat_map(|&(key, _)| [key - 1.0, key]).chain([f64::INFINITY]).collect();
        ends.dedup();
        let (mut nodes, mut ranges) = (Vec::new(), vec![&ends[..]]);
        while let Some(&range) = ranges.get(nodes.len()) {
            let (low, high) = range.split_at(range.len() / 2);
            nodes.push(low.last().map_or(Node::Leaf(vec![find(high[0]) as f32]), |&end| {
                ranges.extend([low, high]);
                Node::Branch { input: 0, threshold: end as f32, left: ranges.len() - 2, right: ranges.len() - 1 }
            }));
        }
        self.add(Work::Forest(vec![Tree { first: 0, nodes }]), vec![key], 1)
    }

    /// The label at a place.
    pub fn label(&mut self, place: Cell, labels: &[f64]) -> Made<Vec<Cell>> {
        self.spend(labels.len())?;
        if labels.iter().enumerate().all(|(place, &label)| label == place as f64) {
            return Ok(vec![place]);
        }
        let table: Vec<_> = labels.iter().enumerate().map(|(place, &label)| (place as f64, label)).collect();
        self.look_up(place, &table, f64::NAN)
    }

    /// Without their fractions, which no kernel can drop.
    pub fn truncate(&mut self, cells: &[Cell]) -> Made<Vec<Cell>> {
        let each = cells.iter().map(|&cell| match cell.constant() {
            Some(value) => Ok(Cell::Constant(value.trunc())),
            None if self.wholes.contains(&cell.key()) => Ok(cell),
            None => Ok(self.in_leaves(&[cell], |it| it[0].trunc())?.ok_or("no shared kernel drops a fraction")?[0]),
        });
        each.collect()
    }
}
