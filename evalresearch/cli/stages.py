"""Show where candidates fail on multi-turn tasks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from evalresearch.cli.terminal import figure, heading, say, table

if TYPE_CHECKING:
    from evalresearch.runs import Slice


def show_stages(families: Mapping[str, Sequence["Slice"]]) -> None:
    """A table for each family, and nothing for a suite without multi-turn tasks."""
    for family, slices in families.items():
        stages = list(dict.fromkeys(stage for each in slices for stage in each.stages))
        heading(f"Stages of {family}")
        rows = (
            [
                f"  {each.part}" if each.part else each.candidate,
                f"{each.trials:,}",
                f"{each.limit_stopped:,}",
                figure(each.score),
                *(figure(each.stages.get(stage)) for stage in stages),
            ]
            for each in slices
        )
        table(["candidate", "trials", "limited", "score", *stages], rows)
    if any(each.limit_stopped for slices in families.values() for each in slices):
        say("A trial that a limit stopped counts in the stages but not in the score.", "dim")
