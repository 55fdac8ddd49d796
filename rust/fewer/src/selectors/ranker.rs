//! Ranks columns by a score of each on its own.

use super::Options;
use super::evidence::{Evidence, Testing};
use super::ledger::{Ledger, by_score, find_groups, guards};
use super::numbers::Compared::{self, Means, MeansAndVariances, MeansByWelch};
use super::numbers::Numbers;
use super::points::{ShuffleTests, in_memory, varying};
use crate::error::ensure;
use crate::measures::euclidean::mean_distances;
use crate::measures::independence::Outcomes;
use crate::measures::information::{Association, ratio};
use crate::measures::numeric::Summary;
use crate::measures::scores::{self, ChiSquared, Pair, Variances, over_pairs};
use crate::measures::significance::map_tables;
use crate::measures::{knn, shuffles};
use crate::table::not_numbers;
use crate::tally::moments::unit_scale;
use crate::tally::survey::Survey;
use crate::tally::{Profile, Source, TargetOutline};
use crate::{Binning, Context, Reason, Result, Selection, Size};

/// The share of the level that `knn_mutual_info` keeps for its own shuffles.
const KNN_SHARE: f64 = 0.25;

/// A score of one column. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Score {
    /// I(X;Y) on bins, in bits.
    InformationGain,
    /// I(X;Y) / H(X).
    GainRatio,
    /// 2 I(X;Y) / (H(X) + H(Y)).
    SymmetricUncertainty,
    /// I(X;Y) / H(Y).
    EntropicRelevance,
    /// Pearson's statistic of the table of bins by classes. Columns rank by its p-value.
    Chi2,
    /// The absolute correlation; for more than two classes, the correlation ratio.
    Pearson,
    /// The F statistic of the analysis of variance, or of the regression.
    FTest,
    /// The spread between the classes over that within them.
    Fisher,
    /// Welch's absolute t. Like the next two, a mean over pairs of classes, weighted by priors.
    TTest,
    /// The Bhattacharyya distance between the classes' Gaussians.
    Bhattacharyya,
    /// The symmetric Kullback-Leibler divergence between the classes' Gaussians.
    KlDivergence,
    /// I(X;Y) in bits, estimated from each row's 3 nearest neighbours instead of bins.
    KnnMutualInfo,
    /// The mean Euclidean distance to the other columns. It needs no target.
    Euclidean,
}

impl Score {
    /// Every score, with its name in messages and in Python.
    pub const NAMES: &[(&str, Self)] = &[
        ("information_gain", Self::InformationGain),
        ("gain_ratio", Self::GainRatio),
        ("symmetric_uncertainty", Self::SymmetricUncertainty),
        ("entropic_relevance", Self::EntropicRelevance),
        ("chi2", Self::Chi2),
        ("pearson", Self::Pearson),
        ("f_test", Self::FTest),
        ("fisher", Self::Fisher),
        ("t_test", Self::TTest),
        ("bhattacharyya", Self::Bhattacharyya),
        ("kl_divergence", Self::KlDivergence),
        ("knn_mutual_info", Self::KnnMutualInfo),
        ("euclidean", Self::Euclidean),
    ];

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, score)| *score == self).map_or("", |(name, _)| name)
    }
}

/// Keeps the columns with the highest scores.
///
/// [`Size::Auto`] keeps those that beat chance at the false-discovery rate, or half of them for a
/// score without a target. With a `threshold`, it keeps those that score at least that much, and
/// a fixed size keeps no others either.
///
/// ```
/// use fewer::ndarray::array;
/// use fewer::{Context, Dataset, Options, Score, Table, Target};
///
/// let x = array![[5.0, 1.0], [1.0, 2.0], [4.0, 3.0], [2.0, 4.0]];
/// let data = Dataset::new(Table::new(x.view())?, Target::Numbers(vec![1.0, 3.0, 2.0, 4.0]))?;
/// let selection = fewer::rank(&data, Score::FTest, None, &Options::count(2), &Context::default())?;
/// assert!((selection.scores.unwrap()[1] - 3.556).abs() < 1e-3);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn rank(
    source: &dyn Source,
    score: Score,
    threshold: Option<f64>,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    ensure!(threshold.is_none_or(|threshold| !threshold.is_nan()), "the threshold is NaN");
    let tests_decide = threshold.is_none() && options.size == Size::Auto;
    let scorer = Scorer { source, score, options, tests_decide, context };
    let variances = if options.textbook { Variances::Own } else { Variances::Floored };
    let of_pairs = |score| move |summary: &Summary| over_pairs(summary, variances, score);
    let ranking = match score {
        Score::InformationGain => scorer.of_bins(Association::bits),
        Score::GainRatio => scorer.of_bins(|x| ratio(x.bits(), x.entropy)),
        Score::SymmetricUncertainty => scorer.of_bins(Association::symmetric_uncertainty),
        Score::EntropicRelevance => scorer.of_bins(|x| ratio(x.bits(), x.other_entropy())),
        Score::Chi2 => scorer.chi_squared(),
        Score::Pearson => scorer.of_moments(scores::correlation, Means),
        Score::FTest => scorer.of_moments(|summary| summary.f_test().statistic(), Means),
        Score::Fisher => scorer.of_classes(scores::fisher, Means),
        Score::TTest => scorer.of_classes(of_pairs(Pair::welch), MeansByWelch),
        Score::Bhattacharyya => scorer.of_classes(of_pairs(Pair::bhattacharyya), MeansAndVariances),
        Score::KlDivergence => scorer.of_classes(of_pairs(Pair::divergence), MeansAndVariances),
        Score::KnnMutualInfo => scorer.of_neighbours(),
        Score::Euclidean => scorer.euclidean(),
    }?;
    ranking.cut(threshold, options)
}

/// Scored columns, with those that "auto" would not keep set aside.
struct Ranking<'a> {
    ledger: Ledger<'a>,
    /// The p-values to report and the keys to order by, if not the ledger's own and its scores.
    instead: Option<(Vec<f64>, Vec<f64>)>,
}

impl<'a> Ranking<'a> {
    fn of(ledger: Ledger<'a>) -> Self {
        Self { ledger, instead: None }
    }

    fn cut(self, threshold: Option<f64>, options: &Options) -> Result<Selection> {
        let Self { mut ledger, instead } = self;
        let (scores, (pvalues, keys)) = (ledger.scores().to_vec(), instead.unzip());
        let mut columns = match (threshold, options.size) {
            (None, Size::Auto) => ledger.contenders(),
            _ => ledger.candidates(),
        };
        columns.retain(|&column| threshold.is_none_or(|threshold| scores[column] >= threshold));
        let untested =
            ledger.passed().is_empty() && threshold.is_none() && options.size == Size::Auto;
        let most = if untested { (scores.len() / 2).max(1) } else { usize::MAX };
        let order = by_score(columns, keys.as_ref().unwrap_or(&scores));
        ledger.pick_while(&order, |ledger| !ledger.is_full() && ledger.picks().len() < most)?;
        ledger.fill_floor()?;
        let selection = ledger.finish()?;
        Ok(Selection { pvalues: pvalues.or(selection.pvalues), ..selection })
    }
}

struct Scorer<'a> {
    source: &'a dyn Source,
    score: Score,
    options: &'a Options,
    /// Whether the tests against chance say which columns stay.
    tests_decide: bool,
    context: &'a Context<'a>,
}

impl<'a> Scorer<'a> {
    fn evidence(&self, testing: Testing) -> Result<Evidence<'a>> {
        Evidence::gather(self.source, self.options, Binning::Quantile, testing, self.context)
    }

    fn of_bins(&self, score: fn(&Association) -> f64) -> Result<Ranking<'a>> {
        let evidence = self.evidence(Testing::Beside)?;
        Ok(Ranking::of(evidence.ledger(self.source, self.options, score, self.context)))
    }

    /// The statistic's own p-value misleads where expected counts are small, so outside the
    /// textbook the gate is the test that holds there, and columns that pass it rank first.
    fn chi_squared(&self) -> Result<Ranking<'a>> {
        let Self { source, options, context, .. } = *self;
        let Evidence { guards, information, gate, .. } = self.evidence(Testing::Beside)?;
        let gate = gate.expect("the tests were asked for");
        let all: Vec<usize> = (0..guards.len()).collect();
        let test = |classes: &mut Vec<f64>, column, table: &_| {
            let test = ChiSquared::of(table, classes);
            let allowing = test.under(gate.null.effect(column));
            (test.statistic, (allowing.pvalue(), allowing.surprise()))
        };
        let tests = map_tables(information.counts(), &all, context, Vec::new, test)?;
        let (statistics, (pvalues, mut keys)): (Vec<f64>, (Vec<f64>, Vec<f64>)) =
            tests.into_iter().unzip();
        let mut ledger = Ledger::new(source, options, guards, statistics, context);
        let is_own = options.textbook && options.binning != Some(Binning::Mdl);
        let deciding = if is_own { pvalues.clone() } else { gate.pvalues(Outcomes::pvalue) };
        ledger.gate(deciding, gate.null.assumption);
        for (key, _) in keys
            .iter_mut()
            .zip(ledger.passed())
            .filter(|(_, passed)| !**passed && !options.textbook)
        {
            *key = -1.0 / (1.0 + *key);
        }
        Ok(Ranking { ledger, instead: Some((pvalues, keys)) })
    }

    fn of_moments(
        &self,
        score: impl Fn(&Summary) -> f64 + Sync,
        compared: Compared,
    ) -> Result<Ranking<'a>> {
        let Self { source, options, tests_decide, context, .. } = *self;
        let numbers =
            Numbers::gather(source, options, (self.score.name(), "information_gain"), context)?;
        let mut ledger = numbers.ledger(source, options, score, context)?;
        let (pvalues, assumption) =
            numbers.pvalues(source, options, (compared, tests_decide), context)?;
        ledger.gate(pvalues, assumption);
        Ok(Ranking::of(ledger))
    }

    fn of_classes(
        &self,
        score: impl Fn(&Summary) -> f64 + Sync,
        compared: Compared,
    ) -> Result<Ranking<'a>> {
        ensure!(
            !matches!(self.source.outline().target, TargetOutline::Numbers(_)),
            "{} compares classes, and the target is numbers; use f_test or pearson",
            self.score.name()
        );
        self.of_moments(score, compared)
    }

    /// The estimate sees finer shapes than bins do, but is too noisy to see a weak relation. So the
    /// tests on bins get most of the level. Shuffles are dear, and are made only where they decide.
    fn of_neighbours(&self) -> Result<Ranking<'a>> {
        let Self { source, options, tests_decide, context, .. } = *self;
        options.check_supervised(&source.outline())?;
        let data = in_memory(source, self.score.name())?;
        let (survey, guards, columns) = varying(data, options, context)?;
        let tests = tests_decide
            .then(|| ShuffleTests::new(data, &survey, &columns, options, context))
            .transpose()?;
        let count = shuffles::count(knn::cost(data.rows().len()) * columns.len());
        let shuffles = tests.as_ref().map(|tests| (count, &tests.blocks));
        let estimates = knn::estimates(data, &columns, shuffles, !options.textbook, context)?;
        let scores = estimates[0].iter().map(|estimate| estimate.max(0.0)).collect();
        let mut ledger = Ledger::new(source, options, guards, scores, context);
        if let Some(tests) = tests {
            let by_shuffles = shuffles::pvalues(&estimates, &ledger.candidates());
            ledger.gate(tests.combined(&by_shuffles, KNN_SHARE), tests.assumption);
        }
        Ok(Ranking::of(ledger))
    }

    fn euclidean(&self) -> Result<Ranking<'a>> {
        let Self { source, options, context, .. } = *self;
        let data = in_memory(source, self.score.name())?;
        options.check(&source.outline())?;
        let mut survey = Survey::of_all(source, &options.exclude, context)?;
        find_groups(&mut survey, source, options, context)?;
        let guards = guards(&survey, options, |column| survey.profiles[column].is_constant());
        let is_used = |&column: &usize| match guards[column] {
            Some(Reason::Constant) => !survey.outline.categorical[column],
            guard => matches!(guard, None | Some(Reason::Included)),
        };
        let columns: Vec<usize> = (0..guards.len()).filter(is_used).collect();
        if let Some(&column) = columns.iter().find(|&&column| survey.outline.categorical[column]) {
            return Err(not_numbers(column, "euclidean", "LaplacianScore"));
        }
        let mut range = Profile::EMPTY;
        columns.iter().for_each(|&column| range.merge(survey.profiles[column]));
        let mut scores = vec![0.0; guards.len()];
        for (&column, score) in
            columns.iter().zip(mean_distances(data, &columns, unit_scale(&range), context)?)
        {
            scores[column] = score;
        }
        Ok(Ranking::of(Ledger::new(source, options, guards, scores, context)))
    }
}
