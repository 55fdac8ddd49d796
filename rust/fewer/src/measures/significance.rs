//! Tests against chance, and the control of false discoveries among many of them.

use statrs::function::beta::beta_reg;
use statrs::function::gamma::{gamma_ur, ln_gamma};

use super::chance::{Deviance, Margin};
use super::null::DesignEffect;
use crate::tally::{By, Cell, Cells, Counts};
use crate::{Context, Result};

/// Rows of a level up to which its terms are remembered.
const REMEMBERED: usize = 1024;
/// About how many cells [`map_tables`] holds.
const CELLS_AT_ONCE: usize = 1 << 21;

/// The upper tail of the chi-squared distribution.
pub(crate) fn chi_squared_tail(statistic: f64, freedom: f64) -> f64 {
    if statistic > 0.0 && freedom > 0.0 { gamma_ur(freedom / 2.0, statistic / 2.0) } else { 1.0 }
}

/// The upper tail of the F distribution.
pub(crate) fn f_tail(statistic: f64, numerator: f64, denominator: f64) -> f64 {
    if !(statistic > 0.0 && numerator > 0.0 && denominator > 0.0) {
        return 1.0;
    }
    beta_reg(
        denominator / 2.0,
        numerator / 2.0,
        denominator / (denominator + numerator * statistic),
    )
}

/// Which of `columns` pass Benjamini and Hochberg's rule at the false-discovery rate `alpha`.
/// The result, like `pvalues`, has an entry for every column of the table.
pub(crate) fn discoveries(pvalues: &[f64], columns: &[usize], alpha: f64) -> Vec<bool> {
    let mut small: Vec<f64> =
        columns.iter().map(|&column| pvalues[column]).filter(|&p| p <= alpha).collect();
    small.sort_unstable_by(f64::total_cmp);
    let passes = |k: usize| small[k] * columns.len() as f64 <= alpha * (k + 1) as f64;
    let cut = (0..small.len()).rfind(|&k| passes(k)).map_or(-1.0, |k| small[k]);
    pvalues.iter().map(|&p| p <= cut).collect()
}

/// Maps the table of each column against the classes, a bounded number of tables at a time.
pub(crate) fn map_tables<S, R: Send>(
    counts: &dyn Counts,
    columns: &[usize],
    context: &Context,
    scratch: impl Fn() -> S + Sync,
    run: impl Fn(&mut S, usize, &Cells) -> R + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::with_capacity(columns.len());
    let mut at_once = 256;
    while results.len() < columns.len() {
        let rest = &columns[results.len()..];
        let tables = counts.tables(&rest[..at_once.min(rest.len())], By::Class, context)?;
        let each = 1 + tables.iter().map(|table| table.0.len()).sum::<usize>() / tables.len();
        at_once = (CELLS_AT_ONCE / each).clamp(16, 8192);
        let tasks: Vec<_> = rest.iter().zip(&tables).collect();
        results.extend(context.map_each(
            400 + 10 * each,
            &tasks,
            &scratch,
            |scratch, &(&column, table)| Ok(run(scratch, column, table)),
        )?);
    }
    Ok(results)
}

/// The G-test, made to hold where expected counts are small.
///
/// The chi-squared reference is shifted and its degrees of freedom chosen so that it has the
/// mean and variance that G has under shuffling. The probability of the observed table itself is
/// added, since on a few rare rows no continuous curve reaches that far.
#[derive(Default)]
pub(crate) struct GTest {
    classes: Option<Classes>,
    /// By a level's number of rows.
    deviances: Vec<Option<Deviance>>,
    terms: Vec<Option<Terms>>,
}

struct Classes {
    margin: Margin,
    terms: Terms,
}

/// k ln k and ln k!, summed with signs.
#[derive(Clone, Copy, Default)]
struct Terms(f64, f64);

impl GTest {
    /// Every table given to one test must have the same class totals.
    ///
    /// Under a design effect the counts are divided by its largest value, and chance keeps the
    /// share that its mean is of that: Rao and Scott's correction, erring on the safe side.
    pub fn pvalue(&mut self, table: &Cells, effect: DesignEffect) -> f64 {
        if effect == DesignEffect::default() {
            let (terms, chance) = self.weigh(table);
            return pvalue(terms, chance);
        }
        let (terms, chance) = Self::default().weigh(&table.divided(effect.in_one_group));
        pvalue(terms, chance.times(effect.mean / effect.in_one_group))
    }

    /// The p-value of independence within each level of a pivot, for a table by pivot and class.
    pub fn given_pivot(table: &Cells, n_classes: usize) -> f64 {
        let stratum = |cell: &Cell| cell.key as usize / n_classes;
        let mut cells = table.0.clone();
        cells.sort_by_key(stratum);
        let (mut terms, mut chance) = (Terms::default(), Deviance::default());
        for cells in cells.chunk_by(|a, b| stratum(a) == stratum(b)) {
            let (own, by_chance) = Self::default().weigh(&Cells(cells.to_vec()));
            (terms, chance) = (Terms(terms.0 + own.0, terms.1 + own.1), chance + by_chance);
        }
        pvalue(terms, chance)
    }

    /// The table's deviance and minus its log probability, and its deviance by chance.
    fn weigh(&mut self, table: &Cells) -> (Terms, Deviance) {
        let classes = self.classes.take().unwrap_or_else(|| self.classes_of(table));
        let (mut terms, mut chance) = (classes.terms, Deviance::default());
        for cells in table.levels() {
            let total = Cell::total(cells);
            chance = chance
                + remember(&mut self.deviances, total, |total| classes.margin.deviance(total));
            self.add(&mut terms, total, -1.0);
            cells.iter().for_each(|cell| self.add(&mut terms, cell.weight, 1.0));
        }
        self.classes = Some(classes);
        (terms, chance)
    }

    fn classes_of(&mut self, table: &Cells) -> Classes {
        let totals =
            Cells::collect(table.0.iter().map(|cell| Cell { level: 0, ..*cell }).collect()).0;
        let mut terms = Terms::default();
        self.add(&mut terms, Cell::total(&totals), 1.0);
        totals.iter().for_each(|class| self.add(&mut terms, class.weight, -1.0));
        Classes { margin: Margin::new(totals.iter().map(|class| class.weight)), terms }
    }

    fn add(&mut self, sum: &mut Terms, count: f64, sign: f64) {
        let terms = remember(&mut self.terms, count, |k| Terms(k * k.ln(), ln_gamma(k + 1.0)));
        *sum = Terms(sum.0 + sign * terms.0, sum.1 + sign * terms.1);
    }
}

fn pvalue(Terms(deviance, surprise): Terms, chance: Deviance) -> f64 {
    let freedom = (2.0 * chance.variance).max(1.0);
    let tail = chi_squared_tail(2.0 * (deviance - chance.mean) + freedom, freedom);
    (tail + (-surprise).exp()).min(1.0)
}

fn remember<T: Copy>(known: &mut Vec<Option<T>>, count: f64, compute: impl Fn(f64) -> T) -> T {
    let index = count as usize;
    if index as f64 != count || index > REMEMBERED {
        return compute(count);
    }
    if index >= known.len() {
        known.resize(index + 1, None);
    }
    *known[index].get_or_insert_with(|| compute(count))
}
