//! Fayyad and Irani's cuts: split where the classes are purest, while the gain pays for the cut.

use super::between;
use crate::kernels::entropy::NLogN;

/// Rows of one class that share a value.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(crate) struct Entry {
    pub value: f64,
    pub class: u32,
    pub weight: f64,
}

/// The class weights on one side of a cut.
#[derive(Clone)]
struct Side {
    weights: Vec<f64>,
    total: f64,
    /// The sum of n log2 n over `weights`.
    sum: i64,
}

impl Side {
    fn of(entries: &[Entry], classes: usize, nlogn: &NLogN) -> Self {
        let mut weights = vec![0.0; classes];
        entries.iter().for_each(|entry| weights[entry.class as usize] += entry.weight);
        let sum = weights.iter().map(|&weight| nlogn.of(weight)).sum();
        Self { total: weights.iter().sum(), weights, sum }
    }

    fn add(&mut self, class: u32, weight: f64, nlogn: &NLogN) {
        let slot = &mut self.weights[class as usize];
        self.sum += nlogn.of(*slot + weight) - nlogn.of(*slot);
        *slot += weight;
        self.total += weight;
    }

    /// The entropy times the total.
    fn cost(&self, nlogn: &NLogN) -> i64 {
        nlogn.of(self.total) - self.sum
    }

    /// The number of classes present, and their entropy.
    fn describe(&self, nlogn: &NLogN) -> (f64, f64) {
        let present = self.weights.iter().filter(|&&weight| weight > 0.0).count();
        (present as f64, nlogn.bits(self.cost(nlogn)) / self.total)
    }
}

/// The cuts for entries in ascending order of value.
pub(crate) fn cuts(entries: &[Entry], classes: usize, nlogn: &NLogN) -> Vec<f64> {
    let mut cuts = Vec::new();
    let mut blocks = vec![entries];
    while let Some(block) = blocks.pop() {
        if let Some(at) = split(block, classes, nlogn) {
            cuts.push(between(block[at - 1].value, block[at].value));
            blocks.extend([&block[..at], &block[at..]]);
        }
    }
    cuts.sort_by(f64::total_cmp);
    cuts
}

/// Where to split a block, if it pays.
fn split(block: &[Entry], classes: usize, nlogn: &NLogN) -> Option<usize> {
    let whole = Side::of(block, classes, nlogn);
    let (mut left, mut right) = (Side::of(&[], classes, nlogn), whole.clone());
    // Cuts that differ only by rounding are tied, and the lowest wins.
    let slack = nlogn.fixed(1e-13 * whole.total);
    let (mut best, mut candidates) = (None::<(i64, usize)>, 0.0f64);
    for (at, pair) in block.windows(2).enumerate() {
        left.add(pair[0].class, pair[0].weight, nlogn);
        right.add(pair[0].class, -pair[0].weight, nlogn);
        if pair[0].value < pair[1].value {
            candidates += 1.0;
            let cost = left.cost(nlogn) + right.cost(nlogn);
            if best.is_none_or(|(lowest, _)| cost < lowest - slack) {
                best = Some((cost, at + 1));
            }
        }
    }
    let (cost, at) = best?;
    let gain = nlogn.bits(whole.cost(nlogn) - cost);
    let (k, h) = whole.describe(nlogn);
    let (k1, h1) = Side::of(&block[..at], classes, nlogn).describe(nlogn);
    let (k2, h2) = Side::of(&block[at..], classes, nlogn).describe(nlogn);
    // log2(3^k - 2), in a form that does not overflow for many classes.
    let partitions = k * 3f64.log2() + (1.0 - 2.0 * 3f64.powf(-k)).log2();
    let price = candidates.log2() + partitions - (k * h - k1 * h1 - k2 * h2);
    (gain > price.max(nlogn.bits(slack))).then_some(at)
}
