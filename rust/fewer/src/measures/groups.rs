//! Rows grouped by their levels in several columns: the joint variable.

use std::collections::HashMap;

use crate::binning::Bins;
use crate::memory::{room, zeros};
use crate::tally::scramble;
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

    /// A group for each distinct value, in the order of their first rows. NaN is a value too.
    pub fn of_values(values: &[f64]) -> Self {
        Self::numbered(
            values
                .iter()
                .map(|&value| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }),
        )
    }

    /// As [`Groups::of_values`], but each row without a label is a group of its own.
    pub fn of_labels(labels: &[f64]) -> Self {
        // These are the bits of other NaNs, and so of no label.
        let key =
            |(label, row): (&f64, u64)| if label.is_nan() { !row } else { (label + 0.0).to_bits() };
        Self::numbered(labels.iter().zip(0..).map(key))
    }

    fn numbered(keys: impl Iterator<Item = u64>) -> Self {
        let (mut numbers, mut recent) = (HashMap::new(), [None; 256]);
        let id = |key: u64| {
            // Most variables have a few values, which then need no hashing.
            let slot = &mut recent[scramble(key) as usize % 256];
            let known = slot.filter(|&(other, _)| other == key).map(|(_, id)| id);
            let next = numbers.len() as u32;
            slot.insert((key, known.unwrap_or_else(|| *numbers.entry(key).or_insert(next)))).1
        };
        let ids = keys.map(id).collect();
        Self { ids, count: numbers.len() }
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
        let pairs =
            self.ids.iter().zip(&other.ids).map(|(&a, &b)| a as usize * other.count + b as usize);
        let count = self.count * other.count;
        if count > self.ids.len().max(256) {
            return Ok(Self::numbered(pairs.map(|pair| pair as u64)));
        }
        let mut ids: Vec<u32> = zeros(self.ids.len())?;
        ids.iter_mut().zip(pairs).for_each(|(id, pair)| *id = pair as u32);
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
