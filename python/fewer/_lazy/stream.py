"""Lazy tables that one process reads in batches."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw

from fewer._input import Data, as_container
from fewer._lazy.census import Census
from fewer._lazy.checksums import Checksums
from fewer._lazy.table import LazyTable

#: The size of a batch, within the next two numbers of rows.
BATCH_CELLS = 1 << 23
_BATCH_ROWS = (2048, 1 << 16)
HEAD_ROWS = 1000


class Stream(LazyTable):
    names: list[Any]

    def __init__(self, native: Any, names: list[Any]) -> None:
        self.native, self.names, self.n_columns = native, names, len(names)
        self._batch_rows = min(
            max(BATCH_CELLS // max(len(names), 1), _BATCH_ROWS[0]), _BATCH_ROWS[1]
        )

    @abstractmethod
    def _batches(self, positions: list[int]) -> Iterator[Any]:
        """Eager frames of these columns, in the order of the rows."""

    def _frames(self, positions: list[int]) -> Iterator[nw.DataFrame[Any]]:
        """Batches of a good size, however small the library's own are."""
        held: list[nw.DataFrame[Any]] = []
        rows = 0
        for batch in self._batches(positions):
            held.append(nw.from_native(batch, eager_only=True))
            rows += len(batch)
            if 4 * rows >= self._batch_rows:
                yield nw.concat(held) if len(held) > 1 else held[0]
                held, rows = [], 0
        if rows:
            yield nw.concat(held)

    def set_target(self, y: Any) -> None:
        if not isinstance(y, str):
            raise TypeError(
                f"With a lazy table, y is the name of a column; got {type(y).__name__}."
            )
        self._target = self._position_of_target(y)

    def _pairs(self, columns: list[int]) -> Iterator[tuple[Any, Any]]:
        """Some features, or None for none, and the target."""
        for frame in self._frames([*(self.features[j] for j in columns), self._target]):
            X = frame[:, : len(columns)].to_native() if columns else None
            yield X, frame[:, len(columns)].to_native()

    def census(self, task: str, columns: list[int], labelled: list[int]) -> Census:
        census, first_row = Census(task), 0
        for X, y in self._pairs(columns):
            census.add(Census.of(X, y, task, labelled, first_row))
            first_row += len(y)
        return census

    def read(self, columns: list[int]) -> Iterator[Data]:
        checksums, whole = Checksums(), self.codebook.table
        for X, y in self._pairs(columns):
            data = self.codebook.encode(X, y, columns)
            checksums.add(self.codebook.checksums(data, columns))
            whole.doubts = data.table.doubts | whole.doubts
            yield data
        self._check_pass(checksums)


class PolarsLazyFrame(Stream):
    def __init__(self, native: Any) -> None:
        if not hasattr(native, "collect_batches"):
            raise TypeError("A LazyFrame needs polars 1.35 or later; upgrade it, or collect() X.")
        super().__init__(native, native.collect_schema().names())

    def select(self, positions: list[int]) -> Any:
        return self.native.select(
            nw.get_native_namespace(nw.from_native(self.native)).nth(positions)
        )

    def head(self) -> Any:
        return self.select(self.features).head(HEAD_ROWS).collect()

    def _batches(self, positions: list[int]) -> Iterator[Any]:
        return iter(self.select(positions).collect_batches())


class DuckDBRelation(Stream):
    def __init__(self, native: Any) -> None:
        if not hasattr(type(native), "to_arrow_reader"):
            raise TypeError("A DuckDB relation needs duckdb 1.5 or later; upgrade it.")
        super().__init__(native, list(native.columns))

    def select(self, positions: list[int]) -> Any:
        if not positions:
            raise ValueError("No column was kept, and a DuckDB relation cannot be empty of them.")
        return self.native.project(", ".join(_quoted(self.names[j]) for j in positions))

    def head(self) -> Any:
        return self.select(self.features).limit(HEAD_ROWS).to_arrow_table()

    def _batches(self, positions: list[int]) -> Iterator[Any]:
        return map(as_container, self.select(positions).to_arrow_reader(self._batch_rows))


class ArrowDataset(Stream):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.schema.names)

    def select(self, positions: list[int]) -> Any:
        """A scanner, since a dataset cannot drop the columns that its filter needs."""
        return self.native.scanner(
            [self.names[j] for j in positions],
            batch_size=self._batch_rows,
            batch_readahead=1,
            fragment_readahead=1,
            fragment_scan_options=self._scan_options(),
        )

    def _scan_options(self) -> Any:
        """Arrow would otherwise buffer whole Parquet files ahead of the batches."""
        from pyarrow import dataset

        is_parquet = isinstance(getattr(self.native, "format", None), dataset.ParquetFileFormat)
        return dataset.ParquetFragmentScanOptions(pre_buffer=False) if is_parquet else None

    def head(self) -> Any:
        return self.select(self.features).head(HEAD_ROWS)

    def _batches(self, positions: list[int]) -> Iterator[Any]:
        return map(as_container, self.select(positions).to_batches())


def _quoted(name: str) -> str:
    """A column's name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'
