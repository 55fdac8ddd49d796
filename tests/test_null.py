"""Weights, groups and the order of the rows neither pass noise nor hide real columns."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import signal, stats
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.class_weight import compute_sample_weight

import fewer

pytestmark = pytest.mark.filterwarnings("ignore:.*found nothing")

FILTERS = [
    fewer.AutoSelector(),
    fewer.Ranker(),
    fewer.Ranker("f_test"),
    fewer.MRMR(),
    fewer.MRMR(method="FCQ"),
    fewer.JMI(),
    fewer.FCBF(),
    fewer.CFS(),
]
filters = pytest.mark.parametrize("selector", FILTERS, ids=repr)


def picks(selector, X, y, **metadata):
    return set(clone(selector).fit(X, y, **metadata).selected_.tolist())


def false_alarms(selector, draw, runs=12):
    """In how many draws of pure noise anything is kept."""
    draws = (draw(np.random.default_rng(100 + seed)) for seed in range(runs))
    return sum(bool(picks(selector, X, y, **metadata)) for X, y, metadata in draws)


def wander(rng, n_rows, n_columns, memory=0.93):
    steps = rng.normal(size=(n_rows + 200, n_columns))
    return signal.lfilter([1], [1, -memory], steps, axis=0)[200:]


def panel(rng, who, n_columns=40):
    """Columns and a class that belong to the patient, seen at each visit."""
    patients = rng.normal(size=(who.max() + 1, n_columns))
    X = patients[who] + 0.2 * rng.normal(size=(len(who), n_columns))
    return X, (rng.random(len(patients)) < 0.5)[who]


@filters
def test_unrelated_series_are_noise(selector):
    def draw(rng):
        both = wander(rng, 1000, 41)
        return both[:, 1:], both[:, 0], {}

    assert false_alarms(selector, draw) <= 2


def test_related_series_are_found_and_the_report_says_what_was_assumed():
    X = wander(np.random.default_rng(0), 3000, 31)
    selector = fewer.AutoSelector().fit(X[:, :30], X[:, 4] + X[:, 9] + X[:, 30])
    assert set(selector.selected_) == {4, 9}
    assert selector.dependence_ == "series"
    bartlett = 3000 * (1 - 0.93**2) / (1 + 0.93**2)
    assert 0.6 * bartlett < selector.effective_rows_ < 1.6 * bartlett
    assert selector.assumed_ in str(selector.report())


@filters
def test_runs_of_visits_are_noise(selector):
    who = np.arange(100).repeat(7)
    assert false_alarms(selector, lambda rng: (*panel(rng, who), {})) <= 2


@pytest.mark.parametrize(
    "selector",
    [*FILTERS, fewer.MultiSURF(), fewer.Ranker("knn_mutual_info")],
    ids=repr,
)
def test_scattered_visits_are_noise_given_their_groups(selector):
    def draw(rng):
        who = rng.integers(90, size=500)
        return *panel(rng, who, 20), {"groups": who}

    assert false_alarms(selector, draw) <= 2


def test_embedded_shuffles_whole_groups():
    rng = np.random.default_rng(0)
    who = rng.integers(60, size=400)
    X, y = panel(rng, who, 10)
    selector = fewer.Embedded(alpha=0.1)
    assert len(picks(selector, X, y, groups=who)) <= 1 < len(picks(selector, X, y))


@filters
def test_an_effect_within_groups_keeps_its_power(selector):
    rng = np.random.default_rng(0)
    who = np.arange(40).repeat(10)
    X = 3 * rng.normal(size=(40, 20))[who] + (within := rng.normal(size=(400, 20)))
    y = 3 * rng.normal(size=40)[who] + 0.5 * within[:, 3] + rng.normal(size=400)
    assert 3 in picks(selector, X, y, groups=who)


@filters
@pytest.mark.parametrize("keys", [["y"], [0], ["y", 1], [7, 2]], ids=str)
def test_a_table_that_is_merely_sorted_is_independent(selector, keys):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(900, 25)))
    frame[7] = rng.integers(3, size=900)
    frame["y"] = 0.6 * frame[[0, 1, 2]].sum(axis=1) + rng.logistic(size=900) > 0
    ordered = frame.sort_values(keys)
    fitted = clone(selector).fit(ordered.drop(columns="y"), ordered.y)
    assert fitted.dependence_ == "independent"
    assert set(fitted.selected_) == picks(selector, frame.drop(columns="y"), frame.y) >= {0, 1, 2}


@pytest.mark.parametrize("n_rows", [1200, 30_000])
def test_a_table_that_is_sorted_by_a_score_keeps_what_the_score_was_made_of(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 12))
    X = X[np.argsort(X[:, :4].sum(axis=1))]
    selector = fewer.AutoSelector().fit(X, X[:, :4].sum(axis=1) / 2 + rng.logistic(size=n_rows) > 0)
    assert selector.dependence_ == "independent"
    assert set(selector.selected_) >= {0, 1, 2, 3}


@pytest.mark.parametrize(
    "memory", [[1, 0, 0, 0, 0, 0, 0, -0.9], [1, 0.8]], ids=["weekly", "zigzag"]
)
def test_unrelated_seasonal_series_are_noise(memory):
    def draw(rng):
        both = signal.lfilter([1], memory, rng.normal(size=(1200, 31)), axis=0)[200:]
        return both[:, 1:], both[:, 0], {}

    assert false_alarms(fewer.Ranker(), draw) <= 2


def test_one_large_group_among_single_rows_lets_no_noise_through():
    def draw(rng):
        who = rng.permutation(np.r_[np.zeros(60, int), 1:900])
        return rng.normal(size=(900, 30))[who], (rng.random(900) < 0.5)[who], {"groups": who}

    assert false_alarms(fewer.AutoSelector(), draw) <= 2


def test_groups_that_lie_side_by_side_are_seen_in_a_long_table():
    rng = np.random.default_rng(0)
    who, within = np.arange(80_000) // 4, rng.normal(size=(80_000, 4))
    X = within + 10 * rng.normal(size=(20_000, 4))[who]
    y = 0.3 * within[:, 2] + rng.normal(size=80_000) + 10 * rng.normal(size=20_000)[who]
    selector = fewer.Ranker().fit(X, y, groups=who)
    assert selector.selected_.tolist() == [2]
    assert "groups of about 4 rows" in selector.assumed_


def test_monthly_snapshots_of_a_few_customers_are_groups():
    rng = np.random.default_rng(0)
    who = np.tile(np.arange(100), 18)
    X, y = panel(rng, who, 20)
    selector = fewer.Ranker().fit(pd.DataFrame(X).assign(id=[f"P{k}" for k in who]), y)
    assert (selector.dependence_, selector.selected_.tolist()) == ("groups", [20])


def test_a_category_that_only_predicts_the_target_is_no_identifier():
    rng = np.random.default_rng(0)
    dealer = rng.integers(150, size=1500)
    X = pd.DataFrame({"dealer": [f"D{k}" for k in dealer], "noise": rng.normal(size=1500)})
    assert 0 in picks(
        fewer.AutoSelector(), X, rng.normal(size=150)[dealer] + rng.normal(size=1500) / 3
    )


@filters
@pytest.mark.parametrize("kind", ["rare class", "balanced", "amounts"])
def test_weights_add_no_evidence(selector, kind):
    def draw(rng):
        y = rng.choice(3, size=1500, p=[0.6, 0.36, 0.04])
        weights = {
            "rare class": np.where(y == 2, 30, 1),
            "balanced": compute_sample_weight("balanced", y),
            "amounts": rng.integers(100, 9000, size=1500),
        }
        return rng.normal(size=(1500, 30)), y, {"sample_weight": weights[kind]}

    assert false_alarms(selector, draw) <= 2


def test_weights_that_go_by_class_leave_the_test_as_it_is():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 20)), rng.random(600) < 0.2
    X[:, 0] += y
    weighted = fewer.Ranker().fit(X, y, np.where(y, 12, 1))
    np.testing.assert_allclose(weighted.pvalues_, fewer.Ranker().fit(X, y).pvalues_)
    assert "uneven weights" in weighted.assumed_


def test_frequencies_give_the_test_of_the_rows_they_stand_for():
    counts = np.array([[130, 70], [95, 105]])
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    for metadata, textbook in [("frequency", False), ("sample_weight", True)]:
        ranker = fewer.Ranker("chi2", textbook=textbook).fit(X, y, **{metadata: counts.ravel()})
        assert ranker.pvalues_[0] == pytest.approx(expected)
        assert ranker.effective_rows_ == 400
    with pytest.raises(ValueError, match=r"whole; row 1 has 0.5.*sample_weight"):
        fewer.Ranker().fit(X, y, frequency=[1, 0.5, 1, 1])


def test_stability_selection_subsamples_the_rows_that_frequencies_stand_for():
    X = np.array([[a, b] for a in (0, 1) for b in (0, 1)] * 2)
    y, counts = np.repeat([0, 1], 4), [300, 300, 100, 100, 100, 100, 300, 300]
    stable = fewer.StabilitySelector(fewer.Ranker(), random_state=0)
    assert picks(stable, X, y, frequency=counts) == {0}


def accounts(rng):
    """Five rows for each account, whose tier and luck decide the class."""
    who = rng.permutation(np.arange(400).repeat(5))
    tier, luck = rng.integers(4, size=400)[who], rng.normal(size=400)[who]
    frame = pd.DataFrame(rng.normal(size=(400, 6))[who]).add_prefix("x")
    return frame.assign(tier=tier, account=[f"A{k}" for k in who]), tier + luck > 1.5


@pytest.mark.parametrize(
    "selector",
    [fewer.AutoSelector(), fewer.CMIM(1), fewer.CFS(), fewer.RFE(), fewer.Embedded(alpha=0.1)],
    ids=repr,
)
def test_a_repeated_identifier_serves_as_the_groups(selector):
    X, y = accounts(np.random.default_rng(0))
    fitted = clone(selector).fit(X, y)
    assert "tier" in fitted.get_feature_names_out()
    assert fitted.report().to_dict()["reason"][-1] == "identifier"
    assert "groups of about 5 rows by column 'account'" in fitted.assumed_


@pytest.mark.parametrize("selector", [fewer.AutoSelector(), fewer.CMIM(), fewer.FCBF()], ids=repr)
def test_a_well_filled_category_stays_and_evicts_no_coarser_column(selector):
    rng = np.random.default_rng(0)
    dealer = rng.integers(150, size=30_000)
    X = pd.DataFrame({"dealer": dealer.astype(str), "region": (dealer % 4).astype(str)})
    y = 0.5 * (dealer % 4) + 0.5 * rng.normal(size=150)[dealer] + rng.logistic(size=30_000) > 1
    assert picks(selector, "d" + X, y) == {0, 1}


@pytest.mark.parametrize(
    "selector",
    [
        fewer.CMIM(2),
        fewer.ReliefF(),
        fewer.SFS(KNeighborsClassifier(), n_features_to_select=2),
        fewer.StabilitySelector(fewer.CMIM(2), n_subsamples=5, random_state=0),
        fewer.StabilitySelector(SelectKBest(k=2), n_subsamples=5, random_state=0),
    ],
    ids=repr,
)
def test_groups_by_name_are_groups_as_an_array(selector):
    X, y = accounts(np.random.default_rng(1))
    who, X = pd.factorize(X.account)[0], X.drop(columns="account")
    by_name = clone(selector).fit(X.assign(who=who), y, groups="who")
    assert set(by_name.selected_) == picks(selector, X, y, groups=who)
    assert by_name.dependence_ == "groups"


def test_evaluate_takes_groups_by_name_and_keeps_them_from_the_model():
    X, y = accounts(np.random.default_rng(1))
    by_name = fewer.evaluate(fewer.CMIM(2), LogisticRegression(), X, y, groups="account")
    plain = X.drop(columns="account")
    as_array = fewer.evaluate(fewer.CMIM(2), LogisticRegression(), plain, y, groups=X.account)
    assert by_name.scores.tolist() == as_array.scores.tolist()
    assert by_name.all_columns_scores.tolist() == as_array.all_columns_scores.tolist()


@pytest.mark.parametrize("kind", ["groups", "series", "runs"])
@pytest.mark.parametrize("n_rows", [3000, 40_000])
def test_a_stream_makes_the_assumption_that_memory_makes(kind, n_rows):
    rng = np.random.default_rng(0)
    who = np.arange(n_rows) // 8
    who = rng.permutation(who) if kind == "groups" else who
    values = wander(rng, n_rows, 12) if kind == "series" else panel(rng, who, 12)[0]
    frame = pl.DataFrame(values[:, 1:]).with_columns(y=values[:, 0] + values[:, 1] > 0)
    metadata = {"groups": "who"} if kind == "groups" else {}
    frame = frame.with_columns(who=who) if metadata else frame
    expected = fewer.AutoSelector().fit(frame.drop("y"), frame["y"], **metadata)
    assert expected.dependence_ == kind
    for lazy in (frame.lazy(), duckdb.from_arrow(frame.to_arrow())):
        found = fewer.AutoSelector().fit(lazy, "y", **metadata)
        assert found.assumed_ == expected.assumed_
        assert found.selected_.tolist() == expected.selected_.tolist()
        np.testing.assert_allclose(found.pvalues_, expected.pvalues_, rtol=1e-6)
