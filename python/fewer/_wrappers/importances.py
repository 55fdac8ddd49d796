"""Reads how much each column matters from a fitted estimator."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline

from fewer._input.table import Array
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
        values, power = self._read(fitted)
        values = np.atleast_2d(values.toarray() if sparse.issparse(values) else values)
        if values.ndim != 2 or values.shape[1] != X.shape[1]:
            raise ValueError(
                f"The estimator has {values.shape[-1]} importances for {X.shape[1]} columns. "
                + _USE_PERMUTATION
            )
        if not np.isfinite(values).all():
            raise ValueError("The estimator's importances are NaN or infinite.")
        return (np.abs(values, dtype=np.float64) ** power).sum(axis=0)

    def _read(self, fitted: Any) -> tuple[Any, int]:
        if callable(self.how):
            return self.how(fitted), self.power
        if self.how != "auto":
            try:
                return attrgetter(self.how)(fitted), self.power
            except AttributeError as error:
                raise ValueError(f"importance_getter={self.how!r} failed: {error}.") from error
        model = fitted
        while not (hasattr(model, "coef_") or hasattr(model, "feature_importances_")):
            if isinstance(model, Pipeline):
                model = model[-1]
            elif inner := {"best_estimator_", "regressor_"} & vars(model).keys():
                model = getattr(model, inner.pop())
            else:
                raise ValueError(
                    f"{type(model).__name__} has neither coef_ nor feature_importances_, which "
                    f"importance_getter='auto' reads. {_USE_PERMUTATION}"
                )
        return (
            (model.coef_, self.power)
            if hasattr(model, "coef_")
            else (model.feature_importances_, 1)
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
