//! Whole methods, and what they share: options, guards, forced columns and `Size::Auto`.

mod evidence;
mod fcbf;
mod greedy;
mod ledger;
mod numbers;
mod options;
mod ranker;

pub use fcbf::fcbf;
pub use greedy::{Criterion, greedy};
pub use options::Options;
pub use ranker::{Score, rank};
