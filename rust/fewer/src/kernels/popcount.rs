//! Counts the rows that two bit planes have in common, for every pair of planes of two columns.
//!
//! Both kernels add to a [`Tally`].

use std::ops::{BitAnd, Not, Range};

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::planes::Planes;
use super::{LANES, Lanes, Level, pieces, prefetch, prefetch_far, with_const};

/// A stretch of words to count over, and the class that its counts go to.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub words: Range<usize>,
    pub class: usize,
}

impl Stretch {
    /// Its words of `N` planes from `first` on.
    #[inline(always)]
    fn of<'a, const N: usize>(&self, planes: Planes<'a>, first: usize) -> [&'a [u64]; N] {
        std::array::from_fn(|i| &planes.plane(first + i)[self.words.clone()])
    }
}

/// Counts by the pivot's plane, the class and the column's level. Plane `a` is level `a + 1`.
pub(crate) struct Tally<'a> {
    pub counts: &'a mut [Lanes<u64>],
    pub classes: usize,
    pub levels: usize,
}

impl<'a> Tally<'a> {
    /// Starts with every count at 0.
    pub fn new(level: Level, counts: &'a mut [Lanes<u64>], classes: usize, levels: usize) -> Self {
        dispatch!(level, simd => counts.iter_mut().for_each(|count| *count = *u64x8::splat(simd, 0)));
        Self { counts, classes, levels }
    }

    /// The counts from plane `a` of the column on.
    #[inline(always)]
    fn from(&mut self, b: usize, class: usize, a: usize) -> &mut [Lanes<u64>] {
        &mut self.counts[(b * self.classes + class) * self.levels + a + 1..]
    }
}

/// The rows at each level of a column but the first.
#[derive(Clone, Copy)]
pub(crate) enum Levels<'a> {
    /// A plane for each.
    Planes(Planes<'a>),
    /// The three digits of eight levels. Each level is one instruction away, so none is stored.
    Digits(Planes<'a>),
}

/// For long stretches, each a multiple of [`LANES`] words: vectors run along the rows of one
/// column, whose counts go to `lane`. The bits of `upcoming` are fetched meanwhile.
pub(crate) fn along_rows(
    level: Level,
    (column, mut upcoming): (Levels, &[u64]),
    pivot: Planes,
    stretches: &[Stretch],
    (tally, lane): (&mut Tally, usize),
) {
    dispatch!(level, simd => {
        for stretch in stretches {
            let mut add = |b: usize, a: usize, sums: &[u64]| {
                tally.from(b, stretch.class, a).iter_mut().zip(sums).for_each(|(count, sum)| count[lane] += sum);
            };
            match column {
                Levels::Planes(column) => for a in pieces(column.count, 3) {
                    for b in pieces(pivot.count, 5) {
                        with_const!(A = a.len(), in [1 2 3], with_const!(B = b.len(), in [1 2 3 4 5], {
                            let (xs, ys) = (stretch.of::<A>(column, a.start), stretch.of::<B>(pivot, b.start));
                            let sums = common(simd, (xs, #[inline(always)] |xs| xs), ys, &mut upcoming);
                            b.zip(sums).for_each(|(b, sums)| add(b, a.start, &sums));
                        }));
                    }
                },
                Levels::Digits(digits) => for b in pieces(pivot.count, 3) {
                    with_const!(B = b.len(), in [1 2 3], {
                        let (xs, ys) = (stretch.of::<3>(digits, 0), stretch.of::<B>(pivot, b.start));
                        let sums = common(simd, (xs, #[inline(always)] |[a, b, c]| seven_levels(a, b, c)), ys, &mut upcoming);
                        b.zip(sums).for_each(|(b, sums)| add(b, 0, &sums));
                    });
                },
            }
        }
    });
}

#[inline(always)]
fn seven_levels<V: Copy + Not<Output = V> + BitAnd<Output = V>>(a: V, b: V, c: V) -> [V; 7] {
    [a & !b & !c, !a & b & !c, a & b & !c, !a & !b & c, a & !b & c, !a & b & c, a & b & c]
}

/// Counts each of `ys` against each of the `A` planes that `levels` makes from `xs`.
#[inline(always)]
fn common<S: Simd, const X: usize, const A: usize, const B: usize>(
    simd: S,
    (xs, levels): ([&[u64]; X], impl Fn([S::u64s; X]) -> [S::u64s; A]),
    ys: [&[u64]; B],
    upcoming: &mut &[u64],
) -> [[u64; A]; B] {
    let width = S::u64s::LEN;
    let zero = S::u64s::splat(simd, 0);
    let mut sums = [[zero; A]; B];
    let ahead = *upcoming;
    *upcoming = ahead.get(2 * xs[0].len()..).unwrap_or_default();
    let ahead = if ahead.is_empty() { xs[0] } else { ahead }.as_ptr();
    for at in 0..xs[0].len() / width {
        let (mut x, mut y) = ([zero; X], [zero; B]);
        prefetch_far(ahead.wrapping_add(2 * at * width));
        prefetch_far(ahead.wrapping_add((2 * at + 1) * width));
        for (x, plane) in x.iter_mut().zip(xs) {
            *x = S::u64s::from_slice(simd, &plane[at * width..][..width]);
        }
        for (y, plane) in y.iter_mut().zip(ys) {
            *y = S::u64s::from_slice(simd, &plane[at * width..][..width]);
        }
        for (a, &x) in levels(x).iter().enumerate() {
            for (sums, &y) in sums.iter_mut().zip(&y) {
                sums[a] += (x & y).count_ones();
            }
        }
    }
    let mut totals = [[0; A]; B];
    for (totals, sums) in totals.iter_mut().zip(sums) {
        // A block has at most 2^17 rows, so three sums share one reduction across the vector.
        for (totals, sums) in totals.chunks_mut(3).zip(sums.chunks(3)) {
            let mut packed = zero;
            for (a, &sum) in sums.iter().enumerate() {
                packed |= sum << (21 * a as u32);
            }
            let packed = packed.reduce_sum();
            for (a, total) in totals.iter_mut().enumerate() {
                *total = (packed >> (21 * a)) & ((1 << 21) - 1);
            }
        }
    }
    totals
}

/// For short stretches: each lane of a vector is another column. Word `w` of plane `a` of the
/// columns is `columns[a * words + w]`. The bits of `upcoming` are fetched meanwhile.
pub(crate) fn across_columns(
    level: Level,
    (columns, upcoming): (&[Lanes<u64>], &Lanes<&[u64]>),
    pivot: Planes,
    stretches: &[Stretch],
    tally: &mut Tally,
) {
    let mut upcoming = upcoming.chunks(LANES.div_ceil(stretches.len()));
    dispatch!(level, simd => {
        for a in pieces(columns.len() / pivot.words, 10) {
            with_const!(A = a.len(), in [1 2 3 4 5 6 7 8 9 10], {
                for stretch in stretches {
                    for bits in upcoming.next().unwrap_or_default() {
                        bits.iter().step_by(LANES).take(16).for_each(|word| prefetch(word));
                    }
                    broadcast::<_, A>(simd, columns, a.start, pivot, stretch, tally);
                }
            });
        }
    });
}

#[inline(always)]
fn broadcast<S: Simd, const A: usize>(
    simd: S,
    columns: &[Lanes<u64>],
    first: usize,
    pivot: Planes,
    Stretch { words, class }: &Stretch,
    tally: &mut Tally,
) {
    let xs: [_; A] =
        std::array::from_fn(|a| &columns[(first + a) * pivot.words + words.start..][..words.len()]);
    for b in 0..pivot.count {
        let counts = &mut tally.from(b, *class, first)[..A];
        let mut sums = [u64x8::splat(simd, 0); A];
        for (sum, &count) in sums.iter_mut().zip(&*counts) {
            *sum = u64x8::simd_from(simd, count);
        }
        for (at, &y) in pivot.plane(b)[words.start..][..words.len()].iter().enumerate() {
            for (sum, x) in sums.iter_mut().zip(xs) {
                *sum += (u64x8::simd_from(simd, x[at]) & y).count_ones();
            }
        }
        for (count, sum) in counts.iter_mut().zip(sums) {
            *count = *sum;
        }
    }
}

/// Fills in the counts of level 0, so that each key's counts sum to its total.
pub(crate) fn complete(level: Level, Tally { counts, levels, .. }: Tally, totals: &[f64]) {
    dispatch!(level, simd => {
        for (row, &total) in counts.chunks_exact_mut(levels).zip(totals) {
            let mut rest = u64x8::splat(simd, total as i64 as u64);
            for &count in &row[1..] {
                rest -= u64x8::simd_from(simd, count);
            }
            row[0] = *rest;
        }
    });
}

/// Puts word `w` of `columns[lane]` in `words[w][lane]`, and 0 past a column's end.
pub(crate) fn interleave(level: Level, columns: &Lanes<&[u64]>, words: &mut [Lanes<u64>]) {
    dispatch!(level, simd => {
        let shortest = columns.iter().map(|column| column.len()).min().unwrap_or(0);
        let shared = if shortest < LANES { 0 } else { shortest };
        for start in (0..shared).step_by(LANES) {
            // The last step overlaps the one before it.
            let start = start.min(shared - LANES);
            let mut rows = [u64x8::splat(simd, 0); LANES];
            for (row, column) in rows.iter_mut().zip(columns) {
                *row = u64x8::from_slice(simd, &column[start..][..LANES]);
            }
            // Three perfect shuffles transpose eight rows of eight.
            for _ in 0..3 {
                let before = rows;
                for i in 0..LANES / 2 {
                    (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
                }
            }
            for (word, row) in words[start..][..LANES].iter_mut().zip(rows) {
                *word = *row;
            }
        }
        let rest = &mut words[shared..];
        rest.fill([0; LANES]);
        for (lane, column) in columns.iter().enumerate() {
            rest.iter_mut().zip(&column[shared..]).for_each(|(word, &bits)| word[lane] = bits);
        }
    });
}

/// The number of bits that are set.
pub(crate) fn ones(level: Level, words: &[u64]) -> u32 {
    dispatch!(level, _ => words.iter().map(|word| word.count_ones()).sum())
}
