"""An analysis project to reproduce, graded by CORE-Bench's prediction-interval rule."""

import json
from typing import Self

from pydantic import Field, model_validator

from evalresearch.core.calls import Reply
from evalresearch.core.trials import Grade
from evalresearch.graders.intervals import is_number, judge_report
from evalresearch.tasks.agentic.workspace import FileEnvironment, FileSettings, RelativePath

REPORT = "report.json"


class ReproductionSettings(FileSettings):
    """A workspace in which the candidate writes report.json, with an answer under each question.
    All must agree with the reference runs. The stages are run, report and answers."""

    runs: tuple[dict[str, float | str], ...] = Field(min_length=1)
    """Each reference run's answers, by question."""
    outputs: dict[RelativePath, str] = {}
    """Files that a faithful run writes. They make the stage `run`, and never decide the score."""

    @model_validator(mode="after")
    def _runs_match(self) -> Self:
        first, *rest = ({key: is_number(value) for key, value in run.items()} for run in self.runs)
        if not first or any(run != first for run in rest):
            raise ValueError("every run must answer the same questions with the same types")
        return self


class Reproduction(FileEnvironment[ReproductionSettings]):
    shape = ReproductionSettings

    async def grade(self, reply: Reply) -> Grade:
        runs, outputs = self.settings.runs, self.settings.outputs
        try:
            report = json.loads(self.left_in(REPORT))
        except (ValueError, RecursionError):
            report = None
        valid = isinstance(report, dict)
        judged = judge_report(report if valid else {}, runs)
        stages = {
            "run": all(self.left_in(path) == text for path, text in outputs.items()),
            "report": valid and runs[0].keys() <= report.keys(),
            "answers": sum(check.score for check in judged.checks) / len(judged.checks),
        }
        if not outputs:
            del stages["run"]
        detail = judged.detail if valid else f"{REPORT} is missing or is not a JSON object."
        return Grade(score=judged.score, detail=detail, stages=stages, checks=judged.checks)
