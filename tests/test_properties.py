"""What holds for any input. FEWER_EXAMPLES multiplies the length of the run."""

import os
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

import fewer
from fewer import info, search
from strategies import FILTERS, SEEDS, cases, plain_tables

# Advice is welcome, but NumPy's complaints about arithmetic are faults.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REFUSED = (ValueError, TypeError)
MEASURES = ["cfs", "consistency", "information", "mahalanobis", "bhattacharyya"]
MODELS = [
    LinearRegression(),
    Ridge(),
    LinearDiscriminantAnalysis(),
    GaussianNB(),
    KNeighborsClassifier(3),
    LogisticRegression(),
]
WRAPPERS = [
    *(fewer.SubsetSearch(measure=measure, random_state=0) for measure in MEASURES),
    *(fewer.SubsetSearch(model, cv=2, engine="native", random_state=0) for model in MODELS),
    fewer.SFS(DecisionTreeClassifier(random_state=0), cv=2, max_evaluations=3),
    fewer.SBE(floating=True),
    fewer.RFE(cv=2),
    fewer.RFE(DecisionTreeClassifier(random_state=0), cv=2, step=4),
    fewer.Embedded(n_features_to_select=1, alpha=1.0),
    fewer.Embedded(DecisionTreeClassifier(random_state=0), alpha=0.5),
    fewer.StabilitySelector(fewer.CMIM(2), n_subsamples=2, random_state=0),
]
SETTINGS = {
    "n_features_to_select": ["auto", "auto", 1, 3, 0.5, 100],
    "min_features_to_select": [0, 0, 2],
    "include": [None, None, [0]],
    "exclude": [None, None, [-1]],
    "categorical_features": ["from_dtype"] * 4 + [[0]],
    "n_bins": ["auto", "auto", 2, 300],
    "binning": ["auto", "quantile", "uniform", "mdl"],
    "textbook": [False, True],
    "search": [None, *(getattr(search, name)() for name in search.__all__)],
}


def examples(count):
    return settings(
        max_examples=count * int(os.environ.get("FEWER_EXAMPLES", 1)),
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def configured(draw, selectors):
    selector = clone(draw(st.sampled_from(selectors)))
    own = [name for name in SETTINGS if name in selector.get_params()]
    return selector.set_params(**{name: draw(st.sampled_from(SETTINGS[name])) for name in own})


def check_fit(selector, case):
    takes_weights = has_fit_parameter(selector, "sample_weight")
    weights = {"sample_weight": case.weights} if takes_weights else {}
    try:
        selector.fit(case.X, case.y, **weights)
    except REFUSED:
        return
    picks, report = selector.selected_.tolist(), selector.report().to_dict()
    kept = [j for j, reason in enumerate(report["reason"]) if reason in ("selected", "included")]
    assert sorted(picks) == kept == np.flatnonzero(selector.get_support()).tolist()
    assert not np.isnan(getattr(selector, "scores_", [])).any()
    assert all(0 <= pvalue <= 1 for pvalue in getattr(selector, "pvalues_", []))
    if getattr(selector, "include", None):
        assert picks[0] == 0
    if getattr(selector, "exclude", None):
        assert selector.n_features_in_ - 1 not in picks
    if isinstance(selector.n_features_to_select, int):
        assert len(picks) <= selector.n_features_to_select
    assert pickle.loads(pickle.dumps(selector)).transform(case.X).shape[1] == len(picks)
    assert repr(selector.report())


@examples(300)
@given(configured(FILTERS), cases())
def test_a_filter_selects_or_refuses(selector, case):
    check_fit(selector, case)


# An estimator that is handed extreme numbers may warn about them.
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@examples(150)
@given(configured(WRAPPERS), cases())
def test_a_wrapper_selects_or_refuses(selector, case):
    check_fit(selector, case)


@examples(80)
@given(st.sampled_from(["quantile", "uniform", "mdl"]), st.sampled_from(["auto", 2, 300]), cases())
def test_a_discretizer_gives_codes_of_its_bins_or_refuses(strategy, n_bins, case):
    try:
        fitted = fewer.Discretizer(strategy, n_bins=n_bins).fit(case.X, case.y, case.weights)
    except REFUSED:
        return
    codes = fitted.transform(case.X)
    codes = codes.toarray() if sparse.issparse(codes) else codes
    assert ((codes >= 0) & (codes <= fitted.n_bins_)).all()
    assert all(np.isfinite(cuts).all() and (cuts[:-1] < cuts[1:]).all() for cuts in fitted.cuts_)


@examples(80)
@given(cases(), st.sampled_from([3, None]))
def test_information_obeys_its_identities(case, n_bins):
    X, y, options = case.X, case.y, {"n_bins": n_bins, "sample_weight": case.weights}
    try:
        matrix, shared = info.pairwise(X, **options), info.mutual_information(X, y, **options)
    except REFUSED:
        return
    assert (matrix == matrix.T).all()
    assert ((matrix >= 0) & (matrix <= matrix.diagonal() + 1e-9)).all()
    left = info.conditional_entropy(y, X, **options)
    assert shared == pytest.approx(info.entropy(y, **options) - left, abs=1e-9)
    assert info.conditional_mutual_information(X, y, y, **options) == 0
    assert 0 <= info.symmetric_uncertainty(X, y, **options) <= 1
    assert info.kl_divergence(y, y, n_bins=n_bins) == 0


@examples(60)
@given(st.sampled_from(fewer.scores.__all__), cases())
def test_a_score_function_gives_the_rankers_scores(name, case):
    try:
        expected = fewer.Ranker(name).fit(case.X, case.y).scores_
    except REFUSED:
        return
    scores = getattr(fewer.scores, name)(case.X, case.y)
    np.testing.assert_array_equal(scores[0] if isinstance(scores, tuple) else scores, expected)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@examples(25)
@given(cases())
def test_an_evaluation_scores_or_refuses(case):
    try:
        result = fewer.evaluate(fewer.CMIM(2), DecisionTreeClassifier(), case.X, case.y, cv=2)
    except REFUSED:
        return
    assert 0 <= result.score <= 1
    assert result.frequencies.sum() <= 2
    assert repr(result)


def fitted(selector, X, y, **params):
    try:
        return clone(selector).fit(X, y, **params)
    except ValueError:
        reject()


def assert_same(first, second):
    np.testing.assert_allclose(second.scores_, first.scores_, rtol=1e-9, atol=1e-9)
    assert second.selected_.tolist() == first.selected_.tolist()


SIZED = st.builds(
    lambda selector, size: clone(selector).set_params(n_features_to_select=size),
    st.sampled_from(FILTERS),
    st.sampled_from([2, "auto"]),
)
CONTAINERS = [
    np.asfortranarray,
    lambda X: X.astype(">f8"),
    lambda X: X.astype(object),
    pd.DataFrame,
    lambda X: pd.DataFrame(X).astype("Float64"),
    lambda X: pl.DataFrame(X).fill_nan(None),
    lambda X: pa.table(pd.DataFrame(X)),
    sparse.csr_array,
]


@examples(150)
@given(SIZED, plain_tables(), st.sampled_from(CONTAINERS))
def test_the_container_changes_nothing(selector, table, container):
    X, y = table
    assert_same(fitted(selector, X, y), clone(selector).fit(container(X), y))


@examples(120)
@given(SIZED, plain_tables(), SEEDS)
def test_the_order_of_rows_and_columns_changes_no_score(selector, table, seed):
    (X, y), rng = table, np.random.default_rng(seed)
    rows, columns = rng.permutation(len(X)), rng.permutation(X.shape[1])
    first, second = fitted(selector, X, y), clone(selector).fit(X[rows][:, columns], y[rows])
    np.testing.assert_allclose(second.scores_, first.scores_[columns], rtol=1e-9, atol=1e-9)


@examples(150)
@given(SIZED, plain_tables(), SEEDS)
def test_units_change_nothing(selector, table, seed):
    (X, y), rng = table, np.random.default_rng(seed)
    if getattr(selector, "criterion", None) == "euclidean":
        reject()
    units = 2.0 ** rng.choice([-900, -60, 0, 60, 900], size=X.shape[1] + 1)
    in_units = y * units[-1] if (y % 1).any() else y
    first = fitted(selector, X, y)
    if hasattr(selector, "task"):
        selector.set_params(task=first.task_)
    assert_same(first, clone(selector).fit(X * units[:-1], in_units))


@examples(100)
@given(SIZED, plain_tables(), SEEDS)
def test_the_names_of_classes_and_categories_change_nothing(selector, table, seed):
    (X, y), rng = table, np.random.default_rng(seed)
    X[:, 0], y = X[:, 0].clip(-2, 2) + 2, y.round().clip(0, 3).astype(int)
    renamed = pd.DataFrame(X)
    renamed[0] = rng.permutation(list("abcde"))[X[:, 0].astype(int)]
    first = fitted(clone(selector).set_params(categorical_features=[0]), X, y)
    assert_same(first, clone(selector).fit(renamed, rng.permutation(list("wxyz"))[y]))


@examples(120)
@given(SIZED, plain_tables(), SEEDS)
def test_frequencies_are_repeated_rows(selector, table, seed):
    X, y = table
    if not has_fit_parameter(selector, "frequency"):
        reject()
    weights = np.random.default_rng(seed).integers(4, size=len(X))
    first = fitted(selector, X, y, frequency=weights)
    rows = np.random.default_rng(seed).permutation(np.arange(len(X)).repeat(weights))
    assert_same(first, clone(selector).fit(X[rows], y[rows]))
