//! The settings that all filters share.

use crate::error::ensure;
use crate::table::check_position;
use crate::tally::cuts::Rule;
use crate::tally::{Outline, TargetOutline};
use crate::{Binning, Error, Result, Size};

/// The settings of a filter. Those that a method has no use for are ignored.
///
/// ```
/// let options = fewer::Options { include: vec![3], ..fewer::Options::count(10) };
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How many columns to keep.
    pub size: Size,
    /// The least that [`Size::Auto`] keeps.
    pub min_size: usize,
    /// The most that noise may be, on average, of what [`Size::Auto`] keeps; 0.05 by default.
    pub alpha: f64,
    /// Columns to keep regardless. They come first and count towards the size.
    pub include: Vec<usize>,
    /// Columns never to keep.
    pub exclude: Vec<usize>,
    /// A column that names groups of rows, as [`Dataset::with_groups`](crate::Dataset::with_groups)
    /// does beside the table. It is no candidate.
    pub groups: Option<usize>,
    /// How numbers are binned; `None` for the method's own choice.
    pub binning: Option<Binning>,
    /// The number of bins; `None` for one that suits the number of rows.
    pub n_bins: Option<usize>,
    /// Gives the published algorithm: no correction for chance, no look at the order of the rows,
    /// and no guards against constants, identifiers and copies.
    pub textbook: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            size: Size::Auto,
            min_size: 0,
            alpha: 0.05,
            include: Vec::new(),
            exclude: Vec::new(),
            groups: None,
            binning: None,
            n_bins: None,
            textbook: false,
        }
    }
}

impl Options {
    /// The defaults, keeping this many columns.
    pub fn count(count: usize) -> Self {
        Self { size: Size::Count(count), ..Self::default() }
    }

    pub(crate) fn rule(&self, binning: Binning) -> Rule {
        Rule { binning, n_bins: self.n_bins, exact: self.textbook }
    }

    pub(crate) fn check(&self, outline: &Outline) -> Result<()> {
        ensure!(
            outline.weight >= 2.0 || outline.n_rows >= 2,
            "there is 1 sample (one row); selection needs at least 2"
        );
        ensure!(
            self.alpha > 0.0 && self.alpha <= 1.0,
            "alpha must be in (0, 1]; got {}",
            self.alpha
        );
        let mut forced = vec![false; outline.n_columns()];
        for &column in self.include.iter().chain(&self.exclude) {
            check_position(column, forced.len())?;
            ensure!(!forced[column], "column {column} stands twice in include and exclude");
            forced[column] = true;
        }
        self.groups.map_or(Ok(()), |column| check_position(column, forced.len()))?;
        if let Size::Count(count) = self.size {
            let included = self.include.len();
            ensure!(count > 0, "the number of columns to select must be at least 1");
            ensure!(
                included <= count,
                "include holds {included} columns, more than the {count} to select"
            );
        }
        Ok(())
    }

    /// As [`Options::check`], for a method that needs a target which varies.
    pub(crate) fn check_supervised(&self, outline: &Outline) -> Result<()> {
        self.check(outline)?;
        match &outline.target {
            TargetOutline::None => return Err(Error::Invalid("this method needs a target".into())),
            TargetOutline::Classes(totals) => {
                let present = totals.iter().filter(|&&total| total > 0.0).count();
                ensure!(present > 1, "the target has only one class; selection needs at least 2");
            }
            TargetOutline::Numbers(profile) => {
                ensure!(
                    !profile.is_constant(),
                    "the target is constant; selection needs it to vary"
                );
            }
        }
        Ok(())
    }
}
