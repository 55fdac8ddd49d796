"""Every selector and function on every kind of input, at a small, a usual and a tenfold size.

    python benches/sweep.py [NAME ...]

The first figure of a row is milliseconds on a C-ordered float64 array; the others are multiples of
it. "text" turns a tenth of the columns into labels and makes 5% of the values gaps, and "sparse"
keeps 2% of the values. A dash marks input that the method refuses.
"""

import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import fewer
from harness import header, make_data, row, seconds

COLUMNS, PICKS = 100, 10
LINEAR, QUADRATIC = (500, 10_000, 100_000), (100, 500, 5_000)


def selector(kind, *first, **params):
    def fit(X, y, size=PICKS, **weights):
        if kind is fewer.RFE and not first:
            params.update(step=0.2)
        kind(*first, n_features_to_select=size, **params).fit(X, y, **weights)

    return fit


def function(call):
    def fit(X, y, size=None, **weights):
        if size is not None:
            raise TypeError("it has no size")
        call(X, y, **weights)

    return fit


METHODS = {
    "AutoSelector": (selector(fewer.AutoSelector), LINEAR),
    "MRMR": (selector(fewer.MRMR), LINEAR),
    "FCQ": (selector(fewer.MRMR, method="FCQ"), LINEAR),
    "CMIM": (selector(fewer.CMIM), LINEAR),
    "JMI": (selector(fewer.JMI), LINEAR),
    "FCBF": (selector(fewer.FCBF), LINEAR),
    "CFS": (selector(fewer.CFS), LINEAR),
    "information_gain": (selector(fewer.Ranker, "information_gain"), LINEAR),
    "chi2": (selector(fewer.Ranker, "chi2"), LINEAR),
    "f_test": (selector(fewer.Ranker, "f_test"), LINEAR),
    "euclidean": (selector(fewer.Ranker, "euclidean"), LINEAR),
    "knn_mutual_info": (selector(fewer.Ranker, "knn_mutual_info"), QUADRATIC),
    "Discretizer": (function(lambda X, y, **w: fewer.Discretizer().fit_transform(X, **w)), LINEAR),
    "pairwise": (function(lambda X, y, **w: fewer.info.pairwise(X, n_bins=8, **w)), LINEAR),
    "ReliefF": (selector(fewer.ReliefF), QUADRATIC),
    "MultiSURF": (selector(fewer.MultiSURF), QUADRATIC),
    "LaplacianScore": (selector(fewer.LaplacianScore), QUADRATIC),
    "EntropyRank": (selector(fewer.EntropyRank), (50, 150, 1500)),
    "PrincipalFeatures": (selector(fewer.PrincipalFeatures), LINEAR),
    "SFS": (selector(fewer.SFS, RidgeClassifier()), QUADRATIC),
    "SBE": (selector(fewer.SBE, GaussianNB()), QUADRATIC),
    "SubsetSearch": (selector(fewer.SubsetSearch, measure="consistency"), QUADRATIC),
    "RFE": (selector(fewer.RFE), QUADRATIC),
    "Embedded": (selector(fewer.Embedded), (100, 200, 2_000)),
}


def inputs(n_rows):
    """For each kind, the table, the target and further arguments."""
    X, y = make_data(n_rows, COLUMNS, seed=n_rows)
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(X.shape) < 0.05, np.nan, X)
    text = pd.DataFrame(gappy).add_prefix("x")
    for name in text.columns[::10]:
        text[name] = text[name].round().map("level {}".format, na_action="ignore")
    return {
        "C (ms)": (X, y, {}),
        "Fortran": (np.asfortranarray(X), y, {}),
        "float32": (X.astype(np.float32), y, {}),
        "int8": (np.round(X * 8).astype(np.int8), y, {}),
        "pandas": (pd.DataFrame(X).add_prefix("x"), y, {}),
        "polars": (pl.DataFrame(X), y, {}),
        "pandas text": (text, y, {}),
        "polars text": (pl.from_pandas(text), y, {}),
        "sparse": (sparse.csr_array(np.where(X > 2.05, X, 0)), y, {}),
        "weights": (X, y, {"sample_weight": rng.random(n_rows) + 0.5}),
        "100 classes": (X, make_classes(X, y, min(100, n_rows // 10)), {}),
        "regression": (X, y + X[:, 0], {}),
        '"auto"': (X, y, {"size": "auto"}),
    }


def make_classes(X, y, count):
    return (np.argsort(np.argsort(y + X[:, 0])) * count // len(y)).astype(str)


def time_of(fit, X, y, arguments):
    try:
        return seconds(lambda: fit(X, y, **arguments), repeats=5, patience=0.15)
    except (TypeError, ValueError):
        return None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or METHODS
    tables = {n_rows: inputs(n_rows) for n_rows in {n for name in names for n in METHODS[name][1]}}
    header("Method", "Rows", *next(iter(tables.values())))
    for name in names:
        fit, sizes = METHODS[name]
        for n_rows in sizes:
            kinds = tables[n_rows]
            if name in ("SFS", "SBE"):
                # Other input runs the estimator itself, at scikit-learn's speed.
                native = ("text", "sparse", "weights", "regression")
                kinds = {k: None if k.endswith(native) else v for k, v in kinds.items()}
            plain, *others = (kind and time_of(fit, *kind) for kind in kinds.values())
            ratios = ("-" if time is None else f"{time / plain:.1f}" for time in others)
            row(name, f"{n_rows:,}", 1000 * plain, *ratios)
