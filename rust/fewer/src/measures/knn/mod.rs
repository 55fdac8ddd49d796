//! Mutual information from the distances to nearest neighbours, which needs no bins.
//!
//! Two columns of numbers take the first estimator of Kraskov, Stögbauer and Grassberger (2004),
//! numbers and classes that of Ross (2014), and two categories their counts. Where distances tie,
//! these take the mean over all ways to break the tie, instead of adding noise.

mod kraskov;
mod line;
mod ross;

use std::f64::consts::LN_2;

use line::Line;

use super::chance::Margin;
use super::null::Blocks;
use super::shuffles::inverse;
use crate::error::ensure;
use crate::{Context, Dataset, Result, Target};

const NEIGHBOURS: usize = 3;

/// The estimates in bits, which may be negative: for the true target and then for each of
/// so many `shuffles` of these blocks, one for every column of the table. Rows with a gap in a column are skipped, and a
/// column that is not among `columns` has 0. With `is_corrected`, chance is taken off counts.
pub(crate) fn estimates(
    data: &Dataset,
    columns: &[usize],
    shuffles: Option<(usize, &Blocks)>,
    is_corrected: bool,
    context: &Context,
) -> Result<Vec<Vec<f64>>> {
    let (table, rows) = (data.table(), &repeated_rows(data)?[..]);
    let (shuffles, blocks) = shuffles.unwrap_or((0, &Blocks(None)));
    let target = |rows: &[u32]| match data.target() {
        Target::Classes { codes, .. } => {
            Variable::new(rows.iter().map(|&row| codes[row as usize].into()), true)
        }
        Target::Numbers(y) => Variable::new(rows.iter().map(|&row| y[row as usize]), false),
        Target::None => Variable::new(rows.iter().map(|_| 0.0), true),
    };
    let (whole_target, digamma) = (target(rows), Digamma::new(rows.len()));
    let of_column = |(): &mut (), &column: &usize| {
        let values = table.column(column, rows)?;
        let known = || rows.iter().zip(&values).filter(|(_, value)| !value.is_nan());
        let x = Variable::new(known().map(|(_, &value)| value), table.categorical()[column]);
        let n = x.order.len();
        let partial =
            (n < rows.len()).then(|| target(&known().map(|(&row, _)| row).collect::<Vec<_>>()));
        let y = partial.as_ref().unwrap_or(&whole_target);
        let position = |row: &u32| data.rows().partition_point(|other| other < row);
        let blocks = blocks.of_positions(known().map(|(row, _)| position(row)));
        let places = inverse(&y.order);
        let bits =
            |partners: &[u32]| nats(&x.kind, &y.kind, partners, is_corrected, &digamma) / LN_2;
        let own = bits(&compose(&x.order, &places));
        let shuffled = |shuffle: usize| {
            context.check()?;
            // Sorted columns are much alike, so with the same shuffles they would all score alike.
            let seed = u64::from((own as f32).to_bits()) << 32 | shuffle as u64;
            let donors = blocks.permutation(n, seed);
            Ok(match blocks.0 {
                // Both variables are sorted, so this does not depend on the order of the rows.
                None => bits(&donors),
                Some(_) => bits(&compose(&compose(&x.order, &donors), &places)),
            })
        };
        std::iter::once(Ok(own)).chain((0..shuffles).map(shuffled)).collect::<Result<Vec<f64>>>()
    };
    let mut all = vec![vec![0.0; table.n_columns()]; shuffles + 1];
    for (wave, batch) in columns.chunks(32 * context.threads()).enumerate() {
        context.report("scoring", wave * 32 * context.threads(), Some(columns.len()))?;
        let found = context.map_each(cost(rows.len()) * (shuffles + 1), batch, || (), of_column)?;
        for (&column, estimates) in batch.iter().zip(found) {
            all.iter_mut().zip(estimates).for_each(|(all, estimate)| all[column] = estimate);
        }
    }
    Ok(all)
}

/// Each row as often as its frequency says.
fn repeated_rows(data: &Dataset) -> Result<Vec<u32>> {
    let weights = || data.rows().iter().map(|&row| data.weight(row));
    let total: f64 = weights().sum();
    ensure!(
        !data.has_importances(),
        "knn_mutual_info cannot weight rows; pass counts of repeated rows as frequencies, or use \
         information_gain, which takes any weights"
    );
    ensure!(
        weights().all(|weight| weight.fract() == 0.0)
            && total <= data.rows().len().max(1 << 24) as f64,
        "knn_mutual_info repeats rows by their frequencies, so these must be whole numbers that sum \
         to at most 2^24; information_gain takes any"
    );
    let repeat = |(&row, weight)| std::iter::repeat_n(row, weight as usize);
    Ok(data.rows().iter().zip(weights()).flat_map(repeat).collect())
}

/// About how many nanoseconds one estimate takes.
pub(crate) fn cost(n_rows: usize) -> usize {
    100 * n_rows
}

/// Position `i` of `x` and position `partners[i]` of `y` are one row.
fn nats(x: &Kind, y: &Kind, partners: &[u32], is_corrected: bool, digamma: &Digamma) -> f64 {
    match (x, y) {
        (Kind::Constant, _) | (_, Kind::Constant) => 0.0,
        (Kind::Numbers(x), Kind::Numbers(y)) => kraskov::nats(x, y, partners, digamma),
        (Kind::Numbers(x), Kind::Levels(y)) => ross::nats(x, &compose(partners, y), digamma),
        (Kind::Levels(x), Kind::Numbers(y)) => {
            ross::nats(y, &compose(&inverse(partners), x), digamma)
        }
        (Kind::Levels(x), Kind::Levels(y)) => counted(x, y, partners, is_corrected),
    }
}

fn counted(x: &[u32], y: &[u32], partners: &[u32], is_corrected: bool) -> f64 {
    fn sizes<T: PartialEq>(sorted: &[T]) -> impl Iterator<Item = f64> {
        sorted.chunk_by(|a, b| a == b).map(|run| run.len() as f64)
    }
    let mut cells: Vec<(u32, u32)> = x.iter().copied().zip(compose(partners, y)).collect();
    cells.sort_unstable();
    let (n, n_ln_n) = (x.len() as f64, |count: f64| count * count.ln());
    let margins: f64 = sizes(x).chain(sizes(y)).map(n_ln_n).sum();
    let mut deviance = sizes(&cells).map(n_ln_n).sum::<f64>() + n_ln_n(n) - margins;
    if is_corrected {
        let classes = Margin::new(sizes(y));
        deviance -= sizes(x).map(|size| classes.deviance(size).mean).sum::<f64>();
    }
    deviance / n
}

/// A column in an order that does not depend on that of the rows.
struct Variable {
    kind: Kind,
    /// Which value stands at each position.
    order: Vec<u32>,
}

enum Kind {
    Constant,
    Numbers(Line),
    /// Ascending codes, of which the rarest level has the lowest.
    Levels(Vec<u32>),
}

impl Variable {
    fn new(values: impl Iterator<Item = f64>, is_category: bool) -> Self {
        // Integers that sort as the numbers do, and faster.
        let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        let mut sorted: Vec<(i64, u32)> =
            values.map(|value| flip((value + 0.0).to_bits() as i64)).zip(0..).collect();
        sorted.sort_unstable_by_key(|&(key, _)| key);
        let kind = if sorted.first().map(|first| first.0) == sorted.last().map(|last| last.0) {
            Kind::Constant
        } else if is_category {
            let mut levels: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
            levels.sort_by_key(|level| level.len());
            let codes =
                levels.iter().zip(0..).flat_map(|(level, code)| level.iter().map(move |_| code));
            let kind = Kind::Levels(codes.collect());
            sorted = levels.concat();
            kind
        } else {
            let value = |&(key, _): &(i64, u32)| f64::from_bits(flip(key) as u64);
            Kind::Numbers(Line::standardized(sorted.iter().map(value).collect()))
        };
        Self { kind, order: sorted.into_iter().map(|(_, index)| index).collect() }
    }
}

/// `values[i]` for each `i` of `indices`.
fn compose(indices: &[u32], values: &[u32]) -> Vec<u32> {
    indices.iter().map(|&i| values[i as usize]).collect()
}

/// The digamma function, tabulated for whole numbers.
struct Digamma(Vec<f64>);

impl Digamma {
    fn new(most: usize) -> Self {
        Self((0..=most).map(|k| statrs::function::gamma::digamma(k as f64)).collect())
    }

    fn of(&self, count: usize) -> f64 {
        self.0[count]
    }
}
