"""One run of the command: read, select, write."""

import argparse
import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from fewer._cli import output
from fewer._cli.files import Files, ParquetFiles, TextFiles, expand, is_parquet


def run(options: argparse.Namespace, method: Callable[..., Any]) -> None:
    paths = expand(options.files)
    for path in filter(None, (options.output, options.plot)):
        output.check_destination(path, paths)
    if options.output:
        output.check_format(options.output)
    settings: dict[str, Any] = {"autoinstall_known_extensions": False}
    with (
        tempfile.TemporaryDirectory() as scratch,
        duckdb.connect(Path(scratch, "rows.db"), config=settings) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        if is_parquet(paths[0]):
            _run(options, method, ParquetFiles(database, paths))
        else:
            _run(options, method, TextFiles(database, paths, options, scratch))


def _columns(files: Files, option: str, given: list[str]) -> list[str]:
    """Commas separate names, except within a column's own name."""
    parts = ([text] if text in files.rows.columns else text.split(",") for text in given)
    return [files.find(option, name) for names in parts for name in names]


def _run(options: argparse.Namespace, method: Callable[..., Any], files: Files) -> None:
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
    table = files.table(target, categorical, exclude)
    selector = method(
        n_features_to_select=options.k,
        include=include,
        exclude=exclude,
        task="classification" if target in categorical and options.task == "auto" else options.task,
        categorical_features=[name for name in categorical if name != target],
    )
    if selector._streams:
        selector.fit(table, target, groups=groups)
    else:
        rows = table.to_arrow_table()
        selector.fit(rows.drop_columns(target), rows[target], groups=groups)
    if options.plot:
        with output.replacing(options.plot) as path:
            selector.plot().figure.savefig(path)
    if options.output:
        kept = [*selector.get_feature_names_out(), target]
        output.write(files, kept, categorical, options.output)
    print(json.dumps(_summary(selector, target), indent=2) if options.json else selector.report())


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
