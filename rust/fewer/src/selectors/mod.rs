//! Whole methods, and what they share: options, guards, forced columns and `Size::Auto`.

mod auto;
mod cfs;
mod discoveries;
mod entropy_rank;
mod evidence;
mod fcbf;
mod gate;
mod greedy;
mod laplacian;
mod ledger;
mod measure;
mod numbers;
mod options;
mod points;
mod principal;
mod ranker;
mod redundancy;
mod relief;
mod resampling;
mod rfe;

pub use auto::{AutoSelection, auto_select};
pub use cfs::cfs;
pub use entropy_rank::entropy_rank;
pub use fcbf::fcbf;
pub use greedy::{Criterion, greedy};
pub use laplacian::laplacian_score;
pub use measure::Measure;
pub use options::Options;
pub use principal::principal_features;
pub use ranker::{Score, rank};
pub use redundancy::near_copies;
pub use relief::{multisurf, relieff};
pub use resampling::Resampling;
pub use rfe::{Importances, LinearSvm, Pace, Rfe};
