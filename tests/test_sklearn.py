"""The filters and the Discretizer as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import fewer
from tables import expected_failures, signal

ESTIMATORS = [
    fewer.AutoSelector(),
    fewer.StabilitySelector(fewer.CMIM(1), n_subsamples=3, random_state=0),
    fewer.MRMR(),
    fewer.MRMR(1, method="FCQ"),
    fewer.CMIM(),
    fewer.CMIM(2, textbook=True),
    fewer.Ranker("f_test", n_features_to_select=2, textbook=True),
    fewer.JMI(1),
    fewer.FCBF(),
    fewer.Ranker(),
    fewer.Ranker("euclidean"),
    fewer.Ranker("knn_mutual_info"),
    fewer.ReliefF(),
    fewer.MultiSURF(1),
    fewer.LaplacianScore(),
    fewer.LaplacianScore(semi_supervised=True),
    fewer.EntropyRank(),
    fewer.PrincipalFeatures(),
    fewer.Discretizer(),
    fewer.Discretizer("uniform"),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimator_checks_pass(estimator):
    estimator_checks.check_estimator(estimator, expected_failed_checks=expected_failures(estimator))
    for name in ["dataframe_column_names_consistency", "transformer_get_feature_names_out_pandas"]:
        getattr(estimator_checks, f"check_{name}")(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_and_pickling(estimator, output, kind):
    X, y = signal()
    fitted = clone(estimator).set_output(transform=output).fit(X, y)
    restored = pickle.loads(pickle.dumps(fitted))
    result = restored.transform(X)
    assert isinstance(result, kind)
    assert list(result.columns) == fitted.get_feature_names_out().tolist()
    np.testing.assert_array_equal(result, clone(estimator).fit_transform(X, y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [fewer.AutoSelector, fewer.MRMR, fewer.CFS, fewer.Discretizer])
def test_frequencies_pass_the_check_that_whole_weights_repeat_rows(kind):
    class ByFrequency(kind):
        def fit(self, X, y=None, sample_weight=None):
            return super().fit(X, y, frequency=sample_weight)

    estimator = ByFrequency() if kind is fewer.Discretizer else ByFrequency(3)
    estimator_checks.check_sample_weight_equivalence_on_dense_data(kind.__name__, estimator)


def test_a_grid_search_tunes_a_pipeline():
    X, y = signal()
    grid = {"mrmr__n_features_to_select": [1, 4], "mrmr__method": ["MID", "FCD"]}
    search = GridSearchCV(make_pipeline(fewer.MRMR(), LogisticRegression()), grid).fit(X, y)
    assert sorted(search.best_estimator_[0].selected_) == [0, 1, 2, 3]
