"""Access to the public data sets, which live outside the project."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest
from scipy.io import arff

DATA = Path(os.environ.get("FEWER_DATA", Path(__file__).parents[2] / "shared" / "data"))


def _path(name):
    if not (DATA / name).exists():
        pytest.skip(f"the public data set {name} is absent; FEWER_DATA names its folder")
    return DATA / name


def _load(name):
    path = _path(name)
    if path.suffix == ".csv":
        frame = pd.read_csv(path)
        return frame.iloc[:, 1:], frame.iloc[:, 0]
    if path.suffix == ".arff":
        frame = pd.DataFrame(arff.loadarff(path)[0]).drop(columns="Instance_name", errors="ignore")
        for column in frame.select_dtypes(exclude="number"):
            text = frame[column].str.decode("utf-8")
            frame[column] = text.mask(text == "?").astype("category")
    else:
        frame = pd.read_csv(path, sep="\t")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@pytest.fixture(scope="session")
def load():
    """A function from a file's name to its features and target."""
    return _load


@pytest.fixture(scope="session")
def expected():
    """Other programs' answers, by file name."""
    return json.loads(_path("expected.json").read_text())


@pytest.fixture(scope="session")
def saved_file():
    """A function from the name of a public file, as its owner saved it, to its path."""
    return lambda name: _path(f"../files/{name}")
