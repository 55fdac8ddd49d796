//! Relief's sums where a point stands for all the copies of a row, so that the time follows the
//! number of distinct rows. A pair of points weighs as much as all the pairs of their rows.

use std::ops::Range;

use super::weights::radius;
use super::{Cost, Labels};
use crate::kernels::diffs::Pair;
use crate::neighbors::{Grid, Nearest, PairSums, Space};
use crate::{Context, Result};

/// The labels of some rows, by point and ascending.
struct Members {
    starts: Vec<usize>,
    labels: Vec<u32>,
}

impl Members {
    /// `members` are points with a label each, in ascending order of the labels.
    fn new(n_points: usize, members: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; n_points + 1];
        members.clone().for_each(|(point, _)| starts[point as usize] += 1);
        (0..n_points).for_each(|point| starts[point + 1] += starts[point]);
        let mut labels = vec![0; starts[n_points]];
        for (point, label) in members.rev() {
            starts[point as usize] -= 1;
            labels[starts[point as usize]] = label;
        }
        Self { starts, labels }
    }

    fn of(&self, point: u32) -> &[u32] {
        &self.labels[self.starts[point as usize]..self.starts[point as usize + 1]]
    }

    fn count(&self, point: u32, class: &Range<usize>) -> usize {
        let below = |end| self.of(point).partition_point(|&label| (label as usize) < end);
        below(class.end) - below(class.start)
    }
}

pub(super) struct Merged<'a> {
    space: &'a Space<'a>,
    labels: &'a Labels,
    all: Members,
    /// The rows of the sample alone.
    asking: Members,
    /// The points that have rows of each class.
    holders: Vec<Vec<u32>>,
    /// The points that have rows in the sample.
    queries: Vec<u32>,
}

impl<'a> Merged<'a> {
    /// `points` has the point of each of the `labels`, and the ascending `sample` indexes it.
    pub fn new(space: &'a Space, labels: &'a Labels, points: &[u32], sample: &[u32]) -> Self {
        let member = |label: u32| (points[label as usize], label);
        let all = Members::new(space.len(), (0..points.len() as u32).map(member));
        let asking = Members::new(space.len(), sample.iter().copied().map(member));
        let mut holders = vec![Vec::new(); labels.classes.len()];
        for point in (0..space.len() as u32).filter(|_| !labels.is_numeric()) {
            labels.runs(all.of(point)).for_each(|(class, _)| holders[class].push(point));
        }
        let mut queries: Vec<u32> = (0..space.len() as u32).collect();
        queries.retain(|&point| !asking.of(point).is_empty());
        Self { space, labels, all, asking, holders, queries }
    }

    /// The rows at `point`, apart from one row at `query`.
    fn others(&self, query: u32, point: u32) -> usize {
        self.all.of(point).len() - usize::from(point == query)
    }

    /// As [`super::weights::nearest`].
    pub fn nearest(&self, k: usize, cost: Cost, context: &Context) -> Result<PairSums> {
        let (labels, grid) = (self.labels, Grid::<i32>::new(self.space, context)?);
        self.space.check_cost(cost.of(self.queries.len(), grid.cost()))?;
        let choose = |scratch: &mut (Nearest, Vec<i32>), lists: &mut [_], query, all: &mut [_]| {
            if labels.is_numeric() {
                let nearest = &mut scratch.0;
                nearest.rank(&grid, (query, k), all, |point| point)?;
                for (point, share) in nearest.shares_of_rows(k, |point| self.others(query, point)) {
                    self.by_numbers([query, point], share, lists);
                }
                return Ok(());
            }
            self.by_classes(&grid, (query, k), all, scratch, &mut lists[0])
        };
        PairSums::gather(&grid, &self.queries, (labels.n_sums(), 1), context, choose)
    }

    /// Adds the pairs of `query` with its `k` nearest rows of each class, given its distances to `all`.
    fn by_classes(
        &self,
        grid: &Grid<i32>,
        (query, k): (u32, usize),
        all: &[i32],
        (nearest, distances): &mut (Nearest, Vec<i32>),
        pairs: &mut Vec<Pair>,
    ) -> Result<()> {
        let (labels, n_rows) = (self.labels, self.labels.len());
        // A row weighs each other class by its size over that of all the other classes.
        let odds = |class: usize| 1.0 / (n_rows - labels.classes[class].len()) as f64;
        let asking = labels.runs(self.asking.of(query));
        let asking: Vec<_> = asking.map(|(own, rows)| (own, rows as f64)).collect();
        for (index, (class, points)) in labels.classes.iter().zip(&self.holders).enumerate() {
            distances.clear();
            distances.extend(points.iter().map(|&point| all[point as usize]));
            nearest.rank(grid, (query, k), distances, |i| points[i as usize])?;
            let (mut as_hits, mut as_misses) = (0.0, 0.0);
            for &(own, rows) in &asking {
                if own == index { as_hits -= rows } else { as_misses += rows * odds(own) }
            }
            let roles = [(true, as_hits), (false, as_misses * class.len() as f64)];
            for (is_own, weight) in roles.into_iter().filter(|role| role.1 != 0.0) {
                let count =
                    |point| self.all.count(point, class) - usize::from(is_own && point == query);
                pairs.extend(nearest.shares_of_rows(k, count).map(|(point, share)| Pair {
                    rows: [query, point],
                    weight: weight * share * count(point) as f64,
                }));
            }
        }
        Ok(())
    }

    /// As [`super::weights::near`].
    pub fn near(&self, cost: Cost, context: &Context) -> Result<PairSums> {
        let (labels, grid) = (self.labels, Grid::<f64>::new(self.space, context)?);
        self.space.check_cost(cost.of(self.queries.len(), grid.cost()))?;
        let choose = |(): &mut (), lists: &mut [Vec<Pair>], query, all: &mut [f64]| {
            let others = |point| self.others(query, point) as f64;
            let mean_of = |term: &dyn Fn(f64) -> f64| {
                let terms = (0..).zip(&*all).map(|(point, &apart)| others(point) * term(apart));
                terms.sum::<f64>() / (labels.len() - 1) as f64
            };
            let mean = mean_of(&|distance| distance);
            let radius = radius(mean, mean_of(&|distance| (distance - mean).powi(2)));
            let is_near = |&point: &u32| all[point as usize] < radius && others(point) > 0.0;
            let near: Vec<u32> = (0..all.len() as u32).filter(is_near).collect();
            let total: f64 = near.iter().map(|&point| others(point)).sum();
            if labels.is_numeric() {
                near.iter().for_each(|&point| self.by_numbers([query, point], 1.0 / total, lists));
                return Ok(());
            }
            let pairs = &mut lists[0];
            let start = pairs.len();
            pairs.extend(near.iter().map(|&point| Pair { rows: [query, point], weight: 0.0 }));
            for (own, rows) in labels.runs(self.asking.of(query)) {
                let class = &labels.classes[own];
                let hits = |point| self.all.count(point, class) - usize::from(point == query);
                let hits: Vec<f64> = near.iter().map(|&point| hits(point) as f64).collect();
                let all_hits: f64 = hits.iter().sum();
                let [miss, hit] = [total - all_hits, all_hits].map(|n| rows as f64 / n.max(1.0));
                for (pair, hits) in pairs[start..].iter_mut().zip(hits) {
                    pair.weight += (others(pair.rows[1]) - hits) * miss - hits * hit;
                }
            }
            Ok(())
        };
        PairSums::gather(&grid, &self.queries, (labels.n_sums(), 1), context, choose)
    }

    /// Adds a pair to the first list by how much its rows' targets differ, and to the second in
    /// full. Each pair of rows has this `share`.
    fn by_numbers(&self, rows: [u32; 2], share: f64, lists: &mut [Vec<Pair>]) {
        let (asking, others) = (self.asking.of(rows[0]), self.others(rows[0], rows[1]));
        lists[0]
            .push(Pair { rows, weight: share * self.labels.apart(asking, self.all.of(rows[1])) });
        lists[1].push(Pair { rows, weight: share * (asking.len() * others) as f64 });
    }
}
