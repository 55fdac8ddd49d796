"""The methods on neighbours beside fast-select, scikit-learn and skfeature.

python benches/neighbors.py [relief] [laplacian] [knn] [others] [memory]
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import fewer
from harness import extra_memory, geometric_mean, header, make_data, row, run, seconds


def beside(name, ours, theirs, warm_up, target):
    warm_up()
    peer = seconds(theirs, 3)
    ours()
    own = seconds(ours)
    row(name, peer, own, peer / own, target)
    return peer / own


def genotypes(n_rows, n_columns):
    X = np.random.default_rng(0).integers(3, size=(n_rows, n_columns)).astype(float)
    return X, (X[:, 0] + X[:, 1]).astype(int) % 2


def relief():
    import fast_select

    header("Work", "fast-select, s", "fewer, s", "Ratio", "Target")
    ratios = []
    for name, (X, y) in {
        "5,000 x 500": make_data(5000, 500),
        "20,000 x 50": make_data(20_000, 50),
        "200 x 20,000": make_data(200, 20_000),
        "2,000 x 2,000 in {0,1,2}": genotypes(2000, 2000),
    }.items():
        peer = fast_select.ReliefF(10, n_neighbors=10, backend="cpu").fit
        fits = partial(fewer.ReliefF(10).fit, X, y), partial(peer, X, y)
        ratios.append(beside(f"ReliefF, {name}", *fits, partial(peer, X[:100], y[:100]), 3))
    row("ReliefF, geometric mean", "", "", geometric_mean(ratios), 12)
    X, y = make_data(2000, 500)
    peer = partial(fast_select.MultiSURF(10, backend="cpu").fit, X, y)
    beside("MultiSURF, 2,000 x 500", partial(fewer.MultiSURF(10).fit, X, y), peer, peer, 2.5)


def laplacian():
    from skfeature.function.similarity_based.lap_score import lap_score

    header("Work", "skfeature, s", "fewer, s", "Ratio", "Target")
    X, _ = make_data(5000, 500)
    fits = partial(fewer.LaplacianScore(10).fit, X), partial(lap_score, X.copy())
    beside("Laplacian score, 5,000 x 500", *fits, partial(lap_score, X[:100].copy()), 10)


def knn():
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    header("Work", "scikit-learn, s", "fewer, s", "Ratio", "Target")
    X, classes = make_data(20_000, 100)
    numbers = classes + np.random.default_rng(1).standard_normal(len(X))
    for name, y, peer, target in [
        ("classes", classes, mutual_info_classif, 30),
        ("regression", numbers, mutual_info_regression, 15),
    ]:
        fits = partial(fewer.scores.knn_mutual_info, X, y), partial(peer, X, y)
        warm_up = partial(peer, X[:100], y[:100])
        beside(f"Nearest-neighbour MI, 20,000 x 100, {name}", *fits, warm_up, target)


def others():
    """Other containers, sizes and methods, with no peer."""
    header("Work", "fewer, s")
    X, y = make_data(5000, 500)
    rng = np.random.default_rng(0)
    text = pd.DataFrame(rng.integers(5, size=(5000, 100))).astype("category")
    words = sparse.random_array((5000, 20_000), density=0.005, rng=rng, format="csc")
    relieff = fewer.ReliefF(10)
    for name, selector, *data in [
        ("ReliefF, 5,000 x 500, Fortran order", relieff, np.asfortranarray(X), y),
        ("ReliefF, 5,000 x 500, float32", relieff, X.astype(np.float32), y),
        ("ReliefF, 5,000 x 500, pandas", relieff, pd.DataFrame(X), y),
        (
            "ReliefF, 5,000 x 500, 5% gaps",
            relieff,
            np.where(rng.random(X.shape) < 0.05, np.nan, X),
            y,
        ),
        ("ReliefF, 5,000 x 500, numeric target", relieff, X, X[:, 0]),
        ('ReliefF, 5,000 x 500, "auto"', fewer.ReliefF(), X, y),
        ("ReliefF, 5,000 x 100 categories", relieff, text, y),
        ("ReliefF, 5,000 x 20,000 sparse", relieff, words, y),
        ("ReliefF, 200 x 30", relieff, *make_data(200, 30)),
        ("ReliefF, 100,000 x 50", relieff, *make_data(100_000, 50)),
        ("ReliefF, 30,000 x 2 in {0,1,2}", fewer.ReliefF(1), *genotypes(30_000, 2)),
        ("MultiSURF, 30,000 x 2 in {0,1,2}", fewer.MultiSURF(1), *genotypes(30_000, 2)),
        ('MultiSURF, 2,000 x 500, "auto"', fewer.MultiSURF(), X[:2000], y[:2000]),
        ("EntropyRank, 2,000 x 500", fewer.EntropyRank(), X[:2000]),
        ("PrincipalFeatures, 5,000 x 500", fewer.PrincipalFeatures(), X),
        ("PrincipalFeatures, 200 x 20,000", fewer.PrincipalFeatures(), make_data(200, 20_000)[0]),
    ]:
        row(name, seconds(partial(selector.fit, *data), 3, patience=0.5))


def memory():
    header("Work", "Extra memory, MB")
    setup = "X = np.random.default_rng(0).random((30_000, 2)); y = X[:, 0] > 0.5"
    for name in ("ReliefF", "MultiSURF", "LaplacianScore"):
        warm = f"{setup}; fewer.{name}(1).fit(X[:500], y[:500])"
        row(f"{name}, 30,000 x 2", extra_memory(warm, f"fewer.{name}(1).fit(X, y)") / 1e6)


if __name__ == "__main__":
    run(relief=relief, laplacian=laplacian, knn=knn, others=others, memory=memory)
