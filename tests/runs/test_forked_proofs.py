import os
import subprocess
import sys
import time

import pytest

from evalresearch import assess
from evalresearch.core.tasks import Task
from evalresearch.runs import second_core
from tests.support.calls import sum_tasks, write_tasks
from tests.support.provider import Provider

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two Linux cores"
)


def broken(id_):
    return Task(id=id_, prompt="?", answer="many", grader="numeric")


@pytest.fixture
def forks(monkeypatch):
    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    return children


def test_the_fork_passes_only_sound_tasks_that_need_no_other_process(forks):
    sums = sum_tasks(300)
    others = [
        broken("broken"),
        Task(id="math", prompt="Half of x?", answer="x/2", grader="math"),
        Task(
            id="pattern", prompt="?", solution="a", grader={"kind": "constraints", "pattern": "a"}
        ),
    ]

    def until_it_ends():
        os.waitid(os.P_PID, forks[0], os.WEXITED | os.WNOWAIT)

    with second_core([*sums, *others], until_it_ends) as passed:
        assert list(filter(passed, [*sums, *others])) == sums


def test_ctrl_c_leaves_no_process_behind(forks):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), second_core(sum_tasks(300), interrupt):
        pass
    with pytest.raises(ProcessLookupError):
        os.kill(forks[0], 0)


def test_the_fork_stops_when_its_parent_is_killed():
    script = """
import os, time
from evalresearch import Task, graders
from evalresearch.runs import second_core

async def prove(task, grading, parent=os.getpid()):
    while os.getppid() == parent:
        time.sleep(0.01)
    print(task.id, flush=True)

graders.prove = prove
with second_core([Task(id=str(i)) for i in range(300)], lambda: os.kill(os.getpid(), 9)):
    pass
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == -9 and ended.stdout in ("", "299\n")


@pytest.mark.parametrize("fate", ["works", "dies", "hangs", "cannot start"])
def test_the_proofs_come_out_the_same_whatever_becomes_of_the_fork(tmp_path, monkeypatch, fate):
    fork, tried = os.fork, []

    def ill_fated():
        tried.append(fate)
        if fate == "cannot start":
            raise BlockingIOError
        if (child := fork()) == 0 and fate != "works":
            time.sleep(600 * (fate == "hangs"))
            os._exit(1)
        return child

    monkeypatch.setattr(os, "fork", ill_fated)
    sums = sum_tasks(600)
    tasks = [broken("first"), *sums[:300], broken("halfway"), *sums[300:], broken("last")]
    suite = write_tasks(tmp_path / "suite.jsonl", tasks)
    with Provider() as provider:
        result = assess(suite, models=["m"], base_url=provider.url, dry_run=True)
    assert [f.tasks for f in result.findings if f.code == "PROOF"] == [("first", "halfway", "last")]
    assert tried == [fate]
