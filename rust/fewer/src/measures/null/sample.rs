//! The rows on which dependence is measured: the fixed sample, and then the windows.

use std::ops::Range;

use super::contrasts::{Kind, Variable};
use crate::binning::{Binning, Bins, bin_count};
use crate::measures::groups::Groups;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{SAMPLE_ROWS, Source, WINDOW_ROWS, sample_rows, window_rows};
use crate::{Context, Dataset, Result, Table, Target};

/// Bins this fine lose almost nothing of a column's ranks.
const BINS: usize = 32;

/// Rows of a [`Sample`] that are evenly spaced in the table.
pub(super) struct Sequence {
    pub rows: Range<usize>,
    /// The table's rows from one to the next.
    pub spacing: f64,
    /// The longest lag, in the table's rows, to take from it.
    pub longest_lag: f64,
}

pub(super) struct Sample<'a> {
    parts: Vec<Dataset<'a>>,
    /// One for each row.
    pub frequencies: Vec<f64>,
    /// The rows of the whole table, and the bins that tests cut them into.
    pub n_rows: usize,
    n_bins: usize,
}

impl<'a> Sample<'a> {
    pub fn new(source: &'a dyn Source, survey: &Survey, context: &Context) -> Result<Self> {
        let scattered = source.sample(context)?.without_importances()?;
        let parts = match scattered.has_frequencies() {
            true => vec![scattered],
            false => {
                let scattered = scattered.at(&sample_rows(scattered.rows().len(), SAMPLE_ROWS));
                std::iter::once(scattered).chain(source.windows()?).collect()
            }
        };
        Self::of_parts(parts, survey)
    }

    /// Every row of `data`.
    pub fn whole(data: &Dataset<'a>, survey: &Survey) -> Result<Self> {
        Self::of_parts(vec![data.clone().without_importances()?], survey)
    }

    fn of_parts(parts: Vec<Dataset<'a>>, survey: &Survey) -> Result<Self> {
        let frequencies =
            parts.iter().flat_map(|part| part.rows().iter().map(|&row| part.frequency(row)));
        Ok(Self {
            frequencies: frequencies.collect(),
            parts,
            n_rows: survey.outline.n_rows,
            n_bins: bin_count(None, survey.outline.weight)?,
        })
    }

    /// The rows from all over the table, which come first.
    pub fn scattered(&self) -> &Dataset<'a> {
        &self.parts[0]
    }

    /// The windows, if there are any, and the scattered rows, by rising spacing.
    pub fn sequences(&self) -> Vec<Sequence> {
        let (count, all) = (self.scattered().rows().len(), self.frequencies.len());
        let spacing = self.n_rows as f64 / count as f64;
        let longest_lag = spacing.next_down().min(WINDOW_ROWS as f64 / 16.0);
        let windows = Sequence { rows: count..all, spacing: 1.0, longest_lag };
        let scattered = Sequence { rows: 0..count, spacing, longest_lag: f64::INFINITY };
        [windows, scattered].into_iter().filter(|sequence| !sequence.rows.is_empty()).collect()
    }

    /// About where each row is in the table.
    pub fn positions(&self) -> Vec<f64> {
        let scattered = sample_rows(self.n_rows, self.scattered().rows().len());
        let all = scattered.into_iter().chain(window_rows(self.n_rows));
        all.take(self.frequencies.len()).map(|position| position as f64).collect()
    }

    pub fn values(&self, column: usize) -> Result<Vec<f64>> {
        let of_part = |part: &Dataset| part.table().column(column, part.rows());
        Ok(self.parts.iter().map(of_part).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn is_category(&self, column: usize) -> bool {
        self.scattered().table().categorical()[column]
    }

    /// Each row's number or class.
    pub fn target_values(&self) -> Vec<f64> {
        self.of_rows(|part, row| match part.target() {
            Target::Classes { codes, .. } => codes[row].into(),
            Target::Numbers(numbers) => numbers[row],
            Target::None => 0.0,
        })
    }

    /// The groups that the caller gave beside the table.
    pub fn given_groups(&self) -> Option<Groups> {
        let group =
            |part: &Dataset, row| part.groups().map_or(0.0, |groups: &[u32]| groups[row] as f64);
        self.scattered().groups().map(|_| Groups::of_labels(&self.of_rows(group)))
    }

    fn of_rows(&self, value: impl Fn(&Dataset, usize) -> f64) -> Vec<f64> {
        let rows =
            self.parts.iter().flat_map(|part| part.rows().iter().map(move |&row| (part, row)));
        rows.map(|(part, row)| value(part, row as usize)).collect()
    }

    pub fn target(&self, context: &Context) -> Result<Variable> {
        let values = self.target_values();
        if !matches!(self.scattered().target(), Target::Numbers(_)) {
            return Ok(self.category(&values));
        }
        let column = Dataset::new(Table::new(&values[..])?, Target::None)?;
        let bins = fine_bins(&column.with_frequencies(&self.frequencies)?, &[0], context)?;
        Ok(self.numbers(&values, &bins[0]))
    }

    /// Maps each of the ascending `columns` as a variable.
    pub fn map<R: Send>(
        &self,
        columns: &[usize],
        context: &Context,
        run: impl Fn(usize, Variable) -> R + Sync,
    ) -> Result<Vec<R>> {
        let numbers: Vec<usize> =
            columns.iter().copied().filter(|&j| !self.is_category(j)).collect();
        let bins = fine_bins(self.scattered(), &numbers, context)?;
        let of_column = |(): &mut (), &column: &usize| {
            let values = self.values(column)?;
            Ok(run(
                column,
                match self.is_category(column) {
                    true => self.category(&values),
                    false => self.numbers(&values, &bins[column]),
                },
            ))
        };
        context.map_each(50 * self.frequencies.len(), columns, || (), of_column)
    }

    fn category(&self, values: &[f64]) -> Variable {
        let kind = Kind { is_ordered: false, has_missing: false, n_bins: self.n_bins };
        Variable::new(Groups::of_values(values), kind, &self.frequencies)
    }

    fn numbers(&self, values: &[f64], bins: &Bins) -> Variable {
        let bins = Bins::new(bins.cuts().to_vec(), true);
        let ids = values.iter().map(|&value| bins.level(value)).collect();
        let kind = Kind { is_ordered: true, has_missing: true, n_bins: self.n_bins };
        Variable::new(Groups { ids, count: bins.n_levels() }, kind, &self.frequencies)
    }
}

fn fine_bins(data: &Dataset, columns: &[usize], context: &Context) -> Result<Vec<Bins>> {
    let rule = Rule { binning: Binning::Quantile, n_bins: Some(BINS), exact: false };
    Survey::new(data, columns, columns, context)?.bins(data, columns, rule, context)
}
