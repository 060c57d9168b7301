"""The finding shared by the auditors that dispute a grade."""

from collections.abc import Callable
from typing import Any

from evalresearch.audits.auditor import found, quoted
from evalresearch.audits.case import Affected, Case
from evalresearch.core.findings import Finding, Severity
from evalresearch.core.trials import Trial


def reads_as(case: Case, grade: float, right: bool) -> Callable[[Trial], bool]:
    """A test for trials given this grade, which our own reading of the key finds right or wrong."""
    from evalresearch.graders import reread

    def test(trial: Trial) -> bool:
        task = case.tasks[trial.task_id]
        if trial.score != grade or not (trial.text and task.answer) or task.environment:
            return False
        return reread(task, trial.text) is right

    return test


def disputed(
    case: Case, hit: Affected, severity: Severity, wording: str, grade: float, **fields: Any
) -> Finding:
    """`grade` is what the trials should have had."""
    trial = hit.trials[0]
    key = case.tasks[trial.task_id].answer
    ending = " ".join((trial.text or "").split())[-50:]
    example = f"{trial.task_id} ends {quoted(ending)}" + (f", key {quoted(key, 30)}" if key else "")
    score = hit.cell.tally.score or 0.0
    change = sum(case.tasks[t.task_id].weight * (grade - (t.score or 0.0)) for t in hit.trials)
    completed = case.weight(trial for trial in hit.cell.trials if trial.completed)
    regraded = score + change / completed if completed else score
    return found(
        severity,
        f"{hit} replies {wording}: {hit.share:.1%} of the weight. For example, {example}.",
        consequence=f"Regraded, it would score {regraded:.3f} instead of {score:.3f}.",
        evidence=hit.evidence | {"score": score, "regraded": regraded},
        **hit.fields,
        **fields,
    )
