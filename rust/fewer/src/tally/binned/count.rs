//! Counts columns against a pivot: several small tables at once, or any table on its own.

use super::pivot::Pivot;
use super::{Binned, Block, Column, Store};
use crate::context::concat;
use crate::kernels::planes::{self, Planes, n_digits};
use crate::kernels::popcount::{self, Levels, Stretch, Tally};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::Buffer;
use crate::tally::cells::Counter;
use crate::tally::{By, Cells, Counts, Grid, Reduce, Sums};
use crate::{Context, Result};

/// The most cells in a table that is counted in a [`Grid`].
const GRID_CELLS: usize = 1 << 17;
/// In words.
const LONG_STRETCH: usize = 64;

impl Counts for Binned {
    fn tables(&self, columns: &[usize], by: By, context: &Context) -> Result<Vec<Cells>> {
        let from_grid = |grid: Grid| std::array::from_fn(|lane| grid.cells(lane));
        self.count(columns, by, context, from_grid, |cells| cells)
    }

    fn sums(
        &self,
        columns: &[usize],
        by: By,
        reduce: &dyn Reduce,
        context: &Context,
    ) -> Result<Vec<Sums>> {
        self.count(columns, by, context, |grid| reduce.grid(grid), |cells| reduce.cells(&cells))
    }
}

/// Those of up to [`LANES`] columns that are counted together in a [`Grid`].
type Group = Lanes<Option<Column>>;

#[derive(Default)]
struct Scratch {
    counts: Buffer<Lanes<u64>>,
    planes: PlaneRoom,
    levels: Buffer<u32>,
    counter: Counter,
}

/// Where stored digits become a plane for each level.
#[derive(Default)]
struct PlaneRoom {
    pivot: Buffer<u64>,
    /// The block that `pivot` holds.
    block: Option<usize>,
    digits: Buffer<Lanes<u64>>,
    levels: Buffer<u64>,
}

/// The table and the pivot of one request.
struct Plan<'a> {
    binned: &'a Binned,
    pivot: &'a Pivot,
    /// For each block.
    stretches: Vec<Vec<Stretch>>,
}

impl Binned {
    fn count<T: Default + Send>(
        &self,
        columns: &[usize],
        by: By,
        context: &Context,
        from_grid: impl Fn(Grid) -> Lanes<T> + Sync,
        from_cells: impl Fn(Cells) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Some(&first) = columns.first() else { return Ok(Vec::new()) };
        let pivot = self.pivot(by)?;
        let stretches = self.blocks.iter().map(|block| block.stretches(pivot.classes)).collect();
        let plan = Plan { binned: self, pivot: &pivot, stretches };
        let cost = plan.cost(self.columns[first]);
        // The columns of a task share the work of splitting the pivot.
        let size = (80_000 / cost).max(columns.len().div_ceil(2 * context.threads()).min(LANES));
        let size = if size > LANES / 2 { size.next_multiple_of(LANES) } else { size };
        let results = context.map(
            cost * columns.len(),
            columns.chunks(size),
            Scratch::default,
            |scratch, columns| {
                let mut results = Vec::with_capacity(columns.len());
                let mut next = plan.lanes(columns);
                for (k, group) in columns.chunks(LANES).enumerate() {
                    let lanes = std::mem::replace(
                        &mut next,
                        plan.lanes(&columns[k * LANES + group.len()..]),
                    );
                    let any = lanes.iter().any(Option::is_some);
                    let gridded = if any {
                        from_grid(plan.grid([&lanes, &next], scratch)?)
                    } else {
                        Default::default()
                    };
                    for ((result, lane), &column) in gridded.into_iter().zip(lanes).zip(group) {
                        results.push(match lane {
                            Some(_) => result,
                            None => from_cells(plan.cells(self.columns[column], scratch)?),
                        });
                    }
                }
                Ok(results)
            },
        )?;
        Ok(concat(results))
    }
}

impl Block {
    fn stretches(&self, classes: usize) -> Vec<Stretch> {
        if classes == 1 {
            return vec![Stretch { words: 0..self.words, class: 0 }];
        }
        self.runs
            .iter()
            .map(|run| Stretch { words: run.words.clone(), class: run.class as usize })
            .collect()
    }
}

impl Plan<'_> {
    fn lanes(&self, columns: &[usize]) -> Group {
        let mut lanes = [None; LANES];
        for (lane, &column) in lanes.iter_mut().zip(columns) {
            *lane = Some(self.binned.columns[column]).filter(|&column| self.fits_grid(column));
        }
        for &column in columns.iter().skip(LANES).take(LANES) {
            kernels::prefetch(&self.binned.columns[column]);
        }
        lanes
    }

    fn fits_grid(&self, column: Column) -> bool {
        let cells = column.n_levels as usize * self.pivot.totals.len();
        let small = cells <= GRID_CELLS.min(32 * self.binned.n_rows);
        match column.store {
            Store::Planes => {
                small && !self.binned.weighted && self.pivot.column.store == Store::Planes
            }
            Store::Entries => small && !self.binned.weighted,
            Store::Bytes | Store::Codes => false,
        }
    }

    /// Roughly the nanoseconds for one column.
    fn cost(&self, column: Column) -> usize {
        let (levels, rows) = (column.n_levels as usize, self.binned.n_rows);
        let cells = (levels * self.pivot.totals.len()).min(8 * rows);
        30 + cells / 3
            + match column.store {
                Store::Entries => 2 * self.binned.blocks[0].entries[column.index].len(),
                _ if self.fits_grid(column) => {
                    rows * levels.max(3) * self.pivot.n_levels().max(3) / 1500
                }
                _ => rows,
            }
    }

    /// Counts the first of `groups`; the second comes next.
    fn grid<'s>(&self, groups: [&Group; 2], scratch: &'s mut Scratch) -> Result<Grid<'s>> {
        let columns =
            || groups[0].iter().enumerate().filter_map(|(lane, column)| Some((lane, (*column)?)));
        let n_levels = columns().map(|(_, column)| column.n_levels as usize).max().unwrap_or(1);
        let size = n_levels * self.pivot.totals.len();
        let (counts, spare) = scratch.counts.scratch(2 * size)?.split_at_mut(size);
        let mut tally = Tally::new(kernels::level(), counts, self.pivot.classes, n_levels);
        for (b, block) in self.binned.blocks.iter().enumerate().filter(|_| n_levels > 1) {
            if block.entries.is_empty() {
                self.count_planes(b, groups, &mut tally, &mut scratch.planes)?;
                continue;
            }
            let keys = &self.pivot.keys(self.binned)?[b][..];
            for (lane, column) in columns() {
                for &(at, level) in &block.entries[column.index] {
                    let level = if level == 0 { column.zero } else { level };
                    tally.counts[keys[at as usize] as usize * n_levels + level as usize][lane] += 1;
                }
            }
        }
        popcount::complete(kernels::level(), tally, &self.pivot.totals);
        // What was not counted went to level 0, so that has stood in for the level of 0.
        for (lane, Column { zero, .. }) in columns().filter(|(_, column)| column.zero != 0) {
            for levels in counts.chunks_exact_mut(n_levels) {
                let unlisted = levels[0][lane];
                levels[0][lane] = std::mem::replace(&mut levels[zero as usize][lane], unlisted);
            }
        }
        Ok(Grid { counts, n_levels, spare })
    }

    /// Adds the counts of block `b` at every level but the first.
    fn count_planes(
        &self,
        b: usize,
        [lanes, next]: [&Group; 2],
        tally: &mut Tally,
        room: &mut PlaneRoom,
    ) -> Result<()> {
        let (block, level) = (&self.binned.blocks[b], kernels::level());
        if room.block.replace(b) != Some(b) {
            block.levels(self.pivot.column, 0, &mut room.pivot)?;
        }
        let pivot = Planes { bits: &room.pivot, words: block.words, count: self.pivot.n_levels() };
        let stretches = &self.stretches[b];
        let (mut bits, mut upcoming): (Lanes<&[u64]>, Lanes<&[u64]>) = Default::default();
        let (next, later) = match self.binned.blocks.get(b + 1) {
            Some(later) => (lanes, later),
            None => (next, &self.binned.blocks[0]),
        };
        for lane in 0..LANES {
            bits[lane] = lanes[lane].map_or(&[], |column| block.digits(column).bits);
            upcoming[lane] = next[lane].map_or(&[], |column| later.digits(column).bits);
        }
        // Along rows, each count ends in a sum across its vector, which only long runs repay.
        let is_long = block.words >= LONG_STRETCH * stretches.len()
            || lanes.iter().flatten().count() <= LANES / 2;
        if is_long && stretches.iter().all(|stretch| stretch.words.len().is_multiple_of(LANES)) {
            for (lane, column) in lanes.iter().enumerate() {
                if let Some(column) = column {
                    // The two digits of three levels are those levels' planes already.
                    let levels = match column.n_levels {
                        ..=3 => Levels::Planes(block.digits(*column)),
                        8 => Levels::Digits(block.digits(*column)),
                        _ => Levels::Planes(block.levels(*column, 1, &mut room.levels)?),
                    };
                    let next =
                        bits[lane + 1..].iter().chain(&upcoming).find(|bits| !bits.is_empty());
                    let next = next.copied().unwrap_or_default();
                    popcount::along_rows(level, (levels, next), pivot, stretches, (tally, lane));
                }
            }
        } else {
            let (count, words) = (n_digits(tally.levels), LANES * block.words);
            let digits = room.digits.scratch(count * block.words)?;
            popcount::interleave(level, &bits, digits);
            let digits = Planes { bits: digits.as_flattened(), words, count };
            let levels = room.levels.scratch((tally.levels - 1) * words)?;
            let columns = planes::split(level, digits, 1, levels).bits.as_chunks().0;
            popcount::across_columns(level, (columns, &upcoming), pivot, stretches, tally);
        }
        Ok(())
    }

    fn cells(
        &self,
        column: Column,
        Scratch { levels, counter, .. }: &mut Scratch,
    ) -> Result<Cells> {
        let Self { binned, pivot, .. } = self;
        let stored =
            binned.blocks[0].entries.get(column.index).filter(|_| column.store == Store::Entries);
        counter.start(
            column.n_levels as usize,
            pivot.totals.len(),
            stored.map_or(binned.n_rows, Vec::len),
        )?;
        for (block, keys) in binned.blocks.iter().zip(pivot.keys(binned)?) {
            match column.store {
                Store::Bytes => add_rows(counter, block.bytes(column), keys, &block.weights),
                Store::Codes => add_rows(counter, block.codes(column), keys, &block.weights),
                Store::Planes => {
                    let levels = levels.scratch(block.n_rows)?;
                    block.expand(column, levels);
                    add_rows(counter, levels, keys, &block.weights);
                }
                Store::Entries => {
                    // Every row starts at the level of 0, and the entries move out of it.
                    let entries = block.entries[column.index].iter();
                    let entries = entries
                        .map(|&(at, level)| (level, keys[at as usize], block.weight(at as usize)));
                    let zero = column.zero;
                    counter
                        .add(pivot.totals.iter().zip(0..).map(|(&total, key)| (zero, key, total)));
                    counter.add(entries.clone().map(|(_, key, weight)| (zero, key, -weight)));
                    counter.add(entries);
                }
            }
        }
        Ok(counter.finish())
    }
}

fn add_rows<T: Copy + Into<u32>>(
    counter: &mut Counter,
    levels: &[T],
    keys: &[u32],
    weights: &[f64],
) {
    let rows = levels.iter().zip(keys);
    if weights.is_empty() {
        counter.add(rows.map(|(&level, &key)| (level.into(), key, 1.0)));
    } else {
        counter.add(rows.zip(weights).map(|((&level, &key), &weight)| (level.into(), key, weight)));
    }
}
