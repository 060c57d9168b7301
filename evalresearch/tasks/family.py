"""What a family is, and the two helpers that every family uses."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from evalresearch.core.tasks import Task


@dataclass(frozen=True)
class Family:
    name: str
    domain: str
    description: str
    """What is asked and what the dial changes. Researchers choose families by it."""
    make: Callable[[Random, float], Task]
    """One task at a difficulty from 0 to 1. All its chance must come from the `Random`."""
    multi_turn: bool = False


def draft(prompt: str, answer: object, **fields: Any) -> Task:
    """A task that `generate` has yet to name and label."""
    return Task(id="draft", prompt=prompt, answer=str(answer), **fields)


def dial(difficulty: float, easiest: int, hardest: int) -> int:
    """A size that grows by a constant ratio, which leaves room at the easy end for small models."""
    return round(easiest * float((hardest / easiest) ** difficulty))
