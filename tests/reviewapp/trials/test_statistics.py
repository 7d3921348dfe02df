"""Against textbook examples, and by counting how often an interval holds the truth."""

import math
import random
from itertools import product

import pytest

from reviewapp.trials.figures import Tally
from reviewapp.trials.statistics import Estimate, paired_means, paired_shares, share, sign_test, t_quantile


def bounds(estimate, digits):
    return tuple(round(each, digits) for each in (estimate.value, estimate.low, estimate.high))


def test_paired_shares_of_bentur_s_21_children():
    assert bounds(paired_shares(1, 7, 21), 3) == (-0.286, -0.517, -0.026)
    assert round(sign_test(1, 7), 4) == 0.0703


def test_paired_means_of_student_s_sleep_data():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    assert bounds(paired_means([b - a for a, b in zip(first, second, strict=True)]), 4) == (1.58, 0.7001, 2.4599)


@pytest.mark.parametrize(
    ("hits", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_shares_of_newcombe_s_examples(hits, total, interval):
    assert bounds(share(hits, total), 4)[1:] == interval


def test_the_table_of_t():
    table = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 7: 2.365, 30: 2.042, 120: 1.980, 1000: 1.962}
    assert {freedom: round(t_quantile(freedom), 3) for freedom in table} == table


def test_tasks_that_all_agree_still_leave_doubt():
    assert bounds(paired_shares(0, 0, 8), 4) == (0, -0.3244, 0.3244)  # z² / (n + z²)
    assert bounds(paired_shares(8, 0, 8), 4) == (1, 0.3512, 1)  # (n - z²) / (n + z²)
    assert bounds(paired_shares(0, 1, 1), 4) == (-1, -1, 0.5869)
    assert paired_means([3, 3, 3]) == paired_means([3]) == Estimate(3)
    assert Estimate(3).sign == 0


def outcomes(total, gain, loss):
    for gained, lost in product(range(total + 1), repeat=2):
        if (same := total - gained - lost) >= 0:
            ways = math.comb(total, gained) * math.comb(total - gained, lost)
            yield gained, lost, ways * gain**gained * loss**lost * (1 - gain - loss) ** same


@pytest.mark.parametrize("total", [5, 8, 20])
def test_intervals_hold_the_true_difference_in_small_samples(total):
    intervals = {(gained, lost): paired_shares(gained, lost, total) for gained, lost, _ in outcomes(total, 0, 0)}
    coverages = [
        sum(p for *key, p in outcomes(total, gain, loss) if (at := intervals[*key]).low <= gain - loss <= at.high)
        for gain, loss in product((0.02, 0.1, 0.2, 0.3, 0.45), repeat=2)
    ]
    assert min(coverages) > 0.91
    assert 0.945 < sum(coverages) / len(coverages) < 0.985


@pytest.mark.parametrize(("total", "flips"), list(product((4, 8, 20), (0.1, 0.3, 0.5))))
def test_a_memory_that_does_nothing_is_seldom_said_to_matter(total, flips):
    def is_called(gained, lost):
        return Tally.of([1] * gained + [-1] * lost + [0] * (total - gained - lost)).sign

    assert sum(p for gained, lost, p in outcomes(total, flips, flips) if is_called(gained, lost)) <= 0.05


def test_means_of_five_are_covered_as_promised():
    chance = random.Random(7)
    found = [paired_means([chance.gauss(2, 5) for _ in range(5)]) for _ in range(1000)]
    assert 930 <= sum(each.low <= 2 <= each.high for each in found) <= 970


def test_the_sign_test_takes_the_largest_trial():
    assert (sign_test(0, 0), sign_test(1000, 1000), sign_test(6, 0)) == (1, 1, 2 / 64)
    assert sign_test(2000, 0) < 1e-300
