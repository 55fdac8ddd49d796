"""Scores of single columns, as functions of ``(X, y)`` that fit ``SelectKBest``.

Each takes raw tables, ``sample_weight``, ``frequency``, ``groups``, and the keyword parameters of
:class:`fewer.Ranker` that bear on scores: ``task``, ``categorical_features``, ``binning``,
``n_bins``, ``textbook`` and ``n_jobs``. A score with a test of its own returns
``(scores, pvalues)``, which also fits ``SelectFdr``; the others return the scores alone.

>>> from sklearn.datasets import load_wine
>>> from sklearn.feature_selection import SelectKBest
>>> from fewer import scores
>>> X, y = load_wine(return_X_y=True)
>>> SelectKBest(scores.fisher, k=2).fit(X, y).get_support(indices=True).tolist()
[6, 12]
"""

from typing import Any

from fewer._base import Selection
from fewer._input import Metadata
from fewer._input.table import Array
from fewer._ranker import Ranker

__all__ = [
    "bhattacharyya",
    "chi2",
    "entropic_relevance",
    "euclidean",
    "f_test",
    "fisher",
    "gain_ratio",
    "information_gain",
    "kl_divergence",
    "knn_mutual_info",
    "pearson",
    "symmetric_uncertainty",
    "t_test",
]


def _rank(criterion: str, X: Any, y: Any, **params: Any) -> Selection:
    metadata = Metadata(*(params.pop(name, None) for name in Metadata._fields))
    ranker = Ranker(criterion, n_features_to_select=1, **params)
    data = ranker._read(X, y, metadata)
    with ranker._job() as job:
        return ranker._select(data, ranker._options(data), job)


def _scores(criterion: str, X: Any, y: Any, **params: Any) -> Array:
    scores = _rank(criterion, X, y, **params)["scores"]
    assert scores is not None
    return scores


def _tested(criterion: str, X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    ranking = _rank(criterion, X, y, **params)
    scores, pvalues = ranking["scores"], ranking["pvalues"]
    assert scores is not None
    assert pvalues is not None
    return scores, pvalues


def information_gain(X: Any, y: Any, **params: Any) -> Array:
    """I(X;Y) on bins, in bits, beyond chance."""
    return _scores("information_gain", X, y, **params)


def gain_ratio(X: Any, y: Any, **params: Any) -> Array:
    """The information gain divided by the column's entropy."""
    return _scores("gain_ratio", X, y, **params)


def symmetric_uncertainty(X: Any, y: Any, **params: Any) -> Array:
    """Twice the information gain over the sum of the column's and the target's entropies."""
    return _scores("symmetric_uncertainty", X, y, **params)


def entropic_relevance(X: Any, y: Any, **params: Any) -> Array:
    """The information gain divided by the target's entropy."""
    return _scores("entropic_relevance", X, y, **params)


def chi2(X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    """The contingency test of bins by classes: the statistics and their p-values.

    ``SelectKBest`` orders by the statistic, which favours columns of many levels;
    ``Ranker("chi2")`` orders by the p-value.
    """
    return _tested("chi2", X, y, **params)


def pearson(X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    """The absolute correlation (for classes, the correlation ratio), and the p-values."""
    return _tested("pearson", X, y, **params)


def f_test(X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    """The F statistics of the analysis of variance or the regression, and their p-values."""
    return _tested("f_test", X, y, **params)


def fisher(X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    """The spread between the classes over that within them, and the F test's p-values."""
    return _tested("fisher", X, y, **params)


def t_test(X: Any, y: Any, **params: Any) -> tuple[Array, Array]:
    """Welch's absolute t and its p-values; for more classes, a mean over pairs and the F test."""
    return _tested("t_test", X, y, **params)


def bhattacharyya(X: Any, y: Any, **params: Any) -> Array:
    """The Bhattacharyya distance between the classes' Gaussians."""
    return _scores("bhattacharyya", X, y, **params)


def kl_divergence(X: Any, y: Any, **params: Any) -> Array:
    """The symmetric Kullback-Leibler divergence between the classes' Gaussians, in nats."""
    return _scores("kl_divergence", X, y, **params)


def knn_mutual_info(X: Any, y: Any, **params: Any) -> Array:
    """I(X;Y) in bits, from each row's 3 nearest neighbours instead of bins."""
    return _scores("knn_mutual_info", X, y, **params)


def euclidean(X: Any, y: Any = None, **params: Any) -> Array:
    """Each column's mean Euclidean distance to the other columns, on raw values; ignores ``y``."""
    return _scores("euclidean", X, y, **params)
