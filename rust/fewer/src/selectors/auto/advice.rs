//! What the linear model and the scan of pairs have to say about each candidate.

use std::collections::HashMap;
use std::f64::consts::LN_2;

use super::pairs::Paired;
use crate::measures::linear::{Gain, LinearModel};
use crate::measures::numeric::summarize;
use crate::selectors::evidence::Evidence;
use crate::selectors::greedy::Terms;
use crate::selectors::ledger::by_score;
use crate::tally::{By, TargetOutline, sample_rows};
use crate::{Context, Dataset, Result};

/// The linear model covers at most this many columns, cells, and pairs of classes times columns.
const MAX_COLUMNS: usize = 1000;
const MAX_CELLS: usize = 1 << 22;
const MAX_CLASS_PAIRS: usize = 1 << 20;
/// A near-copy is more than a copy if it removes this share of the uncertainty that is left.
const WORTHWHILE: f64 = 0.01;
/// The picks may stand in for a column if they explain this share of it.
const EXPLAINED: f64 = 1.0 / 3.0;
/// The picks determine the classes when all rows together have fewer bits of uncertainty than this.
const SETTLED_BITS: f64 = 0.01;

pub(super) struct Advice<'a> {
    evidence: &'a Evidence<'a>,
    sample: &'a Dataset<'a>,
    context: &'a Context<'a>,
    model: LinearModel,
    /// Each modelled column's position in the model.
    places: Vec<Option<usize>>,
    /// For each position, given the picks.
    gains: Vec<Option<Gain>>,
    /// The p-value that counts as significant, allowing for all the candidates.
    level: f64,
    pairs: HashMap<usize, Paired>,
    /// How many picks are accounted for.
    followed: usize,
}

impl<'a> Advice<'a> {
    /// Models the first of the `ranked` columns that can be read as numbers.
    pub fn new(
        evidence: &'a Evidence,
        sample: &'a Dataset,
        ranked: &[usize],
        pairs: Vec<Paired>,
        level: f64,
        context: &'a Context,
    ) -> Result<Self> {
        let (model, places) = fit(evidence, sample, &[], ranked, context)?;
        Ok(Self {
            evidence,
            sample,
            context,
            gains: vec![None; model.width()],
            model,
            places,
            level,
            pairs: pairs.into_iter().map(|pair| (pair.column, pair)).collect(),
            followed: 0,
        })
    }

    /// Models the most relevant `running` columns instead, if some have waited outside while most
    /// of those inside have been settled. Says if it did.
    pub fn make_room(
        &mut self,
        picks: &[usize],
        running: &[usize],
        scores: &[f64],
    ) -> Result<bool> {
        let is_inside = |column: &&usize| self.places[**column].is_some();
        let waits = |j: &usize| !is_inside(&j) && !has_no_order(self.evidence, *j);
        let inside = running.iter().filter(is_inside).count();
        if 4 * inside >= capacity(self.evidence) || !running.iter().any(waits) {
            return Ok(false);
        }
        let (picks, ranked) = (&picks[..self.followed], by_score(running.to_vec(), scores));
        (self.model, self.places) = fit(self.evidence, self.sample, picks, &ranked, self.context)?;
        self.gains = vec![None; self.model.width()];
        for place in picks.iter().filter_map(|&pick| self.places[pick]) {
            self.context.check()?;
            self.model.condition(place);
        }
        Ok(true)
    }

    /// Accounts for new picks, and works out the gains of `candidates`.
    pub fn follow(&mut self, picks: &[usize], candidates: &[usize]) -> Result<()> {
        for &pick in &picks[self.followed..] {
            if let Some(place) = self.places[pick] {
                self.model.condition(place);
            }
            // A pick that all but copies a paired column has taken over its part in the pair.
            let paired: Vec<usize> = self.pairs.keys().copied().collect();
            let shared =
                self.evidence.information.associations(&paired, By::Pivot(pick), self.context)?;
            for (column, _) in
                paired.iter().zip(shared).filter(|(_, shared)| shared.symmetric_uncertainty() > 0.5)
            {
                self.pairs.remove(column);
            }
        }
        self.followed = picks.len();
        let places: Vec<usize> =
            candidates.iter().filter_map(|&column| self.places[column]).collect();
        for (&place, gain) in places.iter().zip(self.model.gains(&places, self.context)?) {
            self.gains[place] = Some(gain);
        }
        Ok(())
    }

    fn gain(&self, column: usize) -> Option<&Gain> {
        self.gains[self.places[column]?].as_ref()
    }

    fn effect(&self, column: usize) -> f64 {
        self.evidence.gate.as_ref().map_or(1.0, |gate| gate.null.effect(column).largest)
    }

    fn is_significant(&self, column: usize, gain: &Gain) -> bool {
        self.model.pvalue(gain, self.effect(column)) <= self.level
    }

    /// A candidate's score, from what it scores given one pick at a time.
    #[inline]
    pub fn score(&self, column: usize, pairwise: f64, picks: &[usize]) -> f64 {
        let linear = match self.gain(column) {
            Some(gain) => gain.bits,
            None if has_no_order(self.evidence, column) => pairwise,
            None => 0.0,
        };
        // The first of a pair takes half the credit for both.
        let credit =
            |pair: &Paired| pair.bits * if picks.contains(&pair.partner) { 2.0 } else { 1.0 };
        let paired = if self.pairs.is_empty() { None } else { self.pairs.get(&column).map(credit) };
        (pairwise + linear).max(paired.unwrap_or(f64::NEG_INFINITY))
    }

    /// Whether a column matters beside a partner or beside the picks, whatever it says alone.
    pub fn vouches_for(&self, column: usize) -> bool {
        let is_testable = self.places[column].is_some_and(|place| self.model.is_testable(place));
        self.pairs.contains_key(&column)
            || (is_testable
                && self.gain(column).is_some_and(|gain| self.is_significant(column, gain)))
    }

    /// Whether the picks together carry a column's information, going by the linear model: they
    /// explain much of the column, one of them holds half its information, and the rest of it says
    /// nothing; or they clearly leave less than a quarter of what it explains.
    pub fn repeats_the_picks(&self, column: usize, terms: &Terms) -> bool {
        let Some(gain) = self.gain(column).filter(|_| !self.pairs.contains_key(&column)) else {
            return false;
        };
        let is_explained = gain.explained >= EXPLAINED
            && terms.least <= terms.relevance / 2.0
            && !self.is_informative(column, terms);
        let is_linear = self.model.bits_alone(gain) >= 0.7 * terms.relevance;
        let is_spent = is_linear && self.model.most_left(gain, self.effect(column)) <= 0.25;
        (is_explained || is_spent) && !self.is_significant(column, gain)
    }

    /// Whether the picks leave no doubt of the class, so that no column has anything to add.
    pub fn is_settled(&self) -> bool {
        self.model.bits_left() < SETTLED_BITS
    }

    /// Whether a column's information given each pick is both sizeable and far beyond chance.
    fn is_informative(&self, column: usize, terms: &Terms) -> bool {
        let entropy = self.evidence.relevance[0].other_entropy();
        let nats = terms.least * LN_2 * self.evidence.survey.outline.weight / self.effect(column);
        terms.least >= WORTHWHILE * entropy && nats >= -2.0 * self.level.ln()
    }

    /// Whether a column adds much to the picks, for all that it may resemble one.
    pub fn adds_much(&self, column: usize) -> bool {
        let adds = |gain: &Gain| gain.share >= WORTHWHILE && self.is_significant(column, gain);
        self.pairs.contains_key(&column) || self.gain(column).is_some_and(adds)
    }
}

/// How many candidates the linear model can cover.
fn capacity(evidence: &Evidence) -> usize {
    let classes = match &evidence.survey.outline.target {
        TargetOutline::Classes(totals) => totals.len(),
        _ => 1,
    };
    MAX_COLUMNS.min(MAX_CLASS_PAIRS / (classes * classes / 2).max(1))
}

/// A model of the `picks` and of the first of the `ranked` columns, and each column's place in it.
fn fit(
    evidence: &Evidence,
    sample: &Dataset,
    picks: &[usize],
    ranked: &[usize],
    context: &Context,
) -> Result<(LinearModel, Vec<Option<usize>>)> {
    let is_number = |column: &&usize| !has_no_order(evidence, **column);
    let candidates = ranked.iter().filter(is_number).take(capacity(evidence));
    let mut columns: Vec<usize> =
        picks.iter().filter(is_number).chain(candidates).copied().collect();
    columns.sort_unstable();
    let sample = sample.at(&sample_rows(sample.rows().len(), MAX_CELLS / columns.len().max(1)));
    let summaries = summarize(&sample, &columns, &[], context)?.0;
    let mut places = vec![None; evidence.relevance.len()];
    columns.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
    Ok((LinearModel::new(&sample, &columns, &summaries, context)?, places))
}

/// Whether a column is a category, whose codes mean nothing to a linear model.
fn has_no_order(evidence: &Evidence, column: usize) -> bool {
    evidence.survey.outline.categorical[column]
}
