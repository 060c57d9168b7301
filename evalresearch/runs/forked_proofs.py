"""Prove a long suite from its far end in a forked process, while this one gets ready to call.

Nothing waits for the fork, and it reports only the tasks that passed. So if it cannot start, hangs
or dies, the proofs take longer and come out the same.
"""

import gc
import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from evalresearch import graders
from evalresearch.core.blocking import block_on
from evalresearch.core.tasks import Task
from evalresearch.sandbox import Sandbox

_WORTH_A_FORK = 200


@contextmanager
def second_core(
    tasks: Sequence[Task], meanwhile: Callable[[], None]
) -> Iterator[Callable[[Task], bool]]:
    """Yields a test for whether a task has passed there. `meanwhile` runs only beside a fork."""
    # Any other task would share this process's pipes to the sandbox or the grading worker.
    plain = [task for task in reversed(tasks) if graders.needs_only_text(task)]
    places = {task.id: place for place, task in enumerate(plain)}
    parent = os.getpid()
    with mmap.mmap(-1, len(plain) + 1) as passed:
        child = _fork() if len(plain) >= _WORTH_A_FORK else None
        if child == 0:
            try:
                gc.disable()  # The parent's garbage may hold files that are not ours to close.
                block_on(_prove(plain, passed, parent))
            finally:
                os._exit(0)
        try:
            if child:
                meanwhile()
            yield lambda task: task.id in places and passed[places[task.id]] == 1
        finally:
            if child:
                _end(child)


def _fork() -> int | None:
    """Only on Linux: Windows cannot fork, and macOS's libraries crash after one."""
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        return None
    try:
        # Python warns that the fork of a threaded process may hang, which does no harm here.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return os.fork()
    except OSError:
        return None


def _end(child: int) -> None:
    """Where SIGCHLD is ignored, an ended child's id may already be another process's."""
    with suppress(ChildProcessError, ProcessLookupError):
        if not os.waitpid(child, os.WNOHANG)[0]:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


async def _prove(tasks: Sequence[Task], passed: mmap.mmap, parent: int) -> None:
    grading = graders.Grading(Sandbox())
    for place, task in enumerate(tasks):
        if os.getppid() != parent:  # It was killed.
            return
        passed[place] = not await graders.prove(task, grading)
