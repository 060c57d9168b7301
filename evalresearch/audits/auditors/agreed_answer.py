from collections import Counter
from collections.abc import Iterator

from evalresearch.audits.auditor import auditor, quoted
from evalresearch.audits.case import Case
from evalresearch.audits.keys import Doubt, given_answer, key_findings
from evalresearch.core.findings import Finding


@auditor("KY002", "grader")
def agreed_answer(case: Case) -> Iterator[Finding]:
    """Questions on which most candidates give the same answer, and it is not the key.

    Why it matters: models that are wrong are usually wrong in different ways. When they agree,
    the key is the likelier mistake, and their answer is the likely correction.

    When it misfires: the question is a trap with one tempting answer. With few choices agreement
    comes cheaply, so such questions are reported only when nobody matches the key.

    Settings: `keys.min_candidates` and `keys.agreement`.
    """
    policy = case.policy.keys
    doubts = {}
    for id, grades in case.grades.items():
        task, needed = case.tasks[id], max(policy.min_candidates, policy.agreement * len(grades))
        failed = {name for name, grade in grades.items() if not grade}
        if len(failed) < needed or not task.answer or (task.choices and len(failed) < len(grades)):
            continue
        answers = {t.candidate: given_answer(t) for t in case.finished[id] if t.candidate in failed}
        for answer, count in Counter(filter(None, answers.values())).most_common(1):
            if count >= needed and answer != task.answer.strip():
                doubts[id] = Doubt(
                    count / len(grades),
                    f"{count} of {len(grades)} say {quoted(answer, 24)}, "
                    f"key {quoted(task.answer, 24)}",
                    {"answer": answer, "key": task.answer, "count": count, "of": len(grades)},
                )
    return key_findings(case, doubts, "warning", "Candidates agree against the key of {questions}")
