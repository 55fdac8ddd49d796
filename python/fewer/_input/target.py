"""Says what a target is, classes or numbers, and codes its classes."""

from typing import Any

import numpy as np

from fewer import _checks, _core
from fewer._input import columns, text
from fewer._input.columns import Column
from fewer._input.table import Array

#: Up to this many distinct numbers can be classes without a doubt.
SURELY_CLASSES = 20


def check_length(y: Any, n_rows: int) -> None:
    if len(y) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows but y has {len(y)}."
        )


def check_finite(values: Array, first_row: int | None = 0) -> None:
    if not np.isfinite(values).all():
        row = np.argmin(np.isfinite(values))
        where = f"row {row} of a part" if first_row is None else f"row {first_row + row}"
        problem = "a missing label (NaN)" if np.isnan(values[row]) else "infinity (inf)"
        raise ValueError(f"y contains {problem} in {where}; drop such rows or fill them in.")


def distinct(target: Column) -> tuple[Any, Array]:
    """The values or labels that occur, and each row's place among them."""
    values = target.values
    if values.dtype.kind == "f" or values.min() < 0 or values.max() > len(values):
        found, places = np.unique(values, return_inverse=True)
    else:
        present = np.bincount(values.astype(np.intp, copy=False)) > 0
        found, places = np.flatnonzero(present), (np.cumsum(present) - 1)[values]
    if target.levels is None:
        return found, places
    levels = columns.as_list(target.levels)
    return [levels[code] for code in found.astype(np.intp).tolist()], places


def has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((values != np.floor(values)).any())


def is_plainly_numbers(values: Array, task: str) -> bool:
    """Whether the task is regression, without a look at the distinct values."""
    return task == "regression" or (task == "auto" and has_fractions(values))


def resolve(
    labels: Any, counts: Array, task: str, *, is_text: bool, merge: bool = True
) -> tuple[Array, list[Any] | None]:
    """For distinct values, as an array, or labels, as a list: the code of each and the classes.

    Classes are in scikit-learn's order. For regression it is the number of each, and None.
    """
    if isinstance(labels, list):
        # The number 1 and the text "1" are two labels.
        is_text = is_text and len(set(map(str, labels))) == len(labels)
        numbers = text_numbers(list(map(str, labels)), task) if is_text else None
        if numbers is not None and task != "classification":
            found, places = np.unique(numbers, return_inverse=True)
            codes, classes = resolve(found, np.bincount(places, counts), task, is_text=False)
            return codes[places], classes
        if not is_text and len(labels) > SURELY_CLASSES:
            texts = [
                own.decode("latin-1") if isinstance(own, bytes) else str(own) for own in labels
            ]
            numbers = text_numbers(texts, "classification")
        if task == "regression":
            raise ValueError("y holds text or categories, so task cannot be 'regression'.")
        if numbers is not None:
            _refuse_fractions(numbers)
        return _label_codes(labels, is_text and merge and numbers is None)
    if task == "classification":
        _refuse_fractions(labels)
    elif task == "regression" or has_fractions(labels) or not _are_classes(labels, counts):
        return labels, None
    return np.arange(len(labels)), labels.tolist()


def text_numbers(texts: list[str], task: str) -> Array | None:
    """The values of distinct texts, if they spell numbers or dates."""
    reading = text.Reading.of(texts)
    if reading.is_ambiguous and task != "classification":
        raise ValueError(f"y is ambiguous ({text.ambiguity(texts, reading)}); convert it first.")
    if not reading.has_values:
        is_many = len(texts) > SURELY_CLASSES and task != "classification"
        if is_many and (odd := text.stray_value(texts)) is not None:
            raise ValueError(
                f"y is numbers but for values such as {odd!r}; drop such rows or fill them in, or "
                "pass task='classification'."
            )
        return None
    values, _ = _core.read_texts(texts, reading.format)
    missing = [texts[k] for k in np.flatnonzero(~np.isfinite(values))]
    # Among a few numbers, a word such as "none" may well be a class.
    if len(texts) <= SURELY_CLASSES and missing and all(map(str.isalpha, missing)):
        return None
    if missing:
        raise ValueError(
            f"y is numbers but for a missing label, {missing[0]!r}; drop such rows or fill them in."
        )
    return values


def _refuse_fractions(values: Array) -> None:
    if len(values) > SURELY_CLASSES and has_fractions(values):
        raise ValueError(
            f"y has {len(values):,} distinct continuous values, such as "
            f"{values[np.argmax(values % 1 > 0)]}, which cannot be classes. Pass "
            "task='regression', use a regressor, or cut y into classes."
        )


def _label_codes(labels: list[Any], merge: bool) -> tuple[Array, list[Any]]:
    if merge:
        texts = text.as_texts(labels)
        if doubt := text.doubt(texts, text.Reading()):
            _checks.warn(f"y {doubt}.")
        if marks := [mark for mark in texts if mark.strip() in ("", "?")]:
            _checks.warn(f"y has {marks[0]!r} as a class; if it marks no label, drop those rows.")
        first: dict[Any, Any] = {}
        keys = zip(_core.read_labels(texts), labels, strict=True)
        labels = [own if key is None else first.setdefault(key, own) for key, own in keys]
    try:
        classes = sorted(set(labels))
    except TypeError:
        classes = sorted(set(labels), key=repr)
    code = {label: position for position, label in enumerate(classes)}
    return np.array([code[label] for label in labels]), classes


def _are_classes(values: Array, counts: Array) -> bool:
    """Whether whole numbers are classes. Where that is a guess, it comes with a warning."""
    count = len(values)
    if count <= SURELY_CLASSES:
        return True
    consecutive = values[0] in (0, 1) and values[-1] == values[0] + count - 1
    classes = bool(consecutive and counts.min() > 1)
    guess, other = ("classes", "regression") if classes else ("numbers", "classification")
    _checks.warn(
        f"y has {count} distinct whole values, which were taken as {guess}. Pass task={other!r} "
        "if that is wrong, or the other task to silence this warning."
    )
    return classes
