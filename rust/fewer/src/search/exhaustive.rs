//! Exhaustive search, and the refusal of searches that could never finish.

use std::ops::RangeInclusive;

use statrs::function::factorial::ln_binomial;

use super::driver::Change;
use super::{Driver, Halt, Search};
use crate::error::ensure;

/// The most subsets that are tried without a limit from the caller.
const MOST_SUBSETS: f64 = 1e8;
/// The same for the worst case of a search that usually ends far sooner.
pub(super) const MOST_AT_WORST: f64 = 1e18;
const BATCH: usize = 2048;

/// Tries every subset, by growing size.
///
/// With a monotone objective and [`Size::Auto`](crate::Size::Auto) it stops at the first size that
/// scores as well as all columns; on the consistency measure that is FOCUS. A search over more than
/// 10<sup>8</sup> subsets is refused unless it has a limit on time or evaluations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exhaustive;

impl Search for Exhaustive {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let (floor, n_units) = (driver.space.floor, driver.space.n_units());
        let most = if driver.records.full_score.is_some() { MOST_AT_WORST } else { MOST_SUBSETS };
        refuse_if_endless(driver, "exhaustive search", floor..=driver.space.ceiling, most)?;
        for size in floor..=driver.space.ceiling {
            // A subset that suffices ends the search, and all columns are scored already.
            if size > driver.largest_useful()
                || (size == n_units && driver.records.at(size).is_some())
            {
                break;
            }
            refuse_if_endless(driver, "exhaustive search", floor..=size, MOST_SUBSETS)?;
            let first: Vec<usize> = (0..size).collect();
            let mut subsets = std::iter::successors(Some(first), |units| following(units, n_units));
            loop {
                let batch: Vec<Change> = subsets.by_ref().take(BATCH).map(Change::AddAll).collect();
                if batch.is_empty() {
                    break;
                }
                driver.evaluate(&[], batch, 1)?;
                driver.scorebook.forget();
            }
            if let Some(best) = driver.records.at(size).cloned() {
                driver.visit(&best);
            }
        }
        Ok(())
    }
}

/// The next subset of the same size in dictionary order.
fn following(units: &[usize], n_units: usize) -> Option<Vec<usize>> {
    let size = units.len();
    let place = (0..size).rfind(|&i| units[i] < n_units - size + i)?;
    Some(units[..place].iter().copied().chain(units[place] + 1..).take(size).collect())
}

/// Fails if there are more than `most` subsets of these sizes and no limit would end the search.
pub(super) fn refuse_if_endless(
    driver: &Driver,
    name: &str,
    sizes: RangeInclusive<usize>,
    most: f64,
) -> Result<(), Halt> {
    let n_units = driver.space.n_units();
    let logs: Vec<f64> = sizes.map(|size| ln_binomial(n_units as u64, size as u64)).collect();
    let largest = logs.iter().copied().fold(0.0, f64::max);
    let sum: f64 = logs.iter().map(|log| (log - largest).exp()).sum();
    let digits = (largest + sum.ln()) / std::f64::consts::LN_10;
    ensure!(
        driver.is_limited() || digits <= most.log10(),
        "{name} over {n_units} columns faces {:.2}e+{} subsets and would never finish; use Forward, \
         Beam or Genetic, ask for fewer columns, or set max_evaluations or max_time",
        10f64.powf(digits.fract()),
        digits.floor()
    );
    Ok(())
}
