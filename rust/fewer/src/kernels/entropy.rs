//! Sums of n log2 n over count tables, in fixed point.
//!
//! Integers add exactly, so a sum does not depend on the order of the cells, the kernel or the
//! threads, and equal tables tie exactly.

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::{Lanes, Level};

/// Counts below this are looked up within registers.
const IN_REGISTERS: usize = 32;
const TABULATED: usize = 1 << 16;

/// n log2 n for counts that sum to a given total, scaled to fill 60 bits.
pub(crate) struct NLogN {
    scale: f64,
    table: Vec<i64>,
}

impl NLogN {
    pub fn new(total: f64) -> Self {
        let most = total.max(IN_REGISTERS as f64);
        let scale = 2f64.powi(60 - (most * most.log2()).log2().ceil() as i32);
        let mut this = Self { scale, table: Vec::new() };
        let len = (most as usize).min(TABULATED) + 1;
        this.table = (0..len).map(|count| this.compute(count as f64)).collect();
        this
    }

    fn compute(&self, count: f64) -> i64 {
        if count > 0.0 { self.fixed(count * count.log2()) } else { 0 }
    }

    /// For any count, whole or not.
    #[inline]
    pub fn of(&self, count: f64) -> i64 {
        let whole = count as i64;
        match self.table.get(whole as usize) {
            Some(&value) if whole as f64 == count => value,
            _ => self.compute(count),
        }
    }

    /// A number of bits in this fixed point.
    pub fn fixed(&self, bits: f64) -> i64 {
        (bits * self.scale) as i64
    }

    /// The inverse of [`NLogN::fixed`].
    pub fn bits(&self, fixed: i64) -> f64 {
        fixed as f64 / self.scale
    }

    /// The sum over `counts`, in each lane.
    pub fn sum(&self, level: Level, counts: &[Lanes<u64>]) -> Lanes<i64> {
        let of = |count: u64| {
            self.table.get(count as usize).copied().unwrap_or_else(|| self.of_large(count))
        };
        let mut sums = Lanes::<i64>::default();
        for counts in counts.chunks(64) {
            // Where one count is large many are, and the registers would not help.
            let is_small = counts[counts.len() / 2][0] < IN_REGISTERS as u64 / 2;
            let Some((wrapped, mut left)) =
                is_small.then(|| self.sum_wrapped(level, counts)).flatten()
            else {
                for counts in counts {
                    sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += of(count));
                }
                continue;
            };
            sums.iter_mut().zip(wrapped).for_each(|(sum, wrapped)| *sum += wrapped);
            while left != 0 {
                for (sum, &count) in sums.iter_mut().zip(&counts[left.trailing_zeros() as usize]) {
                    *sum += of(count) - self.table[count as usize % IN_REGISTERS];
                }
                left &= left - 1;
            }
        }
        sums
    }

    #[cold]
    fn of_large(&self, count: u64) -> i64 {
        self.compute(count as f64)
    }

    /// Where the CPU has a fast way: the sum over up to 64 `counts`, each taken modulo
    /// [`IN_REGISTERS`], and a bit for each in which that changed a lane.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn sum_wrapped(&self, level: Level, counts: &[Lanes<u64>]) -> Option<(Lanes<i64>, u64)> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = level.as_avx512() {
            return Some(permute(avx512, &self.table[..IN_REGISTERS], counts));
        }
        None
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Looks counts up in a table held in four registers, several times faster than a gather.
    fn permute(simd: Avx512, table: &[i64], counts: &[Lanes<u64>]) -> (Lanes<i64>, u64) {
        use std::arch::x86_64::*;
        let part = |k: usize| fearless_simd::i64x8::from_slice(simd, &table[8 * k..][..8]).into();
        let parts: [__m512i; 4] = [part(0), part(1), part(2), part(3)];
        let (mut sum, mut any) = (_mm512_setzero_si512(), _mm512_setzero_si512());
        let large = _mm512_set1_epi64(!31);
        for &counts in counts {
            let counts = u64x8::simd_from(simd, counts).into();
            let low = _mm512_permutex2var_epi64(parts[0], counts, parts[1]);
            let high = _mm512_permutex2var_epi64(parts[2], counts, parts[3]);
            let is_high = _mm512_test_epi64_mask(counts, _mm512_set1_epi64(16));
            sum = _mm512_add_epi64(sum, _mm512_mask_blend_epi64(is_high, low, high));
            any = _mm512_or_si512(any, counts);
        }
        let mut left = 0;
        if _mm512_test_epi64_mask(any, large) != 0 {
            for &counts in counts.iter().rev() {
                let is_large = _mm512_test_epi64_mask(u64x8::simd_from(simd, counts).into(), large);
                left = 2 * left + u64::from(is_large != 0);
            }
        }
        (*fearless_simd::i64x8::simd_from(simd, sum), left)
    }
);

/// Sums each stratum of `counts`, which has `width` rows of `levels` counts, into a row of `margins`.
pub(crate) fn margins(
    level: Level,
    counts: &[Lanes<u64>],
    (width, levels): (usize, usize),
    margins: &mut [Lanes<u64>],
) {
    dispatch!(level, simd => {
        for (counts, margins) in counts.chunks(width * levels).zip(margins.chunks_mut(levels)) {
            for (x, margin) in margins.iter_mut().enumerate() {
                let mut total = u64x8::splat(simd, 0);
                for row in 0..width {
                    total += u64x8::simd_from(simd, counts[row * levels + x]);
                }
                *margin = *total;
            }
        }
    });
}
