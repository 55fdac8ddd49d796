"""The Discretizer, and through it the selectors' bins."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.preprocessing import KBinsDiscretizer

import fewer
from fewer import Discretizer
from tables import signal


def binned(x, y=None, **params):
    X = np.asarray(x)[:, None]
    discretizer = Discretizer(**params).fit(X, y)
    return discretizer.transform(X).ravel().tolist(), discretizer.cuts_[0].tolist()


def test_a_rare_value_beside_a_heavy_one_has_its_own_bin():
    assert binned([0] * 9 + [5], n_bins=2) == ([0] * 9 + [1], [2.5])


@pytest.mark.parametrize("rare", [-0.5, 0.25, 9.5])
def test_so_it_has_when_the_sample_misses_it(rare):
    x = np.tile([0, 0, 0, 0.5], 50_000)
    x[1234] = rare
    codes, cuts = binned(x)
    assert (codes.count(codes[1234]), len(cuts)) == (1, 2)


def test_a_gap_has_the_last_level():
    assert binned([1, 2, np.nan, 3, 4], n_bins=2) == ([0, 0, 2, 1, 1], [2.5])


@pytest.mark.parametrize("strategy", ["quantile", "uniform", "mdl"])
@pytest.mark.parametrize(
    "x",
    [
        np.array([1, 2, 3, 4]) * 1e-10,
        np.array([1, 2, 3, 4]) * 5e-324,
        np.array([-1.7e308, -1.6e308, 1.6e308, 1.7e308]),
        1 + np.arange(4) * 2.0**-52,
    ],
)
def test_bins_do_not_depend_on_scale(strategy, x):
    codes, cuts = binned(np.repeat(x, 5), [0] * 10 + [1] * 10, strategy=strategy, n_bins=2)
    assert codes == [0] * 10 + [1] * 10
    assert np.isfinite(cuts).all()


def test_cuts_rise_strictly_over_a_vast_range():
    assert binned([1e-12, 2e-12, 3e-12, 1e12], n_bins=4)[0] == [0, 1, 2, 3]


@pytest.mark.parametrize(("n_rows", "n_bins"), [(20, 3), (800, 7), (6000, 8)])
def test_auto_bins_are_equally_full(n_rows, n_bins):
    counts = np.bincount(binned(np.random.default_rng(0).lognormal(size=n_rows))[0])
    assert len(counts) == n_bins
    assert np.ptp(counts) <= 1


def test_sampled_bins_are_nearly_equally_full_on_sorted_rows():
    counts = np.bincount(binned(np.arange(100_000) / 7)[0])
    np.testing.assert_allclose(counts, 12_500, rtol=0.01)


def test_a_heavy_value_in_the_middle_stands_alone():
    x = np.r_[np.linspace(-2, -1, 20), np.zeros(100), np.linspace(1, 2, 60)]
    assert np.bincount(binned(x, n_bins=5)[0]).tolist() == [20, 100, 20, 20, 20]


def test_uniform_bins_equal_scikit_learns():
    X = np.c_[signal()[0], np.arange(400) % 11, np.arange(400) % 3]
    theirs = KBinsDiscretizer(10, encode="ordinal", strategy="uniform").fit_transform(X)
    np.testing.assert_array_equal(Discretizer("uniform", n_bins=10).fit_transform(X), theirs)


def test_mdl_cuts_only_where_the_classes_change():
    assert binned(range(1, 9), [0] * 4 + [1] * 4, strategy="mdl")[1] == [4.5]
    assert binned(range(1, 9), [0, 1] * 4, strategy="mdl") == ([0] * 8, [])


def test_mdl_on_a_long_table_finds_the_boundaries():
    x = np.random.default_rng(0).random(40_000)
    cuts = binned(x, np.digitize(x, [0.3, 0.8]), strategy="mdl")[1]
    assert np.abs(np.subtract.outer(cuts, [0.3, 0.8])).min(axis=0).max() < 0.001
    assert np.abs(np.subtract.outer(cuts, [0.3, 0.8])).min(axis=1).max() < 0.003


@pytest.mark.parametrize("strategy", ["quantile", "uniform", "mdl"])
def test_selectors_score_the_discretizers_bins(strategy):
    X, y = signal(20_000 if strategy == "quantile" else 500)
    X[X < -1] = np.nan
    X[:, 1] = np.maximum(X[:, 1], 0)
    codes = Discretizer(strategy).fit_transform(X, y)
    scores = fewer.scores.information_gain(X, y, binning=strategy, textbook=True)
    np.testing.assert_allclose(scores, [fewer.info.mutual_information(x, y) for x in codes.T])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_new_rows_are_coded_as_the_fitted_ones_were(frame):
    days = np.datetime64("2024-01-01", "us") + np.arange(4) * np.timedelta64(1, "D")
    old = {
        "town": ["b", "a", None, "b"],
        "day": days,
        "big": 2**60 + np.arange(4),
        "zip": [7, 5, 5, 7],
    }
    new = {"town": ["c", "b"], "day": days[[3, 2]], "big": 2**60 + np.array([2, 1]), "zip": [6, 7]}
    discretizer = Discretizer(n_bins=2, categorical_features=["zip"]).fit(frame(old))
    assert discretizer.categories_ == {0: ["a", "b"], 3: [5, 7]}
    assert discretizer.transform(frame(old))[:, 0].tolist() == [1, 0, 2, 1]
    assert discretizer.transform(frame(new)).tolist() == [[2, 1, 1, 2], [1, 1, 0, 1]]
    with pytest.raises(ValueError, match="'big' holds text"):
        discretizer.transform(frame(new | {"big": ["x", "y"]}))


def test_sparse_input_gives_the_dense_codes_in_a_sparse_matrix():
    X = signal()[0]
    X[np.abs(X) < 1] = 0
    X[:, 1:] = np.abs(X[:, 1:])
    codes = Discretizer().fit_transform(sparse.csr_matrix(X))
    assert isinstance(codes, sparse.csr_matrix)
    np.testing.assert_array_equal(codes.toarray(), Discretizer().fit_transform(X))
