"""The ``fewer`` command."""

import argparse
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import fewer
from fewer import _core
from fewer._report import printable

_METHODS: dict[str, Callable[..., Any]] = {
    "auto": fewer.AutoSelector,
    "mrmr": fewer.MRMR,
    **{name.lower(): partial(fewer.MRMR, method=name) for name in ("MID", "MIQ", "FCD", "FCQ")},
    "cmim": fewer.CMIM,
    **{name.lower(): partial(fewer.JMI, method=name) for name in ("JMI", "JMIM", "DISR")},
    "fcbf": fewer.FCBF,
    "cfs": fewer.CFS,
    "relieff": fewer.ReliefF,
    "multisurf": fewer.MultiSURF,
    "rfe": fewer.RFE,
    "embedded": fewer.Embedded,
    "ranker": fewer.Ranker,
    **{name: partial(fewer.Ranker, name) for name in _core.CRITERIA if name != "euclidean"},
}

#: The library's messages name its parameters; these are the options that stand for them.
_OPTIONS = {
    r"task='(\w+)'": r"--task \1",
    r"\b(include|exclude)=|^(include)(?= holds)": r"--\1\2",
    r'method="MID"': "--method mid",
    r"\bn_features_to_select": "-k",
    r"In a Pipeline, min_features_to_select=1": "-k 1",
    r"report\(\)": "The report",
    r"^y ": "The target ",
    r"drop such rows or fill them in": "name it in --na to leave such rows out",
    r"Convert them first": "Pass --date-format, such as %d/%m/%Y, or --thousands or --decimal",
    r"categorical_features=": "--categorical",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fewer: error: {_one_line(message)} (see fewer --help)\n")


def _size(text: str) -> int | float | str:
    try:
        return text if text == "auto" else int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a count, a fraction or auto") from None


def _delimiter(text: str) -> str:
    if len(text := text.replace(r"\t", "\t")) != 1 or not text.isascii():
        raise argparse.ArgumentTypeError(f"{text!r} is not one ASCII character")
    return text


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="fewer", description="Pick the columns of a table that are worth keeping."
    )
    add = parser.add_argument
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COLUMN"}
    add("files", nargs="+", metavar="FILE", help="CSV, TSV or Parquet files, a glob or a folder")
    add("--target", "-t", required=True, metavar="COLUMN", help="the column to predict")
    add(
        "--method",
        "-m",
        default="auto",
        type=str.lower,
        choices=_METHODS,
        metavar="NAME",
        help=f"one of {', '.join(_METHODS)}",
    )
    add("-k", default="auto", type=_size, metavar="SIZE", help="a count, a fraction or auto")
    add("--include", **names, help="columns to keep regardless")
    add("--exclude", **names, help="columns never to keep")
    add("--groups", metavar="COLUMN", help="the column that says which rows belong together")
    add("--task", default="auto", choices=["auto", "classification", "regression"])
    add("--json", action="store_true", help="print the report as JSON")
    add("--plot", type=Path, metavar="FILE", help="save a picture of the scores")
    add("--output", "-o", type=Path, metavar="FILE", help="save the kept columns and the target")
    add("--version", action="version", version=f"fewer {fewer.__version__}")
    add = parser.add_argument_group("reading").add_argument
    add("--categorical", **names, help="columns whose values are labels, whatever they look like")
    add(
        "--delimiter",
        metavar="CHAR",
        help="what separates fields (default: detected)",
        type=_delimiter,
    )
    add(
        "--decimal", choices=[".", ","], metavar="CHAR", help="the decimal mark (default: detected)"
    )
    add("--thousands", metavar="CHAR", help="the mark that groups digits")
    texts: dict[str, Any] = {**names, "metavar": "TEXT"}
    add("--na", **texts, help="more spellings of a gap")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--skip", type=int, metavar="N", help="lines above the header (default: detected)")
    add("--no-header", action="store_true", help="call the columns column0, column1 and so on")
    add("--encoding", help="if it is not UTF-8, UTF-16 or Windows-1252")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        import pyarrow

        from fewer._cli.run import run
    except ImportError as error:
        return _fail(f"the command needs {error.name}, which the 'cli' extra installs.")
    # An exception unwinds, so that a file that is half written goes.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda message, *_: _say("warning", str(message))
            run(options, _METHODS[options.method])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)
    except BrokenPipeError:
        # Python would report the pipe again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except UnicodeError as error:
        return _fail(f"{error}; pass the file's --encoding.")
    except (ValueError, TypeError, OSError, MemoryError, ImportError, LookupError) as error:
        return _fail(str(error))
    except pyarrow.ArrowException as error:
        return _fail(str(error))
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _one_line(message: str) -> str:
    return printable(" ".join(message.split()))


def _say(kind: str, message: str) -> None:
    for parameter, option in _OPTIONS.items():
        message = re.sub(parameter, option, message)
    print(f"fewer: {kind}: {_one_line(message)}", file=sys.stderr)


def _fail(message: str, status: int = 1) -> int:
    _say("error", message)
    return status
