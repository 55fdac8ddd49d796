//! Sums of n log2 n over count tables, in fixed point.
//!
//! Integers add exactly, so a sum does not depend on the order of the cells, the kernel or the
//! threads, and equal tables tie exactly.

use fearless_simd::{dispatch, i64x8, prelude::*, u64x8};

use super::{Lanes, Level};

/// Counts below this are looked up within registers.
const IN_REGISTERS: usize = 32;
const TABULATED: usize = 8192;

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

    #[inline(always)]
    fn of_lanes<S: Simd>(&self, simd: S, counts: u64x8<S>) -> i64x8<S> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512()
            && counts.simd_lt(IN_REGISTERS as u64).all_true()
        {
            return i64x8::simd_from(simd, permute(avx512, &self.table[..IN_REGISTERS], *counts));
        }
        let mut values = Lanes::default();
        for (value, &count) in values.iter_mut().zip(&*counts) {
            let tabulated = self.table.get(count as usize).copied();
            *value = tabulated.unwrap_or_else(|| self.compute(count as f64));
        }
        i64x8::simd_from(simd, values)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Looks up eight counts in a table of 32, which a gather does several times slower.
    #[inline(always)]
    fn permute(simd: Avx512, table: &[i64], counts: Lanes<u64>) -> Lanes<i64> {
        use std::arch::x86_64::*;
        let part = |k: usize| i64x8::from_slice(simd, &table[8 * k..][..8]).into();
        let counts = u64x8::simd_from(simd, counts).into();
        let low = _mm512_permutex2var_epi64(part(0), counts, part(1));
        let high = _mm512_permutex2var_epi64(part(2), counts, part(3));
        let is_high = _mm512_test_epi64_mask(counts, _mm512_set1_epi64(16));
        *i64x8::simd_from(simd, _mm512_mask_blend_epi64(is_high, low, high))
    }
);

/// Sums n log2 n over `counts`, laid out as strata of `width` rows of `levels` counts, and over
/// each stratum's column sums. `margin` sees those sums, with their stratum.
#[inline]
pub(crate) fn sums(
    level: Level,
    nlogn: &NLogN,
    counts: &[Lanes<u64>],
    (width, levels): (usize, usize),
    mut margin: impl FnMut(usize, Lanes<u64>),
) -> (Lanes<i64>, Lanes<i64>) {
    dispatch!(level, simd => {
        let (mut cells, mut margins) = (i64x8::splat(simd, 0), i64x8::splat(simd, 0));
        for (stratum, counts) in counts.chunks_exact(width * levels).enumerate() {
            for x in 0..levels {
                let mut total = u64x8::splat(simd, 0);
                for row in 0..width {
                    let count = u64x8::simd_from(simd, counts[row * levels + x]);
                    total += count;
                    cells += nlogn.of_lanes(simd, count);
                }
                margins += nlogn.of_lanes(simd, total);
                margin(stratum, *total);
            }
        }
        (*cells, *margins)
    })
}
