"""RFE and Embedded, and scikit-learn's checks of every selector around a model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import feature_selection
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
    scale,
)
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks
from sklearn.utils.class_weight import compute_sample_weight

import fewer
from tables import expected_failures, signal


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
        X * np.arange(1, shape[1] + 1), y, frequency=weights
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
    bar = means.max() - (scores[means.argmax()] - scores).std(axis=1, ddof=1) / np.sqrt(3)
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
    estimator_checks.check_estimator(selector, expected_failed_checks=expected_failures(selector))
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


def rare_positives(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 10))
    return X, (X[:, 3] + X[:, 7] + 1.5 * rng.normal(size=1000) > 3.2).astype(int)


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.parametrize("size", [2, "auto"])
def test_the_default_elimination_finds_what_tells_a_rare_class(size, engine):
    selector = fewer.RFE(n_features_to_select=size, engine=engine).fit(*rare_positives())
    assert sorted(selector.selected_) == [3, 7]


@pytest.mark.parametrize("engine", ["native", "sklearn"])
def test_uneven_classes_are_balanced_in_the_fit_and_in_the_score(engine):
    X, y = rare_positives()
    weights = compute_sample_weight("balanced", y)
    weights *= weights.sum() / (weights**2).sum()
    expected = cross_val_score(
        make_pipeline(StandardScaler(), SVC(kernel="linear")),
        X[:, [3, 7]],
        y,
        scoring="balanced_accuracy",
        params={"standardscaler__sample_weight": weights, "svc__sample_weight": weights},
    )
    scores = fewer.RFE(engine=engine).fit(X[:, [3, 7]], y).path_[0]["fold_scores"]
    np.testing.assert_allclose(scores, expected, atol=0.003)


def test_an_svm_that_ignores_every_column_still_ranks_them():
    selector = fewer.RFE(SVC(kernel="linear"), n_features_to_select=2).fit(*rare_positives())
    assert sorted(selector.selected_) == [3, 7]


@pytest.mark.parametrize("uneven", [False, True])
def test_classes_of_a_few_rows_do_not_drown_the_others(uneven):
    for seed in range(5):
        X, y = rare_positives(seed)
        y = y if uneven else (X[:, 3] + X[:, 7] > 0).astype(int)
        y[:4] = [2, 3, 3, 4]
        assert sorted(fewer.RFE(n_features_to_select=2).fit(X, y).selected_) == [3, 7]


@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_importances_that_are_all_zero_are_a_warning(kind):
    with pytest.warns(UserWarning, match="position alone"):
        kind(Lasso(100), n_features_to_select=2).fit(*signal())


def by_dtype(encoder):
    encode = (encoder, make_column_selector(dtype_include="category"))
    return make_column_transformer(encode, remainder="passthrough")


@pytest.mark.parametrize("getter", ["auto", "named_steps.logisticregression.coef_"])
@pytest.mark.parametrize("encoder", [OrdinalEncoder(), OneHotEncoder()], ids=str)
@pytest.mark.parametrize(
    ("kind", "size"), [(fewer.RFE, 1), (fewer.Embedded, 1), (fewer.Embedded, "auto")]
)
def test_importances_follow_a_column_through_a_pipeline(kind, size, encoder, getter):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100)
    frame = pd.DataFrame(
        {
            "age": rng.normal(size=100),
            "plan_type": pd.Categorical(rng.choice(["a", "b"], 100)),
            "plan": pd.Categorical(np.where(y, "type_a", "type_b")),
        }
    )
    model = make_pipeline(by_dtype(encoder), StandardScaler(), LogisticRegression())
    selector = kind(model, n_features_to_select=size, importance_getter=getter).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["plan"]


@pytest.mark.parametrize(
    ("step", "sources"),
    [
        (FunctionTransformer(np.tanh), [0, 1, 2, 3]),
        ("passthrough", [0, 1, 2, 3]),
        (make_union(StandardScaler(), "drop", FunctionTransformer(np.tanh)), [0, 1, 2, 3] * 2),
        (make_pipeline(SimpleImputer(), StandardScaler()), [0, 1, 2, 3]),
        (feature_selection.SelectKBest(lambda X, y: np.arange(4), k=2), [2, 3]),
        (
            make_column_transformer(
                (FunctionTransformer(np.tanh), slice("c", "d")),
                (StandardScaler(), [True, False, True, False]),
            ),
            [2, 3, 0, 2],
        ),
    ],
)
def test_a_column_gets_the_coefficients_of_all_that_is_made_of_it(step, sources):
    X, y = signal(80, 4)
    frame, model = pd.DataFrame(X, columns=list("abcd")), make_pipeline(step, Ridge())
    scores = fewer.Embedded(model, n_features_to_select=1).fit(frame, y).scores_
    np.testing.assert_allclose(scores, np.bincount(sources, abs(model.fit(frame, y)[-1].coef_), 4))


@pytest.mark.parametrize("step", [PCA(), PolynomialFeatures(include_bias=False)], ids=str)
@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_a_step_that_mixes_columns_is_refused(kind, step):
    with pytest.raises(ValueError, match="cannot each be traced.*importance_getter='permutation'"):
        kind(make_pipeline(step, Ridge()), n_features_to_select=2).fit(*signal(60, 4))


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
@pytest.mark.parametrize(
    ("labels", "scoring"),
    [
        ([1, 2], "f1"),
        (pd.Categorical([1, 2], categories=[2, 1]), "f1"),
        (["yes", "no"], make_scorer(f1_score, pos_label="yes")),
    ],
)
def test_the_default_elimination_scores_the_users_labels(labels, scoring, engine):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = pd.Series(labels)[(X.sum(axis=1) < 0.7).astype(int)]
    model = make_pipeline(StandardScaler(), svc())
    expected = cross_val_score(model, X[:, :2], np.asarray(y), scoring=scoring)
    selector = fewer.RFE(scoring=scoring, engine=engine).fit(X[:, :2], y)
    np.testing.assert_allclose(selector.path_[0]["fold_scores"], expected)


@pytest.mark.parametrize("engine", ["auto", "sklearn"])
@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_mean_squared_log_error"])
def test_the_default_elimination_scores_numbers_in_their_own_units(scoring, engine):
    X = np.random.default_rng(0).normal(size=(100, 3))
    X, y = X[:, :2], 1000 + X @ [100, 50, 30]
    model = make_pipeline(StandardScaler(), SVR(kernel="linear", epsilon=0, tol=1e-6))
    model = TransformedTargetRegressor(model, transformer=StandardScaler())
    scores = fewer.RFE(scoring=scoring, engine=engine).fit(X, y).path_[0]["fold_scores"]
    np.testing.assert_allclose(scores, cross_val_score(model, X, y, scoring=scoring), rtol=0.01)


def test_one_strong_column_passes_a_small_alpha_and_stands_out_of_a_wide_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2000))
    y = X[:, 3] + 0.1 * rng.normal(size=60)
    assert fewer.Embedded(Lasso(0.05), alpha=0.002).fit(X[:, :6], y).selected_.tolist() == [3]
    assert fewer.Embedded().fit(X, y).selected_.tolist() == [3]


def test_an_alpha_that_takes_too_many_fits_is_raised_with_a_warning():
    with pytest.raises(UserWarning, match="1,000,000 fits; using 0.0001"):
        fewer.Embedded(alpha=1e-6).fit(*signal())


@pytest.mark.parametrize("kind", [fewer.RFE, fewer.Embedded])
def test_text_that_the_estimator_cannot_take_is_named(kind):
    X, y = signal(60, 4)
    with pytest.raises(ValueError, match="Column 'town' is text"):
        kind(Ridge()).fit(pd.DataFrame({"age": X[:, 0], "town": "Oslo"}), y)


@pytest.mark.filterwarnings("ignore:y contains no unlabeled")
def test_a_path_through_a_meta_estimator_is_traced():
    X = np.random.default_rng(0).normal(size=(200, 5))
    reverse = make_column_transformer(("passthrough", [4, 3, 2, 1, 0]))
    model = SelfTrainingClassifier(make_pipeline(reverse, LogisticRegression()))
    getter = "estimator_.named_steps.logisticregression.coef_"
    selector = fewer.Embedded(model, n_features_to_select=1, importance_getter=getter)
    assert selector.fit(X, (X[:, 1] > 0).astype(int)).selected_.tolist() == [1]


def test_a_label_and_its_text_are_two_classes():
    X = np.random.default_rng(0).normal(size=(100, 3))
    y = [1 if value > 0 else "1" for value in X[:, 2]]
    assert fewer.RFE(scoring="accuracy").fit(X, y).selected_.tolist() == [2]
