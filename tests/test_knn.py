"""Mutual information from nearest neighbours."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import fewer
from fewer.scores import knn_mutual_info
from tables import signal

LN2 = np.log(2)


def targets(n_rows=600):
    X, y = signal(n_rows, 8)
    return X, (y, X[:, 0] ** 2 + X[:, 5] + np.random.default_rng(1).standard_normal(n_rows))


@pytest.mark.parametrize("n_rows", [12, 300, 3000])
def test_it_equals_scikit_learn_without_ties(n_rows):
    X, (classes, numbers) = targets(n_rows)
    X[:, 1] = np.exp(X[:, 1])
    X[:, 7] = np.arange(n_rows) % 3 if n_rows > 12 else 0
    classes[0] = 3
    ours = {"categorical_features": [7], "textbook": True}
    theirs = {"discrete_features": [7], "random_state": 0}
    expected = mutual_info_regression(X, numbers, **theirs)
    assert_allclose(knn_mutual_info(X, numbers, **ours) * LN2, expected, atol=1e-9)
    # On a class of fewer than eight rows scikit-learn's distances are rounded.
    if n_rows > 12:
        expected = mutual_info_classif(X, classes, **theirs)
        assert_allclose(knn_mutual_info(X, classes, **ours) * LN2, expected, atol=1e-9)


@pytest.mark.parametrize("step", [0.01, 0.125, 1, 3])
def test_ties_give_what_scikit_learn_gives_on_average(step):
    X, (classes, numbers) = targets(1000)
    X, numbers = (X[:, [0, 6]] / step).round(), (numbers / step).round() + 0.5
    for y, theirs, tolerance in [
        (classes, mutual_info_classif, 0.015),
        (numbers, mutual_info_regression, 0.05),
    ]:
        expected = np.mean([theirs(X, y, random_state=seed) for seed in range(8)], axis=0)
        assert_allclose(knn_mutual_info(X, y) * LN2, expected, atol=tolerance)


def test_row_order_container_and_offset_change_nothing_on_ties():
    X, (classes, numbers) = targets()
    X = (2 * X).round()
    for y in (np.array(list("abc"))[classes], numbers.round() + 0.5):
        ranker = fewer.Ranker("knn_mutual_info", categorical_features=[1])
        expected = ranker.fit(X, y).scores_, ranker.pvalues_
        for same in ((X[::-1], y[::-1]), (sparse.csr_array(X), y), (X + 1e9, y)):
            assert_allclose((ranker.fit(*same).scores_, ranker.pvalues_), expected, atol=1e-9)


def test_gaps_are_skipped_and_a_constant_scores_0():
    X, ys = targets()
    X[::3, 0], X[:, 1], X[2:, 2] = np.nan, 4.0, np.nan
    known = ~np.isnan(X[:, 0])
    for y in ys:
        found = knn_mutual_info(X, y)
        assert found[0] == pytest.approx(knn_mutual_info(X[known, :1], y[known])[0])
        assert found[1] == 0
        assert (found >= 0).all()


def test_frequencies_repeat_rows_and_uneven_weights_are_refused():
    X, (y, _) = targets()
    weights = np.arange(len(y)) % 3
    expected = knn_mutual_info(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(knn_mutual_info(X, y, frequency=weights), expected)
    with pytest.raises(ValueError, match="cannot weight rows.*frequencies"):
        knn_mutual_info(X, y, sample_weight=weights + 0.1)


def test_chance_is_taken_off_a_category_of_many_levels():
    X, (y, _) = targets(800)
    X[:, 7] = np.random.default_rng(2).integers(200, size=800)
    found = knn_mutual_info(X, y, categorical_features=[7])
    assert found[7] < 0.06 < found[3]


def test_auto_keeps_the_signal():
    X, (classes, numbers) = targets(1500)
    assert sorted(fewer.Ranker("knn_mutual_info").fit(X, classes).selected_) == [0, 1, 2, 3]
    assert {0, 5} <= set(fewer.Ranker("knn_mutual_info").fit(X, numbers).selected_)


@pytest.mark.parametrize("shape", [(200, 30), (60, 2000)])
def test_auto_keeps_nothing_on_noise(shape):
    kept = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        y = rng.random(shape[0]) if seed % 4 == 3 else rng.integers(2, size=shape[0])
        with warnings.catch_warnings(action="ignore"):
            kept += (
                fewer.Ranker("knn_mutual_info").fit(rng.standard_normal(shape), y).support_.any()
            )
    assert kept <= 3
