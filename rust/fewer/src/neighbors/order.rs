//! An order of the rows that looks random but follows from their values alone, so that samples
//! and shuffles do not depend on the order that the rows or the columns came in.

use std::sync::Mutex;

use super::Space;
use crate::context::lock;
use crate::error::ensure;
use crate::kernels::LANES;
use crate::memory::{Buffer, zeros};
use crate::tally::scramble;
use crate::{Context, Result, Target};

/// Which rows a method on neighbours works from. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// The size of a random sample; `None`, or more than there are, for every row.
    pub rows: Option<usize>,
    /// Fixes the sample, and any shuffles.
    pub seed: u64,
}

impl Sampling {
    /// The size of the sample from `n_rows`, which may not be asked to be below `least`.
    pub(crate) fn size(&self, n_rows: usize, least: usize) -> Result<usize> {
        let size = self.rows.unwrap_or(usize::MAX);
        ensure!(size >= least, "n_samples must be at least {least}; got {size}");
        Ok(size.min(n_rows))
    }
}

impl Space<'_> {
    /// Puts the points in that order. Rows that are alike, target and all, are interchangeable.
    pub fn shuffle(&mut self, seed: u64, target: &Target, context: &Context) -> Result<()> {
        let labels = label_hashes(target, &self.rows);
        let mut hashes = self.hash_numbers(&labels, false, context)?;
        hashes.iter_mut().zip(&labels).for_each(|(hash, label)| *hash ^= label);
        // Codes often follow the order of the rows, so a level goes by the rows that have it. In
        // the second round, those are told apart by all their other levels.
        for _ in 0..2 {
            let before = hashes.clone();
            for j in (0..self.columns.len()).filter(|&j| self.columns.scales[j].is_category()) {
                context.check()?;
                let (codes, gap_code) = self.codes(j)?;
                add_levels(&mut hashes, &before, codes.iter().copied(), gap_code + 1);
            }
            if let Target::Classes { codes, count } = target {
                let codes = self.rows.iter().map(|&row| codes[row as usize]);
                let before: Vec<u64> = before.iter().map(|hash| !hash).collect();
                add_levels(&mut hashes, &before, codes, *count);
            }
        }
        let mut keyed: Vec<(u64, usize)> = hashes.into_iter().zip(0..).collect();
        keyed.sort_unstable();
        // Where two columns hold the same values, only their positions tell some rows apart.
        if keyed.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            let by_position = self.hash_numbers(&labels, true, context)?;
            keyed.sort_unstable_by_key(|&(hash, point)| (hash, by_position[point], point));
        }
        // Copies of a row are scattered, as they would be by a true shuffle.
        for copies in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            for ((key, _), copy) in copies.iter_mut().zip(0..) {
                *key = scramble(*key ^ scramble(scramble(seed).wrapping_add(copy)));
            }
        }
        keyed.sort_unstable();
        self.rows = keyed.into_iter().map(|(_, point)| self.rows[point]).collect();
        Ok(())
    }

    /// A sum over columns, so that a sparse row need only correct that of a row of zeros. A column
    /// goes by its values beside the `labels`, and by its position only if that is asked for.
    fn hash_numbers(
        &self,
        labels: &[u64],
        by_position: bool,
        context: &Context,
    ) -> Result<Vec<u64>> {
        let columns = &self.columns;
        let salt = |j: usize| if by_position { (j as u64) << 32 } else { 0 };
        // Rounding hides the last digits, in which a change of units shows.
        let hash = |j: usize, value: f64| match value {
            _ if columns.scales[j].is_category() => 0,
            _ if value.is_nan() => scramble(!salt(j)),
            _ => scramble(salt(j) | u64::from((value as f32 + 0.0).to_bits())),
        };
        let keyed = |key: u64, hash: u64| if hash == 0 { 0 } else { scramble(key ^ hash) };
        if let Some(sparse) = &self.sparse {
            let zero: Vec<u64> =
                (0..columns.len()).map(|j| hash(j, columns.scales[j].apply(0.0))).collect();
            let all_labels = wrapping_sum(labels.iter().copied());
            let mut keys: Vec<u64> =
                zero.iter().map(|zero| zero.wrapping_mul(all_labels)).collect();
            for (&row, &label) in self.rows.iter().zip(labels) {
                for &(j, value) in sparse.row(row) {
                    keys[j] = keys[j]
                        .wrapping_add(hash(j, value).wrapping_sub(zero[j]).wrapping_mul(label));
                }
            }
            let all_zero =
                wrapping_sum(keys.iter().zip(&zero).map(|(&key, &zero)| keyed(key, zero)));
            let change = |&(j, value): &(usize, f64)| {
                keyed(keys[j], hash(j, value)).wrapping_sub(keyed(keys[j], zero[j]))
            };
            let row = |&row: &u32| {
                all_zero.wrapping_add(wrapping_sum(sparse.row(row).iter().map(change)))
            };
            return Ok(self.rows.iter().map(row).collect());
        }
        let hashes = Mutex::new(zeros::<u64>(self.len())?);
        let work = 3 * self.len() * columns.len();
        context.for_each(work, columns.panels(LANES), Buffer::default, |buffer, panel| {
            let (tile, _) = columns.read(panel.clone(), &self.rows, buffer)?;
            let mut keys = [0u64; LANES];
            for (row, &label) in tile.iter().zip(labels) {
                for ((key, j), &value) in keys.iter_mut().zip(panel.clone()).zip(row) {
                    *key = key.wrapping_add(hash(j, value).wrapping_mul(label));
                }
            }
            let of_row = |row: &[f64; LANES]| {
                wrapping_sum(
                    panel
                        .clone()
                        .zip(keys)
                        .zip(row)
                        .map(|((j, key), &value)| keyed(key, hash(j, value))),
                )
            };
            let own: Vec<u64> = tile.iter().map(of_row).collect();
            lock(&hashes).iter_mut().zip(own).for_each(|(sum, own)| *sum = sum.wrapping_add(own));
            Ok(())
        })?;
        Ok(std::mem::take(&mut lock(&hashes)))
    }
}

/// An odd hash of each row's number, or of the size of its class.
fn label_hashes(target: &Target, rows: &[u32]) -> Vec<u64> {
    let labels: Vec<u64> = match target.of_rows(rows) {
        Target::None => vec![0; rows.len()],
        Target::Numbers(numbers) => numbers.iter().map(|y| (y + 0.0).to_bits()).collect(),
        Target::Classes { codes, count } => {
            let mut sizes = vec![0; count];
            codes.iter().for_each(|&code| sizes[code as usize] += 1);
            codes.iter().map(|&code| sizes[code as usize]).collect()
        }
    };
    labels.into_iter().map(|label| scramble(label) | 1).collect()
}

fn wrapping_sum(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}

/// Adds to each hash what all the points with the same code had `before`.
fn add_levels(
    hashes: &mut [u64],
    before: &[u64],
    codes: impl Iterator<Item = u32> + Clone,
    count: usize,
) {
    let mut levels = vec![0u64; count];
    for (&hash, code) in before.iter().zip(codes.clone()) {
        levels[code as usize] = levels[code as usize].wrapping_add(scramble(hash));
    }
    for (hash, code) in hashes.iter_mut().zip(codes) {
        *hash = hash.wrapping_add(scramble(levels[code as usize]));
    }
}
