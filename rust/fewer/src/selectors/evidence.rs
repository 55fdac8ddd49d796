//! The first steps of every filter on bins: look at the columns, bin them, test them.

use super::Options;
use super::ledger::{Ledger, candidates, guards};
use crate::binning::Binning;
use crate::measures::information::{Association, Information};
use crate::measures::significance::{IndependenceTest, discoveries, map_tables};
use crate::tally::survey::Survey;
use crate::tally::{By, Labels, Source, TargetOutline};
use crate::{Context, Reason, Result};

/// When the test against chance is run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Testing {
    Never,
    /// Every column is scored, whatever its outcome.
    Beside,
    /// A column that fails is of no further use, so MDL need not bin it, and it may score 0.
    First,
}

/// Each column's test against chance, on bins that have not seen the labels.
pub(crate) struct Tests {
    pub pvalues: Vec<f64>,
    pub passed: Vec<bool>,
    /// The levels that occur.
    pub levels: Vec<usize>,
}

/// A source in bins, and what each column says about the target.
pub(crate) struct Evidence<'a> {
    pub survey: Survey,
    pub guards: Vec<Option<Reason>>,
    pub labels: Labels,
    pub information: Information<'a>,
    /// With the target; all 0 for a column that was not binned.
    pub relevance: Vec<Association>,
    pub tests: Option<Tests>,
}

impl<'a> Evidence<'a> {
    /// `usual` is the method's own binning for classes; for a numeric target it is by quantiles.
    pub fn gather(
        source: &'a dyn Source,
        options: &Options,
        usual: Binning,
        testing: Testing,
        context: &Context,
    ) -> Result<Self> {
        options.check_supervised(&source.outline())?;
        let survey = Survey::of_all(source, &options.exclude, context)?;
        let guards = guards(&survey, options, |column| survey.profiles[column].is_constant());
        let has_classes = matches!(survey.outline.target, TargetOutline::Classes(_));
        let binning =
            options.binning.unwrap_or(if has_classes { usual } else { Binning::Quantile });
        let labels = survey.labels(source, options.n_bins, context)?;
        let is_useful = |&column: &usize| match guards[column] {
            Some(Reason::Identifier) => false,
            Some(Reason::Excluded) => {
                !(survey.is_identifier(column) || survey.has_too_many_levels(column))
            }
            _ => true,
        };
        let mut columns: Vec<usize> = (0..guards.len()).filter(is_useful).collect();

        let bin = |columns: &[usize], binning| {
            let bins = survey.bins(source, columns, options.rule(binning), context)?;
            let counts = source.bin(&bins, &labels, context)?;
            Result::Ok(Information::new(
                counts,
                labels.count,
                survey.outline.weight,
                !options.textbook,
            ))
        };
        let mut tests = None;
        if binning == Binning::Mdl && testing != Testing::Never {
            let label_free = bin(&columns, Binning::Quantile)?;
            let tests = tests.insert(Tests::run(&label_free, &guards, options.alpha, context)?);
            if testing == Testing::First {
                columns.retain(|&column| {
                    tests.passed[column] || guards[column] == Some(Reason::Included)
                });
            }
        }
        let information = bin(&columns, binning)?;
        if tests.is_none() && testing != Testing::Never {
            tests = Some(Tests::run(&information, &guards, options.alpha, context)?);
        }
        let all: Vec<usize> = (0..guards.len()).collect();
        let relevance = information.associations(&all, By::Class, context)?;
        Ok(Self { survey, guards, labels, information, relevance, tests })
    }

    /// A ledger on which the columns that failed the test are set aside.
    pub fn ledger<'l>(
        &self,
        source: &'l dyn Source,
        options: &'l Options,
        score: impl Fn(&Association) -> f64,
        context: &'l Context,
    ) -> Ledger<'l> {
        let scores = self.relevance.iter().map(score).collect();
        let mut ledger = Ledger::new(source, options, self.guards.clone(), scores, context);
        if let Some(tests) = &self.tests {
            ledger.gate(&tests.passed);
        }
        ledger
    }

    /// Sets aside the columns that show no sign of dependence on bins. A few outliers can carry a
    /// column through the F test, but not through this one.
    pub fn confirm(&self, ledger: &mut Ledger, options: &Options) {
        if let Some(tests) = self.tests.as_ref().filter(|_| !options.textbook) {
            ledger.gate(
                &tests.pvalues.iter().map(|&pvalue| pvalue <= options.alpha).collect::<Vec<_>>(),
            );
        }
    }

    pub fn pvalues(&self) -> Option<Vec<f64>> {
        self.tests.as_ref().map(|tests| tests.pvalues.clone())
    }
}

impl Tests {
    fn run(
        information: &Information,
        guards: &[Option<Reason>],
        alpha: f64,
        context: &Context,
    ) -> Result<Self> {
        let all: Vec<usize> = (0..guards.len()).collect();
        let outcomes = map_tables(
            information.counts(),
            &all,
            context,
            IndependenceTest::default,
            IndependenceTest::run,
        )?;
        let (pvalues, levels): (Vec<f64>, _) =
            outcomes.iter().map(|outcome| (outcome.pvalue, outcome.levels)).unzip();
        Ok(Self { passed: discoveries(&pvalues, &candidates(guards), alpha), pvalues, levels })
    }
}
