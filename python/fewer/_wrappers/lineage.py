"""Traces the columns that leave a fitted transformer back to those that the user gave."""

import copy
import re
from collections import UserList
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from fewer._input.table import Array

_MARK = re.compile(r"<<(\d+)>>")


def trace(step: Any, owners: Array) -> Array:
    """The user's column behind each output of ``step``, given the one behind each input.

    Raises ``ValueError`` where an output does not come from exactly one.
    """
    if isinstance(step, Pipeline):
        for _, part in step.steps:
            owners = trace(part, owners)
        return owners
    if isinstance(step, FeatureUnion):
        parts = [part for _, part in step.transformer_list if part != "drop"]
        return np.concatenate([trace(part, owners) for part in parts])
    if isinstance(step, ColumnTransformer):
        return _through_parts(step, owners)
    # A step that does not name its outputs can only be taken to leave the columns in place.
    return _by_names(step, owners) if hasattr(step, "get_feature_names_out") else owners


def _through_parts(step: ColumnTransformer, owners: Array) -> Array:
    names, found = list(getattr(step, "feature_names_in_", ())), []
    for name, part, columns in step.transformers_:
        place = step.output_indices_[name]
        if width := place.stop - place.start:
            found.append(trace(part, owners[_positions(columns, names)]))
            if len(found[-1]) != width:
                raise _untraceable(part)
    return np.concatenate(found)


def _positions(columns: Any, names: list[str]) -> Any:
    """A ``ColumnTransformer``'s choice of columns as an index of an array."""

    def at(column: Any, beyond: int = 0) -> Any:
        return names.index(column) + beyond if isinstance(column, str) else column

    if isinstance(columns, slice):
        return slice(at(columns.start), at(columns.stop, 1), columns.step)
    # In scikit-learn 1.6 the remainder is a list that warns when it is read.
    columns = columns.data if isinstance(columns, UserList) else columns
    return [at(column) for column in np.atleast_1d(columns).tolist()]


def _by_names(step: Any, owners: Array) -> Array:
    # Real names are ambiguous ("a_b" may be level b of a), so a copy that forgot them gets marks.
    unnamed = copy.copy(step)
    names = vars(unnamed).pop("feature_names_in_", ())
    marks = [f"<<{position}>>" for position in range(len(owners))]
    for transformer, given in ((unnamed, marks), (step, None)):
        with suppress(AttributeError, TypeError, ValueError):
            outputs = transformer.get_feature_names_out(given)
            break
    else:
        raise _untraceable(step)
    known = {name: position for each in (names, marks) for position, name in enumerate(each)}
    positions = []
    for name in outputs:
        sources = [known[name]] if name in known else list(map(int, _MARK.findall(str(name))))
        if len(sources) != 1 and len(set(owners[sources])) != 1:
            raise _untraceable(step)
        positions.append(sources[0])
    return owners[positions]


def _untraceable(step: Any) -> ValueError:
    return ValueError(
        f"The outputs of {type(step).__name__} cannot each be traced to one column of X, so the "
        "model's importances do not say which columns matter."
    )
