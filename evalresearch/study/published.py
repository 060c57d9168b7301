"""The five suites whose grades EvalResearchBench published, ready to audit and analyze."""

from evalresearch.core.calls import is_cut_off
from evalresearch.core.errors import InputError, unknown_name
from evalresearch.core.evaluation import Evaluation, Origin
from evalresearch.core.settings import builtin_folder
from evalresearch.core.trials import Outcome, Trial
from evalresearch.targets.bank import read_bank
from evalresearch.targets.names import Names

PUBLISHED = ("gpt-6-astra", "kimi-k3", "glm-5-3", "deepseek-v4-pro", "grok-4-7")


def published_evaluation(name: str) -> Evaluation:
    if name not in PUBLISHED:
        raise InputError(unknown_name("published suite", name, PUBLISHED))
    folder = builtin_folder("panel") / "erb-recorded" / "suites" / name
    candidates = Names("candidate")
    tasks, recordings = read_bank(folder, candidates, closed=False)
    trials = []
    for (candidate, task_id), response in recordings.items():
        graded: Outcome = "truncated" if is_cut_off(response.finish_reason) else "finished"
        trial = Trial(
            candidate=candidate,
            task_id=task_id,
            outcome="ungraded" if response.verdict is None else graded,
            cause="not_recorded" if response.verdict is None else "",
            score=response.verdict,
            finish_reason=response.finish_reason,
            max_tokens=tasks[task_id].max_tokens,
        )
        trials.append(trial)
    unpublished = ("question text", "replies", "token counts")
    origin = Origin(tool="EvalResearchBench", path=f"erb:{name}", cannot_show=unpublished)
    return Evaluation(tasks, trials, dict.fromkeys(candidates.known, origin))
