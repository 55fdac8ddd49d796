"""What one pass over a lazy table finds out: its target, and what its first rows left open."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewer._input import Table, read_table, target
from fewer._input.read import read_vector
from fewer._input.text import Reading

#: A target with more distinct values than this is not counted further.
_MAX_CLASSES = 65_536


@dataclass
class Census:
    """The findings on some parts of a table."""

    task: str
    lengths: list[int] = field(default_factory=list)
    #: The rows of each value or label of the target, unless it is plainly numbers.
    counts: Counter[Any] = field(default_factory=Counter)
    has_labels: bool = False
    is_text: bool = False
    #: The open columns, without their values.
    columns: Table | None = None

    @classmethod
    def of(
        cls, X: Any, y: Any, task: str, labelled: list[int], first_row: int | None = None
    ) -> "Census":
        """``X`` holds the open columns, if there are any."""
        census = cls(task, [len(y)])
        if len(y) == 0:
            return census
        column = read_vector("y", y, origin=0)
        target.check_finite(column.values, first_row)
        census.has_labels, census.is_text = column.levels is not None, column.is_text
        if not census.has_labels and target.is_plainly_numbers(column.values, task):
            census.task = "regression"
        else:
            labels, places = target.distinct(column)
            labels = labels if census.has_labels else labels.tolist()
            census.counts.update(dict(zip(labels, np.bincount(places).tolist(), strict=True)))
        if X is not None:
            census.columns = read_table(X, labelled)
            census.columns.blocks, census.columns.levels = [], {}
        return census

    def add(self, other: "Census") -> "Census":
        self.task = other.task if self.task == "auto" else self.task
        self.lengths += other.lengths
        self.has_labels |= other.has_labels
        self.is_text |= other.is_text
        if len(self.counts) <= _MAX_CLASSES:
            self.counts.update(other.counts)
        if self.columns is None or other.columns is None:
            self.columns = self.columns or other.columns
            return self
        own, new = self.columns, other.columns
        for column, evidence in new.evidence.items():
            if own.evidence.setdefault(column, evidence) is not evidence:
                own.evidence[column].merge(evidence)
        own.origins, own.kinds = new.origins | own.origins, new.kinds | own.kinds
        own.doubts = new.doubts | own.doubts
        own.categorical = sorted({*own.categorical, *new.categorical})
        return self

    def classes(self) -> tuple[dict[Any, int], Reading | None]:
        """The code of each label; for regression none, and how to read a target of text."""
        if self.task == "regression" and not self.has_labels:
            return {}, None
        labels = list(self.counts) if self.has_labels else sorted(self.counts)
        counts, task = np.array([self.counts[label] for label in labels]), self.task
        reading = Reading.of(list(map(str, labels))) if self.is_text else None
        if len(labels) > _MAX_CLASSES:
            if task == "classification" or (
                self.has_labels and not (reading and reading.has_values)
            ):
                raise ValueError(f"y has more than {_MAX_CLASSES:,} classes.")
            task = "regression"
        given = labels if self.has_labels else np.array(labels)
        codes, classes = target.resolve(given, counts, task, is_text=self.is_text)
        return (
            ({}, reading)
            if classes is None
            else (dict(zip(labels, codes.tolist(), strict=True)), None)
        )
