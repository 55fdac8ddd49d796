//! The Cholesky factor of the free rows' system, which follows them as rows and columns change.

use faer::linalg::cholesky::llt::update::rank_r_update_clobber;
use faer::{Col, ColMut, Mat, MatMut, MatRef, Side};

use super::rows::Rows;
use crate::kernels::level;
use crate::kernels::vector::{add_scaled, dot};

/// A new factor costs as much as one update for each this many rows.
const ROWS_PER_UPDATE: usize = 8;

/// The factor of `X Xᵀ + constant + I/σ` on the free rows. Centred rows make `X Xᵀ` singular along
/// the ones, which the constant mends.
pub(super) struct Factor {
    lower: Mat<f64>,
    /// In the order of the factor.
    pub free: Vec<usize>,
    sigma: f64,
    constant: f64,
}

impl Factor {
    pub fn new(mut square: Vec<f64>, free: &[usize], sigma: f64) -> Self {
        let constant = square[0];
        square.iter_mut().for_each(|entry| *entry += constant);
        Self { lower: cholesky(square, free.len(), sigma), free: free.to_vec(), sigma, constant }
    }

    /// The factor once some columns have gone, if an update is sound and cheaper than a new one.
    pub fn without(mut self, dropped: Rows) -> Option<Self> {
        let (m, count) = (self.free.len(), dropped.columns.len());
        if ROWS_PER_UPDATE * count > m {
            return None;
        }
        let mut values = dropped.gather(&dropped.places(&self.free)).ok()?;
        let values = MatMut::from_column_major_slice_mut(&mut values, m, count);
        let mut signs = Col::full(count, -1.0).into_diagonal();
        rank_r_update_clobber(self.lower.as_mut(), values, signs.as_mut()).ok()?;
        Some(self)
    }

    /// The factor for other `free` rows of an `n` by `n` kernel, on the same terms.
    pub fn moved(
        mut self,
        free: &[usize],
        (kernel, n): (&[f64], usize),
        sigma: f64,
    ) -> Option<Self> {
        let mut turns = vec![0i8; n];
        free.iter().for_each(|&row| turns[row] += 1);
        self.free.iter().for_each(|&row| turns[row] -= 1);
        let changes = turns.iter().filter(|&&turn| turn != 0).count();
        if sigma != self.sigma || ROWS_PER_UPDATE * changes > free.len() {
            return None;
        }
        while let Some(at) = self.free.iter().rposition(|&row| turns[row] < 0) {
            self.remove(at)?;
        }
        for row in (0..n).filter(|&row| turns[row] > 0) {
            self.push(row, &kernel[row * n..][..n])?;
        }
        Some(self)
    }

    fn remove(&mut self, at: usize) -> Option<()> {
        self.free.remove(at);
        let (m, mut lost) = (self.free.len(), self.lower.get(at + 1.., at..at + 1).to_owned());
        for j in 0..at {
            self.lower.col_as_slice_mut(j).copy_within(at + 1.., at);
        }
        for j in at..m {
            let (to, from) = self.lower.two_cols_mut(j, j + 1);
            to.get_mut(j..m).copy_from(from.get(j + 1..));
        }
        self.lower.truncate(m, m);
        let mut sign = Col::full(1, 1.0).into_diagonal();
        rank_r_update_clobber(self.lower.get_mut(at.., at..), lost.as_mut(), sign.as_mut()).ok()
    }

    /// Adds a row, given its `products` with all rows.
    fn push(&mut self, row: usize, products: &[f64]) -> Option<()> {
        let m = self.free.len();
        let border = self.forward(self.free.iter().map(|&i| products[i] + self.constant).collect());
        let rest = products[row] + self.constant - dot(level(), &border, &border);
        let corner = Some(rest + 1.0 / self.sigma).filter(|&square| square > 0.0)?.sqrt();
        self.lower.resize_with(m + 1, m + 1, |i, j| match (i == m, j == m) {
            (true, true) => corner,
            (true, false) => border[j],
            (false, _) => 0.0,
        });
        self.free.push(row);
        Some(())
    }

    fn forward(&self, mut right: Vec<f64>) -> Vec<f64> {
        self.lower.solve_lower_triangular_in_place(ColMut::from_slice_mut(&mut right));
        right
    }

    /// The changes `δ` of the multipliers, and the shift of the intercept.
    pub fn solve(&self, errors: Vec<f64>, surplus: f64) -> (Vec<f64>, f64) {
        let (even, mut changes) = (self.forward(vec![1.0; errors.len()]), self.forward(errors));
        let shift = (dot(level(), &even, &changes) + surplus) / dot(level(), &even, &even);
        add_scaled(level(), &mut changes, -shift, &even);
        self.lower
            .transpose()
            .solve_upper_triangular_in_place(ColMut::from_slice_mut(&mut changes));
        (changes, shift - self.constant * surplus)
    }
}

/// Solves `(square + I/σ) x = right`.
pub(super) fn solve_ridge(square: Vec<f64>, sigma: f64, mut right: Vec<f64>) -> Vec<f64> {
    let lower = cholesky(square, right.len(), sigma);
    lower.solve_lower_triangular_in_place(ColMut::from_slice_mut(&mut right));
    lower.transpose().solve_upper_triangular_in_place(ColMut::from_slice_mut(&mut right));
    right
}

/// The factor of `square + I/σ`, with a larger ridge if rounding demands it.
fn cholesky(mut square: Vec<f64>, size: usize, sigma: f64) -> Mat<f64> {
    for ridge in (0..20).map(|tries| 100f64.powi(tries) / sigma) {
        square.iter_mut().step_by(size + 1).for_each(|entry| *entry += ridge);
        if let Ok(factor) = MatRef::from_column_major_slice(&square, size, size).llt(Side::Lower) {
            return factor.L().to_owned();
        }
    }
    Mat::identity(size, size)
}
