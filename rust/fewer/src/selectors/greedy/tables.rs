//! The terms of a greedy search that come from count tables.

use std::collections::HashMap;
use std::f64::consts::LOG2_E;

use super::criterion::Criterion;
use super::race::{Race, TermSource};
use crate::measures::information::Association;
use crate::selectors::evidence::Evidence;
use crate::tally::By;
use crate::{Context, Result};

pub(crate) struct Tables<'a> {
    criterion: Criterion,
    evidence: &'a Evidence<'a>,
    context: &'a Context<'a>,
    /// The tables of the last test for redundancy, which some criteria need next.
    last: Option<(By, HashMap<usize, Association>)>,
}

impl<'a> Tables<'a> {
    pub fn new(criterion: Criterion, evidence: &'a Evidence, context: &'a Context) -> Self {
        Self { criterion, evidence, context, last: None }
    }

    /// Those of `columns` that `pick` makes redundant.
    ///
    /// What such a column says about the target given the pick is less than half of what chance
    /// gives on large samples. That figure is far too high for tables of many rare levels, so
    /// the pick must also have taken at least half of the column's own information.
    pub fn redundant(&mut self, columns: &[usize], pick: usize) -> Result<Vec<usize>> {
        let Evidence { information, relevance, tests, labels, survey, .. } = self.evidence;
        let levels = &tests.as_ref().expect("auto runs the tests").levels;
        let by = By::PivotAndClass(pick);
        let tables = information.associations(columns, by, self.context)?;
        let is_redundant = |&(column, given): &(usize, Association)| {
            let freedom = (levels[column] - 1) * (labels.count - 1) * levels[pick];
            let chance = freedom as f64 / (2.0 * survey.outline.weight) * LOG2_E;
            given.plain <= chance / 2.0 && given.bits() <= relevance[column].bits() / 2.0
        };
        let tables = columns.iter().copied().zip(tables);
        let redundant = tables.clone().filter(is_redundant).map(|(column, _)| column).collect();
        self.last = Some((by, tables.collect()));
        Ok(redundant)
    }
}

impl TermSource for Tables<'_> {
    fn terms(&mut self, columns: &[usize], pick: usize, _: &Race) -> Result<Vec<f64>> {
        let (by, relevance) = (self.criterion.by(pick), self.evidence.relevance[pick].bits());
        let known = self.last.as_ref().filter(|(last, _)| *last == by);
        let known = known.and_then(|(_, tables)| {
            columns.iter().map(|column| tables.get(column).copied()).collect()
        });
        let tables = match known {
            Some(tables) => tables,
            None => self.evidence.information.associations(columns, by, self.context)?,
        };
        Ok(tables.iter().map(|table| self.criterion.term(table, relevance)).collect())
    }
}
