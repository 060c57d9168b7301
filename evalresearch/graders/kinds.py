"""The kinds of grader, and the one function that grades with any of them."""

import asyncio
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from evalresearch.core.calls import Reply
from evalresearch.core.errors import InputError, unknown_name
from evalresearch.core.records import explain, field_docs
from evalresearch.core.tasks import Spec, Task
from evalresearch.core.trials import Grade
from evalresearch.graders import code
from evalresearch.graders import settings as shapes
from evalresearch.graders.algebra import grade_math
from evalresearch.graders.choice import grade_choice
from evalresearch.graders.constraints import grade_constraints
from evalresearch.graders.exact import grade_exact
from evalresearch.graders.function_calls import grade_calls
from evalresearch.graders.grading import GraderError, Grading
from evalresearch.graders.intervals import IntervalsSettings, grade_intervals
from evalresearch.graders.judge import SAME_AS_KEY, ask_judge
from evalresearch.graders.numeric import grade_numeric, values_of
from evalresearch.graders.outcomes import OutcomesSettings, grade_outcomes
from evalresearch.graders.structured import grade_json, grade_literal, grade_schema
from evalresearch.graders.values import MISSING, parse_literal

SETTINGS: dict[str, type[BaseModel]] = {
    "exact": shapes.ExactSettings,
    "numeric": shapes.NumericSettings,
    "choice": shapes.ChoiceSettings,
    "math": shapes.MathSettings,
    "literal": shapes.LiteralSettings,
    "json": shapes.JsonSettings,
    "json_schema": shapes.SchemaSettings,
    "constraints": shapes.ConstraintsSettings,
    "function_calls": shapes.CallsSettings,
    "code": code.TestsSettings,
    "python": code.FunctionSettings,
    "rubric": shapes.RubricSettings,
    "match_then_judge": shapes.MatchThenJudgeSettings,
    "intervals": IntervalsSettings,
    "test_outcomes": OutcomesSettings,
    "recorded": shapes.RecordedSettings,
}
TextGrader = Callable[[Task, str, Any], Grade]
KEYED: dict[str, TextGrader] = {
    "exact": grade_exact,
    "numeric": grade_numeric,
    "choice": grade_choice,
    "math": grade_math,
    "literal": grade_literal,
    "json": grade_json,
}
"""The kinds that compare a final answer with the key."""
_TEXT: dict[str, TextGrader] = {
    **KEYED,
    "json_schema": grade_schema,
    "constraints": grade_constraints,
    "intervals": grade_intervals,
    "test_outcomes": grade_outcomes,
}
_DEFAULT = Spec(kind="exact")


def needs_judge(task: Task) -> bool:
    return task.grader.kind in ("rubric", "match_then_judge")


def needs_sandbox(task: Task) -> bool:
    return task.grader.kind in ("code", "python")


def needs_only_text(task: Task) -> bool:
    """Whether it is asked in one turn, and graded with no judge and no other process."""
    return not task.environment and task.grader.kind in _TEXT and not _needs_worker(task.grader)


def _needs_worker(spec: Spec) -> bool:
    return spec.kind in ("math", "json_schema") or bool(spec.settings.get("pattern"))


def settings_of(spec: Spec) -> Any:
    if spec.kind not in SETTINGS:
        raise GraderError(unknown_name("grader", spec.kind, SETTINGS))
    if spec.kind in KEYED and not spec.settings:
        return _default_settings(spec.kind)
    try:
        settings = SETTINGS[spec.kind].model_validate(spec.settings)
    except ValidationError as error:
        known = ", ".join(_fields(SETTINGS[spec.kind])) or "none"
        raise GraderError(f"grader {spec.kind}: {explain(error)}. Its settings: {known}.") from None
    if isinstance(settings, shapes.MatchThenJudgeSettings):
        if settings.match.kind not in KEYED:
            raise GraderError(unknown_name("first stage", settings.match.kind, KEYED))
        settings_of(settings.match)
    return settings


@cache
def _default_settings(kind: str) -> BaseModel:
    """Shared, because proving a task grades five replies to it."""
    return SETTINGS[kind]()


async def grade(task: Task, reply: Reply, grading: Grading) -> Grade:
    """A grader's own fault leaves the reply ungraded. Only a missing sandbox raises."""
    try:
        return await _grade(task, task.grader, reply, grading)
    except InputError:
        raise
    except (GraderError, TimeoutError) as error:
        return Grade(score=None, cause="grader_error", detail=str(error))
    except Exception as error:
        detail = f"The grader crashed: {type(error).__name__}: {str(error)[:200]}"
        return Grade(score=None, cause="grader_error", detail=detail)


async def _grade(task: Task, spec: Spec, reply: Reply, grading: Grading) -> Grade:
    settings = settings_of(spec)
    if _needs_worker(spec):  # Calls in flight must not wait for it too.
        return await asyncio.to_thread(_TEXT[spec.kind], task, reply.text, settings)
    if spec.kind in _TEXT:
        return _TEXT[spec.kind](task, reply.text, settings)
    match spec.kind:
        case "function_calls":
            return grade_calls(task, reply, settings)
        case "code":
            return await code.grade_tests(task, reply, grading)
        case "python":
            return await code.grade_function(task, reply, grading)
        case "rubric":
            return await ask_judge(task, reply, settings.criteria, settings.max_tokens, grading)
        case "match_then_judge":
            matched = await _grade(task, settings.match, reply, grading)
            if matched.score == 1:
                return matched.model_copy(update={"stages": {"match": 1.0}})
            judged = await ask_judge(task, reply, [SAME_AS_KEY], settings.max_tokens, grading)
            stages = {"match": 0.0} | ({} if judged.score is None else {"judge": judged.score})
            update = {"stages": stages, "extracted": matched.extracted, "checks": ()}
            return judged.model_copy(update=update)
    if reply.verdict is None:
        return Grade(score=None, cause="not_recorded", detail="No verdict was recorded.")
    return Grade(score=reply.verdict, detail="The recorded verdict.")


def kind_for(task: Task) -> str | None:
    """The kind that the look of the key suggests. None without a key."""
    key = task.answer.strip()
    if not key:
        return None
    if task.choices:
        return "choice"
    if key[0] not in "'\"" and values_of(key):
        return "numeric"
    if parse_literal(key) is not MISSING:
        return "literal"
    return "math" if "\\" in key or "^" in key else "exact"


def reread(task: Task, text: str) -> bool | None:
    """Whether a reply is right by the tolerant reading of its key. None if that cannot tell."""
    spec = task.grader
    try:
        spec = settings_of(spec).match if spec.kind == "match_then_judge" else spec
        if spec.kind == "function_calls":
            return grade_calls(task, Reply(text=text), settings_of(spec)).score == 1
        if spec.kind in ("code", "rubric") or spec.kind in _TEXT.keys() - KEYED:
            return None
        if text and text == task.answer:  # As most right replies to a short question are.
            return True
        if spec.kind not in KEYED or spec == _DEFAULT:
            if (kind := kind_for(task)) is None:
                return None
            spec = Spec(kind=kind)
        settings = settings_of(spec).model_copy(update={"strict": False})
        result = KEYED[spec.kind](task, text, settings)
    except (GraderError, TimeoutError, ValueError, RecursionError):
        return None
    # A long key can be put in other words, which no comparison of text would see.
    wordy = spec.kind == "exact" and len(task.answer.split()) > 4
    return None if wordy and result.score != 1 else result.score == 1


def describe() -> dict[str, str]:
    """What each kind checks, and its settings."""
    described = {}
    for kind, shape in SETTINGS.items():
        lines, docs = [inspect.cleandoc(shape.__doc__ or "")], field_docs(shape)
        for name, field in shape.model_fields.items():
            default = "required" if field.is_required() else f"default {_shown(field.default)}"
            lines.append(f"- {field.alias or name} ({default}): {docs.get(name, '')}".rstrip(": "))
        described[kind] = "\n".join(lines)
    return described


def _fields(shape: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in shape.model_fields.items()]


def _shown(default: Any) -> str:
    return to_json(default).decode()
