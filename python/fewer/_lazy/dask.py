"""Dask arrays and frames: tasks that map the crate over the partitions, and merge in a tree."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from fewer import _core
from fewer._input.data import check_length
from fewer._job import Job
from fewer._lazy.codebook import Census, Codebook
from fewer._lazy.stream import HEAD_ROWS
from fewer._lazy.table import LazyTable

#: Answers that one task merges.
_FAN_IN = 32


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
            raise ValueError("X and y must be partitioned alike; repartition one of them.")

    def _refuse_shuffled(self) -> None:
        """For a target that is computed apart from the rows."""
        from dask.utils import key_split

        tasks = set(map(key_split, self._partitions([0])[0].dask))
        if any("barrier" in task for task in tasks) and "rechunk-transfer" not in tasks:
            raise ValueError(
                "X comes from a shuffle, merge or sort, which orders its rows anew in each run, so "
                "a separate y cannot be matched to them. Pass a DataFrame and the name of its "
                "target column, or call persist() on it before you take X and y."
            )

    def census(self, task: str) -> Census:
        census = _reduce(_add, [_task(Census.of, y, task) for y in self._targets])
        starts = itertools.accumulate(census.lengths[:-1], initial=0)
        self._parts = [(k, start) for k, start in enumerate(starts) if census.lengths[k]]
        return census

    def head(self) -> Any:
        return _task(_head, self._partitions(self.features)[self._parts[0][0]]).compute()

    def _map(self, work: Callable[..., Any], request: bytes, columns: list[int]) -> list[Any]:
        import dask

        pairs = self._pairs([self.features[j] for j in columns] or self.features[:1])
        shared = dask.delayed(_Shared(self.codebook, request, columns), traverse=False)
        return [_task(work, shared, pairs[k], first) for k, first in self._parts]

    def ask(self, request: bytes, columns: list[int]) -> bytes:
        return _reduce(_merge, self._map(_answer, request, columns))

    def bin(self, request: bytes, columns: list[int]) -> None:
        """The shards keep their lineage, so the scheduler makes a lost worker's anew."""
        import dask

        self._shards = []
        self._shards = list(dask.persist(*self._map(_bin, request, columns)))

    def count(self, request: bytes) -> bytes:
        return _reduce(_merge, [_task(_count, shard, request) for shard in self._shards])


class DaskFrame(DaskParts):
    names: list[Any]
    #: The target, if it is a Dask series.
    _series: Any = None

    def __init__(self, native: Any) -> None:
        self.native, self.names, self.n_columns = native, list(native.columns), len(native.columns)

    def select(self, positions: list[int]) -> Any:
        return self.native[list(self.native.columns[positions])]

    def _partitions(self, positions: list[int]) -> list[Any]:
        return _delayed(self.select(positions))

    def _pairs(self, positions: list[int]) -> list[Any]:
        """In one graph, since each run of a shuffle or a merge orders the rows in its own way."""
        if self._series is None:
            return super()._pairs(positions)
        X = self.select(positions)
        as_given = {"enforce_metadata": False, "align_dataframes": False}
        return _delayed(X.map_partitions(_pair, self._series, meta=X, **as_given))

    def set_target(self, y: Any) -> None:
        if isinstance(y, str):
            self._series = self.native[self.names[self._position_of_target(y)]]
            self._targets = _delayed(self._series)
        else:
            self._set_separate_target(y)
            if hasattr(y, "map_partitions"):
                self._series = y
            else:
                self._refuse_shuffled()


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
        self._refuse_shuffled()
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


def _answer(shared: _Shared, pair: tuple[Any, Any], first_row: int) -> bytes:
    data = shared.codebook.encode(*pair, shared.columns)
    return _core.answer(shared.request, data, first_row, Job(n_jobs=1))


def _bin(shared: _Shared, pair: tuple[Any, Any], first_row: int) -> _core.Shard:
    data = shared.codebook.encode(*pair, shared.columns)
    return _core.Shard.of(shared.request, data, Job(n_jobs=1))


def _count(shard: _core.Shard, request: bytes) -> bytes:
    return shard.count(request, Job(n_jobs=1))


def _merge(*answers: bytes) -> bytes:
    return _core.merge(answers)
