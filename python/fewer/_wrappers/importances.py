"""Reads how much each column matters from a fitted estimator."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline

from fewer import _checks
from fewer._input.table import Array
from fewer._wrappers.lineage import trace
from fewer._wrappers.trial import Trial

_USE_PERMUTATION = "Pass importance_getter='permutation', which works for any estimator."


@dataclass
class Getter:
    """``importance_getter``. Coefficients are raised to ``power`` and summed over the outputs."""

    how: Any
    power: int
    seed: int

    def __post_init__(self) -> None:
        if not (isinstance(self.how, str) or callable(self.how)):
            raise TypeError(
                "importance_getter must be 'auto', 'permutation', the path to an attribute or a "
                f"function; got {self.how!r}."
            )

    def __call__(self, trial: Trial, fitted: Any, X: Any, rows: Array | None = None) -> Array:
        """One importance for each column of ``X``, on whose ``rows`` the estimator was fitted."""
        if self.how == "permutation":
            return self._by_permutation(trial, fitted, X, rows)
        values, power, layers = self._read(fitted)
        values = np.atleast_2d(values.toarray() if sparse.issparse(values) else values)
        owners = _owners(layers, X.shape[1])
        if values.ndim != 2 or values.shape[1] != len(owners):
            raise ValueError(
                f"The estimator has {values.shape[-1]} importances for {len(owners)} columns. "
                + _USE_PERMUTATION
            )
        if not np.isfinite(values).all():
            raise ValueError("The estimator's importances are NaN or infinite.")
        summed = (np.abs(values, dtype=np.float64) ** power).sum(axis=0)
        return np.bincount(owners, summed, X.shape[1])

    def _read(self, fitted: Any) -> tuple[Any, int, list[Any]]:
        """The importances, their power, and the objects from ``fitted`` down to their model."""
        layers = [fitted]
        if callable(self.how):
            return self.how(fitted), self.power, layers
        if self.how != "auto":
            try:
                for name in self.how.split("."):
                    layers.append(getattr(layers[-1], name))
            except AttributeError as error:
                raise ValueError(f"importance_getter={self.how!r} failed: {error}.") from error
            return layers.pop(), self.power, layers
        layers.clear()
        for model in _layers(fitted):
            layers.append(model)
            if hasattr(model, "coef_"):
                return model.coef_, self.power, layers
            if hasattr(model, "feature_importances_"):
                return model.feature_importances_, 1, layers
        raise ValueError(
            f"{type(model).__name__} has neither coef_ nor feature_importances_, which "
            f"importance_getter='auto' reads. {_USE_PERMUTATION}"
        )

    def _by_permutation(self, trial: Trial, fitted: Any, X: Any, rows: Array | None) -> Array:
        X, y, params = trial.rows(X, rows, trial.score_params)
        with config_context(enable_metadata_routing=trial.routing):
            result = permutation_importance(
                fitted,
                X.toarray() if sparse.issparse(X) else X,
                y,
                scoring=trial.scorer,
                n_jobs=1,
                random_state=self.seed,
                sample_weight=params.get("sample_weight"),
            )
        return result.importances_mean


def _layers(model: Any) -> Iterator[Any]:
    """An estimator, the model inside it, and so on."""
    yield model
    if isinstance(model, Pipeline):
        yield from _layers(model[-1])
    elif inner := {"best_estimator_", "regressor_"} & getattr(model, "__dict__", {}).keys():
        yield from _layers(getattr(model, inner.pop()))


def _owners(layers: list[Any], n_columns: int) -> Array:
    """The column behind each input of the last of ``layers``, each of which is inside the first."""
    owners = np.arange(n_columns)
    for layer in layers[:-1]:
        for _, step in layer.steps[:-1] if isinstance(layer, Pipeline) else ():
            if any(step is inner for inner in layers):
                break
            try:
                owners = trace(step, owners)
            except ValueError as error:
                raise ValueError(f"{error} {_USE_PERMUTATION}") from error
    return owners


def warn_of_zeros() -> None:
    _checks.warn(
        "The model gives every column an importance of 0, so their position alone decides which "
        "stay. Regularize it less, or use another model."
    )
