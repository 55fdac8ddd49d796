#![doc = include_str!("../README.md")]

mod binning;
mod context;
mod error;
mod kernels;
mod measures;
mod memory;
mod neighbors;
pub mod objectives;
pub mod search;
mod selection;
mod selectors;
mod table;
mod tally;
pub mod text;

pub use binning::{Binning, Bins};
pub use context::{Context, Observer, Progress};
pub use error::{Error, Result};
pub use kernels::simd_level;
pub use measures::info;
pub use ndarray;
pub use neighbors::Sampling;
pub use selection::{Assumption, Dependence, Reason, Selection, Size, Step, Stop};
pub use selectors::{
    AutoSelection, Criterion, Importances, LinearSvm, Measure, Options, Pace, Resampling, Rfe,
    Score, auto_select, cfs, fcbf, greedy, near_copies, rank,
};
pub use selectors::{entropy_rank, laplacian_score, multisurf, principal_features, relieff};
pub use table::{Dataset, Dense, Table, Target};
pub use tally::discretizer::{discretize, encode};
pub use tally::{Source, partitioned};
