"""SWE-rebench's rule: a patch must repair one list of tests and keep another passing.

Badertdinov et al., arXiv 2602.23866. The tests are run elsewhere; this grades their outcomes.
"""

from collections.abc import Collection, Sequence

from evalresearch.core.trials import Grade


def judge_outcomes(
    passed: Collection[str],
    fail_to_pass: Sequence[str],
    pass_to_pass: Sequence[str],
    *,
    allow_extra: bool = False,
) -> Grade:
    """All or nothing, with the passing share of each list as a stage.

    As in SWE-rebench V2, a passing test that neither list names fails the task, unless allowed.
    """
    passed = set(passed)
    stages, faults = {}, {}
    for stage, tests in (("fail_to_pass", fail_to_pass), ("pass_to_pass", pass_to_pass)):
        failed = [test for test in tests if test not in passed]
        faults[f"{stage.upper()} not passed"] = failed
        stages[stage] = 1 - len(failed) / len(tests) if tests else 1.0
    if not allow_extra:
        faults["Passed but in neither list"] = sorted(passed - {*fail_to_pass, *pass_to_pass})
    detail = " ".join(f"{what}: {_some(tests)}." for what, tests in faults.items() if tests)
    return Grade(score=not detail, detail=detail or "Every listed test passed.", stages=stages)


def _some(tests: Sequence[str]) -> str:
    return ", ".join(tests[:5]) + (f" and {len(tests) - 5} more" if len(tests) > 5 else "")
