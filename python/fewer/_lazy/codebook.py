"""What the parts of a table must agree on, so that each can become numbers on its own."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewer import _core
from fewer._input import Data, Table, read_table
from fewer._input.columns import as_list
from fewer._input.data import are_classes, check_length, evident_task, factorize
from fewer._input.read import read_vector
from fewer._input.table import Array

#: A target with more distinct values than this is not counted further.
_MAX_CLASSES = 65_536


def _labels(y: Any, task: str, first_row: int | None = None) -> tuple[str, list[Any], Array]:
    """What one part of the target says about the task, its distinct labels, and its codes."""
    target = read_vector("y", y, origin=0)
    task = evident_task(target, task, first_row)
    if task == "regression":
        return task, [], target.values
    distinct, codes = factorize(target.values)
    labels = distinct.tolist()
    if target.levels is not None:
        levels = as_list(target.levels)
        labels = [levels[int(code)] for code in labels]
    return task, labels, codes


@dataclass
class Census:
    """The target over some parts of a table."""

    task: str
    lengths: list[int] = field(default_factory=list)
    counts: Counter[Any] = field(default_factory=Counter)

    @classmethod
    def of(cls, y: Any, task: str, first_row: int | None = None) -> "Census":
        if len(y) == 0:
            return cls(task, [0])
        task, labels, codes = _labels(y, task, first_row)
        counts = np.bincount(codes).tolist() if labels else []
        return cls(task, [len(y)], Counter(dict(zip(labels, counts, strict=True))))._bounded()

    def add(self, other: "Census") -> "Census":
        self.task = other.task if self.task == "auto" else self.task
        self.lengths += other.lengths
        self.counts.update(other.counts)
        return self._bounded()

    def _bounded(self) -> "Census":
        if len(self.counts) > _MAX_CLASSES:
            if self.task == "classification":
                raise ValueError(f"y has more than {_MAX_CLASSES:,} classes.")
            self.task = "regression"
        if self.task == "regression":
            self.counts.clear()
        return self

    def classes(self) -> dict[Any, int]:
        """The code of each class; none for regression."""
        labels = list(self.counts)
        if self.task == "auto":
            labels.sort()
            if not are_classes(np.array(labels), np.array([self.counts[k] for k in labels])):
                return {}
        return {label: code for code, label in enumerate(labels)}


@dataclass
class Codebook:
    """Turns any part of the table into :class:`Data`."""

    #: The whole table's names, categories and origins, without its rows.
    table: Table
    #: The categories that the gate gives codes of its own, which differ from part to part.
    coded: set[int]
    #: These may hold anything.
    excluded: set[int]
    classes: dict[Any, int]

    def encode(self, X: Any, y: Any, columns: list[int]) -> Data:
        """``X`` holds only ``columns``. The others read as gaps, at no cost."""
        n_rows, whole = len(y), self.table
        part = self._read(X, columns) if columns else Table(n_rows, 0)
        check_length(y, part.n_rows)
        table = Table(n_rows, whole.n_columns, whole.names, part.blocks, None, whole.categorical)
        if part.levels or self.coded or columns != list(range(whole.n_columns)):
            table.blocks = [np.broadcast_to(np.nan, (n_rows, 1))] * whole.n_columns
            for k, j in enumerate(columns):
                table.blocks[j] = self._values(part, k, j)[:, np.newaxis]
        if not self.classes:
            return Data(table, numbers=np.array(_labels(y, "regression")[2], np.float64))
        _, labels, codes = _labels(y, "classification")
        if unknown := [label for label in labels if label not in self.classes]:
            raise ValueError(f"The table changed while it was read: class {unknown[0]!r} is new.")
        lookup = np.array([self.classes[label] for label in labels], np.uint32)
        return Data(table, lookup[codes], len(self.classes))

    def _read(self, X: Any, columns: list[int]) -> Table:
        categorical, origins = set(self.table.categorical), self.table.origins
        return read_table(
            X,
            [k for k, j in enumerate(columns) if j in categorical],
            {k: origins[j] for k, j in enumerate(columns) if j in origins},
            [k for k, j in enumerate(columns) if j in self.excluded],
        )

    def _values(self, part: Table, k: int, j: int) -> Array:
        """Column ``k`` of the part, which is column ``j`` of the whole. Labels become hashes."""
        values = part.column(k)
        if j not in self.coded:
            if k in part.levels and j not in self.excluded:
                raise ValueError(
                    f"{self.table.describe(j)} holds numbers in the first rows and labels later "
                    "on; give it one type."
                )
            return values
        if k in part.levels:
            labels, codes = as_list(part.levels[k]), np.nan_to_num(values, nan=-1).astype(np.intp)
        else:
            distinct, codes = np.unique(values, return_inverse=True)
            labels = distinct[~np.isnan(distinct)].tolist()
        return np.append(_core.hash_labels(list(map(str, labels))), np.nan)[codes]
