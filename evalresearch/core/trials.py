"""One candidate on one task. Our runs, recordings and other tools' logs all become these."""

from typing import Annotated, Literal

from pydantic import Field

from evalresearch.core.calls import Message, Usage
from evalresearch.core.records import Record

Outcome = Literal["finished", "truncated", "limit_stopped", "errored", "ungraded", "not_run"]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Check(Record):
    """One part of a grade that has several."""

    name: str
    score: float
    weight: float = 1.0
    correctness: bool = True
    """False for a check of form alone, such as length or valid JSON."""


class Grade(Record):
    score: Fraction | None
    """None when the grader could not decide, which is never the same as wrong."""
    extracted: str | None = None
    """The final answer as the grader read it."""
    detail: str = ""
    """Why, in a sentence."""
    cause: str = ""
    """Without a score: `grader_error`, `judge_truncated`, `no_verdict`, `judge_error`, `budget`."""
    stages: dict[str, float] = Field(default_factory=dict)
    checks: tuple[Check, ...] = ()


class Trial(Record):
    candidate: str
    task_id: str
    repeat: int = 0
    outcome: Outcome
    """`finished`: the reply ended by itself and was graded. `truncated`: it hit its output cap.
    `limit_stopped`: a turn, token or time limit ended it. `errored`: the provider failed.
    `ungraded`: there is a reply but no grade. `not_run`: planned and never asked."""
    score: Fraction | None = None
    """Counts only when finished or truncated."""
    text: str | None = None
    """None where the reply was not recorded."""
    finish_reason: str | None = None
    usage: Usage | None = None
    max_tokens: int | None = None
    usd: float | None = None
    extracted: str | None = None
    detail: str = ""
    cause: str = ""
    """Why it is incomplete: a grade's cause, or `budget`, `deadline`, `provider`, `turns`,
    `tokens`, `time`, `aborted`, `killed`, `not_recorded`."""
    stages: dict[str, float] | None = None
    checks: tuple[Check, ...] = ()
    transcript: tuple[Message, ...] = ()
    """Every turn of a multi-turn task."""
    counted_as: float | None = None
    """The score that another tool put in its headline for a trial that we hold incomplete."""

    @property
    def completed(self) -> bool:
        """Whether it belongs in the protocol's denominator."""
        return self.score is not None and self.outcome in ("finished", "truncated")
