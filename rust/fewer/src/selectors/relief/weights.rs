//! Which pairs of rows count towards Relief's scores, and by how much.

use super::{Cost, Labels};
use crate::kernels::diffs::Pair;
use crate::kernels::vector::sum_pairs;
use crate::neighbors::{Grid, Nearest, PairSums, Space};
use crate::{Context, Result};

/// ReliefF's and RReliefF's sums.
pub(super) fn nearest(
    space: &Space,
    labels: &Labels,
    (queries, cost): (&[u32], Cost),
    k: usize,
    context: &Context,
) -> Result<PairSums> {
    let grid = Grid::<i32>::new(space, context)?;
    space.check_cost(cost.of(queries.len(), grid.cost()))?;
    let neighbours = k.saturating_mul(labels.classes.len().max(1)).min(space.len());
    PairSums::check_room(neighbours * labels.n_sums(), context)?;
    let choose = |nearest: &mut Nearest, lists: &mut [Vec<Pair>], query, all: &mut [i32]| {
        all[query as usize] = i32::MAX;
        if labels.is_numeric() {
            nearest.search(&grid, (query, k), all, |point| point)?;
            nearest
                .shares()
                .for_each(|(point, share)| by_numbers(labels, [query, point], share, lists));
            return Ok(());
        }
        let own = &labels.classes[labels.of(query) as usize];
        for class in &labels.classes {
            nearest.search(&grid, (query, k), &all[class.clone()], |i| class.start as u32 + i)?;
            let prior = class.len() as f64 / (space.len() - own.len()) as f64;
            let weight = if class == own { -1.0 } else { prior };
            let pair = |(point, share)| Pair { rows: [query, point], weight: weight * share };
            lists[0].extend(nearest.shares().map(pair));
        }
        Ok(())
    };
    PairSums::gather(&grid, queries, (labels.n_sums(), 1), context, choose)
}

/// MultiSURF's sums. Its radius depends on every distance, so none may be rounded.
pub(super) fn near(
    space: &Space,
    labels: &Labels,
    (queries, cost): (&[u32], Cost),
    context: &Context,
) -> Result<PairSums> {
    let grid = Grid::<f64>::new(space, context)?;
    space.check_cost(cost.of(queries.len(), grid.cost()))?;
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
        let own = &labels.classes[labels.of(query) as usize];
        let is_hit = |point: u32| (point as usize).wrapping_sub(own.start) < own.len();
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
            lists[first_list(first)].extend(points.iter().map(pair));
            rest = later;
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

/// Adds a pair to the first list by how much its targets differ, and to the second in full.
fn by_numbers(labels: &Labels, rows: [u32; 2], share: f64, lists: &mut [Vec<Pair>]) {
    lists[0].push(Pair { rows, weight: share * (labels.of(rows[0]) - labels.of(rows[1])).abs() });
    lists[1].push(Pair { rows, weight: share });
}
