//! The subsets that a search may propose.
//!
//! A search moves *units*: single columns or whole groups, numbered by their lowest column. Forced
//! columns are no units. They are in every subset or in none, and sizes here do not count them.

use rand::{Rng, RngExt};

use crate::error::ensure;
use crate::table::check_position;
use crate::{Reason, Result, Size};

/// The caller's constraints, in columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Constraints {
    pub size: Size,
    pub min_size: usize,
    pub include: Vec<usize>,
    pub exclude: Vec<usize>,
    pub groups: Vec<Vec<usize>>,
    pub costs: Option<Vec<f64>>,
    pub budget: Option<f64>,
    /// Columns to leave out for a reason of their own, unless they are included or grouped.
    pub ineligible: Vec<(usize, Reason)>,
}

pub(crate) struct Space {
    /// Unit `u` is `columns[starts[u]..starts[u + 1]]`.
    columns: Vec<usize>,
    starts: Vec<usize>,
    costs: Vec<f64>,
    cheapest_first: Vec<usize>,
    /// What the units of a subset may cost together.
    allowance: f64,
    /// The cost of the included columns, where columns have costs.
    base_cost: Option<f64>,
    /// The units in the order that the last random draw left them.
    deck: Vec<usize>,
    /// Why each column is out, if it is no unit.
    left_out: Vec<Reason>,
    pub included: Vec<usize>,
    /// The fewest and the most units that the answer may have.
    pub floor: usize,
    pub ceiling: usize,
    pub auto: bool,
    /// Whether a count was asked for, and can be had.
    pub exact: bool,
}

impl Space {
    pub fn new(n_columns: usize, given: &Constraints) -> Result<Self> {
        let groups = partition(n_columns, &given.groups)?;
        let mut owner = vec![0; n_columns];
        for (g, group) in groups.iter().enumerate() {
            group.iter().for_each(|&column| owner[column] = g);
        }
        let mut forced = vec![None; groups.len()];
        let (mut included, mut n_included) = (Vec::new(), 0);
        for (columns, wanted) in [(&given.include, true), (&given.exclude, false)] {
            for &column in columns {
                check_position(column, n_columns)?;
                let before = forced[owner[column]].replace(wanted);
                ensure!(
                    before != Some(!wanted),
                    "column {column} is excluded, but it or its group is also included"
                );
                if wanted && before.is_none() {
                    included.extend(&groups[owner[column]]);
                    n_included += 1;
                }
            }
        }
        let mut left_out = vec![Reason::Excluded; n_columns];
        for &(column, reason) in &given.ineligible {
            check_position(column, n_columns)?;
            if groups[owner[column]].len() == 1 && forced[owner[column]].is_none() {
                (forced[owner[column]], left_out[column]) = (Some(false), reason);
            }
        }
        let free: Vec<&Vec<usize>> =
            groups.iter().zip(&forced).filter(|(_, f)| f.is_none()).map(|(g, _)| g).collect();
        ensure!(
            free.len() + n_included > 0,
            "every column is excluded or an identifier; nothing is left to search"
        );

        let prices = checked_costs(n_columns, given)?;
        let price = |columns: &[usize]| columns.iter().fold(0.0, |sum, &c| sum + prices[c]);
        let budget = given.budget.unwrap_or(f64::INFINITY);
        // The margin lets 0.1 + 0.2 fit a budget of 0.3.
        let allowance = budget * (1.0 + 1e-12) - price(&included);
        ensure!(
            allowance >= 0.0,
            "the included columns cost {}, above the budget of {budget}",
            price(&included)
        );
        let costs: Vec<f64> = free.iter().map(|group| price(group)).collect();
        let mut cheapest_first: Vec<usize> = (0..free.len()).collect();
        cheapest_first.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let spent = cheapest_first.iter().scan(0.0, |sum, &unit| {
            *sum += costs[unit];
            Some(*sum)
        });
        let most = spent.take_while(|&sum| sum <= allowance).count();
        ensure!(most + n_included > 0, "no column costs as little as the budget of {budget}");

        let least = usize::from(n_included == 0);
        let (floor, ceiling) = match given.size {
            Size::Auto => (given.min_size.saturating_sub(n_included).clamp(least, most), most),
            Size::Count(count) => {
                ensure!(count > 0, "the number of columns to select must be at least 1");
                ensure!(
                    count >= n_included,
                    "include holds {n_included} columns or groups, more than the {count} to select"
                );
                // A count that the budget cannot buy is only an upper limit.
                let wanted = (count - n_included).min(free.len());
                if wanted <= most { (wanted, wanted) } else { (least, most) }
            }
        };
        let mut starts = vec![0];
        free.iter().for_each(|group| starts.push(starts[starts.len() - 1] + group.len()));
        Ok(Self {
            deck: (0..free.len()).collect(),
            columns: free.into_iter().flatten().copied().collect(),
            base_cost: given.costs.as_ref().map(|_| price(&included)),
            auto: given.size == Size::Auto,
            exact: given.size == Size::Count(n_included + floor),
            starts,
            costs,
            cheapest_first,
            allowance,
            left_out,
            included,
            floor,
            ceiling,
        })
    }

    pub fn n_units(&self) -> usize {
        self.costs.len()
    }

    pub fn unit(&self, unit: usize) -> &[usize] {
        &self.columns[self.starts[unit]..self.starts[unit + 1]]
    }

    /// The columns of some units, in their order.
    pub fn expand<'a>(&'a self, units: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
        units.iter().flat_map(|&unit| self.unit(unit)).copied()
    }

    /// All the columns of a subset, the included ones too, ascending.
    pub fn columns(&self, units: &[usize]) -> Vec<usize> {
        let mut columns: Vec<usize> = self.expand(units).chain(self.included.clone()).collect();
        columns.sort();
        columns
    }

    /// The units that are not among `units`, ascending.
    pub fn outside(&self, units: &[usize]) -> Vec<usize> {
        let mut inside = vec![false; self.n_units()];
        units.iter().for_each(|&unit| inside[unit] = true);
        (0..self.n_units()).filter(|&unit| !inside[unit]).collect()
    }

    fn cost(&self, units: &[usize]) -> f64 {
        units.iter().map(|&unit| self.costs[unit]).sum()
    }

    /// The cost of a subset with the included columns, where columns have costs.
    pub fn total_cost(&self, units: &[usize]) -> Option<f64> {
        self.base_cost.map(|base| base + self.cost(units))
    }

    pub fn has_budget(&self) -> bool {
        self.allowance.is_finite()
    }

    /// Whether a subset is within the budget, and leaves enough of it to grow to the floor.
    pub fn affords(&self, units: &[usize]) -> bool {
        if !self.has_budget() {
            return true;
        }
        let others = self.cheapest_first.iter().filter(|unit| !units.contains(unit));
        let missing = others.take(self.floor.saturating_sub(units.len()));
        self.cost(units) + missing.map(|&unit| self.costs[unit]).sum::<f64>() <= self.allowance
    }

    /// An affordable subset of `size` units, or as near as the budget allows, ascending. It takes
    /// `preferred` in order, and then others at random.
    pub fn draw(&mut self, preferred: &[usize], size: usize, rng: &mut impl Rng) -> Vec<usize> {
        let mut units = Vec::with_capacity(size);
        for turn in 0..preferred.len() + self.n_units() {
            if units.len() == size {
                break;
            }
            let unit = match turn.checked_sub(preferred.len()) {
                None => preferred[turn],
                Some(dealt) => {
                    let other = rng.random_range(dealt..self.n_units());
                    self.deck.swap(dealt, other);
                    self.deck[dealt]
                }
            };
            if let Err(place) = units.binary_search(&unit) {
                units.insert(place, unit);
                if !self.affords(&units) {
                    units.remove(place);
                }
            }
        }
        units
    }

    /// Each column's fate when `units` are the answer.
    pub fn reasons(&self, units: &[usize]) -> Vec<Reason> {
        let left = self.allowance - self.cost(units);
        let passed_over = if self.auto { Reason::NotNeeded } else { Reason::BeyondLimit };
        let mut reasons = self.left_out.clone();
        for (unit, &cost) in self.costs.iter().enumerate() {
            let reason = if cost > left { Reason::OverBudget } else { passed_over };
            self.unit(unit).iter().for_each(|&column| reasons[column] = reason);
        }
        self.expand(units).for_each(|column| reasons[column] = Reason::Selected);
        self.included.iter().for_each(|&column| reasons[column] = Reason::Included);
        reasons
    }
}

/// The groups, and a group of one for every other column, in the order of their lowest columns.
fn partition(n_columns: usize, groups: &[Vec<usize>]) -> Result<Vec<Vec<usize>>> {
    let mut grouped = vec![false; n_columns];
    for &column in groups.iter().flatten() {
        check_position(column, n_columns)?;
        ensure!(!grouped[column], "column {column} is in more than one feature group");
        grouped[column] = true;
    }
    ensure!(groups.iter().all(|group| !group.is_empty()), "a feature group is empty");
    let mut all = groups.to_vec();
    all.iter_mut().for_each(|group| group.sort_unstable());
    all.extend((0..n_columns).filter(|&column| !grouped[column]).map(|column| vec![column]));
    all.sort_by_key(|group| group[0]);
    Ok(all)
}

fn checked_costs(n_columns: usize, given: &Constraints) -> Result<Vec<f64>> {
    let Some(costs) = &given.costs else {
        ensure!(given.budget.is_none(), "a budget needs costs, one for each column");
        return Ok(vec![0.0; n_columns]);
    };
    ensure!(costs.len() == n_columns, "there are {} costs for {n_columns} columns", costs.len());
    for (column, cost) in costs.iter().enumerate() {
        ensure!(
            cost.is_finite() && *cost >= 0.0,
            "the cost of column {column} is {cost}; costs must be finite and not negative"
        );
    }
    let budget = given.budget.unwrap_or(0.0);
    ensure!(budget >= 0.0, "the budget must not be negative; got {budget}");
    Ok(costs.clone())
}
