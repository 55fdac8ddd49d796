"""The native models against scikit-learn's own fold scores."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import fewer
from fewer.search import Annealing, Backward, Forward, Genetic
from tables import signal


def logistic(**params):
    return LogisticRegression(solver="newton-cholesky", tol=1e-12, **params)


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


CLASSIFIERS = [
    RidgeClassifier(alpha=30),
    RidgeClassifier(fit_intercept=False),
    LDA(),
    GaussianNB(),
    GaussianNB(var_smoothing=0.1),
    KNeighborsClassifier(),
    KNeighborsClassifier(12, weights="distance", p=1),
    logistic(),
    logistic(C=0.02, class_weight="balanced", fit_intercept=False),
    *map(scaled, [RidgeClassifier(50), GaussianNB(var_smoothing=0.1), logistic(C=0.1)]),
]
REGRESSORS = [
    LinearRegression(),
    LinearRegression(fit_intercept=False),
    Ridge(alpha=20),
    KNeighborsRegressor(3, weights="distance"),
    *map(scaled, [LinearRegression(), Ridge(alpha=20), KNeighborsRegressor()]),
]


def table(estimator, n_rows=90, n_columns=6, n_classes=3, seed=0):
    X, y = signal(n_rows, n_columns, n_classes, seed)
    rng = np.random.default_rng(seed)
    if not hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba"):
        y = y + rng.normal(size=n_rows)
    return X * rng.uniform(0.3, 5, n_columns) + rng.normal(size=n_columns), y


def telling_scorer(estimator):
    """A scorer that shows any change in the predictions."""
    if hasattr(estimator, "predict_proba"):
        return "neg_log_loss"
    return "accuracy" if hasattr(estimator, "decision_function") else "neg_mean_squared_error"


def assert_path_is_scikit_learns(
    estimator, X, y, search, *, cv=3, scoring=None, rtol=1e-6, **params
):
    scoring = scoring or telling_scorer(estimator)
    selector = fewer.SubsetSearch(estimator, search=search, cv=cv, scoring=scoring, **params)
    path = selector.fit(X, y).path_
    assert selector.engine_ == "native"
    for step in path[:: max(1, len(path) // 5)]:
        with warnings.catch_warnings(action="ignore"):
            expected = cross_val_score(estimator, X[:, step["subset"]], y, cv=cv, scoring=scoring)
        np.testing.assert_allclose(step["fold_scores"], expected, rtol=rtol, atol=1e-9)


@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS, ids=str)
@pytest.mark.parametrize(
    ("search", "size"), [(Forward(), 4), (Backward(), 1), (Genetic(4, n_generations=2), 3)], ids=str
)
def test_fold_scores_equal_scikit_learns(estimator, search, size):
    X, y = table(estimator, n_classes=2 + size % 3, seed=size)
    assert_path_is_scikit_learns(estimator, X, y, search, n_features_to_select=size, random_state=0)


@pytest.mark.parametrize("estimator", [LDA(), GaussianNB(), KNeighborsClassifier()], ids=str)
@pytest.mark.parametrize(
    "scoring",
    ["accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "roc_auc_ovr", "f1", "roc_auc"],
)
def test_scorers_of_classes_equal_scikit_learns(estimator, scoring):
    X, y = table(estimator, n_classes=2 if scoring in ("f1", "roc_auc") else 4)
    assert_path_is_scikit_learns(
        estimator, X, 1 - y, Forward(), scoring=scoring, n_features_to_select=2
    )


@pytest.mark.parametrize(
    "scoring", ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
)
def test_scorers_of_numbers_equal_scikit_learns(scoring):
    assert_path_is_scikit_learns(Ridge(), *table(Ridge()), Forward(), scoring=scoring)


BOOTSTRAP = [(np.random.default_rng(k).integers(20, size=30), np.arange(15, 24)) for k in range(2)]


@pytest.mark.parametrize("estimator", [Ridge(), LDA(), GaussianNB(), logistic()], ids=str)
@pytest.mark.parametrize(
    "cv",
    [
        ShuffleSplit(3, train_size=0.6, test_size=0.2, random_state=0),
        TimeSeriesSplit(2, test_size=5),
        RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        LeaveOneOut(),
        BOOTSTRAP,
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter_works(estimator, cv):
    scoring = "neg_mean_absolute_error" if isinstance(estimator, Ridge) else "accuracy"
    X, y = table(estimator, 24)
    assert_path_is_scikit_learns(
        estimator, X, y, Backward(), cv=cv, scoring=scoring, n_features_to_select=5
    )


SINGULAR = [
    LinearRegression(),
    scaled(LinearRegression()),
    Ridge(),
    LDA(),
    GaussianNB(),
    logistic(),
]


@pytest.mark.parametrize("estimator", SINGULAR, ids=str)
def test_copies_sums_and_constants_on_a_long_walk(estimator):
    X, y = table(estimator, n_columns=10)
    X[:, 4], X[:, 5], X[:, 6], X[:, 7] = X[:, 0], X[:, 1] - 2 * X[:, 2], 4.0, np.arange(90) == 3
    assert_path_is_scikit_learns(estimator, X, y, Backward(), n_features_to_select=2)
    walk = Annealing(400, temperature=30, random_state=0)
    assert_path_is_scikit_learns(estimator, X, y, walk, min_features_to_select=4)


@pytest.mark.parametrize("estimator", SINGULAR, ids=str)
def test_more_columns_than_rows(estimator):
    X, y = table(estimator, 24, 30)
    assert_path_is_scikit_learns(estimator, X, y, Backward(), n_features_to_select=8, rtol=1e-5)


@pytest.mark.parametrize(
    "estimator", [LinearRegression(), scaled(Ridge()), LDA(), GaussianNB()], ids=str
)
def test_columns_on_very_different_scales(estimator):
    X, y = table(estimator)
    assert_path_is_scikit_learns(estimator, X * [1, 1e-4, 1e4, 1, 1e8, 1], y, Backward(), rtol=1e-5)


@pytest.mark.parametrize("estimator", [*SINGULAR, KNeighborsRegressor()], ids=str)
def test_a_large_offset_changes_nothing(estimator):
    X, y = table(estimator)
    selector = fewer.SBE(estimator, scoring=telling_scorer(estimator), engine="native")
    near, far = ([step["score"] for step in selector.fit(X + 1e9 - by, y).path_] for by in (1e9, 0))
    np.testing.assert_allclose(near, far, rtol=1e-9)


@pytest.mark.parametrize(
    "estimator",
    [RidgeClassifier(), LDA(), GaussianNB(), KNeighborsClassifier(), logistic()],
    ids=str,
)
def test_a_class_missing_from_a_fold(estimator):
    X, y = table(estimator)
    y[:8] = -1
    assert_path_is_scikit_learns(estimator, X, y, Forward(), cv=KFold(3), scoring="f1_macro")


def test_neighbours_of_many_rows_and_candidates():
    estimator = KNeighborsRegressor(30)
    X, y = table(estimator, 700, 140)
    assert_path_is_scikit_learns(estimator, X, y, Forward(), n_features_to_select=4)
    assert_path_is_scikit_learns(estimator, X, y, Backward(), n_features_to_select=138)


@pytest.mark.parametrize(
    "estimator", [KNeighborsRegressor(), KNeighborsClassifier(9, weights="distance", p=1)], ids=str
)
@pytest.mark.parametrize(("search", "size"), [(Forward(), 4), (Backward(), 2)], ids=str)
def test_neighbours_among_thousands_of_rows(estimator, search, size):
    X, y = table(estimator, 7000, 5)
    assert_path_is_scikit_learns(estimator, X, y, search, n_features_to_select=size)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    "estimator",
    [LinearRegression(), LDA(), GaussianNB(), KNeighborsClassifier(), logistic()],
    ids=str,
)
def test_subsets_equal_sequential_feature_selectors(estimator, direction):
    X, y = table(estimator, 120, seed=3)
    y = y if y.dtype.kind == "f" else np.array(["c", "a", "b"])[y]
    ours = (fewer.SFS if direction == "forward" else fewer.SBE)(
        estimator, n_features_to_select=3, cv=3
    )
    theirs = SequentialFeatureSelector(estimator, n_features_to_select=3, direction=direction, cv=3)
    assert ours.fit(X, y).support_.tolist() == theirs.fit(X, y).support_.tolist()


@pytest.mark.parametrize("estimator", [Ridge(), LDA(), logistic(), KNeighborsRegressor()], ids=str)
def test_layout_and_threads_change_nothing_and_a_copy_loses_the_tie(estimator):
    X, y = table(estimator, 500, 37)
    X[:, 19:] = X[:, :18]
    selector = fewer.SFS(estimator, n_features_to_select=2, scoring=telling_scorer(estimator))
    path = selector.fit(X, y).path_
    assert selector.selected_[0] < 18
    for other in (np.asfortranarray(X), pd.DataFrame(X)):
        assert selector.set_params(n_jobs=1).fit(other, y).path_ == path


class Subclass(Ridge):
    pass


@pytest.mark.parametrize(
    "params",
    [
        {"estimator": Subclass()},
        {"estimator": Ridge(positive=True)},
        {"estimator": Ridge(solver="lsqr")},
        {"estimator": make_pipeline(MinMaxScaler(), Ridge())},
        {"estimator": scaled(Ridge(fit_intercept=False))},
        {"estimator": Ridge(), "scoring": "explained_variance"},
        {"estimator": Ridge(), "engine": "sklearn"},
    ],
    ids=str,
)
def test_anything_else_runs_the_estimator_itself(params):
    X, y = table(Ridge(), n_columns=4)
    assert fewer.SFS(n_features_to_select=1, cv=2, **params).fit(X, y).engine_ == "sklearn"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_logistic_regression_on_huge_unscaled_values_scores_as_the_estimator_does():
    X, y = signal(200, 4, 2)
    X[:, 0] = 1.7e9 + 1e6 * X[:, 0]
    selector = fewer.SBE(LogisticRegression(), n_features_to_select=4).fit(X, y)
    expected = cross_val_score(LogisticRegression(), X, y)
    np.testing.assert_allclose(selector.path_[0]["fold_scores"], expected)
    for params in ({"exclude": [0]}, {"engine": "native"}, {"estimator": scaled(logistic())}):
        assert fewer.SFS(LogisticRegression()).set_params(**params).fit(X, y).engine_ == "native"


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_logistic_regression_on_ordinary_unscaled_values_is_native(load):
    selector = fewer.SFS(LogisticRegression(), n_features_to_select=1)
    assert selector.fit(*load(return_X_y=True)).engine_ == "native"


def test_an_unknown_parameter_or_a_sparse_table_runs_the_estimator_itself(monkeypatch):
    X, y = table(Ridge(), n_columns=4)
    assert (
        fewer.SFS(Ridge(), n_features_to_select=1).fit(sparse.csr_array(X), y).engine_ == "sklearn"
    )
    params = Ridge().get_params() | {"novelty": 1}
    monkeypatch.setattr(Ridge, "get_params", lambda self, deep=True: params)
    with pytest.raises(ValueError, match="engine='native' needs"):
        fewer.SFS(Ridge(), engine="native").fit(X, y)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_gap_or_infinity_is_named_unless_excluded(value, word):
    X, y = table(Ridge(), n_columns=4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(c=[value, *X[1:, 2]], name="text")
    with pytest.raises(ValueError, match=f"'c' contains {word}"):
        fewer.SFS(Ridge(), exclude=["name"]).fit(frame, y)
    assert fewer.SFS(Ridge(), exclude=["name", "c"]).fit(frame, y).engine_ == "native"


@pytest.mark.parametrize("factor", [1e-170, 1e170])
@pytest.mark.parametrize("selector", [fewer.SFS(LinearRegression()), fewer.RFE(task="regression")])
def test_numbers_whose_squares_are_out_of_range_are_refused(selector, factor):
    X = np.random.default_rng(0).normal(size=(50, 3))
    with pytest.raises(ValueError, match="Column 0 .* rescale it"):
        selector.fit(X * factor, X[:, 1])
    with pytest.raises(ValueError, match="the target .* rescale it"):
        selector.fit(X, X[:, 1] * factor)
