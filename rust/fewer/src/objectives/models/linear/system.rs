//! `G` and `b` of each model on one fold, and their solution where `G` is singular or nearly so.

use faer::{Mat, MatRef};

use super::products::Products;
use crate::memory::{room, zeros};
use crate::objectives::models::design::Design;
use crate::{Context, Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Family {
    LeastSquares { intercept: bool, cutoff: f64 },
    Ridge { intercept: bool, alpha: f64 },
    Discriminant { cutoff: f64, unbiased: bool },
}

impl Family {
    pub fn has_intercept(self) -> bool {
        !matches!(
            self,
            Self::LeastSquares { intercept: false, .. } | Self::Ridge { intercept: false, .. }
        )
    }

    /// What a column loses in the training rows of a class before it enters `G`.
    pub fn centre(self, design: &Design, fold: usize, column: usize, class: usize) -> f64 {
        let (classes, [mean, _]) = design.spreads(fold, column);
        match self {
            Self::Discriminant { .. } => classes[class][0],
            _ if self.has_intercept() => mean,
            _ => 0.0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct System<'a> {
    pub design: &'a Design,
    pub fold: usize,
    pub family: Family,
    pub products: &'a Products,
    pub context: &'a Context<'a>,
    /// The training rows, and what a discriminant's scatter is divided by.
    n: f64,
    freedom: f64,
    pub kappa: f64,
}

impl<'a> System<'a> {
    pub fn new(
        design: &'a Design,
        fold: usize,
        family: Family,
        products: &'a Products,
        context: &'a Context<'a>,
    ) -> Self {
        let part = &design.parts[fold];
        let (n, present) = (part.train.len(), part.counts.iter().filter(|&&n| n > 0.0).count());
        let unbiased = matches!(family, Family::Discriminant { unbiased: true, .. });
        let freedom = (if unbiased { n - present } else { n }) as f64;
        let kappa = if matches!(family, Family::Discriminant { .. }) { 0.5 / freedom } else { 0.0 };
        Self { design, fold, family, products, context, n: n as f64, freedom, kappa }
    }

    /// The value of a column at which it adds nothing to the outputs.
    pub fn origin(&self, column: usize) -> f64 {
        if self.family.has_intercept() { self.design.spreads(self.fold, column).1[0] } else { 0.0 }
    }

    pub fn diagonal(&self, column: usize) -> f64 {
        let (classes, [mean, squares]) = self.design.spreads(self.fold, column);
        let plain = squares + self.n * (mean - self.origin(column)).powi(2);
        match self.family {
            Family::LeastSquares { .. } => plain,
            Family::Ridge { alpha, .. } => plain + alpha * self.squared_scale(column),
            Family::Discriminant { .. } => classes.iter().map(|class| class[1]).sum(),
        }
    }

    /// The square of what scikit-learn divides a column by before it looks at singular values.
    pub fn squared_scale(&self, column: usize) -> f64 {
        match self.family {
            Family::Discriminant { .. } => self.diagonal(column) * self.freedom / self.n,
            _ => self.design.squared_scale(self.fold, column),
        }
    }

    /// Appends a column's entry of `b` for each output.
    pub fn right_side(&self, column: usize, b: &mut Vec<f64>) {
        if let Some((_, products)) = self.products.target(self.fold) {
            return b.push(products[column]);
        }
        let ((classes, [mean, _]), origin) =
            (self.design.spreads(self.fold, column), self.origin(column));
        let classes = classes.iter().zip(&self.design.parts[self.fold].counts);
        b.extend(classes.map(|(&[own, _], &count)| match self.family {
            _ if count == 0.0 => 0.0,
            Family::Discriminant { .. } => self.freedom * (own - mean),
            // The target is 1 in the class and -1 outside it.
            _ => 2.0 * count * (own - origin) - self.n * (mean - origin),
        }));
    }

    /// Writes the outputs of a solution: `weights` has a run of columns for each output, and
    /// `squares` the sum of its `z²`.
    pub fn predict(
        &self,
        columns: &[usize],
        weights: &[f64],
        squares: &[f64],
        outputs: &mut [f64],
    ) {
        let bias = |(c, &count): (usize, &f64)| {
            let constant = match (self.products.target(self.fold), self.family) {
                (Some((mean, _)), _) => mean,
                _ if count == 0.0 => f64::NEG_INFINITY,
                (_, Family::Discriminant { .. }) => (count / self.n).ln(),
                _ if self.family.has_intercept() => 2.0 * count / self.n - 1.0,
                _ => 0.0,
            };
            let terms = columns.iter().zip(&weights[c * columns.len()..]);
            let centre: f64 = terms.map(|(&column, weight)| weight * self.origin(column)).sum();
            constant - centre - self.kappa * squares[c]
        };
        let biases: Vec<f64> =
            self.design.parts[self.fold].counts.iter().enumerate().map(bias).collect();
        self.design.predict(self.fold, columns, weights, &biases, outputs);
    }

    /// Solves from the singular values of the training rows, cutting the same ones as scikit-learn.
    pub fn predict_by_svd(&self, columns: &[usize], outputs: &mut [f64]) -> Result<()> {
        self.context.check()?;
        let (design, part) = (self.design, &self.design.parts[self.fold]);
        let columns: Vec<usize> =
            columns.iter().copied().filter(|&j| self.diagonal(j) > 0.0).collect();
        let (n, k, n_outputs) = (part.train.len(), columns.len(), design.n_outputs());
        let scales: Vec<f64> = columns.iter().map(|&j| self.squared_scale(j).sqrt()).collect();
        // The decomposition makes copies of its own, and cannot fail for want of memory.
        room::<f64>(&[3 * n * k + 8 * k * k.min(n)])?;
        let (mut rows, mut b) = (zeros::<f64>(n * k)?, Vec::new());
        for ((&column, scale), slots) in columns.iter().zip(&scales).zip(rows.chunks_mut(n)) {
            let mut slots = slots.iter_mut();
            for (class, runs) in part.runs.iter().enumerate() {
                let centre = self.family.centre(design, self.fold, column, class);
                let values = runs.iter().flat_map(|run| &design.column(column)[run.clone()]);
                values.zip(&mut slots).for_each(|(value, slot)| *slot = (value - centre) / scale);
            }
            self.right_side(column, &mut b);
        }
        let (singular, v) =
            right_singular(MatRef::from_column_major_slice(&rows, n, k), self.context)?;
        let (cut, alpha) = match self.family {
            Family::LeastSquares { cutoff, .. } => (cutoff * singular.first().unwrap_or(&0.0), 0.0),
            Family::Ridge { alpha, .. } => (0.0, alpha),
            Family::Discriminant { cutoff, .. } => (cutoff, 0.0),
        };
        let rank = singular.iter().take_while(|&&value| value > cut).count();
        let directions = Mat::from_fn(k, rank, |j, r| {
            v[(j, r)] / scales[j] / (singular[r].powi(2) + alpha).sqrt()
        });
        let mut z = MatRef::from_column_major_slice(&b, n_outputs, k) * &directions;
        if let Family::Discriminant { cutoff, .. } = self.family {
            // The class means, too, lose their small singular values.
            let means = Mat::from_fn(n_outputs, rank, |c, r| part.counts[c].sqrt() * z[(c, r)]);
            let (singular, v) = right_singular(means.as_ref(), self.context)?;
            let kept =
                v.subcols(0, singular.iter().take_while(|&&s| s > cutoff * singular[0]).count());
            z = &z * kept * kept.transpose();
        }
        let weights = &directions * z.transpose();
        let weights: Vec<f64> =
            weights.col_iter().flat_map(|output| output.iter().copied()).collect();
        let squares: Vec<f64> = z.row_iter().map(|output| output.squared_norm_l2()).collect();
        self.predict(&columns, &weights, &squares, outputs);
        Ok(())
    }
}

/// The singular values, falling, and the right singular vectors.
fn right_singular(matrix: MatRef<f64>, context: &Context) -> Result<(Vec<f64>, Mat<f64>)> {
    if matrix.ncols() == 0 {
        return Ok((Vec::new(), Mat::new()));
    }
    let ((n, k), matrix) = (matrix.shape(), matrix.to_owned());
    // A tall matrix has those of its triangular factor, whose left vectors cost far less.
    let decompose = move || if n > k { matrix.qr().thin_R().thin_svd() } else { matrix.thin_svd() };
    let svd = context.wait_for(n * k * n.min(k) / 4, decompose)?;
    let svd =
        svd.map_err(|_| Error::Invalid("a singular value decomposition did not converge".into()))?;
    Ok((svd.S().column_vector().iter().copied().collect(), svd.V().to_owned()))
}
