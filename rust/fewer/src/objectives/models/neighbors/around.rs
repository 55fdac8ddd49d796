//! The moves of one column around a parent, which share the distances under it.

use std::array::from_fn;

use super::{Folded, Scaled};
use crate::Result;
use crate::kernels::nearest::{LEAF, QUERIES, Scratch, Training, nearest};
use crate::kernels::{LANES, Lanes, level};
use crate::memory::{Buffer, zeros};
use crate::objectives::models::judge::Judge;

/// Test rows in a thread's portion.
const ROWS: usize = 16;

/// What a [`Training`] borrows.
struct Layout {
    rows: Vec<u32>,
    slots: Vec<u32>,
    parent: Buffer<Lanes<f64>>,
    boxes: Vec<[Lanes<f64>; 2]>,
    candidates: Buffer<Lanes<f64>>,
}

impl Folded<'_> {
    /// The scores of `parent` with each candidate joined or left; without any, that of `parent`.
    pub(super) fn around(
        &self,
        parent: &[usize],
        candidates: &[usize],
        leaving: bool,
    ) -> Result<Vec<f64>> {
        let (task, n, k) = (self.task, self.train.len(), self.model.count);
        let (test, n_outputs) = (&task.design.parts[self.fold].test, task.design.n_outputs());
        let (n_scores, vectors) =
            (candidates.len().max(1), candidates.len().div_ceil(LANES).max(1));
        let shared: Vec<_> = parent.iter().map(|&column| self.scaled(column)).collect();
        // Spare lanes repeat a candidate, so that they never widen the search.
        let lanes = candidates.iter().chain(candidates.last().into_iter().cycle());
        let lanes: Vec<_> =
            lanes.take(vectors * LANES).map(|&column| self.scaled(column)).collect();
        let layout = self.lay_out(&shared, &lanes)?;
        let training = Training {
            rows: &layout.rows,
            slots: &layout.slots,
            parent: &layout.parent,
            boxes: &layout.boxes,
            candidates: &layout.candidates,
            leaving,
            manhattan: self.model.manhattan,
            n_neighbors: k,
        };
        // Test rows that are near each other visit the same training rows, which stay in the cache.
        let order = by_nearness(test.len(), |i| test.start + i, &shared, QUERIES, n);

        // For each portion of test rows: by candidate, by output, by row.
        let vote = |scratch: &mut Scratch, portion: &[u32]| {
            let mut votes = zeros(n_scores * n_outputs * ROWS)?;
            let mut found = zeros::<Lanes<f64>>(QUERIES * vectors * k)?;
            let mut own = vec![[0.0; LANES]; QUERIES * vectors];
            for (first, rows) in (0..).step_by(QUERIES).zip(portion.as_chunks::<QUERIES>().0) {
                let places = rows.map(|row| test.start + row as usize);
                let queries: Vec<_> =
                    shared.iter().map(|column| places.map(|at| column.at(at))).collect();
                for (own, at) in own.chunks_mut(vectors).zip(places) {
                    let values = own.as_flattened_mut().iter_mut();
                    values.zip(&lanes).for_each(|(value, column)| *value = column.at(at));
                }
                nearest(level(), training, &queries, &own, &mut found, scratch);
                for (q, found) in found.chunks(vectors * k).enumerate() {
                    for (i, votes) in votes.chunks_mut(n_outputs * ROWS).enumerate() {
                        let keys = found[i / LANES * k..][..k].iter().map(|keys| keys[i % LANES]);
                        self.vote(keys, &mut votes[first + q..], ROWS);
                    }
                }
            }
            Ok(votes)
        };
        let work = test.len() * (n * (parent.len() + 4 * vectors) / 20 + 100 * n_scores);
        let votes = task.context.map(work, order.chunks(ROWS), Scratch::default, vote)?;

        let score = |judge: &mut Judge, i: usize| {
            judge.score(task, self.fold, |outputs| {
                for (c, outputs) in outputs.chunks_mut(test.len()).enumerate() {
                    for (rows, votes) in order.chunks(ROWS).zip(&votes) {
                        let votes = rows.iter().zip(&votes[(i * n_outputs + c) * ROWS..]);
                        votes.for_each(|(&row, &vote)| outputs[row as usize] = vote);
                    }
                }
                Ok(())
            })?;
            Ok(judge.scores.remove(0))
        };
        task.context.map(n_scores * n_outputs * test.len(), 0..n_scores, Judge::default, score)
    }

    fn lay_out(&self, shared: &[Scaled], lanes: &[Scaled]) -> Result<Layout> {
        let (context, n, width) = (self.task.context, self.train.len(), shared.len());
        let mut rows = by_nearness(n, |row| self.train[row] as usize, shared, LEAF, n);
        let mut slots = zeros(n)?;
        rows.iter().zip(0..).for_each(|(&row, slot)| slots[row as usize] = slot);
        rows.resize(n.next_multiple_of(LANES), rows[n - 1]);
        let places: Vec<usize> =
            rows.iter().map(|&row| self.train[row as usize] as usize).collect();

        let mut parent = Buffer::<Lanes<f64>>::zeros(rows.len() / LANES * width)?;
        let leaves = parent.chunks_mut(LEAF / LANES * width).zip(places.chunks(LEAF));
        let fill_leaf = |(): &mut (), (leaf, places): (&mut [Lanes<f64>], &[usize])| {
            let mut ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; width];
            for (block, places) in leaf.chunks_mut(width).zip(places.as_chunks().0) {
                for ((values, column), range) in block.iter_mut().zip(shared).zip(&mut ranges) {
                    *values = places.map(|at| column.at(at));
                    let widen = |[a, b]: [f64; 2], &x: &f64| {
                        [if x < a { x } else { a }, if x > b { x } else { b }]
                    };
                    *range = values.iter().fold(*range, widen);
                }
            }
            Ok(ranges)
        };
        let ranges = context.map(2 * n * width, leaves, || (), fill_leaf)?;
        let boxes = ranges.chunks(LANES).flat_map(|leaves| {
            let side = |j: usize, end: usize| from_fn(|i| leaves[i % leaves.len()][j][end]);
            (0..width).map(move |j| [side(j, 0), side(j, 1)])
        });

        let mut candidates = Buffer::<Lanes<f64>>::zeros(lanes.len().div_ceil(LANES).max(1) * n)?;
        let vectors = candidates.chunks_mut(n).zip(lanes.as_chunks::<LANES>().0);
        let fill_vector = |(): &mut (), (slots, lanes): (&mut [Lanes<f64>], &Lanes<Scaled>)| {
            for (slot, &at) in slots.iter_mut().zip(&places) {
                *slot = from_fn(|lane| lanes[lane].at(at));
            }
            Ok(())
        };
        context.for_each(2 * n * lanes.len(), vectors, || (), fill_vector)?;
        Ok(Layout { rows, slots, parent, boxes: boxes.collect(), candidates })
    }
}

/// The rows `0..count` in the order of a k-d tree with leaves of `leaf` rows. Where a search would
/// visit all `n_training` rows anyway, they stay as they are.
fn by_nearness(
    count: usize,
    place: impl Fn(usize) -> usize,
    columns: &[Scaled],
    leaf: usize,
    n_training: usize,
) -> Vec<u32> {
    let mut rows: Vec<(f64, u32)> = (0..count as u32).map(|row| (0.0, row)).collect();
    let mut open = if n_training > LANES * LEAF { vec![&mut rows[..]] } else { Vec::new() };
    while let Some(part) = open.pop() {
        let width = |column: &Scaled| {
            let sample = part.iter().step_by(part.len().div_ceil(32));
            let values = sample.map(|&(_, row)| column.at(place(row as usize)));
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let widths = columns.iter().map(|column| (width(column), column));
        let Some((_, widest)) = widths.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        part.iter_mut().for_each(|(value, row)| *value = widest.at(place(*row as usize)));
        let half = (part.len() / 2).next_multiple_of(leaf).min(part.len() - 1);
        part.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let (low, high) = part.split_at_mut(half);
        open.extend([low, high].into_iter().filter(|part| part.len() > leaf));
    }
    rows.into_iter().map(|(_, row)| row).collect()
}
