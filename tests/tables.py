"""Seeded tables, and the selectors that several test files run over."""

import numpy as np

import fewer

CRITERIA = ["MID", "MIQ", "CMIM", "JMI", "JMIM", "DISR"]


def greedy(method, *args, **params):
    if method == "CMIM":
        return fewer.CMIM(*args, **params)
    kind = fewer.JMI if method in ("JMI", "JMIM", "DISR") else fewer.MRMR
    return kind(*args, method=method, **params)


def signal(n_rows=400, n_columns=12, n_classes=3, seed=0):
    """Normal columns, of which the first four follow the class, ever more weakly."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    X = rng.standard_normal((n_rows, n_columns))
    for j in range(4):
        X[:, j] += rng.permutation(n_classes)[y] * (1.5 - 0.25 * j)
    return X, y


def discrete(n_rows, levels, n_classes=3, seed=0):
    """A column with each number of levels. Every other one leans on the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    X = np.column_stack([rng.integers(k, size=n_rows) for k in levels])
    leans = rng.random(X.shape) < rng.random(len(levels)) * (np.arange(len(levels)) % 2) / 2
    return np.where(leans, y[:, None] % np.array(levels), X), y


#: The checks of scikit-learn that are expected to fail without ``textbook=True``, and why.
WEIGHTS_ARE_NOT_REPEATS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "sample_weight says how much a row matters, at any scale; frequency repeats rows.",
)
#: And those that fail around a method that refuses weights.
TAKES_NO_WEIGHTS = WEIGHTS_ARE_NOT_REPEATS | dict.fromkeys(
    [f"check_sample_weights_{name}" for name in ("pandas_series", "not_an_array", "list", "shape")]
    + ["check_sample_weights_not_overwritten", "check_all_zero_sample_weights_error"],
    "Nearest neighbours take no weights.",
)


def expected_failures(estimator):
    if "knn_mutual_info" in repr(estimator) or "KNeighbors" in repr(estimator):
        return TAKES_NO_WEIGHTS
    return None if getattr(estimator, "textbook", False) else WEIGHTS_ARE_NOT_REPEATS
