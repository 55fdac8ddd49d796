//! Tells a table that is merely sorted, by its target or by some columns, from a series.

use super::contrasts::Variable;
use super::sample::{Sample, Sequence};
use super::series::Correlogram;
use crate::kernels::{self, vector};
use crate::measures::groups::Groups;
use crate::measures::information::ratio;
use crate::measures::trend::normal_scores;
use crate::tally::survey::MANY_LEVELS;
use crate::{Context, Result};

/// Only a column that is sorted in this many evenly spread rows is read in full.
const GLANCE: usize = 128;
/// The most keys that follow one another, and the most columns that are read in full for each.
const DEPTH: usize = 10;
const MOST_READ: usize = 256;
/// The most columns that a score is rebuilt from.
const MOST_TERMS: usize = 48;

/// Sort keys that account for the order in the target.
pub(super) struct Sorting {
    keys: Vec<usize>,
    /// Rows that are alike in the keys.
    segments: Groups,
    has_target: bool,
    /// Whether the last key has a value of its own in nearly every row.
    is_smooth: bool,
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
        let mut this = Self {
            keys: Vec::new(),
            segments: Groups::single(y.len())?,
            has_target: false,
            is_smooth: false,
        };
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
                this.is_smooth = is_last;
                this.split(&sample.values(column)?, order, n)?;
            }
            if is_last {
                break;
            }
        }
        let left = Correlogram::new(&target.scores.within(&this.segments), &sample.sequences());
        Ok((this.has_target || (!this.keys.is_empty() && left.is_white())).then_some(this))
    }

    /// The sorting by a score that is no column, after the keys of `known`, if there is one.
    ///
    /// Columns that share a trend each add their own noise to it. Columns that a score was made of
    /// cancel each other's, and so predict the position far better together than apart.
    pub fn by_score(
        known: Option<&Self>,
        sample: &Sample,
        target: &Variable,
        shifts: &[Vec<f64>],
    ) -> Result<Option<Self>> {
        if shifts.len() < 2 || known.is_some_and(|known| known.is_smooth) {
            return Ok(None);
        }
        let (n, all) = (sample.scattered().rows().len(), sample.frequencies.len());
        let segments =
            known.map_or_else(|| Groups::single(all), |known| Ok(known.segments.clone()))?;
        let (apart, together) = odds_of_position(shifts, &segments.ids[..n]);
        if together < 3.0 * apart.max(1.0) {
            return Ok(None);
        }
        let (keys, has_target) = known.map(|known| (known.keys.clone(), known.has_target)).unzip();
        let (keys, has_target) = (keys.unwrap_or_default(), has_target.unwrap_or_default());
        let mut this = Self { keys, segments, has_target, is_smooth: true };
        this.split(&sample.positions(), Order::Smooth, n)?;
        let left = Correlogram::new(&target.scores.within(&this.segments), &sample.sequences());
        Ok(left.is_white().then_some(this))
    }

    /// Whether the rows are in the order of the target and then of a number, which leaves no trace
    /// of a series. Runs may still lie side by side.
    pub fn fixes_every_row(&self) -> bool {
        self.has_target && self.is_smooth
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

/// R² / (1 - R²) of a row's place within its segment: summed over the columns alone, and of all.
fn odds_of_position(shifts: &[Vec<f64>], segments: &[u32]) -> (f64, f64) {
    let lengths: Vec<usize> = segments.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    let centred = |column: &Vec<f64>| {
        let mut values = column[..segments.len()].to_vec();
        let mut rest = &mut values[..];
        for part in lengths.iter().filter_map(|&length| rest.split_off_mut(..length)) {
            let mean = part.iter().sum::<f64>() / part.len() as f64;
            part.iter_mut().for_each(|value| *value -= mean);
        }
        values
    };
    let place = |&length: &usize| normal_scores(&vec![1.0; length]);
    let mut left: Vec<f64> = lengths.iter().flat_map(place).collect();
    let dot = |a: &[f64], b: &[f64]| vector::dot(kernels::level(), a, b);
    let (total, odds) = (dot(&left, &left), |share: f64| share / (1.0 - share).max(1e-9));
    let share = |column: &[f64]| ratio(dot(column, &left).powi(2), dot(column, column) * total);
    let mut columns: Vec<_> = shifts.iter().map(centred).map(|own| (share(&own), own)).collect();
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns.drain(..columns.len().saturating_sub(MOST_TERMS));
    let apart = columns.iter().map(|column| odds(column.0)).sum();
    // Gram and Schmidt's way to least squares.
    while let Some((_, column)) = columns.pop() {
        let squares = dot(&column, &column);
        for other in
            columns.iter_mut().map(|own| &mut own.1).chain([&mut left]).filter(|_| squares > 1e-9)
        {
            let slope = dot(&column, other) / squares;
            vector::add_scaled(kernels::level(), other, -slope, &column);
        }
    }
    (apart, odds(1.0 - ratio(dot(&left, &left), total)))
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
