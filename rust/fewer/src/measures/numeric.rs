//! The moments of a source's columns, on a safe scale, and the F test that rests on them.

use super::information::ratio;
use super::significance::f_tail;
use super::trend::{Shape, explained_pvalue};
use crate::tally::moments::unit_scale;
use crate::tally::survey::Survey;
use crate::tally::{Centre, Moments, Profile, Source, TargetOutline};
use crate::{Context, Result};

/// The moments of one column: for each class, or one in all for a numeric target.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub classes: Vec<Moments>,
    pub pooled: Moments,
    /// The factor that the values were multiplied by.
    scale: f64,
}

/// A statistic of the F distribution.
#[derive(Clone, Copy)]
pub(crate) struct FTest {
    /// The sums of squares that the target explains and leaves.
    pub explained: f64,
    pub residual: f64,
    freedom: (f64, f64),
}

impl FTest {
    /// Infinite where the target explains everything.
    pub fn statistic(&self) -> f64 {
        match self.explained > 0.0 && self.freedom.1 > 0.0 {
            true => (self.explained / self.freedom.0) / (self.residual / self.freedom.1),
            false => 0.0,
        }
    }

    /// The p-value where the rows count `effect` times less.
    pub fn pvalue(&self, effect: f64) -> f64 {
        let (terms, left) = self.freedom;
        let fewer_left = (terms + left + 1.0) / effect - terms - 1.0;
        f_tail(self.statistic() * fewer_left / left, terms, fewer_left)
    }
}

impl Summary {
    fn new(classes: Vec<Moments>, scale: f64) -> Self {
        Self { pooled: Moments::pooled(&classes), classes, scale }
    }

    /// Whether the column surely varies, with no infinity and no square out of range.
    fn is_sound(&self) -> bool {
        (1e-140..1e140).contains(&self.pooled.squares)
    }

    pub fn centre(&self) -> Centre {
        Centre { scale: self.scale, origin: self.pooled.origin, mean: self.pooled.mean }
    }

    /// Whether the column's `range` reaches about as far each way as a normal variable's would.
    pub fn has_normal_tails(&self, range: &Profile) -> bool {
        let (centre, Moments { weight, squares, .. }) = (self.centre(), self.pooled);
        let (deviation, usual) = ((squares / weight).sqrt(), (2.0 * weight.ln()).sqrt());
        let ends = [centre.of(range.max), -centre.of(range.min)];
        ends.iter().all(|end| (0.55 * usual..=usual + 1.0).contains(&(end / deviation)))
    }

    /// A p-value for the F test that holds whatever the tails are. No variable is more skewed than
    /// its farthest value is far, so it needs only the column's `range` and the `target`.
    pub fn safe_pvalue(&self, range: &Profile, target: &TargetOutline, effect: f64) -> f64 {
        let (centre, Moments { weight, squares, mean_y, squares_y, .. }) =
            (self.centre(), self.pooled);
        let farthest = |distance: f64, squares: f64| Shape {
            skewness: distance / (squares / weight).sqrt(),
            kurtosis: 0.0,
        };
        let own = farthest(centre.of(range.max).max(-centre.of(range.min)), squares);
        let target = match target {
            TargetOutline::Numbers(y) => {
                let scale = unit_scale(y);
                farthest(mean_y.max(y.max * scale - y.min * scale - mean_y), squares_y)
            }
            _ => {
                let present =
                    self.classes.iter().map(|class| class.weight).filter(|&rows| rows > 0.0);
                let rarest = present.fold(weight, f64::min);
                farthest(1.0 - rarest / weight, rarest * (1.0 - rarest / weight))
            }
        };
        let test = self.f_test();
        let correlation = own.normalized(target, (test.explained / squares).sqrt());
        explained_pvalue(correlation * correlation, test.freedom.0, weight / effect)
    }

    /// The analysis of variance over classes, or the regression on a numeric target.
    pub fn f_test(&self) -> FTest {
        let all = &self.pooled;
        if self.classes.len() == 1 {
            let explained = ratio(all.products * all.products, all.squares_y).min(all.squares);
            // What is left of an exact fit is rounding, which would differ between layouts.
            let residual = Some(all.squares - explained).filter(|&left| left > 1e-14 * all.squares);
            return FTest {
                explained,
                residual: residual.unwrap_or(0.0),
                freedom: (1.0, all.weight - 2.0),
            };
        }
        let present = || self.classes.iter().filter(|class| class.weight > 0.0);
        let count = present().count() as f64;
        FTest {
            explained: present().map(|class| class.weight * class.above(all).powi(2)).sum(),
            residual: present().map(|class| class.squares).sum(),
            freedom: (count - 1.0, all.weight - count),
        }
    }
}

/// Summarizes each of `columns`; a category's summary is empty. It takes one pass for all but the
/// odd ones: the survey covers those, and the categories. An infinity is an error, unless its
/// column is in `optional`.
pub(crate) fn summarize(
    source: &dyn Source,
    columns: &[usize],
    optional: &[usize],
    context: &Context,
) -> Result<(Vec<Summary>, Survey)> {
    context.report("reading", 0, None)?;
    let categorical = source.outline().categorical;
    let mut summaries = vec![Summary::default(); columns.len()];
    let measure = |summaries: &mut [Summary], places: Vec<usize>, scale: &dyn Fn(usize) -> f64| {
        let some: Vec<usize> = places.iter().map(|&k| columns[k]).collect();
        let scales: Vec<f64> = some.iter().map(|&column| scale(column)).collect();
        let moments =
            if some.is_empty() { Vec::new() } else { source.moments(&some, &scales, context)? };
        for ((k, scale), moments) in places.into_iter().zip(scales).zip(moments) {
            summaries[k] = Summary::new(moments, scale);
        }
        Result::Ok(())
    };
    measure(
        &mut summaries,
        (0..columns.len()).filter(|&k| !categorical[columns[k]]).collect(),
        &|_| 1.0,
    )?;

    let mut odd: Vec<usize> = (0..columns.len()).filter(|&k| !summaries[k].is_sound()).collect();
    let survey = Survey::new(
        source,
        &odd.iter().map(|&k| columns[k]).collect::<Vec<_>>(),
        optional,
        context,
    )?;
    odd.iter().for_each(|&k| summaries[k] = Summary::default());
    odd.retain(|&k| {
        !categorical[columns[k]]
            && survey.profiles[columns[k]].min < survey.profiles[columns[k]].max
    });
    measure(&mut summaries, odd, &|column| unit_scale(&survey.profiles[column]))?;
    Ok((summaries, survey))
}
