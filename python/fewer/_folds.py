"""Makes the folds of a cross-validation, once, and takes their rows."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.model_selection import (
    GroupKFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from fewer import _checks
from fewer._input.containers import as_container, is_frame
from fewer._input.metadata import group_codes
from fewer._input.table import Array


class Fold(NamedTuple):
    """The positions of the rows to fit on and to score on."""

    train: Array
    test: Array


def make_folds(cv: Any, X: Any, y: Any, groups: Any = None, *, classifier: bool) -> list[Fold]:
    """The folds that scikit-learn makes of ``cv``, except that no group is ever split.

    With ``groups``, a count of folds keeps them whole, and a splitter that does not is an error.
    """
    n_rows, splitter = X.shape[0], check_cv(cv, y, classifier=classifier)
    if groups is None:
        splits = splitter.split(X, y)
    else:
        groups = group_codes(groups, n_rows)
        if cv is None or _checks.is_whole(cv):
            kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
            splitter = kind(splitter.n_splits)
        elif isinstance(cv, PredefinedSplit):
            splitter = check_cv(list(cv.split()))
        elif _ignores_groups(cv):
            raise ValueError(f"cv={cv!r} would ignore groups. {_USE_GROUPS}")
        splits = splitter.split(X, y, groups)
    folds = [Fold(_positions(train, n_rows), _positions(test, n_rows)) for train, test in splits]
    if not folds:
        raise ValueError("cv gave no folds. A generator serves only one fit; pass a list instead.")
    if groups is not None and any(
        np.isin(groups[test], groups[train]).any() for train, test in folds
    ):
        raise ValueError(f"cv puts one of the groups on both sides of a split. {_USE_GROUPS}")
    return folds


_USE_GROUPS = "Pass a number of folds, or a splitter such as GroupKFold."


def _ignores_groups(cv: Any) -> bool:
    """Whether this is one of scikit-learn's splitters that say they have no use for groups."""
    is_theirs = type(cv).__module__.startswith("sklearn.")
    return is_theirs and not cv.get_metadata_routing().consumes("split", ["groups"])


def _positions(rows: Any, n_rows: int) -> Array:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
        raise ValueError("Each side of a fold in cv must hold the positions of one or more rows.")
    lowest = int(rows.min())
    if lowest < -n_rows or rows.max() >= n_rows:
        raise ValueError(f"cv names a row that X, with its {n_rows} rows, does not have.")
    return np.ascontiguousarray(rows % n_rows if lowest < 0 else rows, np.intp)


def take_rows(values: Any, rows: Array) -> Any:
    """Some rows of an array, sparse matrix or frame, by position and in the same container."""
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        return values.take(rows, axis=0) if values.flags.c_contiguous else values[rows]
    if sparse.issparse(values):
        return values.tocsr()[rows]
    if is_frame(values) and not nw.dependencies.is_pandas_like_dataframe(values):
        return nw.from_native(values, eager_only=True)[rows].to_native()
    return values.iloc[rows]


def as_rows(values: Any) -> Any:
    """``values`` in a container that :func:`take_rows` is quick on."""
    if values is None or is_frame(values) or nw.dependencies.is_pandas_like_series(values):
        return values
    if sparse.issparse(values):
        return values.tocsr()
    array = np.asarray(values)
    return as_container(values) if array.ndim == 2 else array
