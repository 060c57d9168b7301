"""The graders that run code: a candidate's against hidden tests, or a researcher's own."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from evalresearch.core.calls import Reply
from evalresearch.core.records import Record
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Grade
from evalresearch.graders.code_blocks import program_in
from evalresearch.graders.grading import GraderError, Grading
from evalresearch.graders.markup import without_reasoning
from evalresearch.sandbox import PYTHON, Command, Execution, Limits, Sandbox


class Case(Record):
    args: tuple[JsonValue, ...] = ()
    expected: JsonValue


class TestsSettings(Record):
    """Python code must pass every hidden case and test. `answer` is a reference solution."""

    function: str = Field("", pattern=r"^\w*$")
    """The name that `cases` call."""
    cases: tuple[Case, ...] = ()
    """Each is `{"args": [...], "expected": ...}`. A returned tuple equals a list."""
    tests: str = ""
    """Python source with `assert`s that call the reply's functions by name, with plain values."""
    seconds: PositiveFloat = 10
    """For all cases and tests together."""
    memory_mb: PositiveInt = 1024

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.cases and not self.tests.strip():
            raise ValueError("give `cases` or `tests`")
        if self.cases and not self.function:
            raise ValueError("`cases` need `function`, the name to call")
        return self


class FunctionSettings(Record):
    """Your own Python function grades the reply, in the sandbox."""

    source: str = Field(min_length=1)
    """Defines `grade(reply, answer)`, which returns a bool or a number from 0 to 1."""
    seconds: PositiveFloat = 10
    memory_mb: PositiveInt = 1024


async def grade_tests(task: Task, reply: Reply, grading: Grading) -> Grade:
    settings = TestsSettings.model_validate(task.grader.settings)
    program = program_in(reply.text, settings.function)
    if not program:
        return Grade(score=0, detail="The reply holds no Python code.")
    outcome, detail = await _test(program, settings, grading.sandbox)
    if outcome == "error":
        # A TypeError or a timeout in the tests may be either side's fault. The reference decides.
        if reference := program_in(task.solution or task.answer, settings.function):
            control, reason = await _test(reference, settings, grading.sandbox)
            if control != "right":
                raise GraderError(f"The reference solution fails too. {reason}")
    elif outcome == "broken":
        raise GraderError(detail)
    return Grade(score=float(outcome == "right"), extracted=program[-1][:200], detail=detail)


async def grade_function(task: Task, reply: Reply, grading: Grading) -> Grade:
    settings = FunctionSettings.model_validate(task.grader.settings)
    job = {"source": settings.source, "reply": without_reasoning(reply.text), "answer": task.answer}
    with TemporaryDirectory() as folder:
        command = _command(job, folder, settings.seconds, settings.memory_mb)
        ran = await grading.sandbox.run(
            command.argv, command.workspace, command.stdin, command.limits
        )
    outcome, _, detail = ran.stdout.partition(" ")
    if outcome != "scored":
        raise GraderError(detail or f"The grader's function {_fate(ran)}")
    return Grade(score=float(detail), detail="The score that the grader's function gave.")


async def _test(program: list[str], settings: TestsSettings, sandbox: Sandbox) -> tuple[str, str]:
    """`right`, `wrong`, `broken` (the tests are) or `error` (one side is), and why."""
    tests = settings.model_dump(mode="json", include={"function", "cases", "tests"})
    with TemporaryDirectory() as theirs, TemporaryDirectory() as ours:
        candidate, examiner = await sandbox.run_linked(
            _command({"code": program}, theirs, settings.seconds, settings.memory_mb),
            # The tests must outlast a candidate that hangs, even one given extra time under load.
            _command(tests, ours, 3 * settings.seconds + 2, settings.memory_mb),
        )
    outcome, _, detail = examiner.stdout.partition(" ")
    if outcome == "ended":
        return "error" if candidate.stopped == "time" else "wrong", f"The code {_fate(candidate)}"
    if not outcome:
        return "broken" if examiner.stopped is None else "error", f"The tests {_fate(examiner)}"
    return outcome, detail.strip()


def _command(job: dict[str, Any], folder: str, seconds: float, memory_mb: int) -> Command:
    limits = Limits(seconds=seconds, memory_mb=memory_mb)
    return Command([*PYTHON, "-c", _harness()], Path(folder), json.dumps(job).encode(), limits)


@cache
def _harness() -> str:
    return Path(__file__).with_name("code_harness.py").read_text(encoding="utf-8")


def _fate(ran: Execution) -> str:
    if ran.stopped:
        return f"went over the {ran.stopped} limit."
    if ran.returncode and (complaint := ran.stderr.strip().rpartition("\n")[2]):
        return f"crashed: {complaint[:200]}"
    return f"ended with status {ran.returncode} and no result."
