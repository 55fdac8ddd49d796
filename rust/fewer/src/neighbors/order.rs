//! An order of the rows that looks random but follows from their values alone, so that samples
//! and shuffles do not depend on the order that the rows came in.

use super::Space;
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
        let mut hashes = self.hash_numbers(context)?;
        if let Target::Numbers(numbers) = target {
            for (hash, &row) in hashes.iter_mut().zip(&self.rows) {
                *hash ^= scramble((numbers[row as usize] + 0.0).to_bits());
            }
        }
        // Codes often follow the order of the rows, so a level goes by the rows that have it. In
        // the second round, those are told apart by all their other levels.
        for _ in 0..2 {
            for j in (0..self.columns.len()).filter(|&j| self.columns.scales[j].is_category()) {
                context.check()?;
                let (codes, gap_code) = self.codes(j)?;
                mix_levels(&mut hashes, codes.iter().copied(), gap_code + 1);
            }
            if let Target::Classes { codes, .. } = target {
                let codes = self.rows.iter().map(|&row| codes[row as usize]);
                mix_levels(&mut hashes, codes.clone(), codes.max().unwrap_or(0) as usize + 1);
            }
        }
        let mut keyed: Vec<(u64, u32)> =
            hashes.into_iter().zip(self.rows.iter().copied()).collect();
        keyed.sort_unstable();
        // Copies of a row are scattered, as they would be by a true shuffle.
        for copies in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            for ((key, _), copy) in copies.iter_mut().zip(0..) {
                *key = scramble(*key ^ scramble(scramble(seed).wrapping_add(copy)));
            }
        }
        keyed.sort_unstable();
        self.rows = keyed.into_iter().map(|(_, row)| row).collect();
        Ok(())
    }

    /// A sum over columns, so that a sparse row need only correct that of a row of zeros.
    fn hash_numbers(&self, context: &Context) -> Result<Vec<u64>> {
        let columns = &self.columns;
        let zero: Vec<f64> = columns.scales.iter().map(|scale| scale.apply(0.0)).collect();
        // Rounding hides the last digits, in which a change of units shows.
        let bits =
            |value: f64| if value.is_nan() { u32::MAX } else { (value as f32 + 0.0).to_bits() };
        let hash = |j: usize, value| match columns.scales[j].is_category() {
            true => 0,
            false => scramble((j as u64) << 32 | u64::from(bits(value))),
        };
        let all_zero = (0..zero.len()).map(|j| hash(j, zero[j])).fold(0, u64::wrapping_add);
        if let Some(sparse) = &self.sparse {
            let change = |&(j, value): &(usize, f64)| hash(j, value).wrapping_sub(hash(j, zero[j]));
            let row =
                |&row: &u32| sparse.row(row).iter().map(change).fold(all_zero, u64::wrapping_add);
            return Ok(self.rows.iter().map(row).collect());
        }
        let mut hashes: Vec<u64> = zeros(self.len())?;
        let tasks = self.rows.chunks(32).zip(hashes.chunks_mut(32));
        context.for_each(
            self.len() * columns.len(),
            tasks,
            Buffer::default,
            |buffer, (rows, sums)| {
                for panel in columns.panels(128) {
                    let (tile, _) = columns.read(panel.clone(), rows, buffer)?;
                    for (row, sum) in tile.chunks(panel.len().div_ceil(LANES)).zip(&mut *sums) {
                        let values = panel.clone().zip(row.as_flattened());
                        *sum =
                            values.map(|(j, &value)| hash(j, value)).fold(*sum, u64::wrapping_add);
                    }
                }
                Ok(())
            },
        )?;
        Ok(hashes)
    }
}

/// Mixes into each hash those of all the points that have the same code.
fn mix_levels(hashes: &mut [u64], codes: impl Iterator<Item = u32> + Clone, count: usize) {
    let mut levels = vec![0u64; count];
    for (&hash, code) in hashes.iter().zip(codes.clone()) {
        levels[code as usize] = levels[code as usize].wrapping_add(scramble(hash));
    }
    for (hash, code) in hashes.iter_mut().zip(codes) {
        *hash = hash.rotate_left(21).wrapping_add(levels[code as usize]);
    }
}
