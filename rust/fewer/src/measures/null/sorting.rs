//! Tells a table that is merely sorted, by its target or by some columns, from a series.

use super::contrasts::Variable;
use super::sample::{Sample, Sequence};
use super::series::Correlogram;
use crate::measures::groups::Groups;
use crate::tally::survey::MANY_LEVELS;
use crate::{Context, Result};

/// Only a column that is sorted in this many evenly spread rows is read in full.
const GLANCE: usize = 64;

/// Sort keys that account for the order in the target.
pub(super) struct Sorting {
    keys: Vec<usize>,
    /// Rows that are alike in the keys.
    segments: Groups,
}

/// How a variable lies within each segment.
#[derive(PartialEq)]
enum Order {
    Constant,
    /// Each of a few values is in one piece.
    Stepped,
    /// Numbers that only rise, or only fall.
    Smooth,
    Unsorted,
}

impl Sorting {
    /// Follows the keys from the first down, until the target is one of them or none is left.
    pub fn find(
        sample: &Sample,
        target: &Variable,
        columns: &[usize],
        context: &Context,
    ) -> Result<Option<Self>> {
        let scattered = sample.scattered();
        let (n, y) = (scattered.rows().len(), sample.target_values());
        let mut this = Self { keys: Vec::new(), segments: Groups::single(y.len())? };
        let glance: Vec<usize> = (0..n).step_by(n.div_ceil(GLANCE)).collect();
        let glance_rows: Vec<u32> = glance.iter().map(|&k| scattered.rows()[k]).collect();
        loop {
            let segments = this.segments.ids[..n].to_vec();
            let own = order(&y[..n], &segments, target.is_ordered);
            if own != Order::Unsorted {
                this.split(&y, own, n)?;
                return Ok(Some(this));
            }
            let glanced: Vec<u32> = glance.iter().map(|&k| segments[k]).collect();
            let sorted = context.map_each(
                20 * GLANCE,
                columns,
                || (),
                |(), &column| {
                    let is_ordered = !sample.is_category(column);
                    let few = scattered.table().column(column, &glance_rows)?;
                    if order(&few, &glanced, is_ordered) == Order::Unsorted {
                        return Ok(None);
                    }
                    let values = sample.values(column)?;
                    let order = order(&values[..n], &segments, is_ordered);
                    Ok(matches!(order, Order::Stepped | Order::Smooth).then_some((column, order)))
                },
            )?;
            let sorted: Vec<_> = sorted.into_iter().flatten().collect();
            let is_last = sorted.iter().all(|(_, order)| *order == Order::Smooth);
            // Keys of few values come before any that is sorted within them.
            for (column, order) in
                sorted.into_iter().filter(|key| is_last || key.1 == Order::Stepped)
            {
                this.keys.push(column);
                this.split(&sample.values(column)?, order, n)?;
            }
            if is_last {
                let left =
                    Correlogram::new(&target.scores.within(&this.segments), &sample.sequences());
                return Ok((!this.keys.is_empty() && left.is_white()).then_some(this));
            }
        }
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
        (_, true) => Order::Stepped,
        _ => Order::Smooth,
    }
}
