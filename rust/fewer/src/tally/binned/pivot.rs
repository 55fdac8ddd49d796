//! The keys of a count table, prepared once for all the columns that are counted against them.

use std::sync::{Arc, OnceLock};

use super::{Binned, Block, Column, Store};
use crate::Result;
use crate::context::lock;
use crate::error::ensure;
use crate::memory::{Buffer, zeros};
use crate::tally::By;

/// Prepared pivots are kept until they cover this many rows together.
const CACHED_ROWS: usize = 1 << 24;

pub(super) struct Pivot {
    column: Column,
    /// The number of classes, or 1 if the keys do not tell them apart.
    pub classes: usize,
    /// The weight of each key.
    pub totals: Vec<f64>,
    /// For each block a plane for every level, the first included; none if it is not held so.
    pub planes: Vec<Buffer<u64>>,
    keys: OnceLock<Vec<Vec<u32>>>,
}

impl Binned {
    pub(super) fn pivot(&self, by: By) -> Result<Arc<Pivot>> {
        if let Some(pivot) = lock(&self.pivots).get(&by) {
            return Ok(Arc::clone(pivot));
        }
        let pivot = Arc::new(Pivot::new(self, by)?);
        let mut cache = lock(&self.pivots);
        if cache.len() * self.n_rows.max(1 << 14) >= CACHED_ROWS {
            cache.clear();
        }
        cache.insert(by, Arc::clone(&pivot));
        Ok(pivot)
    }
}

impl Pivot {
    fn new(binned: &Binned, by: By) -> Result<Self> {
        let constant = Column { n_levels: 1, store: Store::Planes, index: 0 };
        let column = by.pivot().map_or(constant, |pivot| binned.columns[pivot]);
        let classes = if by.splits_classes() { binned.n_classes } else { 1 };
        let levels = column.n_levels as usize;
        ensure!(
            levels * classes <= 1 << 28,
            "a column of {levels} levels is too many to pair with {classes} classes; exclude it"
        );
        let mut pivot =
            Self { column, classes, totals: Vec::new(), planes: Vec::new(), keys: OnceLock::new() };
        let mut totals = zeros(levels * classes)?;
        if column.store == Store::Planes && !binned.weighted {
            for block in &binned.blocks {
                pivot.planes.push(pivot.all_planes(block, &mut totals)?);
            }
        } else {
            for (block, keys) in binned.blocks.iter().zip(pivot.keys(binned)?) {
                keys.iter()
                    .enumerate()
                    .for_each(|(at, &key)| totals[key as usize] += block.weight(at));
            }
        }
        Ok(Self { totals, ..pivot })
    }

    pub fn n_levels(&self) -> usize {
        self.column.n_levels as usize
    }

    /// The key of a class at the pivot's first level.
    pub fn key(&self, class: u32) -> usize {
        if self.classes > 1 { class as usize } else { 0 }
    }

    /// The first level's plane is set in the padding too, where no column has a bit.
    fn all_planes(&self, block: &Block, totals: &mut [f64]) -> Result<Buffer<u64>> {
        let stored = block.planes(self.column);
        let mut planes = Buffer::zeros(self.n_levels() * block.words)?;
        let (first, rest) = planes.split_at_mut(block.words);
        rest.copy_from_slice(stored.bits);
        first.fill(u64::MAX);
        for run in &block.runs {
            let mut left = run.positions.len() as f64;
            for plane in 0..stored.count {
                let words = &stored.plane(plane)[run.words.clone()];
                first[run.words.clone()]
                    .iter_mut()
                    .zip(words)
                    .for_each(|(first, word)| *first ^= word);
                let count = f64::from(words.iter().map(|word| word.count_ones()).sum::<u32>());
                totals[(plane + 1) * self.classes + self.key(run.class)] += count;
                left -= count;
            }
            totals[self.key(run.class)] += left;
        }
        Ok(planes)
    }

    /// For each block, the key of each position.
    pub fn keys(&self, binned: &Binned) -> Result<&[Vec<u32>]> {
        if let Some(keys) = self.keys.get() {
            return Ok(keys);
        }
        let of_block = |block: &Block| {
            let mut keys = zeros(block.n_rows)?;
            block.expand(self.column, &mut keys);
            for run in &block.runs {
                let (classes, class) = (self.classes as u32, self.key(run.class) as u32);
                keys[run.positions.clone()]
                    .iter_mut()
                    .for_each(|key| *key = *key * classes + class);
            }
            Ok(keys)
        };
        let keys = binned.blocks.iter().map(of_block).collect::<Result<_>>()?;
        Ok(self.keys.get_or_init(|| keys))
    }
}
