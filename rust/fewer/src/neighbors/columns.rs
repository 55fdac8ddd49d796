//! Columns on a common scale, on which two values differ by 0 to 1.

use std::ops::Range;

use crate::Result;
use crate::kernels::diffs::{Scale, Scales, rescale};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::Buffer;
use crate::table::Table;
use crate::tally::Profile;

pub(crate) struct Columns<'a> {
    pub table: &'a Table<'a>,
    /// Where each column is in the table.
    pub positions: Vec<usize>,
    pub scales: Vec<Scale>,
    groups: Vec<Scale<Lanes<f64>>>,
    /// Whether all are numbers without gaps.
    is_plain: bool,
}

/// The scale that takes a column of numbers to 0..1.
pub(crate) fn by_range(profile: &Profile) -> Scale {
    if profile.min > profile.max {
        return Scale::NONE;
    }
    // A power of two keeps both the range and its inverse among the normal numbers.
    let factor = match profile.max - profile.min {
        1e290.. => 2f64.powi(-100),
        f64::MIN_POSITIVE.. | 0.0 => 1.0,
        _ => 2f64.powi(100),
    };
    let (origin, range) = (profile.min * factor, profile.max * factor - profile.min * factor);
    Scale { factor, origin, stretch: if range > 0.0 { range.recip() } else { 1.0 }, ..Scale::NONE }
}

impl<'a> Columns<'a> {
    pub fn new(table: &'a Table, positions: Vec<usize>, scales: Vec<Scale>, gaps: bool) -> Self {
        let groups = scales.chunks(LANES).map(Scale::lanes).collect();
        let is_plain = !gaps && !scales.iter().any(Scale::is_category);
        Self { table, positions, scales, groups, is_plain }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The columns at these indices.
    pub fn subset(&self, indices: &[usize]) -> Self {
        let positions = indices.iter().map(|&j| self.positions[j]).collect();
        let scales = indices.iter().map(|&j| self.scales[j]).collect();
        Self::new(self.table, positions, scales, !self.is_plain)
    }

    /// Splits the columns into ranges of `width`, a multiple of [`LANES`].
    pub fn panels(&self, width: usize) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let len = self.len();
        (0..len).step_by(width).map(move |start| start..len.min(start + width))
    }

    pub fn scales_of(&self, panel: &Range<usize>) -> Scales<'_> {
        let groups = &self.groups[panel.start / LANES..panel.end.div_ceil(LANES)];
        Scales { groups, is_plain: self.is_plain }
    }

    /// The scaled values of one of the [`Columns::panels`], row after row. Unused lanes hold 0.
    pub fn read<'b>(
        &self,
        panel: Range<usize>,
        rows: &[u32],
        buffer: &'b mut Buffer<Lanes<f64>>,
    ) -> Result<(&'b mut [Lanes<f64>], Scales<'_>)> {
        let scales = self.scales_of(&panel);
        let width = scales.groups.len();
        let tile = buffer.scratch(rows.len() * width)?;
        let height = (512 / width).max(32);
        for (rows, tile) in rows.chunks(height).zip(tile.chunks_mut(height * width)) {
            if !panel.len().is_multiple_of(LANES) {
                tile.chunks_mut(width).for_each(|row| row[width - 1] = [0.0; LANES]);
            }
            let positions = &self.positions[panel.clone()];
            self.table.read(positions, rows, tile.as_flattened_mut(), width * LANES);
            rescale(kernels::level(), tile, scales);
        }
        Ok((tile, scales))
    }
}
