//! The scores so far: each is asked of the objective once, within the limits on time and count.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::checkpoint::Checkpoint;
use super::race::Race;
use crate::objectives::{Batch, Move, Objective, mean};
use crate::{Context, Error, Stop};

/// Why a search cannot go on.
#[derive(Debug)]
pub enum Halt {
    /// It reached a limit. The best subset so far is the answer.
    Limit(Stop),
    /// The crate failed.
    Failed(Error),
    /// The objective failed, and its error is kept aside.
    Objective,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Keys are random already.
#[derive(Default)]
struct LowBits(u64);

impl Hasher for LowBits {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |&word| u64::from_ne_bytes(word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A move, and where the scores of its subset are.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub change: Move<'a>,
    pub entry: usize,
}

pub(super) struct Scorebook<'a> {
    pub objective: &'a mut dyn Objective<Error = Halt>,
    context: &'a Context<'a>,
    n_folds: usize,
    /// 128 random bits for each column. A subset's key is their exclusive or, so a move costs the
    /// same however large the subset. Checkpoints rely on these never changing.
    column_keys: Vec<u128>,
    entries: HashMap<u128, usize, BuildHasherDefault<LowBits>>,
    keys: Vec<u128>,
    /// `n_folds` for each entry, NaN until known.
    scores: Vec<f64>,
    /// The subsets that were given an entry, and those of them that got a score.
    pub entered: usize,
    pub evaluated: usize,
    pub max_evaluations: Option<usize>,
    pub deadline: Option<Instant>,
    /// How many moves to score between two looks at the clock.
    stride: usize,
    pub checkpoint: Option<Checkpoint>,
    /// Until the checkpoint is verified: the best of the largest stored subsets, with its scores.
    witness: Option<(Vec<usize>, Vec<f64>)>,
    pub race: Option<Race>,
}

impl<'a> Scorebook<'a> {
    pub fn new(objective: &'a mut dyn Objective<Error = Halt>, context: &'a Context<'a>) -> Self {
        let mut bits = Xoshiro256PlusPlus::seed_from_u64(0);
        Self {
            n_folds: objective.n_folds(),
            column_keys: (0..objective.n_columns()).map(|_| bits.random()).collect(),
            objective,
            context,
            entries: HashMap::default(),
            keys: Vec::new(),
            scores: Vec::new(),
            entered: 0,
            evaluated: 0,
            max_evaluations: None,
            deadline: None,
            stride: 1,
            checkpoint: None,
            witness: None,
            race: None,
        }
    }

    /// Fails if the job is cancelled.
    pub fn check(&self) -> Result<(), Error> {
        self.context.check()
    }

    pub fn key(&self, columns: &[usize]) -> u128 {
        columns.iter().fold(0, |key, &column| key ^ self.column_keys[column])
    }

    /// A subset's entry. It is `None` if a new one would leave fewer than `spare` evaluations.
    pub fn enter(&mut self, key: u128, spare: usize) -> Result<Option<usize>, Error> {
        if let Some(&entry) = self.entries.get(&key) {
            return Ok(Some(entry));
        }
        if self.max_evaluations.is_some_and(|limit| self.entered + spare >= limit) {
            return Ok(None);
        }
        let entry = self.keys.len();
        let room = (self.entries.try_reserve(1).and(self.keys.try_reserve(1)))
            .and(self.scores.try_reserve(self.n_folds));
        room.map_err(|_| Error::Memory { bytes: entry * (48 + 8 * self.n_folds) })?;
        self.entries.insert(key, entry);
        self.keys.push(key);
        let saved = |fold| self.checkpoint.as_ref().and_then(|file| file.get(key, fold));
        self.scores.extend((0..self.n_folds).map(|fold| saved(fold).unwrap_or(f64::NAN)));
        self.entered += 1;
        self.evaluated += usize::from(!self.scores(entry)[0].is_nan());
        Ok(Some(entry))
    }

    /// Empties the cache, for a search that never comes back to a subset.
    pub fn forget(&mut self) {
        self.entries.clear();
        self.keys.clear();
        self.scores.clear();
    }

    pub fn scores(&self, entry: usize) -> &[f64] {
        &self.scores[entry * self.n_folds..][..self.n_folds]
    }

    /// Scores the candidates on all folds, or races them for the `wanted` best places.
    pub fn complete(
        &mut self,
        parent: &[usize],
        mut candidates: Vec<Candidate>,
        wanted: usize,
    ) -> Result<(), Halt> {
        self.check_time()?;
        self.verify_before_new_scores(parent, &candidates)?;
        candidates.sort_by_key(|candidate| candidate.entry);
        candidates.dedup_by_key(|candidate| candidate.entry);
        for seen in 1..self.n_folds {
            if self.race.is_none() || !Race::is_worthwhile(candidates.len(), wanted) {
                break;
            }
            self.fill(parent, &candidates, seen)?;
            let first = |c: &Candidate| &self.scores[c.entry * self.n_folds..][..seen];
            let table: Vec<&[f64]> = candidates.iter().map(first).collect();
            if let Some(race) = &mut self.race {
                let mut stays = race.survivors(&table, self.n_folds, wanted).into_iter();
                candidates.retain(|_| stays.next() == Some(true));
            }
        }
        self.fill(parent, &candidates, self.n_folds)
    }

    fn verify_before_new_scores(
        &mut self,
        parent: &[usize],
        candidates: &[Candidate],
    ) -> Result<(), Halt> {
        if self.checkpoint.as_ref().is_none_or(|file| file.is_verified) {
            return Ok(());
        }
        let rank = |(columns, scores): &(Vec<usize>, Vec<f64>)| {
            (scores.len(), columns.len(), mean(scores))
        };
        for Candidate { change, entry } in candidates {
            let file = self.checkpoint.as_ref();
            let scores = (0..self.n_folds).map_while(|fold| file?.get(self.keys[*entry], fold));
            let own = (change.apply(parent), scores.collect::<Vec<_>>());
            if !own.1.is_empty() && self.witness.as_ref().is_none_or(|best| rank(&own) > rank(best))
            {
                self.witness = Some(own);
            }
        }
        let is_new = |one: &Candidate| self.scores(one.entry).iter().any(|score| score.is_nan());
        if candidates.iter().any(is_new) { self.verify_checkpoint() } else { Ok(()) }
    }

    /// Scores one stored subset anew, since a fingerprint cannot see inside a scorer. It is due
    /// before the first new score, and before an answer.
    pub fn verify_checkpoint(&mut self) -> Result<(), Halt> {
        let Some((columns, stored)) = self.witness.take() else { return Ok(()) };
        let moves = [Move { add: &columns, remove: &[] }];
        let batch = Batch { parent: &[], moves: &moves, folds: 0..stored.len() };
        let Self { objective, context, checkpoint, .. } = self;
        let rescore = || {
            let mut scores = vec![f64::NAN; stored.len()];
            objective.score(&batch, context, &mut |_, fold, score| {
                scores.get_mut(fold).into_iter().for_each(|slot| *slot = score);
            })?;
            Ok(scores)
        };
        checkpoint.as_mut().map_or(Ok(()), |file| file.verify(&stored, rescore))
    }

    /// Asks for the scores that are missing from the first `n_folds`.
    fn fill(
        &mut self,
        parent: &[usize],
        candidates: &[Candidate],
        n_folds: usize,
    ) -> Result<(), Halt> {
        let mut gaps: BTreeMap<(usize, usize), Vec<Candidate>> = BTreeMap::new();
        for &candidate in candidates {
            let mut start = 0;
            for run in
                self.scores(candidate.entry)[..n_folds].chunk_by(|a, b| a.is_nan() == b.is_nan())
            {
                if run[0].is_nan() {
                    gaps.entry((start, start + run.len())).or_default().push(candidate);
                }
                start += run.len();
            }
        }
        for ((start, end), waiting) in gaps {
            let mut waiting = &waiting[..];
            while !waiting.is_empty() {
                let count = if self.deadline.is_some() { self.stride } else { usize::MAX };
                let (now, later) = waiting.split_at(count.min(waiting.len()));
                self.ask_in_time(parent, now, start..end)?;
                waiting = later;
            }
        }
        self.context.report("scoring subsets", self.evaluated, self.max_evaluations)?;
        Ok(())
    }

    fn check_time(&self) -> Result<(), Halt> {
        let is_up = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_up { Err(Halt::Limit(Stop::Time)) } else { Ok(()) }
    }

    /// Asks unless the time is up, and sizes the next request to take half of what is left.
    fn ask_in_time(
        &mut self,
        parent: &[usize],
        candidates: &[Candidate],
        folds: Range<usize>,
    ) -> Result<(), Halt> {
        let Some(deadline) = self.deadline else { return self.ask(parent, candidates, folds) };
        self.check_time()?;
        let start = Instant::now();
        let share = folds.len() as f64 / self.n_folds as f64;
        self.ask(parent, candidates, folds)?;
        let taken = start.elapsed().max(Duration::from_nanos(1));
        let left = deadline.saturating_duration_since(Instant::now());
        let fitting = left.div_duration_f64(taken) * share * candidates.len() as f64 / 2.0;
        self.stride = (fitting as usize).clamp(1, self.stride.saturating_mul(8));
        Ok(())
    }

    fn ask(
        &mut self,
        parent: &[usize],
        candidates: &[Candidate],
        folds: Range<usize>,
    ) -> Result<(), Halt> {
        let moves: Vec<Move> = candidates.iter().map(|candidate| candidate.change).collect();
        let batch = Batch { parent, moves: &moves, folds: folds.clone() };
        let mut saved = Ok(());
        self.objective.score(&batch, self.context, &mut |i, fold, score| {
            let expected = folds.contains(&fold) && score.is_finite();
            let Some(candidate) = candidates.get(i).filter(|_| expected) else { return };
            self.scores[candidate.entry * self.n_folds + fold] = score;
            self.evaluated += usize::from(fold == 0);
            if let (Some(file), Ok(())) = (&mut self.checkpoint, &saved) {
                saved = file.append(self.keys[candidate.entry], fold, score);
            }
        })?;
        saved?;
        for candidate in candidates {
            let scores = self.scores(candidate.entry);
            if let Some(fold) = folds.clone().find(|&fold| scores[fold].is_nan()) {
                return Err(undefined(&candidate.change.apply(parent), fold).into());
            }
        }
        Ok(())
    }
}

fn undefined(columns: &[usize], fold: usize) -> Error {
    let shown = &columns[..columns.len().min(10)];
    let more = if shown.len() < columns.len() { " and more" } else { "" };
    Error::Invalid(format!(
        "the score of columns {shown:?}{more} is NaN or infinite on fold {fold}; \
         use a scorer and folds on which it is defined"
    ))
}
