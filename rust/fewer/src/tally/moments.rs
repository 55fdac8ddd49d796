//! Centred first and second moments of columns.

use serde::{Deserialize, Serialize};

use super::stripes::{self, Stripe, stripes};
use super::{Labels, Profile};
use crate::kernels::moments::{Running, accumulate};
use crate::kernels::{self, LANES};
use crate::memory::room;
use crate::table::Tile;
use crate::{Context, Dataset, Result, Target};

/// The moments of a column over the rows where it has no gap, and of a numeric target over the
/// same rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub(crate) weight: f64,
    /// A value of the column. `mean` is relative to it, so that an offset costs no digits.
    pub(crate) origin: f64,
    pub(crate) mean: f64,
    /// The sum of squared deviations from the mean.
    pub(crate) squares: f64,
    pub(crate) mean_y: f64,
    pub(crate) squares_y: f64,
    pub(crate) products: f64,
}

impl Moments {
    fn point(x: f64, y: f64, weight: f64) -> Self {
        Self { weight, origin: x, mean_y: y, ..Self::default() }
    }

    /// How far this mean lies above the other's.
    pub(crate) fn above(&self, other: &Self) -> f64 {
        (self.origin - other.origin) + (self.mean - other.mean)
    }

    /// Chan's update.
    pub(crate) fn merge(&mut self, other: &Self) {
        if self.weight == 0.0 {
            *self = *other;
        } else if other.weight > 0.0 {
            let (dx, dy) = (other.above(self), other.mean_y - self.mean_y);
            let share = other.weight / (self.weight + other.weight);
            let spread = self.weight * share;
            self.weight += other.weight;
            self.mean += dx * share;
            self.mean_y += dy * share;
            self.squares += other.squares + dx * dx * spread;
            self.squares_y += other.squares_y + dy * dy * spread;
            self.products += other.products + dx * dy * spread;
        }
    }

    pub(crate) fn pooled(parts: &[Self]) -> Self {
        let mut all = Self::default();
        parts.iter().for_each(|part| all.merge(part));
        all
    }

    pub(crate) fn merge_classes(mine: &mut [Self], theirs: &[Self]) {
        mine.iter_mut().zip(theirs).for_each(|(mine, theirs)| mine.merge(theirs));
    }
}

/// A power of two that brings a column's values near 1, where their squares neither overflow nor
/// vanish.
pub(crate) fn unit_scale(profile: &Profile) -> f64 {
    let largest = profile.min.abs().max(profile.max.abs());
    2f64.powi((-largest.log2()).clamp(-1020.0, 1020.0) as i32)
}

/// `target` is the profile of a numeric target over all rows of the source.
pub(super) fn moments(
    data: &Dataset,
    target: Option<&Profile>,
    columns: &[usize],
    scales: &[f64],
    context: &Context,
) -> Result<Vec<Vec<Moments>>> {
    let labels = &data.classes();
    let y: Vec<f64> = match (data.target(), target) {
        (Target::Numbers(numbers), Some(profile)) => {
            let scale = unit_scale(profile);
            numbers.iter().map(|y| y * scale - profile.min * scale).collect()
        }
        _ => Vec::new(),
    };
    if data.table().as_sparse().is_some() {
        room::<Moments>(&[columns.len(), labels.count])?;
        return sparse_moments(data, labels, &y, columns, scales, context);
    }
    let stripes = stripes(data, labels, (64 * labels.count).max(1 << 13), context)?;
    room::<Moments>(&[stripes.len(), columns.len(), labels.count])?;
    let tally = |tile: &mut Tile,
                 stripe: &Stripe,
                 (first, panel): (usize, &[usize]),
                 out: &mut Vec<Vec<Moments>>| {
        let start = out.len();
        out.resize(start + panel.len(), vec![Moments::default(); labels.count]);
        let fresh: Vec<Running> = scales[first..][..panel.len()]
            .chunks(LANES)
            .map(|scales| {
                Running::new(std::array::from_fn(|lane| *scales.get(lane).unwrap_or(&1.0)))
            })
            .collect();
        let mut running = vec![fresh; stripe.runs.len()];
        let (mut weights, mut targets) = (Vec::new(), Vec::new());
        let pieces = stripe.pieces(Tile::height(panel.len())).into_iter();
        let pieces = pieces.map(|((run, _), rows)| ((run, rows), rows));
        tile.each(data.table(), panel, pieces, |(run, rows), values| {
            pick(data.weights().unwrap_or_default(), rows, &mut weights);
            pick(&y, rows, &mut targets);
            accumulate(kernels::level(), values, &weights, &targets, &mut running[run]);
        })?;
        for ((class, _), running) in stripe.runs.iter().zip(running) {
            for (j, moments) in out[start..].iter_mut().enumerate() {
                moments[*class as usize] = lane_of(&running[j / LANES], j % LANES);
            }
        }
        Ok(())
    };
    stripes::tally(data, &stripes, columns, context, tally, |mine, theirs| {
        Moments::merge_classes(mine, &theirs)
    })
}

/// The given rows of `values`, or nothing if there are none.
fn pick(values: &[f64], rows: &[u32], picked: &mut Vec<f64>) {
    picked.clear();
    if !values.is_empty() {
        picked.extend(rows.iter().map(|&row| values[row as usize]));
    }
}

fn lane_of(running: &Running, lane: usize) -> Moments {
    let moments = Moments {
        weight: running.weight[lane],
        origin: running.origin[lane],
        mean: running.mean[lane],
        squares: running.squares[lane],
        mean_y: running.mean_y[lane],
        squares_y: running.squares_y[lane],
        products: running.products[lane],
    };
    if moments.weight > 0.0 { moments } else { Moments::default() }
}

fn sparse_moments(
    data: &Dataset,
    labels: &Labels,
    y: &[f64],
    columns: &[usize],
    scales: &[f64],
    context: &Context,
) -> Result<Vec<Vec<Moments>>> {
    let point = |x: f64, row: u32| {
        Moments::point(x, *y.get(row as usize).unwrap_or(&0.0), data.weight(row))
    };
    let mut all_zero = vec![Moments::default(); labels.count];
    for &row in data.rows() {
        all_zero[labels.of(data, row) as usize].merge(&point(0.0, row));
    }
    let mut scale_of = vec![1.0; data.table().n_columns()];
    columns.iter().zip(scales).for_each(|(&column, &scale)| scale_of[column] = scale);
    data.map_columns(columns, 10, context, Vec::new, |rest, column, stored| {
        rest.clone_from(&all_zero);
        let mut moments = vec![Moments::default(); labels.count];
        for (row, value) in stored.entries() {
            let class = labels.of(data, row) as usize;
            let entry = point(value * scale_of[column], row);
            if !value.is_nan() {
                moments[class].merge(&entry);
            }
            // Takes the row out of the zeros: Chan's update, backwards.
            let zeros = &mut rest[class];
            let (before, dy) = (zeros.weight, entry.mean_y - zeros.mean_y);
            zeros.weight -= entry.weight;
            if zeros.weight > 0.0 && !y.is_empty() {
                zeros.mean_y -= dy * entry.weight / zeros.weight;
                zeros.squares_y -= dy * dy * entry.weight * before / zeros.weight;
            }
        }
        moments.iter_mut().zip(&*rest).for_each(|(moments, zeros)| moments.merge(zeros));
        Ok(moments)
    })
}
