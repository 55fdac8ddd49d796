//! Whole methods, and what they share: options, guards, forced columns and `Size::Auto`.

mod cfs;
mod evidence;
mod fcbf;
mod greedy;
mod ledger;
mod measure;
mod numbers;
mod options;
mod ranker;
mod rfe;

pub use cfs::cfs;
pub use fcbf::fcbf;
pub use greedy::{Criterion, greedy};
pub use measure::Measure;
pub use options::Options;
pub use ranker::{Score, rank};
pub use rfe::{Importances, LinearSvm, Pace, Rfe};
