//! Whether a pick carries what another column says about the target.

use std::f64::consts::LOG2_E;

use super::Options;
use super::evidence::Evidence;
use crate::measures::information::{Association, Information, ratio};
use crate::table::check_position;
use crate::tally::survey::{MANY_LEVELS, Survey};
use crate::tally::{By, Source};
use crate::{Binning, Context, Result};

/// A column is a near-copy of one that explains this share of it.
const NEAR_COPY: f64 = 2.0 / 3.0;

/// The share of a column with this `entropy` that so many `bits` explain. For numbers it is the
/// squared correlation that normal variables with that information have (Linfoot, 1957).
fn explained(bits: f64, entropy: f64, is_category: bool) -> f64 {
    let share = |bits: f64| if is_category { bits } else { 1.0 - (-2.0 * bits).exp2() };
    ratio(share(bits), share(entropy))
}

/// The standard error of a table's information where there is none, in bits.
fn standard_error(table: &Association, rows: f64) -> f64 {
    (table.chance.max(0.0) * LOG2_E / rows).sqrt()
}

/// Whether a near-copy may have under a quarter of its `own` information left, `given` the other.
fn is_copy_carried(own: &Association, given: &Association, error: f64) -> bool {
    given.bits() - 3.0 * error <= own.bits().max(0.0) / 4.0
}

/// For each of `columns`, the first of them that it is a near-copy of, or else itself. Near-copies
/// explain two thirds of each other: for numbers, a correlation of about 0.88. A column is none if
/// it clearly keeps a quarter of its information about the target beside the other.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Table, Target};
///
/// let x = Array2::from_shape_fn((500, 3), |(i, j)| [i, i % 7, i + i % 7][j] as f64);
/// let data = Dataset::new(Table::new(x.view())?, Target::None)?;
/// assert_eq!(fewer::near_copies(&data, &[2, 1, 0], &Context::default())?, [2, 1, 2]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn near_copies(
    source: &dyn Source,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<usize>> {
    let mut left = columns.to_vec();
    left.sort_unstable();
    left.dedup();
    left.last().map_or(Ok(()), |&last| check_position(last, source.outline().n_columns()))?;
    let survey = Survey::new(source, &left, &left, context)?;
    let bins = survey.bins(source, &left, Options::default().rule(Binning::Quantile), context)?;
    let (labels, rows) = (survey.labels(source, None, context)?, survey.outline.weight);
    let counts = source.bin(&bins, &labels, context)?;
    let information = Information::new(counts, labels.count, rows, true);
    let mut firsts: Vec<usize> = (0..bins.len()).collect();
    for &first in columns {
        let Ok(place) = left.binary_search(&first) else { continue };
        left.remove(place);
        let pairs = information.associations(&left, By::Pivot(first), context)?;
        let is_alike = |&(&column, pair): &(&usize, Association)| {
            let sides = [(column, pair.entropy), (first, pair.other_entropy())];
            sides.iter().all(|&(j, entropy)| {
                explained(pair.bits(), entropy, survey.outline.categorical[j]) >= NEAR_COPY
            })
        };
        let alike: Vec<usize> = left.iter().zip(pairs).filter(is_alike).map(|(&j, _)| j).collect();
        let own = information.associations(&alike, By::Class, context)?;
        let given = information.associations(&alike, By::PivotAndClass(first), context)?;
        for ((&column, own), given) in alike.iter().zip(own).zip(given) {
            if is_copy_carried(&own, &given, standard_error(&given, rows)) {
                firsts[column] = first;
            }
        }
        left.retain(|&column| firsts[column] == column);
    }
    Ok(columns.iter().map(|&column| firsts[column]).collect())
}

/// What a pick leaves of a column.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    /// About the share of the column that the pick explains.
    pub explained: f64,
    pub is_near_copy: bool,
    /// Whether the pick holds nearly all that the column says about the target.
    pub is_carried: bool,
}

impl Evidence<'_> {
    /// The overlap of each of `columns` with `pick`, from their information `given` it.
    ///
    /// A near-copy is carried unless it clearly keeps a quarter of its information. Any other
    /// column is carried only if it clearly keeps less than an eighth, which few rows cannot show.
    pub fn overlaps(
        &self,
        columns: &[usize],
        pick: usize,
        given: &[Association],
        context: &Context,
    ) -> Result<Vec<Overlap>> {
        let shared = |column: usize, given: &Association| {
            self.relevance[column].entropy + self.relevance[pick].entropy - given.entropy
        };
        let mut likely = Vec::new();
        let overlap = |(&column, given): (&usize, &Association)| {
            let own = &self.relevance[column];
            if self.explained(column, shared(column, given)) >= NEAR_COPY {
                likely.push(column);
            }
            let cells = (own.entropy.exp2() - 1.0) * (self.relevance[pick].entropy.exp2() - 1.0);
            let chance = cells / (2.0 * self.survey.outline.weight) * LOG2_E;
            let most_left = given.bits().max(0.0) + 2.0 * self.standard_error(column, given);
            Overlap {
                explained: self.explained(column, shared(column, given) - chance),
                is_near_copy: false,
                is_carried: own.bits() > 0.0 && most_left <= own.bits() / 8.0,
            }
        };
        let mut overlaps: Vec<Overlap> = columns.iter().zip(given).map(overlap).collect();
        let copies = self.near_copies(&likely, pick, context)?;
        let mut copies = copies.iter().peekable();
        for ((&column, given), overlap) in columns.iter().zip(given).zip(&mut overlaps) {
            if copies.next_if_eq(&&column).is_some() {
                let error = self.standard_error(column, given);
                overlap.is_near_copy = true;
                overlap.is_carried = is_copy_carried(&self.relevance[column], given, error);
            }
            if self.grains.is_finer(pick, column) {
                (overlap.is_near_copy, overlap.is_carried) = (false, false);
            }
        }
        Ok(overlaps)
    }

    /// Those of `columns` that are near-copies of `pick`.
    fn near_copies(&self, columns: &[usize], pick: usize, context: &Context) -> Result<Vec<usize>> {
        let shared = self.information.associations(columns, By::Pivot(pick), context)?;
        let copies = columns.iter().zip(shared).filter(|&(&column, shared)| {
            self.explained(column, shared.bits()) >= NEAR_COPY
                && !self.grains.is_finer(pick, column)
        });
        Ok(copies.map(|(&column, _)| column).collect())
    }

    fn explained(&self, column: usize, bits: f64) -> f64 {
        explained(bits, self.relevance[column].entropy, self.survey.outline.categorical[column])
    }

    /// As [`standard_error`], on the rows that the column has in effect.
    pub fn standard_error(&self, column: usize, table: &Association) -> f64 {
        let effect = self.gate.as_ref().map_or(1.0, |gate| gate.null.effect(column).largest);
        standard_error(table, self.survey.outline.weight / effect)
    }

    /// A column's `table` with a pick, or what it would be if they were unrelated, where the pick
    /// is a finer category that determines the column.
    pub fn unless_determined(&self, column: usize, by: By, table: Association) -> Association {
        let own = self.relevance[column];
        let Some(pick) = by.pivot().filter(|&pick| self.grains.is_finer(pick, column)) else {
            return table;
        };
        let both = if by.splits_classes() { table.entropy } else { table.joint_entropy };
        match both - self.relevance[pick].entropy <= own.entropy / 10.0 {
            true if by.splits_classes() => {
                Association { plain: own.plain, chance: own.chance, ..table }
            }
            true => Association { plain: 0.0, chance: 0.0, ..table },
            false => table,
        }
    }
}

/// Tells categories of many levels from coarser columns.
///
/// A dealer determines its region, and so holds all its information. But no model learns from 200
/// dealers what it learns from four regions, so the finer column never stands in for the coarser.
#[derive(Clone, Default)]
pub(super) struct Grains(Vec<Grain>);

#[derive(Clone, Copy)]
struct Grain {
    /// 0 unless it is a category of many levels.
    levels: usize,
    /// Its information about the target, and the least that this may be.
    bits: f64,
    least_bits: f64,
}

impl Grains {
    pub fn of(evidence: &Evidence) -> Self {
        let survey = &evidence.survey;
        let levels = |column| survey.levels.get(&column).map_or(0, |levels| levels.count);
        if survey.levels.values().all(|levels| levels.count < MANY_LEVELS) {
            return Self::default();
        }
        let grain = |(column, own): (usize, &Association)| Grain {
            levels: if levels(column) >= MANY_LEVELS { levels(column) } else { 0 },
            bits: own.bits(),
            least_bits: own.bits() - 3.0 * evidence.standard_error(column, own),
        };
        Self(evidence.relevance.iter().enumerate().map(grain).collect())
    }

    fn get(&self, a: usize, b: usize) -> Option<(Grain, Grain)> {
        Some((*self.0.get(a)?, *self.0.get(b)?))
    }

    pub fn is_finer(&self, column: usize, other: usize) -> bool {
        self.get(column, other).is_some_and(|(own, other)| own.levels > 2 * other.levels)
    }

    /// Whether being associated with a pick can make a column redundant. A coarser pick cannot
    /// carry more information than it has.
    pub fn may_cover(&self, pick: usize, column: usize) -> bool {
        let says_more =
            self.get(column, pick).is_some_and(|(own, pick)| own.least_bits > pick.bits);
        !(self.is_finer(pick, column) || (self.is_finer(column, pick) && says_more))
    }
}
