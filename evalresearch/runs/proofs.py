"""Have tasks prove themselves, which calls no model."""

import asyncio
import os
from collections.abc import Sequence

from evalresearch import graders
from evalresearch.core.progress import Progress, silent
from evalresearch.core.tasks import Task
from evalresearch.runs.options import RunOptions
from evalresearch.sandbox import Sandbox


async def prove_tasks(
    tasks: Sequence[Task], options: RunOptions, progress: Progress = silent
) -> dict[str, list[str]]:
    """The problems of each task that has any, in the suite's order."""
    grading = graders.Grading(Sandbox(unsafe=options.unsafe_no_sandbox))
    problems: dict[str, list[str]] = {}
    queue = iter(tasks)

    async def work() -> None:
        for task in queue:
            if task.environment:
                from evalresearch.tasks.agentic import prove_environment

                problems[task.id] = await prove_environment(task, grading)
            else:
                problems[task.id] = await graders.prove(task, grading)
            progress("Proving tasks", len(problems), len(tasks))
            await asyncio.sleep(0)  # Most proofs never wait, and Ctrl-C is only seen at a wait.

    await asyncio.gather(*(work() for _ in range(os.cpu_count() or 1)))
    return {task.id: problems[task.id] for task in tasks if problems[task.id]}
