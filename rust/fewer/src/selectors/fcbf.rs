//! The fast correlation-based filter.

use super::Options;
use super::evidence::{Evidence, Testing};
use super::ledger::by_score;
use crate::error::ensure;
use crate::measures::information::Association;
use crate::tally::{By, Source};
use crate::{Binning, Context, Reason, Result, Selection};

/// Symmetric uncertainties this close are equal.
const TOLERANCE: f64 = 1e-8;

/// Selects by the fast correlation-based filter of Yu and Liu (2003).
///
/// Columns that beat chance, and whose symmetric uncertainty (SU) with the target exceeds `delta`,
/// are visited from the highest SU down. Each that is still there is kept, and removes every later
/// one whose SU with it is at least that with the target. A fixed size only cuts this short.
/// Numbers are binned by MDL for classes.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Reason, Table, Target};
///
/// let y: Vec<usize> = (0..200).map(|i| i % 2).collect();
/// // The label with one error, and the label itself.
/// let x = Array2::from_shape_fn((200, 2), |(i, j)| if (i, j) == (0, 0) { 1.0 } else { y[i] as f64 });
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let selection = fewer::fcbf(&data, 0.0, &Options::default(), &Context::default())?;
/// assert_eq!(selection.picks, [1]);
/// assert_eq!(selection.reasons[0], Reason::Redundant(Some(1)));
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn fcbf(
    source: &dyn Source,
    delta: f64,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    ensure!((0.0..=1.0).contains(&delta), "delta must be from 0 to 1; got {delta}");
    let testing = if options.textbook { Testing::Never } else { Testing::First };
    let evidence = Evidence::gather(source, options, Binning::Mdl, testing, context)?;
    let mut ledger = evidence.ledger(source, options, Association::symmetric_uncertainty, context);
    let scores = ledger.scores().to_vec();
    // Where there was a test, it alone says which columns are relevant at all.
    if options.textbook || delta > 0.0 {
        for column in ledger.contenders().into_iter().filter(|&column| scores[column] <= delta) {
            ledger.set_aside(column, Reason::BelowChance);
        }
    }
    // The best is last, where it is cheap to take.
    let mut waiting = by_score(ledger.contenders(), &scores);
    waiting.reverse();
    let mut applied = 0;
    loop {
        while let Some(&pivot) = ledger.picks().get(applied) {
            context.report("selecting", applied, None)?;
            let mut pairs =
                evidence.information.associations(&waiting, By::Pivot(pivot), context)?.into_iter();
            waiting.retain(|&column| {
                let is_covered = pairs.next().is_some_and(|pair| {
                    let shared = pair.symmetric_uncertainty();
                    shared > 0.0
                        && shared >= scores[column] - TOLERANCE
                        && evidence.grains.may_cover(pivot, column)
                });
                if is_covered {
                    ledger.set_aside(column, Reason::Redundant(Some(pivot)));
                }
                !is_covered
            });
            applied += 1;
        }
        let doubtful = ledger.bound_noise();
        waiting.retain(|column| doubtful.binary_search(column).is_err());
        match waiting.pop() {
            Some(best) if !ledger.is_full() => ledger.pick(best, scores[best])?,
            _ => break,
        };
    }
    ledger.drop_doubtful_picks();
    ledger.fill_floor()?;
    ledger.finish()
}
