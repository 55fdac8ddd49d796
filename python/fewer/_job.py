"""The threads and the progress bar of one call into the crate."""

import sys
import time
from typing import Any, Self

import joblib
from sklearn.utils.parallel import Parallel

from fewer import _checks

_QUIET_SECONDS = 2.0


class Job:
    """A context manager that the bindings read ``threads`` from and report progress to."""

    def __init__(self, name: str = "", n_jobs: Any = None, progress: Any = False) -> None:
        if n_jobs is not None and (not _checks.is_whole(n_jobs) or n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
        self.threads: int | None = None
        if n_jobs is not None:
            wanted = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
            self.threads = min(int(wanted), sys.maxsize)
        automatic = _checks.is_auto(progress)
        self._shown = _is_watched() if automatic else _checks.flag("progress", progress)
        self._show_at = time.monotonic() + (_QUIET_SECONDS if automatic else 0)
        self._name = name
        self._stage = ""
        self._bar: Any = None

    def update(self, stage: str, done: int, total: int | None) -> None:
        if not self._shown or time.monotonic() < self._show_at:
            return
        if self._bar is None or stage != self._stage:
            from tqdm.auto import tqdm

            self._close()
            self._stage = stage
            self._bar = tqdm(desc=f"{self._name} {stage}", total=total, initial=done, leave=False)
        self._bar.update(done - self._bar.n)

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def __enter__(self) -> Self:
        self.update("starting", 0, None)
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()


def streaming(n_jobs: int | None, return_as: str) -> Parallel:
    """Workers whose results come one by one, unless the back end can only return lists."""
    try:
        return Parallel(n_jobs, batch_size=1, return_as=return_as)
    except ValueError:
        return Parallel(n_jobs, batch_size=1)


def _is_watched() -> bool:
    """Whether output goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
