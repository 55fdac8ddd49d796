"""Scores, labels, metadata and workers around an estimator."""

import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import fewer
import stored_searches
from fewer._wrappers import native
from tables import signal


def test_f1_scores_the_positive_class_whichever_comes_first():
    X, y = signal(200, 5, 2)
    y = np.r_[1, y[1:]]
    selector = fewer.SFS(GaussianNB(), scoring="f1", n_features_to_select=1)
    selector.fit(X, pd.Series(y, dtype="category"))
    expected = cross_val_score(GaussianNB(), X[:, selector.selected_], y, scoring="f1").mean()
    assert selector.search_score_ == pytest.approx(expected)


def test_beside_a_rare_class_the_default_score_tells_columns_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6))
    y = X[:, 4] + rng.logistic(size=2000) > 4
    selector = fewer.SFS(LogisticRegression(), n_features_to_select=1).fit(X, y)
    assert (selector.selected_.tolist(), selector.scoring_) == ([4], "roc_auc")
    assert selector.fit(X, X[:, 4] > 0).scoring_ == "accuracy"
    assert "roc_auc" in str(fewer.evaluate(fewer.CMIM(1), LogisticRegression(), X, y))


def test_a_checkpoint_is_refused_once_a_stored_subset_scores_differently(tmp_path):
    X, y = signal(90, 4)
    bonus = [0.0]
    selector = fewer.SFS(GaussianNB(), n_features_to_select=2, checkpoint=tmp_path / "scores")
    selector.set_params(
        scoring=lambda model, X, y: model.score(X, y) + bonus[0] * (X.shape[1] - 1)
    ).fit(X, y)
    bonus[0] = 0.1
    with pytest.raises(ValueError, match="scores differently"):
        selector.fit(X, y)


def test_a_model_without_a_seed_resumes(tmp_path):
    model = ExtraTreesClassifier(2)
    selector = fewer.SFS(model, n_features_to_select=1, checkpoint=tmp_path / "scores")
    assert selector.fit(*signal(300, 4)).path_ == selector.fit(*signal(300, 4)).path_


@pytest.mark.parametrize("name", stored_searches.JOBS)
def test_a_checkpoint_of_the_first_release_resumes(name, tmp_path):
    stored = Path(__file__).parent / "stored" / f"{name}.checkpoint"
    stored_searches.run(name, shutil.copy(stored, tmp_path / "scores"))
    assert (tmp_path / "scores").read_bytes() == stored.read_bytes()


def two_regimes():
    """Column 0 decides the rows that matter, and column 1 the many others."""
    X = np.random.default_rng(0).normal(size=(800, 3))
    matters = np.arange(800) % 4 == 0
    return X, np.where(matters, X[:, 0], X[:, 1]) > 0, np.where(matters, 1, 0.001)


@pytest.mark.parametrize(("is_wanted", "pick"), [(True, 0), (False, 1)])
def test_routed_weights_go_where_they_are_requested(is_wanted, pick):
    X, y, weights = two_regimes()
    with sklearn.config_context(enable_metadata_routing=True):
        search = fewer.SFS(GaussianNB(), n_features_to_select=1)
        inner = fewer.CMIM(1).set_fit_request(sample_weight=is_wanted)
        stable = fewer.StabilitySelector(inner, n_subsamples=5, random_state=0)
        for selector in (search.set_fit_request(sample_weight=is_wanted), stable):
            model = GaussianNB().set_fit_request(sample_weight=True)
            make_pipeline(selector, model).fit(X, y, sample_weight=weights)
            assert selector.selected_.tolist() == [pick]


def test_evaluate_takes_weights_and_leaves_excluded_columns_out_of_its_baseline():
    X, y, weights = two_regimes()
    selector = fewer.CMIM(1, exclude=[3])
    result = fewer.evaluate(selector, GaussianNB(), np.c_[X, y], y, sample_weight=weights)
    assert (result.frequencies[0], result.score > 0.95) == (1, True)
    assert result.all_columns_scores.mean() < 1


def scored_by_the_config(model, X, y):
    return float(sklearn.get_config()["assume_finite"])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_every_back_end_works_and_keeps_the_config(backend):
    X, y = signal(90, 4)
    more = {"scoring": scored_by_the_config, "n_jobs": 2}
    with joblib.parallel_config(backend), sklearn.config_context(assume_finite=True):
        assert fewer.evaluate(fewer.CMIM(1), GaussianNB(), X, y, **more).score == 1
        assert fewer.SFS(GaussianNB(), **more).fit(X, y).search_score_ == 1
        assert fewer.StabilitySelector(fewer.CMIM(1), n_jobs=2).fit(X, y).scores_.max() > 0.3


def test_one_wild_value_does_not_cost_rfe_a_column():
    X, y = signal(600, 8, 2)
    best = fewer.RFE(n_features_to_select=1).fit(X, y).selected_
    X[5, best] = -1e7
    assert fewer.RFE(n_features_to_select=1).fit(X, y).selected_ == best


@pytest.mark.parametrize("engine", ["native", "sklearn"])
def test_rfe_learns_its_encoding_from_the_training_rows_alone(engine):
    X, y = signal(300, 4, 2)
    X[:100:2, 0] = np.nan
    # The last hundred rows are in neither side of the fold.
    selector = fewer.RFE(cv=[(np.arange(50, 200), np.arange(50))], engine=engine)
    before = [step["fold_scores"] for step in selector.fit(X, y).path_]
    X[200:, 0] += 3
    assert [step["fold_scores"] for step in selector.fit(X, y).path_] == before


def test_a_tree_keeps_its_constraints():
    X, y = signal(200, 4, 2)
    X, y = -X[:, :1], y + 1
    tree, cv = DecisionTreeClassifier(monotonic_cst=[1]), PredefinedSplit(np.arange(200) % 3)
    expected = cross_val_score(tree, X, y, cv=cv).mean()
    assert fewer.SFS(tree, cv=cv).fit(X, y).search_score_ == pytest.approx(expected)


@pytest.mark.parametrize(("shift", "engine"), [(0, "native"), (30, "sklearn")])
def test_a_new_parameter_at_its_default_is_tried_against_the_estimator(shift, engine, monkeypatch):
    class Later(Ridge):
        def __init__(self, alpha=1.0, fit_intercept=True, novelty=shift):
            super().__init__(alpha, fit_intercept=fit_intercept)
            self.novelty = novelty

        def fit(self, X, y):
            self.alpha += self.novelty
            return super().fit(X, y)

    Later.__name__ = f"Later{shift}"
    monkeypatch.setitem(native.MODELS, Later, native.MODELS[Ridge])
    X, y = signal(90, 4)
    assert fewer.SFS(Later()).fit(X, y).engine_ == engine
    assert fewer.SFS(Later(novelty=1)).fit(X, y).engine_ == "sklearn"
