//! Consistency and joint information: measures of how a subset's levels group the rows.
//!
//! A group of one class costs nothing under either, however it is split further. So only mixed
//! groups are kept, and each column has fewer rows to split than the last.

use super::{Batch, Kind, Objective};
use crate::measures::groups::Groups;
use crate::measures::information::snap;
use crate::{Context, Error, Reason, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Impurity {
    /// The rows outside their group's largest class.
    Inconsistency,
    /// The entropy of the class within the groups.
    Entropy,
}

pub(crate) struct Partition {
    impurity: Impurity,
    columns: Vec<Groups>,
    classes: Vec<u32>,
    /// They sum to 1.
    weights: Vec<f64>,
    all_rows: Mixed,
    ineligible: Vec<(usize, Reason)>,
}

/// The groups that hold several classes, each sorted by class, and their impurity.
#[derive(Default)]
struct Mixed {
    rows: Vec<u32>,
    ends: Vec<usize>,
    loss: f64,
}

/// The groups after each column of the last subset. The next one mostly starts the same way.
#[derive(Default)]
struct Chain {
    columns: Vec<usize>,
    links: Vec<Mixed>,
    /// For splitting a group: where each level's next row goes, the levels met, the rows in order.
    slots: Vec<usize>,
    levels: Vec<usize>,
    sorted: Vec<u32>,
}

impl Partition {
    /// `columns`, `classes` and `weights` cover the same rows.
    pub fn new(
        impurity: Impurity,
        columns: Vec<Groups>,
        classes: Vec<u32>,
        mut weights: Vec<f64>,
        ineligible: Vec<(usize, Reason)>,
    ) -> Self {
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let mut rows: Vec<u32> = (0..classes.len() as u32).collect();
        rows.sort_by_key(|&row| classes[row as usize]);
        let mut partition =
            Self { impurity, columns, classes, weights, all_rows: Mixed::default(), ineligible };
        let mut all_rows = Mixed::default();
        partition.keep_if_mixed(&rows, &mut all_rows);
        partition.all_rows = all_rows;
        partition
    }

    fn keep_if_mixed(&self, group: &[u32], mixed: &mut Mixed) {
        let class = |row: &u32| self.classes[*row as usize];
        if group.first().map(class) == group.last().map(class) {
            return;
        }
        let weight = |rows: &[u32]| rows.iter().map(|&row| self.weights[row as usize]).sum::<f64>();
        let (mut total, mut purity) = (0.0, 0.0);
        for weight in group.chunk_by(|a, b| class(a) == class(b)).map(weight) {
            total += weight;
            purity = match self.impurity {
                Impurity::Inconsistency => weight.max(purity),
                Impurity::Entropy => purity + weight * weight.log2(),
            };
        }
        mixed.loss += match self.impurity {
            Impurity::Inconsistency => total - purity,
            Impurity::Entropy => total * total.log2() - purity,
        };
        mixed.rows.extend(group);
        mixed.ends.push(mixed.rows.len());
    }

    /// Splits each group of the chain's last link by a counting sort on a column's levels.
    fn split(&self, chain: &mut Chain, column: usize) {
        let Chain { columns, links, slots, levels, sorted } = chain;
        let Groups { ids, count } = &self.columns[column];
        slots.resize(slots.len().max(*count), 0);
        links.resize_with(links.len().max(columns.len() + 1), Mixed::default);
        let (earlier, later) = links.split_at_mut(columns.len());
        let (from, to) = (earlier.last().unwrap_or(&self.all_rows), &mut later[0]);
        to.rows.clear();
        to.ends.clear();
        to.loss = 0.0;
        sorted.resize(self.classes.len(), 0);
        let mut start = 0;
        for &end in &from.ends {
            let group = &from.rows[std::mem::replace(&mut start, end)..end];
            for &row in group {
                let level = ids[row as usize] as usize;
                if slots[level] == 0 {
                    levels.push(level);
                }
                slots[level] += 1;
            }
            levels.iter().fold(0, |next, &level| next + std::mem::replace(&mut slots[level], next));
            for &row in group {
                let slot = &mut slots[ids[row as usize] as usize];
                sorted[*slot] = row;
                *slot += 1;
            }
            levels.drain(..).fold(0, |first, level| {
                self.keep_if_mixed(&sorted[first..slots[level]], to);
                std::mem::take(&mut slots[level])
            });
        }
        columns.push(column);
    }

    fn loss(
        &self,
        chain: &mut Chain,
        columns: impl Iterator<Item = usize>,
        context: &Context,
    ) -> Result<f64> {
        let mut loss = self.all_rows.loss;
        for (depth, column) in columns.enumerate() {
            if chain.columns.get(depth) != Some(&column) {
                context.check()?;
                chain.columns.truncate(depth);
                self.split(chain, column);
            }
            loss = chain.links[depth].loss;
            if chain.links[depth].rows.is_empty() {
                break;
            }
        }
        Ok(loss)
    }
}

impl Objective for Partition {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.columns.len()
    }

    fn kind(&self) -> Kind {
        Kind::Monotone { slack: 0.0 }
    }

    fn ineligible(&self) -> Vec<(usize, Reason)> {
        self.ineligible.clone()
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<()> {
        batch.check(self.n_columns())?;
        let best = if self.impurity == Impurity::Entropy { self.all_rows.loss } else { 1.0 };
        let scores = context.map_each(
            5 * self.classes.len(),
            batch.moves,
            Chain::default,
            |chain, change| {
                let kept = batch.parent.iter().filter(|column| !change.remove.contains(column));
                Ok(snap(best - self.loss(chain, kept.chain(change.add).copied(), context)?)
                    .max(0.0))
            },
        )?;
        scores.into_iter().enumerate().for_each(|(i, score)| report(i, 0, score));
        Ok(())
    }

    /// The entropy of the subset's joint variable, for the information measure.
    fn complexity(&mut self, columns: &[usize]) -> Result<f64> {
        if self.impurity != Impurity::Entropy {
            return Ok(0.0);
        }
        let mut joint = Groups::single(self.classes.len())?;
        for groups in columns.iter().filter_map(|&column| self.columns.get(column)) {
            joint = joint.refined(groups)?;
        }
        let mut shares = vec![0.0; joint.count];
        joint.ids.iter().zip(&self.weights).for_each(|(&id, weight)| shares[id as usize] += weight);
        Ok(shares.into_iter().filter(|&share| share > 0.0).map(|share| -share * share.log2()).sum())
    }
}
