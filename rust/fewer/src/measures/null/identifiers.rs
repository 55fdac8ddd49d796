//! Finds the categories that name groups of rows, as a customer's number does.

use super::sample::Sample;
use crate::measures::groups::Groups;
use crate::tally::survey::{MANY_LEVELS, Survey};
use crate::tally::{Source, sample_rows};
use crate::{Context, Result, Target};

/// A level of up to this many rows is always small, and one of more than this many never is. In
/// between it is small if the levels are ten times as many as its rows.
const SMALL_LEVEL: (f64, f64) = (12.0, 50.0);
/// The pairs of rows of one level that are compared.
const PAIRS: usize = 512;
/// A comparison is given up after this many pairs, unless they look promising.
const FIRST_PAIRS: usize = 48;
/// The categories are compared with all columns, up to this many comparisons in all.
const COMPARISONS: usize = 1 << 17;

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
    let n = sample.frequencies.len();
    let own_pairs = |(): &mut (), &column: &usize| {
        let values = sample.values(column)?;
        let groups = Groups::of_labels(&values);
        let is_small = is_mostly_small(&sample, (&groups, &values), small(column));
        Ok(is_small.then(|| (column, pairs(&groups))))
    };
    let suspects = context.map_each(20 * n, &suspects, || (), own_pairs)?;
    let mut suspects: Vec<_> = suspects.into_iter().flatten().collect();

    let (y, is_number) =
        (sample.target_values(), matches!(sample.scattered().target(), Target::Numbers(_)));
    let fix_target = suspects.extract_if(.., |(_, pairs)| fixes(pairs, &y, is_number));
    let mut found: Vec<usize> = fix_target.map(|(column, _)| column).collect();
    let others = sample_rows(survey.profiles.len(), (COMPARISONS / suspects.len().max(1)).max(16));
    for others in others.chunks(64) {
        if suspects.is_empty() {
            break;
        }
        let fixed_by = |(): &mut (), &other: &usize| {
            let (values, is_number) = (sample.values(other)?, !sample.is_category(other));
            let fixing = suspects
                .iter()
                .filter(|(j, pairs)| *j != other && fixes(pairs, &values, is_number));
            Ok(fixing.map(|&(column, _)| column).collect::<Vec<_>>())
        };
        let work = n + 5 * FIRST_PAIRS * suspects.len();
        found.extend(context.map_each(work, others, || (), fixed_by)?.concat());
        found.sort_unstable();
        found.dedup();
        suspects.retain(|(column, _)| found.binary_search(column).is_err());
    }
    Ok(found)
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
    for (k, &[own, partner]) in pairs.iter().enumerate() {
        if k == FIRST_PAIRS && closer < 1.5 * farther {
            return false;
        }
        let [_, stranger] = pairs[(k + pairs.len() / 2) % pairs.len()];
        let [near, far] = [partner, stranger].map(|other| distance(values[own], values[other]));
        closer += f64::from(near < far);
        farther += f64::from(near > far);
    }
    closer >= 4.0 * farther && closer - farther > 5.0 * f64::sqrt(closer + farther)
}
