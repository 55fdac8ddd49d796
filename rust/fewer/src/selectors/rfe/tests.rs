use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::machine::Machine;
use crate::table::ColumnMajor;
use crate::{Context, Table};

/// The primal and the dual value meet only at the optimum. The multipliers carry the margins'
/// rounding times `σ`, so the dual is the rougher of the two.
#[test]
fn every_warm_fit_closes_the_duality_gap() {
    let context = Context::default();
    for seed in 0..120 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (n, p) = match seed % 10 {
            0 => (6000, rng.random_range(1..8)),
            _ => (rng.random_range(4..120), rng.random_range(1..60)),
        };
        let scales: Vec<f64> = (0..p).map(|_| 10f64.powf(rng.random_range(-2.0..2.0))).collect();
        let x = Array2::from_shape_fn((n, p), |(_, j)| match seed % 3 {
            0 => f64::from(rng.random_range(0..2)),
            1 => rng.random_range(-1.0..1.0) * scales[j],
            _ => rng.random_range(-1.0..1.0),
        });
        let (signal, c) = (rng.random_range(0..3), 10f64.powi(rng.random_range(-2..3)));
        let label = |i: usize| match i {
            0 | 1 => 2.0 * i as f64 - 1.0,
            _ => (f64::from(signal) * x[(i, 0)] + rng.random_range(-1.5..0.5)).signum(),
        };
        let y: Vec<f64> = (0..n).map(label).collect();
        let rows: Vec<u32> = (0..n as u32).collect();
        let matrix =
            ColumnMajor::new(&Table::new(x.view()).unwrap(), &rows, false, &context).unwrap();
        let bounds = y.iter().map(|y| ((c * y).min(0.0), (c * y).max(0.0))).collect();
        let mut machine = Machine::new(vec![0..n; 1], y.clone(), bounds);
        for k in (1..=p).rev() {
            let (columns, dropped): (Vec<usize>, Vec<usize>) =
                ((0..k).collect(), (k..p).take(1).collect());
            let w = machine.fit(&matrix, &columns, &dropped, &context).unwrap();
            let decision = |i| (0..k).map(|j| w[j] * x[(i, j)]).sum::<f64>() + machine.intercept;
            let cost = |i: usize| machine.bounds[i].1 - machine.bounds[i].0;
            let hinge: f64 = (0..n).map(|i| cost(i) * (1.0 - y[i] * decision(i)).max(0.0)).sum();
            let primal = w.iter().map(|w| w * w / 2.0).sum::<f64>() + hinge;
            let beta = &machine.multipliers;
            let weight = |j| (0..n).map(|i| beta[i] * x[(i, j)]).sum::<f64>();
            let dual = (0..n).map(|i| beta[i] * (y[i] - machine.intercept)).sum::<f64>()
                - (0..k).map(|j| weight(j).powi(2) / 2.0).sum::<f64>();
            assert!(
                beta.iter().sum::<f64>().abs() < 1e-2 * c,
                "seed {seed}: the multipliers must cancel"
            );
            let allowed = 1e-5 * primal + 1e-8 * c * n as f64;
            assert!((primal - dual).abs() < allowed, "seed {seed}, {n} x {k}: {primal} and {dual}");
        }
    }
}
