use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::objectives::{Batch, Kind, Objective, from_fn, try_from_fn};
use crate::{Context, Error, Size, Stop};

fn every_search() -> Vec<Box<dyn Search>> {
    vec![
        Box::new(Forward::default()),
        Box::new(Forward { floating: true }),
        Box::new(Backward::default()),
        Box::new(Backward { floating: true }),
        Box::new(PlusMinus::default()),
        Box::new(PlusMinus { plus: 1, minus: 3 }),
        Box::new(Bidirectional),
        Box::new(Beam::default()),
        Box::new(BestFirst::default()),
        Box::new(Exhaustive),
        Box::new(BranchAndBound),
        Box::new(LasVegas { draws: 100 }),
        Box::new(HillClimbing { restarts: 1, patience: 20 }),
        Box::new(Annealing { steps: 50, ..Annealing::default() }),
        Box::new(Genetic { population: 8, generations: 12, mutation: 0.5 }),
    ]
}

/// How many items the columns cover between them: monotone, with many ties.
fn coverage(sets: &[u16], columns: &[usize]) -> f64 {
    f64::from(columns.iter().fold(0, |covered, &j| covered | sets[j]).count_ones())
}

fn sets() -> impl Strategy<Value = Vec<u16>> {
    prop::collection::vec(any::<(u16, u16)>().prop_map(|(a, b)| a & b), 8)
}

fn size() -> impl Strategy<Value = Size> {
    prop_oneof![Just(Size::Auto), (1..9usize).prop_map(Size::Count)]
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_search_breaks_a_constraint_or_scores_a_subset_twice(
        sets in sets(),
        size in size(),
        costs in prop::collection::vec((1..5u8).prop_map(f64::from), 8),
        budget in prop::option::of(4.0..20.0),
        limit in prop::option::of(1..40usize),
        forced in any::<bool>(),
    ) {
        for search in every_search() {
            let name = format!("{search:?}");
            let cost = |columns: &[usize]| columns.iter().map(|&j| costs[j]).sum::<f64>();
            let mut seen = HashSet::new();
            let mut objective = from_fn(8, |columns| {
                assert!(seen.insert(columns.to_vec()), "{name} repeats {columns:?}");
                assert!(cost(columns) <= budget.unwrap_or(f64::INFINITY), "{name} overspends");
                assert!(!forced || (columns.contains(&5) && !columns.contains(&2)), "{name}");
                coverage(&sets, columns)
            })
            .monotone();
            let found = SubsetSearch::new(search)
                .size(size)
                .include(forced.then_some(5))
                .exclude(forced.then_some(2))
                .costs(costs.clone())
                .budget(budget)
                .max_evaluations(limit)
                .run(&mut objective, &Context::default())
                .unwrap();
            drop(objective);
            let picks = &found.selection.picks;
            prop_assert_eq!(found.score, coverage(&sets, picks));
            prop_assert_eq!(found.evaluations, seen.len());
            prop_assert!(seen.len() <= limit.unwrap_or(usize::MAX), "{}", name);
            if let Size::Count(count) = size {
                prop_assert!(picks.len() <= count, "{}", name);
                let reached = picks.len() == count.min(8 - usize::from(forced));
                prop_assert!(reached || found.selection.stop != Stop::Size, "{}", name);
            }
        }
    }

    #[test]
    fn branch_and_bound_equals_exhaustive(
        sets in sets(),
        size in size(),
        budget in prop::option::of(3.0..12.0),
    ) {
        let picks = |search: Box<dyn Search>| {
            let mut objective = from_fn(8, |columns| coverage(&sets, columns)).monotone();
            let costs = vec![1.0, 3.0, 2.0, 1.0, 2.0, 3.0, 1.0, 2.0];
            let search = SubsetSearch::new(search).size(size).costs(costs).budget(budget);
            search.run(&mut objective, &Context::default()).unwrap().selection.picks
        };
        prop_assert_eq!(picks(Box::new(BranchAndBound)), picks(Box::new(Exhaustive)));
    }

    #[test]
    fn exhaustive_finds_the_best_of_all_subsets(worth in prop::collection::vec(0.0..1.0, 128)) {
        let mask = |columns: &[usize]| columns.iter().map(|j| 1 << j).sum::<usize>();
        let mut objective = from_fn(7, |columns| worth[mask(columns)]);
        let found = SubsetSearch::new(Exhaustive).run(&mut objective, &Context::default()).unwrap();
        prop_assert_eq!(found.score, worth[1..].iter().copied().fold(0.0, f64::max));
        prop_assert_eq!(found.evaluations, 127);
    }
}

#[test]
fn searches_that_back_up_escape_a_nesting_trap() {
    // Column 0 is the best alone, but 1, 2 and 3 are the best together.
    let worth = |columns: &[usize]| {
        let team = columns.iter().filter(|j| (1..=3).contains(*j)).count();
        [0.0, 0.2, 0.7, 1.0][team] + if columns.contains(&0) { 0.25 } else { 0.0 }
    };
    let picks = |search: &dyn Search| {
        let search = SubsetSearch::new(search).size(Size::Count(3));
        search.run(&mut from_fn(6, worth), &Context::default()).unwrap().selection.picks
    };
    assert_eq!(picks(&Forward::default()), [0, 1, 2]);
    assert_eq!(picks(&Beam { width: 1 }), [0, 1, 2]);
    assert_eq!(picks(&Forward { floating: true }), [1, 2, 3]);
    assert_eq!(picks(&PlusMinus::default()), [1, 2, 3]);
    assert_eq!(picks(&Beam { width: 3 }), [1, 2, 3]);
}

#[test]
fn the_callers_error_comes_back_with_the_best_subset_so_far() {
    #[derive(Debug, PartialEq)]
    enum Mine {
        TooLarge,
        Crate,
    }
    impl From<Error> for Mine {
        fn from(_: Error) -> Self {
            Self::Crate
        }
    }
    let mut objective = try_from_fn(5, |columns| match columns {
        [_, _, _] => Err(Mine::TooLarge),
        _ => Ok(columns.iter().sum::<usize>() as f64),
    });
    let search = SubsetSearch::new(Forward::default());
    let (error, best) = search.run_or_salvage(&mut objective, &Context::default()).unwrap_err();
    assert_eq!((error, best.unwrap().selection.picks), (Mine::TooLarge, vec![4, 3]));
}

/// Ten folds of a column's position plus noise, counting the scores that are asked for.
struct Noisy(usize);

impl Objective for Noisy {
    type Error = Error;

    fn n_columns(&self) -> usize {
        40
    }

    fn n_folds(&self) -> usize {
        10
    }

    fn kind(&self) -> Kind {
        Kind::Estimate
    }

    fn score(
        &mut self,
        batch: &Batch,
        _: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<(), Error> {
        for (i, change) in batch.moves.iter().enumerate() {
            let worth = change.apply(batch.parent).iter().sum::<usize>();
            for fold in batch.folds.clone() {
                report(i, fold, worth as f64 + ((worth * worth * (fold + 1)) as f64).sin());
                self.0 += 1;
            }
        }
        Ok(())
    }
}

#[test]
fn racing_finds_the_same_subset_with_a_third_of_the_scores() {
    let run = |race| {
        let mut objective = Noisy(0);
        let search = SubsetSearch::new(Forward::default()).size(Size::Count(4)).race(race);
        (search.run(&mut objective, &Context::default()).unwrap().selection, objective.0)
    };
    let ((plain, all), (raced, few)) = (run(false), run(true));
    assert_eq!(plain, raced);
    assert!(3 * few < all, "{few} of {all}");
}
