"""Checks of parameters, whose errors name the parameter, its value and what it may be."""

import difflib
import math
import sys
import warnings
from collections.abc import Collection, Iterable
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def whole(name: str, value: Any, low: int, high: int = sys.maxsize) -> int:
    if not is_whole(value) or not low <= value <= high:
        bounds = f"from {low} to {high}" if high < sys.maxsize else f"of at least {low}"
        raise ValueError(f"{name} must be a whole number {bounds}; got {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        raise ValueError(f"{name} must be a finite number from {low} to {high}; got {value!r}.")
    return float(value)


def size(value: Any, available: int) -> int | None:
    """``n_features_to_select`` as a count, or None for "auto". A fraction is rounded down."""
    if is_auto(value):
        return None
    if is_whole(value) and value >= 1:
        return min(int(value), sys.maxsize)
    if isinstance(value, float | np.floating) and 0 < value <= 1:
        return max(1, int(Decimal(str(value)) * available))
    raise ValueError(
        "n_features_to_select must be a count of at least 1, a fraction in (0, 1] or 'auto'; "
        f"got {value!r}."
    )


def n_bins(value: Any) -> int | None:
    """``n_bins`` as a count, or None for "auto"."""
    return None if is_auto(value) else whole("n_bins (unless 'auto')", value, 2, 65536)


def sample(n_samples: Any, random_state: Any) -> tuple[int | None, int]:
    """``n_samples`` as a count or None, and a seed, which is fixed unless one is given."""
    size = None if n_samples is None else whole("n_samples (unless None)", n_samples, 1)
    seed = 0 if random_state is None else check_random_state(random_state).randint(2**31 - 1)
    return size, int(seed)


def did_you_mean(name: str, known: Iterable[Any]) -> str:
    """A sentence that suggests the nearest known name, or nothing."""
    spellings = {str(other).casefold(): other for other in known}
    nearest = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the first caller outside this package."""
    package = str(Path(__file__).parent)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
