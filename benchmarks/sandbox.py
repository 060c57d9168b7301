"""What the sandbox adds to a command, and what grading one program costs.

Run: python benchmarks/sandbox.py
"""

import asyncio
import os
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from evalresearch.core.calls import Reply
from evalresearch.core.tasks import Task
from evalresearch.graders import Grading, grade
from evalresearch.sandbox import PYTHON, Sandbox, sandbox_status

REPEATS = 40
CODE = "def double(n):\n    return 2 * n"
CASES = [{"args": [n], "expected": 2 * n} for n in range(20)]
TASK = Task(id="t", answer=CODE, grader={"kind": "code", "function": "double", "cases": CASES})


async def measure(name, succeeds):
    walls, cpu = [], sum(os.times()[:4])
    for _ in range(REPEATS):
        started = time.perf_counter()
        assert await succeeds(), name
        walls.append(time.perf_counter() - started)
    cpu = (sum(os.times()[:4]) - cpu) / REPEATS
    print(f"{name:<28} CPU {cpu * 1000:4.0f} ms   median wall {median(walls) * 1000:4.0f} ms")


async def main(workspace):
    sandbox, empty = Sandbox(), [*PYTHON, "-c", ""]

    async def outside():
        return subprocess.call(empty) == 0

    async def inside(argv):
        return (await sandbox.run(argv, workspace)).returncode == 0

    async def graded():
        return (await grade(TASK, Reply(text=CODE), Grading(sandbox))).score == 1

    print(sandbox_status().detail)
    await measure("true, in the sandbox", lambda: inside(["true"]))
    await measure("empty Python, outside", outside)
    await measure("empty Python, in the sandbox", lambda: inside(empty))
    await measure("grade 20 cases", graded)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
