//! The first steps of every filter on moments: summarize the columns, and refuse categories.

use super::Options;
use super::ledger::{Ledger, candidates, guards};
use crate::measures::numeric::{Summary, summarize};
use crate::measures::significance::discoveries;
use crate::table::not_numbers;
use crate::tally::Source;
use crate::{Context, Reason, Result};

/// A source's moments, and which columns are in the running.
pub(crate) struct Numbers {
    pub summaries: Vec<Summary>,
    pub guards: Vec<Option<Reason>>,
}

impl Numbers {
    /// The error for a category names `method`, and `instead` as one that takes it.
    pub fn gather(
        source: &dyn Source,
        options: &Options,
        names: (&str, &str),
        context: &Context,
    ) -> Result<Self> {
        options.check_supervised(&source.outline())?;
        Self::unsupervised(source, options, names, context)
    }

    /// As [`Numbers::gather`], whatever the target, for `options` that have been checked.
    pub fn unsupervised(
        source: &dyn Source,
        options: &Options,
        (method, instead): (&str, &str),
        context: &Context,
    ) -> Result<Self> {
        let all: Vec<usize> = (0..source.outline().n_columns()).collect();
        let (summaries, survey) = summarize(source, &all, &options.exclude, context)?;
        let categorical = &survey.outline.categorical;
        // Moments skip gaps, so one value beside gaps is a constant here.
        let guards = guards(&survey, options, |column| match categorical[column] {
            true => survey.profiles[column].is_constant(),
            false => summaries[column].pooled.squares == 0.0,
        });
        let is_used = |column: usize| matches!(guards[column], None | Some(Reason::Included));
        match (0..guards.len()).find(|&column| categorical[column] && is_used(column)) {
            Some(column) => Err(not_numbers(column, method, instead)),
            None => Ok(Self { summaries, guards }),
        }
    }

    /// A ledger on which the columns that fail their test are set aside, and the p-values.
    /// `score` gives a column's score and p-value.
    pub fn ledger<'l>(
        &self,
        source: &'l dyn Source,
        options: &'l Options,
        score: impl Fn(&Summary) -> (f64, f64) + Sync,
        context: &'l Context,
    ) -> Result<(Ledger<'l>, Vec<f64>)> {
        // Some scores visit every pair of classes.
        let classes = self.summaries.iter().map(|summary| summary.classes.len()).max().unwrap_or(0);
        let scored = context.map_each(
            400 + classes * classes,
            &self.summaries,
            || (),
            |(), summary| {
                Ok(if summary.pooled.squares > 0.0 { score(summary) } else { (0.0, 1.0) })
            },
        )?;
        let (scores, pvalues): (Vec<f64>, Vec<f64>) = scored.into_iter().unzip();
        let mut ledger = Ledger::new(source, options, self.guards.clone(), scores, context);
        ledger.gate(&discoveries(&pvalues, &candidates(&self.guards), options.alpha));
        Ok((ledger, pvalues))
    }
}
