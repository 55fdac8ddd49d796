//! What chance would give, from the weights, the groups and the order of the rows.
//!
//! Where rows are alike, a test has fewer of them than it seems. The factor is the design effect
//! (Kish, 1965). It differs between columns: one that varies freely within groups loses nothing.

mod clustering;
mod contrasts;
mod grouping;
mod identifiers;
mod permutation;
mod sample;
mod series;
mod sorting;
mod weighting;

use clustering::Clustering;
use contrasts::{Likeness, Variable};
pub(crate) use identifiers::{counters, group_columns};
use sample::Sample;
use series::{OrderEffects, Series};

use super::groups::Groups;
use super::shuffles;
use crate::tally::survey::Survey;
use crate::tally::{Source, sample_rows};
use crate::{Assumption, Context, Dataset, Dependence, Result};

/// The order of the rows is first looked at in about this many cells, of 32 to 128 columns.
const PROBED_CELLS: usize = 1 << 19;
/// A design effect from the order of the rows counts from this size.
const LEAST_EFFECT: f64 = 1.15;
/// A series is resampled in blocks this many times its design effect, but at least in this many.
const BLOCKS: usize = 10;

/// By how much dependent rows or uneven weights raise the variance of a column's statistics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DesignEffect {
    /// On average over all shapes of relation, which is what raises chance.
    pub mean: f64,
    /// For the shape that is worst hit.
    pub largest: f64,
    /// The same in the largest group, which can fill a level or a tail on its own.
    pub in_one_group: f64,
}

impl Default for DesignEffect {
    fn default() -> Self {
        Self::new(1.0, 1.0)
    }
}

impl DesignEffect {
    fn new(mean: f64, largest: f64) -> Self {
        Self { mean, largest, in_one_group: largest }
    }

    /// For each kind of pair: how many a row is in, and how alike the column and the target are.
    fn of_pairs(kinds: impl IntoIterator<Item = (f64, Likeness, Likeness)>) -> Self {
        let mut sums = [[1.0; 4]; 4];
        for (count, x, y) in kinds {
            for (sums, x) in sums.iter_mut().zip(x.0) {
                sums.iter_mut().zip(y.0).for_each(|(sum, y)| *sum += count * x * y);
            }
        }
        let largest = sums.as_flattened().iter().copied().fold(1.0, f64::max);
        Self::new(sums[3][3].max(1.0), largest)
    }

    fn max(self, other: Self) -> Self {
        self.combined(other, f64::max)
    }

    fn times(self, other: Self) -> Self {
        self.combined(other, |a, b| a * b)
    }

    fn combined(self, other: Self, by: fn(f64, f64) -> f64) -> Self {
        Self {
            mean: by(self.mean, other.mean),
            largest: by(self.largest, other.largest),
            in_one_group: by(self.in_one_group, other.in_one_group),
        }
    }
}

/// What dependent rows do to the information that a column has by chance.
#[derive(Clone, Copy)]
pub(crate) struct Inflation {
    /// The column's mean design effect.
    pub effect: f64,
    /// Its mean correlation between neighbouring rows, or between rows of one group.
    pub likeness: f64,
}

/// Which columns a [`Null`] is for.
pub(crate) struct Scope<'a> {
    /// Those that are tested, ascending.
    pub columns: &'a [usize],
    /// Those of them that look significant on independent rows. Design effects only raise
    /// p-values, so where these show none, the others are not examined.
    pub suspects: &'a [usize],
    /// Whether to look at the order of the rows.
    pub is_order_used: bool,
}

/// The null hypothesis of one table.
#[derive(Clone, Debug)]
pub(crate) struct Null {
    effects: Vec<DesignEffect>,
    likeness: Vec<f64>,
    /// With groups, each column's p-value for a relation within them.
    within: Vec<Option<f64>>,
    /// The most that one row weighs.
    pub heaviest_row: f64,
    pub assumption: Assumption,
    /// Some columns whose neighbouring rows are alike, and the largest of their design effects.
    serial: (Vec<usize>, f64),
    is_periodic: bool,
}

impl Null {
    /// `source` has its weights for tests.
    pub fn new(
        source: &dyn Source,
        survey: &Survey,
        scope: Scope,
        context: &Context,
    ) -> Result<Self> {
        let n_columns = survey.profiles.len();
        let data = source.in_memory();
        let mut this = Self {
            effects: vec![DesignEffect::default(); n_columns],
            likeness: vec![0.0; n_columns],
            within: vec![None; n_columns],
            heaviest_row: 1.0,
            assumption: Assumption {
                dependence: Dependence::Independent,
                is_weighted: data.is_some_and(Dataset::has_importances),
                effective_rows: survey.outline.weight,
            },
            serial: (Vec::new(), 1.0),
            is_periodic: false,
        };
        // A row with a frequency stands for rows that are said to be independent.
        let is_order_used = scope.is_order_used && !data.is_some_and(Dataset::has_frequencies);
        if is_order_used
            || !survey.groups.is_empty()
            || data.is_some_and(|data| data.groups().is_some())
        {
            let sample = Sample::new(source, survey, context)?;
            this.measure_dependence(&sample, survey, &Scope { is_order_used, ..scope }, context)?;
        }
        let total: f64 = scope.columns.iter().map(|&column| this.effects[column].largest).sum();
        this.assumption.effective_rows /= (total / scope.columns.len() as f64).max(1.0);

        if let Some(data) = data.filter(|data| data.has_importances()) {
            let own = data.rows().iter().map(|&row| data.weight(row) / data.frequency(row));
            this.assumption.effective_rows *= weighting::balance(data);
            this.heaviest_row = own.fold(1.0, f64::max);
            if this.heaviest_row > 1.0 {
                let effects = weighting::effects(data, survey, scope.suspects, context)?;
                for (&column, effect) in scope.suspects.iter().zip(effects) {
                    this.effects[column] = this.effects[column].times(effect);
                }
            }
        }
        Ok(this)
    }

    fn measure_dependence(
        &mut self,
        sample: &Sample,
        survey: &Survey,
        scope: &Scope,
        context: &Context,
    ) -> Result<()> {
        let target = sample.target(context)?;
        let mut series = match scope.is_order_used {
            true => Series::new(sample, &target, scope.columns, context)?,
            false => None,
        };
        let mut examined = &[][..];
        if let Some(series) = &mut series
            && self.probe(sample, series, scope, context)?
        {
            examined = scope.columns;
        }
        let of_groups = |(column, groups)| Clustering::new(column, groups, sample, &target);
        let mut clusterings: Vec<_> = groups(sample, survey)?.into_iter().map(of_groups).collect();
        let is_given = |own: &Clustering| own.column.is_none() || own.column == survey.given_groups;
        // The caller's groups lead, and then those that matter most to the target.
        clusterings.sort_by(|a, b| {
            is_given(b).cmp(&is_given(a)).then(b.target_effect().total_cmp(&a.target_effect()))
        });
        if let Some(first) = clusterings.first() {
            self.assumption.dependence =
                Dependence::Groups { column: first.column, size: first.size() };
            examined = scope.columns;
        }

        let serial = self.serial.0.clone();
        let examined = if examined.is_empty() { &serial } else { examined };
        let found = sample.map(examined, context, |column, x| {
            let of_order = series.as_ref().map(|series| series.effects(column, &x));
            let mut likeness = of_order.map_or(0.0, |effects| effects.likeness);
            // A candidate that names groups is tested on the rows, since its levels are the groups.
            let applies = |own: &&Clustering| {
                !survey.groups.contains(&column)
                    || own.column.is_none_or(|j| survey.is_identifier(j))
            };
            let (mut effect, mut within) = (DesignEffect::default(), None);
            for (place, own) in clusterings.iter().enumerate().rev().filter(|(_, own)| applies(own))
            {
                within = (place == 0).then(|| own.pvalue_within(&x, effect.largest));
                let (own_effect, own_likeness) = own.effect(&x);
                (effect, likeness) = (effect.max(own_effect), likeness.max(own_likeness));
            }
            (effect.max(of_order.map(counted).unwrap_or_default()), likeness, within)
        })?;
        for (&column, found) in examined.iter().zip(found) {
            (self.effects[column], self.likeness[column], self.within[column]) = found;
        }
        Ok(())
    }

    /// Looks at the order of the rows in a few columns. Says if it matters in more of them than
    /// luck explains.
    fn probe(
        &mut self,
        sample: &Sample,
        series: &mut Series,
        scope: &Scope,
        context: &Context,
    ) -> Result<bool> {
        let count = (PROBED_CELLS / sample.frequencies.len()).clamp(32, 128);
        let pool = if scope.columns.len() <= count { scope.columns } else { scope.suspects };
        let probes: Vec<usize> = sample_rows(pool.len(), count).iter().map(|&k| pool[k]).collect();
        let shifts = sample.map(&probes, context, |column, x| {
            (counted(series.effects(column, &x)).largest > 1.0).then(|| shifts(&x))
        })?;
        let (serial, shifts): (Vec<usize>, Vec<_>) = probes
            .iter()
            .zip(shifts)
            .filter_map(|(&column, shifts)| Some((column, shifts?)))
            .unzip();
        if series.find_hidden_key(sample, &shifts)? {
            return self.probe(sample, series, scope, context);
        }
        self.serial.0 = serial;
        if shifts.len() <= probes.len() / 32 {
            return Ok(false);
        }
        self.is_periodic = series.is_periodic();
        series.find_runs(sample, &shifts);
        let effects =
            sample.map(&self.serial.0, context, |column, x| series.effects(column, &x))?;
        let total = |of: fn(&OrderEffects) -> DesignEffect| {
            effects.iter().map(|one| of(one).largest).sum::<f64>()
        };
        self.serial.1 = effects.iter().map(|one| counted(*one).largest).fold(1.0, f64::max);
        self.assumption.dependence = match total(|one| one.runs) > total(|one| one.series) {
            true => Dependence::Runs { length: series.run_length() },
            false => Dependence::Series,
        };
        Ok(true)
    }

    pub fn effect(&self, column: usize) -> DesignEffect {
        self.effects[column]
    }

    pub fn inflation(&self, column: usize) -> Inflation {
        Inflation { effect: self.effects[column].mean, likeness: self.likeness[column] }
    }

    /// Whether a column's test on independent rows stands as it is.
    pub fn is_plain(&self, column: usize) -> bool {
        self.effects[column] == DesignEffect::default()
            && self.within[column].is_none()
            && self.heaviest_row == 1.0
    }

    /// A column's p-value, given that of its relation over all rows. Differences between groups can
    /// drown a relation that is plain within them, so that gets half of the level.
    pub fn with_groups(&self, column: usize, pvalue: f64) -> f64 {
        self.within[column].map_or(pvalue, |within| (2.0 * within.min(pvalue)).min(1.0))
    }

    /// As [`Null::blocks`], for shuffles. A series is one block, and so is only shifted in a circle,
    /// unless a shift could bring it back to itself.
    pub fn blocks_to_shuffle(
        &self,
        data: &Dataset,
        survey: &Survey,
        context: &Context,
    ) -> Result<Blocks> {
        match self.assumption.dependence {
            Dependence::Series if !self.is_periodic => Ok(Blocks(Some(vec![0; data.rows().len()]))),
            _ => self.blocks(data, survey, context),
        }
    }

    /// For each row that counts, the block that subsamples and folds must keep it in.
    pub fn blocks(&self, data: &Dataset, survey: &Survey, context: &Context) -> Result<Blocks> {
        let (n, (serial, effect)) = (data.rows().len(), &self.serial);
        let whole = || Sample::whole(data, survey);
        Ok(Blocks(match self.assumption.dependence {
            Dependence::Independent => None,
            Dependence::Groups { column, .. } => {
                let mut all = groups(&whole()?, survey)?.into_iter();
                all.find(|(own, _)| *own == column).map(|(_, groups)| groups.ids)
            }
            Dependence::Runs { .. } => {
                let whole = whole()?;
                let shifts = whole.map(serial, context, |_, x| shifts(&x))?;
                Some(series::runs(&shifts, &whole.sequences()[0]).ids)
            }
            Dependence::Series => {
                let count = (n / (BLOCKS * effect.ceil() as usize)).max(BLOCKS);
                Some((0..n).map(|position| (position * count / n) as u32).collect())
            }
        }))
    }
}

/// The block of each row that counts, unless rows are independent.
#[derive(Clone, Debug)]
pub(crate) struct Blocks(pub Option<Vec<u32>>);

impl Blocks {
    /// For each of a table's `n_rows`, the one that takes its place in a shuffle of `rows`.
    pub fn donors(&self, rows: &[u32], n_rows: usize, seed: u64) -> Vec<u32> {
        let mut donors: Vec<u32> = (0..n_rows as u32).collect();
        for (&row, position) in rows.iter().zip(self.permutation(rows.len(), seed)) {
            donors[row as usize] = rows[position as usize];
        }
        donors
    }

    /// The blocks of the rows at these positions.
    pub fn of_positions(&self, positions: impl Iterator<Item = usize>) -> Self {
        Self(self.0.as_ref().map(|blocks| positions.map(|position| blocks[position]).collect()))
    }

    /// A shuffle of the positions of the `len` rows that count.
    pub fn permutation(&self, len: usize, seed: u64) -> Vec<u32> {
        match &self.0 {
            None => shuffles::permutation(len, seed),
            Some(blocks) => permutation::of_blocks(blocks, seed),
        }
    }
}

/// The groups that were given, then those that columns name.
fn groups(sample: &Sample, survey: &Survey) -> Result<Vec<(Option<usize>, Groups)>> {
    let named = survey.groups.iter().map(|&j| Ok((Some(j), Groups::of_labels(&sample.values(j)?))));
    sample.given_groups().map(|given| Ok((None, given))).into_iter().chain(named).collect()
}

fn counted(effects: OrderEffects) -> DesignEffect {
    Some(effects.series.max(effects.runs))
        .filter(|both| both.largest >= LEAST_EFFECT)
        .unwrap_or_default()
}

fn shifts(x: &Variable) -> Vec<f64> {
    x.scores.0.iter().map(|scores| scores[0]).collect()
}
