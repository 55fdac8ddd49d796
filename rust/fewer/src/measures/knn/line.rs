//! Sorted numbers, and how many of them lie near one.

/// Numbers in ascending order.
#[derive(Clone, Default)]
pub(super) struct Line(pub Vec<f64>);

/// The points within a radius of one, itself included, and those at exactly that radius.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    pub inside: usize,
    pub edge: usize,
}

impl Line {
    /// Scales numbers that vary to unit variance. They are moved to their median, so that an offset
    /// costs no digits.
    pub fn standardized(mut values: Vec<f64>) -> Self {
        let n = values.len();
        let largest = values[0].abs().max(values[n - 1].abs());
        // A power of two is exact, and keeps the squares in range.
        let factor = 2f64.powi((-largest.log2() as i32).clamp(-1000, 1000));
        let median = values[n / 2] * factor;
        values.iter_mut().for_each(|value| *value = *value * factor - median);
        let mean = values.iter().sum::<f64>() / n as f64;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / n as f64;
        // A multiple of few digits keeps the steps between whole numbers equal.
        let scale = f64::from_bits(variance.sqrt().recip().to_bits() & !0xf_ffff);
        values.iter_mut().for_each(|value| *value *= scale);
        Self(values)
    }

    /// The ball around position `at`. For a radius of 0, all copies of it are on the edge.
    #[inline]
    pub fn ball(&self, at: usize, radius: f64) -> Ball {
        let (centre, below, above) = (self.0[at], &self.0[..at], &self.0[at + 1..]);
        let low = below.partition_point(|&value| centre - value >= radius);
        let high = above.partition_point(|&value| value - centre < radius);
        let (below, above) = (&below[..low], &above[high..]);
        let is_on_edge = |value: &f64| (value - centre).abs() == radius;
        // Mostly there is at most one on a side, which needs no search.
        let edge_below = match below {
            [.., second, _] if is_on_edge(second) => {
                low - below.partition_point(|v| !is_on_edge(v))
            }
            _ => usize::from(below.last().is_some_and(is_on_edge)),
        };
        let edge_above = match above {
            [_, second, ..] if is_on_edge(second) => above.partition_point(is_on_edge),
            _ => usize::from(above.first().is_some_and(is_on_edge)),
        };
        Ball { inside: at - low + 1 + high, edge: edge_below + edge_above }
    }

    /// The distance from position `at` to its `k`-th nearest, which must exist.
    #[inline]
    pub fn reach(&self, at: usize, k: usize) -> f64 {
        let width = |low: usize| (self.0[at] - self.0[low]).max(self.0[low + k] - self.0[at]);
        (at.saturating_sub(k)..=at.min(self.0.len() - 1 - k))
            .map(width)
            .fold(f64::INFINITY, f64::min)
    }
}
