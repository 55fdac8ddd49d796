//! Categories and sparse columns, taken apart into tracks.
//!
//! A track gives each point an amount, mostly 0, and two points are nearer by twice the smaller of
//! theirs. A level of a category is the amount 1/2 in the points that have it. A sparse column is
//! how far each value lies above 0 in one track, and how far below in another.

use super::Space;
use crate::Result;
use crate::kernels::overlap::PANEL;

/// Once this share of the points is on a track, a lane for every point beats a list.
const CROWDED: usize = 24;

/// Points with their amounts.
pub(super) type Entries = Vec<(u32, f64)>;

pub(super) enum Track {
    /// The amount is 1/2 where a bit is set; a word for each panel.
    Bits(Vec<u32>),
    /// To be given a lane.
    Crowded(Entries),
    /// To be kept as a list. The amounts may be negative.
    Rare(Entries),
    /// Adds to the points' own totals, and is never in common.
    Apart(Entries),
}

impl Track {
    fn of(entries: Entries, n_points: usize) -> Self {
        if entries.len() * CROWDED > n_points {
            Self::Crowded(entries)
        } else {
            Self::Rare(entries)
        }
    }
}

/// The tracks of column `j`, a category.
pub(super) fn of_category(space: &Space, j: usize) -> Result<Vec<Track>> {
    let (codes, gap_code) = space.codes(j)?;
    let mut counts = vec![0; gap_code + 1];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    // A bit is a sixteenth of a lane, so it pays sooner.
    let empty = |&count: &usize| match count * CROWDED * 4 > space.len() {
        true => Track::Bits(vec![0; space.len().div_ceil(PANEL)]),
        false => Track::Rare(Vec::new()),
    };
    let mut tracks: Vec<Track> = counts[..gap_code].iter().map(empty).collect();
    let mut gaps = Vec::new();
    for (point, code) in codes.into_iter().enumerate() {
        match tracks.get_mut(code as usize) {
            Some(Track::Bits(bits)) => bits[point / PANEL] |= 1 << (point % PANEL),
            Some(Track::Rare(entries)) => entries.push((point as u32, 0.5)),
            _ => gaps.push(point as u32),
        }
    }
    if !gaps.is_empty() {
        // These make a gap lie `gap` from a level, whose own amount is 1/2, and from another gap.
        let gap = space.columns.scales[j].gap;
        tracks.push(Track::Apart(with_amount(&gaps, gap / 2.0)));
        tracks.push(Track::Rare(with_amount(&gaps, (gap - 1.0) / 2.0)));
    }
    Ok(tracks)
}

/// The tracks of column `j`, whose stored `values` are scaled numbers.
pub(super) fn of_sparse(space: &Space, j: usize, values: &[(u32, f64)]) -> Vec<Track> {
    // Where every point has a value, 0 may lie outside the range.
    let zero = space.columns.scales[j].apply(0.0).clamp(0.0, 1.0);
    let (mut above, mut below, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
    for &(point, mut value) in values {
        if value.is_nan() {
            gaps.push((point, 0.5));
            value = 0.5;
        }
        if value != zero {
            if value > zero { &mut above } else { &mut below }.push((point, (value - zero).abs()));
        }
    }
    let sides = [above, below].into_iter().filter(|side| !side.is_empty());
    let gaps = (!gaps.is_empty()).then_some(Track::Apart(gaps));
    sides.map(|side| Track::of(side, space.len())).chain(gaps).collect()
}

fn with_amount(points: &[u32], amount: f64) -> Entries {
    points.iter().map(|&point| (point, amount)).collect()
}
