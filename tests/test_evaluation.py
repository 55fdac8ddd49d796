"""evaluate, compare, StabilitySelector, the known-answer problems and the plots."""

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import fewer
from fewer import datasets
from tables import signal

matplotlib.use("Agg")


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_scores_equal_a_cross_validated_pipelines(container, scoring):
    X, y = signal()
    selector, model = fewer.CMIM(2), LogisticRegression()
    result = fewer.evaluate(selector, model, container(X), y, scoring=scoring)
    pipeline = make_pipeline(selector, model)
    np.testing.assert_allclose(result.scores, cross_val_score(pipeline, X, y, scoring=scoring))
    np.testing.assert_allclose(
        result.all_columns_scores, cross_val_score(model, X, y, scoring=scoring)
    )
    assert result.frequencies.tolist() == [1, 1] + [0] * 10
    assert result.stability == 1


def test_noise_scores_at_chance():
    y, selector = np.arange(60) % 2, fewer.Ranker("f_test", n_features_to_select=20)
    tables = np.random.default_rng(0).normal(size=(8, 60, 2000))
    leaky = [cross_val_score(GaussianNB(), selector.fit_transform(X, y), y) for X in tables]
    honest = [fewer.evaluate(selector, GaussianNB(), X, y).score for X in tables]
    assert np.mean(leaky) > 0.85
    assert abs(np.mean(honest) - 0.5) < 0.08


def test_an_empty_selection_scores_as_the_dummy():
    X = np.random.default_rng(0).normal(size=(100, 6))
    result = fewer.evaluate(fewer.CMIM(alpha=1e-6), Ridge(), X[:, 1:], X[:, 0])
    np.testing.assert_allclose(result.scores, cross_val_score(DummyRegressor(), X, X[:, 0]))
    np.testing.assert_array_equal(result.scores, result.dummy_scores)
    assert "none" in str(result)


def test_stability_equals_kunchevas_index_for_equal_sizes():
    X, y = signal(100, 40)
    result = fewer.evaluate(SelectKBest(k=9), GaussianNB(), X, y)
    shared = (result.supports.astype(int) @ result.supports.T)[np.triu_indices(5, 1)]
    assert result.stability == pytest.approx(np.mean((shared * 40 - 81) / (9 * 31)))


def test_groups_stay_on_one_side():
    groups = np.repeat(np.arange(40), 10)
    X, y = groups[:, None] * 1.0, np.random.default_rng(0).integers(2, size=40)[groups]
    seen = []

    def scoring(model, X, y):
        seen.append(np.unique(X, return_counts=True)[1])
        return 0.0

    fewer.evaluate(fewer.CMIM(1), GaussianNB(), X, y, groups=groups, scoring=scoring)
    assert all((counts % 10 == 0).all() for counts in seen)
    with pytest.raises(ValueError, match="groups"):
        fewer.evaluate(fewer.CMIM(1), GaussianNB(), X, y, groups=groups, cv=KFold(shuffle=True))


def test_compare_uses_the_same_folds_and_times_each_selector():
    X, y = signal()
    folds = KFold(3, shuffle=True).split(X)
    results = fewer.compare(
        {"one": fewer.JMI(1), "a": fewer.JMI(3), "b": fewer.JMI(3)}, GaussianNB(), X, y, cv=folds
    )
    np.testing.assert_array_equal(results["a"].scores, results["b"].scores)
    frame = results.to_frame()
    assert frame.selector.tolist() == ["a", "b", "one", "all columns", "dummy"]
    assert frame["columns"].tolist() == [3, 3, 1, 12, 0]
    assert (frame.seconds[:3] > 0).all()


def test_a_model_that_cannot_take_all_columns_still_gets_its_score():
    X, y = signal(n_columns=4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(id=[f"c{i}" for i in range(400)])
    with pytest.warns(UserWarning, match="cannot take all columns"):
        result = fewer.evaluate(fewer.AutoSelector(), GaussianNB(), frame, y)
    assert result.score > 0.8
    assert np.isnan(result.all_columns_scores).all()


@pytest.mark.parametrize("selector", [fewer.CMIM(8), SelectKBest(k=8)])
def test_stability_selection_drops_what_is_kept_by_luck(selector):
    X, y = signal(600, 300)
    stable = fewer.StabilitySelector(selector, random_state=0).fit(X, y)
    assert sorted(stable.selected_) == [0, 1, 2, 3]
    assert stable.scores_.sum() == pytest.approx(8)
    again = fewer.StabilitySelector(selector, random_state=0, n_features_to_select=6).fit(X, y)
    np.testing.assert_array_equal(again.scores_, stable.scores_)
    assert len(again.selected_) == 6


def test_stability_selection_passes_on_the_selectors_reasons():
    X, y = signal(n_columns=7)
    X[:, 4], X[:, 5] = X[:, 0], 1
    stable = fewer.StabilitySelector(fewer.CMIM(include=[3], exclude=[1]), n_subsamples=9).fit(X, y)
    report = stable.report().to_dict()
    assert report["reason"] == [
        "selected",
        "excluded",
        "selected",
        "included",
        "duplicate",
        "constant",
        "below_chance",
    ]
    assert (report["related_to"][4], report["rank"][3]) == ("x0", 1)


@pytest.mark.parametrize(
    ("make", "params", "n_relevant"),
    [
        (datasets.make_parity, {}, 3),
        (datasets.make_disjunction, {"n_relevant": 5}, 5),
        (datasets.make_corral, {}, 4),
        *[(datasets.make_monk, {"rule": rule}, count) for rule, count in [(1, 3), (2, 6), (3, 3)]],
    ],
)
def test_the_relevant_columns_are_sufficient_and_each_is_needed(make, params, n_relevant):
    problem = make(3000, n_irrelevant=5, n_redundant=2, random_state=0, **params)
    needed = [group[-1] for group in problem.relevant]
    assert len(needed) == n_relevant
    assert fewer.info.conditional_entropy(problem.y, problem.X[:, needed]) == 0
    for k in range(n_relevant):
        assert fewer.info.conditional_entropy(problem.y, problem.X[:, np.delete(needed, k)]) > 0
    everything = sorted(problem.irrelevant + [j for group in problem.relevant for j in group])
    assert everything == list(range(problem.X.shape[1]))


def test_a_missing_column_costs_most_and_a_copy_least():
    problem = datasets.make_parity(n_redundant=1, random_state=0)
    exact = [group[0] for group in problem.relevant]
    selections = [
        exact[1:],
        [*exact, problem.irrelevant[0]],
        [*exact, problem.relevant[0][1]],
        exact,
    ]
    scores = [datasets.solution_score(selection, problem) for selection in selections]
    assert 0 < scores[0] < scores[1] < scores[2] < scores[3] == 1


def test_plots_take_and_return_axes_and_show_names_as_typed(tmp_path):
    X, y = signal(200, 500)
    frame = pd.DataFrame(X, columns=["$\\nonsense$", "long" * 40, *map(str, range(498))])
    selector = fewer.JMI(3).fit(frame, y)
    result = fewer.evaluate(selector, GaussianNB(), frame, y)
    for source, kind in [
        (selector, "path"),
        (result, "scores"),
        (result, "frequencies"),
        (selector, "scores"),
    ]:
        ax = Figure().subplots()
        assert source.plot(ax, kind=kind) is ax
        ax.figure.savefig(tmp_path / "plot.png")
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert (labels[0], len(labels), max(map(len, labels))) == ("$\\nonsense$", 30, 36)
    assert [bar.get_width() for bar in ax.patches[:3]] == selector.scores_[
        selector.selected_
    ].tolist()


def test_an_undefined_score_is_an_error():
    with pytest.raises(ValueError, match="score is NaN"):
        fewer.evaluate(fewer.CMIM(2), LogisticRegression(), *signal(), scoring=lambda *_: np.nan)


def test_a_scorer_that_a_dummy_cannot_serve_still_scores_the_selector():
    def size(model, X, y):
        return model.coef_.shape[1]

    with pytest.warns(UserWarning, match="cannot take a dummy"):
        result = fewer.evaluate(fewer.CMIM(2), LogisticRegression(), *signal(), scoring=size)
    assert result.score == 2


def test_a_lazy_table_and_a_lone_selector_get_their_own_errors():
    X, y = signal()
    with pytest.raises(TypeError, match="all rows at once"):
        fewer.evaluate(fewer.CMIM(2), LogisticRegression(), pl.LazyFrame(X), "column_0")
    with pytest.raises(TypeError, match="use evaluate"):
        fewer.compare(fewer.CMIM(2), LogisticRegression(), X, y)
