"""Grade replies, and prove that a task can be graded before any money is spent on it."""

from evalresearch.graders.grading import Grading, render_prompt
from evalresearch.graders.kinds import (
    describe,
    grade,
    needs_judge,
    needs_only_text,
    needs_sandbox,
    reread,
)
from evalresearch.graders.proof import prove
from evalresearch.graders.reading import final_answer

__all__ = [
    "Grading",
    "describe",
    "final_answer",
    "grade",
    "needs_judge",
    "needs_only_text",
    "needs_sandbox",
    "prove",
    "render_prompt",
    "reread",
]
