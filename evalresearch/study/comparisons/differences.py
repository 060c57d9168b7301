"""Which differences between researchers hold up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import get_args

import numpy as np

from evalresearch.study.comparisons.result import Difference, Evidence, Measure, Verdict
from evalresearch.study.comparisons.statistics import (
    ALPHA,
    Array,
    Bootstrap,
    Estimate,
    difference_over_seeds,
    holm,
)


@dataclass(frozen=True)
class Side:
    name: str
    seeds: Sequence[int | None]
    runs: Array
    """Each run's Score and PA, in the order of the seeds."""
    resampled: Array


def differences(sides: Sequence[Side], bootstrap: Bootstrap) -> list[Difference]:
    pairs = list(combinations(sides, 2))
    by_seeds = [difference_over_seeds(a.runs, b.runs, paired=_paired(a, b)) for a, b in pairs]
    by_candidates = [bootstrap.estimate(a.resampled - b.resampled) for a, b in pairs]
    result = []
    for (a, b), gap, seeds, candidates in zip(
        pairs, by_candidates, _evidence(by_seeds), _evidence(by_candidates), strict=True
    ):
        for index, measure in enumerate(get_args(Measure)):
            higher, lower = (a, b) if gap.value[index] >= 0 else (b, a)
            over_seeds = seeds[index] if seeds else None
            difference = Difference(
                higher=higher.name,
                lower=lower.name,
                measure=measure,
                difference=abs(gap.value[index]),
                over_seeds=over_seeds,
                over_candidates=candidates[index],
                verdict=_verdict(over_seeds, candidates[index]),
            )
            result.append(difference)
    return result


def _paired(a: Side, b: Side) -> bool:
    """A seed picks the split and the first draft, so runs that share one are compared directly."""
    return a.seeds == b.seeds and None not in a.seeds and len(set(a.seeds)) == len(a.seeds)


def _evidence(estimates: Sequence[Estimate | None]) -> list[list[Evidence]]:
    """For each measure of each estimate, turned so that the difference is positive."""
    corrected = iter(holm(np.array([estimate.p() for estimate in estimates if estimate])))
    result: list[list[Evidence]] = []
    for estimate in estimates:
        result.append([])
        if estimate:
            ends = np.sort(np.array(estimate.interval()) * np.where(estimate.value < 0, -1, 1), 0)
            for low, high, p, p_holm in zip(*ends, estimate.p(), next(corrected), strict=True):
                result[-1].append(Evidence(low=low, high=high, p=p, p_holm=p_holm))
    return result


def _verdict(seeds: Evidence | None, candidates: Evidence) -> Verdict:
    """Two runs of one researcher can truly differ, so only seeds can tell researchers apart."""
    if seeds is None:
        return "these suites" if candidates.p_holm < ALPHA else "not shown"
    if seeds.p_holm >= ALPHA:
        return "not shown"
    return "real" if candidates.p_holm < ALPHA else "these candidates"
