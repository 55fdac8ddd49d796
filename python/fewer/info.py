"""Entropy and mutual information, from plain frequencies, in bits.

A variable is a list, array or series of any values that can be told apart; a gap is a value of its
own. A table is the joint variable of its columns. Numbers with fractions are taken to be
continuous, and need ``n_bins``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from fewer import _checks, _core
from fewer._docs import documented
from fewer._input import Data, Metadata, Table, read_data, read_table
from fewer._input.read import read_vector
from fewer._input.table import Array
from fewer._job import Job

__all__ = [
    "conditional_entropy",
    "conditional_mutual_information",
    "entropy",
    "kl_divergence",
    "mutual_information",
    "pairwise",
    "symmetric_uncertainty",
]


@documented
def entropy(
    x: Any, *, n_bins: int | None = None, sample_weight: Any = None, frequency: Any = None
) -> float:
    """H(x).

    Parameters
    ----------
    x : array-like of shape (n_samples,) or (n_samples, n_columns)
    {info}

    Examples
    --------
    >>> from fewer import info
    >>> info.entropy(["a", "a", "b", None])
    1.5
    """
    return _measure("entropy", n_bins, Metadata(sample_weight, frequency), x=x)


@documented
def conditional_entropy(
    x: Any, y: Any, *, n_bins: int | None = None, sample_weight: Any = None, frequency: Any = None
) -> float:
    """H(x | y): what is left to know of ``x`` once ``y`` is known.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,) or (n_samples, n_columns)
    {info}
    """
    return _measure("entropy", n_bins, Metadata(sample_weight, frequency), x=x, y=y)


@documented
def mutual_information(
    x: Any, y: Any, *, n_bins: int | None = None, sample_weight: Any = None, frequency: Any = None
) -> float:
    """I(x; y) = H(x) - H(x | y).

    Parameters
    ----------
    x, y : array-like of shape (n_samples,) or (n_samples, n_columns)
    {info}

    Examples
    --------
    >>> from fewer import info
    >>> info.mutual_information([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], n_bins=2)
    1.0
    """
    return _measure("mutual_information", n_bins, Metadata(sample_weight, frequency), x=x, y=y)


@documented
def conditional_mutual_information(
    x: Any,
    y: Any,
    z: Any,
    *,
    n_bins: int | None = None,
    sample_weight: Any = None,
    frequency: Any = None,
) -> float:
    """I(x; y | z): what ``x`` tells about ``y`` once ``z`` is known.

    Parameters
    ----------
    x, y, z : array-like of shape (n_samples,) or (n_samples, n_columns)
    {info}
    """
    return _measure("mutual_information", n_bins, Metadata(sample_weight, frequency), x=x, y=y, z=z)


@documented
def symmetric_uncertainty(
    x: Any, y: Any, *, n_bins: int | None = None, sample_weight: Any = None, frequency: Any = None
) -> float:
    """2 I(x; y) / (H(x) + H(y)), from 0 to 1; 0 if both are constant.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,) or (n_samples, n_columns)
    {info}
    """
    return _measure("symmetric_uncertainty", n_bins, Metadata(sample_weight, frequency), x=x, y=y)


def kl_divergence(x: Any, y: Any, *, n_bins: int | None = None) -> float:
    """The Kullback-Leibler divergence of the distribution of ``x`` from that of ``y``.

    It is infinite if ``x`` holds a value that ``y`` lacks.

    Parameters
    ----------
    x, y : array-like of one dimension
        Two samples of a variable, of any lengths. Without ``n_bins``, two equally long lists that
        each sum to 1 and hold a fraction are read as the probabilities themselves.
    n_bins : int, default=None
        Cut numbers into this many quantile bins of both samples together.

    Examples
    --------
    >>> from fewer import info
    >>> info.kl_divergence(["a", "a"], ["a", "b", "c", "d"])
    2.0
    """
    a, b = np.asarray(x), np.asarray(y)
    if a.ndim != 1 or b.ndim != 1 or not (a.size and b.size):
        raise ValueError(f"x and y must be 1D and not empty; got shapes {a.shape} and {b.shape}.")
    if n_bins is None and _are_probabilities(a, b):
        return _core.divergence(a.tolist(), b.tolist())
    if a.dtype.kind != b.dtype.kind or a.dtype.kind in "US":
        a, b = np.asarray(x, object), np.asarray(y, object)
    table = read_table(np.concatenate([a, b])[:, np.newaxis], formats="none")
    table.names = ["x or y"]
    return _core.sample_divergence(Data(table), len(a), _n_bins(n_bins), Job())


def _are_probabilities(a: Array, b: Array) -> bool:
    if a.shape != b.shape or not {a.dtype.kind, b.dtype.kind} <= set("iuf"):
        return False
    both = np.stack([a, b])
    return bool(both.min() >= 0 and np.allclose(both.sum(axis=1), 1) and (both % 1).any())


@documented
def pairwise(
    X: Any,
    measure: str | Callable[..., float] = "mutual_information",
    *,
    n_bins: int | None = None,
    sample_weight: Any = None,
    frequency: Any = None,
    categorical_features: Any = "from_dtype",
    n_jobs: int | None = None,
) -> Array:
    """A measure for every pair of columns.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        At most 50,000 columns.
    measure : {"mutual_information", "symmetric_uncertainty", "conditional_entropy"}
        The name of a function of this module, or that function.
    {info}
    {categorical_features}
    n_jobs : int, default=None
        Threads, where None is all cores or ``OMP_NUM_THREADS``.

    Returns
    -------
    ndarray of shape (n_features, n_features)
        ``measure(X[:, i], X[:, j])`` in row ``i`` and column ``j``.
    """
    functions = (mutual_information, symmetric_uncertainty, conditional_entropy)
    name = next((function.__name__ for function in functions if function is measure), measure)
    name = _checks.choice("measure", name, [function.__name__ for function in functions])
    data = read_data(
        X,
        None,
        Metadata(sample_weight, frequency),
        categorical_features=categorical_features,
        formats="none",
    )
    return _core.pairwise(data, name, _n_bins(n_bins), Job(n_jobs=n_jobs))


def _n_bins(n_bins: Any) -> int | None:
    return None if n_bins is None else _checks.whole("n_bins", n_bins, 2, 65536)


def _measure(measure: str, n_bins: Any, metadata: Metadata, **variables: Any) -> float:
    """Lay the variables side by side in one table, and measure their lists of columns."""
    parts = {
        name: _read_variable(name, values, n_bins is None) for name, values in variables.items()
    }
    lengths = {name: part.n_rows for name, part in parts.items()}
    if len(set(lengths.values())) > 1 or not lengths["x"]:
        raise ValueError(f"The variables must be equally long and not empty; got {lengths}.")
    table = Table(lengths["x"], 0, [name for name, p in parts.items() for _ in range(p.n_columns)])
    columns: list[list[int]] = [[], [], []]
    for own, part in zip(columns, parts.values(), strict=False):
        own += range(table.n_columns, table.n_columns + part.n_columns)
        table.categorical += [own[j] for j in part.categorical]
        table.blocks += part.blocks
        table.n_columns += part.n_columns
    data = Data(table)
    data.add_metadata(metadata)
    return _core.information(data, measure, columns, _n_bins(n_bins), Job())


def _read_variable(name: str, values: Any, as_labels: bool) -> Table:
    if sparse.issparse(values):
        raise TypeError(f"{name} is sparse; pass its columns as arrays, or use pairwise.")
    shape = np.shape(values[:1] if isinstance(values, list | tuple) else values)
    if len(shape) == 2:
        return read_table(values, formats="none")
    column = read_vector(name, values, as_labels=as_labels)
    categorical = [] if column.levels is None else [0]
    block = column.values[:, np.newaxis]
    return Table(len(block), 1, blocks=[block], categorical=categorical)
