"""How long work reports itself without knowing about terminals."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and the total."""


def silent(label: str, done: int, total: int) -> None:
    """Report nothing."""
