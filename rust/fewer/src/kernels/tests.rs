//! Every kernel at every level that this CPU has, against the naive loop.

use ndarray::{Array2, ShapeBuilder};
use proptest::prelude::*;

use super::planes::Planes;
use super::popcount::{Stretch, Tally};
use super::*;

fn each_level() -> impl Iterator<Item = Level> {
    levels().into_iter().map(|(_, level)| level)
}

fn value() -> impl Strategy<Value = f64> {
    prop_oneof![4 => -1e3..1e3, 4 => (-3..4).prop_map(f64::from), 1 => Just(f64::NAN)]
}

fn tile(rows: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Lanes<f64>>> {
    prop::collection::vec(prop::array::uniform8(value()), rows)
}

fn starts(tile: &[Lanes<f64>]) -> Vec<usize> {
    (0..tile.len()).map(|row| row * LANES).collect()
}

fn present(tile: &[Lanes<f64>], lane: usize) -> Vec<f64> {
    tile.iter().map(|row| row[lane]).filter(|value| !value.is_nan()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn sorting_orders_every_lane(tile in prop_oneof![tile(0..40), tile(500..2200)]) {
        for level in each_level() {
            let mut sorted = tile.clone();
            sort::sort_lanes(level, &mut sorted);
            for lane in 0..LANES {
                let mut expected = present(&tile, lane);
                expected.sort_by(f64::total_cmp);
                expected.resize(tile.len(), f64::INFINITY);
                prop_assert_eq!(present(&sorted, lane), expected);
            }
        }
    }

    #[test]
    fn ranges_skip_and_count_gaps(tile in tile(0..12)) {
        for level in each_level() {
            let mut ranges = [range::Ranges::EMPTY];
            range::widen(level, Rows::of_tile(&tile, &starts(&tile)), &mut ranges);
            for lane in 0..LANES {
                let values = present(&tile, lane);
                prop_assert_eq!(ranges[0].min[lane], values.iter().copied().fold(f64::INFINITY, f64::min));
                prop_assert_eq!(ranges[0].max[lane], values.iter().copied().fold(f64::NEG_INFINITY, f64::max));
                prop_assert_eq!(ranges[0].gaps[lane] as usize, tile.len() - values.len());
                prop_assert_eq!(ranges[0].fraction[lane] == 0.0, values.iter().all(|v| v.fract() == 0.0));
            }
        }
    }

    #[test]
    fn moments_over_several_tiles_equal_two_plain_passes(tile in tile(8..60), split in 1..8usize) {
        let weights: Vec<f64> = (0..tile.len()).map(|row| (1 + row % 3) as f64).collect();
        let y: Vec<f64> = (0..tile.len()).map(|row| (row * row % 7) as f64).collect();
        for level in each_level() {
            let (mut running, starts) = ([moments::Running::new([1.0; LANES])], starts(&tile));
            for part in [0..split, split..tile.len()] {
                let rows = Rows::of_tile(&tile, &starts[part.clone()]);
                moments::accumulate(level, rows, &weights[part.clone()], &y[part], &mut running);
            }
            for lane in 0..LANES {
                let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
                    let rows = (0..tile.len()).filter(|&row| !tile[row][lane].is_nan());
                    rows.map(|row| weights[row] * term(tile[row][lane], y[row])).sum()
                };
                let weight = sum(&|_, _| 1.0);
                let (mean, mean_y) = (sum(&|x, _| x) / weight, sum(&|_, y| y) / weight);
                let [got] = running;
                prop_assert!((got.origin[lane] + got.mean[lane] - mean).abs() < 1e-9);
                prop_assert!((got.squares[lane] - sum(&|x, _| (x - mean).powi(2))).abs() < 1e-5);
                prop_assert!((got.products[lane] - sum(&|x, y| (x - mean) * (y - mean_y))).abs() < 1e-7);
            }
        }
    }

    #[test]
    fn products_with_pivots_equal_the_plain_sums(tile in tile(1..40), bundles in 1..7usize) {
        let width = bundles * products::BUNDLE;
        let pivots: Vec<f64> = (0..tile.len() * width).map(|i| (i as f64).sin()).collect();
        let columns: Lanes<Vec<f32>> = std::array::from_fn(|lane| tile.iter().map(|row| row[lane] as f32).collect());
        let starts: Vec<usize> = (0..tile.len()).collect();
        let rows = Rows { values: Values::ColumnsF32(columns.each_ref().map(Vec::as_slice)), starts: &starts, ahead: &starts };
        for level in each_level() {
            let mut sums = vec![[1.0; LANES]; width];
            products::accumulate(level, rows, &pivots, &[[[2.0; LANES], [3.0; LANES], [0.5; LANES]]], &mut sums);
            for (k, lane) in (0..width * LANES).map(|at| (at / LANES, at % LANES)) {
                let terms = columns[lane].iter().zip(pivots.chunks(width)).map(|(&x, row)| (2.0 * f64::from(x) - 3.5) * row[k]);
                prop_assert!((sums[k][lane] - 1.0 - terms.filter(|term| !term.is_nan()).sum::<f64>()).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn encoding_gives_the_digits_of_each_rows_level(tile in tile(1..65), n_cuts in 0..31usize) {
        let cut = |k: usize| std::array::from_fn(|lane| (k * lane) as f64 - 20.0 + k as f64 / 2.0);
        let cuts: Vec<Lanes<f64>> = (0..n_cuts).map(cut).collect();
        for level in each_level() {
            let (mut out, starts) = ([[[9; LANES]; planes::DIGITS]], starts(&tile));
            let group = [planes::Cuts { cuts: cuts.clone(), gap_levels: Some([n_cuts as u64 + 1; LANES]) }];
            for (k, starts) in starts.chunks(21).enumerate() {
                let rows = Rows::of_tile(&tile, starts);
                planes::encode(level, rows, 21 * k, &group, &mut out);
            }
            let [digits] = out;
            for (row, values) in tile.iter().enumerate() {
                for (lane, value) in values.iter().enumerate() {
                    let exceeded = cuts.iter().filter(|cut| *value > cut[lane]).count();
                    let encoded: u64 = digits.iter().zip(0..).map(|(word, digit)| (word[lane] >> row & 1) << digit).sum();
                    prop_assert_eq!(encoded as usize, if value.is_nan() { n_cuts + 1 } else { exceeded });
                }
            }
        }
    }

    #[test]
    fn digits_split_and_decode_into_levels(codes in prop::collection::vec(0..32u32, 1..1300), n_levels in 1..33usize) {
        let codes: Vec<u32> = codes.iter().map(|code| code % n_levels as u32).collect();
        let (words, count) = (codes.len().div_ceil(64), planes::n_digits(n_levels));
        let mut bits = vec![0; count * words];
        for (row, &code) in codes.iter().enumerate() {
            (0..count).for_each(|digit| bits[digit * words + row / 64] |= u64::from(code >> digit & 1) << (row % 64));
        }
        for level in each_level() {
            let (digits, mut decoded) = (Planes { bits: &bits, words, count }, vec![99; codes.len()]);
            planes::decode(level, digits, 0, &mut decoded);
            prop_assert_eq!(&decoded, &codes);
            let mut room = vec![7; n_levels * words];
            let levels = planes::split(level, digits, 0, &mut room);
            for (row, &code) in codes.iter().enumerate() {
                let holds = |&level: &usize| levels.plane(level)[row / 64] >> (row % 64) & 1 == 1;
                prop_assert!((0..n_levels).filter(holds).eq([code as usize]));
            }
        }
    }

    #[test]
    fn both_ways_of_counting_equal_plain_popcounts(
        planes in prop::array::uniform8(0..14usize),
        (count, words) in (1..13usize, prop_oneof![Just(16usize), Just(40), 2..12usize]),
        pool in prop::collection::vec(any::<u64>(), 1400),
    ) {
        let pivot = Planes { bits: &pool[900..][..count * words], words, count };
        let columns: Lanes<&[u64]> = std::array::from_fn(|lane| &pool[41 * lane..][..planes[lane] * words]);
        let split = if words > 12 { LANES } else { 1 };
        let stretches = [Stretch { words: 0..split, class: 1 }, Stretch { words: split..words, class: 0 }];
        let levels = 14;
        let mut expected = vec![[0; LANES]; count * 2 * levels];
        for (lane, bits) in columns.iter().enumerate() {
            for (at, word) in bits.iter().enumerate() {
                let class = usize::from(at % words < split);
                for b in 0..count {
                    let common = (word & pivot.plane(b)[at % words]).count_ones();
                    expected[(2 * b + class) * levels + at / words + 1][lane] += u64::from(common);
                }
            }
        }
        for level in each_level() {
            let (mut counts, mut interleaved) = (expected.clone(), vec![[7; LANES]; 13 * words]);
            popcount::interleave(level, &columns, &mut interleaved);
            let mut tally = Tally::new(level, &mut counts, 2, levels);
            popcount::across_columns(level, (&interleaved, &columns), pivot, &stretches, &mut tally);
            prop_assert_eq!(&counts, &expected);
            if words > 12 {
                let mut tally = Tally::new(level, &mut counts, 2, levels);
                for (lane, bits) in columns.into_iter().enumerate() {
                    let column = Planes { bits, words, count: planes[lane] };
                    popcount::along_rows(level, (popcount::Levels::Planes(column), bits), pivot, &stretches, (&mut tally, lane));
                }
                prop_assert_eq!(&counts, &expected);
            }
        }
    }

    #[test]
    fn three_digits_count_as_their_levels_do(count in 1..10usize, pool in prop::collection::vec(any::<u64>(), 12 * 16)) {
        let (digits, pivot) = (Planes { bits: &pool, words: 16, count: 3 }, Planes { bits: &pool[48..], words: 16, count });
        for level in each_level() {
            let mut room = [0; 7 * 16];
            let columns = [popcount::Levels::Digits(digits), popcount::Levels::Planes(planes::split(level, digits, 1, &mut room))];
            let mut counts = vec![[0; LANES]; 8 * count];
            let mut tally = Tally::new(level, &mut counts, 1, 8);
            for (lane, column) in columns.into_iter().enumerate() {
                popcount::along_rows(level, (column, &[]), pivot, &[Stretch { words: 0..16, class: 0 }], (&mut tally, lane));
            }
            prop_assert!(counts[1][0] > 0 && counts.iter().all(|count| count[0] == count[1]));
        }
    }

    #[test]
    fn sums_of_n_log_n_equal_logarithms(
        counts in prop::collection::vec(prop::array::uniform8(prop_oneof![60 => 0..20u64, 1 => 0..20_000u64]), 1..150),
    ) {
        let nlogn = entropy::NLogN::new(3e6);
        for level in each_level() {
            for (lane, sum) in nlogn.sum(level, &counts).into_iter().enumerate() {
                let terms = counts.iter().map(|count| count[lane] as f64).map(|n| n * n.max(1.0).log2());
                prop_assert!((nlogn.bits(sum) - terms.sum::<f64>()).abs() < 1e-7);
            }
        }
    }

    #[test]
    fn gathering_reads_any_rows_in_either_order(rows in prop::collection::vec(0..50u32, 1..70), width in 8..30usize, fortran: bool) {
        let matrix = Array2::from_shape_fn((50, width).set_f(fortran), |(i, j)| (100 * i + j) as i16);
        let expected: Vec<f64> = rows.iter().flat_map(|&row| (0..width).map(move |j| f64::from(100 * row) + j as f64)).collect();
        for level in each_level() {
            let mut tile = vec![0.0; rows.len() * width];
            convert::gather(level, matrix.view(), f64::from, &rows, &mut tile, width);
            prop_assert_eq!(&tile, &expected);
            let extremes = (0..width).map(|j| (j as f64, 4900.0 + j as f64)).collect();
            prop_assert_eq!(range::extremes(level, matrix.view()), Some(extremes));
            if fortran {
                tile.chunks_mut(width).for_each(|row| row[..LANES].fill(0.0));
                let columns = std::array::from_fn(|j| matrix.column(j).to_slice().unwrap());
                convert::gather_lanes(level, columns, f64::from, &rows, &mut tile, width);
                prop_assert_eq!(&tile, &expected);
            }
        }
    }
}
