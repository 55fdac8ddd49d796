//! The first pass over a source: what each column is like, and whether it can be used.

use std::collections::HashMap;

use super::{Levels, Outline, Profile, Source};
use crate::table::infinite;
use crate::{Context, Result};

/// From this many levels on, a category may be no more than a name for its rows.
pub(crate) const MANY_LEVELS: usize = 20;
/// A category names single rows if this share of its values is distinct.
const DISTINCT_SHARE: f64 = 0.95;

#[derive(Clone)]
pub(crate) struct Survey {
    pub outline: Outline,
    /// One for each column. A column that was not asked about looks like one of gaps alone.
    pub profiles: Vec<Profile>,
    /// The distinct values of each category.
    pub levels: HashMap<usize, Levels>,
    /// The columns that are known to name groups of rows, and the one that the caller named.
    pub groups: Vec<usize>,
    pub given_groups: Option<usize>,
    /// The columns that are known to do no more than name or count rows or groups.
    pub identifiers: Vec<usize>,
}

impl Survey {
    /// Looks at `columns`. An infinity is an error, unless its column is in `optional`.
    pub fn new(
        source: &dyn Source,
        columns: &[usize],
        optional: &[usize],
        context: &Context,
    ) -> Result<Self> {
        context.report("reading", 0, None)?;
        let outline = source.outline();
        let mut profiles = vec![Profile::EMPTY; outline.n_columns()];
        for (&column, profile) in columns.iter().zip(source.profiles(columns, context)?) {
            if profile.is_finite() {
                profiles[column] = profile;
            } else if !optional.contains(&column) {
                return Err(infinite(column));
            }
        }
        let (levels, groups, given_groups, identifiers) = Default::default();
        let mut survey = Self { outline, profiles, levels, groups, given_groups, identifiers };
        survey.find_levels(source, columns, context)?;
        Ok(survey)
    }

    /// Finds the distinct values of the categories among `columns`, where they are not known.
    pub fn find_levels(
        &mut self,
        source: &dyn Source,
        columns: &[usize],
        context: &Context,
    ) -> Result<()> {
        let mut unknown = Vec::new();
        for &column in columns {
            let profile = &self.profiles[column];
            if !self.outline.categorical[column] || self.levels.contains_key(&column) {
                continue;
            }
            let few_codes = ((self.outline.n_rows - profile.gaps) / 64).clamp(8, 32);
            // A level that does not occur does no harm, so a few codes need no second pass.
            let few =
                if profile.min > profile.max { Some(0) } else { profile.whole_span(few_codes) };
            if let Some(span) = few {
                self.levels.insert(
                    column,
                    Levels::new((0..span).map(|k| profile.min + k as f64).collect()),
                );
            } else {
                unknown.push(column);
            }
        }
        if !unknown.is_empty() {
            self.levels.extend(unknown.iter().copied().zip(source.levels(&unknown, context)?));
        }
        Ok(())
    }

    /// Looks at every column.
    pub fn of_all(source: &dyn Source, optional: &[usize], context: &Context) -> Result<Self> {
        let columns: Vec<usize> = (0..source.outline().n_columns()).collect();
        Self::new(source, &columns, optional, context)
    }

    /// Whether the source could only count the levels of this column.
    pub fn has_too_many_levels(&self, column: usize) -> bool {
        self.levels.get(&column).is_some_and(|levels| levels.values.len() < levels.count)
    }

    /// Whether a column only names the rows, or groups of them.
    pub fn is_identifier(&self, column: usize) -> bool {
        self.identifiers.contains(&column)
            || self.outline.categorical[column]
                && self.levels.get(&column).is_some_and(|levels| {
                    let values = self.outline.n_rows - self.profiles[column].gaps;
                    values >= MANY_LEVELS && levels.count as f64 >= DISTINCT_SHARE * values as f64
                })
    }
}
