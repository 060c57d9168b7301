"""What every command shares: `--json`, progress, errors, and text that stays text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from evalresearch.core.errors import InputError
from evalresearch.core.progress import Progress

if TYPE_CHECKING:
    from evalresearch.core.records import Record

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Result = TypeVar("Result", bound="Record")

# Escape sequences and direction overrides in a reply could redraw or disguise the output.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def execute(
    work: Callable[[Progress], Result], render: Callable[[Result], None], as_json: bool
) -> Result:
    """Do a command's work and show its result. A result that has `stopped` exits with 3."""
    with clean_errors(as_json), _progress() as progress:
        result = work(progress)
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=2))
    else:
        render(result)
    if stopped := getattr(result, "stopped", None):
        warn(f"stopped early: {stopped}")
        raise typer.Exit(3)
    return result


@contextmanager
def clean_errors(as_json: bool = False) -> Iterator[None]:
    """Turn what a user can fix into a message and an exit status."""
    try:
        yield
    except (InputError, OSError, KeyboardInterrupt) as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        cause = "interrupted." if interrupted else str(error)
        message = "\n".join([cause, *getattr(error, "__notes__", [])])
        warn(f"error: {message}")
        if as_json:
            print(json.dumps({"error": message}))
        raise typer.Exit(130 if interrupted else 2) from None


def printable(value: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def say(message: str = "", style: str = "", indent: int = 0) -> None:
    """Print text, never markup, wrapped to the terminal."""
    from rich.text import Text

    console = _console()
    for line in Text(printable(message)).wrap(console, console.width - indent, overflow="ignore"):
        console.print(Text(" " * indent + line.plain.rstrip(), style), soft_wrap=True)


def heading(title: str) -> None:
    say(f"\n{title}", "bold")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns hold words; the rest hold figures and align right."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, title in enumerate(header):
        justify: Any = "left" if index < left else "right"
        grid.add_column(Text(printable(title)), justify=justify, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    _console().print(grid)


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:,.{digits}f}"


def _console(*, stderr: bool = False) -> Any:
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, highlight=False, width=120 if piped else None)


@contextmanager
def _progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line for each piece of work that lasts."""
    if not sys.stderr.isatty():
        yield _log_progress()
        return
    from rich import progress as rich

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
    )
    with rich.Progress(*columns, console=_console(stderr=True), transient=True) as bars:
        ids: dict[str, rich.TaskID] = {}

        def show(label: str, done: int, total: int) -> None:
            if label not in ids:
                ids[label] = bars.add_task(printable(label))
            bars.update(ids[label], completed=done, total=total, visible=done < total)

        yield show


def _log_progress() -> Progress:
    from time import monotonic

    last = monotonic()

    def show(label: str, done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last > 10:
            last = monotonic()
            warn(f"{label}: {done:,} of {total:,}")

    return show
