//! The first steps of every filter on bins: look at the columns, bin them, test them.

use super::Options;
use super::gate::{Gate, Tested};
use super::ledger::{Ledger, candidates, find_groups, guards};
use super::redundancy::Grains;
use crate::binning::Binning;
use crate::measures::independence::Outcomes;
use crate::measures::information::{Association, Information};
use crate::measures::significance::discoveries;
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

/// A source in bins, and what each column says about the target.
pub(crate) struct Evidence<'a> {
    pub survey: Survey,
    pub guards: Vec<Option<Reason>>,
    pub labels: Labels,
    pub information: Information<'a>,
    /// With the target; all 0 for a column that was not binned.
    pub relevance: Vec<Association>,
    pub gate: Option<Gate>,
    pub(super) grains: Grains,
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
        let mut survey = Survey::of_all(source, &options.exclude, context)?;
        find_groups(&mut survey, source, options, context)?;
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

        let (mut gate, mut counts) = (None, None);
        if testing != Testing::Never {
            let tested = Tested::new(source)?;
            let label_free = if binning == Binning::Mdl { Binning::Quantile } else { binning };
            let how = (options.rule(label_free), options);
            if label_free == binning && !tested.differs() {
                (gate, counts) = Some(Gate::run(source, &survey, &columns, how, context)?).unzip();
            } else {
                let survey = tested.survey(&survey);
                gate = Some(Gate::run(tested.source(), &survey, &columns, how, context)?.0);
            }
        }
        if let Some(gate) =
            gate.as_ref().filter(|_| testing == Testing::First && binning == Binning::Mdl)
        {
            let pvalues = gate.pvalues(Outcomes::pvalue);
            let passed = discoveries(&pvalues, &candidates(&guards), options.alpha);
            columns.retain(|&column| passed[column] || guards[column] == Some(Reason::Included));
        }
        let counts = match counts {
            Some(counts) => counts,
            None => {
                let mut bins = survey.bins(source, &columns, options.rule(binning), context)?;
                if testing == Testing::First && binning == Binning::Mdl {
                    // These beat chance in a way that MDL cannot see, as within groups.
                    columns.retain(|&column| bins[column].n_levels() == 1);
                    let rule = options.rule(Binning::Quantile);
                    let mut plain = survey.bins(source, &columns, rule, context)?;
                    columns.iter().for_each(|&j| std::mem::swap(&mut bins[j], &mut plain[j]));
                }
                source.bin(&bins, &labels, context)?
            }
        };
        let all: Vec<usize> = (0..guards.len()).collect();
        let mut information =
            Information::new(counts, labels.count, survey.outline.weight, !options.textbook);
        if let Some(gate) = &gate {
            information.raise_chance(all.iter().map(|&j| gate.null.inflation(j)).collect());
        }
        let relevance = information.associations(&all, By::Class, context)?;
        let grains = Grains::default();
        let mut this = Self { survey, guards, labels, information, relevance, gate, grains };
        if !options.textbook {
            this.grains = Grains::of(&this);
        }
        Ok(this)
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
        if let Some(gate) = &self.gate {
            ledger.gate(gate.pvalues(Outcomes::pvalue), gate.null.assumption);
        }
        ledger
    }
}
