//! The first estimator of Kraskov, Stögbauer and Grassberger, for two columns of numbers.

use std::ops::Range;

use super::line::{Ball, Line};
use super::{Digamma, NEIGHBOURS, inverse};

/// Position `i` of `x` and position `partners[i]` of `y` are one point.
pub(super) fn nats(x: &Line, y: &Line, partners: &[u32], digamma: &Digamma) -> f64 {
    let (n, plane) = (partners.len(), Plane::new(x, y, partners));
    let k = NEIGHBOURS.min(n - 1);
    let mut sum = 0.0;
    for (home, strip) in plane.strips.iter().enumerate() {
        let mut at = strip.start;
        while at < strip.end {
            let point = &plane.points[at];
            let is_copy = |other: &&Point| other.x == point.x && other.y == point.y;
            let copies = plane.points[at..strip.end].iter().take_while(is_copy).count();
            let radius = if copies > k { 0.0 } else { plane.reach(home, at, k) };
            let balls = [x.ball(point.in_x as usize, radius), y.ball(point.in_y as usize, radius)];
            let term = if radius == 0.0 {
                // An atom: its share of the points stands in for a density.
                digamma.of(copies) - balls.iter().map(|ball| digamma.of(ball.edge + 1)).sum::<f64>()
            } else if balls[0].edge + balls[1].edge == 1 {
                digamma.of(k) - digamma.of(balls[0].inside) - digamma.of(balls[1].inside)
            } else {
                // In a random order of the edge, this share of it comes before the k-th neighbour.
                let joint = plane.ball(home, at, radius);
                let share = (k + 1 - joint.inside) as f64 / (joint.edge + 1) as f64;
                let count =
                    |ball: Ball| ball.inside as f64 + share * ball.edge.saturating_sub(1) as f64;
                digamma.of(k)
                    - balls.map(count).map(statrs::function::gamma::digamma).iter().sum::<f64>()
            };
            sum += copies as f64 * term;
            at += copies;
        }
    }
    digamma.of(n) + sum / n as f64
}

#[derive(Clone, Copy, Default)]
struct Point {
    x: f64,
    y: f64,
    in_x: u32,
    in_y: u32,
}

/// Points in strips along x, each sorted by y and then x. Distance is the larger of the two gaps.
struct Plane<'a> {
    x: &'a [f64],
    points: Vec<Point>,
    /// Ranges of `points`, and of `x`.
    strips: Vec<Range<usize>>,
}

impl<'a> Plane<'a> {
    fn new(x: &'a Line, y: &Line, partners: &[u32]) -> Self {
        let (x, n) = (&x.0[..], partners.len());
        // A few times as wide as a neighbourhood, so that most searches stay within their strip.
        let size = 4 * n.isqrt();
        let (mut strips, mut homes) = (Vec::new(), Vec::with_capacity(n));
        while homes.len() < n {
            let (start, last) = (homes.len(), x[n.min(homes.len() + size) - 1]);
            homes.resize(x.partition_point(|&value| value <= last), strips.len() as u32);
            strips.push(start..homes.len());
        }
        let mut next: Vec<usize> = strips.iter().map(|strip| strip.start).collect();
        let mut points = vec![Point::default(); n];
        for ((in_y, &y), in_x) in (0..).zip(&y.0).zip(inverse(partners)) {
            let next = &mut next[homes[in_x as usize] as usize];
            points[*next] = Point { x: x[in_x as usize], y, in_x, in_y };
            *next += 1;
        }
        for level in points.chunk_by_mut(|a, b| a.y == b.y).filter(|level| level.len() > 1) {
            level.sort_unstable_by_key(|point| point.in_x);
        }
        Self { x, points, strips }
    }

    /// Shows `visit` the distance from point `at` of strip `home` to every other point that may be
    /// within the radius that it last returned.
    #[inline]
    fn search(&self, home: usize, at: usize, mut radius: f64, mut visit: impl FnMut(f64) -> f64) {
        let Point { x, y, .. } = self.points[at];
        let mut outwards = |below: &[Point], above: &[Point], radius: &mut f64| {
            let mut step = |point: Option<&Point>| {
                point.filter(|point| (point.y - y).abs() <= *radius).is_some_and(|point| {
                    let (across, along) = ((point.x - x).abs(), (point.y - y).abs());
                    *radius = visit(if across > along { across } else { along });
                    true
                })
            };
            let (mut below, mut above) = (below.iter().rev(), above.iter());
            while step(below.next()) | step(above.next()) {}
        };
        let own = &self.strips[home];
        outwards(&self.points[own.start..at], &self.points[at + 1..own.end], &mut radius);
        let mut enter = |strip: &Range<usize>, nearest: f64| {
            let is_near = (nearest - x).abs() <= radius;
            if is_near {
                let points = &self.points[strip.clone()];
                let (below, above) = points.split_at(points.partition_point(|point| point.y < y));
                outwards(below, above, &mut radius);
            }
            is_near
        };
        let (mut left, mut right) =
            (self.strips[..home].iter().rev(), self.strips[home + 1..].iter());
        while left.next().is_some_and(|strip| enter(strip, self.x[strip.end - 1]))
            | right.next().is_some_and(|strip| enter(strip, self.x[strip.start]))
        {}
    }

    /// The distance to the `k`-th nearest.
    fn reach(&self, home: usize, at: usize, k: usize) -> f64 {
        // Places beyond k are taken from the start, so that the last is always the k-th.
        let mut best: [f64; NEIGHBOURS] =
            std::array::from_fn(|place| if place + k < NEIGHBOURS { 0.0 } else { f64::INFINITY });
        self.search(home, at, f64::MAX, |mut distance| {
            for best in &mut best {
                let larger = if *best > distance { *best } else { distance };
                (*best, distance) = (if *best < distance { *best } else { distance }, larger);
            }
            best[NEIGHBOURS - 1]
        });
        best[NEIGHBOURS - 1]
    }

    fn ball(&self, home: usize, at: usize, radius: f64) -> Ball {
        let mut ball = Ball { inside: 1, edge: 0 };
        self.search(home, at, radius, |distance| {
            ball.inside += usize::from(distance < radius);
            ball.edge += usize::from(distance == radius);
            radius
        });
        ball
    }
}
