"""The input gate for a lazy table: a look at its first rows and a pass over the rest."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fewer import _checks
from fewer._input import Data, Metadata, Table, read_table
from fewer._input.metadata import group_column
from fewer._input.text import Reading
from fewer._lazy.census import Census
from fewer._lazy.checksums import Checksums
from fewer._lazy.codebook import Codebook


class LazyTable(ABC):
    """A table that can be read in parts. It is also what the bindings read those parts from."""

    native: Any
    names: list[Any] | None
    n_columns: int
    #: The positions of the columns other than the target.
    features: list[int]
    codebook: Codebook
    #: Those of the passes so far.
    checksums: Checksums

    @abstractmethod
    def select(self, positions: list[int]) -> Any:
        """Some columns, still lazy."""

    @abstractmethod
    def set_target(self, y: Any) -> None:
        """Take the target, and set ``features``."""

    @abstractmethod
    def census(self, task: str, columns: list[int], labelled: list[int]) -> Census:
        """A pass over the target and some features, of which those at ``labelled`` are labels."""

    @abstractmethod
    def head(self) -> Any:
        """The first rows of the features, in memory."""

    def _check_pass(self, checksums: Checksums) -> None:
        if (column := self.checksums.changed(checksums)) is not None:
            name = self.codebook.table.name(column)
            raise ValueError(
                f"The table changed while it was read: column {name!r} or the target differs "
                "between two passes. Save or persist it first."
            )

    def _position_of_target(self, name: str) -> int:
        """Find a target among the columns, and leave the others as ``features``."""
        (target,) = Table(0, self.n_columns, self.names).positions("y", [name])
        self.features = [j for j in range(self.n_columns) if j != target]
        if not self.features:
            raise ValueError(f"The table has no column besides the target {name!r}.")
        return target


def read_lazy(
    lazy: LazyTable,
    y: Any,
    metadata: Metadata,
    *,
    task: Any,
    categorical_features: Any,
    exclude: Any,
) -> Data:
    """As ``read_data``, but the rows stay where they are."""
    _checks.choice("task", task, ("auto", "classification", "regression"))
    if y is None:
        raise ValueError("Selection without a target needs all rows at once; load the table.")
    for name in ("sample_weight", "frequency"):
        if getattr(metadata, name) is not None:
            raise ValueError(f"A lazy table cannot take {name}; load the table, or drop them.")
    lazy.set_target(y)
    first_rows = lazy.head()
    if not len(first_rows):
        raise ValueError("The table has no rows.")
    head = read_table(first_rows, categorical_features, exclude=exclude)
    groups = group_column(metadata.groups, head)
    if groups is None and metadata.groups is not None:
        raise TypeError("With a lazy table, groups is the name or position of a column.")
    excluded = set(head.positions("exclude", exclude))
    labelled = set(head.labelled)
    unsure = [j for j in range(head.n_columns) if _is_open(head, j, j in excluded)]
    census = lazy.census(task, unsure, [k for k, j in enumerate(unsure) if j in labelled])
    table, coded = _settled(head, unsure, census)
    lazy.codebook = Codebook(table, labelled, coded, excluded, *census.classes())
    lazy.checksums = Checksums()
    return Data(table, n_classes=lazy.codebook.n_classes, group_column=groups, parts=lazy)


def _is_open(head: Table, column: int, is_excluded: bool) -> bool:
    """Whether later rows may change how a column is read."""
    if column in head.evidence:
        return not head.evidence[column].is_final()
    values = head.column(column)
    return bool(not is_excluded and np.isnan(values[0]) and np.isnan(values).all())


def _settled(head: Table, unsure: list[int], census: Census) -> tuple[Table, set[int]]:
    """The whole table without its values, and the columns that the gate codes."""
    table = Table(sum(census.lengths), head.n_columns, head.names, kinds=head.kinds)
    table.origins, table.readings, coded = head.origins, head.readings, set(head.levels)
    table.doubts = {j: doubt for j, doubt in head.doubts.items() if j not in unsure}
    found = census.columns or Table(0, 0)
    for k, j in enumerate(unsure):
        if k in found.evidence:
            table.readings[j] = Reading(*found.evidence[k].meaning())
            if table.readings[j].is_ambiguous:
                table.doubts[j] = found.doubts.get(k, "its parts are written in several ways")
        elif k in found.categorical:
            coded.add(j)
        for own, new in ((table.origins, found.origins), (table.kinds, found.kinds)):
            own |= {j: new[k]} if k in new else {}
    for j, reading in table.readings.items():
        (coded.discard if reading.has_values or reading.format == "flag" else coded.add)(j)
    table.categorical = sorted(coded.union(head.labelled))
    return table, coded
