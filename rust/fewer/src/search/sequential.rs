//! Searches that add or drop one column at a time, whichever leaves the best score.

use super::driver::Change;
use super::records::Node;
use super::{Driver, Halt, Search};
use crate::error::ensure;

/// Sequential forward selection: starts from nothing and adds columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forward {
    /// After each step, drop columns while that beats the best subset of the smaller size
    /// (Pudil's floating search).
    pub floating: bool,
}

/// Sequential backward elimination: starts from all columns and drops them.
///
/// If all columns are above the budget, it starts from as many as forward steps can afford.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backward {
    /// After each step, add columns while that beats the best subset of the larger size.
    pub floating: bool,
}

/// Plus-L minus-R: rounds of additions and removals. It grows from nothing if `plus` is the larger,
/// and otherwise shrinks from all columns, removals first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlusMinus {
    /// Additions in a round.
    pub plus: usize,
    /// Removals in a round.
    pub minus: usize,
}

/// Forward and backward steps in turn, neither undoing the other, until they meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bidirectional;

#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

use Direction::{Down, Up};

impl Direction {
    fn opposite(self) -> Self {
        match self {
            Up => Down,
            Down => Up,
        }
    }

    fn start(self, driver: &mut Driver) -> Result<Node, Halt> {
        match self {
            Up => driver.bottom(),
            Down => driver.top(),
        }
    }

    fn goes_on(self, driver: &Driver, size: usize) -> bool {
        match self {
            Up => driver.may_grow(size),
            Down => driver.may_shrink(size),
        }
    }

    fn step(self, driver: &mut Driver, from: &Node) -> Result<Option<Node>, Halt> {
        let changes = match self {
            Up => driver.additions(&from.units),
            Down => driver.removals(&from.units),
        };
        driver.best(&from.units, changes)
    }

    /// Takes up to `steps` steps.
    fn walk(self, driver: &mut Driver, mut node: Node, steps: usize) -> Result<Node, Halt> {
        for _ in 0..steps {
            let Some(next) = self.step(driver, &node)? else { break };
            driver.visit(&next);
            node = next;
        }
        Ok(node)
    }

    fn sweep(self, driver: &mut Driver, floating: bool) -> Result<(), Halt> {
        let mut node = self.start(driver)?;
        while self.goes_on(driver, node.size()) {
            let Some(next) = self.step(driver, &node)? else { break };
            if !driver.pays(node.size(), next.size()) {
                break;
            }
            driver.visit(&next);
            node = if floating { self.opposite().float(driver, next)? } else { next };
        }
        Ok(())
    }

    /// Steps for as long as that sets a record.
    fn float(self, driver: &mut Driver, mut node: Node) -> Result<Node, Halt> {
        loop {
            let record = driver.records.score_at(match self {
                Up => node.size() + 1,
                Down => node.size().saturating_sub(1),
            });
            match self.step(driver, &node)? {
                Some(next) if driver.records.beats(next.score, record) => node = next,
                _ => return Ok(node),
            }
            driver.visit(&node);
        }
    }
}

impl Search for Forward {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let tol = driver.records.tol.unwrap_or(0.0);
        ensure!(tol >= 0.0, "tol must not be negative in a forward search; got {tol}");
        Up.sweep(driver, self.floating)
    }

    fn has_order(&self) -> bool {
        true
    }
}

impl Search for Backward {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        Down.sweep(driver, self.floating)
    }
}

impl Default for PlusMinus {
    fn default() -> Self {
        Self { plus: 2, minus: 1 }
    }
}

impl Search for PlusMinus {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let Self { plus, minus } = *self;
        ensure!(plus != minus, "PlusMinus never moves with {plus} additions and as many removals");
        let (lead, back) = (if plus > minus { Up } else { Down }, plus.min(minus));
        let mut node = lead.start(driver)?;
        while lead.goes_on(driver, node.size()) {
            let before = node.size();
            let room = match lead {
                Up => driver.space.ceiling - before,
                Down => before - driver.space.floor,
            };
            let ahead = lead.walk(driver, node, plus.max(minus).min(room.saturating_add(back)))?;
            let taken = ahead.size().abs_diff(before);
            node = lead.opposite().walk(driver, ahead, back.min(taken))?;
            if taken <= back {
                break;
            }
        }
        Ok(())
    }

    fn has_order(&self) -> bool {
        self.plus > self.minus
    }
}

impl Search for Bidirectional {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let mut upper = driver.top()?;
        let mut lower = driver.bottom()?;
        let mut undecided = upper.units.clone();
        for direction in [Up, Down].into_iter().cycle() {
            if lower.size() >= driver.space.ceiling || upper.size() <= driver.space.floor {
                break;
            }
            let (node, change): (_, fn(usize) -> Change) = match direction {
                Up => (&mut lower, Change::Add),
                Down => (&mut upper, Change::Drop),
            };
            let changes = undecided.iter().copied().map(change).collect();
            let Some(next) = driver.best(&node.units, changes)? else { break };
            undecided.retain(|unit| next.units.contains(unit) == node.units.contains(unit));
            driver.visit(&next);
            *node = next;
        }
        Ok(())
    }
}
