"""Any estimator as the objective of a search: batches of fits, shared out through joblib."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Self

from joblib import effective_n_jobs
from sklearn.utils.parallel import delayed

from fewer._folds import Fold
from fewer._job import Job, streaming
from fewer._wrappers.trial import Trial

#: The columns that join, and those that leave.
Move = tuple[list[int], list[int]]
#: A move's number, the move and a fold's number.
Task = tuple[int, Move, int]
#: A move's number, a fold's number and the score.
Score = tuple[int, int, float]

#: A worker gets fits for about this long at a time: enough to outweigh sending them.
_PORTION_SECONDS = 0.2


class Fits:
    """A context manager that holds the workers. The crate calls ``score``."""

    def __init__(self, trial: Trial, folds: list[Fold], n_jobs: int | None, job: Job) -> None:
        self.n_columns = trial.X.shape[1]
        self.n_folds = len(folds)
        self._trial = trial
        self._folds = folds
        self._n_jobs = n_jobs
        self._job = job
        self._stack = ExitStack()
        self._done = 0
        self._portion = 1

    def __enter__(self) -> Self:
        self._workers = effective_n_jobs(self._n_jobs)
        if self._workers > 1:
            self._parallel = self._stack.enter_context(
                streaming(self._n_jobs, "generator_unordered")
            )
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def score(self, parent: list[int], moves: list[Move], folds: list[int]) -> Iterator[Score]:
        """The score of each move on each fold, as they arrive."""
        tasks = [(i, move, fold) for i, move in enumerate(moves) for fold in folds]
        run = self._share if self._workers > 1 else partial(_run, self._trial, self._folds)
        for score in run(parent, tasks):
            yield score
            self._done += 1
            self._job.update("fitting", self._done, None)

    def _share(self, parent: list[int], tasks: list[Task]) -> Iterator[Score]:
        # X is an argument of its own, so that a back end can send it once.
        trial, X = replace(self._trial, X=None), self._trial.X
        work = delayed(_run_portion)
        calls = (work(trial, X, self._folds, parent, portion) for portion in self._portions(tasks))
        for scores, seconds in self._parallel(calls):
            self._portion = max(1, int(len(scores) * _PORTION_SECONDS / max(seconds, 1e-6)))
            yield from scores

    def _portions(self, tasks: list[Task]) -> Iterator[list[Task]]:
        """Portions that shrink towards the end, so that the workers finish together."""
        start = 0
        while start < len(tasks):
            share = (len(tasks) - start) // (2 * self._workers)
            size = max(1, min(self._portion, share), self._portion // 16)
            size = min(size, -(-len(tasks) // self._workers))
            yield tasks[start : start + size]
            start += size


def _run(
    trial: Trial, folds: list[Fold], parent: list[int], tasks: Iterable[Task]
) -> Iterator[Score]:
    last, X = None, None
    for i, (add, remove), fold in tasks:
        if i != last:
            last, X = i, trial.columns(sorted({*parent, *add}.difference(remove)))
        yield i, fold, trial.cross_score(X, folds[fold])


def _run_portion(
    trial: Trial, X: Any, folds: list[Fold], parent: list[int], tasks: list[Task]
) -> tuple[list[Score], float]:
    start = time.perf_counter()
    scores = list(_run(replace(trial, X=X), folds, parent, tasks))
    return scores, time.perf_counter() - start
