//! The null for methods that fit models: which rows their shuffles, subsamples and folds keep
//! together.

use super::Options;
use super::ledger::find_groups;
use crate::measures::null::{Blocks, Null, Scope};
use crate::table::check_position;
use crate::tally::Profile;
use crate::tally::survey::Survey;
use crate::{Assumption, Context, Dataset, Result, Target};

/// How to resample a table's rows without making noise look significant.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Resampling, Table, Target};
///
/// let x = Array2::from_shape_fn((6, 2), |(i, j)| (i * j) as f64);
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&[0, 0, 1, 1, 0, 0]))?;
/// let data = data.with_groups(&[7, 7, 8, 8, 9, 9])?;
/// let resampling = Resampling::of(&data, &Options::default(), &Context::default())?;
/// let donors = resampling.permutation(0);
/// assert!(donors.chunks(2).all(|pair| pair[0] / 2 == pair[1] / 2));
/// # Ok::<(), fewer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Resampling {
    /// What the rows were taken to be.
    pub assumption: Assumption,
    /// The columns that name groups of rows.
    pub identifiers: Vec<usize>,
    n_rows: usize,
    rows: Vec<u32>,
    blocks: Blocks,
    blocks_to_shuffle: Blocks,
}

impl Resampling {
    /// Looks at the groups and at the order of the rows. Of the options, only `groups`, `exclude`
    /// and `textbook` count.
    pub fn of(data: &Dataset, options: &Options, context: &Context) -> Result<Self> {
        let all: Vec<usize> = (0..data.table().n_columns()).collect();
        options
            .exclude
            .iter()
            .chain(&options.groups)
            .try_for_each(|&j| check_position(j, all.len()))?;
        let mut survey = Survey::new(data, &all, &all, context)?;
        find_groups(&mut survey, data, options, context)?;
        // A model can use a category only if its levels are on both sides of a split.
        survey.groups.retain(|column| survey.identifiers.contains(column));
        let mut columns = all;
        options.exclude.iter().for_each(|&column| survey.profiles[column] = Profile::EMPTY);
        columns.retain(|&j| !(survey.profiles[j].is_constant() || survey.is_identifier(j)));
        let is_order_used = !options.textbook && *data.target() != Target::None;
        let scope = Scope { columns: &columns, suspects: &columns, is_order_used };
        let null = Null::new(&data.clone().without_importances()?, &survey, scope, context)?;
        Ok(Self {
            assumption: Assumption { is_weighted: data.has_importances(), ..null.assumption },
            blocks: null.blocks(data, &survey, context)?,
            blocks_to_shuffle: null.blocks_to_shuffle(data, &survey, context)?,
            identifiers: survey.groups,
            n_rows: data.table().n_rows(),
            rows: data.rows().to_vec(),
        })
    }

    /// The block of each row, unless rows are independent. A row of weight 0 is in block 0.
    pub fn blocks(&self) -> Option<Vec<u32>> {
        let mut all = vec![0; self.n_rows];
        self.rows
            .iter()
            .zip(self.blocks.0.as_ref()?)
            .for_each(|(&row, &block)| all[row as usize] = block);
        Some(all)
    }

    /// A shuffle that moves whole blocks: for each row, the one that takes its place.
    pub fn permutation(&self, seed: u64) -> Vec<u32> {
        self.blocks_to_shuffle.donors(&self.rows, self.n_rows, seed)
    }
}
