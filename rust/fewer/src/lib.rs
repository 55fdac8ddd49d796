//! Fast feature selection.

mod context;
mod error;
mod kernels;
mod memory;
mod selection;
mod table;

pub use context::{Context, Observer, Progress};
pub use error::{Error, Result};
pub use kernels::simd_level;
pub use ndarray;
pub use selection::{Reason, Selection, Size, Step, Stop};
pub use table::{Dataset, Dense, Table, Target};
