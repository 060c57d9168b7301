"""Draw tasks evenly over domains, and over the sources within each."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")


def stratified(bank: Iterable[dict[str, Any]], seed: int) -> list[dict[str, Any]]:
    """The bank in a random order in which every prefix is as even as the bank allows."""
    rng = Random(f"{seed}/stratified")
    strata: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for task in sorted(bank, key=lambda task: task["id"]):
        strata.setdefault(task["domain"], {}).setdefault(task["source"], []).append(task)
    domains = []
    for _, sources in sorted(strata.items()):
        shuffled = [rng.sample(tasks, len(tasks)) for _, tasks in sorted(sources.items())]
        domains.append(in_turns(rng.sample(shuffled, len(shuffled))))
    return in_turns(domains)


def in_turns(groups: Iterable[Sequence[T]]) -> list[T]:
    return [item for item in chain(*zip_longest(*groups)) if item is not None]


def shares(total: int, names: Sequence[str]) -> dict[str, int]:
    """A whole number split as evenly as it can be."""
    return {name: len(range(index, total, len(names))) for index, name in enumerate(names)}
