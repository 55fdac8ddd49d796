"""A hash of a job that is the same in the next process, for checkpoints."""

import functools
import hashlib
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from fewer._input.containers import is_frame

_PLAIN = (str, bytes, int, float, complex, np.generic, np.dtype, type(None))
_DEEPEST = 12


def started_by_0_1(path: str, job: Any) -> str | None:
    """The job's hash in 0.1.0, which covered the code of functions, if that heads the file."""
    earlier = fingerprint(job, with_code=True)
    with suppress(OSError), open(path, "rb") as file:
        return earlier if earlier.encode() in file.readline(100) else None
    return None


def fingerprint(parts: Any, with_code: bool = False) -> str:
    """Hash data and estimators by their contents, and functions by their names.

    Pickles would not do: lambdas have none, and equal objects can have different ones.
    """
    digest = hashlib.sha256()
    for piece in _pieces(parts, 0, with_code):
        digest.update(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def _pieces(value: Any, depth: int, with_code: bool) -> Iterator[Any]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield f"{value.dtype} {value.shape}"
        rows = np.atleast_1d(value)
        step = max(1, 2**20 * len(rows) // max(1, rows.size))
        yield from (rows[start : start + step].tobytes() for start in range(0, len(rows), step))
    elif isinstance(value, types.FunctionType) and not with_code:
        yield value.__qualname__
    else:
        yield getattr(value, "__qualname__", type(value).__qualname__)
        for part in _contents(value) if depth < _DEEPEST else ():
            yield from _pieces(part, depth + 1, with_code)


def _contents(value: Any) -> Any:
    """What an object is made of, in a fixed order."""
    if isinstance(value, type | types.ModuleType):
        return [value.__name__]
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if sparse.issparse(value):
        matrix = value.tocsr()
        return matrix.shape, matrix.indptr, matrix.indices, matrix.data
    if is_frame(value):
        frame = nw.from_native(value, eager_only=True)
        return [(s.name, str(s.dtype), s.to_numpy()) for s in frame.iter_columns()]
    if isinstance(value, np.ndarray):
        return value.shape, repr(value.tolist())
    if hasattr(value, "__array__"):
        return [np.asarray(value)]
    if isinstance(value, np.random.RandomState):
        return value.get_state()
    if hasattr(value, "get_params"):
        return [value.get_params(deep=False)]
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, types.FunctionType):
        # Lists and dicts in a closure are mostly logs and counters, which differ from run to run.
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        settings = [cell for cell in cells if not isinstance(cell, list | dict | set)]
        return value.__code__, value.__defaults__, value.__kwdefaults__, settings
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    return [vars(value)] if hasattr(value, "__dict__") else [repr(value).split(" at 0x")[0]]
