//! Rows that are never in one place: a stream of batches, or parts held by a cluster's workers.
//!
//! [`Partitioned`] is a [`Source`], so the filters that work on counts and moments take it as they
//! take a [`Dataset`], and give the same picks.
//!
//! ```
//! use fewer::ndarray::Array2;
//! use fewer::partitioned::{Partitioned, Visit};
//! use fewer::{Context, Criterion, Dataset, Options, Table, Target};
//!
//! // Ten batches of 100 rows, made afresh for each pass.
//! let batches = |_columns: &[usize], visit: Visit| {
//!     (0..10).try_for_each(|batch| {
//!         let x = Array2::from_shape_fn((100, 4), |(i, j)| ((100 * batch + i) % (j + 2)) as f32);
//!         let codes = x.column(1).iter().map(|&value| value as u32).collect();
//!         visit(&Dataset::new(Table::new(x.view())?, Target::Classes { codes, count: 3 })?)
//!     })
//! };
//! let context = Context::default();
//! let stream = Partitioned::stream(&batches, (1000, 4), &context)?;
//! assert_eq!(fewer::greedy(&stream, Criterion::Cmim, &Options::count(1), &context)?.picks, [1]);
//! # Ok::<(), fewer::Error>(())
//! ```

mod cluster;
mod excerpt;
mod request;

pub use cluster::{Cluster, Shard, answer, merge};
use request::{Look, Request, Tally};

use super::binned::Binned;
use super::profile::{Fingerprint, Levels};
use super::{Cells, Centre, Counts, Labels, Moments, Outline, Profile, Source, TargetOutline};
use crate::binning::Bins;
use crate::error::ensure;
use crate::{Context, Dataset, Error, Result};

/// What [`Batches`] calls with each batch.
pub type Visit<'v> = &'v mut (dyn FnMut(&Dataset) -> Result<()> + Send);

/// Rows that can be read several times, in the same order. A closure with the signature of
/// [`Batches::read`] is one.
pub trait Batches: Sync {
    /// Visits each batch in turn. Every batch has all the columns and no weights, and codes its
    /// classes and categories as the others do. Only `columns` need hold their true values.
    fn read(&self, columns: &[usize], visit: Visit) -> Result<()>;
}

impl<F: Fn(&[usize], Visit) -> Result<()> + Sync> Batches for F {
    fn read(&self, columns: &[usize], visit: Visit) -> Result<()> {
        self(columns, visit)
    }
}

#[derive(Clone, Copy)]
enum Rows<'a> {
    Stream(&'a dyn Batches),
    Cluster(&'a dyn Cluster),
}

/// A source that keeps only small tallies, samples of 20,480 rows, and the binned table.
pub struct Partitioned<'a> {
    rows: Rows<'a>,
    n_rows: usize,
    look: Look,
}

impl<'a> Partitioned<'a> {
    /// Makes the first pass over batches that together have this many rows and columns.
    pub fn stream(
        batches: &'a dyn Batches,
        shape: (usize, usize),
        context: &Context,
    ) -> Result<Self> {
        Self::new(Rows::Stream(batches), shape, context)
    }

    /// Makes the first pass over a cluster's parts, which together have this shape.
    pub fn cluster(
        cluster: &'a dyn Cluster,
        shape: (usize, usize),
        context: &Context,
    ) -> Result<Self> {
        Self::new(Rows::Cluster(cluster), shape, context)
    }

    fn new(rows: Rows<'a>, (n_rows, n_columns): (usize, usize), context: &Context) -> Result<Self> {
        let Tally::Look(look) = rows.ask(&Request::Look { n_rows, n_columns }, n_rows, context)?
        else {
            return Err(mismatch());
        };
        same_rows(look.outline.n_rows, n_rows)?;
        Ok(Self { rows, n_rows, look: *look })
    }
}

fn mismatch() -> Error {
    Error::Invalid("the parts of the table disagree about its columns or its target".into())
}

fn same_rows(found: usize, expected: usize) -> Result<()> {
    ensure!(
        found == expected,
        "the table changed while it was read: it gave {expected} rows, then {found}"
    );
    Ok(())
}

impl Rows<'_> {
    fn ask(self, request: &Request, n_rows: usize, context: &Context) -> Result<Tally> {
        let batches = match self {
            Self::Cluster(cluster) => return cluster::ask(cluster, request),
            Self::Stream(batches) => batches,
        };
        let mut total = None;
        pass(batches, &request.columns(), ("reading", n_rows), context, |batch, first_row| {
            Tally::add(&mut total, request.answer(batch, first_row, context)?)
        })?;
        total.ok_or_else(|| Error::Invalid("the table has no rows".into()))
    }
}

/// Visits each batch with the position of its first row.
fn pass(
    batches: &dyn Batches,
    columns: &[usize],
    (stage, n_rows): (&'static str, usize),
    context: &Context,
    mut visit: impl FnMut(&Dataset, usize) -> Result<()> + Send,
) -> Result<()> {
    let mut done = 0;
    batches.read(columns, &mut |batch| {
        visit(batch, done)?;
        done += batch.table().n_rows();
        context.report(stage, done, Some(n_rows))
    })?;
    same_rows(done, n_rows)
}

/// The answer to a request, which is the variant of [`Tally`] of the same name.
macro_rules! ask {
    ($source:expr, $context:expr, $variant:ident $fields:tt) => {
        match $source.rows.ask(&Request::$variant $fields, $source.n_rows, $context)? {
            Tally::$variant(answer) => Ok(answer),
            _ => Err(mismatch()),
        }
    };
}

impl Source for Partitioned<'_> {
    fn outline(&self) -> Outline {
        self.look.outline.clone()
    }

    fn in_memory(&self) -> Option<&Dataset<'_>> {
        None
    }

    fn sample(&self, _: &Context) -> Result<Dataset<'_>> {
        self.look.sample.dataset(&self.look.outline)
    }

    fn windows(&self) -> Result<Option<Dataset<'_>>> {
        let Look { windows, outline, .. } = &self.look;
        (!windows.is_empty()).then(|| windows.dataset(outline)).transpose()
    }

    fn profiles(&self, columns: &[usize], _: &Context) -> Result<Vec<Profile>> {
        Ok(columns.iter().map(|&column| self.look.profiles[column]).collect())
    }

    fn levels(&self, columns: &[usize], context: &Context) -> Result<Vec<Levels>> {
        let known: Option<Vec<_>> =
            columns.iter().map(|&column| self.look.levels[column].clone()).collect();
        let levels =
            known.map_or_else(|| ask!(self, context, Levels { columns: columns.to_vec() }), Ok)?;
        Ok(levels.into_iter().map(request::Sketch::into_levels).collect())
    }

    fn fingerprints(&self, columns: &[usize], context: &Context) -> Result<Vec<Fingerprint>> {
        ask!(self, context, Fingerprints { columns: columns.to_vec() })
    }

    fn moments(
        &self,
        columns: &[usize],
        scales: &[f64],
        context: &Context,
    ) -> Result<Vec<Vec<Moments>>> {
        let target = match self.look.outline.target {
            TargetOutline::Numbers(profile) => Some(profile),
            _ => None,
        };
        ask!(self, context, Moments { columns: columns.to_vec(), scales: scales.to_vec(), target })
    }

    fn products(
        &self,
        pivots: &[usize],
        centres: &[Centre],
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        ask!(self, context, Products { pivots: pivots.to_vec(), centres: centres.to_vec() })
    }

    fn histograms(
        &self,
        columns: &[usize],
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Vec<Cells>> {
        ask!(
            self,
            context,
            Histograms { columns: columns.to_vec(), bins: bins.to_vec(), labels: labels.clone() }
        )
    }

    fn bin(
        &self,
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Box<dyn Counts + '_>> {
        let columns: Vec<usize> =
            (0..bins.len()).filter(|&column| bins[column].n_levels() > 1).collect();
        let batches = match self.rows {
            Rows::Cluster(cluster) => {
                return Ok(Box::new(cluster::Remote::new(cluster, &columns, bins, labels)?));
            }
            Rows::Stream(batches) => batches,
        };
        let mut binned = Binned::empty(bins, labels, self.n_rows);
        pass(batches, &columns, ("binning", self.n_rows), context, |batch, _| {
            request::check(batch, bins.len(), labels)?;
            binned.append(batch, bins, labels, context)
        })?;
        Ok(Box::new(binned))
    }
}
