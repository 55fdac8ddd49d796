"""Native cross-validated models and SVM-RFE beside scikit-learn, mlxtend and fastcan.

Parts: forward, backward, linear, rfe, shapes, memory. The peers take several minutes.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import fewer
from harness import extra_memory, header, make_data, row, run, seconds

#: Each with the speed-up to reach.
MODELS = [
    (Ridge(), 500),
    (RidgeClassifier(), 500),
    (GaussianNB(), 500),
    (LinearDiscriminantAnalysis(), 300),
    (KNeighborsClassifier(), 50),
    (LogisticRegression(), 20),
]


def fitting(selector, X, y, **options):
    return seconds(partial(selector.fit, X, y), **options)


def sequential(direction):
    X, y = make_data(2000, 60)
    is_forward = direction == "forward"
    fitting(Mlxtend(Ridge(), 1, n_jobs=2), X, y, repeats=1)  # Starts the workers.
    header(direction, "scikit-learn, s", "mlxtend, s", "fewer, ms", "Ratio", "Target", "Same picks")
    for model, target in MODELS:
        ours = (fewer.SFS if is_forward else fewer.SBE)(model, n_features_to_select=10)
        theirs = SequentialFeatureSelector(model, n_features_to_select=10, direction=direction)
        peers = [fitting(theirs, X, y), fitting(Mlxtend(model, 10, is_forward, n_jobs=2), X, y)]
        time = fitting(ours, X, y, repeats=15)
        same = (ours.support_ == theirs.support_).all()
        row(type(model).__name__, *peers, 1000 * time, round(min(peers) / time), target, same)


def linear():
    from fastcan import FastCan

    X, y = make_data(20_000, 500)
    y = y.astype(float)
    peer = fitting(FastCan(30, verbose=0), X, y)
    time = fitting(fewer.SFS(LinearRegression(), n_features_to_select=30), X, y)
    header("20,000 x 500, 30 picks", "fastcan, s", "fewer, s", "Ratio", "Target")
    row("LinearRegression", peer, time, peer / time, 2)


def rfe():
    header("SVM-RFE to 10, step 1", "scikit-learn, s", "fewer, ms", "Ratio", "Same picks")
    for shape in [(100, 2000, 2), (100, 2000, 3), (2000, 60, 3)]:
        X, y = make_data(*shape)
        ours, theirs = (
            kind(SVC(kernel="linear"), n_features_to_select=10) for kind in (fewer.RFE, RFE)
        )
        peer, time = fitting(theirs, X, y), fitting(ours, X, y)
        same = (ours.support_ == theirs.support_).all()
        row("{:,} x {:,}, {} classes".format(*shape), peer, 1000 * time, round(peer / time), same)


def shapes():
    X, y = make_data(2000, 60)
    tables = {
        "200 x 20": make_data(200, 20),
        "2,000 x 60, Fortran": (np.asfortranarray(X), y),
        "float32": (X.astype(np.float32), y),
        "frame": (pd.DataFrame(X), y),
        "20,000 x 60": make_data(20_000, 60),
        "200 x 20,000": make_data(200, 20_000),
        "200,000 x 100": make_data(200_000, 100),
    }
    header("10 picks, s", *tables)
    selectors = {type(m).__name__: fewer.SFS(m, n_features_to_select=10) for m, _ in MODELS}
    selectors["RFE, step 0.1"] = fewer.RFE(n_features_to_select=10, step=0.1)

    def cell(name, X, y):
        if name.startswith("KNeighbors") and len(y) > 100_000:
            three = fewer.SFS(KNeighborsClassifier(), n_features_to_select=3)
            return f"{fitting(three, X, y):.3g} for 3 picks"
        return fitting(selectors[name], X, y, patience=0.5)

    for name in selectors:
        row(name, *(cell(name, *table) for table in tables.values()))


def memory():
    header("Extra memory, MB", "200 x 20,000 (32 MB)", "200,000 x 100 (160 MB)")
    names = ["Ridge", "GaussianNB", "KNeighborsClassifier", "LogisticRegression"]
    selectors = {name: f"SFS({name}(), n_features_to_select=2)" for name in names}
    for name, selector in (selectors | {"RFE": "RFE(n_features_to_select=10, step=0.5)"}).items():
        setups = (
            f"from wrappers import *; X, y = make_data{s}" for s in [(200, 20_000), (200_000, 100)]
        )
        row(name, *(extra_memory(setup, f"fewer.{selector}.fit(X, y)") >> 20 for setup in setups))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    directions = {name: partial(sequential, name) for name in ("forward", "backward")}
    run(**directions, linear=linear, rfe=rfe, shapes=shapes, memory=memory)
