"""The default model of ``RFE``: the weights of its rows, and its form in scikit-learn."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from fewer._input import Data
from fewer._input.table import Array

#: Classes are balanced where the largest outweighs the smallest more than this many times.
_MOST_IMBALANCE = 3
#: Raising a class of fewer rows to the weight of the others would drown them in its noise.
_FEWEST_ROWS = 10


def balancing(data: Data) -> Array | None:
    """Sample weights that make uneven classes equal, or None where there is no need.

    The best SVM for very uneven classes is often the one that ignores every column.
    """
    if data.codes is None:
        return None
    weights, frequencies = _both_weights(data)
    totals = np.bincount(data.codes, weights * frequencies)
    rows = np.bincount(data.codes, (weights > 0) * frequencies)
    counts = rows >= min(_FEWEST_ROWS, np.sort(rows)[-2])
    largest = totals[counts].max()
    if largest <= _MOST_IMBALANCE * totals[counts].min() * (1 + 1e-9):
        return None
    return weights * (largest / np.where(counts, totals, largest))[data.codes]


def loss_weights(data: Data) -> Array | None:
    """Each row's factor in the loss. They sum to Kish's effective number of rows."""
    if data.weights is None:
        return data.frequencies
    weights, frequencies = _both_weights(data)
    combined = weights * frequencies
    return combined * (combined.sum() / (combined * weights).sum())


def _both_weights(data: Data) -> tuple[Array, Array]:
    """The sample weights, of which the largest is 1, and the frequencies."""
    ones = np.ones(data.table.n_rows)
    weights = ones if data.weights is None else data.weights / data.weights.max()
    return weights, ones if data.frequencies is None else data.frequencies


def default_svm(X: Any, has_classes: bool) -> Pipeline:
    scaler = ("standardscaler", StandardScaler(with_mean=not sparse.issparse(X)))
    if has_classes:
        return Pipeline([scaler, ("svc", SVC(kernel="linear"))])
    return Pipeline([scaler, ("svr", _StandardizedSVR(kernel="linear", epsilon=0))])


class _StandardizedSVR(SVR):
    """Unlike ``TransformedTargetRegressor``, it weights the target's mean and variance."""

    def fit(self, X: Any, y: Array, sample_weight: Array | None = None) -> Self:
        self.centre_ = np.average(y, weights=sample_weight)
        self.spread_ = np.sqrt(np.average((y - self.centre_) ** 2, weights=sample_weight)) or 1.0
        return super().fit(X, (y - self.centre_) / self.spread_, sample_weight)

    def predict(self, X: Any) -> Array:
        return super().predict(X) * self.spread_ + self.centre_
