"""Continue an interrupted run."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalresearch.budgets import load_budget
from evalresearch.core.errors import InputError
from evalresearch.core.progress import Progress, silent
from evalresearch.store import RunFolder

if TYPE_CHECKING:
    from evalresearch.study.assess import Assessment
    from evalresearch.study.episode_result import Episode


def resume(
    run: str | Path,
    *,
    budget: str | Path | None = None,
    approve: bool = False,
    reject: str | None = None,
    progress: Progress = silent,
) -> "Episode | Assessment":
    """Do what is left of a run, paying for no finished call again.

    `budget` replaces the run's own, and counts what was already spent. `approve` or `reject`, with
    a reason for the researcher, answers a freeze that waits for a person.
    """
    folder = RunFolder(run)
    if approve and reject:
        raise InputError("give --approve or --reject, not both.")
    raised = load_budget(budget) if budget else None
    if folder.kind == "assessment":
        from evalresearch.study.assess import continue_assessment

        return continue_assessment(folder, progress, budget=raised)
    from evalresearch.study.episode import continue_episode

    return continue_episode(folder, progress, budget=raised, decision=approve or reject)
