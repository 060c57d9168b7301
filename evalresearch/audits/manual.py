"""The auditors' docstrings as one Markdown page, which is docs/auditors.md."""

import re
from collections.abc import Sequence

from evalresearch.audits.auditor import Auditor

_OPENING = """\
# Auditors

What each auditor checks, and when to distrust it. [Auditing](audit.md) covers the command and
the policy. `evalresearch audit --explain all --markdown` writes this page from the auditors'
docstrings.

| Code | Kind | Finds |
| --- | --- | --- |
"""
_LABEL = re.compile(r"^(Why it matters|When it misfires|Settings):", re.MULTILINE)


def manual(auditors: Sequence[Auditor]) -> str:
    rows = "".join(
        f"| [{a.code}](#{a.code.lower()}-{a.name}) | {a.kind} | {a.summary} |\n" for a in auditors
    )
    pages = (f"\n## {a.code} {a.name}\n\n{a.doc}\n" for a in auditors)
    return _OPENING + rows + _LABEL.sub(r"**\1:**", "".join(pages))
