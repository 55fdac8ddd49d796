//! What every search is written against: it proposes changes, and the driver does the rest.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::records::{Node, Records};
use super::scorebook::{Candidate, Halt, Scorebook};
use super::space::Space;
use crate::objectives::{Move, mean};
use crate::{Step, Stop};

/// A growing search gives up after this many steps without gain.
const PATIENCE: usize = 5;
/// Where the size is free, a random search starts from no more units than this.
const LARGEST_START: usize = 64;

/// A change to a subset of units.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Change {
    Add(usize),
    Drop(usize),
    Swap { out: usize, new: usize },
    AddAll(Vec<usize>),
}

impl Change {
    fn added(&self) -> &[usize] {
        match self {
            Self::Add(new) | Self::Swap { new, .. } => std::slice::from_ref(new),
            Self::AddAll(units) => units,
            Self::Drop(_) => &[],
        }
    }

    fn dropped(&self) -> Option<usize> {
        match *self {
            Self::Drop(out) | Self::Swap { out, .. } => Some(out),
            _ => None,
        }
    }

    pub fn apply(&self, parent: &[usize]) -> Vec<usize> {
        let kept = parent.iter().filter(|&&unit| Some(unit) != self.dropped());
        kept.chain(self.added()).copied().collect()
    }

    fn size(&self, parent: &[usize]) -> usize {
        parent.len() + self.added().len() - usize::from(self.dropped().is_some())
    }
}

/// A change that was scored on every fold.
#[derive(Clone, Debug)]
pub(super) struct Scored {
    pub change: Change,
    pub score: f64,
    entry: usize,
}

impl Scored {
    /// The higher score first, and of equals the subset that was met first.
    pub fn rank(&self, other: &Self) -> std::cmp::Ordering {
        other.score.total_cmp(&self.score).then(self.entry.cmp(&other.entry))
    }
}

/// Runs a search within its constraints, and remembers what it found.
pub struct Driver<'a> {
    pub(super) space: Space,
    pub(super) scorebook: Scorebook<'a>,
    pub(super) records: Records,
    pub(super) rng: Xoshiro256PlusPlus,
    pub(super) path: Vec<Step>,
    /// The columns of each subset on the path, as keys.
    pub(super) visited: Vec<u128>,
    /// The columns of the last one.
    pub(super) current: Vec<usize>,
    /// The answer, where the search's own rule names it.
    pub(super) settled: Option<Node>,
    /// What the last subset scored that was one short of each unit.
    pub(super) without: Vec<f64>,
}

impl Driver<'_> {
    /// Scores the changes to `parent` that the budget allows, and returns them in order. When
    /// racing, those that cannot be among the best `wanted` may be missing.
    pub(super) fn evaluate(
        &mut self,
        parent: &[usize],
        mut changes: Vec<Change>,
        wanted: usize,
    ) -> Result<Vec<Scored>, Halt> {
        let space = &self.space;
        changes.retain(|change| {
            (change.size(parent) > 0 || !space.included.is_empty())
                && (!space.has_budget() || space.affords(&change.apply(parent)))
        });
        let columns = space.columns(parent);
        let several = |change: &Change| match change {
            Change::AddAll(units) => space.expand(units).collect(),
            _ => Vec::new(),
        };
        let expanded: Vec<Vec<usize>> = changes.iter().map(several).collect();
        let parent_key = self.scorebook.key(&columns);
        let has_answer = self.records.smallest().is_some_and(|node| node.size() <= space.ceiling);
        let mut candidates = Vec::with_capacity(changes.len());
        for (change, several) in changes.iter().zip(&expanded) {
            let add = if let [unit] = *change.added() { space.unit(unit) } else { several };
            let remove = change.dropped().map_or(&[][..], |unit| space.unit(unit));
            let key = parent_key ^ self.scorebook.key(add) ^ self.scorebook.key(remove);
            // A search that stops above the ceiling needs one more evaluation for its answer.
            let spare = usize::from(!has_answer && change.size(parent) > space.ceiling);
            let Some(entry) = self.scorebook.enter(key, spare)? else { break };
            candidates.push(Candidate { change: Move { add, remove }, entry });
        }
        let entries: Vec<usize> = candidates.iter().map(|candidate| candidate.entry).collect();
        let cut_short = entries.len() < changes.len();
        // A race that the clock ends leaves no subset with all its folds.
        let wanted =
            if has_answer || self.scorebook.deadline.is_none() { wanted } else { usize::MAX };
        let outcome = self.scorebook.complete(&columns, candidates, wanted);

        let score =
            |(change, entry)| Scored { change, score: mean(self.scorebook.scores(entry)), entry };
        let all = changes.into_iter().zip(entries).map(score);
        let scored: Vec<Scored> = all.filter(|scored| !scored.score.is_nan()).collect();
        let recorded = self.record(parent, &scored);
        outcome.and(recorded)?;
        if cut_short { Err(Halt::Limit(Stop::Evaluations)) } else { Ok(scored) }
    }

    fn record(&mut self, parent: &[usize], scored: &[Scored]) -> Result<(), Halt> {
        for one in scored {
            if let Change::Drop(unit) = one.change {
                self.without[unit] = one.score;
            }
        }
        for run in scored.chunk_by(|a, b| a.change.size(parent) == b.change.size(parent)) {
            let Some(node) = self.best_of(parent, run)? else { continue };
            let replaces = match self.records.at(node.size()) {
                None => true,
                Some(old) if self.records.beats(node.score, old.score) => true,
                Some(old) if self.records.beats(old.score, node.score) => false,
                // Exact searches meet equal subsets in different orders, and must agree.
                Some(old) => {
                    let old = old.units.clone();
                    self.records.is_monotone()
                        && self.tie_rank(&node.units, node.score)?
                            < self.tie_rank(&old, node.score)?
                }
            };
            if replaces {
                self.records.insert(node);
            }
        }
        Ok(())
    }

    fn tie_rank(&mut self, units: &[usize], score: f64) -> Result<(f32, Vec<usize>), Halt> {
        let columns = self.space.columns(units);
        let matters = self.records.suffices(score);
        let complexity = if matters { self.scorebook.objective.complexity(&columns)? } else { 0.0 };
        // Single precision hides the rounding between equal complexities.
        Ok((complexity as f32, columns))
    }

    /// The first of the highest scores; of several that suffice, the least complex.
    fn best_of(&mut self, parent: &[usize], scored: &[Scored]) -> Result<Option<Node>, Halt> {
        let top = scored.iter().map(|one| one.score).fold(f64::NEG_INFINITY, f64::max);
        let mut tied: Vec<&Scored> =
            scored.iter().filter(|one| !self.records.beats(top, one.score)).collect();
        if tied.len() > 1 && self.records.suffices(top) {
            let rank = |one: &&Scored| Ok(self.tie_rank(&one.change.apply(parent), top)?.0);
            let ranks = tied.iter().map(rank).collect::<Result<Vec<f32>, Halt>>()?;
            let lowest = ranks.iter().copied().fold(f32::INFINITY, f32::min);
            tied.drain(..ranks.iter().position(|&rank| rank == lowest).unwrap_or(0));
        }
        Ok(tied.first().map(|one| self.node(parent, one)))
    }

    pub(super) fn node(&self, parent: &[usize], scored: &Scored) -> Node {
        let fold_scores = self.scorebook.scores(scored.entry).to_vec();
        Node { units: scored.change.apply(parent), score: scored.score, fold_scores }
    }

    /// The best of the changes to `parent`, if the budget allows any.
    pub(super) fn best(
        &mut self,
        parent: &[usize],
        changes: Vec<Change>,
    ) -> Result<Option<Node>, Halt> {
        let scored = self.evaluate(parent, changes, 1)?;
        self.best_of(parent, &scored)
    }

    /// The score of one subset, unless it is empty or above the budget.
    pub(super) fn score(&mut self, units: Vec<usize>) -> Result<Option<Node>, Halt> {
        self.best(&[], vec![Change::AddAll(units)])
    }

    pub(super) fn additions(&self, units: &[usize]) -> Vec<Change> {
        self.space.outside(units).into_iter().map(Change::Add).collect()
    }

    pub(super) fn removals(&self, units: &[usize]) -> Vec<Change> {
        let mut units = units.to_vec();
        units.sort_unstable();
        units.into_iter().map(Change::Drop).collect()
    }

    /// Where a growing search starts: the included columns, or nothing.
    pub(super) fn bottom(&mut self) -> Result<Node, Halt> {
        let node = self.score(Vec::new())?.unwrap_or(Node::EMPTY);
        self.visit(&node);
        Ok(node)
    }

    /// Where a shrinking search starts: all units, or as many as forward steps can afford.
    pub(super) fn top(&mut self) -> Result<Node, Halt> {
        let mut node = self.score(self.space.outside(&[]))?.unwrap_or(Node::EMPTY);
        while let Some(larger) = self.best(&node.units, self.additions(&node.units))? {
            node = larger;
        }
        node.units.sort_unstable();
        self.visit(&node);
        Ok(node)
    }

    /// A random subset of an allowed size.
    pub(super) fn random_start(&mut self) -> Vec<usize> {
        let largest = LARGEST_START.clamp(self.space.floor, self.space.ceiling);
        let size = self.rng.random_range(self.space.floor..=largest);
        self.space.draw(&[], size, &mut self.rng)
    }

    /// Whether `tol` lets a stepwise search go from one size to the next. If the search ends here,
    /// the last size that paid is the answer.
    pub(super) fn pays(&mut self, from: usize, to: usize) -> bool {
        let Some(tol) = self.records.tol.filter(|_| !self.records.is_monotone()) else {
            return true;
        };
        let gain = self.records.score_at(to) - self.records.score_at(from);
        let pays = gain >= tol || from < self.space.floor;
        self.settled = self.records.at(if pays { to } else { from }).cloned();
        pays
    }

    /// Whether a growing search that has reached `size` should go on.
    pub(super) fn may_grow(&self, size: usize) -> bool {
        let Some(best) = self.records.best().filter(|_| self.space.auto) else {
            return size < self.space.ceiling;
        };
        let hopeful = match self.records.full_score {
            Some(_) => size < self.largest_useful(),
            None => self.settled.is_some() || size < best.size() + PATIENCE,
        };
        size < self.space.ceiling && hopeful
    }

    /// Whether a shrinking search that has reached `size` should go on.
    pub(super) fn may_shrink(&self, size: usize) -> bool {
        let lost = self.records.full_score.is_some()
            && !self.records.suffices(self.records.score_at(size));
        size > self.space.floor && !lost
    }

    /// The largest size that can still be the answer.
    pub(super) fn largest_useful(&self) -> usize {
        let sufficient = self.records.full_score.and(self.records.leader());
        sufficient.map_or(self.space.ceiling, Node::size)
    }

    /// Whether a limit will end the search if it does not end by itself.
    pub(super) fn is_limited(&self) -> bool {
        self.scorebook.max_evaluations.is_some() || self.scorebook.deadline.is_some()
    }

    /// Adds a step to the path, unless it would stay in place.
    pub(super) fn visit(&mut self, node: &Node) {
        let columns = self.space.columns(&node.units);
        if columns == self.current {
            return;
        }
        let only = |these: &[usize], others: &[usize]| {
            these.iter().filter(|column| others.binary_search(column).is_err()).copied().collect()
        };
        self.path.push(Step {
            added: only(&columns, &self.current),
            removed: only(&self.current, &columns),
            score: node.score,
            fold_scores: if node.fold_scores.len() > 1 { node.fold_scores.clone() } else { vec![] },
            cost: self.space.total_cost(&node.units),
        });
        self.visited.push(self.scorebook.key(&columns));
        self.current = columns;
    }

    /// Adds the answer so far to the path.
    pub(super) fn visit_leader(&mut self) {
        if let Some(leader) = self.records.leader().cloned() {
            self.visit(&leader);
        }
    }
}
