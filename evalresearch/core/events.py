"""One call to the lab. Resume, the report and the diagnosis all read the same log of these."""

from typing import Any

from evalresearch.core.records import Record


class Event(Record):
    id: int
    time: float
    """Seconds since the epoch."""
    tool: str
    arguments: dict[str, Any]
    result: dict[str, Any]
    error: str | None = None
    draft: int
    """The version of the draft after the call."""
