"""Selectors that a release pickled open in every later one."""

import pickle
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parent / "stored").glob("*.pickle"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", RELEASES, ids=lambda path: path.stem)
def test_stored_selectors_give_what_they_gave(path):
    X, fitted = pickle.loads(path.read_bytes())
    assert fitted
    for estimator, transformed, reasons in fitted:
        assert estimator.transform(X).tolist() == transformed
        if reasons is not None:
            assert estimator.report().to_dict()["reason"] == reasons
