//! What the labels say of each sample that a model has taken.

use std::path::Path;

use adp_eval::{Annotations, Label, variants};
use adp_lang::model::Model;
use adp_runtime::program::Enum;
use adp_runtime::telemetry::{Clock, Input, Telemetry, variant};
use adp_runtime::{Program, Rows, Time};

use super::Fit;
use crate::{Failure, labels_of};

/// A model's samples, and the place of each one's class.
#[derive(Clone, Default)]
pub struct Labelled {
    pub rows: Rows,
    pub classes: Vec<usize>,
}

/// The classes in one recording.
pub struct Truth {
    /// The rising times of the rows that are to be used, each with its class; or none, if all are.
    rows: Option<Vec<(Time, usize)>>,
    /// Rising ranges that do not overlap, with both of their ends and their classes.
    ranges: Vec<(Time, Time, usize)>,
}

/// A classifier's classes.
pub fn classes(model: &Model) -> Option<Enum> {
    model.recipe.family.classifier().map(|it| Enum { name: model.name.clone(), variants: it.classes.clone() })
}

/// Each recording's rows in the file of labels.
pub fn labels(job: &Fit, warn: impl Fn(&str)) -> Result<Vec<Vec<Label>>, Failure> {
    let Some(file) = &job.labels else { return Ok(vec![Vec::new(); job.data.len()]) };
    let each = labels_of(file, &[], (&job.data, &job.reading), warn)?;
    if each.iter().all(Vec::is_empty) {
        return Err(Failure::at(file.name(), "no row names any of these files"));
    }
    Ok(each)
}

impl Truth {
    /// Without `classes`, whatever is labelled is class 1. `labels` are the recording's rows in the file of labels.
    pub fn read(
        job: &Fit,
        (telemetry, clock): (Telemetry, Clock),
        program: &Program,
        classes: Option<&Enum>,
        labels: &[Label],
        warn: impl FnMut(&str),
    ) -> Result<Self, Failure> {
        let annotations = Annotations { labels: job.label_column.as_deref(), classes, filters: &job.filters };
        let has_columns = job.label_column.is_some() || !job.filters.is_empty();
        let rows = has_columns.then(|| annotations.read(telemetry, program, warn)).transpose()?;

        let file = job.labels.as_ref().map_or(Path::new(""), Input::name);
        let (mut labels, mut ranges) = (labels.to_vec(), Vec::<(Time, Time, usize)>::new());
        labels.sort_by_key(|label| label.start);
        for label in labels {
            label.check(clock).map_err(|error| Failure::at(file, error))?;
            let refused = |cause: &str| Failure::at(file, format_args!("line {}: {cause}", label.line));
            let class = classes.map_or(Ok(1), |classes| class_of(&label.tag, classes)).map_err(|it| refused(&it))?;
            match ranges.last_mut().filter(|(_, end, _)| label.start <= *end) {
                None => ranges.push((label.start, label.end, class)),
                Some((_, end, own)) if *own == class => *end = label.end.max(*end),
                Some(_) => {
                    return Err(refused("it overlaps a range of another class; a range includes both of its ends"));
                }
            }
        }
        Ok(Self { rows, ranges })
    }

    /// The class at a time, if that time is to be used.
    pub fn class(&self, time: Time) -> Option<usize> {
        let of_row = match &self.rows {
            Some(rows) => rows[rows.binary_search_by_key(&time, |row| row.0).ok()?].1,
            None => 0,
        };
        let range = self.ranges.get(self.ranges.partition_point(|range| range.1 < time));
        Some(range.filter(|range| range.0 <= time).map_or(of_row, |range| range.2))
    }

    /// Adds those of a recording's samples that a model learns from. One without classes learns only what is nominal.
    pub fn add(&self, all: &mut Labelled, own: &Rows, has_classes: bool) {
        let class = |time| self.class(time).filter(|&class| has_classes || class == 0);
        all.rows.append(own, &mut false, |time| class(time).is_some());
        all.classes.extend(own.times.iter().filter(|_| has_classes).filter_map(|&time| class(time)));
    }
}

fn class_of(tag: &str, classes: &Enum) -> Result<usize, String> {
    let number = variant(tag.as_bytes(), classes);
    match classes.variants.iter().position(|(_, own)| Some(*own) == number) {
        Some(place) => Ok(place),
        None if tag.is_empty() && classes.variants.len() == 2 => Ok(1),
        None if tag.is_empty() => Err(format!("it has no tag, and `{}` needs {}", classes.name, variants(classes))),
        None => Err(format!("the tag `{}` is not {} of `{}`", tag.escape_debug(), variants(classes), classes.name)),
    }
}
