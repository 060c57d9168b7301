from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from evalresearch.cli.terminal import AsJson, Result, execute, heading, say, warn
from evalresearch.core.progress import Progress

if TYPE_CHECKING:
    from evalresearch.reports import Report

Kind = StrEnum("Kind", ["run", "audit", "comparison"])


def command(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Runs, campaigns, logs, suites or score tables."),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="[default: report.html, in the run or here]")
    ] = None,
    kind: Annotated[Kind | None, Option(help="[default: what the paths call for]")] = None,
    policy: Annotated[str | None, Option(help="An audit's thresholds and waivers.")] = None,
    panel: Annotated[str | None, Option(help="The panel of a comparison's tables.")] = None,
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="CANDIDATE", help="Drop a candidate from a comparison. May be repeated."),
    ] = None,
    percent: Annotated[bool, Option("--percent", help="Score tables run from 0 to 100.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page for a run, an audit or a comparison.

    It opens with a verdict, works offline, and holds the prompts and replies.

    \b
    Examples:
      evalresearch report runs/first                    that run's page
      evalresearch report logs/ --out audit.html        an audit of another tool's logs
      evalresearch report runs/ published               a comparison
      evalresearch report runs/a runs/b --kind audit    two runs audited as one panel
    """
    from evalresearch.reports import report

    options: dict[str, Any] = {
        "out": out,
        "kind": kind and kind.value,
        "policy": policy,
        "panel": panel,
        "leave_out": leave_out or (),
        "percent": percent,
    }
    result = execute(
        lambda progress: report(*paths, **options, progress=progress), _render, as_json
    )
    for message in result.unreadable:
        warn(f"warning: not audited: {message}")


def _render(result: "Report") -> None:
    for verdict in result.verdicts:
        heading(verdict.headline)
        for use in verdict.uses:
            say(f"{use.purpose}: {use.answer}", indent=2)
    say(f"\nReport: {result.report}")


def execute_run(
    work: Callable[[Progress], Result], render: Callable[[Result], None], as_json: bool
) -> None:
    """`execute`, for a command that leaves a run: its page is written, and its path shown."""
    pages: list[str] = []

    def work_and_report(progress: Progress) -> Result:
        result = work(progress)
        if run := getattr(result, "run", None):
            # The result is paid for and saved, so nothing that goes wrong here may hide it.
            try:
                from evalresearch.reports import report

                pages.append(report(run, progress=progress).report)
            except (Exception, KeyboardInterrupt) as error:
                cause = str(error).removesuffix(".") or type(error).__name__
                warn(f"warning: no new report: {cause}. Try `evalresearch report {run}`.")
        return result

    def render_and_link(result: Result) -> None:
        render(result)
        for page in pages:
            say(f"Report: {page}")

    execute(work_and_report, render_and_link, as_json)
