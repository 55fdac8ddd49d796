"""Skips checks that scikit-learn would repeat in every fit, and that slow a small one down."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, is_classifier
from sklearn.tree import DecisionTreeClassifier

from fewer._input import Table
from fewer._input.table import Array
from fewer._wrappers.native import is_plain_numbers
from fewer._wrappers.trial import Trial


def with_shortcuts(trial: Trial, scoring: Any, table: Table) -> Trial:
    """A trial that gives the same scores sooner."""
    kind = type(trial.estimator)
    is_accuracy = scoring == "accuracy" or (
        scoring is None and getattr(kind, "score", None) is ClassifierMixin.score
    )
    if not (is_accuracy and is_classifier(trial.estimator)) or np.ndim(trial.y) != 1:
        return trial
    if kind is DecisionTreeClassifier and is_plain_numbers(table, []):
        # As in a forest, the table is converted and checked once.
        with np.errstate(over="ignore"):
            X = np.asfortranarray(np.hstack(table.blocks, dtype=np.float32))
        if np.isfinite(X).all():
            params = {**trial.fit_params, "check_input": False}
            scorer = partial(_accuracy, check_input=False)
            trial = replace(trial, X=X, fit_params=params, scorer=scorer)
            # A random generator is the only parameter that a tree's fit changes.
            has_generator = isinstance(trial.estimator.random_state, np.random.RandomState)
            return trial if has_generator else replace(trial, copy=copy.copy)
    return replace(trial, scorer=_accuracy)


def _accuracy(
    fitted: Any, X: Any, y: Array, sample_weight: Array | None = None, **params: Any
) -> float:
    return np.average(np.ravel(fitted.predict(X, **params)) == y, weights=sample_weight)
