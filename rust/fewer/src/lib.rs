//! Fast feature selection: pick the columns of a table that are worth keeping.
//!
//! Borrow the columns as a [`Table`], join them to a [`Target`] in a [`Dataset`], and call a
//! method. Every method returns a [`Selection`].
//!
//! ```
//! use fewer::ndarray::Array2;
//! use fewer::{Context, Criterion, Dataset, Options, Table, Target};
//!
//! let x = Array2::from_shape_fn((300, 5), |(i, j)| (i * (2 * j + 3) % 17) as f64);
//! let y: Vec<bool> = x.column(3).iter().map(|&value| value > 8.0).collect();
//! let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
//!
//! let selection = fewer::greedy(&data, Criterion::Cmim, &Options::count(2), &Context::default())?;
//! assert_eq!(selection.picks[0], 3);
//! # Ok::<(), fewer::Error>(())
//! ```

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

pub use binning::{Binning, Bins};
pub use context::{Context, Observer, Progress};
pub use error::{Error, Result};
pub use kernels::simd_level;
pub use measures::info;
pub use ndarray;
pub use neighbors::Sampling;
pub use selection::{Reason, Selection, Size, Step, Stop};
pub use selectors::{
    AutoSelection, Criterion, Importances, LinearSvm, Measure, Options, Pace, Rfe, Score,
    auto_select, cfs, fcbf, greedy, rank,
};
pub use selectors::{entropy_rank, laplacian_score, multisurf, principal_features, relieff};
pub use table::{Dataset, Dense, Table, Target};
pub use tally::discretizer::{discretize, encode};
pub use tally::{Source, partitioned};
