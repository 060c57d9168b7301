"""Read stored replies: a panel's recordings, or a file given to `grade`."""

from collections.abc import Iterator
from pathlib import Path

from evalresearch.core.records import Record
from evalresearch.core.tables import Row, read_table

_ALIASES = {"model": "candidate", "item": "task_id", "task": "task_id", "score": "verdict"}


class Response(Record):
    candidate: str
    task_id: str
    text: str | None = None
    verdict: float | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def read_responses(path: Path) -> Iterator[tuple[Row, Response]]:
    """Each response with its row, so that a caller's own complaints can name the line."""
    for row in read_table(path, ["candidate", "task_id"], _ALIASES):
        verdict = row.cells.get("verdict")
        verdict = float(verdict) if isinstance(verdict, bool) else row.number("verdict")
        if verdict is not None and not 0 <= verdict <= 1:
            raise row.error(f"verdict is {verdict:g}. Give a grade from 0 to 1.")
        text = row.cells.get("text")
        response = Response(
            candidate=row.text("candidate"),
            task_id=row.text("task_id"),
            text=None if text is None else str(text),
            verdict=verdict,
            finish_reason=row.text("finish_reason", "") or None,
            input_tokens=_count(row, "input_tokens"),
            output_tokens=_count(row, "output_tokens"),
        )
        yield row, response


def _count(row: Row, column: str) -> int | None:
    count = row.number(column)
    if count is not None and count < 0:
        raise row.error(f"{column} is {count:g}. Give a count of 0 or more, or leave it empty.")
    return None if count is None else round(count)
