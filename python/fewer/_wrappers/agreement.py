"""Tries a native model against an estimator that has parameters it does not know."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer

from fewer import _core
from fewer._folds import Fold
from fewer._input import read_data
from fewer._job import Job
from fewer._plan import Elimination, Limits, read_plan
from fewer.search import Forward

if TYPE_CHECKING:
    from fewer._wrappers.native import Native

#: The verdicts so far, by the estimator's description.
_verdicts: dict[str, bool] = {}


def agrees(estimator: Any, native: "Native") -> bool:
    """Whether both give one score on a small made-up table, as far as the solver's tolerance goes.

    A release of scikit-learn may add a parameter, or give one another default.
    """
    key = f"{estimator!r} {native.model} {native.standardized}"
    if key not in _verdicts:
        with warnings.catch_warnings(action="ignore"):
            try:
                _verdicts[key] = bool(np.isclose(*_scores(estimator, native), rtol=2e-3))
            except (TypeError, ValueError):
                _verdicts[key] = False
    return _verdicts[key]


def _scores(estimator: Any, native: "Native") -> tuple[float, float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2)) * [1, 0.1]
    y: Any
    y, name = X @ [1, 10] + rng.normal(size=400), "neg_mean_squared_error"
    if is_classifier(estimator):
        y, name = y > 0.5, "roc_auc" if native.model[0] in ("ridge", "svm") else "neg_log_loss"
    fold, native = Fold(np.arange(100), np.arange(100, 400)), replace(native, scorer=name)
    fitted = clone(estimator).fit(X[fold.train], y[fold.train])
    theirs, data = get_scorer(name)(fitted, X[fold.test], y[fold.test]), read_data(X, y)
    if native.model[0] == "svm":
        rfe = Elimination(None, 0, [], [], [], 1.0)
        return _core.svm_curves(data, native, [], [fold], rfe, Job())[0][0], theirs
    limits = Limits(2, 0, [], [], [], None, None, None, False)
    found, _ = _core.search_model(data, native, [fold], read_plan(Forward(), {}), limits, Job())
    return np.nan if found is None else found[1], theirs
