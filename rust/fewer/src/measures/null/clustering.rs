//! One way to group the rows of the sample, and what it does to the tests against the target.

use super::DesignEffect;
use super::contrasts::{Likeness, Scores, Variable};
use super::grouping::Grouping;
use super::sample::{Sample, Sequence};
use super::series::Correlogram;
use crate::measures::groups::Groups;

pub(super) struct Clustering<'a> {
    /// The column that names the groups.
    pub column: Option<usize>,
    groups: Groups,
    /// For each sequence, with the target's likeness there. Groups that lie side by side show in
    /// the windows, and others in the scattered rows.
    groupings: Vec<(Grouping, Likeness)>,
    sequences: Vec<Sequence>,
    target: &'a Variable,
    /// The target less its groups' means, and the order that is left in that.
    target_within: Scores,
    order_within: Correlogram,
}

impl<'a> Clustering<'a> {
    pub fn new(
        column: Option<usize>,
        groups: Groups,
        sample: &Sample,
        target: &'a Variable,
    ) -> Self {
        let sequences = sample.sequences();
        let grouping = |sequence: &Sequence| {
            let grouping = Grouping::new(&groups, &sample.frequencies, sequence);
            let likeness = grouping.likeness(&target.scores);
            (grouping, likeness)
        };
        let groupings = sequences.iter().map(grouping).collect();
        let target_within = target.scores.within(&groups);
        let order_within = Correlogram::new(&target_within, &sequences);
        Self { column, groups, groupings, sequences, target, target_within, order_within }
    }

    /// The mean number of rows in a row's group.
    pub fn size(&self) -> f64 {
        1.0 + self.groupings.iter().map(|(own, _)| own.mates).fold(0.0, f64::max)
    }

    /// The design effect of a column that is like the target.
    pub fn target_effect(&self) -> f64 {
        self.groupings.iter().map(|(own, y)| own.effect(*y, *y).largest).fold(1.0, f64::max)
    }

    /// A column's design effect, and its mean correlation within groups.
    pub fn effect(&self, x: &Variable) -> (DesignEffect, f64) {
        let (mut effect, mut likeness) = (DesignEffect::default(), 0.0);
        for (grouping, y) in &self.groupings {
            let own = grouping.likeness(&x.scores);
            let of_slopes = grouping.effect_of_slopes(&x.scores, &self.target.scores);
            effect = effect.max(grouping.effect(own, *y)).max(of_slopes);
            likeness = own.mean().max(likeness);
        }
        (effect, likeness)
    }

    /// The p-value of a relation within the groups, where other groups give this design `effect`.
    pub fn pvalue_within(&self, x: &Variable, effect: f64) -> f64 {
        let own = x.scores.within(&self.groups);
        let of_order = match self.order_within.is_white() {
            true => 1.0,
            false => Correlogram::new(&own, &self.sequences).effect(&self.order_within).largest,
        };
        let groupings = self.groupings.iter().map(|(grouping, _)| grouping);
        groupings.max_by_key(|grouping| grouping.rows_with_mates).map_or(1.0, |grouping| {
            let y = (self.target, &self.target_within);
            grouping.pvalue_within((x, &own), y, of_order.max(effect))
        })
    }
}
