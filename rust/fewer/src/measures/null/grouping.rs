//! Groups of rows: how alike their members are, and what shows within them.

use std::ops::Range;

use super::DesignEffect;
use super::contrasts::{Likeness, Scores, Variable, each, sum};
use super::sample::Sequence;
use crate::kernels::LANES;
use crate::measures::groups::Groups;
use crate::measures::information::ratio;
use crate::measures::significance::f_tail;

/// The groups of some rows of the sample.
pub(super) struct Grouping {
    rows: Range<usize>,
    groups: Groups,
    frequencies: Vec<f64>,
    /// The ordered pairs of these rows that share a group.
    pairs: f64,
    /// How many of the table's other rows share a row's group, on average.
    pub mates: f64,
    /// The same in the largest group.
    most_mates: f64,
    /// How many of these rows share their group with another of them.
    pub rows_with_mates: usize,
    /// The standard error of a correlation, where the pairs are only a sample of the table's.
    error: f64,
}

impl Grouping {
    /// `groups` and `frequencies` cover the whole sample.
    pub fn new(groups: &Groups, frequencies: &[f64], sequence: &Sequence) -> Self {
        let (rows, spacing) = (sequence.rows.clone(), sequence.spacing);
        let groups = Groups { ids: groups.ids[rows.clone()].to_vec(), count: groups.count };
        let frequencies = frequencies[rows.clone()].to_vec();
        let mut sizes = vec![0.0; groups.count];
        groups.ids.iter().zip(&frequencies).for_each(|(&id, rows)| sizes[id as usize] += rows);
        let pairs: f64 = sizes.iter().map(|size| size * (size - 1.0)).sum();
        let mates = spacing * pairs / sizes.iter().sum::<f64>();
        let error = if spacing > 1.0 { ratio(2.0, pairs).sqrt() } else { 0.0 };
        let others = sizes.iter().copied().fold(1.0, f64::max) - 1.0;
        // In a sample, the largest group is partly so by luck.
        let luck = if spacing > 1.0 { 3.0 * others.sqrt() } else { 0.0 };
        let most_mates = mates.max((others - luck) * spacing);
        let rows_with_mates = sizes.iter().filter(|&&size| size > 1.0).sum::<f64>() as usize;
        Self { rows, groups, frequencies, pairs, mates, most_mates, rows_with_mates, error }
    }

    /// The intraclass correlations, never negative.
    pub fn likeness(&self, scores: &Scores) -> Likeness {
        let rows = || scores.0[self.rows.clone()].iter().zip(&self.frequencies);
        let mut sums = vec![[0.0; LANES]; self.groups.count];
        for ((row, rows), &id) in rows().zip(&self.groups.ids) {
            sums[id as usize] = each(&sums[id as usize], row, |sum, score| sum + score * rows);
        }
        let own = sum(rows().map(|(row, rows)| row.map(|score| score * score * rows)));
        let all = sum(sums.iter().map(|sum| sum.map(|sum| sum * sum)));
        let n: f64 = self.frequencies.iter().sum();
        let covariances = each(&all, &own, |all, own| ratio(all - own, self.pairs));
        let Likeness(plain) = Likeness::new(covariances, own.map(|own| own / n));
        Likeness(plain.map(|correlation| (correlation + self.error).clamp(0.0, 1.0)))
    }

    /// 1 + (m - 1) ICC(x) ICC(y), for groups of m rows.
    pub fn effect(&self, x: Likeness, y: Likeness) -> DesignEffect {
        let in_one_group = DesignEffect::of_pairs([(self.most_mates, x, y)]).largest;
        DesignEffect { in_one_group, ..DesignEffect::of_pairs([(self.mates, x, y)]) }
    }

    /// Where each group has a slope of its own, the products of two variables are alike within
    /// groups even if neither variable is.
    pub fn effect_of_slopes(&self, x: &Scores, y: &Scores) -> DesignEffect {
        let products = self.rows.clone().map(|row| x.0[row][0] * y.0[row][0]);
        let rows = || products.clone().zip(&self.frequencies);
        let n: f64 = self.frequencies.iter().sum();
        let mean = rows().map(|(product, rows)| product * rows).sum::<f64>() / n;
        let (mut sums, mut own) = (vec![0.0; self.groups.count], 0.0);
        for ((product, rows), &id) in rows().zip(&self.groups.ids) {
            sums[id as usize] += (product - mean) * rows;
            own += (product - mean).powi(2) * rows;
        }
        let all: f64 = sums.iter().map(|sum| sum * sum).sum();
        let correlation = ratio(ratio(all - own, self.pairs), own / n).min(1.0);
        let is_clear = correlation > 5.0 * ratio(2.0, self.pairs).sqrt();
        let effect = if is_clear { 1.0 + self.mates * correlation } else { 1.0 };
        DesignEffect::new(1.0, effect)
    }

    /// The p-value of a relation between two variables' scores, `x_within` and `y_within`, that are
    /// centred in each group. `effect` allows for the order of the rows.
    pub fn pvalue_within(
        &self,
        (x, x_within): (&Variable, &Scores),
        (y, y_within): (&Variable, &Scores),
        effect: f64,
    ) -> f64 {
        let lanes = |variable: &Variable| match variable.is_ordered {
            true => 1,
            false => variable.levels.count.clamp(2, LANES) - 1,
        };
        let (x_lanes, y_lanes) = (lanes(x), lanes(y));
        let pairs = (0..x_lanes).flat_map(|a| (0..y_lanes).map(move |b| (a, b)));
        let pvalues = pairs.map(|(a, b)| {
            let rows = self.rows.clone().map(|row| (x_within.0[row][a], y_within.0[row][b]));
            self.pvalue_of_products(rows, effect)
        });
        (pvalues.fold(1.0, f64::min) * (x_lanes * y_lanes) as f64).min(1.0)
    }

    /// The variance of the sum of products is the larger of two estimates: from the rows, and from
    /// how the groups' own sums differ.
    fn pvalue_of_products(&self, rows: impl Iterator<Item = (f64, f64)>, effect: f64) -> f64 {
        // Each group's rows, and its sums of x², y² and xy.
        let mut groups = vec![[0.0; 4]; self.groups.count];
        let mut squares = 0.0;
        for ((x, y), &id) in rows.zip(&self.groups.ids) {
            let sums = &mut groups[id as usize];
            *sums = [sums[0] + 1.0, sums[1] + x * x, sums[2] + y * y, sums[3] + x * y];
            squares += (x * y).powi(2);
        }
        groups.retain(|&[_, xx, yy, _]| xx * yy > 1e-12);
        let total = |term: &dyn Fn(&[f64; 4]) -> f64| groups.iter().map(term).sum::<f64>();
        let (products, rows) = (total(&|group| group[3]), total(&|group| group[0]));
        let degrees_of_freedom = rows - groups.len() as f64;
        let shuffled = total(&|&[rows, xx, yy, _]| xx * yy / (rows - 1.0));
        let by_rows = shuffled.max(squares * ratio(rows, degrees_of_freedom)) * effect;
        let by_groups = total(&|group| (group[3] - products * group[0] / rows).powi(2));
        let statistic = ratio(products * products, by_rows.max(by_groups));
        f_tail(statistic, 1.0, (degrees_of_freedom / effect).max(degrees_of_freedom.min(1.0)))
    }
}
