//! Least squares, ridge and linear discriminants: the models that solve `G w = b`.
//!
//! `G` holds the products of the centred columns on the training rows, and `b` has a column for each
//! output. Write `G⁻¹` as a sum of `u uᵀ` over *directions* `u`. Each adds `z (u·x) - κ z²` to an
//! output, with `z = u·b` and `κ` nonzero only for discriminants. A column that joins or leaves
//! brings or takes exactly one direction.

mod factor;
mod products;
mod system;

use factor::{Effect, Factor};
use products::Products;
use system::{Family, System};

use super::design::Design;
use super::judge::Judge;
use super::{Learner, Output, Task};
use crate::Result;
use crate::error::ensure;
use crate::kernels::{LANES, level, outputs, vector};
use crate::memory::Buffer;
use crate::objectives::Move;

pub(super) struct Linear {
    family: Family,
    products: Products,
}

/// The parent on one fold.
struct Parent<'a> {
    system: System<'a>,
    /// Its factor and outputs, unless it is too large or too near to singular.
    fitted: Option<(Factor<'a>, Buffer<f64>)>,
}

#[derive(Default)]
struct Scratch {
    /// Eight directions, their weights side by side, and their values on the test rows.
    directions: [factor::Direction; LANES],
    weights: Vec<[f64; LANES]>,
    along: Buffer<f64>,
    lines: Vec<(f64, f64)>,
}

impl Linear {
    pub fn least_squares(design: &Design, intercept: bool, cutoff: f64) -> Result<Self> {
        ensure!(design.n_classes == 0, "least squares needs a target of numbers");
        ensure!(cutoff >= 0.0, "the cutoff must not be negative; got {cutoff}");
        Ok(Self::new(design, Family::LeastSquares { intercept, cutoff }))
    }

    pub fn ridge(design: &Design, alpha: f64, intercept: bool) -> Result<Self> {
        ensure!(alpha > 0.0 && alpha.is_finite(), "ridge's alpha must be positive; got {alpha}");
        Ok(Self::new(design, Family::Ridge { intercept, alpha }))
    }

    pub fn discriminant(design: &Design, cutoff: f64, unbiased: bool) -> Result<Self> {
        ensure!(design.n_classes > 0, "discriminant analysis needs classes");
        ensure!(cutoff >= 0.0, "the cutoff must not be negative; got {cutoff}");
        ensure!(
            design.parts.iter().all(|part| part.counts.iter().any(|&count| count > 1.0)),
            "discriminant analysis needs more training rows than classes in every fold"
        );
        Ok(Self::new(design, Family::Discriminant { cutoff, unbiased }))
    }

    fn new(design: &Design, family: Family) -> Self {
        Self { family, products: Products::new(design) }
    }
}

impl Learner for Linear {
    fn output(&self) -> Output {
        if matches!(self.family, Family::Discriminant { .. }) {
            Output::Logits
        } else {
            Output::Margins
        }
    }

    fn score(&mut self, task: &Task) -> Result<Vec<f64>> {
        let (design, columns) = (task.design, task.batch.parent);
        self.products.prepare(task, self.family)?;
        let (size, width) = (task.batch.largest(), design.parts[0].test.len());
        let refit = |k: usize| k * (k * k / 8 + 10 * k + design.n_outputs() * width / 8);
        let parents = task.each_fold(refit(columns.len()), |fold| {
            let system = System::new(design, fold, self.family, &self.products, task.context);
            let Some(factor) = Factor::of(system, columns)? else {
                return Ok(Parent { system, fitted: None });
            };
            let mut outputs = Buffer::zeros(design.n_outputs() * design.parts[fold].test.len())?;
            factor.predict(&mut outputs);
            Ok(Parent { system, fitted: Some((factor, outputs)) })
        })?;
        let single = |change: &Move| change.add.len() + change.remove.len() == 1;
        let cost = if parents.iter().any(|parent| parent.fitted.is_none()) {
            size * size * design.span / 2 + 20_000
        } else if task.batch.moves.iter().all(single) {
            100 + size * (10 + size / 8) + width * (size / 40 + design.n_outputs()) / 3
        } else {
            1000 + refit(size)
        };
        task.each_move(&parents, (cost, true), |parent, moves, scratch, judge| {
            moves.chunks(LANES).try_for_each(|moves| parent.score(task, moves, scratch, judge))
        })
    }
}

impl Parent<'_> {
    /// Scores up to eight moves.
    fn score(
        &self,
        task: &Task,
        moves: &[Move],
        scratch: &mut Scratch,
        judge: &mut Judge,
    ) -> Result<()> {
        let System { design, fold, .. } = self.system;
        let refit = |change: &Move, outputs: &mut [f64]| {
            let columns = change.apply(task.batch.parent);
            match Factor::of(self.system, &columns)? {
                Some(factor) => factor.predict(outputs),
                None => self.system.predict_by_svd(&columns, outputs)?,
            }
            Ok(())
        };
        let Some((factor, base)) = &self.fitted else {
            return moves
                .iter()
                .try_for_each(|change| judge.score(task, fold, |out| refit(change, out)));
        };
        let Scratch { directions, weights, along, lines } = scratch;
        let mut effects = [Effect::Unknown; LANES];
        weights.clear();
        weights.resize(factor.basis().len(), [0.0; LANES]);
        for (lane, (change, direction)) in moves.iter().zip(directions.iter_mut()).enumerate() {
            effects[lane] = match (change.add, change.remove) {
                (&[column], []) => factor.joining(column, direction),
                ([], &[column]) => factor.leaving(column, direction),
                _ => Effect::Unknown,
            };
            if effects[lane] == Effect::Direction {
                weights.iter_mut().zip(&direction.weights).for_each(|(all, &one)| all[lane] = one);
            }
        }
        let width = design.parts[fold].test.len();
        let along = along.scratch(LANES * width)?;
        if effects.contains(&Effect::Direction) {
            vector::combine(level(), factor.test_columns(), weights, along);
        }
        for (lane, (change, along)) in moves.iter().zip(along.chunks(width)).enumerate() {
            judge.score(task, fold, |out| {
                match effects[lane] {
                    Effect::None => out.copy_from_slice(base),
                    Effect::Unknown => refit(change, out)?,
                    Effect::Direction => {
                        let direction = &directions[lane];
                        let (sign, own) = match change.add {
                            &[column] => (1.0, design.test_column(fold, column)),
                            _ => (-1.0, along),
                        };
                        lines.clear();
                        lines.extend(direction.z.iter().map(|&z| {
                            (sign * z, -sign * z * (direction.centre + self.system.kappa * z))
                        }));
                        outputs::add_direction(
                            level(),
                            base,
                            along,
                            (direction.own, own),
                            lines,
                            out,
                        );
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
