//! Packed points, which give all distances from a block of points at a time.

use super::Space;
use crate::error::ensure;
use crate::kernels::overlap::{Amount, BUNCH, PANEL, Packed, distances};
use crate::memory::Buffer;
use crate::{Context, Result, kernels};

/// Jobs of more nanoseconds than this on one thread, about an hour, are refused.
const LONGEST: f64 = 4e12;

/// The points of a [`Space`] as amounts, bits and lists. `Grid<i32>` rounds each value to 15 bits,
/// and knows how far off a distance can be; `Grid<f64>` does not round.
pub(crate) struct Grid<'a, T> {
    pub space: &'a Space<'a>,
    /// What a difference of 1 counts as.
    pub(super) unit: f64,
    pub(super) amounts: Buffer<[T; PANEL]>,
    pub(super) bits: Buffer<[u32; PANEL]>,
    pub(super) totals: Vec<[T; PANEL]>,
    /// The points and amounts of each rare track.
    pub(super) lists: Vec<Vec<(u32, T)>>,
    /// For each point, the lists that it is on and its amounts; empty if there are no lists.
    pub(super) listed: Vec<Vec<(usize, T)>>,
    /// The sum of each point's rounding errors.
    pub(super) errors: Vec<f64>,
    pub(super) worst_error: f64,
}

/// A block of queries, packed as the kernel wants them, and their distances.
struct Block<T> {
    amounts: Buffer<[T; BUNCH]>,
    bits: Buffer<[u32; BUNCH]>,
    totals: Buffer<[T; BUNCH]>,
    distances: Buffer<[T; PANEL]>,
}

impl<T: Amount> Grid<'_, T> {
    /// About how many nanoseconds the distances from one point take.
    pub fn cost(&self) -> usize {
        let bytes = size_of_val(&*self.amounts) + size_of_val(&*self.bits);
        bytes / 256 + self.space.len() / 8 + 500
    }

    /// Calls `visit` with each of `queries` and its distances to all points. Each block of queries
    /// adds to a result of its own, and those come back in order.
    pub fn visit<S: Default, R: Default + Send>(
        &self,
        queries: &[u32],
        context: &Context,
        visit: impl Fn(&mut S, &mut R, u32, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        // More queries share each fetch of the points, but their distances crowd the cache.
        let words = (self.amounts.len() + self.bits.len()) / self.totals.len();
        // Past a megabyte, so do the queries themselves.
        let fitting = (1 << 20) / (words * size_of::<T>()).max(1);
        let height = (words / 2).min(fitting).min(queries.len() / context.threads());
        let height = height.clamp(BUNCH, 4 * BUNCH);
        let blocks = queries.chunks(height / BUNCH * BUNCH);
        let scratch = || {
            let (amounts, bits, totals, distances) = Default::default();
            (Block { amounts, bits, totals, distances }, S::default())
        };
        context.map(queries.len() * self.cost(), blocks, scratch, |(block, scratch), queries| {
            let mut result = R::default();
            let all = self.measure(queries, block)?.chunks_mut(self.totals.len() * PANEL);
            for (&query, distances) in queries.iter().zip(all) {
                let distances = &mut distances[..self.space.len()];
                self.apply_lists(query, distances);
                context.check()?;
                visit(scratch, &mut result, query, distances)?;
            }
            Ok(result)
        })
    }

    fn measure<'b>(&self, queries: &[u32], block: &'b mut Block<T>) -> Result<&'b mut [T]> {
        let panels = self.totals.len();
        let rows = Packed { amounts: &self.amounts, bits: &self.bits, totals: &self.totals };
        let packed = Packed {
            amounts: bunched(rows.amounts, panels, queries, &mut block.amounts)?,
            bits: bunched(rows.bits, panels, queries, &mut block.bits)?,
            totals: bunched(rows.totals, panels, queries, &mut block.totals)?,
        };
        let out = block.distances.scratch(packed.totals.len() * BUNCH * panels)?;
        distances(kernels::level(), rows, packed, T::of(self.unit), out);
        Ok(out.as_flattened_mut())
    }

    fn apply_lists(&self, query: u32, distances: &mut [T]) {
        for &(list, own) in self.listed.get(query as usize).into_iter().flatten() {
            for &(point, amount) in &self.lists[list] {
                let smaller = if amount < own { amount } else { own };
                distances[point as usize] = distances[point as usize] - smaller - smaller;
            }
        }
    }
}

impl Grid<'_, i32> {
    /// How far apart two distances from `query` must be for their order to be sure; 0 if they are
    /// exact.
    pub(super) fn margin(&self, query: u32) -> i32 {
        // Below this the errors are those of floating point, which exact distances have too.
        if self.worst_error < 1e-12 * self.unit {
            return 0;
        }
        (2.0 * (self.errors[query as usize] + self.worst_error)) as i32 + 2
    }
}

impl Space<'_> {
    /// Refuses a job of this many nanoseconds if it would take hours.
    pub fn check_cost(&self, nanoseconds: f64) -> Result<()> {
        ensure!(
            nanoseconds <= LONGEST,
            "comparing pairs among {} rows of {} columns would take about {:.0} hours of processor \
             time; set n_samples, or lower it, to work from a sample of the rows",
            self.len(),
            self.columns.len(),
            nanoseconds / 3.6e12
        );
        Ok(())
    }
}

/// Copies the words of `queries` out of their panels. The last bunch is filled up with copies.
fn bunched<'b, W: bytemuck::Pod>(
    words: &[[W; PANEL]],
    panels: usize,
    queries: &[u32],
    buffer: &'b mut Buffer<[W; BUNCH]>,
) -> Result<&'b [[W; BUNCH]]> {
    let width = words.len() / panels;
    let out = buffer.scratch(queries.len().div_ceil(BUNCH) * width)?;
    for (bunch, out) in queries.chunks(BUNCH).zip(out.chunks_mut(width.max(1))) {
        let places: [usize; BUNCH] = std::array::from_fn(|k| {
            let query = bunch[k.min(bunch.len() - 1)] as usize;
            query / PANEL * width * PANEL + query % PANEL
        });
        let first = bunch[0] as usize;
        if first.is_multiple_of(BUNCH) && bunch.iter().copied().eq((bunch[0]..).take(BUNCH)) {
            let panel = out.iter_mut().zip(&words[first / PANEL * width..]);
            panel.for_each(|(out, word)| *out = word.as_chunks().0[first % PANEL / BUNCH]);
            continue;
        }
        for (word, out) in out.iter_mut().enumerate() {
            *out = places.map(|place| words.as_flattened()[place + word * PANEL]);
        }
    }
    Ok(out)
}
