"""Show each candidate's count and the findings, briefly enough to be read."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from evalresearch.cli.terminal import figure, heading, say, table

if TYPE_CHECKING:
    from evalresearch.core.findings import Finding, Tally

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold", "waived": "bold cyan"}
_OUTCOMES = {
    "truncated": "cut off",
    "limit_stopped": "limited",
    "errored": "errored",
    "ungraded": "ungraded",
    "not_run": "not run",
}


def candidate_rows(tallies: Mapping[str, "Tally"]) -> list[list[str]]:
    """A header and a row for each candidate, the best first, without the columns nobody needs."""
    shown = {k: v for k, v in _OUTCOMES.items() if any(getattr(t, k) for t in tallies.values())}
    reported = any(tally.reported_score is not None for tally in tallies.values())
    header = ["candidate", "planned", "finished", *shown.values(), "score"]
    rows = [header + ["bounds"] * bool(shown) + ["reported"] * reported]
    for name, tally in sorted(tallies.items(), key=lambda item: -(item[1].score or 0)):
        counts = [f"{getattr(tally, key):,}" for key in ("planned", "finished", *shown)]
        bounds = f"{figure(tally.score_low, 3)}-{figure(tally.score_high, 3)}"
        rows.append(
            [name, *counts, figure(tally.score, 3)]
            + [bounds] * bool(shown)
            + [figure(tally.reported_score, 3)] * reported
        )
    return rows


def show_candidates(tallies: Mapping[str, "Tally"]) -> None:
    if tallies:
        header, *rows = candidate_rows(tallies)
        heading("Candidates")
        table(header, rows)
        if "bounds" in header:
            say("Bounds give every trial that did not finish 0, then 1.", "dim")


def level(finding: "Finding") -> str:
    return "waived" if finding.waiver else finding.severity


def summary(findings: Sequence["Finding"]) -> str:
    """Such as "2 errors, 1 note, 3 waived"."""
    levels = [level(finding) for finding in findings]
    parts = [
        f"{count:,} {name}{'s' if count > 1 and name != 'waived' else ''}"
        for name in _STYLES
        if (count := levels.count(name))
    ]
    return ", ".join(parts) or "none"


def grouped(findings: Sequence["Finding"]) -> list[list["Finding"]]:
    """Findings of one code together, in the order given. Each reason for waiving stands apart."""
    groups: dict[tuple[str, str | None], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.waiver), []).append(finding)
    return list(groups.values())


def title(findings: Sequence["Finding"]) -> str:
    """The line that heads a group."""
    from evalresearch.audits import catalogue

    first = findings[0]
    name = known.name if (known := catalogue().get(first.code)) else first.kind
    suspected = all(finding.certainty == "suspected" for finding in findings)
    remarks = ["suspected"] * suspected + [summary(findings)] * (len(findings) > 1)
    return f"{level(first)} {first.code} {name}" + (f" ({'; '.join(remarks)})" if remarks else "")


def statement(finding: "Finding") -> str:
    domain = None if finding.domain == "general" else finding.domain
    place = ", ".join(filter(None, (finding.candidate, domain)))
    return f"{place}: {finding.message}" if place else finding.message


def show_findings(findings: Sequence["Finding"], limit: int | None = 3) -> None:
    """The worst `limit` findings of each code, and of notes and waived ones only the first."""
    heading(f"Findings: {summary(findings)}")
    for group in grouped(findings):
        first = group[0]
        minor = level(first) in ("note", "waived") and limit is not None
        serious = [finding for finding in group if level(finding) != "note" or limit is None]
        shown = group[:1] if minor else serious[:limit]
        say()
        say(title(group), _STYLES[level(first)])
        for finding in shown:
            say(statement(finding), indent=2)
            if finding.consequence and not minor and (finding is first or limit is None):
                say(finding.consequence, indent=4)
        if len(group) > len(shown):
            say(f"and {len(group) - len(shown):,} more", "dim", indent=2)
        if first.waiver:
            say(f"waived because: {first.waiver}", indent=2)
        elif not minor:
            for advice in dict.fromkeys(finding.help for finding in shown):
                say(f"help: {advice}", "green", indent=2)
