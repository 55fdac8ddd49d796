"""What holds by default in every supervised filter: chance, guards, "auto" and the report."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import fewer
from tables import CRITERIA, greedy, signal

ON_BINS = [
    fewer.AutoSelector(),
    *map(greedy, CRITERIA),
    fewer.FCBF(),
    fewer.Ranker(),
    fewer.Ranker("chi2"),
]
ON_NUMBERS = [greedy("FCD"), greedy("FCQ"), fewer.Ranker("f_test"), fewer.Ranker("t_test")]
FILTERS = ON_BINS + ON_NUMBERS


def configured(selector, **params):
    return clone(selector).set_params(**params)


def kept(selector, X, y):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* found nothing")
        return len(clone(selector).fit(X, y).selected_)


@pytest.mark.parametrize("selector", ON_BINS, ids=repr)
@pytest.mark.parametrize("size", ["auto", 3])
def test_weak_real_columns_beat_identifiers_constants_copies_and_noise(selector, size):
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=800)
    best, second, third = rng.normal(size=(3, 800)) + np.outer([0.7, 0.5, 0.5], y)
    X = pd.DataFrame(
        {
            "id": [f"c{i}" for i in range(800)],
            "one": 1,
            "best": best,
            "copy": best,
            "zip": [f"z{k}" for k in rng.integers(200, size=800)],
            "second": second,
            "third": third,
        }
    )
    report = configured(selector, n_features_to_select=size).fit(X, y).report().to_frame()
    assert report.reason.tolist() == [
        *("identifier", "constant", "selected", "duplicate", "below_chance"),
        *("selected", "selected"),
    ]
    assert report.related_to.dropna().tolist() == ["best"]
    assert report.score[1] == 0


@pytest.mark.parametrize("selector", [*ON_BINS[-4:], *ON_NUMBERS[1:]], ids=repr)
@pytest.mark.parametrize(("shape", "runs"), [((200, 30), 500), ((60, 2000), 100)])
def test_auto_keeps_nothing_of_noise(selector, shape, runs):
    rng = np.random.default_rng(0)
    tables = ((rng.normal(size=shape), rng.integers(2, size=shape[0])) for _ in range(runs))
    assert np.mean([kept(selector, X, y) > 0 for X, y in tables]) <= 0.09


@pytest.mark.parametrize(
    ("n_rows", "column", "label"),
    [
        (
            800,
            lambda rng, size: rng.integers(200, size=size),
            lambda rng, n: rng.integers(2, size=n),
        ),
        (
            800,
            lambda rng, size: rng.integers(200, size=size),
            lambda rng, n: rng.integers(20, size=n),
        ),
        (400, lambda rng, size: rng.random(size) < 0.01, lambda rng, n: np.arange(n) < 8),
        (30, lambda rng, size: rng.integers(3, size=size), lambda rng, n: np.arange(n) % 2),
    ],
    ids=["many levels", "many classes too", "rare beside rare", "few rows"],
)
def test_pvalues_of_noise_are_not_too_small(n_rows, column, label):
    rng = np.random.default_rng(0)
    ranker = fewer.Ranker(n_features_to_select=1, categorical_features=range(5000))
    pvalues = ranker.fit(column(rng, (n_rows, 5000)), label(rng, n_rows)).pvalues_
    assert np.mean(pvalues <= 0.05) < 0.065
    assert np.mean(pvalues <= 0.002) < 0.005


@pytest.mark.parametrize("selector", FILTERS[1:], ids=repr)
def test_finding_nothing_warns_and_a_floor_keeps_the_best(selector):
    rng = np.random.default_rng(1)
    X = rng.integers(2, size=(400, 52))
    y = X[:, 0] ^ X[:, 1]
    with pytest.warns(
        UserWarning, match="nothing.*ReliefF and AutoSelector.*min_features_to_select=1"
    ):
        empty = clone(selector).fit(X, y)
    assert empty.transform(X).shape == (400, 0)
    assert len(configured(selector, min_features_to_select=2).fit(X, y).selected_) == 2


@pytest.mark.parametrize("selector", FILTERS, ids=repr)
def test_sizes_and_forced_columns(selector):
    X, y = signal(1000, 8)
    X[:, 7] = 3

    def picks(**params):
        return configured(selector, **params).fit(X, y).selected_.tolist()

    assert picks(n_features_to_select=1) == [0]
    assert len(picks(n_features_to_select=0.25)) == 2
    forced = picks(n_features_to_select=3, include=[7, -2], exclude=[0, 2, 3])
    assert forced == [7, 6, 1]
    with pytest.warns(UserWarning, match="fewer than the 99"):
        assert 7 not in picks(n_features_to_select=99)


@pytest.mark.parametrize("selector", FILTERS, ids=repr)
def test_rare_classes_work(selector):
    X, y = signal(200)
    y[0] = 9
    assert kept(selector, X, y) >= 1
    assert len(configured(selector, min_features_to_select=1).fit(X, y == 9).selected_) >= 1


@pytest.mark.parametrize("selector", [fewer.AutoSelector(), fewer.CFS(), greedy("FCQ")], ids=repr)
def test_outliers_do_not_carry_skewed_noise_through(selector):
    tables = np.random.default_rng(0).lognormal(size=(200, 200, 101))
    assert np.mean([kept(selector, table[:, 1:], table[:, 0]) > 0 for table in tables]) <= 0.12


def test_a_number_that_is_unique_in_each_row_is_no_identifier():
    x = 3 * np.arange(100)
    assert fewer.MRMR().fit(x[:, None], x < 150).selected_.tolist() == [0]


def test_textbook_has_no_guards():
    X, y = signal(n_columns=4)
    X[:, 1], X[:, 2] = X[:, 0], 0
    assert sorted(fewer.JMI(4, textbook=True).fit(X, y).selected_) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_features_to_select": 0}, "n_features_to_select .* got 0"),
        ({"n_features_to_select": 1.5}, "n_features_to_select .* got 1.5"),
        ({"n_features_to_select": True}, "n_features_to_select .* got True"),
        ({"n_features_to_select": 1, "include": [0, 1]}, "include holds 2"),
        ({"min_features_to_select": -1}, "min_features_to_select"),
        ({"alpha": 0}, "alpha"),
        ({"method": "mid"}, "method must be one of 'MID'"),
        ({"n_bins": 1}, "n_bins"),
        ({"binning": "kmeans"}, "binning"),
        ({"binning": "mdl", "task": "regression"}, "MDL binning follows classes"),
        ({"task": "ranking"}, "task"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"textbook": "yes"}, "textbook"),
        ({"include": ["agee"]}, "Did you mean 'age'"),
        ({"exclude": [9]}, "position 9"),
        ({"include": ["age"], "exclude": [0]}, "'age' is in both"),
        ({"categorical_features": [True]}, "mask of 1"),
        ({"method": "FCQ", "categorical_features": ["age"]}, "'age' is text or a category.*MID"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    X, y = signal(n_columns=4)
    with pytest.raises((ValueError, TypeError), match=message):
        fewer.MRMR(**params).fit(pd.DataFrame(X.round(), columns=["age", "b", "c", "d"]), y)


def test_the_report_shows_names_as_typed_and_sums_up_the_rest():
    X, y = signal(n_columns=100)
    names = ["<script>", "$x$", *map(str, range(98))]
    report = fewer.CMIM(2).fit(pd.DataFrame(X, columns=names), y).report()
    assert "<script>" in str(report)
    assert "$x$" in str(report)
    assert "78 more: 78 below_chance\nAssumed independent rows" in str(report)
    assert "<td>&lt;script&gt;</td>" in report._repr_html_()
    frame = report.to_frame()
    assert frame.columns.tolist() == [
        "feature",
        "selected",
        "rank",
        "score",
        "reason",
        "related_to",
        "read_as",
    ]
    assert frame.feature.tolist() == names
    assert frame["rank"].dropna().tolist() == [1, 2]
    assert report.to_frame("polars").shape == (100, 7)


def test_with_no_eligible_column_the_warning_does_not_blame_chance():
    with pytest.warns(UserWarning, match="found nothing: every column is constant"):
        fewer.MRMR(1).fit(np.ones((4, 2)), [0, 0, 1, 1])
