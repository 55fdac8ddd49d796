//! Shuffles of the rows that move whole blocks.

use crate::measures::shuffles::permutation;
use crate::tally::scramble;

/// Blocks trade places only among this many of about their size.
const SIMILAR_BLOCKS: usize = 8;

/// For each position, the one that takes its place. `blocks` has the block of each position.
///
/// A block's positions keep their order, from a random start. Those that do not fit into the block
/// they move to fill the places that smaller blocks leave.
pub(super) fn of_blocks(blocks: &[u32], seed: u64) -> Vec<u32> {
    let mut members = vec![Vec::new(); blocks.iter().max().map_or(0, |&last| last as usize + 1)];
    blocks.iter().zip(0..).for_each(|(&block, position)| members[block as usize].push(position));
    members.retain(|block: &Vec<u32>| !block.is_empty());
    members.sort_by_key(|block| (block.len(), block[0]));

    let (mut donors, mut spare, mut unfilled) = (vec![0; blocks.len()], Vec::new(), Vec::new());
    let mut rest = &members[..];
    while !rest.is_empty() {
        let size = rest[SIMILAR_BLOCKS.min(rest.len()) - 1].len();
        let count = rest.partition_point(|block| block.len() <= size);
        let count = if rest.len() < count + SIMILAR_BLOCKS { rest.len() } else { count };
        let (similar, later) = rest.split_at(count);
        let seed = scramble(seed ^ scramble(later.len() as u64));
        for (own, k) in similar.iter().zip(permutation(count, seed)) {
            let mut donor = similar[k as usize].clone();
            let start = scramble(seed ^ u64::from(k)) as usize % donor.len();
            donor.rotate_left(start);
            own.iter().zip(&donor).for_each(|(&to, &from)| donors[to as usize] = from);
            spare.extend(donor.iter().skip(own.len()));
            unfilled.extend(own.iter().skip(donor.len()));
        }
        rest = later;
    }
    unfilled.into_iter().zip(spare).for_each(|(&to, from): (&u32, u32)| donors[to as usize] = from);
    donors
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_position_is_used_once(blocks in prop::collection::vec(0..40u32, 1..300), seed: u64) {
            let mut donors = of_blocks(&blocks, seed);
            donors.sort_unstable();
            prop_assert!(donors.into_iter().eq(0..blocks.len() as u32));
        }

        #[test]
        fn blocks_of_one_size_move_whole(count in 1..30u32, size in 1..6u32, seed: u64) {
            let blocks: Vec<u32> = (0..count * size).map(|position| position % count).collect();
            let donors = of_blocks(&blocks, seed);
            for (position, &donor) in donors.iter().enumerate() {
                prop_assert_eq!(donor % count, donors[position % count as usize] % count);
            }
        }
    }
}
