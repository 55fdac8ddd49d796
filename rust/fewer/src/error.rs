//! What can go wrong.

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, or the data as a whole, cannot be used. The text names the value and the mend.
    #[error("{0}")]
    Invalid(String),
    /// One column cannot be used.
    #[error("column {column} {problem}")]
    Column {
        /// Its position.
        column: usize,
        /// The rest of a sentence that starts with the column's name.
        problem: String,
    },
    /// An allocation was refused.
    #[error("out of memory: could not allocate {bytes} bytes")]
    Memory {
        /// The size asked for.
        bytes: usize,
    },
    /// The [`Observer`](crate::Observer) asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// A source of rows failed. This is its own error, intact.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    }};
}
pub(crate) use ensure;
