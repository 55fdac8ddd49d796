//! The inner loops: the only SIMD and the only `unsafe` in the crate.
//!
//! Each kernel is written once over [`fearless_simd`]'s vectors, compiled for every instruction
//! set, and chosen at run time. It takes the [`Level`] to run at, so that tests can try them all.

pub(crate) mod convert;
pub(crate) mod diffs;
mod elementary;
pub(crate) mod entropy;
pub(crate) mod hypergeometric;
pub(crate) mod logit;
pub(crate) mod moments;
pub(crate) mod nearest;
pub(crate) mod outputs;
pub(crate) mod overlap;
pub(crate) mod planes;
pub(crate) mod popcount;
pub(crate) mod products;
pub(crate) mod range;
mod rows;
pub(crate) mod shortlist;
pub(crate) mod similarity;
pub(crate) mod sort;
#[cfg(test)]
mod tests;
pub(crate) mod vector;

use std::sync::OnceLock;

pub(crate) use fearless_simd::Level;
pub(crate) use rows::{Rows, Values};

/// Columns that a vertical kernel handles at once: one cache line of `f64`.
pub(crate) const LANES: usize = 8;

/// One value for each of [`LANES`] columns.
pub(crate) type Lanes<T> = [T; LANES];

/// Splits `0..len` into the fewest ranges of at most `most`, of nearly equal lengths.
#[inline(always)]
fn pieces(len: usize, most: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let step = len.div_ceil(len.div_ceil(most).max(1)).max(1);
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

/// Evaluates `$body` with the constant `$name` equal to `$value`, one of the listed numbers, so
/// that a kernel's accumulators are an array of known length and stay in registers.
macro_rules! with_const {
    ($name:ident = $value:expr, in [$($number:literal)*], $body:expr) => {
        match $value {
            $($number => {
                const $name: usize = $number;
                $body
            })*
            other => unreachable!("no kernel for a tile of {other}"),
        }
    };
}
use with_const;

/// The instruction sets that this CPU has, best first.
pub(crate) fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("portable", Some(best.as_sse4_2().map_or(best, Level::Sse4_2))),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("portable", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

fn chosen() -> (&'static str, Level) {
    static CHOSEN: OnceLock<(&str, Level)> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let cap = std::env::var("FEWER_SIMD").unwrap_or_default();
        let levels = levels();
        *levels.iter().find(|(name, _)| cap.eq_ignore_ascii_case(name)).unwrap_or(&levels[0])
    })
}

/// The level that kernels run at.
pub(crate) fn level() -> Level {
    chosen().1
}

/// The kernels in use: `"avx512"`, `"avx2"` or `"portable"` (128-bit vectors: NEON or SSE).
///
/// They are the best that the CPU has, unless the environment variable `FEWER_SIMD` names a lower
/// level when the process first uses them.
pub fn simd_level() -> &'static str {
    chosen().0
}

/// Asks for the cache line of `value` ahead of its use. Any address will do.
#[inline(always)]
pub(crate) fn prefetch<T>(value: *const T) {
    fetch::<3>(value.cast());
}

/// As [`prefetch`], into the second-level cache, which can wait for many more lines at once.
#[inline(always)]
fn prefetch_far<T>(value: *const T) {
    fetch::<2>(value.cast());
}

#[inline(always)]
fn fetch<const LOCALITY: i32>(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 CPU has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<LOCALITY>(address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
