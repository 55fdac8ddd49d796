//! The first steps of every filter on moments: summarize the columns, and refuse categories.

use super::Options;
use super::gate::{Gate, SUSPECT, Tested};
use super::ledger::{Ledger, candidates, find_groups, guards};
use crate::measures::independence::{Outcomes, Test};
use crate::measures::null::{Null, Scope};
use crate::measures::numeric::{Summary, summarize};
use crate::measures::scores::{cautious_welch_pvalue, welch_pvalue};
use crate::measures::significance::discoveries;
use crate::table::not_numbers;
use crate::tally::survey::Survey;
use crate::tally::{Profile, Source};
use crate::{Assumption, Binning, Context, Reason, Result};

/// The share of the level that a score of means and variances gives to the test of spread.
const SPREAD_SHARE: f64 = 0.35;

/// What a score on moments compares, and so what its test must see.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compared {
    Means,
    /// Means, each with the variance of its own class.
    MeansByWelch,
    MeansAndVariances,
}

/// A source's moments, and which columns are in the running.
pub(crate) struct Numbers {
    pub summaries: Vec<Summary>,
    pub guards: Vec<Option<Reason>>,
    survey: Survey,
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
        let (summaries, mut survey) = summarize(source, &all, &options.exclude, context)?;
        find_groups(&mut survey, source, options, context)?;
        let categorical = &survey.outline.categorical;
        // Moments skip gaps, so one value beside gaps is a constant here.
        let guards = guards(&survey, options, |column| match categorical[column] {
            true => survey.profiles[column].is_constant(),
            false => summaries[column].pooled.squares == 0.0,
        });
        let is_used = |column: usize| matches!(guards[column], None | Some(Reason::Included));
        match (0..guards.len()).find(|&column| categorical[column] && is_used(column)) {
            Some(column) => Err(not_numbers(column, method, instead)),
            None => Ok(Self { summaries, guards, survey }),
        }
    }

    /// A ledger with each column's `score`.
    pub fn ledger<'l>(
        &self,
        source: &'l dyn Source,
        options: &'l Options,
        score: impl Fn(&Summary) -> f64 + Sync,
        context: &'l Context,
    ) -> Result<Ledger<'l>> {
        // Some scores visit every pair of classes.
        let classes = self.summaries.iter().map(|summary| summary.classes.len()).max().unwrap_or(0);
        let score = |(): &mut (), summary: &Summary| {
            Ok(if summary.pooled.squares > 0.0 { score(summary) } else { 0.0 })
        };
        let scores = context.map_each(40 + classes * classes, &self.summaries, || (), score)?;
        Ok(Ledger::new(source, options, self.guards.clone(), scores, context))
    }

    /// Each column's p-value. Where they `decide` what stays, they hold on any distribution.
    pub fn pvalues(
        &self,
        source: &dyn Source,
        options: &Options,
        (compared, decide): (Compared, bool),
        context: &Context,
    ) -> Result<(Vec<f64>, Assumption)> {
        let (tested, candidates) = (Tested::new(source)?, candidates(&self.guards));
        let (source, survey) = (tested.source(), tested.survey(&self.survey));
        let on_ranks = |columns: &[usize]| {
            let survey = Survey {
                groups: survey.groups.clone(),
                given_groups: survey.given_groups,
                identifiers: survey.identifiers.clone(),
                ..Survey::new(source, columns, &[], context)?
            };
            let rule = Options::default().rule(Binning::Quantile);
            Result::Ok(Gate::run(source, &survey, columns, (rule, options), context)?.0)
        };
        let is_strict = decide && !options.textbook;
        if is_strict && compared == Compared::MeansAndVariances {
            let gate = on_ranks(&candidates)?;
            let pvalue = |own: &Outcomes| {
                let spread = own.get(Test::Spread).unwrap_or(1.0);
                (own.pvalue() / (1.0 - SPREAD_SHARE)).min(spread / SPREAD_SHARE).min(1.0)
            };
            return Ok((gate.pvalues(pvalue), gate.null.assumption));
        }

        let all: Vec<usize> = (0..self.summaries.len()).collect();
        let reweighted = tested
            .differs()
            .then(|| summarize(source, &all, &options.exclude, context))
            .transpose()?;
        let summaries = reweighted.as_ref().map_or(&self.summaries, |(summaries, _)| summaries);
        let test = |column: usize, effect: f64| match compared {
            _ if summaries[column].pooled.squares == 0.0 => 1.0,
            Compared::MeansByWelch if is_strict => {
                cautious_welch_pvalue(&summaries[column], effect)
            }
            Compared::MeansByWelch => welch_pvalue(&summaries[column], effect),
            _ => summaries[column].f_test().pvalue(effect),
        };
        let mut pvalues =
            context.map_each(400, &all, || (), |(), &column| Ok(test(column, 1.0)))?;
        let mut suspects = candidates.clone();
        suspects.retain(|&column| pvalues[column] <= SUSPECT);
        let scope =
            Scope { columns: &candidates, suspects: &suspects, is_order_used: !options.textbook };
        let null = Null::new(source, &survey, scope, context)?;
        for &column in candidates.iter().filter(|&&column| !null.is_plain(column)) {
            pvalues[column] = null.with_groups(column, test(column, null.effect(column).largest));
        }

        // Tests on moments pass heavy-tailed noise far too often. Unless a column's tails are
        // normal, or it passes whatever they are, it must pass a test on ranks too.
        if is_strict {
            let passed = discoveries(&pvalues, &candidates, options.alpha);
            let found: Vec<usize> = candidates.iter().copied().filter(|&j| passed[j]).collect();
            let is_doubted = |&(&column, range): &(&usize, Profile)| {
                let effect = null.effect(column).largest * null.heaviest_row;
                let safe = summaries[column].safe_pvalue(&range, &survey.outline.target, effect);
                let is_normal =
                    null.heaviest_row == 1.0 && summaries[column].has_normal_tails(&range);
                !is_normal && safe > options.alpha / candidates.len() as f64
            };
            let ranges = found.iter().zip(source.profiles(&found, context)?);
            let doubted: Vec<usize> = ranges.filter(is_doubted).map(|(&j, _)| j).collect();
            if !doubted.is_empty() {
                let ranks = on_ranks(&doubted)?.pvalues(Outcomes::least);
                doubted.into_iter().for_each(|j| pvalues[j] = pvalues[j].max(ranks[j]));
            }
        }
        Ok((pvalues, null.assumption))
    }
}
