"""RFE and Embedded, and scikit-learn's checks of every selector around a model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import feature_selection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import fewer
from tables import signal


def svc(C=1.0):
    return SVC(kernel="linear", C=C, tol=1e-8)


@pytest.mark.parametrize(
    ("shape", "n_classes", "C", "step"),
    [((40, 150), 2, 1, 1), ((60, 90), 3, 0.01, 7), ((400, 12), 2, 1, 1), ((150, 25), 4, 5, 2)],
)
def test_native_elimination_ranks_as_scikit_learns(shape, n_classes, C, step):
    X, y = signal(*shape, n_classes)
    X = X * np.random.default_rng(0).uniform(0.5, 2, shape[1]) + 3
    ours = fewer.RFE(svc(C), n_features_to_select=3, step=step).fit(X, y)
    theirs = feature_selection.RFE(svc(C), n_features_to_select=3, step=step).fit(X, y)
    assert ours.engine_ == "native"
    assert ours.ranking_.tolist() == theirs.ranking_.tolist()


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("shape", [(30, 50), (60, 8)])
def test_the_default_is_a_weighted_svm_on_standardized_columns(numeric, shape):
    X, y = signal(*shape)
    y, weights = y + X[:, 5] if numeric else y, np.arange(len(y)) % 3
    ours = fewer.RFE(n_features_to_select=1).fit(
        X * np.arange(1, shape[1] + 1), y, sample_weight=weights
    )
    X, y = scale(X.repeat(weights, axis=0)), y.repeat(weights)
    model = SVR(kernel="linear", epsilon=0, tol=1e-6) if numeric else svc()
    theirs = feature_selection.RFE(model, n_features_to_select=1).fit(X, scale(y) if numeric else y)
    assert ours.ranking_.tolist() == theirs.ranking_.tolist()


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(5, random_state=0)], ids=str
)
def test_any_estimator_ranks_as_in_scikit_learn_and_the_last_to_go_is_first(estimator):
    X, y = signal(100, 9)
    ours = fewer.RFE(estimator, n_features_to_select=4).fit(X, y)
    four, one = (feature_selection.RFE(estimator, n_features_to_select=k).fit(X, y) for k in (4, 1))
    assert (ours.engine_, ours.ranking_.tolist()) == ("sklearn", four.ranking_.tolist())
    assert ours.selected_.tolist() == np.argsort(one.ranking_)[:4].tolist()


@pytest.mark.parametrize(("n_classes", "scoring"), [(3, None), (2, "roc_auc")])
@pytest.mark.parametrize("engine", ["native", "sklearn"])
def test_auto_eliminates_inside_each_fold(n_classes, scoring, engine):
    X, y = signal(120, 8, n_classes)
    model, cv = make_pipeline(StandardScaler(), svc()), StratifiedKFold(3)
    ours = fewer.RFE(model, cv=cv, scoring=scoring, engine=engine).fit(X, y)
    theirs = feature_selection.RFECV(
        model, cv=cv, scoring=scoring, importance_getter=lambda m: m[-1].coef_
    )
    scores = np.column_stack(
        [
            theirs.fit(X, y).cv_results_["split0_test_score"],
            *(theirs.cv_results_[f"split{k}_test_score"] for k in (1, 2)),
        ]
    )
    np.testing.assert_allclose([step["fold_scores"] for step in ours.path_], scores[::-1])
    means = scores.mean(axis=1)
    bar = means.max() - scores[means.argmax()].std(ddof=1) / np.sqrt(3)
    assert len(ours.selected_) == np.argmax(means >= bar) + 1


def test_a_fraction_is_of_the_columns_that_remain():
    selector = fewer.RFE(n_features_to_select=3, step=0.5).fit(*signal(50, 40))
    assert [step["size"] for step in selector.path_] == [40, 20, 10, 5, 3]


def test_forced_and_grouped_columns_in_an_elimination():
    selector = fewer.RFE(
        n_features_to_select=2, include=[9], exclude=[0], feature_groups=[[1, 2, 7]]
    )
    assert selector.fit(*signal()).selected_.tolist() == [9, 1, 2, 7]


@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_permutation_serves_a_model_without_importances(kind):
    X, y = signal(150, 6)
    with pytest.raises(ValueError, match="importance_getter='permutation'"):
        kind(KNeighborsClassifier(), n_features_to_select=2).fit(X, y)
    selector = kind(
        KNeighborsClassifier(15), n_features_to_select=2, importance_getter="permutation"
    )
    assert set(selector.fit(X, y).selected_) <= {0, 1, 2, 3}


@pytest.mark.parametrize("size", [2, "auto"])
@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_default_models_take_raw_tables(kind, size):
    rng = np.random.default_rng(0)
    plan, spend = rng.integers(4, size=400), rng.normal(size=400)
    frame = pd.DataFrame(
        {
            "id": [f"r{i}" for i in range(400)],
            "plan": np.array(["a", "b", "c", None])[plan],
            "noise": rng.normal(size=400),
            "spend": np.where(rng.random(400) < 0.1, np.nan, spend),
            "town": rng.choice(list("uvwxyz"), 400),
            "day": pd.date_range("2020-01-01", periods=400),
        }
    )
    y = np.where(2 * (plan % 2) + spend > 1, "yes", "no")
    selector = kind(n_features_to_select=size).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(frame, y), frame[["plan", "spend"]])
    assert (
        selector.selected_.tolist()
        == kind(n_features_to_select=size).fit(pl.from_pandas(frame), y).selected_.tolist()
    )


@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_sparse_tables_and_infinities(kind):
    X, y = signal(200, 8)
    X[X < 0] = 0
    dense, packed = (
        kind(n_features_to_select=4).fit(table, y) for table in (X, sparse.csr_array(X))
    )
    assert dense.support_.tolist() == packed.support_.tolist()
    X[3, 6] = np.inf
    with pytest.raises(ValueError, match="Column 6 contains infinity"):
        kind().fit(X, y)


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(20, random_state=0), Lasso(0.01)], ids=str
)
def test_embedded_with_a_count_equals_select_from_model(estimator):
    X, y = signal()
    theirs = feature_selection.SelectFromModel(estimator, max_features=5, threshold=-np.inf).fit(
        X, y
    )
    assert (
        fewer.Embedded(estimator, n_features_to_select=5).fit(X, y).support_.tolist()
        == theirs.get_support().tolist()
    )


def test_embedded_auto_keeps_what_beats_shuffled_copies():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 20)))
    selector = fewer.Embedded(Lasso(0.05)).fit(
        frame, frame[3] - 2 * frame[7] + rng.normal(size=200)
    )
    assert selector.selected_.tolist() == [7, 3]
    with pytest.warns(UserWarning, match="found nothing"):
        assert not fewer.Embedded().fit(frame, rng.integers(2, size=200)).support_.any()


SELECTORS = [
    fewer.CFS(min_features_to_select=1),
    fewer.SFS(),
    fewer.SFS(LogisticRegression(), cv=2),
    fewer.SBE(KNeighborsClassifier(3), cv=2),
    fewer.SubsetSearch(measure="consistency", search=fewer.search.LasVegas(50)),
    fewer.RFE(cv=2),
    fewer.RFE(Ridge(), n_features_to_select=1),
    fewer.Embedded(n_features_to_select=1),
    fewer.Embedded(DecisionTreeClassifier(random_state=0), min_features_to_select=1, alpha=0.5),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_scikit_learns_estimator_checks_pass(selector):
    estimator_checks.check_estimator(selector)
    name = type(selector).__name__
    estimator_checks.check_dataframe_column_names_consistency(name, selector)
    estimator_checks.check_transformer_get_feature_names_out_pandas(name, selector)


@pytest.mark.parametrize("kind", [fewer.SFS, fewer.RFE, fewer.Embedded])
def test_a_target_that_does_not_vary_is_refused_around_an_estimator(kind):
    X, y = signal(n_classes=2)
    with pytest.raises(ValueError, match="y is constant"):
        kind(Ridge()).fit(X, 0.0 * y)
    with pytest.raises(ValueError, match="only one class"):
        kind(LogisticRegression()).fit(X, y, sample_weight=y)


def test_several_scorers_are_refused():
    with pytest.raises(TypeError, match="scoring must return one number"):
        fewer.SFS(Ridge(), scoring=["r2"]).fit(*signal())


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e12), (1e-12, 0), (1e60, 0)])
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_the_default_models_do_not_depend_on_units(kind, task, factor, offset):
    X = np.random.default_rng(0).normal(size=(100, 6))
    y = X[:, 2] + X[:, 3]
    y = y > 0 if task == "classification" else y * factor + offset
    selector = kind(n_features_to_select=2, task=task).fit(X * factor + offset, y)
    assert sorted(selector.selected_) == [2, 3]


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_the_default_elimination_takes_a_single_positive():
    X = np.random.default_rng(0).normal(size=(200, 5))
    X[7, 3] = 20
    assert fewer.RFE().fit(X, np.arange(200) == 7).selected_.tolist() == [3]
