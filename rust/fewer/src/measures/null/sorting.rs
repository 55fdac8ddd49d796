//! Tells a table that is merely sorted, by its target or by some columns, from a series.

use super::contrasts::Variable;
use super::sample::{Sample, Sequence};
use super::series::Correlogram;
use crate::measures::groups::Groups;
use crate::tally::survey::MANY_LEVELS;
use crate::{Context, Result};

/// Only a column that is sorted in this many evenly spread rows is read in full.
const GLANCE: usize = 128;
/// The most keys that follow one another, and the most columns that are read in full for each.
const DEPTH: usize = 5;
const MOST_READ: usize = 256;

/// Sort keys that account for the order in the target.
pub(super) struct Sorting {
    keys: Vec<usize>,
    /// Rows that are alike in the keys.
    segments: Groups,
    has_target: bool,
}

/// How a variable lies within each segment.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Constant,
    /// Each of a few values is in one piece; and whether they are numbers in no order.
    Stepped {
        is_jumbled: bool,
    },
    /// Numbers that only rise, or only fall.
    Smooth,
    Unsorted,
}

impl Sorting {
    /// Follows the keys from the first down. The target may be one of them.
    pub fn find(
        sample: &Sample,
        target: &Variable,
        columns: &[usize],
        context: &Context,
    ) -> Result<Option<Self>> {
        let (n, y) = (sample.scattered().rows().len(), sample.target_values());
        let mut this =
            Self { keys: Vec::new(), segments: Groups::single(y.len())?, has_target: false };
        for _ in 0..DEPTH {
            let own = order(&y[..n], &this.segments.ids[..n], target.is_ordered);
            if own != Order::Unsorted && !this.has_target {
                this.has_target = true;
                this.split(&y, own, n)?;
            }
            let mut sorted = this.sorted_columns(sample, columns, context)?;
            let is_last = sorted.iter().all(|(_, order)| *order == Order::Smooth);
            // Keys of few values come before any that is sorted within them.
            sorted.retain(|(_, order)| is_last || *order != Order::Smooth);
            for (column, order) in sorted {
                this.keys.push(column);
                this.split(&sample.values(column)?, order, n)?;
            }
            if is_last {
                break;
            }
        }
        let left = Correlogram::new(&target.scores.within(&this.segments), &sample.sequences());
        Ok((this.has_target || (!this.keys.is_empty() && left.is_white())).then_some(this))
    }

    /// The columns that are sorted within the segments.
    fn sorted_columns(
        &self,
        sample: &Sample,
        columns: &[usize],
        context: &Context,
    ) -> Result<Vec<(usize, Order)>> {
        let (table, rows) = (sample.scattered().table(), sample.scattered().rows());
        let segments = &self.segments.ids[..rows.len()];
        let glance = (0..rows.len()).step_by(rows.len().div_ceil(GLANCE));
        let (glanced_rows, glanced): (Vec<u32>, Vec<u32>) =
            glance.map(|k| (rows[k], segments[k])).unzip();
        let key = |column: usize, values: &[f64], segments: &[u32]| {
            let found = order(values, segments, !sample.is_category(column));
            match found {
                Order::Constant | Order::Unsorted => None,
                // Below a sorted target, that is how a few patients' own values lie.
                Order::Stepped { is_jumbled: true } if self.has_target => None,
                _ => Some((column, found)),
            }
        };
        let at_a_glance =
            |(): &mut (), &j: &usize| Ok(key(j, &table.column(j, &glanced_rows)?, &glanced));
        let likely = context.map_each(20 * GLANCE, columns, || (), at_a_glance)?;
        let likely: Vec<_> = likely.into_iter().flatten().take(MOST_READ).collect();
        let in_full =
            |(): &mut (), &(j, _): &(usize, Order)| Ok(key(j, &table.column(j, rows)?, segments));
        Ok(context.map_each(rows.len(), &likely, || (), in_full)?.into_iter().flatten().collect())
    }

    /// Splits the segments by a key's values, of which the first `n` are from all over the table.
    fn split(&mut self, values: &[f64], order: Order, n: usize) -> Result<()> {
        let levels = if order == Order::Smooth {
            let mut sorted: Vec<f64> = values[..n].to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            let cuts: Vec<f64> =
                sorted.into_iter().step_by(n / (n as f64).cbrt() as usize).collect();
            let bin = |value: &f64| cuts.partition_point(|cut| cut <= value) as f64;
            Groups::of_values(&values.iter().map(bin).collect::<Vec<_>>())
        } else {
            Groups::of_values(values)
        };
        self.segments = self.segments.refined(&levels)?;
        Ok(())
    }

    /// Whether the keys account for the order in a column too.
    pub fn explains(&self, column: usize, x: &Variable, sequences: &[Sequence]) -> bool {
        self.keys.contains(&column)
            || Correlogram::new(&x.scores.within(&self.segments), sequences).is_white()
    }
}

fn order(values: &[f64], segments: &[u32], is_ordered: bool) -> Order {
    let same = |a: &f64, b: &f64| a == b || (a.is_nan() && b.is_nan());
    let (mut is_constant, mut is_stepped, mut rises, mut falls) =
        (true, true, is_ordered, is_ordered);
    let mut rest = values;
    for segment in segments.chunk_by(|a, b| a == b) {
        let values = rest.split_off(..segment.len()).unwrap_or_default();
        let mut seen: Vec<f64> = Vec::new();
        for value in values.chunk_by(same).map(|run| run[0]) {
            if let Some(&last) = seen.last() {
                (is_constant, rises, falls) =
                    (false, rises && !last.gt(&value), falls && !last.lt(&value));
            }
            is_stepped &=
                seen.len() + 1 < MANY_LEVELS && !seen.iter().any(|other| same(other, &value));
            if !(is_stepped || rises || falls) {
                return Order::Unsorted;
            }
            seen.truncate(MANY_LEVELS);
            seen.push(value);
        }
    }
    match (is_constant, is_stepped) {
        (true, _) => Order::Constant,
        (_, true) => Order::Stepped { is_jumbled: is_ordered && !(rises || falls) },
        _ => Order::Smooth,
    }
}
