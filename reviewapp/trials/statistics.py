"""95% intervals that hold for a handful of tasks, where the normal approximation and the bootstrap do not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None where the data allow no interval
    high: float | None = None

    @property
    def sign(self) -> int:
        """0 unless the whole interval is on one side of zero."""
        return 0 if self.low is None or self.high is None else (self.low > 0) - (self.high < 0)


def share(hits: int, total: int) -> Estimate:
    """Estimates a share, with Wilson's score interval."""
    middle, margin = hits + Z**2 / 2, Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4)
    low, high = ((middle + side) / (total + Z**2) for side in (-margin, margin))
    return Estimate(hits / total, low if hits else 0.0, high if hits < total else 1.0)


def paired_shares(gained: int, lost: int, total: int) -> Estimate:
    """Estimates the difference of two shares of the same tasks, with Tango's score interval."""

    def score(difference: float) -> float:
        # The share of losses that is likeliest, given this difference, is the larger root of a quadratic.
        linear = (2 * total - gained + lost) * difference - gained - lost
        spread = difference * (1 - difference)
        losing = (math.sqrt(max(linear**2 + 8 * total * lost * spread, 0)) - linear) / (4 * total)
        return (gained - lost - total * difference) / math.sqrt(max(total * (2 * losing + spread), 1e-300))

    value = (gained - lost) / total
    low = _turning_point(lambda difference: score(difference) <= Z, -1, value)
    return Estimate(value, low, _turning_point(lambda difference: score(difference) < -Z, value, 1))


def sign_test(one_way: int, other_way: int) -> float:
    """Returns the exact two-sided p-value for an even split. On tasks gained and lost, it is McNemar's test."""
    total = one_way + other_way
    tail = sum(math.comb(total, k) for k in range(min(one_way, other_way) + 1))
    return min(2 * tail / (1 << total), 1.0)


def paired_means(differences: Sequence[float]) -> Estimate:
    """Estimates a mean difference by Student's t. Differences that are all alike get no interval."""
    mean, count = fmean(differences), len(differences)
    if len(set(differences)) < 2:
        return Estimate(mean)
    margin = t_quantile(count - 1) * stdev(differences) / math.sqrt(count)
    return Estimate(mean, mean - margin, mean + margin)


def t_quantile(freedom: int) -> float:
    def within(t: float) -> float:
        """P(|T| < t), which is a finite series for whole degrees of freedom."""
        angle = math.atan(t / math.sqrt(freedom))
        is_odd, cosine = freedom % 2, math.cos(angle)
        term, series = cosine if is_odd else 1.0, 0.0
        for power in range(is_odd, freedom - 1, 2):
            series += term
            term *= cosine**2 * (power + 1) / (power + 2)
        return (angle + math.sin(angle) * series) * 2 / math.pi if is_odd else math.sin(angle) * series

    return _turning_point(lambda t: within(t) >= 1 - ALPHA, Z, 13)


def _turning_point(is_past: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if is_past(middle) else (middle, high)
    return round((low + high) / 2, 9)
