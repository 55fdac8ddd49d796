//! Mutual information of binned columns with the target, with a pivot, or given a pivot.

use std::collections::HashMap;
use std::f64::consts::LOG2_E;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::chance::Margin;
use super::null::Inflation;
use crate::context::lock;
use crate::kernels::entropy::{self, NLogN};
use crate::kernels::{self, Lanes};
use crate::tally::{By, Cell, Cells, Counts, Grid, Reduce, Sums};
use crate::{Context, Result};

/// Less than this many bits is rounding, and counts as none.
pub(crate) const NO_BITS: f64 = 1e-14;
/// Chance is remembered for levels of up to this many rows; above, it is a short series.
const REMEMBERED: usize = 4096;
const UNKNOWN: i64 = i64::MIN;

/// What a column X has to do with a variable T, given a variable S, in bits.
///
/// T and S follow [`By`]: the target and nothing, the pivot and nothing, or the target and the
/// pivot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Association {
    /// I(X; T | S), from plain frequencies.
    pub plain: f64,
    /// What an independent X with the same level counts would score; 0 if not corrected.
    pub chance: f64,
    /// H(X, S).
    pub entropy: f64,
    /// H(X, S, T).
    pub joint_entropy: f64,
}

impl Association {
    /// The information beyond chance, which may be negative.
    pub fn bits(&self) -> f64 {
        snap(self.plain - self.chance)
    }

    /// H(T), where there is no S.
    pub fn other_entropy(&self) -> f64 {
        snap(self.joint_entropy - self.entropy + self.plain)
    }

    /// 2 I / (H(X) + H(T)), never negative, where there is no S.
    pub fn symmetric_uncertainty(&self) -> f64 {
        ratio(2.0 * self.bits().max(0.0), self.joint_entropy + self.plain).min(1.0)
    }
}

pub(crate) fn snap(bits: f64) -> f64 {
    if bits.abs() < NO_BITS { 0.0 } else { bits }
}

/// A quotient that is 0 where the denominator is.
pub(crate) fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

/// Measures associations on binned rows.
pub(crate) struct Information<'a> {
    counts: Box<dyn Counts + 'a>,
    n_classes: usize,
    weight: f64,
    corrected: bool,
    /// What dependent rows do to each column's chance; empty if nothing.
    inflation: Vec<Inflation>,
    nlogn: Arc<NLogN>,
    strata: Mutex<HashMap<By, Arc<Strata>>>,
}

impl<'a> Information<'a> {
    /// `weight` is that of all rows. With `corrected`, chance is measured too.
    pub fn new(
        counts: Box<dyn Counts + 'a>,
        n_classes: usize,
        weight: f64,
        corrected: bool,
    ) -> Self {
        let nlogn = Arc::new(NLogN::new(weight));
        let (inflation, strata) = Default::default();
        Self { counts, n_classes, weight, corrected, inflation, nlogn, strata }
    }

    /// Makes chance allow for dependent rows.
    pub fn raise_chance(&mut self, inflation: Vec<Inflation>) {
        if inflation.iter().any(|own| own.effect != 1.0) {
            self.inflation = inflation;
        }
    }

    /// A pivot scatters dependent rows over its levels, unless they are alike in it too.
    fn chance_factor(&self, column: usize, by: By) -> f64 {
        let Some(own) = self.inflation.get(column) else { return 1.0 };
        1.0 + (own.effect - 1.0) * by.pivot().map_or(1.0, |pivot| self.inflation[pivot].likeness)
    }

    pub fn counts(&self) -> &dyn Counts {
        &*self.counts
    }

    pub fn associations(
        &self,
        columns: &[usize],
        by: By,
        context: &Context,
    ) -> Result<Vec<Association>> {
        let Some(&first) = columns.first() else { return Ok(Vec::new()) };
        let strata = self.strata(by, first, context)?;
        let sums = self.counts.sums(columns, by, &*strata, context)?;
        let all = self.nlogn.of(self.weight);
        let unit = self.nlogn.bits(1) / self.weight;
        let association =
            |(Sums { cells, margins, chance }, &column): (Sums, &usize)| Association {
                plain: snap((cells - margins + strata.spread) as f64 * unit).max(0.0),
                chance: chance as f64 * unit * self.chance_factor(column, by),
                entropy: (all - margins) as f64 * unit,
                joint_entropy: (all - cells) as f64 * unit,
            };
        Ok(sums.into_iter().zip(columns).map(association).collect())
    }

    /// The keys' margins come from the pivot's own table of classes, or else from `any` column's.
    fn strata(&self, by: By, any: usize, context: &Context) -> Result<Arc<Strata>> {
        if let Some(strata) = lock(&self.strata).get(&by) {
            return Ok(Arc::clone(strata));
        }
        let table = self.counts.tables(&[by.pivot().unwrap_or(any)], By::Class, context)?.remove(0);
        let rekey = |cell: &Cell| match by {
            By::Class => Cell { level: 0, ..*cell },
            By::Pivot(_) => Cell { level: 0, key: cell.level, weight: cell.weight },
            By::PivotAndClass(_) => *cell,
        };
        let keys = Cells::collect(table.0.iter().map(rekey).collect());
        let width = matches!(by, By::PivotAndClass(_)).then_some(self.n_classes);
        let strata = Arc::new(Strata::new(&keys, width, self));
        let mut cache = lock(&self.strata);
        if cache.len() >= 512 {
            cache.clear();
        }
        cache.insert(by, Arc::clone(&strata));
        Ok(strata)
    }
}

/// The keys of one request, as strata (the levels of S) of groups (the levels of T).
struct Strata {
    nlogn: Arc<NLogN>,
    /// The keys in each stratum, unless all are in one.
    width: Option<usize>,
    /// n H(T | S).
    spread: i64,
    /// Empty if chance is not measured.
    strata: Vec<Stratum>,
}

#[derive(Default)]
struct Stratum {
    margin: Margin,
    /// The chance of a level, by its number of rows in this stratum.
    known: Vec<AtomicI64>,
}

impl Strata {
    /// `keys` has a level for each stratum.
    fn new(keys: &Cells, width: Option<usize>, information: &Information) -> Self {
        let nlogn = Arc::clone(&information.nlogn);
        let (mut spread, mut strata) = (0, Vec::new());
        for cells in keys.levels() {
            spread += nlogn.of(Cell::total(cells))
                - cells.iter().map(|cell| nlogn.of(cell.weight)).sum::<i64>();
            if information.corrected {
                let margin = Margin::new(cells.iter().map(|cell| cell.weight));
                let known = (0..=(margin.total() as usize).min(REMEMBERED))
                    .map(|_| AtomicI64::new(UNKNOWN));
                strata.resize_with(cells[0].level as usize, Stratum::default);
                strata.push(Stratum { known: known.collect(), margin });
            }
        }
        Self { nlogn, width, spread, strata }
    }

    #[inline]
    fn chance(&self, stratum: &Stratum, rows: u64) -> i64 {
        let slot = stratum.known.get(rows as usize);
        match slot.map(|slot| slot.load(Relaxed)) {
            Some(known) if known != UNKNOWN => known,
            _ => {
                let chance = self.compute_chance(stratum, rows as f64);
                slot.inspect(|slot| slot.store(chance, Relaxed));
                chance
            }
        }
    }

    #[inline(never)]
    fn compute_chance(&self, stratum: &Stratum, weight: f64) -> i64 {
        self.nlogn.fixed(stratum.margin.deviance(weight).mean * LOG2_E)
    }
}

impl Reduce for Strata {
    fn cells(&self, cells: &Cells) -> Sums {
        let stratum_of = |cell: &Cell| self.width.map_or(0, |width| cell.key / width as u32);
        let mut sums = Sums::default();
        for cells in cells.0.chunk_by(|a, b| a.level == b.level && stratum_of(a) == stratum_of(b)) {
            let total = Cell::total(cells);
            sums.cells += cells.iter().map(|cell| self.nlogn.of(cell.weight)).sum::<i64>();
            sums.margins += self.nlogn.of(total);
            if let Some(stratum) = self.strata.get(stratum_of(&cells[0]) as usize) {
                let (rows, part) = (total as u64, total - total as u64 as f64);
                let below = self.chance(stratum, rows);
                let rise = if part > 0.0 { self.chance(stratum, rows + 1) - below } else { 0 };
                sums.chance += below + (rise as f64 * part) as i64;
            }
        }
        sums
    }

    fn grid(&self, Grid { counts, n_levels, spare }: Grid) -> Lanes<Sums> {
        let (level, width) = (kernels::level(), self.width.unwrap_or(counts.len() / n_levels));
        let totals = &mut spare[..counts.len() / width];
        entropy::margins(level, counts, (width, n_levels), totals);
        let (cells, margins) = (self.nlogn.sum(level, counts), self.nlogn.sum(level, totals));
        let mut chance = Lanes::<i64>::default();
        for (stratum, totals) in self.strata.iter().zip(totals.chunks(n_levels)) {
            for rows in totals {
                chance
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(sum, &rows)| *sum += self.chance(stratum, rows));
            }
        }
        std::array::from_fn(|lane| Sums {
            cells: cells[lane],
            margins: margins[lane],
            chance: chance[lane],
        })
    }
}
