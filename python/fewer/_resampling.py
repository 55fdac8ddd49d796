"""Fits a selector on parts of the rows, and measures how much its choice varies."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fewer._folds import take_rows
from fewer._input.table import Array


def prepared(selector: Any, task: str | None) -> Any:
    """A copy of any scikit-learn selector that stays quiet and does not guess the task anew."""
    if not hasattr(selector, "get_support") or isinstance(selector, type):
        raise TypeError(f"Expected a feature selector, such as fewer.CMIM(); got {selector!r}.")
    selector = clone(selector)
    own = selector.get_params(deep=False)
    if task is not None and own.get("task") == "auto":
        selector.set_params(task=task)
    return selector.set_params(progress=False) if "progress" in own else selector


def fit_on(selector: Any, rows: Array, X: Any, y: Any, groups: Any, weights: Any = None) -> Any:
    """A copy fitted on ``rows``. Keeping few or no columns there is a result, not a warning."""
    params = {} if weights is None else {"sample_weight": weights[rows]}
    if groups is not None and has_fit_parameter(selector, "groups"):
        params["groups"] = np.asarray(groups)[rows]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\w+ (found nothing|kept \d+ columns, fewer)")
        return clone(selector).fit(take_rows(X, rows), take_rows(y, rows), **params)


def stability_index(supports: Array) -> float:
    """Nogueira's index of masks, one in each row: 1 if all agree, and about 0 for random ones."""
    runs, shares = len(supports), supports.mean(axis=0)
    kept = shares.mean()
    if runs < 2:
        return np.nan
    if kept in (0, 1):
        return 1.0
    return float(1 - runs / (runs - 1) * np.mean(shares * (1 - shares)) / (kept * (1 - kept)))
