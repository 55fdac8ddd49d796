"""Ways of exploring subsets, for ``SubsetSearch(search=...)`` and ``CFS(search=...)``.

Each holds only parameters, which ``GridSearchCV`` can tune as ``search__width`` and the like.

Examples
--------
>>> import fewer
>>> from sklearn.datasets import load_wine
>>> X, y = load_wine(return_X_y=True)
>>> beam = fewer.search.Beam(width=3)
>>> selector = fewer.SubsetSearch(measure="mahalanobis", search=beam, n_features_to_select=2)
>>> selector.fit(X, y).selected_.tolist()
[6, 9]
"""

from typing import Any

from sklearn.base import BaseEstimator

from fewer import _checks
from fewer._docs import documented

__all__ = [
    "Annealing",
    "Backward",
    "Beam",
    "BestFirst",
    "Bidirectional",
    "BranchAndBound",
    "Exhaustive",
    "Forward",
    "Genetic",
    "HillClimbing",
    "LasVegas",
    "PlusMinus",
]


class _Search(BaseEstimator):
    """The base of the searches. Their loops are in the crate, under the same names."""

    def _checked(self) -> dict[str, Any]:
        return {}

    def _described(self) -> tuple[str, dict[str, Any]]:
        ours = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        return ours.__name__, self._checked()


class Forward(_Search):
    """Start from nothing, and add the column that gives the best score.

    Parameters
    ----------
    floating : bool, default=False
        After each step, drop columns while that beats the best subset of the smaller size.
    """

    def __init__(self, floating: bool = False) -> None:
        self.floating = floating

    def _checked(self) -> dict[str, Any]:
        return {"floating": _checks.flag("floating", self.floating)}


class Backward(_Search):
    """Start from all columns, and drop the one that leaves the best score.

    If all columns are above the budget, it starts from as many as forward steps can afford.

    Parameters
    ----------
    floating : bool, default=False
        After each step, add columns while that beats the best subset of the larger size.
    """

    def __init__(self, floating: bool = False) -> None:
        self.floating = floating

    def _checked(self) -> dict[str, Any]:
        return {"floating": _checks.flag("floating", self.floating)}


class PlusMinus(_Search):
    """Rounds of ``l`` additions and ``r`` removals.

    It grows from nothing if ``l > r``, and shrinks from all columns, removals first, if ``l < r``.

    Parameters
    ----------
    l : int, default=2
        Additions in a round.
    r : int, default=1
        Removals in a round.
    """

    def __init__(self, l: int = 2, r: int = 1) -> None:  # noqa: E741
        self.l = l
        self.r = r

    def _checked(self) -> dict[str, Any]:
        return {"l": _checks.whole("l", self.l, 0), "r": _checks.whole("r", self.r, 0)}


class Bidirectional(_Search):
    """Forward and backward steps in turn, neither undoing the other, until they meet."""


class Beam(_Search):
    """Forward search that keeps several distinct subsets of each size.

    Parameters
    ----------
    width : int, default=5
        How many to keep. 1 is :class:`Forward`.
    """

    def __init__(self, width: int = 5) -> None:
        self.width = width

    def _checked(self) -> dict[str, Any]:
        return {"width": _checks.whole("width", self.width, 1)}


class BestFirst(_Search):
    """Forward search that always expands the best subset not yet expanded, so it can back up.

    Parameters
    ----------
    patience : int, default=5
        Stop after this many expansions in a row without a new best subset.
    """

    def __init__(self, patience: int = 5) -> None:
        self.patience = patience

    def _checked(self) -> dict[str, Any]:
        return {"patience": _checks.whole("patience", self.patience, 1)}


class Exhaustive(_Search):
    """Every subset, by growing size.

    On a monotone measure with "auto" it stops at the first size that is as good as all columns;
    with "consistency" that is FOCUS. More than 100 million subsets are refused, unless
    ``max_evaluations`` or ``max_time`` is set.
    """


class BranchAndBound(_Search):
    """The answer of :class:`Exhaustive`, skipping all within a subset that scores too little.

    It needs a monotone measure, and refuses "cfs" and estimators.
    """


@documented
class LasVegas(_Search):
    """Draw random subsets below the best size so far, and keep one as good as all columns (LVF).

    With a fixed size it keeps the best of its draws.

    Parameters
    ----------
    n_iter : int, default=2000
        How many subsets to draw.
    {search_random_state}
    """

    def __init__(self, n_iter: int = 2000, *, random_state: Any = None) -> None:
        self.n_iter = n_iter
        self.random_state = random_state

    def _checked(self) -> dict[str, Any]:
        return {"n_iter": _checks.whole("n_iter", self.n_iter, 1)}


@documented
class HillClimbing(_Search):
    """Add, drop or swap a random column whenever that is no worse, and restart when stuck.

    Parameters
    ----------
    n_restarts : int, default=2
        How many climbs follow the first, each from a random subset.
    patience : int, default=400
        A climb ends after this many tries in a row without gain.
    {search_random_state}
    """

    def __init__(
        self, n_restarts: int = 2, *, patience: int = 400, random_state: Any = None
    ) -> None:
        self.n_restarts = n_restarts
        self.patience = patience
        self.random_state = random_state

    def _checked(self) -> dict[str, Any]:
        return {
            "n_restarts": _checks.whole("n_restarts", self.n_restarts, 0),
            "patience": _checks.whole("patience", self.patience, 1),
        }


@documented
class Annealing(_Search):
    """Add, drop or swap a random column, accepting a loss ``d`` with probability ``exp(-d / T)``.

    Parameters
    ----------
    n_iter : int, default=1000
        Tries in each run, over which ``T`` falls a hundredfold.
    n_restarts : int, default=1
        How many runs follow the first, each from a random subset.
    temperature : float, default=0.5
        The first ``T``, as a multiple of the typical difference between neighbouring subsets.
    {search_random_state}
    """

    def __init__(
        self,
        n_iter: int = 1000,
        *,
        n_restarts: int = 1,
        temperature: float = 0.5,
        random_state: Any = None,
    ) -> None:
        self.n_iter = n_iter
        self.n_restarts = n_restarts
        self.temperature = temperature
        self.random_state = random_state

    def _checked(self) -> dict[str, Any]:
        return {
            "n_iter": _checks.whole("n_iter", self.n_iter, 1),
            "n_restarts": _checks.whole("n_restarts", self.n_restarts, 0),
            "temperature": _checks.number("temperature", self.temperature, 0),
        }


@documented
class Genetic(_Search):
    """Breed subsets by tournaments, uniform crossover and mutation.

    The best of parents and children survive. A population that has converged restarts around its
    best member.

    Parameters
    ----------
    population_size : int, default=20
        How many subsets live at a time.
    n_generations : int, default=100
        How many times they breed.
    mutation_rate : float, default=0.8
        The chance that a child gains a random column, and also that it loses one.
    {search_random_state}
    """

    def __init__(
        self,
        population_size: int = 20,
        *,
        n_generations: int = 100,
        mutation_rate: float = 0.8,
        random_state: Any = None,
    ) -> None:
        self.population_size = population_size
        self.n_generations = n_generations
        self.mutation_rate = mutation_rate
        self.random_state = random_state

    def _checked(self) -> dict[str, Any]:
        return {
            "population_size": _checks.whole("population_size", self.population_size, 2, 10**6),
            "n_generations": _checks.whole("n_generations", self.n_generations, 0),
            "mutation_rate": _checks.number("mutation_rate", self.mutation_rate, 0, 1),
        }
