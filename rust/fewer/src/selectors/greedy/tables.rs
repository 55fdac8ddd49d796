//! The terms of a greedy search that come from count tables.

use super::criterion::Criterion;
use super::race::{Race, TermSource};
use crate::measures::information::Association;
use crate::selectors::evidence::Evidence;
use crate::selectors::redundancy::Overlap;
use crate::tally::By;
use crate::{Context, Result};

pub(crate) struct Tables<'a> {
    criterion: Criterion,
    evidence: &'a Evidence<'a>,
    context: &'a Context<'a>,
    /// The ascending columns of the last overlaps, and their tables, which some criteria need next.
    last: Option<(By, Vec<usize>, Vec<Association>)>,
}

impl<'a> Tables<'a> {
    pub fn new(criterion: Criterion, evidence: &'a Evidence, context: &'a Context) -> Self {
        Self { criterion, evidence, context, last: None }
    }

    /// What `pick` leaves of each of the ascending `columns`.
    pub fn overlaps(&mut self, columns: &[usize], pick: usize) -> Result<Vec<Overlap>> {
        let by = By::PivotAndClass(pick);
        let tables = self.evidence.information.associations(columns, by, self.context)?;
        let overlaps = self.evidence.overlaps(columns, pick, &tables, self.context);
        self.last = Some((by, columns.to_vec(), tables));
        overlaps
    }

    /// The tables of `columns`, if they are among the last, in that order.
    fn known(&self, columns: &[usize], by: By) -> Option<Vec<Association>> {
        let (_, known, tables) = self.last.as_ref().filter(|last| last.0 == by)?;
        let mut rest = known.iter().zip(tables);
        columns.iter().map(|column| Some(*rest.find(|(other, _)| *other == column)?.1)).collect()
    }
}

impl TermSource for Tables<'_> {
    fn terms(&mut self, columns: &[usize], pick: usize, _: &Race) -> Result<Vec<f64>> {
        let (by, relevance) = (self.criterion.by(pick), self.evidence.relevance[pick].bits());
        let tables = match self.known(columns, by) {
            Some(tables) => tables,
            None => self.evidence.information.associations(columns, by, self.context)?,
        };
        let term = |(&column, table)| {
            self.criterion.term(&self.evidence.unless_determined(column, by, table), relevance)
        };
        Ok(columns.iter().zip(tables).map(term).collect())
    }
}
