"""Orders in which any prefix is a fair sample."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

T = TypeVar("T")


def in_turns(groups: Iterable[Iterable[T]]) -> list[T]:
    """One item from each group in turn, until all are used up."""
    return [item for item in chain(*zip_longest(*groups)) if item is not None]
