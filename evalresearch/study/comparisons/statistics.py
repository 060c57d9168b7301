"""Intervals and tests for Score and PA. The last axis of every array is those two measures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from evalresearch.targets.agreement import TIE, order

Array = NDArray[np.float64]

ALPHA = 0.05
DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    """A value whose error, divided by `error`, follows Student's t."""

    value: Array
    error: Array
    freedom: ArrayLike

    def interval(self) -> tuple[Array, Array]:
        reach = stdtrit(np.asarray(self.freedom, float), 1 - ALPHA / 2) * self.error
        return self.value - reach, self.value + reach

    def p(self) -> Array:
        """Two-sided, against zero."""
        size = np.where(np.abs(self.value) > TIE, np.abs(self.value), 0)
        return 2 * stdtr(np.asarray(self.freedom, float), -size / np.maximum(self.error, 1e-300))


def mean_over_seeds(runs: Array) -> Estimate:
    return Estimate(runs.mean(0), runs.std(0, ddof=1) / np.sqrt(len(runs)), len(runs) - 1)


def difference_over_seeds(first: Array, second: Array, *, paired: bool) -> Estimate | None:
    few, many = sorted((first, second), key=len)
    value = first.mean(0) - second.mean(0)
    if len(many) == 1:
        return None
    if paired:
        return mean_over_seeds(first - second)
    # A lone run is taken to vary from seed to seed as much as the other side's runs do.
    spread = many.var(0, ddof=1)
    parts = spread / len(many), (few.var(0, ddof=1) if len(few) > 1 else spread) / len(few)
    freedom: ArrayLike = len(many) - 1
    if len(few) > 1:
        share = (parts[0] + 1e-300) / (sum(parts) + 2e-300)
        freedom = 1 / (share**2 / (len(many) - 1) + (1 - share) ** 2 / (len(few) - 1))
    return Estimate(value, np.sqrt(sum(parts)), freedom)


def holm(p: Array) -> Array:
    """Holm's (1979) adjusted p-values, over the whole array."""
    ranks = np.argsort(p, axis=None)
    adjusted = np.empty(p.size)
    adjusted[ranks] = np.maximum.accumulate(p.ravel()[ranks] * np.arange(p.size, 0, -1))
    return np.minimum(adjusted, 1).reshape(p.shape)


def reweigh(measured: Array, references: Array, weights: Array) -> Array:
    """The mean Score and PA over runs and targets, for each row of candidates' weights.

    `measured` is by run, target and candidate, and `references` by target and candidate, with NaN
    where there is none. A weight of two is the same as listing the candidate twice.
    """
    sums, counted = np.zeros((len(weights), 2)), np.zeros((len(weights), 1))
    for target, row in enumerate(references):
        known = ~np.isnan(row)
        x, y, w = measured[:, target, known], row[known], weights[:, known]
        w = w / np.maximum(w.sum(1, keepdims=True), 1e-300)
        wanted = order(y)
        pairs = (w @ np.abs(wanted) * w).sum(1)
        agreed = (w @ (order(x) * wanted).mean(0) * w).sum(1)
        product = w @ x.T * (w @ y)[:, None]
        distance = w @ (x**2 + y**2).T - 2 * product
        score = 200 * (w @ (x * y).T - product) / np.maximum(distance, 1e-300)
        varies = (pairs > 0)[:, None]
        pa = 50 + 50 * agreed / np.maximum(pairs, 1e-300)
        sums += np.where(varies, np.stack([score.mean(1), pa], 1), 0)
        counted += varies
    return sums / np.maximum(counted, 1)


class Bootstrap:
    """One set of resampled candidates, used for every researcher so that differences are paired."""

    def __init__(self, references: Array, seed: int, draws: int = DRAWS) -> None:
        self._references = references
        size = references.shape[1]
        drawn = np.random.default_rng(seed).multinomial(size, [1 / size] * size, draws)
        self._weights = np.vstack([np.ones(size), drawn])
        self._size = float((~np.isnan(references)).sum(1).mean())

    def resample(self, measured: Array) -> Array:
        """The observed figures, and then those of each draw."""
        return reweigh(measured, self._references, self._weights)

    def estimate(self, resampled: Array) -> Estimate:
        return Estimate(resampled[0], resampled[1:].std(0), self._size - 1)

    def interval(self, resampled: Array) -> tuple[Array, Array]:
        return self.estimate(resampled).interval()
