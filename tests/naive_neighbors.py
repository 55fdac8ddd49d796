"""The methods on neighbours, straight from their definitions, on n x n x p arrays."""

import numpy as np
from scipy.special import xlogy


def diffs(X, categorical=()):
    """``[i, j, f]`` is the difference between rows i and j in column f."""
    out = np.empty((len(X), len(X), X.shape[1]))
    for f, x in enumerate(np.asarray(X, float).T):
        gap = np.isnan(x)
        if f in categorical:
            chance = 1 - 1 / len(np.unique(x[~gap]))
            out[..., f] = np.where(gap[:, None] | gap, chance, x[:, None] != x)
            continue
        v = (x - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x))
        farthest = np.where(gap, 1, np.maximum(v, 1 - v))
        out[..., f] = np.abs(v[:, None] - v)
        out[gap, :, f] = farthest
        out[:, gap, f] = farthest[:, None]
    return out


def shares(distances, allowed, k):
    """The weight of each of the k nearest allowed rows; those that tie share the places left."""
    if not allowed.any():
        return np.zeros(len(distances))
    k = min(k, allowed.sum())
    kth = np.sort(distances[allowed])[k - 1]
    tied = allowed & (np.abs(distances - kth) < 1e-11)
    sure = allowed & (distances < kth) & ~tied
    return (sure + tied * (k - sure.sum()) / tied.sum()) / k


def relieff(X, y, k=10, categorical=()):
    d, n = diffs(X, categorical), len(y)
    total = np.zeros(X.shape[1])
    for i in range(n):
        for c in np.unique(y):
            mean = shares(d[i].sum(1), (y == c) & (np.arange(n) != i), k) @ d[i]
            total += -mean if c == y[i] else mean * np.mean(y == c) / np.mean(y != y[i])
    return total / n


def _by_numbers(weights, d, y):
    apart = np.abs(y[:, None] - y) / np.ptp(y)
    a = (weights * apart).sum()
    b, both = np.einsum("ij,ijf->f", weights, d), np.einsum("ij,ijf->f", weights * apart, d)
    return both / a - (b - both) / (weights.sum() - a)


def rrelieff(X, y, k=10, categorical=()):
    d, n = diffs(X, categorical), len(y)
    weights = np.array([shares(d[i].sum(1), np.arange(n) != i, k) for i in range(n)])
    return _by_numbers(weights, d, y)


def multisurf(X, y, categorical=()):
    d = diffs(X, categorical)
    distances = np.where(np.eye(len(y)), np.nan, d.sum(2))
    radius = np.nanmean(distances, 1) - np.nanstd(distances, 1) / 2
    near = distances < radius[:, None] - 1e-10

    def evenly(chosen):
        return chosen / np.maximum(chosen.sum(1, keepdims=True), 1)

    if y.dtype.kind == "f":
        return _by_numbers(evenly(near), d, y)
    hit = y[:, None] == y
    return np.einsum("ij,ijf->f", evenly(near & ~hit) - evenly(near & hit), d) / len(y)


def laplacian(X, k=5, y=None, categorical=()):
    distances = diffs(X, categorical).sum(2)
    np.fill_diagonal(distances, np.inf)
    joined = distances <= np.sort(distances)[:, [min(k, len(X) - 1) - 1]]
    joined |= joined.T
    W = np.exp(-(distances**2) / np.mean(distances[joined] ** 2)) * joined
    if y is not None:
        known, same = (y[:, None] >= 0) & (y >= 0), y[:, None] == y
        clique = known & same & ~np.eye(len(y), dtype=bool)
        W = W * ~(known & ~same) + k * clique / np.maximum(clique.sum(1), 1)
    degree, scores = W.sum(1), []
    for j, x in enumerate(X.T):
        gap = np.isnan(x)
        if j in categorical:
            F = np.nan_to_num(x, nan=-1e9)[:, None] == np.unique(np.nan_to_num(x, nan=-1e9))
        else:
            F = np.where(gap, np.average(x[~gap], weights=degree[~gap]), x)[:, None]
        F = F - np.average(F, axis=0, weights=degree)
        scores.append(np.trace(F.T @ W @ F) / (degree @ F**2).sum())
    return np.array(scores)


def entropy_rank(X, categorical=()):
    squares = diffs(X, categorical)[~np.eye(len(X), dtype=bool)] ** 2
    scores = []
    for f in range(X.shape[1]):
        distances = np.sqrt(np.delete(squares, f, axis=1).sum(1))
        S = 0.5 ** (distances / distances.mean())
        scores.append(-(xlogy(S, S) + xlogy(1 - S, 1 - S)).sum())
    return np.array(scores)


def mixed(kind, n_rows=150, seed=0):
    """A table that takes one of the engine's paths, and the positions of its categories."""
    rng = np.random.default_rng(seed)

    def whole(*levels):
        return np.column_stack([rng.permutation(n_rows) % k for k in levels]).astype(float)

    def with_gaps(X):
        return np.where(rng.random(X.shape) < 0.1, np.nan, X)

    normal = rng.standard_normal((n_rows, 21))
    scarce = normal * (rng.random(normal.shape) < np.linspace(0.02, 1.05, 21))
    scarce[0] = 1 + rng.random(21)
    return {
        "normal": (normal, ()),
        "wide": (rng.standard_normal((n_rows, 301)), ()),
        "outliers": (np.vstack([normal[1:, :4], [1e6] * 4]), ()),
        "genotypes": (whole(*[2, 3] * 20), ()),
        "steps": (whole(14, 18, 24) / 10, ()),
        "categories": (whole(2, 5, 9, 100) * 0.25, (0, 1, 2, 3)),
        "gaps": (with_gaps(np.c_[whole(2, 13, 90, 3, 2), normal[:, :9]]), (0, 1, 2)),
        "scarce": (np.c_[whole(3), with_gaps(scarce), 5 + rng.random(n_rows)], (0,)),
    }[kind]


KINDS = ["normal", "wide", "outliers", "genotypes", "steps", "categories", "gaps", "scarce"]
