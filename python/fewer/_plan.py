"""The parameters of a search, checked and in the form that the crate takes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fewer import _checks
from fewer._input import Table
from fewer.search import _Search


@dataclass
class Plan:
    """A search, and when it must stop."""

    search: tuple[str, dict[str, Any]]
    seed: int
    max_evaluations: int | None
    max_time: float | None


@dataclass
class Limits:
    """Which subsets a search may score and keep, and how it scores them."""

    size: int | None
    min_size: int
    include: list[int]
    exclude: list[int]
    groups: list[list[int]]
    costs: list[float] | None
    budget: float | None
    tol: float | None
    race: bool
    #: The file and the job's fingerprint.
    checkpoint: tuple[str, str] | None = None


@dataclass
class Elimination:
    """The crate's ``Rfe``. A step below 1 is a share."""

    size: int | None
    min_size: int
    include: list[int]
    exclude: list[int]
    groups: list[list[int]]
    step: float


def read_plan(search: Any, given: Mapping[str, Any], repeatable: bool = False) -> Plan:
    """``given`` are a selector's parameters. A ``repeatable`` search has a seed even if none is."""
    if not isinstance(search, _Search):
        raise TypeError(
            f"search must be an object from fewer.search, such as Beam(width=3); got {search!r}."
        )
    seed = 0
    if hasattr(search, "random_state"):
        state = given.get("random_state") if search.random_state is None else search.random_state
        if state is not None or not repeatable:
            seed = int(check_random_state(state).randint(2**31 - 1))
    count, time = given.get("max_evaluations"), given.get("max_time")
    return Plan(
        search._described(),
        seed,
        None if count is None else _checks.whole("max_evaluations", count, 1),
        None if time is None else _checks.number("max_time", time, 0),
    )


def read_groups(feature_groups: Any, table: Table) -> list[list[int]]:
    if feature_groups is None:
        return []
    groups = feature_groups.values() if isinstance(feature_groups, Mapping) else feature_groups
    groups = list(groups) if _is_collection(groups) else [None]
    if not all(map(_is_collection, groups)):
        raise TypeError(
            f"feature_groups must be lists of columns, as in [[0, 1], [2]]; got {feature_groups!r}."
        )
    return [table.positions("feature_groups", group) for group in groups]


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def count_units(columns: Iterable[int], groups: list[list[int]]) -> int:
    """How many of some columns there are when a group counts as one."""
    leader = {column: group[0] for group in groups for column in group}
    return len({leader.get(column, column) for column in columns})


def read_costs(costs: Any, table: Table) -> list[float] | None:
    """Costs by position, from a sequence, or from a dict or series with names."""
    if costs is None:
        return None
    if hasattr(costs, "items") and (isinstance(costs, Mapping) or table.names is not None):
        given = dict(costs.items())
        by_position = dict(zip(table.positions("costs", given), given.values(), strict=True))
        costs = [by_position.get(column, 0.0) for column in range(table.n_columns)]
    if np.ndim(costs) != 1 or len(costs) != table.n_columns:
        raise ValueError(f"costs must be one number for each of the {table.n_columns} columns.")
    return [_checks.number("Each of costs", cost, 0) for cost in np.asarray(costs).tolist()]


def read_budget(budget: Any) -> float | None:
    return None if budget is None or budget == math.inf else _checks.number("budget", budget, 0)
