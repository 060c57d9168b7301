"""Read and write suites. A frozen suite is a folder, named by the hash of its tasks."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalresearch.core.errors import InputError
from evalresearch.core.files import parse_json, read_json, write_json, write_text
from evalresearch.core.records import check_format, digest, explain
from evalresearch.core.tables import Row, read_table
from evalresearch.core.tasks import Task

FORMAT = 1
_ALIASES = {"task_id": "id", "question": "prompt"}


def suite_hash(tasks: Iterable[Task]) -> str:
    return digest([task.plain() for task in sorted(tasks, key=lambda task: task.id)])


def read_suite(path: Path) -> list[Task]:
    """A file of tasks, a folder with a `tasks.jsonl`, or a run that holds such a folder."""
    if path.is_dir():
        path = _tasks_file(path)
    tasks: dict[str, Task] = {}
    for row in read_table(path, ["id"], _ALIASES):
        task = _task(row)
        if tasks.setdefault(task.id, task) != task:
            raise row.error(f'an earlier, different task also has the id "{task.id}". Rename one.')
    if not tasks:
        raise InputError(f"{path} holds no tasks. Add rows with id, prompt and answer.")
    return list(tasks.values())


def read_manifest(folder: Path) -> dict[str, Any]:
    """What was recorded when a suite was written: its `hash`, and any notes."""
    manifest = read_json(folder / "suite.json")
    found = manifest.get("format") if isinstance(manifest, dict) else None
    check_format(folder / "suite.json", found, FORMAT)
    return dict(manifest)


def write_suite(folder: Path, tasks: Sequence[Task], **notes: Any) -> str:
    """Write the tasks and their manifest, and return the suite's hash."""
    lines = (json.dumps(task.plain(), ensure_ascii=False) + "\n" for task in tasks)
    write_text(folder / "tasks.jsonl", "".join(lines))
    content = suite_hash(tasks)
    write_json(folder / "suite.json", {"format": FORMAT, "hash": content, **notes})
    return content


def _tasks_file(folder: Path) -> Path:
    for name in ("tasks.jsonl", "tasks.jsonl.gz", "tasks.csv", "suite/tasks.jsonl"):
        if (file := folder / name).exists():
            if (file.parent / "suite.json").exists():
                read_manifest(file.parent)
            return file
    raise InputError(f"{folder} has no tasks.jsonl. Give a suite's folder or a file of tasks.")


def _task(row: Row) -> Task:
    fields = {key: cell for key, cell in row.cells.items() if key in Task.model_fields}
    for key in ("grader", "choices", "environment", "metadata"):
        if isinstance(cell := fields.get(key), str) and cell.lstrip().startswith(("{", "[")):
            fields[key] = parse_json(cell, f"{row.path}, line {row.line}: {key}")
    if isinstance(cell := fields.get("choices"), str):
        fields["choices"] = [choice.strip() for choice in cell.split("|")]
    if not isinstance(fields.get("answer", ""), str):
        fields["answer"] = json.dumps(fields["answer"])
    fields |= {key: row.number(key) for key in ("weight", "max_tokens") if key in fields}
    if extra := {key: cell for key, cell in row.cells.items() if key not in Task.model_fields}:
        fields["metadata"] = {**extra, **fields.get("metadata", {})}
    try:
        return Task.model_validate(fields)
    except ValidationError as error:
        raise row.error(f"{explain(error)}.") from None
