"""A plain table of model, task and score, with whatever further columns it has."""

from collections import Counter
from pathlib import Path

from evalresearch.core.calls import Usage
from evalresearch.core.errors import InputError
from evalresearch.core.evaluation import Origin
from evalresearch.core.tables import Row, read_table
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Trial
from evalresearch.formats.logs.log import RECORDED, Json, Log, number, reply_outcome, scale_of

TOOL = "table"
_NAMES = {
    "model": "candidate model_name",
    "task": "task_id item item_id question_id sample_id",
    "score": "verdict grade correct is_correct passed",
    "text": "response reply output completion",
    "prompt": "question",
    "answer": "target key gold",
    "family": "subtask category subject",
    "source": "dataset benchmark",
    "finish_reason": "stop_reason",
    "input_tokens": "prompt_tokens",
    "output_tokens": "completion_tokens",
    "repeat": "epoch",
    "usd": "cost",
}
_ALIASES = {alias: name for name, aliases in _NAMES.items() for alias in aliases.split()}
_BLANKS = {"", "na", "n/a", "nan", "null", "none"}


def read_plain(path: Path) -> list[Log]:
    tasks: dict[str, Task] = {}
    ids: dict[tuple[str, str], str] = {}
    replies: list[tuple[str, str, float | None, Json]] = []
    for row in read_table(path, ["model", "task", "score"], _ALIASES):
        name = row.text("source", ""), row.text("task")
        if name not in ids:
            id = ids[name] = "/".join(name) if name[1] in tasks else name[1]
            tasks[id] = _task(row, id)
        replies.append((row.text("model"), ids[name], _score(row), _reply(row)))
    if not any(score is not None or fields for _, _, score, fields in replies):
        raise InputError(f"{path} has no row with a model, a task and a score.")
    table = Log("", Origin(tool=TOOL, path=str(path)))
    scale = scale_of((score for _, _, score, _ in replies), table)
    present = {key for *_, fields in replies for key in fields}
    facts = {"finish_reason": "finish reasons", "usage": "token counts", "text": "replies"}
    table.cannot_show(*(fact for key, fact in facts.items() if key not in present))
    logs: dict[str, Log] = {}
    repeats = Counter[tuple[str, str]]()
    for model, id, score, fields in replies:
        if model not in logs:
            logs[model] = Log(model, table.origin, tasks)
        fields |= _ending(score and score / scale, fields)
        trial = Trial(candidate=model, task_id=id, repeat=repeats[model, id], **fields)
        logs[model].trials.append(trial)
        repeats[model, id] += 1
    for log in logs.values():
        log.fill(((id, 0) for id in tasks), "not_run", "not_recorded")
    return list(logs.values())


def _task(row: Row, id: str) -> Task:
    labels = ("prompt", "answer", "domain", "family", "source", "shared_call")
    fields: Json = {column: text for column in labels if (text := row.text(column, ""))}
    if (weight := row.number("weight")) is not None:
        if weight < 0:
            raise row.error(f"weight is {weight:g}. Give a weight of 0 or more.")
        fields["weight"] = weight
    return Task(id=id, **fields) if "answer" in fields else Task(id=id, grader=RECORDED, **fields)


def _score(row: Row) -> float | None:
    cell = row.cells.get("score")
    if (score := number(cell)) is not None or str(cell).strip().lower() in _BLANKS:
        return score
    return row.number("score")


def _reply(row: Row) -> Json:
    cells, fields = row.cells, {}
    for column, name in (("text", "text"), ("finish_reason", "finish_reason"), ("error", "detail")):
        if column in cells and (column == "text" or number(cells[column]) != 0):
            fields[name] = str(cells[column])
    found: Json = {
        key: text for key, text in fields.items() if key == "text" or text.lower() not in _BLANKS
    }
    if "max_tokens" in cells:
        found["max_tokens"] = _count(row, "max_tokens") or None
    if "usd" in cells:
        found["usd"] = row.number("usd")
    if "output_tokens" in cells:
        counts = ("input_tokens", "output_tokens", "reasoning_tokens")
        found["usage"] = Usage.model_validate(
            {key: _count(row, key) for key in counts if key in cells}
        )
    return found


def _count(row: Row, column: str) -> int:
    count = row.number(column) or 0
    if count < 0:
        raise row.error(f"{column} is {count:g}. Give a count of 0 or more, or leave it empty.")
    return round(count)


def _ending(score: float | None, reply: Json) -> Json:
    if "detail" in reply or reply.get("finish_reason") == "error":
        return {"outcome": "errored", "cause": "provider", "counted_as": score}
    return {"outcome": reply_outcome(reply.get("finish_reason"), score), "score": score}
