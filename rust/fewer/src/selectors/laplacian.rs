//! The Laplacian score: a column is good if it varies little between neighbouring rows.

use super::Options;
use super::points::{better_half, points, unweighted};
use crate::error::ensure;
use crate::kernels::diffs::Scale;
use crate::memory::room;
use crate::neighbors::{Grid, Nearest, Sampling, Space};
use crate::table::Stored;
use crate::tally::Source;
use crate::{Context, Result, Selection, Target};

/// Selects by the Laplacian score of He, Cai and Niyogi (2005). The target is ignored.
///
/// Two rows are joined if either is among the other's `n_neighbors` nearest, by the distance d of
/// [`relieff`](crate::relieff), with the weight W = exp(-d² / mean d²). A column f scores
/// 1 - Σ W (fᵢ - fⱼ)² / Σ degreeᵢ (fᵢ - mean)². [`Size::Auto`](crate::Size::Auto) keeps half.
///
/// `classes` gives the class of each row where it is known. Rows of different classes are then
/// never joined, and each is joined to all of its class, by a weight of `n_neighbors` in all.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Sampling, Table, Target};
///
/// // Only the last column falls into clusters.
/// let value = |(i, j): (usize, usize)| (i * [37, 53, 71][j] % 101 + j / 2 * (i % 2) * 900) as f64;
/// let x = Array2::from_shape_fn((100, 3), value);
/// let data = Dataset::new(Table::new(x.view())?, Target::None)?;
/// let (all, options) = (Sampling::default(), Options::default());
/// let selection = fewer::laplacian_score(&data, 5, None, all, &options, &Context::default())?;
/// assert_eq!(selection.picks, [2]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn laplacian_score(
    source: &dyn Source,
    n_neighbors: usize,
    classes: Option<&[Option<u32>]>,
    sampling: Sampling,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    ensure!(n_neighbors > 0, "n_neighbors must be at least 1");
    options.check(&source.outline())?;
    let data = unweighted(source, "LaplacianScore")?;
    let n_rows = data.table().n_rows();
    let labels = classes.map_or(n_rows, <[_]>::len);
    ensure!(labels == n_rows, "the table has {n_rows} rows but there are {labels} classes");
    let class = |row: u32| classes.and_then(|classes| classes[row as usize]);

    let (mut space, guards) = points(data, options, context)?;
    space.shuffle(sampling.seed, &classes.map_or(Target::None, Target::classes), context)?;
    space.rows.truncate(sampling.size(space.len(), 2)?);
    let graph = Graph::new(&space, n_neighbors.min(space.len() - 1), class, context)?;
    let mut scales = vec![Scale::NONE; guards.len()];
    let columns = &space.columns;
    columns.positions.iter().zip(&columns.scales).for_each(|(&j, &scale)| scales[j] = scale);
    let mut rows = space.rows.clone();
    rows.sort_unstable();
    let scores = data.restricted(rows).map_columns(
        &columns.positions,
        20,
        context,
        || vec![None; n_rows],
        |values, column, stored| Ok(graph.score(stored, &scales[column], values)),
    )?;
    better_half(data, options, (guards, space.spread(scores)), context)
}

/// A weighted graph on the rows of the table.
struct Graph {
    /// Each row's neighbours and the weights of their edges.
    edges: Vec<Vec<(u32, f64)>>,
    /// Each row's index in `cliques`, if its class is known. Empty if none is.
    classes: Vec<Option<usize>>,
    /// The size of each known class, and the weight that joins any two of its rows.
    cliques: Vec<(f64, f64)>,
    degrees: Vec<f64>,
    volume: f64,
}

impl Graph {
    fn new(
        space: &Space,
        k: usize,
        class: impl Fn(u32) -> Option<u32>,
        context: &Context,
    ) -> Result<Self> {
        let n_rows = space.columns.table.n_rows();
        let mut links = links(space, k, context)?;
        let width = links.iter().map(|link| link.1 * link.1).sum::<f64>() / links.len() as f64;
        links.retain(|&([a, b], _)| class(a).zip(class(b)).is_none_or(|(a, b)| a == b));
        let mut edges = vec![Vec::new(); n_rows];
        for ([a, b], distance) in links {
            let weight = if width > 0.0 { (-distance * distance / width).exp() } else { 1.0 };
            edges[a as usize].push((b, weight));
            edges[b as usize].push((a, weight));
        }
        let mut degrees: Vec<f64> =
            edges.iter().map(|edges| edges.iter().map(|edge| edge.1).sum()).collect();

        let mut known: Vec<_> =
            space.rows.iter().filter_map(|&row| Some((class(row)?, row))).collect();
        known.sort_unstable();
        let (mut classes, mut cliques) = (vec![None; n_rows * known.len().min(1)], Vec::new());
        for members in known.chunk_by(|a, b| a.0 == b.0).filter(|members| members.len() > 1) {
            for &(_, row) in members {
                classes[row as usize] = Some(cliques.len());
                degrees[row as usize] += k as f64;
            }
            cliques.push((members.len() as f64, k as f64 / (members.len() - 1) as f64));
        }
        Ok(Self { edges, classes, cliques, volume: degrees.iter().sum(), degrees })
    }

    /// `slots` has a `None` for each row, and is left so.
    fn score(&self, stored: Stored, scale: &Scale, slots: &mut [Option<f64>]) -> f64 {
        let is_category = scale.is_category();
        let degree = |row: u32| self.degrees[row as usize];
        // The rows that are not stored hold 0 on this scale too.
        let zero = if stored.zeros > 0 { scale.apply(0.0) } else { 0.0 };
        let mut entries: Vec<(u32, f64)> =
            stored.entries().map(|(row, value)| (row, scale.apply(value) - zero)).collect();
        if entries.iter().any(|entry| entry.1.is_nan()) {
            // A gap is a level of its own, or the mean.
            let (mut sum, mut weight) = (0.0, self.volume);
            for &(row, value) in &entries {
                if value.is_nan() { weight -= degree(row) } else { sum += degree(row) * value }
            }
            let fill = if is_category { f64::MAX } else { sum / weight };
            entries.iter_mut().filter(|entry| entry.1.is_nan()).for_each(|entry| entry.1 = fill);
        }

        entries.iter().for_each(|&(row, value)| slots[row as usize] = Some(value));
        let square = |apart: f64| if is_category { f64::from(apart != 0.0) } else { apart * apart };
        let mut local = 0.0;
        for &(row, value) in &entries {
            // An edge between two stored rows is met from both ends.
            let term = |&(other, weight): &(u32, f64)| match slots[other as usize] {
                Some(theirs) => 0.5 * weight * square(value - theirs),
                None => weight * square(value),
            };
            local += self.edges[row as usize].iter().map(term).sum::<f64>();
        }
        entries.iter().for_each(|&(row, _)| slots[row as usize] = None);

        let mut members = vec![Vec::new(); self.cliques.len()];
        for &(row, value) in &entries {
            if let Some(&Some(class)) = self.classes.get(row as usize) {
                members[class].push((value, 1.0));
            }
        }
        for (values, &(size, weight)) in members.into_iter().zip(&self.cliques) {
            local += weight * size * spread(values, size, is_category);
        }
        let all = entries.iter().map(|&(row, value)| (value, degree(row))).collect();
        let total = spread(all, self.volume, is_category);
        if total > 1e-24 * self.volume { 1.0 - local / total } else { 0.0 }
    }
}

/// The weighted squared differences of all pairs of values, over the `total` weight: for numbers,
/// the sum of squares about the mean. What the weights lack of the total belongs to the value 0.
fn spread(mut values: Vec<(f64, f64)>, total: f64, is_category: bool) -> f64 {
    let rest = total - values.iter().map(|&(_, weight)| weight).sum::<f64>();
    if rest > 1e-12 * total {
        values.push((0.0, rest));
    }
    if is_category {
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let weight = |level: &[(f64, f64)]| level.iter().map(|&(_, weight)| weight).sum::<f64>();
        let levels: Vec<f64> = values.chunk_by(|a, b| a.0 == b.0).map(weight).collect();
        let total: f64 = levels.iter().sum();
        return levels.iter().map(|level| level * (total - level)).sum::<f64>() / (2.0 * total);
    }
    let mean = values.iter().map(|&(value, weight)| value * weight).sum::<f64>() / total;
    values.iter().map(|&(value, weight)| weight * (value - mean).powi(2)).sum()
}

/// The pairs of rows of which one is among the other's `k` nearest, and their distances.
fn links(space: &Space, k: usize, context: &Context) -> Result<Vec<([u32; 2], f64)>> {
    let grid = Grid::<i32>::new(space, context)?;
    space.check_cost(space.len() as f64 * grid.cost() as f64)?;
    // Each link is held once here, and then at both its ends.
    room::<([u32; 2], f64)>(&[3, space.len(), k])?;
    let link = |nearest: &mut Nearest, links: &mut Vec<_>, query: u32, all: &mut [i32]| {
        all[query as usize] = i32::MAX;
        nearest.search(&grid, (query, k), all, |point| point)?;
        // To share a place among all that tie could take n² edges. The points are in a random
        // order, so it goes to the next ones after the query.
        if nearest.places > 0 {
            nearest
                .tied
                .select_nth_unstable_by_key(nearest.places, |point| point.wrapping_sub(query));
        }
        let chosen = nearest.sure.iter().chain(&nearest.tied[..nearest.places]).copied();
        let distances = nearest.ruler.measure(space, query, chosen.clone())?;
        let ends = |point: u32| [query.min(point), query.max(point)];
        let rows = |point| ends(point).map(|end| space.rows[end as usize]);
        links.extend(chosen.map(rows).zip(distances.iter().copied()));
        Ok(())
    };
    let queries: Vec<u32> = (0..space.len() as u32).collect();
    let mut links = Vec::new();
    for wave in queries.chunks(4096) {
        context.report("finding neighbours", wave[0] as usize, Some(queries.len()))?;
        links.extend(grid.visit(wave, context, link)?.into_iter().flatten());
    }
    links.sort_unstable_by_key(|&(rows, _)| rows);
    links.dedup_by_key(|&mut (rows, _)| rows);
    Ok(links)
}
