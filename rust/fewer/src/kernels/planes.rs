//! Bit planes: a bit for each row, 64 to a word.
//!
//! A column is stored as the binary digits of its levels, a plane for each digit, and split into a
//! plane for each level just before it is counted.

use fearless_simd::{dispatch, f64x8, mask32x16, prelude::*, u32x16, u64x8};

use super::{LANES, Lanes, Level, Rows, pieces, with_const};

/// The most digits that a level may have.
pub(crate) const DIGITS: usize = 5;

/// The digits that this many levels need.
pub(crate) fn n_digits(n_levels: usize) -> usize {
    n_levels.next_power_of_two().ilog2() as usize
}

/// Planes of equal length, one after the other.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'a> {
    pub bits: &'a [u64],
    /// The words in each plane.
    pub words: usize,
    pub count: usize,
}

impl<'a> Planes<'a> {
    #[inline(always)]
    pub fn plane(&self, plane: usize) -> &'a [u64] {
        &self.bits[plane * self.words..][..self.words]
    }
}

/// The bins of a group of columns. A value's level is the number of its cuts that it exceeds.
pub(crate) struct Cuts {
    /// Rising, and padded with infinity.
    pub cuts: Vec<Lanes<f64>>,
    /// The level of a gap in each column, if any column has gaps.
    pub gap_levels: Option<Lanes<u64>>,
}

/// One word of each digit of a group of columns.
pub(crate) type Digits = [Lanes<u64>; DIGITS];

/// Writes the levels of `rows` to each group's digits, from bit `first` on. It keeps lower bits.
pub(crate) fn encode(level: Level, rows: Rows, first: usize, groups: &[Cuts], out: &mut [Digits]) {
    dispatch!(level, simd => {
        let bit = u64x8::splat(simd, 1 << first);
        for (group, (Cuts { cuts, gap_levels }, digits)) in groups.iter().zip(out).enumerate() {
            let mut words = [u64x8::splat(simd, 0); DIGITS];
            for piece in pieces(cuts.len(), 10) {
                with_const!(N = piece.len(), in [1 2 3 4 5 6 7 8 9 10], {
                    let above = exceed::<_, N>(simd, (&rows, group), bit, &cuts[piece.start..]);
                    // The constant lets the compiler settle the usual case.
                    match piece.start {
                        0 => count_up(&mut words, 0, above),
                        start => count_up(&mut words, start, above),
                    }
                });
            }
            if let Some(gap_levels) = *gap_levels {
                let (gaps, levels) = (missing(simd, (&rows, group), bit), u64x8::simd_from(simd, gap_levels));
                for (digit, word) in words.iter_mut().enumerate() {
                    *word = (levels & (1 << digit)).simd_eq(0).select(*word, *word | gaps);
                }
            }
            for (digit, word) in digits.iter_mut().zip(words) {
                *digit = *(u64x8::simd_from(simd, *digit) & (bit - 1) | word);
            }
        }
    });
}

/// Raises rows from level `start` by each cut that they are `above`.
#[inline(always)]
fn count_up<S: Simd, const N: usize>(
    words: &mut [u64x8<S>; DIGITS],
    start: usize,
    above: [u64x8<S>; N],
) {
    for (k, &above) in above.iter().enumerate() {
        // Counting up to a level flips digit d whenever 2^d divides it.
        for (digit, word) in words.iter_mut().enumerate() {
            if (start + k + 1).is_multiple_of(1 << digit) {
                *word ^= above;
            }
        }
    }
}

/// For each of the first `N` cuts, the bits of the rows that exceed it.
#[inline(always)]
fn exceed<S: Simd, const N: usize>(
    simd: S,
    (rows, group): (&Rows, usize),
    mut bit: u64x8<S>,
    cuts: &[Lanes<f64>],
) -> [u64x8<S>; N] {
    let cuts = &cuts[..N];
    let mut words = [u64x8::splat(simd, 0); N];
    rows.each(
        simd,
        group,
        #[inline(always)]
        |value| {
            for (word, &cut) in words.iter_mut().zip(cuts) {
                *word = value.simd_gt(f64x8::simd_from(simd, cut)).select(*word | bit, *word);
            }
            bit += bit;
        },
    );
    words
}

#[inline(always)]
fn missing<S: Simd>(simd: S, (rows, group): (&Rows, usize), mut bit: u64x8<S>) -> u64x8<S> {
    let mut word = u64x8::splat(simd, 0);
    rows.each(
        simd,
        group,
        #[inline(always)]
        |value| {
            word = value.is_nan().select(word | bit, word);
            bit += bit;
        },
    );
    word
}

/// Fills `room` with a plane for each level from `first` on. Padding, whose digits are 0, falls in
/// level 0.
pub(crate) fn split<'a>(
    level: Level,
    digits: Planes,
    first: usize,
    room: &'a mut [u64],
) -> Planes<'a> {
    let (words, count) = (digits.words, room.len() / digits.words);
    dispatch!(level, simd => with_const!(D = digits.count, in [0 1 2 3 4 5], {
        // A piece of the digits stays in the fastest cache while every level is made from it.
        for start in (0..words).step_by(256) {
            for (plane, level) in room.chunks_exact_mut(words).zip(first..) {
                select::<_, D>(simd, (digits, start), level, &mut plane[start..words.min(start + 256)]);
            }
        }
    }));
    Planes { bits: room, words, count }
}

/// The rows from word `start` on whose `D` digits are those of `level`.
#[inline(always)]
fn select<S: Simd, const D: usize>(
    simd: S,
    (digits, start): (Planes, usize),
    level: usize,
    plane: &mut [u64],
) {
    let (vectors, rest) = plane.as_chunks_mut::<LANES>();
    let (mut planes, mut flips) = ([&[][..]; D], [0; D]);
    for d in 0..D {
        planes[d] = &digits.plane(d)[start..].as_chunks::<LANES>().0[..vectors.len()];
        flips[d] = (level as u64 >> d & 1).wrapping_sub(1);
    }
    for at in 0..vectors.len() {
        let mut rows = u64x8::splat(simd, u64::MAX);
        for d in 0..D {
            rows &= u64x8::simd_from(simd, planes[d][at]) ^ flips[d];
        }
        vectors[at] = *rows;
    }
    for (word, at) in rest.iter_mut().zip(start + vectors.len() * LANES..) {
        *word = (0..D).fold(u64::MAX, |rows, d| rows & (digits.plane(d)[at] ^ flips[d]));
    }
}

/// Writes the level of each row from word `first` on.
pub(crate) fn decode(level: Level, digits: Planes, first: usize, levels: &mut [u32]) {
    dispatch!(level, simd => {
        for (part, levels) in levels.chunks_mut(16).enumerate() {
            let mut decoded = u32x16::splat(simd, 0);
            for digit in 0..digits.count {
                let bits = digits.plane(digit)[first + part / 4] >> (16 * (part % 4)) & 0xffff;
                decoded = mask32x16::from_bitmask(simd, bits).select(decoded | (1 << digit), decoded);
            }
            match levels.len() {
                16 => decoded.store_slice(levels),
                len => levels.copy_from_slice(&decoded.as_slice()[..len]),
            }
        }
    });
}
