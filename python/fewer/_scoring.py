"""The score that judges a model, where the user names none."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from fewer._folds import Fold
from fewer._input.table import Array

#: Where one class has more than this share of the rows, always guessing it is hard to beat.
_DOMINANT = 0.75


def own_scoring(estimator: Any) -> str | None:
    """The name of what an estimator's ``score`` gives, unless it has a score of its own."""
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator[-1]
    names = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}
    return names.get(getattr(type(estimator), "score", None))


def default_scoring(estimator: Any, y: Any, folds: list[Fold], weights: Array | None) -> str | None:
    """A score that tells subsets apart beside a rare class, or None for the estimator's own."""
    if not (is_classifier(estimator) and own_scoring(estimator) and np.size(y) == len(y) and folds):
        return None
    codes = np.unique(np.ravel(y), return_inverse=True)[1]
    totals = np.bincount(codes, weights)
    if totals.max() <= _DOMINANT * totals.sum():
        return None
    is_defined = all(
        np.bincount(codes[rows], None if weights is None else weights[rows], len(totals)).all()
        for fold in folds
        for rows in fold
    )
    has_probabilities = hasattr(estimator, "predict_proba")
    if (
        is_defined
        and len(totals) == 2
        and (has_probabilities or hasattr(estimator, "decision_function"))
    ):
        return "roc_auc"
    return "roc_auc_ovr" if is_defined and has_probabilities else "balanced_accuracy"


def scorer_of(estimator: Any, scoring: Any, y: Any) -> Any:
    """As ``check_scoring``. Accuracy skips the checks that slow a small fit down."""
    is_accuracy = (own_scoring(estimator) if scoring is None else scoring) == "accuracy"
    if is_accuracy and is_classifier(estimator) and np.ndim(y) == 1:
        return _accuracy
    return check_scoring(estimator, scoring, allow_none=True)


def _accuracy(fitted: Any, X: Any, y: Array, sample_weight: Array | None = None) -> float:
    return np.average(np.ravel(fitted.predict(X)) == y, weights=sample_weight)
