//! The best subset of each size, and the rule that makes one of them the answer.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::objectives::{Kind, standard_error};

/// Exact measures that differ by less than this share are equal.
const ROUNDING: f64 = 1e-12;

/// A subset with its scores.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    /// In the order in which they joined.
    pub units: Vec<usize>,
    pub score: f64,
    pub fold_scores: Vec<f64>,
}

impl Node {
    /// The subset without a column, which is never scored.
    pub const EMPTY: Self =
        Self { units: Vec::new(), score: f64::NEG_INFINITY, fold_scores: Vec::new() };

    pub fn size(&self) -> usize {
        self.units.len()
    }
}

pub(crate) struct Records {
    by_size: BTreeMap<usize, Node>,
    pub kind: Kind,
    /// The sizes that the answer may have.
    sizes: RangeInclusive<usize>,
    /// Whether a smaller subset may win with a lower score, and the caller's bound on the loss.
    auto: bool,
    pub tol: Option<f64>,
    /// The score of all columns, where the objective is monotone and the size is free.
    pub full_score: Option<f64>,
}

impl Records {
    pub fn new(kind: Kind, sizes: RangeInclusive<usize>, auto: bool, tol: Option<f64>) -> Self {
        let tol = tol.filter(|_| auto);
        Self { by_size: BTreeMap::new(), kind, sizes, auto, tol, full_score: None }
    }

    pub fn is_monotone(&self) -> bool {
        matches!(self.kind, Kind::Monotone { .. })
    }

    pub fn at(&self, size: usize) -> Option<&Node> {
        self.by_size.get(&size)
    }

    pub fn score_at(&self, size: usize) -> f64 {
        self.at(size).map_or(f64::NEG_INFINITY, |node| node.score)
    }

    pub fn insert(&mut self, node: Node) {
        self.by_size.insert(node.size(), node);
    }

    pub fn smallest(&self) -> Option<&Node> {
        self.by_size.values().next()
    }

    /// Whether `a` is above `b` by more than rounding.
    pub fn beats(&self, a: f64, b: f64) -> bool {
        a > b && (self.kind == Kind::Estimate || a - b >= ROUNDING * a.abs())
    }

    /// Whether `a` is above `b` by enough to count as progress.
    pub fn gains(&self, a: f64, b: f64) -> bool {
        match self.kind {
            Kind::Merit { resolution } => self.beats(a, b + resolution),
            _ => self.beats(a, b),
        }
    }

    /// The highest score of an allowed size; the smallest such subset.
    pub fn best(&self) -> Option<&Node> {
        let allowed = self.by_size.range(self.sizes.clone()).map(|(_, node)| node);
        allowed.reduce(|best, node| if self.gains(node.score, best.score) { node } else { best })
    }

    /// The score that a subset needs to be the answer, as far as is known.
    pub fn bar(&self) -> f64 {
        let Some(top) = self.full_score.or_else(|| self.best().map(|best| best.score)) else {
            return f64::NEG_INFINITY;
        };
        top - match (self.tol, self.kind) {
            (Some(tol), _) => tol.abs(),
            (_, Kind::Monotone { slack }) if self.auto => slack * top.abs(),
            _ => 0.0,
        }
    }

    /// Whether a subset reaches the `bar`, or for estimates is within one standard error of `best`.
    fn clears(&self, node: &Node, bar: f64, best: Option<&Node>) -> bool {
        let is_noisy = self.auto && self.tol.is_none() && self.kind == Kind::Estimate;
        let best = best.filter(|_| is_noisy && !node.fold_scores.is_empty());
        let error = best.map_or(0.0, |best| standard_error(&best.fold_scores, &node.fold_scores));
        !self.beats(bar - error, node.score)
    }

    /// Whether a score is as good as that of all columns, so that no larger subset can matter.
    pub fn suffices(&self, score: f64) -> bool {
        self.full_score.is_some() && !self.beats(self.bar(), score)
    }

    /// The answer so far: the smallest subset of an allowed size that clears the bar.
    pub fn leader(&self) -> Option<&Node> {
        let (bar, best) = (self.bar(), self.best());
        let mut allowed = self.by_size.range(self.sizes.clone()).map(|(_, node)| node);
        allowed.find(|node| self.clears(node, bar, best))
    }

    /// The leader, or else the subset that is nearest to an allowed size, a smaller one first.
    pub fn answer(&self) -> Option<&Node> {
        let short = self.by_size.range(..self.sizes.start()).next_back().map(|(_, node)| node);
        self.leader().or(short).or(self.smallest())
    }

    /// What a random search climbs. As in the answer's rule, a score above the bar is worth no more
    /// than the bar, and then fewer units are better.
    pub fn fitness(&self, node: &Node) -> (f64, isize) {
        let bar = self.bar();
        (
            if self.clears(node, bar, self.best()) { bar } else { node.score },
            -(node.size() as isize),
        )
    }
}
