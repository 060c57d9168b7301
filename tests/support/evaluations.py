"""Small evaluations for the auditors' tests."""

from evalresearch.audits import Policy, examine
from evalresearch.core.evaluation import Evaluation
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Trial

_MARKS = {
    "1": {"outcome": "finished", "score": 1},
    "0": {"outcome": "finished", "score": 0},
    "T": {"outcome": "truncated", "score": 0, "finish_reason": "length"},
    "L": {"outcome": "limit_stopped", "cause": "tokens"},
    "E": {"outcome": "errored", "cause": "provider"},
    "U": {"outcome": "ungraded", "cause": "no_verdict"},
    "N": {"outcome": "not_run", "cause": "budget"},
}


def sheet(marks, weights=(), **fields):
    """From a string for each candidate, with one of `_MARKS` for each question: {"a": "110T"}."""
    size = max(map(len, marks.values()))
    weights = [*weights, *[1] * (size - len(weights))]
    tasks = {f"q{i}": Task(id=f"q{i}", weight=weight) for i, weight in enumerate(weights)}
    trials = [
        Trial(candidate=name, task_id=f"q{i}", **_MARKS[mark])
        for name, row in marks.items()
        for i, mark in enumerate(row)
    ]
    return Evaluation(tasks, trials, **fields)


def suite(tasks, trials=(), **fields):
    """From each task's fields; ids run q0, q1 and so on."""
    made = {f"q{i}": Task(id=f"q{i}", **task) for i, task in enumerate(tasks)}
    return Evaluation(made, list(trials), **fields)


def reply(score=0, task="q0", candidate="a", **fields):
    return Trial(
        candidate=candidate, task_id=task, **{"outcome": "finished", **fields}, score=score
    )


def findings(evaluation, code, policy=None):
    return [f for f in examine(evaluation, policy or Policy()) if f.code == code]
