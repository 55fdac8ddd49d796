//! The k nearest points, exactly, from rounded distances.

use super::Grid;
use super::space::Ruler;
use crate::kernels::shortlist::smallest;
use crate::{Result, kernels};

/// Distances this close, relative to 1 more than their size, are equal.
const TIE: f64 = 1e-12;

/// The outcome of a search, and its scratch space.
#[derive(Default)]
pub(crate) struct Nearest {
    /// Points that fill a place each.
    pub sure: Vec<u32>,
    /// The points at the k-th distance, where they are more than the places left.
    pub tied: Vec<u32>,
    /// The places that the tied points share.
    pub places: usize,
    pub ruler: Ruler,
    minima: Vec<i32>,
    found: Vec<(i32, u32)>,
    exact: Vec<(f64, u32)>,
}

impl Nearest {
    /// Finds the `k` nearest to `query`, or as many as there are. `distances[i]` is the grid's
    /// distance to `point(i)`, or `i32::MAX` to leave it out.
    pub fn search(
        &mut self,
        grid: &Grid<i32>,
        (query, k): (u32, usize),
        distances: &[i32],
        point: impl Fn(u32) -> u32,
    ) -> Result<()> {
        let (margin, k) = (grid.margin(query), k.min(distances.len()));
        smallest(kernels::level(), distances, (k, margin), &mut self.minima, &mut self.found);
        self.sure.clear();
        self.tied.clear();
        self.places = k.min(self.found.len());
        if self.places == 0 {
            return Ok(());
        }
        self.minima.clear();
        self.minima.extend(self.found.iter().map(|&(distance, _)| distance));
        let kth = *self.minima.select_nth_unstable(self.places - 1).1;
        for &(distance, i) in &self.found {
            if distance - kth <= margin {
                if kth - distance > margin { &mut self.sure } else { &mut self.tied }
                    .push(point(i));
            }
        }
        let k = self.places;
        if margin > 0 && self.sure.len() + self.tied.len() > k {
            self.decide(grid, query, k - self.sure.len())?;
        }
        if self.sure.len() + self.tied.len() == k {
            self.sure.append(&mut self.tied);
        }
        self.places = k - self.sure.len();
        Ok(())
    }

    /// Fills `places` from the points in doubt, by their exact distances.
    fn decide(&mut self, grid: &Grid<i32>, query: u32, places: usize) -> Result<()> {
        self.measure_tied(grid, query)?;
        let kth = self.exact.select_nth_unstable_by(places - 1, |a, b| a.0.total_cmp(&b.0)).1.0;
        let tie = TIE * (1.0 + kth);
        for &(distance, point) in self.exact.iter().filter(|found| found.0 <= kth + tie) {
            if distance < kth - tie { &mut self.sure } else { &mut self.tied }.push(point);
        }
        Ok(())
    }

    /// Moves the tied points to `exact`.
    fn measure_tied(&mut self, grid: &Grid<i32>, query: u32) -> Result<()> {
        let distances = self.ruler.measure(grid.space, query, self.tied.iter().copied())?;
        self.exact.clear();
        self.exact.extend(distances.iter().copied().zip(self.tied.drain(..)));
        Ok(())
    }

    /// As [`Nearest::search`], where a point stands for several rows, or for none once the query's
    /// own is left out. The outcome is [`Nearest::shares_of_rows`].
    pub fn rank(
        &mut self,
        grid: &Grid<i32>,
        (query, k): (u32, usize),
        distances: &[i32],
        point: impl Fn(u32) -> u32,
    ) -> Result<()> {
        self.search(grid, (query, k.saturating_add(1)), distances, point)?;
        self.tied.append(&mut self.sure);
        self.measure_tied(grid, query)?;
        self.exact.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(())
    }

    /// Each point that holds some of the `k` nearest rows, and the share of each of its `count`.
    pub fn shares_of_rows(
        &self,
        k: usize,
        count: impl Fn(u32) -> usize,
    ) -> impl Iterator<Item = (u32, f64)> {
        let (mut kth, mut filled) = (0.0, 0);
        for &(distance, point) in &self.exact {
            if filled < k {
                (kth, filled) = (distance, filled + count(point));
            }
        }
        let (tie, k) = (TIE * (1.0 + kth), k.min(filled));
        let end = |bound: f64| self.exact.partition_point(|found| found.0 < bound);
        let (sure, tied) = self.exact[..end(kth + tie)].split_at(end(kth - tie));
        let rows = |found: &[(f64, u32)]| found.iter().map(|found| count(found.1)).sum::<usize>();
        let (each, places) = (1.0 / k.max(1) as f64, k - rows(sure));
        let shared = each * places as f64 / rows(tied).max(1) as f64;
        let sure = sure.iter().map(move |found| (found.1, each));
        sure.chain(tied.iter().map(move |found| (found.1, shared)))
    }

    /// Each point found and its share of the whole, which is 1.
    pub fn shares(&self) -> impl Iterator<Item = (u32, f64)> {
        let each = 1.0 / (self.sure.len() + self.places) as f64;
        let shared = each * self.places as f64 / self.tied.len() as f64;
        let sure = self.sure.iter().map(move |&point| (point, each));
        sure.chain(self.tied.iter().map(move |&point| (point, shared)))
    }
}
