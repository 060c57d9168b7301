from collections.abc import Iterator

from evalresearch.audits.auditor import auditor
from evalresearch.audits.case import Case
from evalresearch.audits.repeats import repeat_findings
from evalresearch.core.findings import Finding


@auditor("DU001", "duplicates")
def duplicates(case: Case) -> Iterator[Finding]:
    """Questions with the same text and key, apart from case, spacing and the order of choices.

    Why it matters: a repeated question is a hidden weight, and makes the score look more precise
    than it is.

    When it misfires: you repeat questions on purpose to average out sampling. Use repeats or
    epochs for that; they are not counted here.

    Settings: `duplicates.warning` and `duplicates.error`, as the copies' share of the weight.
    """
    return repeat_findings(case, "duplicate", "repeat another", proved=True)
