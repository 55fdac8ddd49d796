//! Rows grouped by their levels in several columns: the joint variable.

use std::collections::HashMap;

use crate::binning::Bins;
use crate::memory::{room, zeros};
use crate::{Context, Dataset, Result};

/// A group number, below `count`, for each row that counts.
#[derive(Clone, Debug)]
pub(crate) struct Groups {
    pub ids: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// All rows in one group.
    pub fn single(n_rows: usize) -> Result<Self> {
        Ok(Self { ids: zeros(n_rows)?, count: 1 })
    }

    /// The groups of each of `columns` under `bins[column]`: its levels.
    pub fn of_columns(
        data: &Dataset,
        columns: &[usize],
        bins: &[Bins],
        context: &Context,
    ) -> Result<Vec<Self>> {
        let rows = data.rows();
        room::<u32>(&[rows.len(), columns.len()])?;
        data.map_columns(
            columns,
            3,
            context,
            || (),
            |(), column, stored| {
                let bins = &bins[column];
                let mut ids = zeros(rows.len())?;
                if stored.zeros == 0 {
                    ids.iter_mut()
                        .zip(stored.values)
                        .for_each(|(id, &value)| *id = bins.level(value));
                } else {
                    ids.fill(bins.level(0.0));
                    for (row, value) in stored.entries() {
                        ids[rows.partition_point(|&other| other < row)] = bins.level(value);
                    }
                }
                Ok(Self { ids, count: bins.n_levels() })
            },
        )
    }

    /// The groups of rows that are together both here and in `other`.
    pub fn refined(&self, other: &Self) -> Result<Self> {
        let mut ids: Vec<u32> = zeros(self.ids.len())?;
        let pairs =
            self.ids.iter().zip(&other.ids).map(|(&a, &b)| a as usize * other.count + b as usize);
        let mut count = self.count * other.count;
        if count <= ids.len().max(256) {
            ids.iter_mut().zip(pairs).for_each(|(id, pair)| *id = pair as u32);
        } else {
            let mut numbers = HashMap::new();
            for (id, pair) in ids.iter_mut().zip(pairs) {
                let next = numbers.len() as u32;
                *id = *numbers.entry(pair).or_insert(next);
            }
            count = numbers.len();
        }
        Ok(Self { ids, count })
    }

    /// The weight of each group.
    pub fn totals(&self, data: &Dataset) -> Vec<f64> {
        let mut totals = vec![0.0; self.count];
        self.ids
            .iter()
            .zip(data.rows())
            .for_each(|(&id, &row)| totals[id as usize] += data.weight(row));
        totals
    }
}
