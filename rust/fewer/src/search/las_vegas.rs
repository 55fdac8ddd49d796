//! The Las Vegas filter of Liu and Setiono.

use rand::RngExt;

use super::driver::Change;
use super::records::Node;
use super::{Driver, Halt, Search};

/// Subsets drawn between two looks at the best size so far.
const BATCH: usize = 16;

/// Draws a size below the best so far, then a subset of that size, and keeps it if it scores as
/// well as all columns. With a fixed size it keeps the best of its draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LasVegas {
    /// How many subsets to draw.
    pub draws: usize,
}

impl Default for LasVegas {
    fn default() -> Self {
        Self { draws: 2000 }
    }
}

impl Search for LasVegas {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let floor = driver.space.floor;
        let shrinks = driver.space.auto && driver.score(driver.space.outside(&[]))?.is_some();
        for drawn in (0..self.draws).step_by(BATCH) {
            driver.visit_leader();
            let largest = match driver.records.leader().map(Node::size) {
                Some(size) if shrinks => size.saturating_sub(1).max(floor),
                _ => driver.space.ceiling,
            };
            let draw = |_| {
                let size = driver.rng.random_range(floor..=largest);
                Change::AddAll(driver.space.draw(&[], size, &mut driver.rng))
            };
            let draws = (0..BATCH.min(self.draws - drawn)).map(draw).collect();
            driver.evaluate(&[], draws, 1)?;
        }
        Ok(())
    }
}
