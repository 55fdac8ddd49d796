//! The questions that each part of a table answers on its own, and how the answers add up.

use serde::{Deserialize, Serialize};

use super::excerpt::Excerpt;
use super::mismatch;
use crate::binning::Bins;
use crate::error::ensure;
use crate::tally::profile::{self, Fingerprint, Levels};
use crate::tally::{
    Cells, Centre, Labels, Moments, Outline, Profile, SAMPLE_ROWS, Source, TargetOutline, moments,
    sample_rows, scramble, window_rows,
};
use crate::{Context, Dataset, Result, Target};

/// A category of more levels is only counted, to see whether it names the rows.
pub(crate) const MAX_LEVELS: usize = 1 << 18;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Look { n_rows: usize, n_columns: usize },
    Levels { columns: Vec<usize> },
    Fingerprints { columns: Vec<usize> },
    Moments { columns: Vec<usize>, scales: Vec<f64>, target: Option<Profile> },
    Products { pivots: Vec<usize>, centres: Vec<Centre> },
    Histograms { columns: Vec<usize>, bins: Vec<Bins>, labels: Labels },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Tally {
    Look(Box<Look>),
    Levels(Vec<Sketch>),
    Fingerprints(Vec<Fingerprint>),
    Moments(Vec<Vec<Moments>>),
    Products(Vec<Vec<f64>>),
    Histograms(Vec<Cells>),
}

/// All that the first pass finds.
#[derive(Serialize, Deserialize)]
pub(super) struct Look {
    pub outline: Outline,
    pub profiles: Vec<Profile>,
    /// For the categories.
    pub levels: Vec<Option<Sketch>>,
    pub sample: Excerpt,
    pub windows: Excerpt,
}

/// Whether a part has the columns and the classes of the whole.
pub(super) fn check(part: &Dataset, n_columns: usize, labels: &Labels) -> Result<()> {
    ensure!(part.weights().is_none(), "a table in parts cannot have weights");
    let same_classes = labels.count == 1
        || !matches!(part.target(), Target::Classes { count, .. } if *count != labels.count);
    if part.table().n_columns() == n_columns && same_classes { Ok(()) } else { Err(mismatch()) }
}

impl Request {
    /// The columns that the answer depends on.
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Look { n_columns, .. } => (0..*n_columns).collect(),
            Self::Products { centres, .. } => (0..centres.len()).collect(),
            Self::Levels { columns }
            | Self::Fingerprints { columns }
            | Self::Moments { columns, .. }
            | Self::Histograms { columns, .. } => columns.clone(),
        }
    }

    pub fn answer(&self, part: &Dataset, first_row: usize, context: &Context) -> Result<Tally> {
        let (columns, width) = (self.columns(), part.table().n_columns());
        match self {
            Self::Look { .. } | Self::Products { .. } => {
                check(part, columns.len(), &Labels::none())?
            }
            Self::Histograms { bins, labels, .. } => check(part, bins.len(), labels)?,
            _ => check(
                part,
                columns.iter().fold(width, |least, column| least.max(column + 1)),
                &Labels::none(),
            )?,
        }
        Ok(match self {
            Self::Look { n_rows, .. } => {
                Tally::Look(Box::new(Look::of(part, first_row, *n_rows, context)?))
            }
            Self::Levels { .. } => Tally::Levels(Sketch::of_columns(part, &columns, context)?),
            Self::Fingerprints { .. } => {
                Tally::Fingerprints(profile::fingerprints(part, first_row, &columns, context)?)
            }
            Self::Moments { scales, target, .. } => {
                Tally::Moments(moments::moments(part, target.as_ref(), &columns, scales, context)?)
            }
            Self::Products { pivots, centres } => {
                Tally::Products(part.products(pivots, centres, context)?)
            }
            Self::Histograms { bins, labels, .. } => {
                Tally::Histograms(part.histograms(&columns, bins, labels, context)?)
            }
        })
    }
}

fn each<T>(mine: &mut [T], theirs: Vec<T>, merge: impl Fn(&mut T, T)) {
    mine.iter_mut().zip(theirs).for_each(|(mine, theirs)| merge(mine, theirs));
}

impl Tally {
    /// Adds the answer of the part that comes next.
    pub fn add(total: &mut Option<Self>, next: Self) -> Result<()> {
        let Some(total) = total else {
            *total = Some(next);
            return Ok(());
        };
        match (total, next) {
            (Self::Look(mine), Self::Look(theirs)) => mine.merge(*theirs)?,
            (Self::Levels(mine), Self::Levels(theirs)) => each(mine, theirs, Sketch::merge),
            (Self::Fingerprints(mine), Self::Fingerprints(theirs)) => {
                each(mine, theirs, Fingerprint::merge)
            }
            (Self::Histograms(mine), Self::Histograms(theirs)) => each(mine, theirs, Cells::merge),
            (Self::Moments(mine), Self::Moments(theirs)) => {
                each(mine, theirs, |a, b| Moments::merge_classes(a, &b))
            }
            (Self::Products(mine), Self::Products(theirs)) => {
                each(mine, theirs, |a, b| each(a, b, |a, b| *a += b))
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }
}

impl Look {
    fn of(part: &Dataset, first_row: usize, n_rows: usize, context: &Context) -> Result<Self> {
        let outline = part.outline();
        let all: Vec<usize> = (0..outline.n_columns()).collect();
        let categories: Vec<usize> =
            all.iter().copied().filter(|&column| outline.categorical[column]).collect();
        let mut levels = vec![None; all.len()];
        for (&column, sketch) in
            categories.iter().zip(Sketch::of_columns(part, &categories, context)?)
        {
            levels[column] = Some(sketch);
        }
        Ok(Self {
            profiles: part.profiles(&all, context)?,
            outline,
            levels,
            sample: Excerpt::of(part, first_row, &sample_rows(n_rows, SAMPLE_ROWS))?,
            windows: Excerpt::of(part, first_row, &window_rows(n_rows))?,
        })
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        match (&mut self.outline.target, other.outline.target) {
            _ if self.outline.categorical != other.outline.categorical => return Err(mismatch()),
            (TargetOutline::None, TargetOutline::None) => {}
            (TargetOutline::Numbers(mine), TargetOutline::Numbers(theirs)) => mine.merge(theirs),
            (TargetOutline::Classes(mine), TargetOutline::Classes(theirs))
                if mine.len() == theirs.len() =>
            {
                each(mine, theirs, |mine, theirs| *mine += theirs)
            }
            _ => return Err(mismatch()),
        }
        self.outline.n_rows += other.outline.n_rows;
        self.outline.weight += other.outline.weight;
        self.sample.extend(other.sample)?;
        self.windows.extend(other.windows)?;
        each(&mut self.profiles, other.profiles, Profile::merge);
        for (mine, theirs) in
            self.levels.iter_mut().flatten().zip(other.levels.into_iter().flatten())
        {
            mine.merge(theirs);
        }
        Ok(())
    }
}

/// Distinct values in the order of their hashes: all, or one more than [`MAX_LEVELS`]. The last
/// hash then tells how many there are, to about 0.2%.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sketch(Vec<f64>);

fn hash(value: f64) -> u64 {
    scramble((value + 0.0).to_bits())
}

impl Sketch {
    fn of_columns(part: &Dataset, columns: &[usize], context: &Context) -> Result<Vec<Self>> {
        let sketch = |levels: Levels| {
            let mut sketch = Self(Vec::new());
            sketch.merge(Self(levels.values));
            sketch
        };
        Ok(part.levels(columns, context)?.into_iter().map(sketch).collect())
    }

    fn merge(&mut self, other: Self) {
        let last = self.0.get(MAX_LEVELS).map_or(u64::MAX, |&value| hash(value));
        self.0.extend(other.0.into_iter().filter(|&value| hash(value) <= last));
        self.0.sort_by_key(|&value| hash(value));
        self.0.dedup();
        self.0.truncate(MAX_LEVELS + 1);
    }

    pub fn into_levels(mut self) -> Levels {
        if let Some(&last) = self.0.get(MAX_LEVELS) {
            let count = (MAX_LEVELS as f64 * 2f64.powi(64) / hash(last) as f64) as usize;
            return Levels { values: Vec::new(), count: count.max(MAX_LEVELS + 1) };
        }
        self.0.sort_unstable_by(f64::total_cmp);
        Levels { count: self.0.len(), values: self.0 }
    }
}
