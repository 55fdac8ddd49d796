"""The search engine: its contract, its rules for the size, and estimators as objectives."""

import pickle
import signal as signals
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fewer
from fewer import search
from tables import signal

FITS = []
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)
SEARCHES = [
    *(getattr(search, name)() for name in search.__all__),
    search.Forward(floating=True),
    search.Backward(floating=True),
    search.PlusMinus(1, 2),
]


class Spy(RegressorMixin, BaseEstimator):
    """Logs the columns and rows of each fit on a table from ``labelled``."""

    def fit(self, X, y, sample_weight=None):
        self.columns_ = tuple(int(value) for value in X[0] % 1000)
        FITS.append((self.columns_, tuple(int(value) for value in X[:, 0] // 1000), sample_weight))
        return self

    def score(self, X, y):
        return float(np.sin(np.array(self.columns_) + 1).sum())


def labelled(n_columns, n_rows=12):
    """A table whose values spell their row and column."""
    FITS.clear()
    return 1000.0 * np.arange(n_rows)[:, None] + np.arange(n_columns), np.arange(float(n_rows))


@pytest.mark.parametrize("strategy", SEARCHES, ids=str)
def test_every_search_keeps_its_limits_and_repeats_at_any_n_jobs(strategy):
    X, y = signal(600, 12)
    costs = np.array([4, 3, 1, 1, 2, 1, 1, 2, 1, 3, 1, 1])
    objective = (
        {"measure": "bhattacharyya"}
        if isinstance(strategy, search.BranchAndBound)
        else {"estimator": GaussianNB()}
    )
    limits = {
        "include": [7],
        "exclude": [2],
        "feature_groups": [[1, 5]],
        "costs": costs,
        "budget": 9,
    }
    selector = fewer.SubsetSearch(
        search=strategy, n_features_to_select=3, random_state=1, **objective, **limits
    )
    path = selector.fit(X, y).path_
    assert selector.selected_[0] == 7
    assert len(set(selector.selected_) - {5}) == 3
    for step in path:
        subset = set(step["subset"])
        assert 7 in subset
        assert 2 not in subset
        assert (1 in subset) == (5 in subset)
        assert step["cost"] == costs[step["subset"]].sum() <= 9
    assert {"subset": sorted(selector.selected_), "score": selector.search_score_} in [
        {"subset": step["subset"], "score": step["score"]} for step in path
    ]
    assert pickle.loads(pickle.dumps(selector)).set_params(n_jobs=1).fit(X, y).path_ == path


@pytest.mark.filterwarnings("ignore:.*reached max_evaluations")
@pytest.mark.parametrize(
    "strategy", [s for s in SEARCHES if not isinstance(s, search.BranchAndBound)], ids=str
)
def test_no_subset_is_fitted_twice_or_beyond_max_evaluations(strategy):
    selector = fewer.SubsetSearch(
        Spy(), search=strategy, n_features_to_select=3, cv=2, max_evaluations=20, random_state=0
    )
    selector.fit(*labelled(9))
    assert len(set(FITS)) == len(FITS) == 2 * selector.n_evaluations_ == 40
    assert selector.stop_reason_ == "max_evaluations"
    assert 1 <= len(selector.selected_) <= 3


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (TREE, {"cv": 10}),
        (TREE, {"cv": ShuffleSplit(3, random_state=0), "scoring": "f1_macro"}),
        (KNeighborsClassifier(p=3), {"cv": KFold(3), "scoring": "neg_log_loss"}),
        (Ridge(), {"cv": 3, "scoring": "neg_median_absolute_error"}),
        (KMeans(2, n_init=1, random_state=0), {"cv": 2}),
    ],
    ids=str,
)
def test_a_fixed_size_gives_scikit_learns_subset(estimator, params, direction):
    X, y = signal(80, 5, seed=2)
    y = None if isinstance(estimator, KMeans) else y
    ours = (fewer.SFS if direction == "forward" else fewer.SBE)(
        estimator, n_features_to_select=2, **params
    )
    theirs = SequentialFeatureSelector(
        estimator, n_features_to_select=2, direction=direction, **params
    )
    assert ours.fit(X, y).support_.tolist() == theirs.fit(X, y).support_.tolist()


@pytest.mark.parametrize(
    ("kind", "direction", "tol"), [(fewer.SFS, "forward", 0.02), (fewer.SBE, "backward", -0.02)]
)
def test_tol_stops_where_scikit_learns_does(kind, direction, tol):
    X, y = signal(200, 7)
    theirs = SequentialFeatureSelector(Ridge(), tol=tol, direction=direction, cv=3).fit(X, y)
    assert kind(Ridge(), tol=tol, cv=3).fit(X, y).support_.tolist() == theirs.support_.tolist()


@pytest.mark.parametrize("tol", [None, -0.01])
def test_backward_auto_can_keep_every_column(tol):
    X = np.random.default_rng(0).normal(size=(30, 3))
    assert fewer.SBE(LinearRegression(), tol=tol).fit(X, X.sum(axis=1)).support_.all()


def test_auto_keeps_the_smallest_subset_within_one_standard_error():
    def scoring(spy, X, y):
        # The first fold is easier for every subset, and most of all for the largest.
        return [0.7, 0.9, 0.91][X.shape[1] - 1] + swings[X.shape[1] - 1] * (1 if y[0] == 0 else -1)

    swings = [0.05, 0.05, 0.055]
    assert len(fewer.SFS(Spy(), scoring=scoring, cv=2).fit(*labelled(3)).selected_) == 3
    swings[2] = 0.07

    selector = fewer.SFS(Spy(), scoring=scoring, cv=2).fit(*labelled(3))
    assert selector.selected_.tolist() == [0, 1]
    assert selector.search_score_ == pytest.approx(0.9)


def test_forward_auto_stops_after_five_steps_without_gain():
    selector = fewer.SFS(Spy(), scoring=lambda spy, X, y: min(X.shape[1], 2), cv=2).fit(
        *labelled(12)
    )
    assert (len(selector.selected_), len(selector.path_)) == (2, 7)


def test_floating_escapes_a_nesting_trap():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    y = X[:, 1:4].sum(axis=1)
    X[:, 0] = y + rng.normal(size=300)
    plain, floating = (
        fewer.SFS(Ridge(), n_features_to_select=4, floating=f).fit(X, y) for f in (False, True)
    )
    assert all(0 in step["subset"] for step in plain.path_)
    assert [1, 2, 3] in [step["subset"] for step in floating.path_]


def test_a_genetic_search_never_scores_a_larger_subset():
    genetic = search.Genetic(10, n_generations=12, random_state=0)
    fewer.SubsetSearch(Spy(), search=genetic, n_features_to_select=3, cv=2).fit(*labelled(200))
    assert {len(columns) for columns, *_ in FITS} == {3}


def test_a_group_counts_as_one():
    selector = fewer.SFS(Spy(), feature_groups=[[0, 1, 2], [3]], n_features_to_select=1)
    assert selector.fit(*labelled(4)).selected_.tolist() == [0, 1, 2]


def test_a_budget_that_buys_too_few_warns_and_is_reported():
    X, y = signal(200, 5)
    frame = pd.DataFrame(X, columns=list("abcde"))
    selector = fewer.SFS(
        GaussianNB(), n_features_to_select=3, costs=dict.fromkeys("abcde", 2), budget=3
    )
    with pytest.warns(UserWarning, match="fewer than the 3"):
        reasons = selector.fit(frame, y).report().to_dict()["reason"]
    assert sorted(reasons) == ["over_budget"] * 4 + ["selected"]


def test_a_generator_of_folds_serves_every_candidate():
    X, y = labelled(4)
    fewer.SFS(Spy(), n_features_to_select=2, cv=KFold(3, shuffle=True).split(X)).fit(X, y)
    assert (len({rows for _, rows, _ in FITS}), len(FITS)) == (3, 21)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_are_never_split_and_weights_arrive(routing):
    X, y = labelled(2, 20)
    groups = np.array(list("abcde") * 4)
    with sklearn.config_context(enable_metadata_routing=routing):
        fewer.SFS(Spy()).fit(X, y, groups=groups, sample_weight=y + 1)
        with pytest.raises(ValueError, match="would ignore groups"):
            fewer.SFS(Spy(), cv=KFold()).fit(X, y, groups=np.sort(groups))
        with pytest.raises(ValueError, match="both sides"):
            fewer.SFS(Spy(), cv=list(KFold().split(X))).fit(X, y, groups=groups)
    assert FITS
    for _, rows, weights in FITS:
        assert len(set(groups[list(rows)])) == 4
        assert weights.tolist() == [row + 1 for row in rows]


def test_routing_follows_the_requests_through_a_pipeline():
    X, y = signal(60, 4)
    weights, groups = np.random.default_rng(0).random(60), np.arange(60) % 6
    with sklearn.config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        selector = fewer.SFS(ridge, n_features_to_select=1, cv=GroupKFold(3))
        params = {"groups": groups, "sample_weight": weights}
        make_pipeline(selector, ridge).fit(X, y, **params)
        scores = sklearn.model_selection.cross_val_score(
            ridge, selector.transform(X), y, cv=GroupKFold(3), params=params
        )
    np.testing.assert_allclose(selector.path_[0]["fold_scores"], scores)


@pytest.mark.parametrize(
    "requests", [(None, None, None), (None, True, None), (False, None, None), (None, False, True)]
)
def test_with_routing_weights_go_wherever_they_are_not_declined(requests):
    def model(scaler, fit, score):
        ridge = Ridge(30).set_fit_request(sample_weight=fit).set_score_request(sample_weight=score)
        return make_pipeline(StandardScaler().set_fit_request(sample_weight=scaler), ridge)

    X, y = signal(60, 4)
    params = {"sample_weight": np.random.default_rng(0).random(60)}
    with sklearn.config_context(enable_metadata_routing=True):
        selector = fewer.SFS(model(*requests), n_features_to_select=1).fit(X, y, **params)
        explicit = model(*(request is not False for request in requests))
        scoring = make_scorer(r2_score).set_score_request(sample_weight=True)
        scores = sklearn.model_selection.cross_val_score(
            explicit, selector.transform(X), y, params=params, scoring=scoring
        )
    np.testing.assert_allclose(selector.path_[0]["fold_scores"], scores)


@pytest.mark.parametrize(
    "nested",
    [
        make_pipeline(make_pipeline(StandardScaler()), Ridge(30)),
        GridSearchCV(Ridge(), {"alpha": [30]}, cv=2),
    ],
    ids=["pipeline", "search"],
)
def test_weights_reach_nested_estimators(nested):
    X, y = signal(60, 4)
    weights = np.random.default_rng(0).random(60)
    flat = getattr(nested, "steps", None) and make_pipeline(StandardScaler(), Ridge(30))
    found, expected = (
        fewer.SFS(model, n_features_to_select=1).fit(X, y, sample_weight=weights).search_score_
        for model in (nested, flat or Ridge(30))
    )
    assert found == pytest.approx(expected)


def test_a_predefined_split_serves_if_it_keeps_groups_whole():
    X, y = signal(60, 4)
    groups = np.arange(60) // 5
    selector = fewer.SFS(Ridge(), n_features_to_select=1, cv=PredefinedSplit(groups % 3))
    kept = selector.fit_transform(X, y, groups=groups)
    scores = sklearn.model_selection.cross_val_score(Ridge(), kept, y, cv=selector.cv)
    np.testing.assert_allclose(selector.path_[0]["fold_scores"], scores)
    with pytest.raises(ValueError, match="both sides"):
        selector.fit(X, y, groups=np.arange(60) % 7)


def test_accuracy_is_refused_for_a_target_of_numbers():
    X, _ = signal(60, 4)
    with pytest.raises(ValueError, match="continuous"):
        fewer.SFS(Ridge(), scoring="accuracy").fit(X, X[:, 3])


def test_weights_reach_a_pipeline_and_skip_a_metric_without_them():
    X, y = signal(60, 4)
    scoring = make_scorer(lambda truth, guess: -np.abs(truth - guess).max())
    selector = fewer.SFS(make_pipeline(StandardScaler(), Ridge()), scoring=scoring, cv=2)
    assert selector.fit(X, y, sample_weight=y + 1).search_score_ != selector.fit(X, y).search_score_
    with pytest.raises(TypeError, match="takes no sample_weight"):
        fewer.SFS(KNeighborsClassifier()).fit(X, y, sample_weight=y + 1)


def test_a_pipeline_gets_frames_with_names_and_dtypes():
    X, y = signal(90, 4)
    frame = pd.DataFrame(
        {"noise": X[::-1, 3], "kind": pd.Categorical(np.array(list("abc"))[y])},
        index=np.arange(90)[::-1],
    )
    encode = (OneHotEncoder(), make_column_selector(dtype_include="category"))
    model = make_pipeline(
        make_column_transformer(encode, remainder="passthrough"), LogisticRegression()
    )
    selector = fewer.SFS(model, n_features_to_select=1, cv=2).fit(frame, pd.Series(y, frame.index))
    assert (selector.get_feature_names_out().tolist(), selector.search_score_) == (["kind"], 1)
    polars = fewer.SFS(TREE, n_features_to_select=2, cv=2).fit(pl.DataFrame(X), y)
    assert polars.path_ == fewer.SFS(TREE, n_features_to_select=2, cv=2).fit(X, y).path_


def test_text_that_the_estimator_cannot_take_is_named():
    X, y = signal(60, 4)
    with pytest.raises(ValueError, match="Column 'town' is text"):
        fewer.SFS(Ridge()).fit(pd.DataFrame({"age": X[:, 0], "town": "Oslo"}), y)


def test_a_scorers_error_arrives_intact_and_nan_is_an_error():
    def broken(estimator, X, y):
        raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        fewer.SFS(Spy(), scoring=broken).fit(*labelled(3))
    with pytest.raises(ValueError, match=r"columns \[0\] is NaN"):
        fewer.SFS(Spy(), scoring=lambda *_: np.nan).fit(*labelled(3))


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_any_joblib_backend_gives_the_same_path(backend):
    X, y = signal(100, 6)
    selector = fewer.SFS(TREE, n_features_to_select=2, cv=3)
    path = selector.fit(X, y).path_
    with joblib.parallel_config(backend, n_jobs=2):
        assert selector.fit(X, y).path_ == path


def test_racing_saves_fits_and_finds_the_strong_columns():
    def scoring(spy, X, y):
        return sum(spy.columns_) + np.sin(sum(spy.columns_) ** 2 * (1 + y[0]))

    selector = fewer.SFS(Spy(), scoring=scoring, n_features_to_select=3, race=True).fit(
        *labelled(30)
    )
    assert len(set(FITS)) == len(FITS) < 5 * 87 / 2
    assert selector.path_ == selector.set_params(race=False).fit(*labelled(30)).path_


def test_max_time_ends_a_search_with_an_answer():
    X, y = signal(100, 100)
    selector = fewer.SubsetSearch(TREE, search=search.Exhaustive(), max_time=0.1).fit(X, y)
    assert (selector.stop_reason_, selector.support_.any()) == ("max_time", True)


@pytest.mark.parametrize("objective", [{"estimator": TREE}, {"measure": "consistency"}], ids=str)
def test_an_endless_search_is_refused_with_its_count(objective):
    with pytest.raises(ValueError, match=r"1\.27e\+30 subsets.*Forward"):
        fewer.SubsetSearch(search=search.Exhaustive(), **objective).fit(*signal(50, 100))


@pytest.mark.parametrize("objective", [{"estimator": TREE}, {"measure": "cfs"}], ids=str)
def test_branch_and_bound_refuses_what_is_not_monotone(objective):
    with pytest.raises(ValueError, match="monotone"):
        fewer.SubsetSearch(search=search.BranchAndBound(), **objective).fit(*signal())


def test_grid_search_tunes_a_search():
    selector = fewer.SubsetSearch(GaussianNB(), search=search.Beam(), n_features_to_select=2)
    grid = GridSearchCV(
        make_pipeline(selector, GaussianNB()), {"subsetsearch__search__width": [1, 3]}, cv=2
    )
    assert grid.fit(*signal()).best_estimator_[0].search.width in (1, 3)


PATIENCE = [10**9]


def impatient(spy, X, y):
    if len(FITS) > PATIENCE[0]:
        FITS.pop()
        raise KeyboardInterrupt
    return spy.score(X, y)


def test_an_interrupted_search_keeps_its_best_and_resumes_by_rescoring_one_subset(tmp_path):
    file = tmp_path / "scores"
    selector = fewer.SFS(Spy(), scoring=impatient, n_features_to_select=4, cv=3)
    whole = selector.fit(*labelled(6)).path_
    X, y = labelled(6)
    PATIENCE[0] = 3 * (6 + 5) + 2
    with pytest.raises(KeyboardInterrupt):
        selector.set_params(checkpoint=file).fit(X, y)
    PATIENCE[0] = 10**9
    assert (selector.stop_reason_, selector.path_) == ("interrupted", whole[:2])
    assert selector.transform(X).shape == (12, 2)
    assert selector.fit(X, y).path_ == whole
    assert len(set(FITS)) == len(FITS) - 3 == 3 * (6 + 5 + 4 + 3)

    written = file.read_bytes()
    file.write_bytes(written[:-5])
    assert selector.fit(*labelled(6)).path_ == whole
    assert (len(FITS), file.read_bytes()) == (3 + 1, written)


KILLED = """
import os, sys, fewer, numpy as np
from sklearn.linear_model import Ridge

def scoring(model, X, y):
    if X.shape[1] == int(sys.argv[2]):
        os._exit(9)
    print("fit", X.shape[1], flush=True)
    return model.score(X, y)

X = np.random.default_rng(0).normal(size=(400, 5))
selector = fewer.SFS(Ridge(), n_features_to_select=4, scoring=scoring, cv=2, checkpoint=sys.argv[1])
print(selector.fit(X, X @ [3, 0, 5, 4, 9]).selected_)
"""


def test_another_process_resumes_one_that_was_killed(tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path / "scores"]
    killed, resumed = (
        subprocess.run([*command, at], capture_output=True, text=True) for at in "30"
    )
    assert killed.stdout == "fit 1\n" * 10 + "fit 2\n" * 8
    assert resumed.stdout == "fit 2\n" * 2 + "fit 3\n" * 6 + "fit 4\n" * 4 + "[4 2 3 0]\n"


@pytest.mark.parametrize("engine", ["native", "sklearn"])
def test_a_checkpoint_of_another_job_is_refused_and_left_alone(tmp_path, engine):
    X, y = signal(60, 4)
    file, params = tmp_path / "scores", {"estimator": Ridge(), "cv": 2, "engine": engine}
    fewer.SFS(checkpoint=file, **params).fit(X, y)
    written = file.read_bytes()
    fewer.SBE(checkpoint=file, max_evaluations=1, **params).fit(np.asfortranarray(X), y)
    assert file.read_bytes() == written
    changes = [{"estimator": Ridge(2)}, {"cv": 3}, {"scoring": "neg_mean_squared_error"}]
    for data, change in [((X + 1, y), {}), ((X, y + 1), {}), *(((X, y), c) for c in changes)]:
        with pytest.raises(ValueError, match="another job"):
            fewer.SFS(checkpoint=file, **params | change).fit(*data)
    assert file.read_bytes() == written
    file.write_text("my thesis")
    with pytest.raises(ValueError, match="not a checkpoint"):
        fewer.SFS(checkpoint=file, **params).fit(X, y)
    assert file.read_text() == "my thesis"


@pytest.mark.skipif(not hasattr(signals, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_ends_a_native_search_and_keeps_its_best():
    X, y = signal(2000, 26)
    selector = fewer.SubsetSearch(GaussianNB(), search=search.Exhaustive())
    previous = signals.signal(signals.SIGALRM, signals.default_int_handler)
    start = time.monotonic()
    signals.setitimer(signals.ITIMER_REAL, 0.3)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    signals.signal(signals.SIGALRM, previous)
    assert time.monotonic() - start < 10
    assert (selector.stop_reason_, selector.support_[0]) == ("interrupted", True)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": 3}, "n_features_to_select"),
        ({"estimator": Ridge(), "measure": "cfs"}, "not both"),
        ({"measure": "entropy"}, "measure must be one of"),
        ({"search": "beam"}, "fewer.search"),
        ({"search": search.Beam(0)}, "width"),
        ({"search": search.PlusMinus(2, 2)}, "never moves"),
        ({"feature_groups": [0, 1]}, "lists of columns"),
        ({"feature_groups": [[0, 1], [1]]}, "more than one"),
        ({"budget": 3}, "needs costs"),
        ({"costs": [1, 2]}, "each of the 4"),
        ({"costs": [5] * 4, "budget": 4}, "no column costs as little"),
        ({"include": [0, 1], "n_features_to_select": 1}, "include holds 2"),
        ({"estimator": Ridge(), "tol": -1}, "tol must not be negative"),
        ({"estimator": Ridge(), "cv": []}, "no folds"),
        ({"estimator": Ridge(alpha=-1)}, "alpha"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fewer.SubsetSearch(**params).fit(*signal(40, 4))
