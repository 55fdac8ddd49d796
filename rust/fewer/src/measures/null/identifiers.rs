//! Finds the columns that name groups of rows, as a customer's number does, or that count the rows.

use super::sample::Sample;
use crate::measures::groups::Groups;
use crate::tally::survey::{MANY_LEVELS, Survey};
use crate::tally::{SAMPLE_ROWS, Source, sample_rows, scramble};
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

/// Well-filled levels are groups if they fix this many columns.
const MANY_FIXED: usize = 3;

/// The columns that are 0, 1, 2 and so on, or 1, 2, 3, going by the fixed sample of rows.
pub(crate) fn counters(source: &dyn Source, context: &Context) -> Result<Vec<usize>> {
    let outline = source.outline();
    if outline.n_rows < MANY_LEVELS {
        return Ok(Vec::new());
    }
    let sample = source.sample(context)?;
    let (table, rows) = (sample.table(), sample.rows());
    let positions: Vec<usize> = match source.in_memory() {
        Some(_) => rows.iter().map(|&row| row as usize).collect(),
        None => sample_rows(outline.n_rows, SAMPLE_ROWS),
    };
    let all: Vec<usize> = (0..outline.n_columns()).collect();
    let mut found = Vec::new();
    for (column, last) in table.matrix(&all, &rows[rows.len() - 1..])?.iter().enumerate() {
        let start = last - positions[rows.len() - 1] as f64;
        if (start == 0.0 || start == 1.0) && !outline.categorical[column] {
            let counts = positions.iter().map(|&position| position as f64 + start);
            found.extend(counts.eq(table.column(column, rows)?).then_some(column));
        }
    }
    Ok(found)
}

/// The categories of many levels that name groups, each with whether it does no more than that.
///
/// That is so where the levels are small and fix another column, or fix the target all but exactly.
pub(crate) fn group_columns(
    source: &dyn Source,
    survey: &Survey,
    context: &Context,
) -> Result<Vec<(usize, bool)>> {
    let small = |column: usize| {
        (survey.levels[&column].count as f64 / 10.0).clamp(SMALL_LEVEL.0, SMALL_LEVEL.1)
    };
    let mut suspects: Vec<usize> = survey.levels.keys().copied().collect();
    suspects.retain(|&j| survey.levels[&j].count >= MANY_LEVELS && !survey.is_identifier(j));
    suspects.sort_unstable();
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let sample = Sample::new(source, survey, context)?;
    let (n, y) = (sample.frequencies.len(), sample.target_values());
    let is_y_number = matches!(sample.scattered().target(), Target::Numbers(_));
    let suspect = |(): &mut (), &column: &usize| {
        let values = sample.values(column)?;
        let groups = Groups::of_labels(&values);
        let is_small = is_mostly_small(&sample, (&groups, &values), small(column));
        let pairs = pairs(&groups);
        let missing = match is_small {
            true => usize::from(!fixes(&pairs, &y, is_y_number, 20.0)),
            false => MANY_FIXED,
        };
        Ok(Suspect { column, is_small, pairs, missing })
    };
    let mut suspects = context.map_each(20 * n, &suspects, || (), suspect)?;

    let others = sample_rows(survey.profiles.len(), (COMPARISONS / suspects.len()).max(16));
    for others in others.chunks(64) {
        let open: Vec<usize> = (0..suspects.len()).filter(|&k| suspects[k].missing > 0).collect();
        if open.is_empty() {
            break;
        }
        let fixed_by = |(): &mut (), &other: &usize| {
            let (values, is_number) = (sample.values(other)?, !sample.is_category(other));
            let is_fixing = |&k: &usize| {
                suspects[k].column != other && fixes(&suspects[k].pairs, &values, is_number, 4.0)
            };
            Ok(open.iter().copied().filter(is_fixing).collect::<Vec<_>>())
        };
        let work = n + 5 * FIRST_PAIRS * open.len();
        for k in context.map_each(work, others, || (), fixed_by)?.concat() {
            suspects[k].missing = suspects[k].missing.saturating_sub(1);
        }
    }
    suspects.retain(|suspect| suspect.missing == 0);
    Ok(suspects.iter().map(|suspect| (suspect.column, suspect.is_small)).collect())
}

struct Suspect {
    column: usize,
    is_small: bool,
    pairs: Vec<[usize; 2]>,
    /// How many more columns it must fix.
    missing: usize,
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

/// Whether a row's value is closer to its partner's than to a stranger's, at these `odds` or more.
fn fixes(pairs: &[[usize; 2]], values: &[f64], is_number: bool, odds: f64) -> bool {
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
        let [_, stranger] = pairs[scramble(k as u64) as usize % pairs.len()];
        let [near, far] = [partner, stranger].map(|other| distance(values[own], values[other]));
        closer += f64::from(near < far);
        farther += f64::from(near > far);
    }
    closer >= odds * farther && closer - farther > 5.0 * f64::sqrt(closer + farther)
}
