"""One run of the command: read, select, write."""

import argparse
import json
import math
import os
from collections.abc import Callable
from typing import Any

from fewer import _checks
from fewer._cli import output
from fewer._cli.files import Files
from fewer._cli.table import LabelledRows

#: Text files of up to this many bytes are parsed once and held in memory, and others streamed.
_LOADED = 1 << 30


def _columns(files: Files, option: str, given: list[str]) -> list[str]:
    """Commas separate names, except within a column's own name."""
    parts = ([text] if text in files.names else text.split(",") for text in given)
    return [files.find(option, name) for names in parts for name in names]


def run(options: argparse.Namespace, method: Callable[..., Any]) -> None:
    files = Files(options)
    for path in filter(None, (options.output, options.plot)):
        output.check_destination(path, files.paths)
    if options.output:
        output.check_format(options.output)
    target = files.find("--target", options.target)
    include, exclude, categorical = (
        _columns(files, f"--{name}", getattr(options, name))
        for name in ("include", "exclude", "categorical")
    )
    if target in include + exclude:
        raise ValueError(f"--include and --exclude cannot name the target, {target!r}.")
    groups = options.groups and files.find("--groups", options.groups)
    if groups == target:
        raise ValueError(f"--groups cannot name the target, {target!r}.")
    selector = method(
        n_features_to_select=options.k,
        include=include,
        exclude=exclude,
        task="classification" if target in categorical and options.task == "auto" else options.task,
        categorical_features=[name for name in categorical if name != target],
    )
    table = LabelledRows(files, target, categorical, options)
    if selector._streams and not (files.is_text and _plain_size(files.paths) <= _LOADED):
        selector.fit(table, target, groups=groups)
    else:
        rows = table.load()
        selector.fit(rows.drop_columns(target), rows[target], groups=groups)
    if table.left_out:
        marks = ", ".join(map(repr, sorted(table.marks)))
        mend = f" If {marks} is a class, name the target in --categorical." * bool(marks)
        _checks.warn(f"{table.left_out:,} row(s) without a label were left out.{mend}")
    if options.plot:
        with output.replacing(options.plot) as path:
            selector.plot().figure.savefig(path)
    if options.output:
        kept = [*selector.get_feature_names_out(), target]
        report = selector.report().to_dict()
        kinds = zip(report["feature"], report["read_as"], strict=True)
        numbers = {name for name, kind in kinds if kind == "numbers"}
        output.write(files, kept, numbers, categorical, options)
    print(json.dumps(_summary(selector, target), indent=2) if options.json else selector.report())


def _plain_size(paths: list[str]) -> int:
    """About how many bytes the files hold once they are unpacked."""
    packed = (".gz", ".zst", ".bz2", ".lz4")
    return sum(os.path.getsize(path) * (8 if path.endswith(packed) else 1) for path in paths)


def _summary(selector: Any, target: str) -> dict[str, Any]:
    report = selector.report().to_dict()
    # JSON has no infinity.
    scores = [score if score is None or math.isfinite(score) else None for score in report["score"]]
    rows = zip(*(report | {"score": scores}).values(), strict=True)
    return {
        "method": type(selector).__name__,
        "target": target,
        "task": selector.task_,
        "assumed": getattr(selector, "assumed_", None),
        "stop_reason": selector.stop_reason_,
        "selected": [report["feature"][j] for j in selector.selected_],
        "columns": [dict(zip(report, row, strict=True)) for row in rows],
    }
