"""Dask arrays and frames: tasks that map the crate over the partitions, and merge in a tree."""

import functools
import itertools
import operator
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from fewer import _core
from fewer._input.target import check_length
from fewer._job import Job
from fewer._lazy.census import Census
from fewer._lazy.checksums import Checksums
from fewer._lazy.codebook import Codebook
from fewer._lazy.graphs import mixes_in_a_source, mixes_partitions
from fewer._lazy.stream import HEAD_ROWS
from fewer._lazy.table import LazyTable

#: Answers that one task merges.
_FAN_IN = 32
_UNLIKE = "X and y must be partitioned alike; repartition one of them."
_UNCERTAIN = (
    "X or y comes from a step that combines partitions, such as a merge, a sort or a shuffle, so "
    "it is not certain that their rows match. Pass a DataFrame and the name of its target column, "
    "or call persist() on it before you take X and y."
)


class DaskParts(LazyTable):
    """Runs on whatever scheduler Dask is set to, such as the user's ``Client``."""

    #: The delayed partitions of the target.
    _targets: list[Any]
    #: The place and first row of each partition that has rows.
    _parts: list[tuple[int, int]]
    _shards: list[Any]

    @abstractmethod
    def _partitions(self, positions: list[int]) -> list[Any]:
        """Some columns, as delayed partitions."""

    def _pairs(self, positions: list[int]) -> list[Any]:
        """Some columns and the target, as a delayed pair for each partition."""
        return list(zip(self._partitions(positions), self._targets, strict=True))

    def _set_separate_target(self, y: Any) -> None:
        import dask

        self.features = list(range(self.n_columns))
        if not dask.is_dask_collection(y):
            lengths = _compute([_task(len, part) for part in self._partitions([0])])
            check_length(y, sum(lengths))
            rows = getattr(y, "iloc", y)
            bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
            self._targets = [dask.delayed(rows[a:b], traverse=False) for a, b in bounds]
            return
        self._targets = list(np.ravel(np.array(_delayed(y), object)))
        if len(self._targets) != len(self._partitions([0])):
            raise ValueError(_UNLIKE)

    def census(self, task: str, columns: list[int], labelled: list[int]) -> Census:
        pairs = [(None, y) for y in self._targets]
        if columns:
            pairs = self._pairs([self.features[j] for j in columns])
        census = _reduce(_add, [_task(_census, pair, task, labelled) for pair in pairs])
        starts = itertools.accumulate(census.lengths[:-1], initial=0)
        self._parts = [(k, start) for k, start in enumerate(starts) if census.lengths[k]]
        return census

    def head(self) -> Any:
        """That of the first partition that has rows. They are tried in ever larger bunches."""
        parts, start = self._partitions(self.features), 0
        while True:
            heads = _compute([_task(_head, part) for part in parts[start : 4 * start + 1]])
            start = 4 * start + 1
            if any(map(len, heads)) or start >= len(parts):
                return next(filter(len, heads), heads[0])

    def _map(self, work: Callable[..., Any], request: bytes, columns: list[int]) -> list[Any]:
        import dask

        pairs = self._pairs([self.features[j] for j in columns] or self.features[:1])
        shared = dask.delayed(_Shared(self.codebook, request, columns), traverse=False)
        return [_task(work, shared, pairs[k], first) for k, first in self._parts]

    def ask(self, request: bytes, columns: list[int]) -> bytes:
        answer, checksums = _reduce(_merge, self._map(_answer, request, columns))
        self._check_pass(checksums)
        return answer

    def bin(self, request: bytes, columns: list[int]) -> None:
        """The shards keep their lineage, so the scheduler makes a lost worker's anew."""
        import dask

        self._shards = []
        self._shards = list(dask.persist(*self._map(_bin, request, columns)))
        sums = [_task(operator.itemgetter(1), shard) for shard in self._shards]
        self._check_pass(_reduce(_sum, sums))

    def count(self, request: bytes) -> bytes:
        return _reduce(_merge, [_task(_count, shard, request) for shard in self._shards])[0]


class DaskFrame(DaskParts):
    names: list[Any]
    #: The target, if it is a Dask series.
    _series: Any = None
    #: The pairs with all columns, if the partitions may depend on which columns are read.
    _whole: list[Any] | None = None

    def __init__(self, native: Any) -> None:
        self.native, self.names, self.n_columns = native, list(native.columns), len(native.columns)

    def select(self, positions: list[int]) -> Any:
        return self.native[list(self.native.columns[positions])]

    def _partitions(self, positions: list[int]) -> list[Any]:
        if self._whole is None:
            return _delayed(self.select(positions))
        return [_task(operator.itemgetter(0), pair) for pair in self._pairs(positions)]

    def _pairs(self, positions: list[int]) -> list[Any]:
        if self._whole is not None:
            return [_task(functools.partial(_narrow, positions), pair) for pair in self._whole]
        if self._series is None:
            return super()._pairs(positions)
        return self._paired(self.select(positions))

    def _paired(self, X: Any) -> list[Any]:
        """In one graph, since each run of a shuffle or a merge orders the rows in its own way."""
        as_given = {"enforce_metadata": False, "align_dataframes": False}
        return _delayed(X.map_partitions(_pair, self._series, meta=X, **as_given))

    def set_target(self, y: Any) -> None:
        self._series = self._whole = None
        parts = _delayed(self.native)
        is_mixed = mixes_partitions(parts[0].dask) or len(parts) != len(self._partitions([0]))
        if isinstance(y, str):
            y = self.native[self.names[self._position_of_target(y)]]
        elif hasattr(y, "map_partitions"):
            self.features = list(range(self.n_columns))
            if y.npartitions != self.native.npartitions:
                raise ValueError(_UNLIKE)
        elif is_mixed or (hasattr(y, "rechunk") and mixes_in_a_source(y)):
            raise ValueError(_UNCERTAIN)
        else:
            return self._set_separate_target(y)
        self._series, self._targets = y, _delayed(y)
        if is_mixed:
            self._whole = self._paired(self.native)
            self._targets = [_task(operator.itemgetter(1), pair) for pair in self._whole]


class DaskArray(DaskParts):
    def __init__(self, native: Any) -> None:
        if native.ndim != 2:
            raise ValueError(f"Expected a 2D table, got {native.ndim} dimension(s) instead.")
        self.native, self.names, self.n_columns = native, None, native.shape[1]

    def select(self, positions: list[int]) -> Any:
        return (
            self.native if positions == list(range(self.n_columns)) else self.native[:, positions]
        )

    def _partitions(self, positions: list[int]) -> list[Any]:
        return list(self.select(positions).rechunk({1: -1}).to_delayed().ravel())

    def set_target(self, y: Any) -> None:
        if isinstance(y, str):
            raise TypeError(f"An array has no column names, so y cannot be {y!r}.")
        if hasattr(y, "rechunk") and not np.isnan(y.shape[0] + self.native.shape[0]):
            check_length(y, self.native.shape[0])
            y = y.rechunk({0: self.native.chunks[0]})
        if any(mixes_in_a_source(one) for one in (self.native, y) if hasattr(one, "rechunk")):
            raise ValueError(_UNCERTAIN)
        self._set_separate_target(y)


class _Shared:
    """What every partition's task needs, sent once."""

    def __init__(self, codebook: Codebook, request: bytes, columns: list[int]) -> None:
        self.codebook, self.request, self.columns = codebook, request, columns


def _delayed(collection: Any) -> Any:
    import dask

    # Tuning merges small files by how many columns are read, which would part the rows
    # differently in each pass.
    with dask.config.set({"optimization.tune.active": False}):
        return collection.to_delayed()


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    import dask

    return dask.delayed(function, pure=False)(*arguments)


def _compute(tasks: list[Any]) -> Any:
    import dask

    return dask.compute(*tasks)


def _reduce(merge: Callable[..., Any], tasks: list[Any]) -> Any:
    while len(tasks) > 1:
        tasks = [_task(merge, *tasks[k : k + _FAN_IN]) for k in range(0, len(tasks), _FAN_IN)]
    return tasks[0].compute()


def _add(*censuses: Census) -> Census:
    return functools.reduce(Census.add, censuses, Census("auto"))


def _head(part: Any) -> Any:
    return getattr(part, "iloc", part)[:HEAD_ROWS].copy()


def _pair(X: Any, y: Any) -> tuple[Any, Any]:
    return X, y


def _narrow(positions: list[int], pair: tuple[Any, Any]) -> tuple[Any, Any]:
    return pair[0].iloc[:, positions], pair[1]


def _census(pair: tuple[Any, Any], task: str, labelled: list[int]) -> Census:
    return Census.of(*pair, task, labelled)


def _answer(shared: _Shared, pair: tuple[Any, Any], first_row: int) -> tuple[bytes, Checksums]:
    data = shared.codebook.encode(*pair, shared.columns)
    answer = _core.answer(shared.request, data, first_row, Job(n_jobs=1))
    return answer, shared.codebook.checksums(data, shared.columns)


def _bin(shared: _Shared, pair: tuple[Any, Any], first_row: int) -> tuple[_core.Shard, Checksums]:
    data = shared.codebook.encode(*pair, shared.columns)
    return _core.Shard.of(shared.request, data, Job(n_jobs=1)), shared.codebook.checksums(
        data, shared.columns
    )


def _count(binned: tuple[_core.Shard, Checksums], request: bytes) -> tuple[bytes, Checksums]:
    return binned[0].count(request, Job(n_jobs=1)), Checksums()


def _sum(*checksums: Checksums) -> Checksums:
    return functools.reduce(Checksums.add, checksums, Checksums())


def _merge(*parts: tuple[bytes, Checksums]) -> tuple[bytes, Checksums]:
    answers, checksums = zip(*parts, strict=True)
    return _core.merge(answers), _sum(*checksums)
