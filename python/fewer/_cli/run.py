"""One run of the command: read, select, write."""

import argparse
import json
import math
import tempfile
from collections.abc import Callable
from contextlib import closing
from typing import Any

from fewer._cli.files import InputFiles, replacing


def run(options: argparse.Namespace, method: Callable[..., Any]) -> None:
    with tempfile.TemporaryDirectory() as scratch, closing(InputFiles(options, scratch)) as files:
        _run(options, method, files)


def _run(options: argparse.Namespace, method: Callable[..., Any], files: InputFiles) -> None:
    for path in filter(None, (options.output, options.plot)):
        files.check_destination(path)
    (target,) = files.find("--target", [options.target])
    include, exclude, categorical = (
        files.find(f"--{name}", getattr(options, name), target)
        for name in ("include", "exclude", "categorical")
    )
    table = files.table(categorical, exclude)
    selector = method(
        n_features_to_select=options.k,
        include=include,
        exclude=exclude,
        task=options.task,
        categorical_features=categorical,
    )
    if selector._streams:
        selector.fit(table, target)
    else:
        rows = table.to_arrow_table()
        selector.fit(rows.drop_columns(target), rows[target])
    if options.plot:
        with replacing(options.plot) as path:
            selector.plot().figure.savefig(path)
    if options.output:
        files.write([*selector.get_feature_names_out(), target], options.output)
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
        "selected": [report["feature"][j] for j in selector.selected_],
        "columns": [dict(zip(report, row, strict=True)) for row in rows],
    }
