"""The formulas written out plainly, as oracles."""

from collections import Counter

import numpy as np
from scipy import stats


def entropy(*columns):
    return stats.entropy(list(Counter(zip(*columns, strict=True)).values()), base=2)


def information(x, y, given=None):
    z = np.zeros(len(x)) if given is None else given
    return entropy(x, z) + entropy(y, z) - entropy(x, y, z) - entropy(z)


def chance(x, y, given=None):
    """The information expected when y is shuffled within each level of ``given``."""
    z = np.zeros(len(x)) if given is None else given
    total = 0.0
    for level in np.unique(z):
        n = np.sum(z == level)
        for a in Counter(x[z == level]).values():
            for b in Counter(y[z == level]).values():
                k = np.arange(1, min(a, b) + 1)
                total += np.sum(stats.hypergeom.pmf(k, n, a, b) * k * np.log2(k * n / (a * b)))
    return total / len(x)


def greedy(X, y, method, count, corrected=False):
    """Every term for every candidate in every round. Returns the picks and their scores."""

    def bits(x, y, given=None):
        return information(x, y, given) - (chance(x, y, given) if corrected else 0)

    def term(j, s):
        if method in ("MID", "MIQ"):
            return max(bits(X[:, j], X[:, s]), 0)
        given = bits(X[:, j], y, X[:, s])
        if method == "CMIM":
            return given
        return (relevance[s] + given) / (entropy(X[:, j], X[:, s], y) if method == "DISR" else 1)

    def score(j):
        if not picks:
            return relevance[j]
        terms[j].append(term(j, picks[-1]))
        if method == "MID" or (method == "MIQ" and relevance[j] < 0):
            return relevance[j] - np.mean(terms[j])
        if method == "MIQ":
            return relevance[j] / (np.mean(terms[j]) + 1e-4)
        if method == "CMIM":
            return min(relevance[j], *terms[j])
        return min(terms[j]) if method == "JMIM" else sum(terms[j])

    relevance = [bits(x, y) for x in X.T]
    picks, path, terms = [], [], [[] for _ in relevance]
    for _ in range(count):
        scores = {j: score(j) for j in range(X.shape[1]) if j not in picks}
        best = max(scores.values())
        picks.append(min(j for j, value in scores.items() if value >= best - 1e-11))
        path.append(best)
    return picks, path
