//! The course of every search: what the driver does before it starts and after it ends.

use super::driver::Driver;
use super::scorebook::Halt;
use super::{Outcome, Search};
use crate::{Selection, Stop};

impl Driver<'_> {
    /// Lets a search run, and sees that it leaves a subset of an allowed size.
    pub(super) fn run(&mut self, search: &dyn Search) -> Result<Stop, Halt> {
        let mut explore = || {
            if self.space.auto && self.records.is_monotone() {
                let full = self.score(self.space.outside(&[]))?;
                self.records.full_score = full.map(|full| full.score);
            }
            search.explore(self)
        };
        let stop = match explore() {
            Ok(()) if self.space.exact => Stop::Size,
            Ok(()) => Stop::Finished,
            Err(Halt::Limit(stop)) => stop,
            Err(failure) => return Err(failure),
        };
        // A search that was stopped above the ceiling keeps the units that were missed most.
        let smallest = self.records.smallest().map(|node| node.units.clone());
        if smallest.as_ref().is_none_or(|units| units.len() > self.space.ceiling) {
            let mut units = smallest.unwrap_or_else(|| self.space.outside(&[]));
            units.sort_by(|&a, &b| self.without[a].total_cmp(&self.without[b]));
            let units = self.space.draw(&units, self.space.ceiling, &mut self.rng);
            (self.scorebook.deadline, self.scorebook.max_evaluations) = (None, None);
            self.score(units)?;
        }
        Ok(stop)
    }

    /// The answer, if any subset was scored. Without `has_order` the picks ascend.
    pub(super) fn conclude(mut self, has_order: bool, stop: Stop) -> Option<Outcome> {
        let mut answer = self.settled.take().or_else(|| self.records.answer().cloned())?;
        if !self.visited.contains(&self.scorebook.key(&self.space.columns(&answer.units))) {
            self.visit(&answer);
        }
        if !has_order {
            answer.units.sort_unstable();
        }
        let space = &self.space;
        let selection = Selection {
            assumption: None,
            picks: space.included.iter().copied().chain(space.expand(&answer.units)).collect(),
            path: self.path,
            scores: None,
            pvalues: None,
            reasons: space.reasons(&answer.units),
            stop,
        };
        Some(Outcome { selection, score: answer.score, evaluations: self.scorebook.evaluated })
    }
}
