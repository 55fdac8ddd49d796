//! The bookkeeping of a filter: who may be picked, who was, and why the others were not.

use std::collections::{BTreeMap, HashMap};

use super::Options;
use super::discoveries::Discoveries;
use crate::measures::information::NO_BITS;
use crate::measures::null::{counters, group_columns};
use crate::tally::survey::Survey;
use crate::tally::{Fingerprint, Source};
use crate::{Assumption, Context, Reason, Result, Selection, Size, Step, Stop};

/// The lowest score that ties with `best`.
pub(crate) fn tied_with(best: f64) -> f64 {
    if best.is_finite() { best - (1e-12 * best.abs()).max(NO_BITS) } else { best }
}

/// Sorts columns by falling score. Among those that tie with the best one left, the lowest is first.
pub(crate) fn by_score(mut columns: Vec<usize>, scores: &[f64]) -> Vec<usize> {
    columns.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut rest = &mut columns[..];
    while let Some(&best) = rest.first() {
        let count = 1 + rest[1..]
            .iter()
            .take_while(|&&column| scores[column] >= tied_with(scores[best]))
            .count();
        let (tied, later) = rest.split_at_mut(count);
        tied.sort_unstable();
        rest = later;
    }
    columns
}

/// Notes the columns that name groups of rows: the caller's, and then any that plainly do.
/// Notes those that count the rows too.
pub(crate) fn find_groups(
    survey: &mut Survey,
    source: &dyn Source,
    options: &Options,
    context: &Context,
) -> Result<()> {
    survey.groups.extend(options.groups);
    survey.identifiers.extend(options.groups);
    survey.given_groups = options.groups;
    if !options.textbook {
        for (column, is_identifier) in group_columns(source, survey, context)? {
            survey.groups.push(column);
            survey.identifiers.extend(is_identifier.then_some(column));
        }
        survey.identifiers.extend(counters(source, context)?);
    }
    Ok(())
}

/// Why each column is out of the running from the start, if it is.
pub(crate) fn guards(
    survey: &Survey,
    options: &Options,
    is_constant: impl Fn(usize) -> bool,
) -> Vec<Option<Reason>> {
    let guard = |column| match options.textbook {
        false if is_constant(column) => Some(Reason::Constant),
        false if survey.is_identifier(column) => Some(Reason::Identifier),
        _ => None,
    };
    let mut reasons: Vec<_> = (0..survey.profiles.len()).map(guard).collect();
    options.groups.iter().for_each(|&column| reasons[column] = Some(Reason::Identifier));
    options.exclude.iter().for_each(|&column| reasons[column] = Some(Reason::Excluded));
    options.include.iter().for_each(|&column| reasons[column] = Some(Reason::Included));
    reasons
}

/// The columns that [`guards`] leave to the method.
pub(crate) fn candidates(guards: &[Option<Reason>]) -> Vec<usize> {
    (0..guards.len()).filter(|&column| guards[column].is_none()).collect()
}

pub(crate) struct Ledger<'a> {
    source: &'a dyn Source,
    options: &'a Options,
    context: &'a Context<'a>,
    /// Settled fates.
    reasons: Vec<Option<Reason>>,
    /// The fate of each other column, unless it is picked after all.
    fallbacks: Vec<Reason>,
    scores: Vec<f64>,
    picks: Vec<usize>,
    path: Vec<Step>,
    /// Copies score alike, so a pick is hashed only once another column has the same score.
    unhashed: BTreeMap<u32, Vec<usize>>,
    hashed: HashMap<u64, usize>,
    tests: Option<(Discoveries, Assumption)>,
    /// The columns that are contenders on other evidence than their own test.
    vouched: Vec<usize>,
    /// The limit that cut the method short, if one did.
    pub limit: Option<Stop>,
}

impl<'a> Ledger<'a> {
    /// Starts with the included columns picked. `scores` holds each column's own score.
    pub fn new(
        source: &'a dyn Source,
        options: &'a Options,
        guards: Vec<Option<Reason>>,
        scores: Vec<f64>,
        context: &'a Context<'a>,
    ) -> Self {
        let mut ledger = Self {
            source,
            options,
            context,
            fallbacks: vec![Reason::BeyondLimit; guards.len()],
            reasons: guards,
            scores,
            picks: Vec::new(),
            path: Vec::new(),
            unhashed: BTreeMap::new(),
            hashed: HashMap::new(),
            tests: None,
            vouched: Vec::new(),
            limit: None,
        };
        options.include.iter().for_each(|&column| ledger.record(column, ledger.scores[column]));
        ledger
    }

    pub fn picks(&self) -> &[usize] {
        &self.picks
    }

    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The columns that could still be picked, those set aside too.
    pub fn candidates(&self) -> Vec<usize> {
        candidates(&self.reasons)
    }

    /// The candidates that have not been set aside.
    pub fn contenders(&self) -> Vec<usize> {
        let mut columns = self.candidates();
        columns.retain(|&column| self.fallbacks[column] == Reason::BeyondLimit);
        columns
    }

    /// Gives the reason that a column will have if it is not picked.
    pub fn set_aside(&mut self, column: usize, reason: Reason) {
        self.fallbacks[column] = reason;
    }

    /// Sets aside every column that does not beat chance at the false-discovery rate.
    pub fn gate(&mut self, pvalues: Vec<f64>, assumption: Assumption) {
        let tests = Discoveries::new(pvalues, &self.candidates(), self.options.alpha);
        for column in (0..self.reasons.len()).filter(|&column| !tests.passed[column]) {
            self.fallbacks[column] = Reason::BelowChance;
        }
        self.tests = Some((tests, assumption));
    }

    /// Whether each column beats chance, once they have been tested.
    pub fn passed(&self) -> &[bool] {
        self.tests.as_ref().map_or(&[], |(tests, _)| &tests.passed)
    }

    /// Makes a column a contender, whatever its own test says.
    pub fn vouch_for(&mut self, column: usize) {
        self.vouched.push(column);
        self.set_aside(column, Reason::BeyondLimit);
    }

    /// Bounds the share of noise among the picks and the contenders, now that others have been
    /// pruned. Returns the columns that this sets aside, ascending.
    pub fn bound_noise(&mut self) -> Vec<usize> {
        let Self { tests: Some((tests, _)), reasons, fallbacks, vouched, .. } = self else {
            return Vec::new();
        };
        if self.options.textbook {
            return Vec::new();
        }
        let mut failed = tests.tighten(|column| {
            reasons[column].unwrap_or(fallbacks[column]) == Reason::BeyondLimit
                || reasons[column] == Some(Reason::Selected)
        });
        failed.retain(|column| !vouched.contains(column));
        failed.iter().for_each(|&column| fallbacks[column] = Reason::BelowChance);
        failed.sort_unstable();
        failed
    }

    /// As [`Ledger::bound_noise`], when no more will be picked. A pick that no longer beats chance
    /// goes, and leaves its place to the best column that it made redundant.
    pub fn drop_doubtful_picks(&mut self) {
        self.bound_noise();
        for place in (self.options.include.len()..self.picks.len()).rev() {
            let pick = self.picks[place];
            if self.fallbacks[pick] != Reason::BelowChance {
                continue;
            }
            self.reasons[pick] = None;
            self.unhashed.values_mut().for_each(|picks| picks.retain(|&other| other != pick));
            self.hashed.retain(|_, &mut other| other != pick);
            let covered =
                (0..self.reasons.len()).filter(|&j| self.fallbacks[j].related_to() == Some(pick));
            let covered = by_score(covered.collect(), &self.scores);
            let copies =
                self.reasons.iter_mut().filter(|reason| **reason == Some(Reason::Duplicate(pick)));
            copies.for_each(|reason| *reason = None);
            self.picks.remove(place);
            self.path.remove(place);
            if let [heir, rest @ ..] = &covered[..] {
                rest.iter()
                    .for_each(|&column| self.set_aside(column, Reason::Redundant(Some(*heir))));
                self.reasons[*heir] = Some(Reason::Selected);
                self.record(*heir, self.scores[*heir]);
            }
        }
    }

    /// Of contenders that are exact copies of each other or of a pick, keeps only the first.
    pub fn set_copies_aside(&mut self) -> Result<()> {
        let mut columns = [self.picks(), &self.contenders()].concat();
        let mut alike: HashMap<u32, usize> = HashMap::new();
        columns.iter().for_each(|&column| *alike.entry(self.signature(column)).or_default() += 1);
        columns.retain(|&column| alike[&self.signature(column)] > 1);
        let mut firsts = HashMap::new();
        for (&column, hash) in columns.iter().zip(self.hashes(&columns)?) {
            let first = *firsts.entry(hash).or_insert(column);
            if first != column {
                self.set_aside(column, Reason::Redundant(Some(first)));
            }
        }
        Ok(())
    }

    /// Whether a fixed size has been reached.
    pub fn is_full(&self) -> bool {
        matches!(self.options.size, Size::Count(count) if self.picks.len() >= count)
    }

    /// Whether "auto" has kept less than its floor.
    pub fn is_short(&self) -> bool {
        self.options.size == Size::Auto && self.picks.len() < self.options.min_size
    }

    /// Picks a column with this value of the criterion, unless it copies a pick. Says if it did.
    pub fn pick(&mut self, column: usize, score: f64) -> Result<bool> {
        self.find_copies(&[column])?;
        let is_new = self.reasons[column].is_none();
        if is_new {
            self.reasons[column] = Some(Reason::Selected);
            self.record(column, score);
        }
        Ok(is_new)
    }

    /// Picks from `order`, with their own scores, for as long as `wanted` holds.
    pub fn pick_while(&mut self, order: &[usize], wanted: impl Fn(&Self) -> bool) -> Result<()> {
        for &column in order {
            if !wanted(self) {
                break;
            }
            self.pick(column, self.scores[column])?;
        }
        Ok(())
    }

    /// Reaches the floor of "auto" with the best of the columns that are left.
    pub fn fill_floor(&mut self) -> Result<()> {
        if !self.is_short() {
            return Ok(());
        }
        let mut order = self.candidates();
        let pvalue =
            |column: usize| self.tests.as_ref().map_or(0.0, |(tests, _)| tests.pvalues[column]);
        order.sort_by(|&a, &b| {
            self.scores[b].total_cmp(&self.scores[a]).then(pvalue(a).total_cmp(&pvalue(b)))
        });
        self.pick_while(&order, Self::is_short)
    }

    fn signature(&self, column: usize) -> u32 {
        (self.scores[column] as f32 + 0.0).to_bits()
    }

    fn record(&mut self, column: usize, score: f64) {
        self.picks.push(column);
        self.path.push(Step { added: vec![column], score, ..Step::default() });
        self.unhashed.entry(self.signature(column)).or_default().push(column);
    }

    /// What tells exact copies. The textbook methods do not look for them, and get nothing.
    fn hashes(&self, columns: &[usize]) -> Result<Vec<u64>> {
        if columns.is_empty() || self.options.textbook {
            return Ok(Vec::new());
        }
        Ok(self.source.fingerprints(columns, self.context)?.iter().map(Fingerprint::hash).collect())
    }

    /// Marks those of `columns` that are exact copies of a pick.
    fn find_copies(&mut self, columns: &[usize]) -> Result<()> {
        let (mut picks, mut suspects) = (Vec::new(), Vec::new());
        for &column in columns {
            let signature = self.signature(column);
            if let Some(alike) = self.unhashed.get_mut(&signature) {
                picks.append(alike);
                suspects.push(column);
            }
        }
        let hashes = self.hashes(&[&picks[..], &suspects].concat())?;
        for (&hash, &pick) in hashes.iter().zip(&picks) {
            self.hashed.entry(hash).or_insert(pick);
        }
        for (hash, column) in hashes.iter().skip(picks.len()).zip(suspects) {
            self.reasons[column] = self.hashed.get(hash).map(|&pick| Reason::Duplicate(pick));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Selection> {
        self.find_copies(&self.candidates())?;
        let is_cut = self.options.size == Size::Auto && !self.contenders().is_empty();
        let stop = if self.is_full() || is_cut { Stop::Size } else { Stop::Finished };
        let fate = |column: usize| self.reasons[column].unwrap_or(self.fallbacks[column]);
        // A copy of a column that was dropped shares its fate.
        let reason = |column: usize| match fate(column) {
            Reason::Redundant(Some(other))
                if !matches!(fate(other), Reason::Selected | Reason::Included) =>
            {
                fate(other)
            }
            own => own,
        };
        let reasons = (0..self.reasons.len()).map(reason).collect();
        let (pvalues, assumption) =
            self.tests.map(|(tests, assumed)| (tests.pvalues, assumed)).unzip();
        Ok(Selection {
            picks: self.picks,
            path: self.path,
            scores: Some(self.scores),
            pvalues,
            reasons,
            stop: self.limit.unwrap_or(stop),
            assumption,
        })
    }
}
