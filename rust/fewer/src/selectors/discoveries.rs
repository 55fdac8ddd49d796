//! The columns that beat chance, and the share of noise among those of them that are kept.

use crate::measures::significance::discoveries;

pub(super) struct Discoveries {
    pub pvalues: Vec<f64>,
    pub passed: Vec<bool>,
    /// Those that passed, by rising p-value.
    ranked: Vec<usize>,
    /// The p-value that each kept column adds to what is allowed.
    allowance: f64,
}

impl Discoveries {
    /// Benjamini and Hochberg's rule at `alpha` over `columns`.
    pub fn new(pvalues: Vec<f64>, columns: &[usize], alpha: f64) -> Self {
        let passed = discoveries(&pvalues, columns, alpha);
        let mut ranked: Vec<usize> = columns.iter().copied().filter(|&j| passed[j]).collect();
        ranked.sort_by(|&a, &b| pvalues[a].total_cmp(&pvalues[b]));
        let allowance = alpha / (columns.len() - ranked.len() + 1) as f64;
        Self { pvalues, passed, ranked, allowance }
    }

    /// Fifty copies of one cause let fifty times as much noise through that rule, and pruning takes
    /// out the copies but not the noise. So the rule is applied again to the columns that `remain`,
    /// against all the noise that was tested (Blanchard and Roquain, 2008). Returns those that now
    /// fail, whether they remain or not.
    pub fn tighten(&mut self, remains: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut count = self.ranked.iter().filter(|&&column| remains(column)).count();
        let mut failed = Vec::new();
        while let Some(&last) = self.ranked.last()
            && self.pvalues[last] > self.allowance * count.max(1) as f64
        {
            count -= usize::from(remains(last));
            self.passed[last] = false;
            failed.extend(self.ranked.pop());
        }
        failed
    }
}
