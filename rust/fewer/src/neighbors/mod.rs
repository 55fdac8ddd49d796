//! Distances between rows, and each row's nearest rows, never as an n x n matrix.
//!
//! A [`Space`] says what the distance is: the sum over columns of differences from 0 to 1.
//! A [`Grid`] packs the rows so that all distances from a block of rows come quickly, either
//! rounded or in full. [`Nearest`] shortlists on rounded distances and lets exact ones decide what
//! is within the rounding error. [`PairSums`] adds up each column's differences over chosen pairs.
//! [`Copies`] merges equal rows into one point.

mod columns;
mod copies;
mod grid;
mod nearest;
mod order;
mod pack;
mod pairs;
mod space;
mod tracks;

pub(crate) use columns::{Columns, by_range};
pub(crate) use copies::Copies;
pub(crate) use grid::Grid;
pub(crate) use nearest::Nearest;
pub use order::Sampling;
pub(crate) use pairs::PairSums;
pub(crate) use space::Space;
