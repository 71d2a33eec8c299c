"""Splits the tasks among the jobs of a CI matrix."""

from collections.abc import Mapping


def split(budgets: Mapping[str, int], count: int) -> dict[str, int]:
    """Give each task's shard, from 1, so that the shards' step budgets are about equal.

    The split depends on nothing that differs between machines.
    """
    loads = [0] * min(count, len(budgets))
    shards = {}
    longest_first = sorted(budgets, key=lambda name: (-budgets[name], name))
    for name in longest_first:
        lightest = loads.index(min(loads))
        loads[lightest] += budgets[name]
        shards[name] = lightest + 1
    return shards
