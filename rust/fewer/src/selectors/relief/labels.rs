//! The target as Relief sees it: in ascending order.

use std::ops::Range;

use crate::Target;
use crate::neighbors::{PairSums, Space, by_range};
use crate::tally::Profile;

/// A function from a row to its number, or to where its class first appears among `rows`, which
/// does not depend on how the classes are coded.
pub(super) fn of_rows<'a>(target: &'a Target, rows: &[u32]) -> impl Fn(u32) -> f64 + use<'a> {
    let mut firsts = Vec::new();
    if let Target::Classes { codes, count } = target {
        firsts.resize(*count, 0);
        rows.iter()
            .enumerate()
            .rev()
            .for_each(|(at, &row)| firsts[codes[row as usize] as usize] = at);
    }
    move |row| match target {
        Target::Classes { codes, .. } => firsts[codes[row as usize] as usize] as f64,
        Target::Numbers(numbers) => numbers[row as usize] + 0.0,
        Target::None => 0.0,
    }
}

pub(super) struct Labels {
    /// Each label: a class as an index of `classes`, or a number scaled to 0..1.
    values: Vec<f64>,
    /// The labels of each class that occurs; empty for a numeric target.
    pub classes: Vec<Range<usize>>,
}

impl Labels {
    /// The labels of `rows` must ascend.
    pub fn new(target: &Target, rows: &[u32]) -> Self {
        let mut values: Vec<f64> = rows.iter().copied().map(of_rows(target, rows)).collect();
        let mut classes: Vec<Range<usize>> = Vec::new();
        if let Target::Numbers(_) = target {
            let scale = by_range(&Profile::of(values.iter().copied()));
            values.iter_mut().for_each(|value| *value = scale.apply(*value));
        } else {
            for class in values.chunk_by_mut(|a, b| a == b) {
                class.fill(classes.len() as f64);
                let start = classes.last().map_or(0, |class| class.end);
                classes.push(start..start + class.len());
            }
        }
        Self { values, classes }
    }

    pub fn is_numeric(&self) -> bool {
        self.classes.is_empty()
    }

    #[inline]
    pub fn of(&self, row: u32) -> f64 {
        self.values[row as usize]
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Each class among ascending `labels`, and how many of them it has.
    pub fn runs(&self, mut labels: &[u32]) -> impl Iterator<Item = (usize, usize)> {
        std::iter::from_fn(move || {
            let class = self.values[*labels.first()? as usize] as usize;
            let count = labels.partition_point(|&label| (label as usize) < self.classes[class].end);
            labels = &labels[count..];
            Some((class, count))
        })
    }

    /// The sum of the differences between each of `ours` and each of `theirs`. Both ascend.
    pub fn apart(&self, ours: &[u32], theirs: &[u32]) -> f64 {
        let value = |&label: &u32| self.values[label as usize];
        // Their values above ours less those below, and the same for their counts.
        let (mut sum, mut count) = (theirs.iter().map(value).sum::<f64>(), theirs.len() as f64);
        let mut theirs = theirs.iter().peekable();
        let from = |own: &u32| {
            while let Some(below) = theirs.next_if(|&label| label < own) {
                (sum, count) = (sum - 2.0 * value(below), count - 2.0);
            }
            sum - count * value(own)
        };
        ours.iter().map(from).sum()
    }

    /// There is one sum, and for a numeric target a second that ignores the labels.
    pub fn n_sums(&self) -> usize {
        1 + usize::from(self.is_numeric())
    }

    /// The score of every column of the table, from the sums over `size` queries.
    pub fn scores(&self, sums: &PairSums, space: &Space, size: usize) -> Vec<f64> {
        let score = |j: usize| {
            if !self.is_numeric() {
                return sums.get(0, j) / size as f64;
            }
            // The mean difference where the targets differ, less that where they do not.
            let (sum, weight, all) = (sums.get(0, j), sums.weight(0), sums.weight(1));
            let mean =
                |sum: f64, weight: f64| if weight > 1e-12 * all { sum / weight } else { 0.0 };
            mean(sum, weight) - mean(sums.get(1, j) - sum, all - weight)
        };
        space.spread((0..space.columns.len()).map(score))
    }
}
