//! Manhattan distances from a few rows to all rows, a register tile at a time.
//!
//! Since |a - b| = a + b - 2 min(a, b), a distance is two rows' own totals less twice what they
//! have in common: the smaller of two amounts, or the bits that both have set.

use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use fearless_simd::{dispatch, f64x8, i16x32, i32x16, prelude::*, u32x16};

use super::{Level, pieces, with_const};

/// Rows that are stored side by side, one to a lane.
pub(crate) const PANEL: usize = 32;
/// Queries that are stored side by side.
pub(crate) const BUNCH: usize = 8;
/// Bytes of a panel that are worked on at a time.
const CACHED: usize = 16 << 10;

/// A distance, and a word of amounts: `i32` holds two rounded ones, and `f64` one as it is.
pub(crate) trait Amount:
    Pod + PartialOrd + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const PER_WORD: usize;
    const IS_ROUNDED: bool;

    /// The amount for a number, which must be whole if amounts are rounded.
    fn of(number: f64) -> Self;

    fn of_count(count: u32) -> Self;

    /// The word that holds this amount, which is not negative, in `slot`. Such words add up.
    fn in_slot(self, slot: usize) -> Self;

    /// Sums twice the smaller amounts of each row and each of `Q` queries, starting at `first`.
    fn smaller<S: Simd, const Q: usize>(
        simd: S,
        rows: &[[Self; PANEL]],
        queries: &[[Self; BUNCH]],
        first: usize,
    ) -> [[Self; PANEL]; Q];
}

/// The body of a register tile: `$step` is a sum once a vector of rows and one query are added.
macro_rules! tile {
    ($simd:ident, $vector:ident[$count:literal], $rows:ident, $queries:ident[$first:ident],
     |$sum:ident, $row:ident, $query:ident| $step:expr) => {{
        assert!($first + Q <= BUNCH);
        let zero = $vector::splat($simd, Default::default());
        let mut sums = [[zero; $count]; Q];
        for (words, queries) in $rows.iter().zip($queries) {
            let mut vectors = [zero; $count];
            for (vector, words) in vectors.iter_mut().zip(words.chunks_exact(PANEL / $count)) {
                *vector = $vector::from_slice($simd, words);
            }
            for (q, sums) in sums.iter_mut().enumerate() {
                let $query = $vector::splat($simd, queries[$first + q]);
                for (sum, &$row) in sums.iter_mut().zip(&vectors) {
                    let $sum = *sum;
                    *sum = $step;
                }
            }
        }
        let mut totals = [[Default::default(); PANEL]; Q];
        for (totals, sums) in totals.iter_mut().zip(sums) {
            for (totals, sum) in totals.chunks_exact_mut(PANEL / $count).zip(sums) {
                sum.store_slice(totals);
            }
        }
        totals
    }};
}

impl Amount for i32 {
    const PER_WORD: usize = 2;
    const IS_ROUNDED: bool = true;

    #[inline(always)]
    fn of(number: f64) -> Self {
        // This sum has the number in its lowest bits; unlike a cast, it vectorizes.
        (number + (3u64 << 51) as f64).to_bits() as i32
    }

    #[inline(always)]
    fn of_count(count: u32) -> Self {
        count as i32
    }

    #[inline(always)]
    fn in_slot(self, slot: usize) -> Self {
        self << (16 * slot)
    }

    #[inline(always)]
    fn smaller<S: Simd, const Q: usize>(
        simd: S,
        rows: &[[Self; PANEL]],
        queries: &[[Self; BUNCH]],
        first: usize,
    ) -> [[Self; PANEL]; Q] {
        let twos = i16x32::splat(simd, 2);
        tile!(simd, i32x16[2], rows, queries[first], |sum, row, query| {
            let smaller = row.bitcast::<i16x32<S>>().min(query.bitcast::<i16x32<S>>());
            sum + smaller.pairwise_dot_product(twos)
        })
    }
}

impl Amount for f64 {
    const PER_WORD: usize = 1;
    const IS_ROUNDED: bool = false;

    #[inline(always)]
    fn of(number: f64) -> Self {
        number
    }

    #[inline(always)]
    fn of_count(count: u32) -> Self {
        count.into()
    }

    #[inline(always)]
    fn in_slot(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn smaller<S: Simd, const Q: usize>(
        simd: S,
        rows: &[[Self; PANEL]],
        queries: &[[Self; BUNCH]],
        first: usize,
    ) -> [[Self; PANEL]; Q] {
        // Doubling is exact, fused or not, and moves the sum off the ports that take the minimum.
        tile!(simd, f64x8[4], rows, queries[first], |sum, row, query| {
            row.min(query).mul_add(2.0, sum)
        })
    }
}

#[inline(always)]
fn common_bits<S: Simd, const Q: usize>(
    simd: S,
    rows: &[[u32; PANEL]],
    queries: &[[u32; BUNCH]],
    first: usize,
) -> [[u32; PANEL]; Q] {
    tile!(simd, u32x16[2], rows, queries[first], |sum, row, query| {
        sum + (row & query).count_ones()
    })
}

/// Rows in groups of `N`. Each group has a run of words of amounts and a run of words of bits.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a, T, const N: usize> {
    pub amounts: &'a [[T; N]],
    pub bits: &'a [[u32; N]],
    pub totals: &'a [[T; N]],
}

/// Writes the distances from query `q` to panel `g` to `out[q * panels + g]`. A bit that two rows
/// have in common takes `unit` off their distance.
pub(crate) fn distances<T: Amount>(
    level: Level,
    rows: Packed<T, PANEL>,
    queries: Packed<T, BUNCH>,
    unit: T,
    out: &mut [[T; PANEL]],
) {
    dispatch!(level, simd => {
        // As many queries as leave half of the registers for their sums.
        let sum_bytes = if lanes(simd) == 16 { 1024 } else { 256 };
        with_const!(Q = sum_bytes / size_of::<[T; PANEL]>(), in [1 2 4 8], {
            tiles::<_, T, Q>(simd, rows, queries, unit, out);
        });
    });
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::u32s::LEN
}

#[inline(always)]
fn tiles<S: Simd, T: Amount, const Q: usize>(
    simd: S,
    rows: Packed<T, PANEL>,
    queries: Packed<T, BUNCH>,
    unit: T,
    out: &mut [[T; PANEL]],
) {
    let panels = rows.totals.len();
    let (n_amounts, n_bits) = (rows.amounts.len() / panels, rows.bits.len() / panels);
    let tiles = || (0..queries.totals.len() * BUNCH).step_by(Q);
    for (panel, totals) in rows.totals.iter().enumerate() {
        let out = &mut out[panel..];
        // A piece of the panel stays in the fastest cache while all queries pass over it.
        for piece in pieces(n_amounts.max(1), CACHED / size_of::<[T; PANEL]>()) {
            let words = piece.start..piece.end.min(n_amounts);
            let amounts = &rows.amounts[panel * n_amounts..][words.clone()];
            for query in tiles() {
                let (bunch, first) = (query / BUNCH, query % BUNCH);
                let theirs = &queries.amounts[bunch * n_amounts..][words.clone()];
                for (q, common) in
                    T::smaller::<S, Q>(simd, amounts, theirs, first).iter().enumerate()
                {
                    let out = &mut out[(query + q) * panels];
                    let (mut distances, own) = match piece.start {
                        0 => (*totals, queries.totals[bunch][first + q]),
                        _ => (*out, T::of_count(0)),
                    };
                    for (distance, &common) in distances.iter_mut().zip(common) {
                        *distance = *distance + own - common;
                    }
                    *out = distances;
                }
            }
        }
        let bits = &rows.bits[panel * n_bits..][..n_bits];
        for query in tiles().filter(|_| n_bits > 0) {
            let theirs = &queries.bits[query / BUNCH * n_bits..][..n_bits];
            for (q, common) in
                common_bits::<S, Q>(simd, bits, theirs, query % BUNCH).iter().enumerate()
            {
                for (distance, &common) in out[(query + q) * panels].iter_mut().zip(common) {
                    *distance = *distance - unit * T::of_count(common);
                }
            }
        }
    }
}
