"""Problems whose right answer is known, after Molina, Belanche and Nebot (2002).

Each has relevant columns that decide the class, irrelevant ones drawn at random, and redundant
ones that are copies of relevant ones, in a random order.

>>> import fewer
>>> problem = fewer.datasets.make_disjunction(n_irrelevant=20, n_redundant=3, random_state=0)
>>> selector = fewer.AutoSelector().fit(problem.X, problem.y)
>>> fewer.datasets.solution_score(selector.selected_, problem)
1.0
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fewer import _checks
from fewer._docs import documented
from fewer._input import Table
from fewer._input.table import Array

__all__ = [
    "Problem",
    "make_corral",
    "make_disjunction",
    "make_monk",
    "make_parity",
    "solution_score",
]

#: What a missing relevant column, a kept irrelevant one and a surplus copy each cost.
_COSTS = (6, 3, 2)


@dataclass
class Problem:
    """A table with its right answer.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)
    relevant : list of list of int
        For each relevant column, its position and those of its copies. Any one of them will do.
    irrelevant : list of int
        The positions of the other columns.
    """

    X: Array
    y: Array
    relevant: list[list[int]]
    irrelevant: list[int]


@documented
def make_parity(
    n_samples: int = 1000,
    *,
    n_relevant: int = 3,
    n_irrelevant: int = 10,
    n_redundant: int = 0,
    random_state: Any = None,
) -> Problem:
    """The class says whether an odd number of the relevant bits is 1. No fewer tell anything.

    Parameters
    ----------
    {problem}
    n_relevant : int, default=3
    """
    rng = check_random_state(random_state)
    bits = _draw(rng, n_samples, [2] * _checks.whole("n_relevant", n_relevant, 1))
    return _problem(rng, bits, bits.sum(axis=1) % 2, n_irrelevant, n_redundant)


@documented
def make_disjunction(
    n_samples: int = 1000,
    *,
    n_relevant: int = 4,
    n_irrelevant: int = 10,
    n_redundant: int = 0,
    random_state: Any = None,
) -> Problem:
    """The class says whether either half of the relevant bits is all ones.

    Parameters
    ----------
    {problem}
    n_relevant : int, default=4
    """
    rng = check_random_state(random_state)
    bits = _draw(rng, n_samples, [2] * _checks.whole("n_relevant", n_relevant, 2))
    return _problem(rng, bits, _either_half(bits), n_irrelevant, n_redundant)


@documented
def make_monk(
    n_samples: int = 1000,
    *,
    rule: int = 1,
    n_irrelevant: int = 10,
    n_redundant: int = 0,
    random_state: Any = None,
) -> Problem:
    """One of the MONK's rules on six attributes with 3, 3, 2, 3, 4 and 2 values, counted from 1.

    The attributes that the rule ignores are irrelevant, on top of ``n_irrelevant``.

    Parameters
    ----------
    {problem}
    rule : {1, 2, 3}, default=1
        1: a1 = a2 or a5 = 1. 2: exactly two attributes are 1.
        3: (a5 = 3 and a4 = 1) or (a5 != 4 and a2 != 3), without label noise.
    """
    rng = check_random_state(random_state)
    attributes = 1 + _draw(rng, n_samples, [3, 3, 2, 3, 4, 2])
    a1, a2, _, a4, a5, _ = attributes.T
    y, used = {
        1: ((a1 == a2) | (a5 == 1), [0, 1, 4]),
        2: ((attributes == 1).sum(axis=1) == 2, [0, 1, 2, 3, 4, 5]),
        3: (((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3)), [1, 3, 4]),
    }[_checks.whole("rule", rule, 1, 3)]
    ignored = np.delete(attributes, used, axis=1)
    return _problem(rng, attributes[:, used], y, n_irrelevant, n_redundant, ignored)


@documented
def make_corral(
    n_samples: int = 1000, *, n_irrelevant: int = 1, n_redundant: int = 0, random_state: Any = None
) -> Problem:
    """(a and b) or (c and d), beside a decoy that matches the class in 75% of the rows.

    The decoy scores best on its own but is not needed, so it counts as irrelevant, on top of
    ``n_irrelevant``.

    Parameters
    ----------
    {problem}
    """
    rng = check_random_state(random_state)
    bits = _draw(rng, n_samples, [2] * 4)
    y = _either_half(bits)
    decoy = y ^ (rng.permutation(n_samples) < n_samples / 4)
    return _problem(rng, bits, y, n_irrelevant, n_redundant, decoy[:, np.newaxis])


def solution_score(selected: Any, problem: Problem) -> float:
    """How near a selection is to the right answer, from 0 to 1. Only an exact one scores 1.

    It is a weighted mean of three shares: the relevant groups found, the irrelevant columns left
    out, and the surplus copies left out. Column for column, missing a relevant one costs twice as
    much as keeping an irrelevant one, and three times as much as keeping a copy. So among many
    irrelevant columns even an empty selection scores high: compare scores on one problem only.

    Parameters
    ----------
    selected : array-like of int or bool
        Positions, or a mask.
    problem : Problem
    """
    kept = set(Table(*problem.X.shape).positions("selected", selected))
    found = [len(kept.intersection(group)) for group in problem.relevant]
    surplus = sum(max(count - 1, 0) for count in found)
    mistakes = (found.count(0), len(kept.intersection(problem.irrelevant)), surplus)
    copies = sum(len(group) - 1 for group in problem.relevant)
    possible = (len(problem.relevant), len(problem.irrelevant), copies)
    return float(1 - np.dot(_COSTS, mistakes) / np.dot(_COSTS, possible))


def _draw(rng: Any, n_samples: int, levels: list[int]) -> Array:
    size = (_checks.whole("n_samples", n_samples, 1), len(levels))
    return rng.randint(np.array(levels, np.int8), size=size, dtype=np.int8)


def _either_half(bits: Array) -> Array:
    first, second = np.array_split(bits, 2, axis=1)
    return np.logical_or(first.all(axis=1), second.all(axis=1))


def _problem(
    rng: Any, relevant: Array, y: Array, n_irrelevant: int, n_redundant: int, *extra: Array
) -> Problem:
    """Add copies, and noise with the relevant columns' own values, then shuffle the columns."""
    n_samples, n_relevant = relevant.shape
    origins = np.arange(n_relevant + _checks.whole("n_redundant", n_redundant, 0)) % n_relevant
    models = np.arange(_checks.whole("n_irrelevant", n_irrelevant, 0)) % n_relevant
    noise = relevant[rng.randint(n_samples, size=(n_samples, len(models))), models]
    X = np.hstack([relevant[:, origins], noise, *extra])
    order = rng.permutation(X.shape[1])
    places = np.argsort(order)
    groups = [sorted(places[np.flatnonzero(origins == k)].tolist()) for k in range(n_relevant)]
    return Problem(X[:, order], y.astype(np.int64), groups, sorted(places[len(origins) :].tolist()))
