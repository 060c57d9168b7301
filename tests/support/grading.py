"""Make a task and grade a reply in one line each."""

from evalresearch.core.calls import Reply
from evalresearch.core.tasks import Task
from evalresearch.graders import Grading, grade
from evalresearch.sandbox import Sandbox

GRADING = Grading(Sandbox())


def task(grader, answer="", **fields):
    return Task(id="t", grader=grader, answer=answer, **fields)


async def graded(task, text, grading=GRADING, **fields):
    return await grade(task, Reply(text=text, **fields), grading)
