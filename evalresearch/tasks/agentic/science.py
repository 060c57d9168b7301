"""Numerical tools among distractors, graded on the answer and on the calls that led to it."""

import math
from functools import partial
from statistics import mean

from pydantic import Field, model_validator

from evalresearch.core.calls import Reply
from evalresearch.core.errors import unknown_name
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Grade
from evalresearch.graders import Grading
from evalresearch.tasks.agentic.environment import Environment, Settings
from evalresearch.tasks.agentic.formulas import FORMULAS, Formula
from evalresearch.tasks.agentic.tools import Tool, ToolError, tool

TOLERANCE = 0.01
"""Lets a candidate round what it passes on."""


class ScienceSettings(Settings):
    """Built-in numerical tools. The candidate must get the result of each call in `reference`, in
    any order, and the answer. The stages are selection, chain and answer."""

    tools: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_a_chain(self) -> "ScienceSettings":
        for name in self.tools:
            if name not in FORMULAS:
                raise ValueError(unknown_name("tool", name, FORMULAS))
        if not self.reference or any(step.tool not in self.tools for step in self.reference):
            raise ValueError("reference must be one or more calls to the listed tools")
        return self


def compute(formula: Formula, **arguments: float) -> float:
    """To six figures, so that no platform's last bits show."""
    try:
        result = float(formula.function(**arguments))
    except (ArithmeticError, ValueError, TypeError, RuntimeError):
        result = math.nan
    if not math.isfinite(result):
        raise ToolError(f"{formula.name} has no result for these values.")
    return float(f"{result:.6g}")


class Science(Environment[ScienceSettings]):
    shape = ScienceSettings

    def __init__(self, task: Task, settings: ScienceSettings, grading: Grading) -> None:
        super().__init__(task, settings, grading)
        self.results: dict[str, list[float]] = {}

    def tools(self) -> list[Tool]:
        tools = []
        for formula in map(FORMULAS.__getitem__, self.settings.tools):
            description = f"{formula.description}. Returns {formula.gives}."
            shaped = tool(formula.function, formula.name, description)
            tools.append(Tool(shaped.spec, shaped.arguments, partial(self._call, formula)))
        return tools

    def _call(self, formula: Formula, **arguments: float) -> str:
        results = self.results.setdefault(formula.name, [])
        results.append(compute(formula, **arguments))
        return f"{formula.gives} = {results[-1]:g}"

    async def grade(self, reply: Reply) -> Grade:
        answer = await self.grade_answer(reply)
        if answer.score is None:
            return answer
        chain = self.settings.reference
        try:
            wanted = [compute(FORMULAS[step.tool], **step.arguments) for step in chain]
        except ToolError as error:
            return Grade(score=None, cause="grader_error", detail=f"In the reference, {error}")
        missed = [
            step.tool
            for step, value in zip(chain, wanted, strict=True)
            if not any(
                math.isclose(result, value, rel_tol=TOLERANCE)
                for result in self.results.get(step.tool, ())
            )
        ]
        stages = {
            "selection": mean(step.tool in self.results for step in chain),
            "chain": 1 - len(missed) / len(chain),
            "answer": answer.score,
        }
        return Grade(
            score=0 if missed else answer.score,
            extracted=answer.extracted,
            detail=f"The chain breaks at {missed[0]}. {answer.detail}" if missed else answer.detail,
            stages=stages,
        )
