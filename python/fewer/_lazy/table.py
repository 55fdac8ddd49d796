"""The input gate for a lazy table: a look at its first rows and a pass over its target."""

from abc import ABC, abstractmethod
from typing import Any

from fewer import _checks
from fewer._input import Data, Metadata, Table, read_table
from fewer._input.metadata import group_column
from fewer._lazy.codebook import Census, Codebook


class LazyTable(ABC):
    """A table that can be read in parts. It is also what the bindings read those parts from."""

    native: Any
    names: list[Any] | None
    n_columns: int
    #: The positions of the columns other than the target.
    features: list[int]
    codebook: Codebook

    @abstractmethod
    def select(self, positions: list[int]) -> Any:
        """Some columns, still lazy."""

    @abstractmethod
    def set_target(self, y: Any) -> None:
        """Take the target, and set ``features``."""

    @abstractmethod
    def census(self, task: str) -> Census: ...

    @abstractmethod
    def head(self) -> Any:
        """The first rows of the features, in memory."""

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
    census = lazy.census(task)
    if not any(census.lengths):
        raise ValueError("The table has no rows.")
    head = read_table(lazy.head(), categorical_features, exclude=exclude)
    table = Table(sum(census.lengths), head.n_columns, head.names)
    table.categorical, table.origins = head.categorical, head.origins
    groups = group_column(metadata.groups, table)
    if groups is None and metadata.groups is not None:
        raise TypeError("With a lazy table, groups is the name or position of a column.")
    excluded = set(table.positions("exclude", exclude))
    lazy.codebook = Codebook(table, set(head.levels), excluded, census.classes())
    return Data(table, n_classes=len(lazy.codebook.classes), group_column=groups, parts=lazy)
