//! The binned table, and the count tables that it gives.
//!
//! Rows are held in blocks, and within a block they are ordered by class, so that a table for
//! each class costs no more than one for all. A column is held in one of three ways:
//!
//! - a bit plane for each binary digit of its levels, if it has few levels;
//! - a code for each row, otherwise;
//! - the entries outside the bin of 0, if the table is sparse.

mod build;
mod count;
mod pivot;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::By;
use crate::kernels::planes::{self, Planes, n_digits};
use crate::memory::Buffer;
use crate::{Result, kernels};

#[derive(Serialize, Deserialize)]
pub(crate) struct Binned {
    n_rows: usize,
    n_classes: usize,
    weighted: bool,
    columns: Vec<Column>,
    /// The planes or columns in each [`Store`].
    used: [usize; 4],
    blocks: Vec<Block>,
    /// Lazy searches return to the same pivots again and again.
    #[serde(skip)]
    pivots: Mutex<HashMap<By, Arc<pivot::Pivot>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Column {
    n_levels: u32,
    /// The level of 0, which a sparse column does not list.
    zero: u32,
    store: Store,
    /// Its first plane, or its place among the columns that are held in the same way.
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Store {
    Planes,
    Bytes,
    Codes,
    Entries,
}

/// The rows of one class in a block: their positions, and the words of a plane that hold them.
#[derive(Serialize, Deserialize)]
struct Run {
    class: u32,
    positions: Range<usize>,
    words: Range<usize>,
}

#[derive(Default, Serialize, Deserialize)]
struct Block {
    n_rows: usize,
    runs: Vec<Run>,
    /// The words in each plane.
    words: usize,
    /// Empty if all are 1.
    weights: Vec<f64>,
    planes: Buffer<u64>,
    bytes: Buffer<u8>,
    codes: Buffer<u32>,
    /// Positions and levels, for each column.
    entries: Vec<Vec<(u32, u32)>>,
}

impl Block {
    fn digits(&self, column: Column) -> Planes<'_> {
        let count = n_digits(column.n_levels as usize);
        let bits = &self.planes[column.index * self.words..][..count * self.words];
        Planes { bits, words: self.words, count }
    }

    /// A plane for each level from `first` on, made in `room`.
    fn levels<'a>(
        &self,
        column: Column,
        first: usize,
        room: &'a mut Buffer<u64>,
    ) -> Result<Planes<'a>> {
        let room = room.scratch((column.n_levels as usize - first) * self.words)?;
        Ok(planes::split(kernels::level(), self.digits(column), first, room))
    }

    fn bytes(&self, column: Column) -> &[u8] {
        &self.bytes[column.index * self.n_rows..][..self.n_rows]
    }

    fn codes(&self, column: Column) -> &[u32] {
        &self.codes[column.index * self.n_rows..][..self.n_rows]
    }

    fn weight(&self, position: usize) -> f64 {
        *self.weights.get(position).unwrap_or(&1.0)
    }

    /// Writes the level of each position.
    fn expand(&self, column: Column, levels: &mut [u32]) {
        match column.store {
            Store::Codes => levels.copy_from_slice(self.codes(column)),
            Store::Bytes => {
                levels.iter_mut().zip(self.bytes(column)).for_each(|(l, &b)| *l = b.into())
            }
            Store::Entries => {
                levels.fill(column.zero);
                self.entries[column.index]
                    .iter()
                    .for_each(|&(at, level)| levels[at as usize] = level);
            }
            Store::Planes => {
                let digits = self.digits(column);
                for run in &self.runs {
                    let levels = &mut levels[run.positions.clone()];
                    planes::decode(kernels::level(), digits, run.words.start, levels);
                }
            }
        }
    }
}
