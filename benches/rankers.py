"""The scores of single columns on 200,000 x 500, beside scikit-learn, praznik and one plain read.

python benches/rankers.py [moments] [information]
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.feature_selection import f_classif, r_regression

from core import SAME_WORK, THREADS, praznik_seconds
from fewer import scores
from harness import header, make_data, row, run, seconds

SHAPE = (200_000, 500)


def read_once(X):
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(np.max, np.array_split(X.ravel("K"), THREADS)))


def moments():
    X, y = make_data(*SHAPE)
    numbers = X[:, 0] + y
    header("Score", "Layout", "fewer (s)", "reads of the input", "scikit-learn (s)", "ratio")
    for layout, table in [
        ("C", X),
        ("Fortran", np.asfortranarray(X)),
        ("C float32", X.astype("f4")),
    ]:
        read = seconds(lambda: read_once(table))
        by_class = seconds(lambda: f_classif(table, y), 3)
        jobs = [(score, y, by_class) for score in (scores.f_test, scores.fisher, scores.t_test)]
        jobs.append((scores.pearson, numbers, seconds(lambda: r_regression(table, numbers), 3)))
        for score, target, peer in jobs:
            ours = seconds(lambda: score(table, target, n_jobs=THREADS))
            row(score.__name__, layout, ours, ours / read, peer, peer / ours)


def information():
    X, y = make_data(*SHAPE)
    (peer,) = praznik_seconds(X, y, ["miScores"])
    ours = seconds(lambda: scores.information_gain(X, y, n_jobs=THREADS, **SAME_WORK))
    header("Information gain, ten uniform bins (s)", "praznik miScores (s)", "ratio")
    row(ours, peer, peer / ours)


if __name__ == "__main__":
    run(moments=moments, information=information)
