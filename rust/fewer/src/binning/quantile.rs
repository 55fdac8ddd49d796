//! Cuts into bins of equal weight. They depend on ranks alone.

use std::ops::Range;

use super::between;
use super::mdl::Entry;

/// A spike, such as a special code, is a value that fills this share of a bin, in at least this
/// many rows, and is this many times as frequent as the values around it.
const SPIKE_SHARE: f64 = 0.125;
const SPIKE_ROWS: f64 = 8.0;
const SPIKE_HEIGHT: f64 = 8.0;
/// The rows in the outermost of a column's tails.
const TAIL_ROWS: f64 = 8.0;

/// A column's values in ascending order, without gaps.
pub(crate) struct Sorted<'a> {
    values: &'a [f64],
    stride: usize,
    len: usize,
    /// The weight before each position and after the last, unless every value weighs 1.
    cumulative: Option<&'a [f64]>,
}

impl<'a> Sorted<'a> {
    /// Every `stride`th of `values`, up to the first infinity.
    pub fn strided(values: &'a [f64], stride: usize) -> Self {
        let all = values.len().div_ceil(stride);
        let mut this = Self { values, stride, len: all, cumulative: None };
        if all > 0 && this.value(all - 1) == f64::INFINITY {
            this.len = this.run(all - 1).start;
        }
        this
    }

    pub fn weighted(values: &'a [f64], cumulative: &'a [f64]) -> Self {
        Self { values, stride: 1, len: values.len(), cumulative: Some(cumulative) }
    }

    fn value(&self, at: usize) -> f64 {
        self.values[at * self.stride]
    }

    fn before(&self, at: usize) -> f64 {
        self.cumulative.map_or(at as i64 as f64, |cumulative| cumulative[at])
    }

    fn weight(&self, range: &Range<usize>) -> f64 {
        self.before(range.end) - self.before(range.start)
    }

    /// The positions that hold the same value as `at`.
    fn run(&self, at: usize) -> Range<usize> {
        let value = self.value(at);
        let first = |mut range: Range<usize>, holds: &dyn Fn(f64) -> bool| {
            while !range.is_empty() {
                let middle = range.start.midpoint(range.end);
                if holds(self.value(middle)) {
                    range.end = middle
                } else {
                    range.start = middle + 1
                }
            }
            range.start
        };
        let tied_below = at > 0 && self.value(at - 1) == value;
        let tied_above = at + 1 < self.len && self.value(at + 1) == value;
        let start = if tied_below { first(0..at, &|other| other >= value) } else { at };
        let end = if tied_above { first(at..self.len, &|other| other > value) } else { at + 1 };
        start..end
    }

    /// The run that holds the point `weight` along the column, within `range`.
    fn run_at(&self, weight: f64, range: &Range<usize>) -> Range<usize> {
        let at = match self.cumulative {
            Some(cumulative) => cumulative.partition_point(|&before| before <= weight) - 1,
            None => weight as usize,
        };
        self.run(at.clamp(range.start, range.end - 1))
    }

    /// A quick check that is false only if no value has this weight.
    fn may_repeat(&self, weight: f64) -> bool {
        let is_tied = |at: usize| self.value(at - 1) == self.value(at);
        self.cumulative.is_some() || (1..self.len).step_by(weight as usize - 1).any(is_tied)
    }

    /// Whether a run towers over the median of up to four distinct values on each side.
    fn is_spike(&self, run: &Range<usize>) -> bool {
        let before = |run: &Range<usize>| run.start.checked_sub(1).map(|at| self.run(at));
        let after = |run: &Range<usize>| (run.end < self.len).then(|| self.run(run.end));
        let below = std::iter::successors(before(run), before).take(4);
        let above = std::iter::successors(after(run), after).take(4);
        let mut around: Vec<f64> = below.chain(above).map(|run| self.weight(&run)).collect();
        around.sort_by(f64::total_cmp);
        around.get(around.len() / 2).is_some_and(|usual| self.weight(run) >= SPIKE_HEIGHT * usual)
    }

    /// Cuts around three ever longer tails at each end, from 8 rows to less than an eighth of all.
    pub fn tail_cuts(&self) -> Vec<f64> {
        let (all, total) = (0..self.len, self.before(self.len));
        if total < 16.0 * TAIL_ROWS {
            return Vec::new();
        }
        let lengths = tail_lengths(total);
        let fits = |rows: Range<usize>| self.weight(&rows) <= total / 4.0;
        let low = lengths.map(|length| self.run_at(length - 0.5, &all));
        let low = low.map(|run| if fits(0..run.end) { run.end } else { run.start });
        let high = lengths.map(|length| self.run_at(total - length + 0.5, &all));
        let high = high.map(|run| if fits(run.start..self.len) { run.start } else { run.end });
        let mut places = [low, high].concat();
        places.retain(|&at| 0 < at && at < self.len);
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|at| between(self.value(at - 1), self.value(at))).collect()
    }
}

/// A stretch of the sorted values: one value with a bin to itself, or values that share bins.
#[derive(Clone)]
struct Part {
    range: Range<usize>,
    alone: bool,
    bins: usize,
}

/// What is known of the whole column when the sorted values are only a sample of it.
#[derive(Clone, Copy)]
pub(crate) struct Unseen {
    pub min: f64,
    pub max: f64,
    pub whole: bool,
}

/// Finds cuts, keeping its working space from one column to the next.
#[derive(Default)]
pub(crate) struct Cutter {
    parts: Vec<Part>,
    heavy: Vec<Range<usize>>,
}

impl Cutter {
    /// The cuts for at most `bins` bins.
    ///
    /// With `unseen`, a value that has a bin to itself is fenced in tightly, so that a rare
    /// neighbour which the sample missed falls in another bin.
    pub fn cuts(&mut self, sorted: &Sorted, bins: usize, unseen: Option<Unseen>) -> Vec<f64> {
        if !self.keep_each(sorted, bins) {
            self.isolate_heavy(sorted, bins);
            self.isolate_spikes(sorted, bins);
            self.share_out(sorted, bins);
        }
        let mut cuts = Vec::with_capacity(bins.min(sorted.len));
        for (k, Part { range, alone, bins }) in self.parts.iter().enumerate() {
            let low = sorted.value(range.start);
            let after_alone = k > 0 && self.parts[k - 1].alone;
            match unseen {
                Some(Unseen { min, max, whole }) if *alone => {
                    let adjacent =
                        after_alone && whole && sorted.value(range.start - 1) + 1.0 == low;
                    cuts.extend((min < low && !adjacent).then(|| low.next_down()));
                    cuts.extend((low < max).then_some(low));
                }
                Some(_) if after_alone => {}
                _ => cuts.extend((k > 0).then(|| between(sorted.value(range.start - 1), low))),
            }
            let (start, weight) = (sorted.before(range.start), sorted.weight(range));
            for j in 1..*bins {
                let goal = start + weight * j as f64 / *bins as f64;
                let run = sorted.run_at(goal, range);
                let nearer_start = goal - sorted.before(run.start) < sorted.before(run.end) - goal;
                let take_start = run.end == range.end || (nearer_start && run.start > range.start);
                let at = if take_start { run.start } else { run.end };
                if at > range.start {
                    cuts.push(between(sorted.value(at - 1), sorted.value(at)));
                }
            }
        }
        cuts.dedup();
        cuts
    }

    /// Gives each distinct value a part, if there are no more of them than bins.
    fn keep_each(&mut self, sorted: &Sorted, bins: usize) -> bool {
        self.parts.clear();
        let mut at = 0;
        while at < sorted.len && self.parts.len() < bins {
            let range = sorted.run(at);
            at = range.end;
            self.parts.push(Part { range, alone: true, bins: 1 });
        }
        at == sorted.len
    }

    /// Gives a part of its own to each value that would fill a bin, heaviest first, for as long
    /// as every part can still have a bin.
    fn isolate_heavy(&mut self, sorted: &Sorted, bins: usize) {
        let Self { parts, heavy } = self;
        parts.clear();
        parts.push(Part { range: 0..sorted.len, alone: false, bins: 1 });
        loop {
            let share = share(parts, sorted, bins);
            for Part { range, .. } in parts.iter().filter(|part| !part.alone) {
                // A value that weighs a share cannot hide between probes a share apart.
                let mut probe = sorted.before(range.start) + share / 2.0;
                while probe < sorted.before(range.end) {
                    let run = sorted.run_at(probe, range);
                    if sorted.weight(&run) >= share && heavy.last() != Some(&run) {
                        heavy.push(run);
                    }
                    probe = (probe + share).max(probe.next_up());
                }
            }
            if !isolate(parts, heavy, sorted, bins, bins) {
                return;
            }
        }
    }

    /// Gives a part of its own to each spike, for as long as half of the bins are left to share.
    fn isolate_spikes(&mut self, sorted: &Sorted, bins: usize) {
        let Self { parts, heavy } = self;
        let least = least_spike(sorted.before(sorted.len), bins);
        if !sorted.may_repeat(least) {
            return;
        }
        for Part { range, .. } in parts.iter().filter(|part| !part.alone) {
            let mut probe = sorted.before(range.start) + least / 2.0;
            while probe < sorted.before(range.end) {
                let run = sorted.run_at(probe, range);
                probe = (probe + least).max(sorted.before(run.end)).max(probe.next_up());
                if sorted.weight(&run) >= least && sorted.is_spike(&run) {
                    heavy.push(run);
                }
            }
        }
        isolate(parts, heavy, sorted, bins, bins / 2);
    }

    /// Deals the spare bins to the shared parts, each to the one whose bins are then heaviest.
    fn share_out(&mut self, sorted: &Sorted, bins: usize) {
        let spare = bins - self.parts.len();
        // No part ends with bins heavier than this, so most can be dealt at once.
        let ceiling =
            share(&self.parts, sorted, self.parts.iter().filter(|p| p.alone).count() + spare);
        let mut dealt = 0;
        for part in self.parts.iter_mut().filter(|part| !part.alone && spare > 0) {
            let extra = ((sorted.weight(&part.range) / ceiling) as usize).min(spare - dealt);
            part.bins += extra;
            dealt += extra;
        }
        for _ in dealt..spare {
            let load = |part: &Part| sorted.weight(&part.range) / part.bins as f64;
            let shared = self.parts.iter_mut().filter(|part| !part.alone);
            if let Some(part) = shared.max_by(|a, b| load(a).total_cmp(&load(b))) {
                part.bins += 1;
            }
        }
    }
}

fn tail_lengths(total: f64) -> [f64; 3] {
    let growth = (total / 8.0 / TAIL_ROWS).cbrt();
    [1.0, growth, growth * growth].map(|factor| TAIL_ROWS * factor)
}

fn least_spike(total: f64, bins: usize) -> f64 {
    (SPIKE_SHARE * total / bins as f64).max(SPIKE_ROWS)
}

/// Empties `runs` into parts of their own, heaviest first, while there are at most `bins` parts and
/// at most `most_alone` of them hold one value. Says if any was made.
fn isolate(
    parts: &mut Vec<Part>,
    runs: &mut Vec<Range<usize>>,
    sorted: &Sorted,
    bins: usize,
    most_alone: usize,
) -> bool {
    runs.sort_by(|a, b| sorted.weight(b).total_cmp(&sorted.weight(a)));
    let (mut changed, mut alone) = (false, parts.iter().filter(|part| part.alone).count());
    for run in runs.drain(..) {
        let k = parts.partition_point(|part| part.range.end <= run.start);
        let whole = parts[k].range.clone();
        let split =
            [(whole.start..run.start, false), (run.clone(), true), (run.end..whole.end, false)]
                .into_iter()
                .filter(|(range, _)| !range.is_empty())
                .map(|(range, alone)| Part { range, alone, bins: 1 });
        if parts.len() - 1 + split.clone().count() <= bins && alone < most_alone {
            parts.splice(k..=k, split);
            (changed, alone) = (true, alone + 1);
        }
    }
    changed
}

/// The weight of a bin when the shared parts divide the bins that the others leave.
fn share(parts: &[Part], sorted: &Sorted, bins: usize) -> f64 {
    let shared = || parts.iter().filter(|part| !part.alone);
    let weight: f64 = shared().map(|part| sorted.weight(&part.range)).sum();
    weight / (bins + shared().count() - parts.len()) as f64
}

/// Lists entries, whose values are within `low..=high`, with those far from every cut merged, so
/// that little is left to sort and the cuts stay exactly the same. Where a value might be heavy,
/// the cuts could be anywhere, and all are listed.
pub(crate) fn condense(
    all: impl Iterator<Item = Entry> + Clone,
    (low, high): (f64, f64),
    bins: usize,
    entries: &mut Vec<Entry>,
) {
    let n_buckets = (all.size_hint().1.unwrap_or(0) / 16).min(4096);
    if n_buckets < 16 * bins {
        return all.for_each(|entry| entries.push(entry));
    }
    let scale = n_buckets as f64 / (high - low);
    let bucket_of =
        |entry: &Entry| (((entry.value - low) * scale) as u32 as usize).min(n_buckets - 1);
    let mut buckets = vec![Entry { value: low, class: 0, weight: 0.0 }; n_buckets];
    all.clone().for_each(|entry| {
        let bucket = &mut buckets[bucket_of(&entry)];
        (bucket.value, bucket.weight) = (entry.value, bucket.weight + entry.weight);
    });
    let total: f64 = buckets.iter().map(|bucket| bucket.weight).sum();
    let share = total / bins as f64;
    if buckets.iter().any(|bucket| bucket.weight >= share.min(least_spike(total, bins))) {
        return all.for_each(|entry| entries.push(entry));
    }
    // A cut lies at either end of the run that holds its goal, so the neighbours are needed too.
    let filled: Vec<usize> = (0..n_buckets).filter(|&k| buckets[k].weight > 0.0).collect();
    let (mut is_near, mut before, tails) = (vec![false; n_buckets], 0.0, tail_lengths(total));
    for (at, &k) in filled.iter().enumerate() {
        let after = before + buckets[k].weight;
        let in_tail =
            |length: &f64| [*length, total - length].map(|at| (before..=after).contains(&at));
        if (before / share).floor() < (after / share).floor()
            || tails.iter().flat_map(in_tail).any(|is| is)
        {
            filled[at.saturating_sub(2)..].iter().take(5).for_each(|&k| is_near[k] = true);
        }
        before = after;
    }
    all.filter(|entry| is_near[bucket_of(entry)]).for_each(|entry| entries.push(entry));
    entries.extend(filled.into_iter().filter(|&k| !is_near[k]).map(|k| buckets[k]));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cuts(values: &[f64], bins: usize) -> Vec<f64> {
        Cutter::default().cuts(&Sorted::strided(values, 1), bins, None)
    }

    #[test]
    fn a_heavy_value_stands_alone_and_the_rest_share_the_other_bins() {
        let values = [[0.0; 14].as_slice(), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]].concat();
        assert_eq!(cuts(&values, 4), [0.5, 2.5, 4.5]);
    }

    fn weighted_cuts(mut entries: Vec<Entry>, bins: usize) -> Vec<f64> {
        entries.sort_by(|a, b| a.value.total_cmp(&b.value));
        let values: Vec<f64> = entries.iter().map(|entry| entry.value).collect();
        let mut cumulative = vec![0.0];
        entries
            .iter()
            .for_each(|entry| cumulative.push(cumulative[cumulative.len() - 1] + entry.weight));
        Cutter::default().cuts(&Sorted::weighted(&values, &cumulative), bins, None)
    }

    proptest! {
        #[test]
        fn condensing_leaves_the_cuts_as_they_are(rows in prop::collection::vec((0..u32::MAX, 1..4u8), 2100..2400), levels in 5..9000u32, power in 1..4, bins in 2..9usize) {
            let entry = |&(value, weight): &(u32, u8)| Entry { value: f64::from(value % levels).powi(power), class: 0, weight: weight.into() };
            let entries: Vec<Entry> = rows.iter().map(entry).collect();
            let mut condensed = Vec::new();
            condense(entries.iter().copied(), (0.0, f64::from(levels).powi(power)), bins, &mut condensed);
            prop_assert_eq!(weighted_cuts(condensed, bins), weighted_cuts(entries, bins));
        }

        #[test]
        fn weights_count_as_repeats(counts in prop::collection::vec(prop_oneof![1..4usize, 1..60usize], 1..30), bins in 2..12usize) {
            let values: Vec<f64> = (0..counts.len()).map(|value| value as f64).collect();
            let repeated: Vec<f64> = values.iter().zip(&counts).flat_map(|(&v, &n)| vec![v; n]).collect();
            let cumulative: Vec<f64> = (0..=counts.len()).map(|k| counts[..k].iter().sum::<usize>() as f64).collect();
            let weighted = Cutter::default().cuts(&Sorted::weighted(&values, &cumulative), bins, None);
            prop_assert_eq!(&weighted, &cuts(&repeated, bins));
            prop_assert!(weighted.len() < bins && weighted.is_sorted_by(|a, b| a < b));
            prop_assert_eq!(weighted.is_empty(), counts.len() == 1);
        }
    }
}
