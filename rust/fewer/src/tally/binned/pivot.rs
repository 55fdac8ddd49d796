//! The keys of a count table, prepared once for all the columns that are counted against them.

use std::sync::{Arc, OnceLock};

use super::{Binned, Block, Column, Store};
use crate::Result;
use crate::context::lock;
use crate::error::ensure;
use crate::kernels::planes::Planes;
use crate::kernels::{self, popcount};
use crate::memory::{Buffer, zeros};
use crate::tally::By;

/// Prepared pivots are kept up to this many, and this many bytes.
const CACHED: (usize, usize) = (512, 1 << 27);

pub(super) struct Pivot {
    pub column: Column,
    /// The number of classes, or 1 if the keys do not tell them apart.
    pub classes: usize,
    /// The weight of each key.
    pub totals: Vec<f64>,
    keys: OnceLock<Vec<Vec<u32>>>,
}

impl Binned {
    pub(super) fn pivot(&self, by: By) -> Result<Arc<Pivot>> {
        if let Some(pivot) = lock(&self.pivots).get(&by) {
            return Ok(Arc::clone(pivot));
        }
        let pivot = Arc::new(Pivot::new(self, by)?);
        let mut cache = lock(&self.pivots);
        let size = |pivot: &Arc<Pivot>| {
            8 * pivot.totals.len() + pivot.keys.get().map_or(0, |_| 4 * self.n_rows)
        };
        if cache.len() >= CACHED.0 || cache.values().map(size).sum::<usize>() >= CACHED.1 {
            cache.clear();
        }
        cache.insert(by, Arc::clone(&pivot));
        Ok(pivot)
    }
}

impl Pivot {
    fn new(binned: &Binned, by: By) -> Result<Self> {
        let constant = Column { n_levels: 1, zero: 0, store: Store::Planes, index: 0 };
        let column = by.pivot().map_or(constant, |pivot| binned.columns[pivot]);
        let classes = if by.splits_classes() { binned.n_classes } else { 1 };
        let levels = column.n_levels as usize;
        ensure!(
            levels * classes <= 1 << 28,
            "a column of {levels} levels is too many to pair with {classes} classes; exclude it"
        );
        let pivot = Self { column, classes, totals: Vec::new(), keys: OnceLock::new() };
        let mut totals = zeros(levels * classes)?;
        if column.store == Store::Planes && !binned.weighted {
            let mut room = Buffer::default();
            for block in &binned.blocks {
                pivot.count(block, block.levels(column, 1, &mut room)?, &mut totals);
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

    /// Adds a block to `totals`, given the planes from level 1 on. Level 0 gets what is left.
    fn count(&self, block: &Block, levels: Planes, totals: &mut [f64]) {
        for run in &block.runs {
            let mut left = run.positions.len() as f64;
            for level in 1..=levels.count {
                let count = f64::from(popcount::ones(
                    kernels::level(),
                    &levels.plane(level - 1)[run.words.clone()],
                ));
                totals[level * self.classes + self.key(run.class)] += count;
                left -= count;
            }
            totals[self.key(run.class)] += left;
        }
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
