//! Each column's weighted differences, summed over pairs of points.

use super::{Grid, Space};
use crate::kernels::diffs::{MOST_GROUPS, Pair, weigh};
use crate::kernels::overlap::{Amount, BUNCH};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::{Buffer, room, zeros};
use crate::{Context, Result};

/// Several sums for each column, each over its own pairs, and always in the same order.
pub(crate) struct PairSums {
    /// The lists of pairs: one for each sum in each band.
    count: usize,
    n_sums: usize,
    /// The groups of columns in a panel.
    groups: usize,
    /// By panel, then list, then group.
    sums: Vec<Lanes<f64>>,
    /// The total weight of each list's pairs.
    weights: Vec<f64>,
}

impl PairSums {
    /// How many points make a band, and how many bands there are. Where each query has many pairs,
    /// it pays to list them by the band of their second point, which then stays in the cache.
    pub fn bands(space: &Space) -> (u32, usize) {
        let band =
            (4096 / space.columns.len().clamp(LANES, MOST_GROUPS * LANES)).max(space.len() / 32);
        (band as u32, space.len().div_ceil(band))
    }

    /// Fails unless the fewest queries that are visited at once can list this many pairs each.
    pub fn check_room(pairs: usize, context: &Context) -> Result<()> {
        // A list that grows takes up to twice its length.
        room::<Pair>(&[2 * BUNCH * context.threads(), pairs])
    }

    /// Makes `n_sums` sums over the pairs that `choose` adds to as many lists for each of `bands`,
    /// given each of `queries` and its distances. Only a bounded number of pairs is ever held.
    pub fn gather<T: Amount, S: Default>(
        grid: &Grid<T>,
        queries: &[u32],
        (n_sums, bands): (usize, usize),
        context: &Context,
        choose: impl Fn(&mut S, &mut [Vec<Pair>], u32, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let (space, count) = (grid.space, n_sums * bands);
        // A panel holds every point, so on long tables it is narrow.
        let groups = if space.len() <= 1 << 15 { MOST_GROUPS } else { 1 };
        let sums = zeros(space.columns.panels(groups * LANES).len() * count * groups)?;
        let mut this = Self { count, n_sums, groups, sums, weights: vec![0.0; count] };
        // Adding up pairs reads the table again, so a wide table holds more of them.
        let (n, least) = (space.len(), BUNCH * context.threads());
        let most = (n * space.columns.len()).clamp(1 << 15, (8 * n).max(1 << 18));
        let (mut pending, mut held, mut done, mut wave) = (Vec::new(), 0, 0, least);
        while done < queries.len() {
            context.report("finding neighbours", done, Some(queries.len()))?;
            let queries_now = &queries[done..queries.len().min(done + wave)];
            let found =
                grid.visit(queries_now, context, |scratch, lists: &mut Vec<_>, query, all| {
                    lists.resize(count, Vec::new());
                    choose(scratch, lists, query, all)
                })?;
            let pairs: usize = found.iter().flatten().map(Vec::len).sum();
            pending.extend(found);
            (held, done) = (held + pairs, done + queries_now.len());
            if 2 * held >= most || done == queries.len() {
                this.add(space, &pending, context)?;
                (pending, held) = (Vec::new(), 0);
            }
            wave = ((most - held) * wave / pairs.max(1)).min(16 * wave).max(least) / least * least;
        }
        Ok(this)
    }

    fn add(&mut self, space: &Space, blocks: &[Vec<Vec<Pair>>], context: &Context) -> Result<()> {
        let (columns, groups, count) = (&space.columns, self.groups, self.count);
        let lists =
            || (0..count).flat_map(|sum| blocks.iter().map(move |block| (sum, &block[sum])));
        let pairs: usize = lists().map(|(_, pairs)| pairs.len()).sum();
        let add_weights = |(): &mut (), (sum, total): (usize, &mut f64)| {
            let pairs = blocks.iter().flat_map(|block| &block[sum]);
            *total = pairs.fold(*total, |total, pair| total + pair.weight);
            Ok(())
        };
        context.for_each(pairs, self.weights.iter_mut().enumerate(), || (), add_weights)?;
        let (width, work) = (groups * LANES, (space.len() + pairs / 16) * columns.len());
        let Some(sparse) = space.sparse.as_ref().filter(|sparse| sparse.is_scarce) else {
            // Adjacent panels share cache lines and pages, so short ones go to one thread.
            let together = (4096 / space.len()).min(columns.len() / width / 16).max(1);
            let panels: Vec<_> = columns.panels(width).collect();
            let tasks =
                panels.chunks(together).zip(self.sums.chunks_mut(together * count * groups));
            return context.for_each(work, tasks, Buffer::default, |buffer, (panels, sums)| {
                for (panel, sums) in panels.iter().zip(sums.chunks_mut(count * groups)) {
                    let (tile, scales) = space.read(panel.clone(), buffer)?;
                    for (sum, pairs) in lists() {
                        weigh(kernels::level(), tile, scales, pairs, &mut sums[sum * groups..]);
                    }
                }
                Ok(())
            });
        };
        let panels = columns.panels(width).len().div_ceil(context.threads()).max(1);
        let tasks =
            columns.panels(panels * width).zip(self.sums.chunks_mut(panels * count * groups));
        context.for_each(
            work,
            tasks,
            || (),
            |(), (range, sums)| {
                let sums = sums.as_flattened_mut();
                for (sum, pairs) in lists() {
                    context.check()?;
                    for pair in pairs {
                        let rows = pair.rows.map(|point| space.rows[point as usize]);
                        sparse.diffs(columns, rows, &range, |j, diff| {
                            sums[place(j - range.start, sum, count, width)] += diff * pair.weight;
                        });
                    }
                }
                Ok(())
            },
        )
    }

    /// One of the sums of column `j`.
    pub fn get(&self, sum: usize, j: usize) -> f64 {
        let of = |list| self.sums.as_flattened()[place(j, list, self.count, self.groups * LANES)];
        (sum..self.count).step_by(self.n_sums).map(of).sum()
    }

    /// The total weight of a sum's pairs.
    pub fn weight(&self, sum: usize) -> f64 {
        self.weights[sum..].iter().step_by(self.n_sums).sum()
    }
}

/// Where a sum of column `j` is, among `count` sums in panels of `width`, a power of two.
fn place(j: usize, sum: usize, count: usize, width: usize) -> usize {
    let within = j & (width - 1);
    (j - within) * count + sum * width + within
}
