use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::objectives::Move;
use crate::{Table, Target};

/// Twelve columns, among them a copy, a sum, a constant and one on a far larger scale.
fn awkward_table(rng: &mut Xoshiro256PlusPlus) -> Array2<f64> {
    let mut x = Array2::from_shape_fn((90, 12), |_| rng.random_range(-1.0..1.0));
    for mut row in x.rows_mut() {
        (row[3], row[6], row[8], row[10]) = (row[0], row[1] + row[2], 0.7, 1e4 * row[10]);
    }
    x
}

#[test]
fn every_update_on_a_long_walk_equals_a_fit_from_nothing() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let (x, context) = (awkward_table(&mut rng), Context::default());
    let numbers: Vec<f64> =
        x.rows().into_iter().map(|r| r[0] - r[5] + rng.random::<f64>()).collect();
    let classes = Target::classes(&numbers.iter().map(|y| *y as i8).collect::<Vec<_>>());
    let weighted = Model::Neighbors { count: 11, weighted: true, manhattan: true };
    let for_numbers = [Model::LEAST_SQUARES, Model::RIDGE, Model::NEIGHBORS, weighted];
    let for_classes = [Model::DISCRIMINANT, Model::NAIVE_BAYES, Model::LOGISTIC];
    let cases = (for_numbers.map(|model| (model, Scorer::R2, Target::Numbers(numbers.clone()))))
        .into_iter()
        .chain(for_classes.map(|model| (model, Scorer::LogLoss, classes.clone())));
    for (model, scorer, target) in cases {
        let data = Dataset::new(Table::new(x.view()).unwrap(), target).unwrap();
        let folds = Fold::deal(&data, 3).unwrap();
        let fresh = || CrossValidated::new(&data, model, scorer, &folds, &context).unwrap();
        let (mut walker, mut parent) = (fresh(), vec![5]);
        let columns: Vec<usize> = (0..12).filter(|&column| column != 5).collect();
        for _ in 0..60 {
            let flips = columns.chunks(1).map(|one| match parent.contains(&one[0]) {
                true => Move { add: &[], remove: one },
                false => Move { add: one, remove: &[] },
            });
            let moves: Vec<Move> = flips.collect();
            let batch = Batch { parent: &parent, moves: &moves, folds: 0..3 };
            let scores = walker.scores(&batch, &context).unwrap();
            let taken = rng.random_range(0..moves.len());
            parent = moves[taken].apply(&parent);
            for (fold, expected) in
                fresh().fold_scores(&parent, &context).unwrap().iter().enumerate()
            {
                let found = scores[fold * moves.len() + taken];
                assert!(
                    (found - expected).abs() < 1e-6,
                    "{model:?} on {parent:?}: {found} {expected}"
                );
            }
        }
    }
}

#[test]
fn a_gap_is_refused_only_in_a_column_that_is_scored() {
    let mut x = awkward_table(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    x[(4, 2)] = f64::NAN;
    let data =
        Dataset::new(Table::new(x.view()).unwrap(), Target::Numbers(x.column(0).to_vec())).unwrap();
    let (folds, context) = (Fold::deal(&data, 3).unwrap(), Context::default());
    let mut model = CrossValidated::new(&data, Model::RIDGE, Scorer::R2, &folds, &context).unwrap();
    assert!(model.fold_scores(&[0, 1], &context).unwrap()[0] > 0.99);
    assert!(matches!(model.fold_scores(&[0, 2], &context), Err(Error::Column { column: 2, .. })));
}
