//! How subsets are explored. Any [`Search`] runs on any [`Objective`](crate::objectives::Objective).
//!
//! [`SubsetSearch`] pairs the two. Its driver owns the cache, the limits, the forced columns, the
//! costs and the final choice, so a search only proposes subsets.

mod beam;
mod best_first;
mod branch_and_bound;
mod checkpoint;
mod course;
mod driver;
mod exhaustive;
mod genetic;
mod las_vegas;
mod local;
mod race;
mod records;
mod scorebook;
mod sequential;
pub(crate) mod space;
mod subset_search;
#[cfg(test)]
mod tests;

use std::ops::Deref;

pub use beam::Beam;
pub use best_first::BestFirst;
pub use branch_and_bound::BranchAndBound;
pub use exhaustive::Exhaustive;
pub use genetic::Genetic;
pub use las_vegas::LasVegas;
pub use local::{Annealing, HillClimbing};
pub use sequential::{Backward, Bidirectional, Forward, PlusMinus};
pub use subset_search::{Outcome, SubsetSearch};

use driver::Driver;
use scorebook::Halt;

/// A way of exploring subsets. Only the searches of this module can implement it.
pub trait Search: std::fmt::Debug + Send + Sync {
    /// Proposes subsets to the driver until the search is over or the driver halts it.
    #[doc(hidden)]
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt>;

    /// Whether the order in which columns joined means something. If not, picks are ascending.
    fn has_order(&self) -> bool {
        false
    }
}

/// A search that is chosen at run time, behind a reference or a box.
impl<P: Deref<Target: Search> + std::fmt::Debug + Send + Sync> Search for P {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        (**self).explore(driver)
    }

    fn has_order(&self) -> bool {
        (**self).has_order()
    }
}
