"""What the parts of a table must agree on, so that each can become numbers on its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewer import _core
from fewer._input import Data, Table, read_table, target, text
from fewer._input.columns import Column, as_list, by_level
from fewer._input.read import read_vector
from fewer._input.table import Array
from fewer._lazy.checksums import Checksums


@dataclass
class Codebook:
    """Turns any part of the table into :class:`Data`."""

    #: The whole table's names, categories and origins, without its rows.
    table: Table
    #: The columns that the user called categories.
    labelled: set[int]
    #: The categories that the gate gives codes of its own, which differ from part to part.
    coded: set[int]
    #: These may hold anything.
    excluded: set[int]
    classes: dict[Any, int]
    #: How to read a target that is numbers held as text.
    target_reading: text.Reading | None

    def encode(self, X: Any, y: Any, columns: list[int]) -> Data:
        """``X`` holds only ``columns``. The others read as gaps, at no cost."""
        n_rows, whole = len(y), self.table
        part = self._read(X, columns) if columns else Table(n_rows, 0)
        target.check_length(y, part.n_rows)
        table = Table(n_rows, whole.n_columns, whole.names, part.blocks, None, whole.categorical)
        if part.levels or self.coded or columns != list(range(whole.n_columns)):
            table.blocks = [np.broadcast_to(np.nan, (n_rows, 1))] * whole.n_columns
            for k, j in enumerate(columns):
                table.blocks[j] = self._values(part, k, j)[:, np.newaxis]
        table.doubts = {columns[k]: doubt for k, doubt in part.doubts.items()}
        return self._with_target(table, read_vector("y", y, origin=0))

    def _with_target(self, table: Table, y: Column) -> Data:
        if self.target_reading is not None:
            y = text.interpret(y, text.spellings(y), self.target_reading, 0)
        target.check_finite(y.values, None)
        if not self.classes:
            return Data(table, numbers=np.array(y.values, np.float64))
        labels, places = target.distinct(y)
        labels = labels if isinstance(labels, list) else labels.tolist()
        if unknown := [label for label in labels if label not in self.classes]:
            raise ValueError(f"The table changed while it was read: class {unknown[0]!r} is new.")
        lookup = np.array([self.classes[label] for label in labels], np.uint32)
        return Data(table, lookup[places], self.n_classes)

    def checksums(self, data: Data, columns: list[int]) -> Checksums:
        return Checksums.of(data, [j for j in columns if j not in self.excluded])

    @property
    def n_classes(self) -> int:
        return max(self.classes.values(), default=-1) + 1

    def _read(self, X: Any, columns: list[int]) -> Table:
        def among(values: dict[int, Any]) -> dict[int, Any]:
            return {k: values[j] for k, j in enumerate(columns) if j in values}

        origins, readings = among(self.table.origins), among(self.table.readings)
        return read_table(
            X,
            [k for k, j in enumerate(columns) if j in self.labelled],
            exclude=[k for k, j in enumerate(columns) if j in self.excluded],
            like=Table(0, len(columns), origins=origins, readings=readings),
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
            labels = as_list(part.levels[k])
        else:
            distinct, values = np.unique(values, return_inverse=True)
            labels = distinct[~np.isnan(distinct)].tolist()
        return by_level(Column(values), _core.hash_labels(list(map(str, labels))), np.nan)
