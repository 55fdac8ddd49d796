//! What text means: numbers and dates as people write them, labels, and missing values.
//!
//! One value is often unclear, as `01/02/2024` is. So a column's [`Evidence`] is gathered first,
//! part by part if need be, and then says in which [`Format`] to read all of it.
//!
//! ```
//! use fewer::text::{Evidence, Format, Meaning};
//!
//! let evidence = Evidence::of(["1.234,50 €", "7,5 €", "n/a"]);
//! assert_eq!(evidence.meaning(), Meaning::Values(Format::DecimalComma));
//! assert_eq!(Format::DecimalComma.read("7,5 €"), Some(7.5));
//! ```

mod dates;
mod numbers;

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// These stand for a missing value in any column, in any letter case.
const MISSING: [&str; 8] = ["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"];
/// These do so among numbers and dates.
const NO_VALUE: [&str; 16] = [
    "none", "-", "--", "---", "–", "—", ".", "..", "n.a.", "nat", "nil", "missing", "unknown",
    "\\n", "#div/0!", "#value!",
];

fn is_among(text: &str, markers: &[&str]) -> bool {
    markers.iter().any(|marker| text.eq_ignore_ascii_case(marker))
}

/// The label that `text` spells, or `None` if it marks a missing value.
///
/// Outer spaces, a final period and letter case make no difference. Case does count in one or two
/// characters, as in the genotypes Aa and aa, except for "no".
pub fn label(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim();
    if is_among(text, &MISSING) {
        return None;
    }
    let text = Some(text.trim_end_matches('.')).filter(|rest| !rest.is_empty()).unwrap_or(text);
    let is_folded = text.chars().nth(2).is_some() || text.eq_ignore_ascii_case("no");
    Some(match is_folded && text.chars().any(char::is_uppercase) {
        true => text.to_lowercase().into(),
        false => text.into(),
    })
}

/// A way to write values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `1,234.5`, with any currency or percent sign.
    DecimalPoint,
    /// `1.234,5`.
    DecimalComma,
    /// `2024-12-31`. Like the next two it takes a time of day, and months by name.
    YearFirst,
    /// `31/12/2024`.
    DayFirst,
    /// `12/31/2024`.
    MonthFirst,
    /// `18:30`, without a date.
    Clock,
}

impl Format {
    /// Every format, with its name in Python.
    pub const NAMES: [(&str, Self); 6] = [
        ("decimal point", Self::DecimalPoint),
        ("decimal comma", Self::DecimalComma),
        ("year first", Self::YearFirst),
        ("day first", Self::DayFirst),
        ("month first", Self::MonthFirst),
        ("clock", Self::Clock),
    ];

    /// The number, or the seconds since 1970 or since midnight; NaN for a missing value, and `None`
    /// for text that is not in this format.
    pub fn read(self, text: &str) -> Option<f64> {
        let text = text.trim();
        let value = match self {
            Self::DecimalPoint => numbers::read(text, '.'),
            Self::DecimalComma => numbers::read(text, ','),
            Self::Clock => dates::clock(text),
            order => dates::read(text, order),
        };
        value
            .or_else(|| (is_among(text, &MISSING) || is_among(text, &NO_VALUE)).then_some(f64::NAN))
    }
}

/// What a column of text is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Meaning {
    /// Numbers, dates or times.
    Values(Format),
    /// The same, but two formats fit every value and disagree.
    Ambiguous(Format),
    /// Two [`label`]s, in order; or one, which is present or missing.
    Flag(Vec<String>),
    /// Anything else.
    Labels,
}

/// What some of a column's values say about its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// For each format that fits them all, the lowest and the highest. Numbers count by their size,
    /// and 0 does not count.
    ranges: [Option<[f64; 2]>; Format::NAMES.len()],
    has_values: bool,
    /// Up to three.
    labels: BTreeSet<String>,
}

impl Evidence {
    /// Repeated values need not be given again.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let ranges = [Some([f64::INFINITY, f64::NEG_INFINITY]); Format::NAMES.len()];
        let mut this = Self { ranges, has_values: false, labels: BTreeSet::new() };
        for text in texts {
            if this.is_final() {
                break;
            }
            if this.labels.len() < 3 {
                this.labels.extend(label(text).map(Cow::into_owned));
            }
            for (range, (_, format)) in this.ranges.iter_mut().zip(Format::NAMES) {
                let Some([low, high]) = *range else { continue };
                let is_number = matches!(format, Format::DecimalPoint | Format::DecimalComma);
                *range = format.read(text).map(|value| {
                    this.has_values |= !value.is_nan();
                    match is_number {
                        true if value == 0.0 => [low, high],
                        true => [low.min(value.abs()), high.max(value.abs())],
                        false => [low.min(value), high.max(value)],
                    }
                });
            }
        }
        this
    }

    /// Adds the evidence of other values.
    pub fn merge(&mut self, other: Self) {
        for (own, other) in self.ranges.iter_mut().zip(other.ranges) {
            *own = own.zip(other).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
        }
        self.has_values |= other.has_values;
        self.labels.extend(other.labels.into_iter().take(3));
        while self.labels.len() > 3 {
            self.labels.pop_last();
        }
    }

    /// Whether no further value could change the meaning.
    pub fn is_final(&self) -> bool {
        self.labels.len() == 3 && self.ranges.iter().all(Option::is_none)
    }

    /// What the values are.
    pub fn meaning(&self) -> Meaning {
        match self.format().filter(|_| self.has_values) {
            Some((format, true)) => Meaning::Values(format),
            Some((format, false)) if self.labels.len() == 3 => Meaning::Ambiguous(format),
            _ if (1..3).contains(&self.labels.len()) => {
                Meaning::Flag(self.labels.iter().cloned().collect())
            }
            _ => Meaning::Labels,
        }
    }

    /// The likeliest format that fits, and whether it is beyond doubt.
    fn format(&self) -> Option<(Format, bool)> {
        let [point, comma, year, day, month, clock] = self.ranges;
        if let Some([_, most]) = point {
            // In a column of 950 and 1.050 the point may well group thousands.
            let may_group = |[low, high]: [f64; 2]| low < 1000.0 && high > most;
            return Some((Format::DecimalPoint, !comma.is_some_and(may_group)));
        }
        if comma.is_some() {
            return Some((Format::DecimalComma, true));
        }
        let dates =
            [(Format::YearFirst, year), (Format::DayFirst, day), (Format::MonthFirst, month)];
        let mut dates: Vec<_> =
            dates.iter().filter_map(|&(order, own)| Some((order, own?))).collect();
        if let [(Format::YearFirst, own), (_, other), ..] = dates[..] {
            // A short year is rarely first, unless the days, taken for years, span three decades.
            let years = |[low, high]: [f64; 2]| (high - low) / dates::YEAR;
            match years(other) > 27.0 && years(own) < 0.9 * years(other) {
                true => dates.truncate(1),
                false => drop(dates.remove(0)),
            }
        }
        match dates[..] {
            [] => clock.map(|_| (Format::Clock, true)),
            [(order, _), ref others @ ..] => Some((order, others.is_empty())),
        }
    }
}
