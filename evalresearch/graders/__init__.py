"""Grade replies, and prove that a task can be graded before any money is spent on it."""

from evalresearch.graders.grading import Grading, render_prompt

__all__ = ["Grading", "render_prompt"]
