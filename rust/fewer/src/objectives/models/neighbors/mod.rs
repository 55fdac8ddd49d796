//! k nearest neighbours: which way each move is scored, and how neighbours vote.

mod around;

use super::design::Design;
use super::judge::Judge;
use super::{Learner, Output, Task};
use crate::Result;
use crate::error::ensure;
use crate::kernels::LANES;
use crate::kernels::nearest::Keys;
use crate::objectives::Move;

/// The most candidates that share a pass, and the most outputs that they may hold between them.
const CANDIDATES: usize = 128;
const OUTPUTS: usize = 1 << 23;
/// Taking a column out of a distance leaves too much rounding behind if it can be this many times
/// the rest.
const DOMINANT: f64 = 1e5;

pub(super) struct Neighbors {
    count: usize,
    weighted: bool,
    manhattan: bool,
}

/// The model on one fold.
struct Folded<'a> {
    model: &'a Neighbors,
    task: &'a Task<'a>,
    fold: usize,
    train: &'a [u32],
    /// The target of each training row.
    target: Vec<f64>,
    keys: Keys,
}

/// A column as the model sees it.
struct Scaled<'a> {
    values: &'a [f64],
    scale: f64,
}

impl Scaled<'_> {
    /// The value in a place, bounded so that distances stay finite.
    fn at(&self, place: usize) -> f64 {
        (self.values[place] * self.scale).clamp(-1e145, 1e145)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Joining,
    Leaving,
    /// The subset is one column, which can be sorted.
    Sorted,
    Afresh,
}

impl Neighbors {
    pub fn new(design: &Design, count: usize, weighted: bool, manhattan: bool) -> Result<Self> {
        let fewest = design.parts.iter().map(|part| part.train.len()).min().unwrap_or(0);
        ensure!(
            (1..=fewest).contains(&count),
            "n_neighbors is {count}, but must be from 1 to the {fewest} training rows of a fold"
        );
        Ok(Self { count, weighted, manhattan })
    }
}

impl Learner for Neighbors {
    fn output(&self) -> Output {
        Output::Probabilities
    }

    fn score(&mut self, task: &Task) -> Result<Vec<f64>> {
        let mut scores = Vec::new();
        for fold in task.batch.folds.clone() {
            let train = &task.design.parts[fold].train[..];
            let target = train.iter().map(|&at| task.design.target[at as usize]).collect();
            let folded =
                Folded { model: self, task, fold, train, target, keys: Keys::new(train.len()) };
            scores.extend(folded.score()?);
        }
        Ok(scores)
    }
}

impl Folded<'_> {
    fn score(&self) -> Result<Vec<f64>> {
        let (parent, moves) = (self.task.batch.parent, self.task.batch.moves);
        let routes: Vec<Route> = moves.iter().map(|change| self.route(change)).collect();
        let mut scores = vec![0.0; moves.len()];
        let outputs = self.task.design.n_outputs() * self.task.design.parts[self.fold].test.len();
        let at_once = (OUTPUTS / outputs).clamp(1, CANDIDATES).next_multiple_of(LANES);
        for route in [Route::Joining, Route::Leaving, Route::Sorted, Route::Afresh] {
            let taken: Vec<usize> = (0..moves.len()).filter(|&i| routes[i] == route).collect();
            for taken in taken.chunks(if route == Route::Afresh { 1 } else { at_once }) {
                let columns = |of: &dyn Fn(&Move) -> usize| -> Vec<usize> {
                    taken.iter().map(|&i| of(&moves[i])).collect()
                };
                let found = match route {
                    Route::Joining => self.around(parent, &columns(&|one| one.add[0]), false),
                    Route::Leaving => self.around(parent, &columns(&|one| one.remove[0]), true),
                    Route::Sorted => self.along_each(&columns(&|one| one.apply(parent)[0])),
                    Route::Afresh => self.around(&moves[taken[0]].apply(parent), &[], false),
                }?;
                taken.iter().zip(found).for_each(|(&i, score)| scores[i] = score);
            }
        }
        Ok(scores)
    }

    fn route(&self, change: &Move) -> Route {
        let (design, parent) = (self.task.design, self.task.batch.parent);
        let variance =
            |&j: &usize| design.variance(self.fold, j) / design.squared_scale(self.fold, j);
        match (change.add, change.remove) {
            (add, remove) if parent.len() + add.len() == remove.len() + 1 => Route::Sorted,
            ([_], []) => Route::Joining,
            ([], [column]) => {
                let (values, scale) = (design.test_column(self.fold, *column), self.scale(*column));
                let widest =
                    values.iter().fold(variance(column), |most, x| most.max((x * scale).powi(2)));
                let mut rest = parent.iter().filter(|other| *other != column).map(variance);
                if rest.any(|other| other * DOMINANT > widest) {
                    Route::Leaving
                } else {
                    Route::Afresh
                }
            }
            _ => Route::Afresh,
        }
    }

    fn scale(&self, column: usize) -> f64 {
        self.task.design.squared_scale(self.fold, column).sqrt().recip()
    }

    fn scaled(&self, column: usize) -> Scaled<'_> {
        Scaled { values: self.task.design.column(column), scale: self.scale(column) }
    }

    /// The score of each column on its own.
    fn along_each(&self, columns: &[usize]) -> Result<Vec<f64>> {
        let cost = 50 * self.train.len();
        self.task.context.map_each(cost, columns, Judge::default, |judge, &column| {
            judge.score(self.task, self.fold, |outputs| {
                self.along(column, outputs);
                Ok(())
            })?;
            Ok(judge.scores.remove(0))
        })
    }

    /// Finds neighbours in one column by walking outwards through its sorted values.
    fn along(&self, column: usize, outputs: &mut [f64]) {
        let (column, part) = (self.scaled(column), &self.task.design.parts[self.fold]);
        let mut rising: Vec<(f64, u32)> = self
            .train
            .iter()
            .zip(0..)
            .map(|(&at, row)| (column.at(at as usize) + 0.0, row))
            .collect();
        rising.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Among equal values the first row is the nearest from either side.
        let mut leftwards = rising.clone();
        leftwards.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::reverse);
        outputs.fill(0.0);
        let mut keys = Vec::new();
        for i in 0..part.truth.n_rows() {
            let query = column.at(part.test.start + i);
            let key = |entry: Option<&(f64, u32)>| {
                entry.map_or(f64::INFINITY, |&(value, row)| {
                    let gap = (value - query).abs();
                    self.keys.make(if self.model.manhattan { gap } else { gap * gap }, row as usize)
                })
            };
            let mut right = rising.partition_point(|&(value, _)| value < query);
            let mut left = right.wrapping_sub(1);
            keys.clear();
            for _ in 0..self.model.count {
                let (below, above) = (key(leftwards.get(left)), key(rising.get(right)));
                keys.push(below.min(above));
                left = left.wrapping_sub(usize::from(below < above));
                right += usize::from(below >= above);
            }
            self.vote(keys.iter().copied(), &mut outputs[i..], part.test.len());
        }
    }

    /// Turns one row's neighbours, nearest first, into outputs that start at 0 and lie `stride` apart.
    #[inline]
    fn vote(&self, keys: impl Iterator<Item = f64>, outputs: &mut [f64], stride: usize) {
        let design = self.task.design;
        let (mut total, mut touching) = (0.0, false);
        for key in keys {
            let distance = self.keys.distance(key);
            // Rows at distance 0 share all the weight.
            touching |= distance == 0.0;
            let weight = match (self.model.weighted, touching, self.model.manhattan) {
                (false, ..) => 1.0,
                (true, true, _) => f64::from(u8::from(distance == 0.0)),
                (true, false, true) => distance.recip(),
                (true, false, false) => distance.sqrt().recip(),
            };
            let target = self.target[self.keys.row(key)];
            match design.n_classes {
                0 => outputs[0] += weight * target,
                _ => outputs[target as u32 as usize * stride] += weight,
            }
            total += weight;
        }
        (0..design.n_outputs()).for_each(|c| outputs[c * stride] /= total);
    }
}
