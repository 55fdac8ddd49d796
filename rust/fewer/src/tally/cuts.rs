//! Chooses the bins of a source's columns and of its target.

use super::survey::Survey;
use super::{Cell, Labels, Profile, SAMPLE_ROWS, Source, TargetOutline};
use crate::binning::mdl::{self, Entry};
use crate::binning::quantile::{self, Cutter, Sorted, Unseen};
use crate::binning::{Binning, Bins, bin_count, uniform};
use crate::context::concat;
use crate::error::ensure;
use crate::kernels::entropy::NLogN;
use crate::kernels::sort::sort_lanes;
use crate::kernels::{self, LANES};
use crate::memory::Buffer;
use crate::table::{Stored, Tile};
use crate::{Context, Dataset, Error, Result, Table, Target};

/// On long tables MDL chooses among the cuts of this many quantile bins.
const MDL_CANDIDATES: usize = 1025;

/// How to bin numbers.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub binning: Binning,
    pub n_bins: Option<usize>,
    /// MDL tries every cut, however long the table is.
    pub exact: bool,
}

/// The cuts of one column's quantile bins, and those around its tails.
#[derive(Default)]
struct Quantiles {
    cuts: Vec<f64>,
    tails: Vec<f64>,
}

impl Survey {
    /// Bins for the whole table: by `rule` for `columns`, and one level for the others.
    pub fn bins(
        &self,
        source: &dyn Source,
        columns: &[usize],
        rule: Rule,
        context: &Context,
    ) -> Result<Vec<Bins>> {
        Ok(self.bins_and_tails(source, columns, rule, false, context)?.0)
    }

    /// As [`Survey::bins`]. `with_tails`, quantile binning also gives bins that cut off the tails
    /// of each column of more than a few values.
    pub fn bins_and_tails(
        &self,
        source: &dyn Source,
        columns: &[usize],
        rule: Rule,
        with_tails: bool,
        context: &Context,
    ) -> Result<(Vec<Bins>, Vec<Bins>)> {
        context.report("binning", 0, None)?;
        let n_bins = bin_count(rule.n_bins, self.outline.weight)?;
        let mut bins = vec![Bins::default(); self.profiles.len()];
        let has_gaps = |column: usize| self.profiles[column].gaps > 0;
        let mut numbers = Vec::with_capacity(columns.len());
        for &column in columns.iter().filter(|&&column| !self.profiles[column].is_constant()) {
            if !self.outline.categorical[column] {
                numbers.push(column);
            } else if self.has_too_many_levels(column) {
                let count = self.levels[&column].count;
                let problem = format!(
                    "has about {count} levels, too many for a table that is not in memory; exclude it"
                );
                return Err(Error::Column { column, problem });
            } else {
                bins[column] = Bins::of_values(&self.levels[&column].values, has_gaps(column));
            }
        }
        let mut tails = vec![Bins::default(); if with_tails { bins.len() } else { 0 }];
        let cuts = match rule.binning {
            Binning::Quantile => {
                let found = self.quantiles(source, &numbers, (n_bins, with_tails), context)?;
                let set_tails = |(&column, found): (&usize, Quantiles)| {
                    if !found.tails.is_empty() {
                        tails[column] = Bins::new(found.tails, has_gaps(column));
                    }
                    found.cuts
                };
                numbers.iter().zip(found).map(set_tails).collect()
            }
            Binning::Mdl => self.mdl(source, &numbers, rule.exact, context)?,
            Binning::Uniform => context.map_each(
                80,
                &numbers,
                || (),
                |(), &column| Ok(uniform_cuts(&self.profiles[column], n_bins)),
            )?,
        };
        for (column, cuts) in numbers.into_iter().zip(cuts) {
            bins[column] = Bins::new(cuts, has_gaps(column));
        }
        Ok((bins, tails))
    }

    /// The target's classes, or the quantile bins of a numeric target.
    pub fn labels(
        &self,
        source: &dyn Source,
        n_bins: Option<usize>,
        context: &Context,
    ) -> Result<Labels> {
        let profile = match &self.outline.target {
            TargetOutline::None => return Ok(Labels::none()),
            TargetOutline::Classes(totals) => {
                return Ok(Labels { count: totals.len(), ..Labels::none() });
            }
            TargetOutline::Numbers(profile) => profile,
        };
        let sample = source.sample(context)?;
        let Target::Numbers(numbers) = sample.target() else { unreachable!("the outline says so") };
        let column = sample.with_table(Table::new(&numbers[..])?);
        let whole = (self.outline.n_rows, &[*profile][..]);
        let n_bins = bin_count(n_bins, self.outline.weight)?;
        let found = sample_cuts(&column, &[0], (n_bins, false), whole, context)?;
        let bins = Bins::new(found.into_iter().flat_map(|found| found.cuts).collect(), false);
        Ok(Labels { count: bins.n_levels(), bins })
    }

    fn quantiles(
        &self,
        source: &dyn Source,
        columns: &[usize],
        (n_bins, with_tails): (usize, bool),
        context: &Context,
    ) -> Result<Vec<Quantiles>> {
        // A few whole numbers each keep their bin, which needs no sorting.
        let span = |column: usize| self.profiles[column].whole_span(n_bins.min(16));
        let sorted: Vec<usize> =
            columns.iter().copied().filter(|&column| span(column).is_none()).collect();
        let sample = source.sample(context)?;
        let whole = (self.outline.n_rows, &self.profiles[..]);
        let mut found =
            sample_cuts(&sample, &sorted, (n_bins, with_tails), whole, context)?.into_iter();
        let cuts = |&column: &usize| match span(column) {
            Some(span) => Quantiles {
                cuts: (1..span).map(|k| self.profiles[column].min + k as f64 - 0.5).collect(),
                tails: Vec::new(),
            },
            None => found.next().unwrap_or_default(),
        };
        Ok(columns.iter().map(cuts).collect())
    }

    fn mdl(
        &self,
        source: &dyn Source,
        columns: &[usize],
        exact: bool,
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        let is_classes = matches!(self.outline.target, TargetOutline::Classes(_));
        ensure!(
            is_classes,
            "MDL binning follows classes, and this target has none; use quantile binning"
        );
        let labels = self.labels(source, None, context)?;
        let nlogn = NLogN::new(self.outline.weight);
        let by_every_cut = |data: &Dataset| {
            let totals = labels.totals(data);
            data.map_columns(columns, 20, context, Vec::new, |entries, _, stored| {
                let class = |row| labels.of(data, row);
                entries_of(data, (class, &totals), stored, entries)?
                    .for_each(|one| entries.push(one));
                sort(entries);
                Ok(mdl::cuts(entries, labels.count, &nlogn))
            })
        };
        if self.outline.n_rows <= SAMPLE_ROWS {
            return by_every_cut(&source.sample(context)?);
        }
        if exact {
            return by_every_cut(source.in_memory().ok_or_else(|| {
                Error::Invalid("exact MDL binning needs all rows in memory; drop textbook=True, or use quantile binning".into())
            })?);
        }
        let rule = Rule { binning: Binning::Quantile, n_bins: Some(MDL_CANDIDATES), exact };
        let fine = self.bins(source, columns, rule, context)?;
        let mut all = Vec::with_capacity(columns.len());
        for columns in columns.chunks(((1 << 24) / MDL_CANDIDATES / labels.count).max(64)) {
            let histograms = source.histograms(columns, &fine, &labels, context)?;
            let tasks: Vec<_> = columns.iter().zip(histograms).collect();
            all.extend(context.map_each(
                50_000,
                &tasks,
                || (),
                |(), (column, cells)| {
                    let candidates = fine[**column].cuts();
                    let numbers =
                        cells.0.iter().filter(|cell| cell.level as usize <= candidates.len());
                    let entry = |cell: &Cell| Entry {
                        value: cell.level.into(),
                        class: cell.key,
                        weight: cell.weight,
                    };
                    let levels =
                        mdl::cuts(&numbers.map(entry).collect::<Vec<_>>(), labels.count, &nlogn);
                    Ok(levels.iter().map(|&level| candidates[level as usize]).collect())
                },
            )?);
        }
        Ok(all)
    }
}

/// Equal widths, less the bins that no whole number falls in, which would only slow counting.
fn uniform_cuts(profile: &Profile, n_bins: usize) -> Vec<f64> {
    let mut cuts = uniform(profile.min, profile.max, n_bins);
    if profile.whole {
        cuts.dedup_by_key(|cut| cut.floor());
    }
    cuts
}

/// Quantile cuts of the rows of `sample`, from a table of `n_rows` with these profiles.
fn sample_cuts(
    sample: &Dataset,
    columns: &[usize],
    (n_bins, with_tails): (usize, bool),
    (n_rows, profiles): (usize, &[Profile]),
    context: &Context,
) -> Result<Vec<Quantiles>> {
    let (table, rows) = (sample.table(), sample.rows());
    let cut = |cutter: &mut Cutter, sorted: &Sorted, column: usize| {
        let Profile { min, max, whole, .. } = profiles[column];
        let unseen = (rows.len() < n_rows).then_some(Unseen { min, max, whole });
        let tails = if with_tails { sorted.tail_cuts() } else { Vec::new() };
        Quantiles { cuts: cutter.cuts(sorted, n_bins, unseen), tails }
    };
    if table.as_sparse().is_some() || sample.weights().is_some() {
        let totals = Labels::none().totals(sample);
        let scratch = <(Cutter, Vec<Entry>, Vec<f64>, Vec<f64>)>::default;
        return sample.map_columns(
            columns,
            15,
            context,
            scratch,
            |(cutter, entries, values, cumulative), column, stored| {
                let all = entries_of(sample, (|_| 0, &totals), stored, entries)?;
                quantile::condense(
                    all,
                    (profiles[column].min, profiles[column].max),
                    n_bins,
                    entries,
                );
                sort(entries);
                values.clear();
                values.extend(entries.iter().map(|entry| entry.value));
                cumulative.clear();
                cumulative.push(0.0);
                cumulative.extend(entries.iter().scan(0.0, |sum, entry| {
                    *sum += entry.weight;
                    Some(*sum)
                }));
                Ok(cut(cutter, &Sorted::weighted(values, cumulative), column))
            },
        );
    }
    let width =
        ((1 << 17) / rows.len().max(1)).next_multiple_of(LANES).clamp(4 * LANES, 32 * LANES);
    let scratch = <(Cutter, Tile, Buffer<_>)>::default;
    let work = 2 * rows.len() * columns.len();
    let cuts =
        context.map(work, columns.chunks(width), scratch, |(cutter, tile, group), panel| {
            let (values, stride) = tile.read(table, panel, rows)?;
            let group = group.scratch(rows.len())?;
            let mut cuts = Vec::with_capacity(panel.len());
            for (g, columns) in panel.chunks(LANES).enumerate() {
                group.iter_mut().zip(values.chunks(stride)).for_each(|(slot, row)| *slot = row[g]);
                sort_lanes(kernels::level(), group);
                for (lane, &column) in columns.iter().enumerate() {
                    let sorted = Sorted::strided(&group.as_flattened()[lane..], LANES);
                    cuts.push(cut(cutter, &sorted, column));
                }
            }
            Ok(cuts)
        })?;
    Ok(concat(cuts))
}

/// A column's values, less the gaps, and room for them in `entries`. The zeros that a sparse column
/// does not store are what its entries leave of the classes' `totals`.
fn entries_of<'a>(
    data: &'a Dataset,
    (class, totals): (impl Fn(u32) -> u32 + Copy + 'a, &[f64]),
    stored: Stored<'a>,
    entries: &mut Vec<Entry>,
) -> Result<impl Iterator<Item = Entry> + Clone + 'a> {
    entries.clear();
    let len = stored.rows.len() + totals.len();
    entries.try_reserve(len).map_err(|_| Error::Memory { bytes: len * size_of::<Entry>() })?;
    let weights = data.weights().unwrap_or_default();
    let listed = stored.rows.iter().zip(stored.values).map(move |(&row, &value)| Entry {
        value,
        class: class(row),
        weight: *weights.get(row as usize).unwrap_or(&1.0),
    });
    let mut zeros = Vec::new();
    if stored.zeros > 0 {
        zeros.extend(totals.iter().zip(0..).map(|(&weight, class)| Entry {
            value: 0.0,
            class,
            weight,
        }));
        listed.clone().for_each(|entry| zeros[entry.class as usize].weight -= entry.weight);
        zeros.retain(|entry| entry.weight > 0.0);
    }
    Ok(listed.filter(|entry| !entry.value.is_nan()).chain(zeros))
}

fn sort(entries: &mut [Entry]) {
    entries.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
}
