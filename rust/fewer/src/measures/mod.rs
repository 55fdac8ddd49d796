//! What tallies say: information, chance, tests and scores of moments.

mod chance;
pub(crate) mod euclidean;
pub(crate) mod groups;
pub(crate) mod independence;
pub mod info;
pub(crate) mod information;
pub(crate) mod knn;
pub(crate) mod linear;
pub(crate) mod null;
pub(crate) mod numeric;
pub(crate) mod scores;
pub(crate) mod shuffles;
pub(crate) mod significance;
pub(crate) mod trend;

/// Each pair of classes once, the higher first.
pub(crate) fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(|a| (0..a).map(move |b| (a, b)))
}
