//! The nearest training rows under many subsets at once, each a column away from one parent.
//!
//! A vector's lanes are eight candidate columns. The distance under the parent bounds the distance
//! under every candidate from below, so rows are visited in shells of a rising bound, and most are
//! never visited at all.
//!
//! A *key* is a distance whose lowest bits hold the row. Keys order as distances do, with ties
//! going to the lower row, so keeping the nearest rows takes only minima and maxima.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};

use super::vector::{load, store};
use super::{LANES, Level};

/// Test rows whose distances are found in one pass over the training rows.
pub(crate) const QUERIES: usize = 4;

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

    #[inline(always)]
    fn make_each<S: Simd>(self, distances: f64x8<S>, rows: u64x8<S>) -> f64x8<S> {
        f64x8::from_bits(distances.to_bits() & !self.row_bits | rows)
    }
}

/// The training rows, and what to look for. Distances are sums of squares or of absolute values.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    pub n_rows: usize,
    /// For each eight rows, their values in each column of the parent.
    pub parent: &'a [[f64; LANES]],
    /// For each eight candidates, their values in each row.
    pub candidates: &'a [[f64; LANES]],
    /// Whether the candidates leave the parent rather than join it.
    pub leaving: bool,
    pub manhattan: bool,
    pub n_neighbors: usize,
}

/// Room for [`nearest`] to work in.
#[derive(Default)]
pub(crate) struct Scratch {
    distances: Vec<f64>,
    bounds: Vec<f64>,
    shell: Vec<f64>,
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
        let n_rows = self.training.n_rows;
        let stride = n_rows.next_multiple_of(LANES) + LANES;
        scratch.distances.resize(QUERIES * stride, 0.0);
        scratch.bounds.resize(QUERIES * stride, 0.0);
        scratch.shell.resize(stride, 0.0);
        self.measure(parent, stride, scratch);
        found.fill([f64::INFINITY; LANES]);
        let (per_query, keys_per_query) = (candidates.len() / QUERIES, found.len() / QUERIES);
        for (q, found) in found.chunks_mut(keys_per_query).enumerate() {
            self.search(
                &scratch.distances[q * stride..][..n_rows],
                &mut scratch.bounds[q * stride..][..stride],
                &mut scratch.shell,
                &candidates[q * per_query..][..per_query],
                found,
            );
        }
    }

    /// The distances under the parent, and the keys of the bounds.
    #[inline(always)]
    fn measure(self, queries: &[[f64; QUERIES]], stride: usize, scratch: &mut Scratch) {
        let Self { simd, training } = self;
        let (zero, keys) = (f64x8::splat(simd, 0.0), Keys::new(training.n_rows));
        let mut rows = u64x8::from_fn(simd, |lane| lane as u64);
        for block in 0..training.n_rows.div_ceil(LANES) {
            let (mut sums, mut largest) = ([zero; QUERIES], [zero; QUERIES]);
            for (values, query) in training.parent[block * queries.len()..].iter().zip(queries) {
                let values = f64x8::load_array_ref(simd, values);
                for q in 0..QUERIES {
                    let term = Self::term(values - query[q]);
                    sums[q] += term;
                    if LEAVING {
                        largest[q] = largest[q].max(term);
                    }
                }
            }
            for q in 0..QUERIES {
                let at = q * stride + block * LANES;
                store(sums[q], &mut scratch.distances, at);
                store(keys.make_each(sums[q] - largest[q], rows), &mut scratch.bounds, at);
            }
            rows += LANES as u64;
        }
    }

    #[inline(always)]
    fn search(
        self,
        distances: &[f64],
        bounds: &mut [f64],
        shell: &mut [f64],
        queries: &[[f64; LANES]],
        found: &mut [[f64; LANES]],
    ) {
        let Self { simd, training } = self;
        let k = training.n_neighbors;
        // Every row up to `inner` has been visited, and none beyond `reach` can be a neighbour.
        let (mut inner, mut reach, mut share) = (0.0, f64::MAX, 0.125);
        let mut waiting = training.n_rows;
        while waiting > 0 && inner <= reach {
            bounds[waiting..waiting + LANES].fill(f64::INFINITY);
            let bounds = &mut bounds[..waiting.next_multiple_of(LANES)];
            let outer = if reach == f64::MAX {
                self.first_radius(bounds)
            } else {
                share *= 2.0;
                if share < 1.0 { inner + (reach - inner) * share } else { reach }
            };
            let inside;
            (inside, waiting) = self.split(bounds, outer, reach, shell);
            reach = 0.0;
            for (v, (best, query)) in found.chunks_mut(k).zip(queries).enumerate() {
                if f64x8::load_array_ref(simd, &best[k - 1]).reduce_max() >= inner {
                    let values = &training.candidates[v * training.n_rows..][..distances.len()];
                    self.visit(&shell[..inside], distances, values, query, best);
                }
                reach = reach.max(f64x8::load_array_ref(simd, &best[k - 1]).reduce_max());
            }
            (inner, reach) = (outer, reach.min(f64::MAX));
        }
    }

    /// The largest of the lanes' smallest bounds, which holds about twenty rows.
    #[inline(always)]
    fn first_radius(self, bounds: &[f64]) -> f64 {
        let mut smallest = f64x8::splat(self.simd, f64::MAX);
        for chunk in bounds.as_chunks().0 {
            smallest = smallest.min(f64x8::load_array_ref(self.simd, chunk));
        }
        smallest.reduce_max()
    }

    /// Moves the bounds up to `outer` into `shell`, keeps the others up to `reach`, and counts both.
    #[inline(always)]
    fn split(
        self,
        bounds: &mut [f64],
        outer: f64,
        reach: f64,
        shell: &mut [f64],
    ) -> (usize, usize) {
        let (mut inside, mut kept) = (0, 0);
        for at in (0..bounds.len()).step_by(LANES) {
            let keys = load(self.simd, bounds, at);
            let near = keys.simd_le(outer);
            let later = keys.simd_le(reach) & !near;
            store(keys.compress(near), shell, inside);
            store(keys.compress(later), bounds, kept);
            inside += near.to_bitmask().count_ones() as usize;
            kept += later.to_bitmask().count_ones() as usize;
        }
        (inside, kept)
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
        let (simd, keys) = (self.simd, Keys::new(self.training.n_rows));
        let query = f64x8::load_array_ref(simd, query);
        let mut worst = f64x8::load_array_ref(simd, &best[best.len() - 1]);
        for &bound in shell {
            let row = keys.row(bound);
            let term = Self::term(f64x8::load_array_ref(simd, &values[row]) - query);
            let base = f64x8::splat(simd, distances[row]);
            let distance = if LEAVING { base - term } else { base + term };
            let mut key = keys.make_each(distance, u64x8::splat(simd, row as u64));
            if key.simd_lt(worst).any_true() {
                for slot in best.iter_mut() {
                    let held = f64x8::load_array_ref(simd, slot);
                    (worst, key) = (held.min(key), held.max(key));
                    worst.store_array(slot);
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
            let training = Training {
                n_rows,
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
