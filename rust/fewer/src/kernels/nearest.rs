//! The nearest training rows under many subsets at once, each a column away from one parent.
//!
//! A vector's lanes are eight candidate columns. The distance under the parent bounds the distance
//! under every candidate from below, so rows are visited in shells of a rising bound, and most are
//! never visited at all. The same holds one level up: rows lie in leaves of a k-d tree, and only
//! leaves whose boxes are near enough have their rows measured.
//!
//! A *key* is a distance whose lowest bits hold the row. Keys order as distances do, with ties
//! going to the lower row, so keeping the nearest rows takes only minima and maxima.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u32x16, u64x8};

use super::vector::{load, store};
use super::{LANES, Level};

/// Test rows whose distances are found in one pass over the training rows.
pub(crate) const QUERIES: usize = 4;
/// Training rows that share a box.
pub(crate) const LEAF: usize = 256;

/// How keys are made and read.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    row_bits: u64,
}

impl Keys {
    pub fn new(n_rows: usize) -> Self {
        // At least 16 bits go, so that distances which differ only by rounding mostly tie.
        Self { row_bits: (n_rows as u64).next_power_of_two().max(1 << 16) - 1 }
    }

    pub fn make(self, distance: f64, row: usize) -> f64 {
        f64::from_bits(distance.to_bits() & !self.row_bits | row as u64)
    }

    pub fn row(self, key: f64) -> usize {
        (key.to_bits() & self.row_bits) as usize
    }

    pub fn distance(self, key: f64) -> f64 {
        f64::from_bits(key.to_bits() & !self.row_bits)
    }

    /// The last key at the same distance.
    fn last_tie(self, key: f64) -> f64 {
        f64::from_bits(key.to_bits() | self.row_bits)
    }

    #[inline(always)]
    fn make_each<S: Simd>(self, distances: f64x8<S>, rows: u64x8<S>) -> f64x8<S> {
        f64x8::from_bits(distances.to_bits() & !self.row_bits | rows)
    }
}

/// The training rows, and what to look for. Distances are sums of squares or of absolute values.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    /// The row in each slot, padded to whole vectors, and the slot of each row.
    pub rows: &'a [u32],
    pub slots: &'a [u32],
    /// For each eight slots, their values in each column of the parent.
    pub parent: &'a [[f64; LANES]],
    /// For each eight leaves, their least and greatest values in each column of the parent.
    pub boxes: &'a [[[f64; LANES]; 2]],
    /// For each eight candidates, their values in each slot.
    pub candidates: &'a [[f64; LANES]],
    /// Whether the candidates leave the parent rather than join it.
    pub leaving: bool,
    pub manhattan: bool,
    pub n_neighbors: usize,
}

/// Room for [`nearest`] to work in.
#[derive(Default)]
pub(crate) struct Scratch {
    /// For each query, the distance of each slot under the parent.
    distances: [Vec<f64>; QUERIES],
    rows: [Shells; QUERIES],
    leaves: Shells,
}

/// Keys of lower bounds, handed out a shell at a time, the nearest shell first.
#[derive(Default)]
struct Shells {
    /// The first `waiting` have not been handed out.
    bounds: Vec<f64>,
    waiting: usize,
    shell: Vec<f64>,
    /// Every bound up to this has been handed out.
    inner: f64,
    /// How much of the way to the reach the last shell went.
    share: f64,
    /// The most that a shell's radius exceeds the last one's, as a factor.
    growth: f64,
}

impl Shells {
    fn clear(&mut self, capacity: usize, growth: f64) {
        self.bounds.resize(capacity + 2 * LANES, 0.0);
        self.shell.resize(capacity + 2 * LANES, 0.0);
        (self.waiting, self.inner, self.share, self.growth) = (0, 0.0, 0.125, growth);
    }

    /// Adds the first `count` of some bounds.
    #[inline(always)]
    fn push<S: Simd>(&mut self, bounds: f64x8<S>, count: usize) {
        store(bounds, &mut self.bounds, self.waiting);
        self.waiting += count.min(LANES);
    }

    /// The next shell. Bounds beyond `reach`, which is the largest number until it is known, go.
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, reach: f64) -> Option<&[f64]> {
        if self.waiting == 0 || self.inner > reach {
            return None;
        }
        self.bounds[self.waiting..][..LANES].fill(f64::INFINITY);
        let bounds = &mut self.bounds[..self.waiting.next_multiple_of(LANES)];
        let outer = if reach == f64::MAX {
            // The largest of the lanes' smallest bounds holds about twenty.
            let mut smallest = f64x8::splat(simd, f64::MAX);
            for chunk in bounds.as_chunks().0 {
                smallest = smallest.min(f64x8::load_array_ref(simd, chunk));
            }
            smallest.reduce_max()
        } else {
            self.share *= 2.0;
            let part = if self.share < 1.0 {
                self.inner + (reach - self.inner) * self.share
            } else {
                reach
            };
            if self.inner.is_normal() { part.min(self.inner * self.growth) } else { part }
        };
        let (mut inside, mut kept) = (0, 0);
        for at in (0..bounds.len()).step_by(LANES) {
            let keys = load(simd, bounds, at);
            let near = keys.simd_le(outer);
            let later = keys.simd_le(reach) & !near;
            store(keys.compress(near), &mut self.shell, inside);
            store(keys.compress(later), bounds, kept);
            inside += near.to_bitmask().count_ones() as usize;
            kept += later.to_bitmask().count_ones() as usize;
        }
        (self.waiting, self.inner) = (kept, outer);
        self.growth *= if inside == 0 { self.growth } else { 1.0 };
        Some(&self.shell[..inside])
    }
}

/// Finds the neighbours of [`QUERIES`] test rows. `parent` has their values in each column of the
/// parent, and `candidates`, for each row in turn, in each eight candidates. For each entry of
/// `candidates`, `found` gets the keys of the neighbours, nearest first.
pub(crate) fn nearest(
    level: Level,
    training: Training,
    parent: &[[f64; QUERIES]],
    candidates: &[[f64; LANES]],
    found: &mut [[f64; LANES]],
    scratch: &mut Scratch,
) {
    macro_rules! specialized {
        ($($manhattan:literal $leaving:literal),*) => {
            match (training.manhattan, training.leaving) {
                $(($manhattan, $leaving) => dispatch!(level, simd => {
                    let search = Search::<_, $manhattan, $leaving> { simd, training };
                    search.run(parent, candidates, found, scratch)
                }),)*
            }
        };
    }
    specialized!(false false, false true, true false, true true);
}

/// The larger of numbers that are not negative, or a millionth more. Integers leave the processor's
/// floating-point units to the sums.
#[inline(always)]
fn at_least_max<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.bitcast::<u32x16<S>>().max(b.bitcast::<u32x16<S>>()).bitcast()
}

#[derive(Clone, Copy)]
struct Search<'a, S, const MANHATTAN: bool, const LEAVING: bool> {
    simd: S,
    training: Training<'a>,
}

impl<S: Simd, const MANHATTAN: bool, const LEAVING: bool> Search<'_, S, MANHATTAN, LEAVING> {
    #[inline(always)]
    fn term(gap: f64x8<S>) -> f64x8<S> {
        if MANHATTAN { gap.abs() } else { gap * gap }
    }

    #[inline(always)]
    fn run(
        self,
        parent: &[[f64; QUERIES]],
        candidates: &[[f64; LANES]],
        found: &mut [[f64; LANES]],
        scratch: &mut Scratch,
    ) {
        let Scratch { distances, rows, leaves } = scratch;
        let (n_rows, keys) = (self.training.slots.len(), self.keys());
        let (per_query, keys_per_query) = (candidates.len() / QUERIES, found.len() / QUERIES);
        distances.iter_mut().for_each(|distances| distances.resize(n_rows + LANES, 0.0));
        found.fill([f64::INFINITY; LANES]);
        self.bound_leaves(parent, leaves);
        // Among evenly spread rows, each shell holds about twice as many as all before it.
        let growth = 3f64.powf(if MANHATTAN { 1.0 } else { 2.0 } / parent.len() as f64).max(1.5);
        // No row beyond its reach can be a neighbour of a query.
        let mut reaches = [f64::MAX; QUERIES];
        let farthest =
            |reaches: [f64; QUERIES]| keys.last_tie(reaches.into_iter().fold(0.0, f64::max));
        while let Some(shell) = leaves.next(self.simd, farthest(reaches)) {
            rows.iter_mut().for_each(|rows| rows.clear(n_rows, growth));
            for &leaf in shell {
                self.measure(parent, keys.row(leaf), distances, rows);
            }
            for (q, found) in found.chunks_mut(keys_per_query).enumerate() {
                let own = &candidates[q * per_query..][..per_query];
                reaches[q] = self.search((&distances[q], &mut rows[q]), own, found, reaches[q]);
            }
        }
    }

    #[inline(always)]
    fn keys(self) -> Keys {
        Keys::new(self.training.slots.len())
    }

    /// Bounds the distance from any of the queries to any row of each leaf.
    #[inline(always)]
    fn bound_leaves(self, queries: &[[f64; QUERIES]], leaves: &mut Shells) {
        let Self { simd, training } = self;
        let (zero, n_leaves) = (f64x8::splat(simd, 0.0), training.slots.len().div_ceil(LEAF));
        leaves.clear(n_leaves, f64::INFINITY);
        for (boxes, first) in training.boxes.chunks(queries.len()).zip((0..).step_by(LANES)) {
            let (mut sum, mut largest) = (zero, zero);
            for ([least, greatest], &[a, b, c, d]) in boxes.iter().zip(queries) {
                let above = f64x8::load_array_ref(simd, least) - a.max(b).max(c.max(d));
                let below = -f64x8::load_array_ref(simd, greatest) + a.min(b).min(c.min(d));
                let term = Self::term(above.max(below).max(zero));
                (sum, largest) = (sum + term, largest.max(term));
            }
            // A row's own difference of two sums may round down further than its leaf's.
            let bound = if LEAVING { (sum * (1.0 - 1e-9) - largest).max(zero) } else { sum };
            let indices = u64x8::from_fn(simd, |lane| (first + lane) as u64);
            leaves.push(self.keys().make_each(bound, indices), n_leaves - first);
        }
    }

    /// The distances of a leaf's rows under the parent, and their bounds.
    #[inline(always)]
    fn measure(
        self,
        queries: &[[f64; QUERIES]],
        leaf: usize,
        distances: &mut [Vec<f64>; QUERIES],
        bounds: &mut [Shells; QUERIES],
    ) {
        let Self { simd, training } = self;
        let (zero, end) = (f64x8::splat(simd, 0.0), training.slots.len().min((leaf + 1) * LEAF));
        for slot in (leaf * LEAF..end).step_by(LANES) {
            let (mut sums, mut largest) = ([zero; QUERIES], [zero; QUERIES]);
            let block = &training.parent[slot / LANES * queries.len()..];
            for (values, query) in block.iter().zip(queries) {
                let values = f64x8::load_array_ref(simd, values);
                for q in 0..QUERIES {
                    let term = Self::term(values - query[q]);
                    sums[q] += term;
                    if LEAVING {
                        largest[q] = at_least_max(largest[q], term);
                    }
                }
            }
            let rows = &training.rows[slot..][..LANES];
            let rows = u64x8::from_fn(simd, |lane| rows[lane].into());
            for q in 0..QUERIES {
                store(sums[q], &mut distances[q], slot);
                bounds[q].push(
                    self.keys().make_each((sums[q] - largest[q]).max(zero), rows),
                    end - slot,
                );
            }
        }
    }

    /// Offers the measured rows within `reach` to one query's lists, and returns its new reach.
    #[inline(always)]
    fn search(
        self,
        (distances, rows): (&[f64], &mut Shells),
        queries: &[[f64; LANES]],
        found: &mut [[f64; LANES]],
        mut reach: f64,
    ) -> f64 {
        let Self { simd, training } = self;
        let (k, n_rows) = (training.n_neighbors, training.slots.len());
        while let (inner, Some(shell)) = (rows.inner, rows.next(simd, reach)) {
            reach = 0.0;
            for (v, (best, query)) in found.chunks_mut(k).zip(queries).enumerate() {
                if f64x8::load_array_ref(simd, &best[k - 1]).reduce_max() >= inner {
                    let values = &training.candidates[v * n_rows..][..n_rows];
                    self.visit(shell, &distances[..n_rows], values, query, best);
                }
                reach = reach.max(f64x8::load_array_ref(simd, &best[k - 1]).reduce_max());
            }
            reach = reach.min(f64::MAX);
        }
        reach
    }

    /// Offers the rows of a shell to eight candidates' lists of neighbours.
    #[inline(always)]
    fn visit(
        self,
        shell: &[f64],
        distances: &[f64],
        values: &[[f64; LANES]],
        query: &[f64; LANES],
        best: &mut [[f64; LANES]],
    ) {
        let (simd, keys) = (self.simd, self.keys());
        let query = f64x8::load_array_ref(simd, query);
        let mut worst = f64x8::load_array_ref(simd, &best[best.len() - 1]);
        let slots = self.training.slots;
        for &bound in shell {
            let row = keys.row(bound);
            let slot = slots[row] as usize;
            let term = Self::term(f64x8::load_array_ref(simd, &values[slot]) - query);
            let base = f64x8::splat(simd, distances[slot]);
            let distance = if LEAVING { base - term } else { base + term };
            let mut key = keys.make_each(distance, u64x8::splat(simd, row as u64));
            if key.simd_lt(worst).any_true() {
                for place in best.iter_mut() {
                    let held = f64x8::load_array_ref(simd, place);
                    (worst, key) = (held.min(key), held.max(key));
                    worst.store_array(place);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;
    use crate::kernels::levels;

    /// Few whole values, so that distances are exact and tie often.
    fn value(row: usize, column: usize) -> f64 {
        ((row * row + 3 * row * column + column) % (11 + 2 * column)) as f64
    }

    #[test]
    fn neighbours_equal_a_stable_sort_at_every_level() {
        let (n_rows, k) = (203usize, 30);
        for (leaving, manhattan) in [(false, false), (false, true), (true, false), (true, true)] {
            // The parent is the first eight columns; the candidates are those, or the next eight.
            let first = if leaving { 0 } else { LANES };
            let lanes = |row: usize| from_fn(|lane| value(row, first + lane));
            let block = |at: usize| from_fn(|i| value(at / LANES * LANES + i, at % LANES));
            let parent: Vec<_> = (0..n_rows.next_multiple_of(LANES)).map(block).collect();
            let candidates: Vec<_> = (0..n_rows).map(lanes).collect();
            let rows: Vec<u32> = (0..n_rows.next_multiple_of(LANES) as u32).collect();
            let training = Training {
                rows: &rows,
                slots: &rows[..n_rows],
                boxes: &[[[0.0; LANES], [99.0; LANES]]; LANES],
                parent: &parent,
                candidates: &candidates,
                leaving,
                manhattan,
                n_neighbors: k,
            };
            let queries: [_; LANES] = from_fn(|column| from_fn(|q| value(500 + q, column)));
            let own: [_; QUERIES] = from_fn(|q| lanes(500 + q));
            for (_, level) in levels() {
                let mut found = vec![[0.0; LANES]; QUERIES * k];
                nearest(level, training, &queries, &own, &mut found, &mut Scratch::default());
                for (q, lane) in (0..QUERIES * LANES).map(|at| (at / LANES, at % LANES)) {
                    let columns = (0..2 * LANES).filter(|&j| (j < LANES) != (j == first + lane));
                    let gap = |row, j| (value(row, j) - value(500 + q, j)).abs() as u32;
                    let power = if manhattan { 1 } else { 2 };
                    let mut rows: Vec<usize> = (0..n_rows).collect();
                    rows.sort_by_key(|&row| {
                        columns.clone().map(|j| gap(row, j).pow(power)).sum::<u32>()
                    });
                    let keys =
                        found[q * k..][..k].iter().map(|keys| Keys::new(n_rows).row(keys[lane]));
                    assert_eq!(keys.collect::<Vec<_>>(), rows[..k]);
                }
            }
        }
    }
}
