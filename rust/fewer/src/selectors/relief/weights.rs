//! Which pairs of rows count towards Relief's scores, and by how much.

use super::Labels;
use crate::kernels::diffs::Pair;
use crate::kernels::vector::sum_pairs;
use crate::neighbors::{Grid, Nearest, PairSums, Space};
use crate::{Context, Result};

/// ReliefF's and RReliefF's sums. `extra` is the cost in nanoseconds of all but the distances.
pub(super) fn nearest(
    space: &Space,
    labels: &Labels,
    (queries, extra): (&[u32], f64),
    k: usize,
    context: &Context,
) -> Result<PairSums> {
    let grid = Grid::<i32>::new(space, context)?;
    grid.check_cost(queries.len(), extra)?;
    let neighbours = k.saturating_mul(labels.classes.len().max(1)).min(space.len());
    PairSums::check_room(neighbours * labels.n_sums(), context)?;
    let choose = |scratch: &mut (Nearest, Vec<i32>), lists: &mut [_], query, all: &mut [i32]| {
        let (nearest, dealt) = scratch;
        all[query as usize] = i32::MAX;
        if labels.is_numeric() {
            nearest.search(&grid, (query, k), all, |point| point)?;
            nearest
                .shares()
                .for_each(|(point, share)| by_numbers(labels, [query, point], share, lists));
            return Ok(());
        }
        for (index, (deal, pairs)) in labels.deals.iter().zip(lists).enumerate() {
            if index > 0 {
                dealt.clear();
                dealt.extend(deal.points.iter().map(|&point| all[point as usize]));
            }
            let distances = if index == 0 { &*all } else { &dealt[..] };
            let own = &labels.classes[labels.of(deal, query) as usize];
            for class in &labels.classes {
                let points = &deal.points[class.clone()];
                nearest
                    .search(&grid, (query, k), &distances[class.clone()], |i| points[i as usize])?;
                let prior = class.len() as f64 / (space.len() - own.len()) as f64;
                let weight = if class == own { -1.0 } else { prior };
                let pair = |(point, share)| Pair { rows: [query, point], weight: weight * share };
                pairs.extend(nearest.shares().map(pair));
            }
        }
        Ok(())
    };
    PairSums::gather(&grid, queries, (labels.n_sums(), 1), context, choose)
}

/// MultiSURF's sums. Its radius depends on every distance, so none may be rounded.
pub(super) fn near(
    space: &Space,
    labels: &Labels,
    (queries, extra): (&[u32], f64),
    context: &Context,
) -> Result<PairSums> {
    let grid = Grid::<f64>::new(space, context)?;
    grid.check_cost(queries.len(), extra)?;
    let (band, bands) = PairSums::bands(space);
    let choose = |near: &mut Vec<u32>, lists: &mut [Vec<Pair>], query, all: &mut [f64]| {
        within_radius(query, all, near);
        let first_list = |point: u32| (point / band) as usize * labels.n_sums();
        if labels.is_numeric() {
            let share = 1.0 / near.len() as f64;
            for &point in &*near {
                by_numbers(labels, [query, point], share, &mut lists[first_list(point)..]);
            }
            return Ok(());
        }
        for (index, deal) in labels.deals.iter().enumerate() {
            let own = &labels.classes[labels.of(deal, query) as usize];
            let is_hit = |point: u32| {
                (deal.labels[point as usize] as usize).wrapping_sub(own.start) < own.len()
            };
            let hits = near.iter().filter(|&&point| is_hit(point)).count();
            let weights = [1.0 / (near.len() - hits) as f64, -1.0 / hits as f64];
            let pair = |&point: &u32| Pair {
                rows: [query, point],
                weight: weights[usize::from(is_hit(point))],
            };
            let mut rest = &near[..];
            while let Some(&first) = rest.first() {
                let end = (first / band + 1) * band;
                let (points, later) = rest.split_at(rest.partition_point(|&point| point < end));
                lists[first_list(first) + index].extend(points.iter().map(pair));
                rest = later;
            }
        }
        Ok(())
    };
    PairSums::gather(&grid, queries, (labels.n_sums(), bands), context, choose)
}

/// MultiSURF's radius. A distance that equals it but for rounding is not within it.
pub(super) fn radius(mean: f64, variance: f64) -> f64 {
    mean - variance.sqrt() / 2.0 - 1e-11 * (1.0 + mean)
}

/// Finds the other points that are nearer than the mean less half the standard deviation.
fn within_radius(query: u32, distances: &mut [f64], near: &mut Vec<u32>) {
    let others = (distances.len() - 1) as f64;
    distances[query as usize] = 0.0;
    let mean = sum_pairs(distances, distances, |distance, _| distance) / others;
    distances[query as usize] = mean;
    let squares = sum_pairs(distances, distances, |distance, _| (distance - mean).powi(2));
    let radius = radius(mean, squares / others);
    near.resize(distances.len(), 0);
    let mut count = 0;
    for (point, &distance) in (0..).zip(&*distances) {
        near[count] = point;
        count += usize::from(distance < radius);
    }
    near.truncate(count);
}

/// Adds a pair to each deal's list by how much its targets differ, and to the last list in full.
fn by_numbers(labels: &Labels, rows: [u32; 2], share: f64, lists: &mut [Vec<Pair>]) {
    let apart = |deal| (labels.of(deal, rows[0]) - labels.of(deal, rows[1])).abs();
    for (pairs, apart) in lists.iter_mut().zip(labels.deals.iter().map(apart).chain([1.0])) {
        pairs.push(Pair { rows, weight: share * apart });
    }
}
