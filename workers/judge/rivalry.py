"""The odds that two statements are rival values of a thing. `python -m workers.training` makes it."""

from functools import cache
from math import tanh
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.judge.comparison import Comparison
from workers.judge.traits import traits

WEIGHTS = Path(__file__).with_name("weights.npz")
LEAST_COSINE = 0.35  # for two that share no word


def is_comparable(pair: Comparison) -> bool:
    return bool(pair.shared) or (pair.cosine or 0) >= LEAST_COSINE


def odds_of_rivalry(pair: Comparison, is_update: bool) -> float:
    """By a network with one hidden layer, whose last row of weights is the bias."""
    if not is_comparable(pair):
        return 0
    hidden, output = _layers()
    units = np.maximum(0, np.array([*traits(pair, is_update).values(), 1]) @ hidden)
    return (1 + tanh((units @ output[:-1] + output[-1]) / 2)) / 2


@cache
def _layers() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    with np.load(WEIGHTS) as stored:
        return stored["hidden"].astype(np.float32), stored["output"].astype(np.float32)
