"""The paired bootstrap over candidates. The last axis of every array holds Score and PA.

With a dozen candidates, Score is biased and its spread depends on its value, so the percentiles
of resampled Scores miss the truth far too often. Each resample is therefore measured in its own
standard errors: the symmetric bootstrap-t (Hall 1988). PA is a mean over pairs, whose spread a
resample overstates by counting a repeated candidate's pairs again, so its errors are taken to
follow Student's t. benchmarks/intervals.py checks both.
"""

from dataclasses import dataclass

import numpy as np

from evalresearch.study.comparisons.seeds import ALPHA, Array
from evalresearch.targets.agreement import TIE, order

DRAWS = 1999
_TINY = 1e-12


def draw_weights(candidates: int, seed: int, draws: int = DRAWS) -> Array:
    """How often each candidate counts: once in the first row, as resampled in the others."""
    drawn = np.random.default_rng(abs(seed)).multinomial(
        candidates, [1 / candidates] * candidates, draws
    )
    return np.vstack([np.ones(candidates), drawn])


@dataclass(frozen=True)
class Resampled:
    """A figure under each row of weights. Subtracting two gives their paired difference."""

    weights: Array
    values: Array
    slopes: Array
    """By row and candidate: the derivative of the figure by that candidate's weight."""

    def __sub__(self, other: "Resampled") -> "Resampled":
        return Resampled(self.weights, self.values - other.values, self.slopes - other.slopes)

    def studentized(self) -> "Studentized":
        errors = np.sqrt(np.einsum("rc,rcm->rm", self.weights, self.slopes**2))
        value, error = self.values[0], np.maximum(errors[0], TIE)
        # A resample that happens to lack every disagreeing pair has no error at all. Without a
        # floor, a few of those would make the interval infinite.
        strays = np.abs(self.values[1:] - value) / np.maximum(errors[1:], error / 4)
        strays[:, 1] = _as_students(strays[:, 1], candidates=self.weights.shape[1])
        return Studentized(value, error, strays)


def _as_students(strays: Array, candidates: int) -> Array:
    """Quantiles of |t| in the same order, so that `max_t` still sees which tests move together."""
    from scipy.special import stdtrit

    places = (np.argsort(np.argsort(strays, kind="stable")) + 1) / (len(strays) + 1)
    quantiles = stdtrit(candidates - 1, (1 + places) / 2)
    return np.asarray(quantiles * np.sqrt(candidates / (candidates - 1)))


@dataclass(frozen=True)
class Studentized:
    value: Array
    error: Array
    strays: Array
    """How many of its own standard errors each resample lies from `value`."""

    def interval(self) -> tuple[Array, Array]:
        reach = np.quantile(self.strays, 1 - ALPHA, axis=0, method="weibull") * self.error
        return self.value - reach, self.value + reach

    def bounded_interval(self) -> tuple[Array, Array]:
        """For a figure itself, not a difference. PA's spread shrinks towards 100, so its interval
        is symmetric in log odds."""
        from scipy.special import expit, logit

        low, high = np.clip(ends := self.interval(), -100, 100)
        if TIE < (share := self.value[1] / 100) < 1 - TIE:
            reach = (ends[1][1] / 100 - share) / (share * (1 - share))
            low[1], high[1] = 100 * expit(logit(share) + np.array([-reach, reach]))
        else:
            low[1] = high[1] = self.value[1]
        return low, high

    def size(self) -> Array:
        return np.where(np.abs(self.value) > TIE, np.abs(self.value) / self.error, 0)

    def p(self) -> Array:
        """Two-sided, against zero."""
        return _tail(self.strays, self.size())


def max_t(tests: list[Studentized]) -> Array:
    """Step-down adjusted p-values (Westfall and Young 1993), by test and measure.

    Unlike Holm's they allow for tests that move together, and need no more draws as tests grow.
    """
    sizes = np.concatenate([test.size() for test in tests])
    rising = np.argsort(sizes)
    worst = np.maximum.accumulate(np.hstack([test.strays for test in tests])[:, rising], axis=1)
    adjusted = np.empty(len(sizes))
    adjusted[rising[::-1]] = np.maximum.accumulate(_tail(worst, sizes[rising])[::-1])
    return adjusted.reshape(len(tests), -1)


def _tail(strays: Array, size: Array) -> Array:
    return np.asarray(((strays >= size).sum(0) + 1) / (len(strays) + 1))


def resample(measured: Array, references: Array, weights: Array) -> Resampled:
    """Score and PA, averaged over runs and targets.

    `measured` is by run, target and candidate, and `references` by target and candidate, with NaN
    where there is none. A weight of two is the same as listing the candidate twice: the target
    ties it with itself, so PA skips that pair. Eligibility is not decided afresh, which would
    change what is being averaged; a target sits a row out only if its references no longer vary.
    """
    values, slopes = np.zeros((len(weights), 2)), np.zeros((*weights.shape, 2))
    counted = np.zeros((len(weights), 1))
    for target, row in enumerate(references):
        known = ~np.isnan(row)
        x, y = measured[:, target, known], row[known]
        total = np.maximum(weights[:, known].sum(1, keepdims=True), _TINY)
        shares = weights[:, known] / total
        varies = (shares @ np.abs(order(y)) * shares).sum(1, keepdims=True) > 0
        for measure, (value, slope) in enumerate((_score(x, y, shares), _pa(x, y, shares))):
            values[:, [measure]] += varies * value
            slopes[:, known, measure] += varies * slope / total
        counted += varies
    counted = np.maximum(counted, 1)
    return Resampled(weights, values / counted, slopes / counted[..., None])


def _score(x: Array, y: Array, shares: Array) -> tuple[Array, Array]:
    """Lin's concordance is 2·cov / (2·cov + the mean squared miss)."""
    mean_x, mean_y, squares = shares @ x.T, (shares @ y)[:, None], (x - y) ** 2
    covariance, miss = shares @ (x * y).T - mean_x * mean_y, shares @ squares.T
    distance = np.maximum(2 * covariance + miss, _TINY)
    rise, fall = 200 * miss / distance**2, 200 * covariance / distance**2
    slope = (rise @ x - (rise * mean_x).sum(1, keepdims=True)) * (y - mean_y) - fall @ squares
    return (200 * covariance / distance).mean(1, keepdims=True), slope / len(x)


def _pa(x: Array, y: Array, shares: Array) -> tuple[Array, Array]:
    wanted = order(y)
    agreed, asked = shares @ (order(x) * wanted).mean(0), shares @ np.abs(wanted)
    pairs = np.maximum((asked * shares).sum(1, keepdims=True), _TINY)
    net = (agreed * shares).sum(1, keepdims=True) / pairs
    return 50 + 50 * net, 100 * (agreed - net * asked) / pairs
