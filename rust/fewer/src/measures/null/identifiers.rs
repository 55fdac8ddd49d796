//! Finds the categories that name groups of rows, as a customer's number does.

use super::sample::Sample;
use crate::measures::groups::Groups;
use crate::tally::Source;
use crate::tally::survey::{MANY_LEVELS, Survey};
use crate::{Context, Result};

/// A level of up to this many rows is always small, and one of more than this many never is. In
/// between it is small if the levels are ten times as many as its rows.
const SMALL_LEVEL: (f64, f64) = (12.0, 50.0);
/// The pairs of rows of one level that are compared.
const PAIRS: usize = 512;

/// The categories of many small levels that fix another column or the target.
pub(crate) fn group_identifiers(
    source: &dyn Source,
    survey: &Survey,
    context: &Context,
) -> Result<Vec<usize>> {
    let small = |column: usize| {
        (survey.levels[&column].count as f64 / 10.0).clamp(SMALL_LEVEL.0, SMALL_LEVEL.1)
    };
    let n_rows = survey.outline.n_rows;
    let mut suspects: Vec<usize> = survey.levels.keys().copied().collect();
    suspects.retain(|&column| {
        let (count, known) = (survey.levels[&column].count, n_rows - survey.profiles[column].gaps);
        count >= MANY_LEVELS
            && known as f64 <= small(column) * count as f64
            && !survey.is_identifier(column)
    });
    suspects.sort_unstable();
    if suspects.is_empty() {
        return Ok(suspects);
    }
    let sample = Sample::new(source, survey, context)?;
    let names_groups = |(): &mut (), &column: &usize| {
        let values = sample.values(column)?;
        let groups = Groups::of_labels(&values);
        if !is_mostly_small(&sample, (&groups, &values), small(column)) {
            return Ok(false);
        }
        let pairs = pairs(&groups);
        let is_number = matches!(sample.scattered().target(), crate::Target::Numbers(_));
        let mut is_fixed = fixes(&pairs, &sample.target_values(), is_number);
        for other in (0..survey.profiles.len()).filter(|&other| other != column) {
            if is_fixed {
                break;
            }
            context.check()?;
            is_fixed = fixes(&pairs, &sample.values(other)?, !sample.is_category(other));
        }
        Ok(is_fixed)
    };
    let cost = sample.frequencies.len() * survey.profiles.len();
    let mut verdicts = context.map_each(cost, &suspects, || (), names_groups)?.into_iter();
    suspects.retain(|_| verdicts.next() == Some(true));
    Ok(suspects)
}

/// Whether most rows that have a level are in one of at most `small` rows of the table.
fn is_mostly_small(sample: &Sample, (groups, values): (&Groups, &[f64]), small: f64) -> bool {
    let scattered = sample.scattered().rows().len();
    let rows = || (0..scattered).filter(|&row| !values[row].is_nan());
    let mut sizes = vec![0.0; groups.count];
    rows().for_each(|row| sizes[groups.ids[row] as usize] += sample.frequencies[row]);
    let spacing = sample.n_rows as f64 / scattered as f64;
    let is_small = |&row: &usize| 1.0 + (sizes[groups.ids[row] as usize] - 1.0) * spacing <= small;
    2 * rows().filter(is_small).count() > rows().count()
}

/// Evenly spread pairs of rows of one group.
fn pairs(groups: &Groups) -> Vec<[usize; 2]> {
    let mut last = vec![None; groups.count];
    let pair = |(row, &id): (usize, &u32)| Some([last[id as usize].replace(row)?, row]);
    let all: Vec<[usize; 2]> = groups.ids.iter().enumerate().filter_map(pair).collect();
    all.iter().copied().step_by(all.len().div_ceil(PAIRS).max(1)).collect()
}

/// Whether a row's value is nearly always closer to its partner's than to a stranger's.
fn fixes(pairs: &[[usize; 2]], values: &[f64], is_number: bool) -> bool {
    let distance = |a: f64, b: f64| match (a.is_nan(), b.is_nan()) {
        (false, false) if is_number => (a - b).abs(),
        (true, true) => 0.0,
        _ if a == b => 0.0,
        _ => f64::INFINITY,
    };
    let (mut closer, mut farther) = (0.0, 0.0);
    for (&[own, partner], &[_, stranger]) in
        pairs.iter().zip(pairs.iter().cycle().skip(pairs.len() / 2))
    {
        let [near, far] = [partner, stranger].map(|other| distance(values[own], values[other]));
        closer += f64::from(near < far);
        farther += f64::from(near > far);
    }
    closer >= 4.0 * farther && closer - farther > 5.0 * f64::sqrt(closer + farther)
}
