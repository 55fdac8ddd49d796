//! The first look at a column: its range and gaps, its distinct values, and a hash of it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::stripes::{self, Stripe, stripes};
use super::{Labels, scramble};
use crate::kernels::range::{self, Ranges};
use crate::kernels::{self, LANES};
use crate::table::{Stored, Tile};
use crate::{Context, Dataset, Result, Table};

/// The range and the gaps of a column.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Infinity if there are only gaps.
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) gaps: usize,
    /// Whether every value is a whole number.
    pub(crate) whole: bool,
}

impl Profile {
    pub(crate) const EMPTY: Self =
        Self { min: f64::INFINITY, max: f64::NEG_INFINITY, gaps: 0, whole: true };

    pub(crate) fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut profile = Self::EMPTY;
        for value in values {
            profile.merge(match value.is_nan() {
                true => Self { gaps: 1, ..Self::EMPTY },
                false => Self { min: value, max: value, gaps: 0, whole: is_whole(value) },
            });
        }
        profile
    }

    fn in_lane(Ranges { min, max, gaps, fraction }: &Ranges, lane: usize) -> Self {
        Self {
            min: min[lane],
            max: max[lane],
            gaps: gaps[lane] as usize,
            whole: fraction[lane] == 0.0,
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.min = if other.min < self.min { other.min } else { self.min };
        self.max = if other.max > self.max { other.max } else { self.max };
        self.gaps += other.gaps;
        self.whole &= other.whole;
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.min > f64::NEG_INFINITY && self.max < f64::INFINITY
    }

    /// Whether all rows are alike. One value beside gaps is two levels.
    pub(crate) fn is_constant(&self) -> bool {
        self.min > self.max || (self.min == self.max && self.gaps == 0)
    }

    /// The number of whole numbers in the range, if the values are whole and it is at most `most`.
    pub(crate) fn whole_span(&self, most: usize) -> Option<usize> {
        let span = self.max - self.min + 1.0;
        let exact = self.whole && self.min.abs().max(self.max.abs()) < 1e15;
        (exact && span <= most as f64).then_some(span as usize)
    }
}

fn is_whole(value: f64) -> bool {
    value.abs() >= 2f64.powi(52) || value == value as i64 as f64
}

impl Stored<'_> {
    /// The stored values, and one 0 for all that are not stored.
    fn values_present(&self) -> impl Iterator<Item = f64> {
        self.values.iter().copied().chain((self.zeros > 0).then_some(0.0))
    }
}

pub(super) fn profiles(
    data: &Dataset,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<Profile>> {
    if data.table().as_sparse().is_some() {
        return data.map_columns(
            columns,
            2,
            context,
            || (),
            |(), _, stored| Ok(Profile::of(stored.values_present())),
        );
    }
    let stripes = stripes(data, &Labels::none(), 1 << 14, context)?;
    let tally =
        |tile: &mut Tile, stripe: &Stripe, (_, panel): (usize, &[usize]), out: &mut Vec<_>| {
            let (table, rows) = (data.table(), &stripe.rows[..]);
            if let Some(extremes) = table.narrow_extremes(panel, rows) {
                out.extend(extremes.into_iter().map(|(min, max)| Profile {
                    min,
                    max,
                    ..Profile::EMPTY
                }));
                return Ok(());
            }
            let (long, rest) = rows.split_at(rows.len() / LANES * LANES);
            let folded: Option<Vec<_>> =
                panel.iter().map(|&j| down_column(tile, table, j, long)).collect();
            let mut profiles =
                across_rows(tile, table, panel, if folded.is_some() { rest } else { rows })?;
            profiles
                .iter_mut()
                .zip(folded.into_iter().flatten())
                .for_each(|(one, other)| one.merge(other));
            out.append(&mut profiles);
            Ok(())
        };
    stripes::tally(data, &stripes, columns, context, tally, Profile::merge)
}

/// The profile of a column that can be read where it lies.
fn down_column(tile: &mut Tile, table: &Table, column: usize, rows: &[u32]) -> Option<Profile> {
    let (mut ranges, mut profile) = ([Ranges::EMPTY], Profile::EMPTY);
    range::widen(kernels::level(), tile.fold(table, column, rows)?, &mut ranges);
    (0..LANES).for_each(|lane| profile.merge(Profile::in_lane(&ranges[0], lane)));
    Some(profile)
}

fn across_rows(
    tile: &mut Tile,
    table: &Table,
    panel: &[usize],
    rows: &[u32],
) -> Result<Vec<Profile>> {
    let mut ranges = vec![Ranges::EMPTY; panel.len().div_ceil(LANES)];
    let pieces = rows.chunks(Tile::height(panel.len())).map(|rows| ((), rows));
    tile.each(table, panel, pieces, |(), rows| range::widen(kernels::level(), rows, &mut ranges))?;
    Ok((0..panel.len()).map(|j| Profile::in_lane(&ranges[j / LANES], j % LANES)).collect())
}

/// The distinct values of a column.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// Ascending; empty if a source in parts found too many to keep.
    pub(crate) values: Vec<f64>,
    pub(crate) count: usize,
}

impl Levels {
    pub(crate) fn new(values: Vec<f64>) -> Self {
        Self { count: values.len(), values }
    }
}

pub(super) fn levels(data: &Dataset, columns: &[usize], context: &Context) -> Result<Vec<Levels>> {
    data.map_columns(
        columns,
        3,
        context,
        || (),
        |(), _, stored| {
            let present = || stored.values_present().filter(|value| !value.is_nan());
            let profile = Profile::of(present());
            if let Some(span) = profile.whole_span(8 * stored.values.len() + 8) {
                let mut seen = vec![false; span];
                present().for_each(|value| seen[(value - profile.min) as usize] = true);
                return Ok(Levels::new(
                    (0..span).filter(|&k| seen[k]).map(|k| profile.min + k as f64).collect(),
                ));
            }
            let mut values: Vec<f64> = present().collect();
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            values.shrink_to_fit();
            Ok(Levels::new(values))
        },
    )
}

/// Sums of hashes of rows, which add up over blocks: one for each level of a category, or one in
/// all for numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<u64, u64>);

impl Fingerprint {
    fn add(&mut self, key: u64, hash: u64) {
        let sum = self.0.entry(key).or_default();
        *sum = sum.wrapping_add(hash);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, hash)| self.add(key, hash));
    }

    /// Equal for exact copies, and for categories that differ only in the names of their levels.
    pub(crate) fn hash(&self) -> u64 {
        self.0.values().copied().map(scramble).fold(0, u64::wrapping_add)
    }
}

/// `first_row` is the block's place in the whole.
pub(super) fn fingerprints(
    data: &Dataset,
    first_row: usize,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<Fingerprint>> {
    let of_row = |row: u32| scramble(first_row as u64 + u64::from(row));
    let bits = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let all_rows =
        LazyLock::new(|| data.rows().iter().copied().map(of_row).fold(0, u64::wrapping_add));
    data.map_columns(
        columns,
        2,
        context,
        || (),
        |(), column, stored| {
            let mut fingerprint = Fingerprint::default();
            if data.table().categorical()[column] {
                stored.entries().for_each(|(row, value)| fingerprint.add(bits(value), of_row(row)));
                if stored.zeros > 0 {
                    fingerprint.add(
                        0,
                        stored.rows.iter().copied().map(of_row).fold(*all_rows, u64::wrapping_sub),
                    );
                }
            } else {
                // Zeros add nothing, so that sparse and dense columns agree.
                let hash = |(row, value)| {
                    if value == 0.0 { 0 } else { scramble(bits(value) ^ of_row(row)) }
                };
                fingerprint.add(0, stored.entries().map(hash).fold(0, u64::wrapping_add));
            }
            Ok(fingerprint)
        },
    )
}
