//! Rows to fit on and rows to score on.

use crate::error::ensure;
use crate::{Dataset, Result, Target};

/// One split of the rows. The two sides may be any rows at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to fit on.
    pub train: Vec<u32>,
    /// The rows to score on.
    pub test: Vec<u32>,
}

impl Fold {
    /// Deals the rows to `count` test sets in turn, class by class, so that each has its share of
    /// every class.
    pub fn deal(data: &Dataset, count: usize) -> Result<Vec<Self>> {
        let mut rows = data.rows().to_vec();
        ensure!(
            (2..=rows.len()).contains(&count),
            "cannot split {} rows into {count} folds",
            rows.len()
        );
        if let Target::Classes { codes, .. } = data.target() {
            rows.sort_by_key(|&row| codes[row as usize]);
        }
        let mut dealt = vec![0; data.table().n_rows()];
        rows.iter().enumerate().for_each(|(turn, &row)| dealt[row as usize] = turn % count);
        let fold = |fold| {
            let (test, train) = data.rows().iter().partition(|&&row| dealt[row as usize] == fold);
            Self { train, test }
        };
        Ok((0..count).map(fold).collect())
    }

    /// Fails unless there are folds, and both sides of each hold rows of the table.
    pub(crate) fn check(folds: &[Self], n_rows: usize) -> Result<()> {
        ensure!(!folds.is_empty(), "there are no folds to score on");
        for (index, fold) in folds.iter().enumerate() {
            ensure!(
                !fold.train.is_empty() && !fold.test.is_empty(),
                "fold {index} has no training rows or no test rows"
            );
            ensure!(
                fold.train.iter().chain(&fold.test).all(|&row| (row as usize) < n_rows),
                "fold {index} names a row beyond the table's {n_rows}"
            );
        }
        Ok(())
    }
}
