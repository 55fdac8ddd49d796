//! Parts that other processes hold. Questions and answers travel as bytes, so that a cluster
//! framework only has to map and merge.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::mismatch;
use super::request::{Request, Tally, check};
use crate::binning::Bins;
use crate::table::check_position;
use crate::tally::binned::Binned;
use crate::tally::{By, Cells, Counts, Labels};
use crate::{Context, Dataset, Error, Result};

/// Runs this module's functions on every part of a table. The parts are as the batches of
/// [`Batches`](super::Batches) are, and every process runs the same version of this crate.
pub trait Cluster: Sync {
    /// Calls [`answer`] on each part, and [`merge`]s the answers in the order of the rows.
    fn ask(&self, request: &[u8], columns: &[usize]) -> Result<Vec<u8>>;

    /// Calls [`Shard::new`] on each part, and keeps the shards there in place of earlier ones.
    fn bin(&self, request: &[u8], columns: &[usize]) -> Result<()>;

    /// Calls [`Shard::count`] on each shard, and [`merge`]s the answers.
    fn count(&self, request: &[u8]) -> Result<Vec<u8>>;
}

fn write(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| Error::Source(error.into()))
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Error::Source(error.into()))
}

pub(super) fn ask(cluster: &dyn Cluster, request: &Request) -> Result<Tally> {
    read(&cluster.ask(&write(request)?, &request.columns())?)
}

/// The answer of one part, whose first row is row `first_row` of the whole table.
pub fn answer(
    request: &[u8],
    part: &Dataset,
    first_row: usize,
    context: &Context,
) -> Result<Vec<u8>> {
    write(&read::<Request>(request)?.answer(part, first_row, context)?)
}

/// One answer from those of neighbouring parts.
pub fn merge(answers: &[&[u8]]) -> Result<Vec<u8>> {
    let mut total = None;
    answers.iter().try_for_each(|answer| Tally::add(&mut total, read(answer)?))?;
    write(&total.ok_or_else(mismatch)?)
}

/// One part in bins.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    binned: Binned,
    n_columns: usize,
}

impl Shard {
    /// Bins a part as the request says.
    pub fn new(request: &[u8], part: &Dataset, context: &Context) -> Result<Self> {
        let (bins, labels): (Vec<Bins>, Labels) = read(request)?;
        check(part, bins.len(), &labels)?;
        let mut binned = Binned::empty(&bins, &labels, part.table().n_rows());
        binned.append(part, &bins, &labels, context)?;
        Ok(Self { binned, n_columns: bins.len() })
    }

    /// This part's count tables for the request.
    pub fn count(&self, request: &[u8], context: &Context) -> Result<Vec<u8>> {
        let (columns, by): (Vec<usize>, By) = read(request)?;
        columns
            .iter()
            .copied()
            .chain(by.pivot())
            .try_for_each(|column| check_position(column, self.n_columns))?;
        write(&Tally::Histograms(self.binned.tables(&columns, by, context)?))
    }

    /// Roughly the bytes that it occupies.
    pub fn size(&self) -> usize {
        self.binned.size()
    }

    /// The shard as bytes, for moving it to another worker.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        write(self)
    }

    /// The inverse of [`Shard::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        read(bytes)
    }
}

/// The shards of a cluster.
pub(super) struct Remote<'a> {
    cluster: &'a dyn Cluster,
    n_columns: usize,
    /// Every column's table of classes. Each pivot needs its own, which would cost a round trip.
    by_class: OnceLock<Vec<Cells>>,
}

impl<'a> Remote<'a> {
    pub fn new(
        cluster: &'a dyn Cluster,
        columns: &[usize],
        bins: &[Bins],
        labels: &Labels,
    ) -> Result<Self> {
        cluster.bin(&write(&(bins, labels))?, columns)?;
        Ok(Self { cluster, n_columns: bins.len(), by_class: OnceLock::new() })
    }

    fn fetch(&self, columns: &[usize], by: By) -> Result<Vec<Cells>> {
        match read(&self.cluster.count(&write(&(columns, by))?)?)? {
            Tally::Histograms(tables) if tables.len() == columns.len() => Ok(tables),
            _ => Err(mismatch()),
        }
    }
}

impl Counts for Remote<'_> {
    fn tables(&self, columns: &[usize], by: By, context: &Context) -> Result<Vec<Cells>> {
        context.check()?;
        if by != By::Class {
            return self.fetch(columns, by);
        }
        let all = match self.by_class.get() {
            Some(all) => all,
            None => {
                let all = self.fetch(&Vec::from_iter(0..self.n_columns), by)?;
                self.by_class.get_or_init(|| all)
            }
        };
        Ok(columns.iter().map(|&column| all[column].clone()).collect())
    }

    fn is_remote(&self) -> bool {
        true
    }
}
