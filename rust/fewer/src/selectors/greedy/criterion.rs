//! The greedy criteria: how each folds a candidate's terms, one for each pick, into a score.

use crate::measures::information::{Association, ratio};
use crate::tally::By;

/// Keeps the quotients of MIQ and FCQ finite.
const MIQ_OFFSET: f64 = 1e-4;
const FCQ_FLOOR: f64 = 1e-3;

/// What a greedy search maximizes, for a candidate X, the target Y and each pick s so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// mRMR by difference (Peng, Long and Ding, 2005): I(X;Y) - mean I(X;s).
    Mid,
    /// mRMR by quotient: I(X;Y) / (mean I(X;s) + 0.0001).
    Miq,
    /// mRMR on numbers by difference (Ding and Peng, 2005): F - mean |r(X,s)|.
    Fcd,
    /// mRMR on numbers by quotient: F / mean max(|r(X,s)|, 0.001).
    Fcq,
    /// Conditional mutual information maximization (Fleuret, 2004): min(I(X;Y), min I(X;Y|s)).
    Cmim,
    /// Joint mutual information (Yang and Moody, 1999): the sum of I(X,s;Y).
    Jmi,
    /// Joint mutual information maximization (Bennasar, Hicks and Setchi, 2015): min I(X,s;Y).
    Jmim,
    /// Double input symmetrical relevance (Meyer and Bontempi, 2006): the sum of
    /// I(X,s;Y) / H(X,s,Y).
    Disr,
    /// Halfway between CMIM's score and the mean of I(X;Y|s), which is what JMI ranks by.
    Blend,
}

/// A candidate's relevance, and the sum and the least of its terms so far.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub relevance: f64,
    pub sum: f64,
    pub least: f64,
    /// How many picks the terms cover.
    pub seen: usize,
}

impl Terms {
    pub fn new(relevance: f64) -> Self {
        Self { relevance, sum: 0.0, least: f64::INFINITY, seen: 0 }
    }

    pub fn add(&mut self, term: f64) {
        self.sum += term;
        self.least = if term < self.least { term } else { self.least };
        self.seen += 1;
    }
}

impl Criterion {
    /// Whether it works on the numbers themselves, without bins.
    pub(super) fn is_numeric(self) -> bool {
        matches!(self, Self::Fcd | Self::Fcq)
    }

    /// Whether a score over some of the picks is an upper bound, so that most terms can be skipped.
    pub(super) fn is_lazy(self) -> bool {
        matches!(self, Self::Mid | Self::Miq | Self::Cmim | Self::Jmim)
    }

    /// An upper bound on the score, whatever is picked.
    pub(super) fn ceiling(self, relevance: f64) -> f64 {
        if matches!(self, Self::Mid | Self::Cmim) { relevance } else { f64::INFINITY }
    }

    /// The table that a term comes from.
    pub(super) fn by(self, pick: usize) -> By {
        match self {
            Self::Mid | Self::Miq | Self::Fcd | Self::Fcq => By::Pivot(pick),
            Self::Cmim | Self::Jmi | Self::Jmim | Self::Disr | Self::Blend => {
                By::PivotAndClass(pick)
            }
        }
    }

    /// The term from that table, for a pick whose own relevance is given.
    pub(super) fn term(self, table: &Association, pick_relevance: f64) -> f64 {
        match self {
            Self::Mid | Self::Miq | Self::Fcd | Self::Fcq => table.bits().max(0.0),
            Self::Cmim | Self::Blend => table.bits(),
            Self::Jmi | Self::Jmim => pick_relevance + table.bits(),
            Self::Disr => ratio(pick_relevance + table.bits(), table.joint_entropy),
        }
    }

    /// The term from a correlation.
    pub(super) fn correlation_term(self, correlation: f64) -> f64 {
        correlation.abs().max(if self == Self::Fcq { FCQ_FLOOR } else { 0.0 })
    }

    /// The score after `picks` picks; for a lazy criterion with terms missing, an upper bound.
    #[inline]
    pub(super) fn score(self, terms: &Terms, picks: usize) -> f64 {
        let Terms { relevance, sum, least, .. } = *terms;
        let mean = || sum / picks as f64;
        match self {
            _ if picks == 0 => relevance,
            Self::Mid | Self::Fcd => relevance - mean(),
            // Below chance, more redundancy would raise a quotient, so the difference stands in.
            Self::Miq if relevance < 0.0 => relevance - mean(),
            Self::Miq => relevance / (mean() + MIQ_OFFSET),
            Self::Fcq => relevance / mean(),
            Self::Cmim => relevance.min(least),
            Self::Blend => relevance.min(least).midpoint(mean()),
            Self::Jmim => least,
            Self::Jmi | Self::Disr => sum,
        }
    }
}
