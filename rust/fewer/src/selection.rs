//! What every method returns.

/// The outcome of a method: the columns kept, and why each one stayed or went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The kept columns in pick order, or ascending where the method has no order.
    pub picks: Vec<usize>,
    /// The steps that the method took.
    pub path: Vec<Step>,
    /// Each column's own score, higher being better, where the method scores single columns.
    pub scores: Option<Vec<f64>>,
    /// Each column's p-value, where the method tested them.
    pub pvalues: Option<Vec<f64>>,
    /// Each column's fate.
    pub reasons: Vec<Reason>,
    /// Why the method stopped.
    pub stop: Stop,
    /// What its tests against chance took the rows to be, if it made any.
    pub assumption: Option<Assumption>,
}

/// What tests against chance take the rows to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assumption {
    /// Which rows are alike.
    pub dependence: Dependence,
    /// Whether some rows matter more than others.
    pub is_weighted: bool,
    /// How many independent rows of equal weight the table is worth to an average column.
    pub effective_rows: f64,
}

/// Which rows are alike, whatever the columns have to do with the target.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Dependence {
    /// None.
    Independent,
    /// The rows of one group.
    Groups {
        /// The column that names the groups, unless they were given beside the table.
        column: Option<usize>,
        /// The mean number of rows in a row's group.
        size: f64,
    },
    /// The rows of a run of neighbours.
    Runs {
        /// The mean number of rows in a row's run.
        length: f64,
    },
    /// Rows that are near each other, as in a time series.
    Series,
}

/// One change to the subset, and what it scored.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The columns that joined.
    pub added: Vec<usize>,
    /// The columns that left.
    pub removed: Vec<usize>,
    /// The criterion of the pick, or the score of the subset after this step.
    pub score: f64,
    /// The score on each fold; empty without cross-validation.
    pub fold_scores: Vec<f64>,
    /// The cost of the subset after this step, where columns have costs.
    pub cost: Option<f64>,
}

/// Why a column stayed or went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The method picked it.
    Selected,
    /// The caller forced it in.
    Included,
    /// The caller ruled it out.
    Excluded,
    /// It has one value.
    Constant,
    /// It only names the rows, or groups of them.
    Identifier,
    /// It is an exact copy of this pick.
    Duplicate(usize),
    /// It adds nothing to the picks, or to this one pick.
    Redundant(Option<usize>),
    /// A model or a measure did as well without it.
    NotNeeded,
    /// It does not beat chance.
    BelowChance,
    /// Others filled the places.
    BeyondLimit,
    /// It costs more than is left.
    OverBudget,
}

impl Reason {
    /// The name in reports, such as `"below_chance"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Selected => "selected",
            Self::Included => "included",
            Self::Excluded => "excluded",
            Self::Constant => "constant",
            Self::Identifier => "identifier",
            Self::Duplicate(_) => "duplicate",
            Self::Redundant(_) => "redundant",
            Self::NotNeeded => "not_needed",
            Self::BelowChance => "below_chance",
            Self::BeyondLimit => "beyond_limit",
            Self::OverBudget => "over_budget",
        }
    }

    /// The pick that made this column needless.
    pub fn related_to(self) -> Option<usize> {
        match self {
            Self::Duplicate(pick) | Self::Redundant(Some(pick)) => Some(pick),
            _ => None,
        }
    }
}

/// Why a method stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It reached the size asked for.
    Size,
    /// No candidate was left, or the method ran to its own end.
    Finished,
    /// It used up its evaluations.
    Evaluations,
    /// It used up its time.
    Time,
    /// [`Size::Auto`] reached the most that the method picks, and other columns deserve a place.
    Picks,
    /// The table was too wide to try every pair of columns.
    Pairs,
}

impl Stop {
    /// The name in reports, such as `"size"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Size => "size",
            Self::Finished => "finished",
            Self::Evaluations => "max_evaluations",
            Self::Time => "max_time",
            Self::Picks => "max_picks",
            Self::Pairs => "max_pairs",
        }
    }
}

/// How many columns to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Size {
    /// As many as the evidence supports, which may be none.
    #[default]
    Auto,
    /// This many, or all that are eligible if they are fewer.
    Count(usize),
}
