"""Short summaries of tasks and their pilot trials, for a researcher to act on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from evalresearch.core.tasks import Task
from evalresearch.core.trials import Trial
from evalresearch.lab.tool import Result


def summarise(trials: Sequence[Trial]) -> Result:
    """The mean grade, the share cut off, and how many trials have no grade."""
    grades = [trial.score or 0.0 for trial in trials if trial.completed]
    outcomes = Counter(trial.outcome for trial in trials)
    return {
        "trials": len(trials),
        "score": round(fmean(grades), 4) if grades else None,
        "cut_off": round(outcomes["truncated"] / len(trials), 4) if trials else None,
        **{name: n for name, n in outcomes.items() if name not in ("finished", "truncated")},
    }


def by_family(tasks: Sequence[Task], trials: Sequence[Trial]) -> dict[str, Result]:
    family = {task.id: task.group for task in tasks}
    grouped = defaultdict(list)
    for trial in trials:
        grouped[family[trial.task_id]].append(trial)
    sizes = Counter(family.values())
    return {name: {"tasks": size, **summarise(grouped[name])} for name, size in sizes.items()}


def by_candidate(trials: Sequence[Trial]) -> dict[str, Result]:
    names = dict.fromkeys(trial.candidate for trial in trials)
    return {name: summarise([t for t in trials if t.candidate == name]) for name in names}


def outline(tasks: Sequence[Task]) -> Result:
    """How many tasks there are, by domain and family."""
    domains: dict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        domains[task.domain][task.group] += 1
    return {"tasks": len(tasks), "domains": {name: dict(n) for name, n in domains.items()}}
