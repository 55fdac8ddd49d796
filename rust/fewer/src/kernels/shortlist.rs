//! Finds the few smallest of many distances without sorting them.

use fearless_simd::{dispatch, i32x16, prelude::*};

use super::Level;

const WIDTH: usize = 16;

/// Replaces `found` by the distances, with their positions, up to at least the `k`-th smallest plus
/// `margin`. `i32::MAX` is never found.
pub(crate) fn smallest(
    level: Level,
    distances: &[i32],
    (k, margin): (usize, i32),
    minima: &mut Vec<i32>,
    found: &mut Vec<(i32, u32)>,
) {
    found.clear();
    let (vectors, rest) = distances.as_chunks::<WIDTH>();
    dispatch!(level, simd => {
        // The k-th smallest of the minima of separate groups is no less than the k-th of all.
        let groups = (3 * k).div_ceil(2 * WIDTH);
        let mut bound = i32::MAX;
        if vectors.len() >= groups {
            minima.clear();
            for part in vectors.chunks_exact(vectors.len() / groups) {
                let mut least = i32x16::splat(simd, i32::MAX);
                for &vector in part {
                    least = least.min(i32x16::simd_from(simd, vector));
                }
                minima.extend_from_slice(&*least);
            }
            bound = *minima.select_nth_unstable(k - 1).1;
        }
        let bound = bound.saturating_add(margin).min(i32::MAX - 1);
        // One branch for four vectors, since most hold nothing.
        for (part, start) in vectors.chunks(4).zip((0..).step_by(4 * WIDTH)) {
            let mut hits = 0;
            for (i, &vector) in part.iter().enumerate() {
                hits |= i32x16::simd_from(simd, vector).simd_le(bound).to_bitmask() << (WIDTH * i);
            }
            while hits != 0 {
                let position = start + hits.trailing_zeros();
                found.push((distances[position as usize], position));
                hits &= hits - 1;
            }
        }
        let rest = rest.iter().copied().zip((vectors.len() * WIDTH) as u32..);
        found.extend(rest.filter(|&(distance, _)| distance <= bound));
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn nothing_within_the_margin_of_the_kth_is_missed(
            distances in prop::collection::vec(0..300, 1..400), k in 1..40usize, margin in 0..5,
        ) {
            let mut sorted = distances.clone();
            sorted.sort_unstable();
            let bound = sorted[k.min(sorted.len()) - 1] + margin;
            let all = distances.iter().copied().zip(0..);
            let expected: Vec<_> = all.filter(|&(distance, _)| distance <= bound).collect();
            for (_, level) in crate::kernels::levels() {
                let mut found = Vec::new();
                smallest(level, &distances, (k, margin), &mut Vec::new(), &mut found);
                found.retain(|&(distance, _)| distance <= bound);
                prop_assert_eq!(&found, &expected);
            }
        }
    }
}
