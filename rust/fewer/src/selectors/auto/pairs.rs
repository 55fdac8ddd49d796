//! Finds columns that say nothing alone but something beside a partner, as in an exclusive or.

use std::f64::consts::LN_2;

use crate::binning::Binning;
use crate::measures::information::Information;
use crate::measures::null::Null;
use crate::measures::significance::GTest;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{By, Source};
use crate::{Context, Dataset, Result};

/// Coarse bins keep the tables of pairs well filled, and still tell three genotypes apart.
const BINS: usize = 3;
/// Columns of more levels take no part.
const MAX_LEVELS: usize = 9;
/// The work allowed for the scan, in rough nanoseconds on one core. It buys all pairs of some
/// 3,000 columns on 1,000 rows; beyond that, all pairs with the most relevant columns.
const BUDGET: usize = 300_000_000;
/// At most this many of the strongest findings are tested.
const MAX_FOUND: usize = 200;

/// A column that matters given its partner.
#[derive(Clone, Copy)]
pub(super) struct Paired {
    pub column: usize,
    pub partner: usize,
    /// Its information given the partner.
    pub bits: f64,
}

/// Pairs `ranked` columns, most relevant first, and returns those that have not `passed` alone but
/// beat chance given a partner, and whether every pair was tried. The chance of any false finding
/// is `alpha`. The `sample` has its weights for tests.
pub(super) fn find(
    sample: &Dataset,
    ranked: &[usize],
    (passed, null): (&[bool], &Null),
    alpha: f64,
    context: &Context,
) -> Result<(Vec<Paired>, bool)> {
    if ranked.iter().all(|&column| passed[column]) {
        return Ok((Vec::new(), true));
    }
    let mut ascending = ranked.to_vec();
    ascending.sort_unstable();
    let survey = Survey::new(sample, &ascending, &[], context)?;
    let rule = Rule { binning: Binning::Quantile, n_bins: Some(BINS), exact: false };
    let mut bins = survey.bins(sample, &ascending, rule, context)?;
    bins.iter_mut()
        .filter(|bins| bins.n_levels() > MAX_LEVELS)
        .for_each(|bins| *bins = Default::default());
    ascending.retain(|&column| bins[column].n_levels() > 1);
    let labels = survey.labels(sample, rule.n_bins, context)?;
    let weight = survey.outline.weight;
    let information =
        Information::new(sample.bin(&bins, &labels, context)?, labels.count, weight, true);
    let mut alone = vec![0.0; bins.len()];
    for (&column, own) in
        ascending.iter().zip(information.associations(&ascending, By::Class, context)?)
    {
        alone[column] = own.bits();
    }

    let rows = survey.outline.n_rows;
    let cost = 25 + 8 * labels.count + if sample.weights().is_some() { rows } else { rows / 50 };
    let mut turn = vec![usize::MAX; bins.len()];
    let (mut pivots, mut n_pairs) = (Vec::new(), 0);
    for &pivot in ranked.iter().filter(|&&column| bins[column].n_levels() > 1) {
        if n_pairs * cost < BUDGET {
            turn[pivot] = pivots.len();
            pivots.push(pivot);
            n_pairs += ascending.len() - pivots.len();
        }
    }
    let level = alpha / n_pairs.max(1) as f64;
    // No table reaches that level with less than this much information beyond chance.
    let least = (-level.ln() - 4.0).max(0.0) / (weight * LN_2);

    context.report("pairing", 0, None)?;
    let found = context.map(n_pairs * cost, pivots.iter(), Vec::new, |others, &pivot| {
        others.clear();
        others.extend(
            ascending
                .iter()
                .filter(|&&other| turn[other] > turn[pivot] && !(passed[other] && passed[pivot])),
        );
        let mut found = Vec::new();
        for (&other, given) in others.iter().zip(information.associations(
            others,
            By::PivotAndClass(pivot),
            context,
        )?) {
            let both = [
                (other, pivot, given.bits()),
                (pivot, other, given.bits() - alone[other] + alone[pivot]),
            ];
            let strong =
                both.into_iter().filter(|&(column, _, bits)| bits >= least && !passed[column]);
            found.extend(strong.map(|(column, partner, bits)| Paired { column, partner, bits }));
        }
        Ok(strongest(found))
    })?;
    let mut confirmed = Vec::new();
    for pair in strongest(found.concat()) {
        let table = information.counts().tables(
            &[pair.column],
            By::PivotAndClass(pair.partner),
            context,
        )?;
        let effect = null.effect(pair.column).largest.max(null.effect(pair.partner).largest);
        if GTest::given_pivot(&table[0].divided(effect * null.heaviest_row), labels.count) <= level
        {
            confirmed.push(pair);
        }
    }
    Ok((confirmed, pivots.len() + 1 >= ascending.len()))
}

/// Each column's best partner, for the columns with the best ones.
fn strongest(mut found: Vec<Paired>) -> Vec<Paired> {
    found.sort_by(|a, b| a.column.cmp(&b.column).then(b.bits.total_cmp(&a.bits)));
    found.dedup_by_key(|pair| pair.column);
    found.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    found.truncate(MAX_FOUND);
    found
}
