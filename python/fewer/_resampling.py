"""Fits a selector on parts of the rows, and measures how much its choice varies."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fewer._base import Selector
from fewer._folds import take_rows
from fewer._input import Data, take_columns
from fewer._input.table import Array


class Vote(NamedTuple):
    """One fit's mask, and its reasons and related columns if it gives any."""

    support: Array
    reasons: Any
    related: Any


def prepared(selector: Any, task: str | None) -> Any:
    """A copy of any scikit-learn selector that stays quiet and does not guess the task anew."""
    if not hasattr(selector, "get_support") or isinstance(selector, type):
        raise TypeError(f"Expected a feature selector, such as fewer.CMIM(); got {selector!r}.")
    selector = clone(selector)
    own = selector.get_params(deep=False)
    if task is not None and own.get("task") == "auto":
        selector.set_params(task=task)
    return selector.set_params(progress=False) if "progress" in own else selector


@dataclass
class Sampled:
    """A table whose rows are drawn, with what a selector is given beside them."""

    X: Any
    y: Any
    data: Data

    def fit(self, selector: Any, rows: Array, frequencies: Array | None = None) -> Vote:
        """Fit a copy on ``rows``. Keeping few or no columns there is a result, not a warning.

        ``frequencies`` replace the table's own.
        """
        data, X = self.data, take_rows(self.X, rows)
        if frequencies is not None:
            data = replace(data, frequencies=frequencies)
        given = {"sample_weight": data.row_weights}
        if has_fit_parameter(selector, "frequency"):
            given = {"sample_weight": data.weights, "frequency": data.frequencies}
        if has_fit_parameter(selector, "groups"):
            given["groups"] = data.groups
        params: dict[str, Any] = {
            k: values[rows] for k, values in given.items() if values is not None
        }
        selector, hidden = clone(selector), data.group_column
        if hidden is not None and isinstance(selector, Selector):
            if "groups" in given:
                params["groups"] = hidden
            else:
                selector.set_params(
                    exclude=[*data.table.positions("exclude", selector.exclude), hidden]
                )
            hidden = None
        elif hidden is not None:
            X = take_columns(X, np.delete(np.arange(X.shape[1]), hidden))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\w+ (found nothing|kept \d+ columns, fewer)")
            selector.fit(X, take_rows(self.y, rows), **params)
        support = selector.get_support()
        return Vote(
            support if hidden is None else np.insert(support, hidden, False),
            getattr(selector, "_reasons", None),
            getattr(selector, "_related", None),
        )


def stability_index(supports: Array) -> float:
    """Nogueira's index of masks, one in each row: 1 if all agree, and about 0 for random ones."""
    runs, shares = len(supports), supports.mean(axis=0)
    kept = shares.mean()
    if runs < 2:
        return np.nan
    if kept in (0, 1):
        return 1.0
    return float(1 - runs / (runs - 1) * np.mean(shares * (1 - shares)) / (kept * (1 - kept)))
