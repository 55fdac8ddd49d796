"""AutoSelector on problems whose answer is known."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris, make_friedman1, make_regression

from fewer import AutoSelector, LeakageWarning, datasets
from tables import signal


def picks(X, y, *args, **params):
    return sorted(AutoSelector(*args, **params).fit(X, y).selected_.tolist())


@pytest.mark.parametrize("size", ["auto", 2])
@pytest.mark.parametrize("continuous", [False, True])
def test_both_halves_of_an_xor_are_found_among_1000_columns(size, continuous):
    X = np.random.default_rng(0).normal(size=(1000, 1002))
    y = (X[:, 400] > 0) ^ (X[:, 901] > 0)
    selector = AutoSelector(size).fit(X if continuous else X > 0, y)
    assert sorted(selector.selected_) == [400, 901]
    assert sorted(selector.pairs_) == [(400, 901), (901, 400)]


def test_a_pair_is_kept_beside_main_effects_and_its_copies_are_not():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 40))
    X[:, 5] = 1 - X[:, 3]
    y = X[:, 0] + X[:, 1] + 2 * (X[:, 2] ^ X[:, 3]) + rng.normal(size=2000)
    assert picks(X, y) == [0, 1, 2, 3]


def test_gametes_keeps_its_two_loci(load):
    X, y = load("GAMETES_Epistasis_2-Way_20atts_0.4H_EDM-1_1.tsv.gz")
    assert AutoSelector().fit(X, y).get_feature_names_out().tolist() == ["P1", "P2"]


@pytest.mark.parametrize("shape", [(200, 30), (60, 400), (1500, 10)])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_nothing_is_kept_of_noise(shape, task):
    rng = np.random.default_rng(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "AutoSelector found nothing")
        labels = (rng.normal(size=shape[0]) for _ in range(150))
        runs = [picks(rng.normal(size=shape), y if task == "regression" else y > 0) for y in labels]
    assert np.mean([bool(run) for run in runs]) <= 0.08


def test_small_linear_effects_are_found_given_the_large_ones():
    X, y, weights = make_regression(200, 50, n_informative=8, noise=1, coef=True, random_state=1)
    assert picks(X, y, alpha=0.005) == np.flatnonzero(weights).tolist()


def test_effects_that_are_not_linear_are_found():
    assert picks(*make_friedman1(1500, 40, noise=1, random_state=0)) == [0, 1, 2, 3, 4]


def test_noisy_copies_are_redundant():
    X, y = signal(3000, 24)
    X[:, 4:20] = np.tile(X[:, :4], 4) + X[:, 4:20] / 2
    report = AutoSelector().fit(X, y).report().to_frame()
    assert report.reason.tolist() == ["selected"] * 4 + ["redundant"] * 16 + ["below_chance"] * 4
    assert report.related_to[4:8].tolist() == ["x0", "x1", "x2", "x3"]


@pytest.mark.parametrize("make", [datasets.make_disjunction, datasets.make_monk])
def test_known_answers_are_found_exactly(make):
    problem = make(n_irrelevant=30, n_redundant=4, random_state=0)
    assert datasets.solution_score(picks(problem.X, problem.y, alpha=0.005), problem) == 1


def test_containers_agree():
    X, y = signal(600, 30)
    X[np.abs(X) < 1], X[:20, 1] = 0, np.nan
    paths = [
        AutoSelector(9).fit(table, y).selected_.tolist()
        for table in (X, sparse.csr_array(X), pd.DataFrame(X))
    ]
    assert paths[0] == paths[1] == paths[2]


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, rng: np.where(y, "cancelled", "active"),
        lambda y, rng: np.where(y, rng.random(len(y)), np.nan),
        lambda y, rng: y + rng.random(len(y)) / 2,
    ],
    ids=["text", "gaps", "threshold"],
)
def test_a_leak_is_named_unless_it_is_forced(leak):
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.05
    X = pd.DataFrame({"usage": rng.normal(size=2000) + y, "status": leak(y, rng)})
    with pytest.warns(LeakageWarning, match="'status' all but determines"):
        assert AutoSelector().fit(X, y).leaks_ == [1]
    assert picks(X, y, exclude=["status"]) == [0]
    assert 1 in picks(X, y, include=["status"])


def test_a_rescaled_numeric_target_is_a_leak():
    X = np.random.default_rng(0).normal(size=(500, 3))
    with pytest.warns(LeakageWarning, match="Column 2"):
        AutoSelector().fit(X, 7 * X[:, 2] + X[:, 0] / 2)


@pytest.mark.parametrize("load_data", [load_iris, load_breast_cancer])
def test_strong_honest_columns_are_no_leak(load_data):
    assert AutoSelector().fit(*load_data(return_X_y=True)).leaks_ == []
