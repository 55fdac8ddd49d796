//! A [`Dataset`] as a [`Source`]: one block, which holds all the rows.

use super::binned::Binned;
use super::cells::Counter;
use super::{
    Cells, Centre, Counts, Fingerprint, Labels, Levels, Moments, Outline, Profile, SAMPLE_ROWS,
    Source, TargetOutline, moments, products, profile, sample_rows, window_rows,
};
use crate::binning::Bins;
use crate::{Context, Dataset, Result, Target};

impl Dataset<'_> {
    /// The classes of the target, or one class if it has none.
    pub(crate) fn classes(&self) -> Labels {
        match self.target() {
            Target::Classes { count, .. } => Labels { count: *count, ..Labels::none() },
            _ => Labels::none(),
        }
    }

    fn target_profile(&self) -> Option<Profile> {
        let Target::Numbers(numbers) = self.target() else { return None };
        Some(Profile::of(self.rows().iter().map(|&row| numbers[row as usize])))
    }
}

impl Source for Dataset<'_> {
    fn outline(&self) -> Outline {
        let totals = self.classes().totals(self);
        Outline {
            n_rows: self.rows().len(),
            weight: totals.iter().sum(),
            categorical: self.table().categorical().to_vec(),
            target: match self.target() {
                Target::Classes { .. } => TargetOutline::Classes(totals),
                _ => self.target_profile().map_or(TargetOutline::None, TargetOutline::Numbers),
            },
        }
    }

    fn in_memory(&self) -> Option<&Dataset<'_>> {
        Some(self)
    }

    fn sample(&self, _: &Context) -> Result<Dataset<'_>> {
        Ok(match self.weights() {
            Some(_) => self.clone(),
            None => self.at(&sample_rows(self.rows().len(), SAMPLE_ROWS)),
        })
    }

    fn windows(&self) -> Result<Option<Dataset<'_>>> {
        let positions = window_rows(self.rows().len());
        Ok((!positions.is_empty()).then(|| self.at(&positions)))
    }

    fn profiles(&self, columns: &[usize], context: &Context) -> Result<Vec<Profile>> {
        profile::profiles(self, columns, context)
    }

    fn levels(&self, columns: &[usize], context: &Context) -> Result<Vec<Levels>> {
        profile::levels(self, columns, context)
    }

    fn fingerprints(&self, columns: &[usize], context: &Context) -> Result<Vec<Fingerprint>> {
        profile::fingerprints(self, 0, columns, context)
    }

    fn moments(
        &self,
        columns: &[usize],
        scales: &[f64],
        context: &Context,
    ) -> Result<Vec<Vec<Moments>>> {
        moments::moments(self, self.target_profile().as_ref(), columns, scales, context)
    }

    fn products(
        &self,
        pivots: &[usize],
        centres: &[Centre],
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        products::products(self, pivots, centres, context)
    }

    fn histograms(
        &self,
        columns: &[usize],
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Vec<Cells>> {
        let totals = labels.totals(self);
        let classes: Vec<u32> =
            (0..self.table().n_rows() as u32).map(|row| labels.of(self, row)).collect();
        self.map_columns(columns, 5, context, Counter::default, |counter, column, stored| {
            let bins = &bins[column];
            let entry = |level, row: u32| (level, classes[row as usize], self.weight(row));
            counter.start(bins.n_levels(), labels.count, stored.rows.len())?;
            counter.add(stored.entries().map(|(row, value)| entry(bins.level(value), row)));
            if stored.zeros > 0 {
                let zero = bins.level(0.0);
                counter.add(totals.iter().zip(0..).map(|(&total, class)| (zero, class, total)));
                counter.add(
                    stored.rows.iter().map(|&row| entry(zero, row)).map(|(l, k, w)| (l, k, -w)),
                );
            }
            Ok(counter.finish())
        })
    }

    fn bin(
        &self,
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Box<dyn Counts + '_>> {
        Ok(Box::new(Binned::new(self, bins, labels, context)?))
    }
}
