//! Ross's estimator, for numbers and classes.

use super::line::{Ball, Line};
use super::{Digamma, NEIGHBOURS};

/// `classes` has the class of each position. A class of one point is left out.
pub(super) fn nats(line: &Line, classes: &[u32], digamma: &Digamma) -> f64 {
    let mut members =
        vec![Line::default(); classes.iter().max().map_or(0, |&last| last as usize + 1)];
    line.0.iter().zip(classes).for_each(|(&value, &class)| members[class as usize].0.push(value));
    let counts = |&(_, &class): &(&f64, &u32)| members[class as usize].0.len() > 1;
    let (values, classes): (_, Vec<u32>) = line.0.iter().zip(classes).filter(counts).unzip();
    let (line, n) = (Line(values), classes.len());
    if n == 0 {
        return 0.0;
    }
    let mut seen = vec![0; members.len()];
    // Copies of a value in one class have the same term, so each class keeps its last.
    let mut last = vec![(f64::NAN, 0.0); members.len()];
    let mut sum = 0.0;
    for (at, &class) in classes.iter().enumerate() {
        let (own, own_at) = (&members[class as usize], seen[class as usize]);
        seen[class as usize] += 1;
        let (value, term) = &mut last[class as usize];
        if *value == line.0[at] {
            sum += *term;
            continue;
        }
        let k = NEIGHBOURS.min(own.0.len() - 1);
        let radius = own.reach(own_at, k);
        let all = line.ball(at, radius);
        let rank = match all.edge {
            1 => digamma.of(all.inside),
            _ => tied_rank(all, own.ball(own_at, radius), k, digamma),
        };
        (*value, *term) = (line.0[at], digamma.of(k) - digamma.of(own.0.len()) - rank);
        sum += *term;
    }
    digamma.of(n) + sum / n as f64
}

/// The mean digamma of the rank, among `all`, of the `k`-th of a point's `own` class, over every
/// order of the points on the edge.
fn tied_rank(all: Ball, own: Ball, k: usize, digamma: &Digamma) -> f64 {
    let wanted = k + 1 - own.inside;
    if all.inside == 1 {
        return digamma.of(wanted) + digamma.of(all.edge + 1) - digamma.of(own.edge + 1);
    }
    // The number of other classes' points that come first is negative hypergeometric.
    let others = all.edge - own.edge;
    let mut chance: f64 =
        (0..wanted).map(|i| (own.edge - i) as f64 / (all.edge - i) as f64).product();
    let mut mean = chance * digamma.of(all.inside + wanted - 1);
    for first in 0..others {
        chance *= (first + wanted) as f64 * (others - first) as f64
            / ((first + 1) as f64 * (all.edge - wanted - first) as f64);
        mean += chance * digamma.of(all.inside + wanted + first);
    }
    mean
}
