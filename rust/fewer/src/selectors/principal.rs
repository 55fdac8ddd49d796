//! Principal features: one original column for each leading principal component.

use faer::{Col, Mat, MatRef, Side};

use super::Options;
use super::ledger::{Ledger, by_score};
use super::numbers::Numbers;
use super::points::in_memory;
use crate::error::ensure;
use crate::measures::numeric::Summary;
use crate::memory::room;
use crate::tally::{Centre, Source};
use crate::{Context, Dataset, Error, Reason, Result, Selection, Size};

/// The share of the variance that [`Size::Auto`] covers.
const COVERED: f64 = 0.95;
/// The order of the largest matrix that is decomposed.
const LARGEST: usize = 5_000;
/// Variances and squared loadings, which are of the order of 1, are only known to this much.
const NOISE: f64 = 1e-10;
/// Columns that are multiplied at a time.
const BATCH: usize = 256;

/// Selects one column for each leading principal component of the standardized columns.
///
/// The picks are the pivots of a QR decomposition of the loadings: each has the longest loadings
/// once the directions of the earlier ones are taken out. A column's score is the squared length of
/// its loadings, from 0 to 1. [`Size::Auto`] covers 95% of the variance. A gap counts as the mean,
/// and the target is ignored.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Table, Target};
///
/// // Columns 0 and 1 say the same in different units.
/// let x = Array2::from_shape_fn((60, 3), |(i, j)| [i % 5, 10 * (i % 5), i % 4][j] as f64);
/// let data = Dataset::new(Table::new(x.view())?, Target::None)?;
/// let selection = fewer::principal_features(&data, &Options::default(), &Context::default())?;
/// assert_eq!(selection.picks, [2, 0]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn principal_features(
    source: &dyn Source,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    options.check(&source.outline())?;
    let data = in_memory(source, "PrincipalFeatures")?;
    let method = ("PrincipalFeatures", "LaplacianScore");
    let Numbers { summaries, guards, .. } =
        Numbers::unsupervised(source, options, method, context)?;
    let is_used = |&column: &usize| {
        matches!(guards[column], None | Some(Reason::Included))
            && summaries[column].pooled.squares > 0.0
    };
    let columns: Vec<usize> = (0..guards.len()).filter(is_used).collect();
    let loadings =
        loadings(&Standardized { data, summaries, columns: &columns }, options, context)?;

    let mut scores = vec![0.0; guards.len()];
    columns.iter().zip(loadings.col_iter()).for_each(|(&j, own)| scores[j] = own.squared_norm_l2());
    let mut left: Vec<f64> = columns.iter().map(|&column| scores[column]).collect();
    let mut ledger = Ledger::new(source, options, guards, scores, context);
    let mut forced = options.include.iter().filter_map(|column| columns.binary_search(column).ok());
    let (mut basis, mut rank) = (Mat::zeros(loadings.nrows(), loadings.nrows()), 0);
    while rank < basis.ncols() && !ledger.is_full() {
        context.report("selecting", rank, Some(basis.ncols()))?;
        let longest = left.iter().copied().fold(2.0 * NOISE, f64::max);
        let best = || left.iter().position(|&length| length > longest - NOISE);
        let Some(pivot) = forced.next().or_else(best) else { break };
        if !options.include.contains(&columns[pivot]) {
            ledger.pick(columns[pivot], left[pivot])?;
        }
        if std::mem::take(&mut left[pivot]) > NOISE {
            let direction = orthonormal(loadings.col(pivot).to_owned(), basis.subcols(0, rank));
            let along = loadings.transpose() * &direction;
            left.iter_mut().zip(along.iter()).for_each(|(left, along)| *left -= along * along);
            basis.col_mut(rank).copy_from(&direction);
            rank += 1;
        }
    }
    // A count beyond the rank of the table is filled by score.
    let rest = by_score(ledger.candidates(), ledger.scores());
    if options.size == Size::Auto {
        rest.iter().for_each(|&column| ledger.set_aside(column, Reason::Redundant(None)));
        ledger.fill_floor()?;
    } else {
        ledger.pick_while(&rest, |ledger| !ledger.is_full())?;
    }
    ledger.finish()
}

/// The unit vector along what `basis` does not span. A second round removes the first's rounding.
fn orthonormal(mut vector: Col<f64>, basis: MatRef<f64>) -> Col<f64> {
    for _ in 0..2 {
        vector -= basis * (basis.transpose() * &vector);
    }
    &vector / vector.norm_l2()
}

/// A row for each component that is kept, and a column for each of the table's.
fn loadings(table: &Standardized, options: &Options, context: &Context) -> Result<Mat<f64>> {
    let (n, p) = (table.data.rows().len(), table.columns.len());
    ensure!(
        n.min(p) <= LARGEST,
        "PrincipalFeatures takes at most {LARGEST} rows or at most {LARGEST} columns, and got \
         {n} x {p}; fit it on a sample of the rows"
    );
    if p == 0 {
        return Ok(Mat::new());
    }
    // The algebra allocates for itself, and cannot fail for want of memory.
    room::<f64>(&[6, n.min(p), n.min(p)])?;
    // Rows by rows has the same variances as columns by columns, so the smaller one will do.
    let gram = if p <= n { table.correlations(context)? } else { table.row_products(context)? };
    context.report("decomposing", 0, None)?;
    let eigen = context
        .wait_for(n.min(p).pow(3) / 8, move || gram.self_adjoint_eigen(Side::Lower))?
        .map_err(|_| Error::Invalid("the principal components did not converge".into()))?;
    let variances: Vec<f64> = eigen.S().column_vector().iter().rev().copied().collect();
    let wanted = match options.size {
        Size::Count(count) => count,
        Size::Auto => {
            let mut missing = (COVERED - NOISE) * p as f64;
            let is_short = |variance: &&f64| {
                missing -= *variance;
                missing > 0.0
            };
            (1 + variances.iter().take_while(is_short).count()).max(options.min_size)
        }
    };
    let count = wanted.min(variances.partition_point(|&variance| variance > NOISE * variances[0]));
    let leading = eigen.U().reverse_cols().subcols(0, count).transpose();
    if p <= n {
        return Ok(leading.to_owned());
    }
    room::<f64>(&[count, p])?;
    let leading = Mat::from_fn(count, n, |k, i| leading[(k, i)] / variances[k].sqrt());
    let mut loadings = Mat::zeros(count, p);
    for (batch, columns) in table.columns.chunks(BATCH).enumerate() {
        context.check()?;
        let part = &leading * table.read(columns)?;
        loadings.subcols_mut(batch * BATCH, columns.len()).copy_from(part);
    }
    Ok(loadings)
}

/// Columns that vary, centred and scaled to a sum of squares of 1.
struct Standardized<'a> {
    data: &'a Dataset<'a>,
    summaries: Vec<Summary>,
    columns: &'a [usize],
}

impl Standardized<'_> {
    fn norm(&self, column: usize) -> f64 {
        self.summaries[column].pooled.squares.sqrt()
    }

    fn correlations(&self, context: &Context) -> Result<Mat<f64>> {
        let centres: Vec<Centre> = self.summaries.iter().map(Summary::centre).collect();
        let (columns, p) = (self.columns, self.columns.len());
        let mut gram = Mat::zeros(p, p);
        for (batch, pivots) in columns.chunks(BATCH).enumerate() {
            context.report("correlating", batch * BATCH, Some(p))?;
            let products = self.data.products(pivots, &centres, context)?;
            for ((j, &pivot), products) in (batch * BATCH..).zip(pivots).zip(products) {
                for (slot, &column) in gram.col_mut(j).iter_mut().zip(columns) {
                    *slot = products[column] / self.norm(pivot) / self.norm(column);
                }
            }
        }
        Ok(gram)
    }

    fn row_products(&self, context: &Context) -> Result<Mat<f64>> {
        let n = self.data.rows().len();
        let mut gram = Mat::zeros(n, n);
        for wave in self.columns.chunks(BATCH * context.threads().min(4)) {
            let product =
                |(): &mut (), columns| self.read(columns).map(|part| &part * part.transpose());
            for part in context.map(n * n * wave.len() / 32, wave.chunks(BATCH), || (), product)? {
                gram += part;
            }
        }
        Ok(gram)
    }

    /// The values, times the square roots of the rows' weights.
    fn read(&self, columns: &[usize]) -> Result<Mat<f64>> {
        let rows = self.data.rows();
        let values = self.data.table().matrix(columns, rows)?;
        let roots: Vec<f64> = rows.iter().map(|&row| self.data.weight(row).sqrt()).collect();
        let scales: Vec<_> =
            columns.iter().map(|&j| (self.summaries[j].centre(), 1.0 / self.norm(j))).collect();
        Ok(Mat::from_fn(rows.len(), columns.len(), |i, j| {
            scales[j].0.of(values[i * columns.len() + j]) * scales[j].1 * roots[i]
        }))
    }
}
