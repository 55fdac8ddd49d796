//! Packs the points of a space into a grid.

use super::tracks::{self, Entries, Track};
use super::{Columns, Grid, Space};
use crate::kernels::diffs::to_amounts;
use crate::kernels::overlap::{Amount, PANEL};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::{Buffer, zeros};
use crate::{Context, Result};

/// A rounded difference of 1. It fits 15 bits and every number up to 12 divides it, so that
/// columns of a few even steps are not rounded at all.
const UNIT: usize = 27_720;

/// A few-valued column takes two bits: 00, 01 or 11.
const PER_BIT_WORD: usize = 16;

/// Columns that are read at a time.
const WIDTH: usize = 128;

/// Takes the index of a first column, a point's lane, and its amounts from that column on.
type Store<'a> = dyn FnMut(usize, usize, &[Lanes<f64>]) + 'a;

impl<'a, T: Amount> Grid<'a, T> {
    pub fn new(space: &'a Space<'a>, context: &Context) -> Result<Self> {
        context.report("packing", 0, None)?;
        let columns = &space.columns;
        let (mut fine, mut few, mut tracked) = (Vec::new(), Vec::new(), Vec::new());
        for (j, scale) in columns.scales.iter().enumerate() {
            match (scale.is_category() || space.sparse.is_some(), space.is_few_valued[j]) {
                (true, _) => tracked.push(j),
                (false, true) => few.push(j),
                (false, false) => fine.push(j),
            }
        }
        let tracks = split(space, &tracked, context)?;
        let count = |kind: fn(&&Track) -> bool| tracks.iter().filter(kind).count();
        let first_bit = few.len().next_multiple_of(PER_BIT_WORD) * 2;
        let n_bits = (first_bit + count(|track| matches!(track, Track::Bits(_)))).div_ceil(32);
        let n_lanes = fine.len() + count(|track| matches!(track, Track::Crowded(_)));
        let (n_amounts, panels) = (n_lanes.div_ceil(T::PER_WORD), space.len().div_ceil(PANEL));
        // Even, and small enough that two totals add up within an `i32`.
        let unit = UNIT.min((1 << 30) / (columns.len() + 1)).max(2) & !1;
        let mut grid = Self {
            space,
            unit: if T::IS_ROUNDED { unit as f64 } else { 1.0 },
            amounts: Buffer::zeros(panels * n_amounts)?,
            bits: Buffer::zeros(panels * n_bits)?,
            totals: zeros(panels)?,
            lists: Vec::new(),
            listed: Vec::new(),
            errors: zeros(panels * PANEL)?,
            worst_error: 0.0,
        };
        grid.add_dense(&columns.subset(&fine), &columns.subset(&few), context)?;
        grid.add_tracks(tracks, fine.len(), first_bit, context)?;
        grid.worst_error = grid.errors.iter().copied().fold(0.0, f64::max);
        Ok(grid)
    }

    /// Fills the first lanes from `fine` columns, and the first bits from `few`-valued ones.
    fn add_dense(&mut self, fine: &Columns, few: &Columns, context: &Context) -> Result<()> {
        let (unit, rows, panels) = (self.unit, &self.space.rows, self.totals.len());
        let tasks = (rows.chunks(PANEL).zip(&mut self.totals).zip(self.errors.chunks_mut(PANEL)))
            .zip(shares(&mut self.amounts, panels).zip(shares(&mut self.bits, panels)));
        let work = rows.len() * (fine.len() + few.len());
        context.for_each(work, tasks, Buffer::default, |buffer, task| {
            let (((rows, totals), errors), (amounts, bits)) = task;
            let mut read = |columns: &Columns, store: &mut Store| {
                for panel in columns.panels(WIDTH) {
                    let (tile, _) = columns.read(panel.clone(), rows, buffer)?;
                    for (lane, row) in tile.chunks_mut(panel.len().div_ceil(LANES)).enumerate() {
                        let (total, error) = to_amounts::<T>(kernels::level(), row, unit);
                        totals[lane] = totals[lane] + T::of(total);
                        errors[lane] += error;
                        store(panel.start, lane, row);
                    }
                }
                Result::Ok(())
            };
            read(fine, &mut |start, lane, row| {
                let slots = row.as_flattened().chunks_exact(T::PER_WORD);
                for (word, slots) in amounts[start / T::PER_WORD..].iter_mut().zip(slots) {
                    let slot = |k: usize| T::of(slots[k]).in_slot(k);
                    word[lane] = (1..T::PER_WORD).fold(slot(0), |word, k| word + slot(k));
                }
            })?;
            read(few, &mut |start, lane, row| {
                let code = |&amount: &f64| u32::from(amount > 0.0) | u32::from(amount == unit) << 1;
                let slots = row.as_flattened().chunks(PER_BIT_WORD);
                for (word, slots) in bits[start / PER_BIT_WORD..].iter_mut().zip(slots) {
                    word[lane] = slots.iter().map(code).fold(0, |word, code| word << 2 | code);
                }
            })
        })
    }

    /// Gives the tracks the lanes from `lane` on, the bits from `bit` on, or a list.
    fn add_tracks(
        &mut self,
        tracks: Vec<Track>,
        mut lane: usize,
        mut bit: usize,
        context: &Context,
    ) -> Result<()> {
        let panels = self.totals.len();
        let (n_amounts, n_bits) = (self.amounts.len() / panels, self.bits.len() / panels);
        let half = T::of(self.unit / 2.0);
        for track in tracks {
            context.check()?;
            match track {
                Track::Bits(words) => {
                    for (panel, word) in words.into_iter().enumerate() {
                        let slots = &mut self.bits[panel * n_bits + bit / 32];
                        for (k, total) in self.totals[panel].iter_mut().enumerate() {
                            slots[k] |= (word >> k & 1) << (bit % 32);
                            *total = *total + half * T::of_count(word >> k & 1);
                        }
                    }
                    bit += 1;
                }
                Track::Crowded(entries) => {
                    for (point, amount) in self.add_to_totals(entries) {
                        let (panel, k) = (point as usize / PANEL, point as usize % PANEL);
                        let word = &mut self.amounts[panel * n_amounts + lane / T::PER_WORD][k];
                        *word = *word + amount.in_slot(lane % T::PER_WORD);
                    }
                    lane += 1;
                }
                Track::Rare(entries) => {
                    let list = self.add_to_totals(entries);
                    self.listed.resize(self.space.len(), Vec::new());
                    for &(point, amount) in &list {
                        self.listed[point as usize].push((self.lists.len(), amount));
                    }
                    self.lists.push(list);
                }
                Track::Apart(entries) => drop(self.add_to_totals(entries)),
            }
        }
        Ok(())
    }

    /// Adds the entries to their points' totals and errors, and returns them as amounts.
    fn add_to_totals(&mut self, entries: Entries) -> Vec<(u32, T)> {
        let totals = self.totals.as_flattened_mut();
        let add = |(point, value): (u32, f64)| {
            let exact = value * self.unit;
            let amount = if T::IS_ROUNDED { exact.round() } else { exact };
            self.errors[point as usize] += (amount - exact).abs();
            totals[point as usize] = totals[point as usize] + T::of(amount);
            (point, T::of(amount))
        };
        entries.into_iter().map(add).collect()
    }
}

/// Splits `words` evenly among `panels`, even if there are none.
fn shares<W>(words: &mut [W], panels: usize) -> impl Iterator<Item = &mut [W]> {
    let each = (words.len() / panels).max(1);
    words.chunks_mut(each).chain(std::iter::repeat_with(Default::default))
}

/// The tracks of the columns at these indices.
fn split(space: &Space, indices: &[usize], context: &Context) -> Result<Vec<Track>> {
    let mut stored = vec![Vec::new(); space.sparse.as_ref().map_or(0, |_| space.columns.len())];
    if let Some(sparse) = &space.sparse {
        for (point, &row) in (0..).zip(&space.rows) {
            sparse.row(row).iter().for_each(|&(j, value)| stored[j].push((point, value)));
        }
    }
    let tracks = context.map_each(
        10 * space.len(),
        indices,
        || (),
        |(), &j| match space.columns.scales[j].is_category() {
            true => tracks::of_category(space, j),
            false => Ok(tracks::of_sparse(space, j, &stored[j])),
        },
    )?;
    Ok(crate::context::concat(tracks))
}
