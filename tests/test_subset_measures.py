"""The measures of a subset against their definitions, and CFS."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import fewer
from conftest import DATA
from fewer import search
from tables import discrete, signal


def joint(X):
    return np.unique(X, axis=0, return_inverse=True)[1].ravel()


def consistency(X, y):
    return pd.crosstab(joint(X), y).max(axis=1).sum() / len(y)


def information(X, y):
    return mutual_info_score(joint(X), y) / np.log(2)


def merit(X, y):
    def r(a, b):
        if y.dtype.kind == "f":
            return abs(np.corrcoef(a, b)[0, 1])
        return 2 * mutual_info_score(a, b) / (entropy(np.bincount(a)) + entropy(np.bincount(b)))

    pairs = sum(r(a, b) for a, b in itertools.combinations(X.T, 2))
    return sum(r(x, y) for x in X.T) / np.sqrt(X.shape[1] + 2 * pairs)


def gaussian(X, y, pooled):
    parts = [X[y == c] for c in np.unique(y)]
    covariances = [np.atleast_2d(np.cov(part.T, bias=True)) for part in parts]
    sizes = [len(part) for part in parts]
    values, weights = [], []
    for a, b in itertools.combinations(range(len(parts)), 2):
        gap, both = (
            parts[a].mean(axis=0) - parts[b].mean(axis=0),
            (covariances[a] + covariances[b]) / 2,
        )
        square = gap @ np.linalg.solve(np.average(covariances, 0, sizes) if pooled else both, gap)
        own, first, second = np.log(np.linalg.det([both, covariances[a], covariances[b]]))
        values.append(square if pooled else square / 8 + (own - (first + second) / 2) / 2)
        weights.append(sizes[a] * sizes[b])
    return np.average(values, weights=weights)


def counted(seed=0):
    return discrete(150, [2, 3, 4, 2, 5, 3, 2], seed=seed)


def numeric_target():
    X, y = signal(150, 7)
    return X, y + X[:, 5]


CASES = [
    ("consistency", consistency, counted()),
    ("information", information, counted()),
    ("cfs", merit, counted()),
    ("cfs", merit, numeric_target()),
    ("mahalanobis", lambda X, y: gaussian(X, y, True), signal(150, 7)),
    ("bhattacharyya", lambda X, y: gaussian(X, y, False), signal(150, 7)),
]


def selector_for(measure, X, **params):
    categories = "from_dtype" if X.dtype.kind == "f" else list(range(X.shape[1]))
    return fewer.SubsetSearch(
        measure=measure, categorical_features=categories, random_state=0, **params
    )


@pytest.mark.parametrize(("measure", "naive", "data"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.parametrize(
    "strategy",
    [search.Forward(), search.Backward(), search.HillClimbing(), search.Exhaustive()],
    ids=str,
)
@pytest.mark.parametrize("groups", [None, [[0, 4], [1, 2]]])
def test_every_kind_of_move_gives_the_definition(measure, naive, data, strategy, groups):
    X, y = data
    selector = selector_for(
        measure, X, search=strategy, n_features_to_select=3, feature_groups=groups
    )
    for step in selector.fit(X, y).path_:
        assert step["score"] == pytest.approx(naive(X[:, step["subset"]], y), rel=1e-7)


@pytest.mark.parametrize(("measure", "naive", "data"), CASES, ids=[case[0] for case in CASES])
def test_weights_are_frequencies(measure, naive, data):
    X, y = data
    weights = np.arange(len(y)) % 3
    selector = selector_for(measure, X, n_features_to_select=2).fit(X, y, sample_weight=weights)
    repeated = naive(selector.transform(X).repeat(weights, axis=0), y.repeat(weights))
    assert selector.search_score_ == pytest.approx(repeated, rel=1e-7)


@pytest.mark.parametrize("measure", ["consistency", "information", "mahalanobis", "bhattacharyya"])
@pytest.mark.parametrize("size", ["auto", 2, 5])
def test_branch_and_bound_equals_exhaustive(measure, size):
    for seed in range(5):
        X, y = signal(60, 10, seed=seed)
        exhaustive, bounded = (
            selector_for(measure, X, search=strategy, n_features_to_select=size).fit(X, y)
            for strategy in (search.Exhaustive(), search.BranchAndBound())
        )
        assert bounded.selected_.tolist() == exhaustive.selected_.tolist()


@pytest.mark.parametrize(
    "name", ["Exhaustive", "Backward", "LasVegas", "HillClimbing", "Annealing", "Genetic"]
)
def test_consistency_finds_parity_and_nothing_more(name):
    X = np.random.default_rng(0).integers(2, size=(400, 10))
    selector = fewer.SubsetSearch(
        measure="consistency", search=getattr(search, name)(), random_state=0
    )
    assert selector.fit(X, X[:, 1] ^ X[:, 4] ^ X[:, 8]).selected_.tolist() == [1, 4, 8]


@pytest.mark.parametrize(
    "strategy", [search.Forward(), search.Exhaustive(), search.BranchAndBound()], ids=str
)
def test_of_sufficient_subsets_the_lowest_entropy_wins_and_an_identifier_never(strategy):
    y = np.arange(60) % 2
    frame = pd.DataFrame({"id": [f"r{i}" for i in range(60)], "fine": np.arange(60) % 4, "y": y})
    selector = fewer.SubsetSearch(measure="information", search=strategy, n_bins=4).fit(frame, y)
    assert selector.report().to_dict()["reason"] == ["identifier", "not_needed", "selected"]


def test_pairs_of_a_wide_table_are_measured_on_demand():
    X, y = discrete(60, [3] * 1500)
    selector = selector_for(
        "cfs", X, search=search.Genetic(n_generations=3), n_features_to_select=4
    ).fit(X, y)
    assert selector.search_score_ == pytest.approx(merit(selector.transform(X), y))


ANSWERS = DATA / "expected.json"
WEKA = (
    [n for n, a in json.loads(ANSWERS.read_text()).items() if "cfs" in a]
    if ANSWERS.exists()
    else []
)


@pytest.mark.parametrize("name", WEKA)
def test_textbook_cfs_gives_wekas_subsets_and_merits(load, expected, name):
    X, y = load(name)
    for local, key in ((True, "cfs"), (False, "cfs_without_local_step")):
        selector = fewer.CFS(textbook=True, locally_predictive=local).fit(X, y)
        assert sorted(selector.selected_) == expected[name][key]
        assert selector.search_score_ == pytest.approx(expected[name]["cfs_merit"], abs=5e-4)


@pytest.mark.parametrize("numeric", [False, True])
def test_cfs_guards_a_raw_table(numeric):
    X, y = signal(800, 4)
    noise = np.random.default_rng(1).integers(200, size=800).astype(str)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(copy=X[:, 0], one=1)
    frame = frame.assign(id=[f"r{i}" for i in range(800)], noise=noise)
    reasons = fewer.CFS().fit(frame, X.sum(axis=1) if numeric else y).report().to_dict()["reason"]
    assert reasons[0] == "selected"
    assert reasons[4:] == ["duplicate", "constant", "identifier", "below_chance"]


def test_a_count_cuts_cfs_short_and_include_comes_first():
    X, y = signal()
    whole = fewer.CFS().fit(X, y)
    assert fewer.CFS(2).fit(X, y).selected_.tolist() == whole.selected_[:2].tolist()
    assert fewer.CFS(include=[9], exclude=[0]).fit(X, y).selected_[0] == 9
    with pytest.warns(UserWarning, match="fewer than the 10"):
        assert fewer.CFS(10).fit(X, y).path_ == whole.path_


def test_cfs_on_numbers_takes_correlations_and_any_search():
    X, y = numeric_target()
    selector = fewer.CFS(search=search.Exhaustive(), locally_predictive=False, textbook=True).fit(
        X, y
    )
    subsets = [s for k in range(1, 8) for s in itertools.combinations(range(7), k)]
    assert selector.search_score_ == pytest.approx(max(merit(X[:, s], y) for s in subsets))
    assert selector.path_[-1]["score"] == pytest.approx(selector.search_score_)


@pytest.mark.filterwarnings("ignore:CFS found nothing")
@pytest.mark.parametrize("shape", [(200, 30), (60, 2000)])
def test_cfs_keeps_nothing_of_noise(shape):
    rngs = map(np.random.default_rng, range(20))
    kept = [
        fewer.CFS().fit(rng.normal(size=shape), rng.integers(2, size=shape[0])).support_.any()
        for rng in rngs
    ]
    assert sum(kept) <= 2
