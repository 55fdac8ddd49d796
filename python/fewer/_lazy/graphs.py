"""Tells from the shape of a Dask graph whether the order of its rows is certain."""

from graphlib import TopologicalSorter
from typing import Any


def mixes_partitions(graph: Any) -> bool:
    """Whether some task joins several sources, a source being a task without inputs or one that
    feeds several partitions.

    A merge, a sort or a shuffle may then order the rows anew for each run and each set of columns.
    """
    from dask.core import get_dependencies

    tasks = dict(graph)
    inputs = {key: get_dependencies(tasks, key) for key in tasks}
    order = list(TopologicalSorter(inputs).static_order())
    # The one partition that each task feeds, or None for several.
    feeds: dict[Any, Any] = {}
    for key in reversed(order):
        own = feeds.setdefault(key, key)
        for other in inputs.get(key, ()):
            feeds[other] = own if feeds.get(other, own) == own else None
    source: dict[Any, Any] = {}
    for key in order:
        own = {source[other] for other in inputs.get(key, ())}
        if len(own) > 1:
            return True
        source[key] = own.pop() if own and feeds[key] is not None else key
    return False


def mixes_in_a_source(array: Any) -> bool:
    """The same for an array. Its own steps go by position, but a frame's become its first layer."""
    graph = array.dask
    return any(mixes_partitions(graph.layers[k]) for k, on in graph.dependencies.items() if not on)
