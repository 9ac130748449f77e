"""Scoring every subset, while keeping only the best of each size.

Whatever weight size is given, the optimum is among those.
"""

from collections.abc import Callable
from itertools import combinations, islice
from math import comb

import numpy as np

from fsbench.arrays import Floats, Masks


def count_subsets(n_features: int, max_size: int, ceiling: float = float("inf")) -> int:
    """How many non-empty subsets there are. Counting stops once past `ceiling`."""
    count = 0
    for size in range(1, max_size + 1):
        if (count := count + comb(n_features, size)) > ceiling:
            break
    return count


def best_of_each_size(score: Callable[[Masks], Floats], n_features: int, max_size: int) -> Masks:
    """By brute force, for any criterion."""
    best = np.zeros((max_size, n_features), bool)
    for size in range(1, max_size + 1):
        subsets, top = combinations(range(n_features), size), -np.inf
        while batch := list(islice(subsets, 256)):
            masks = np.zeros((len(batch), n_features), bool)
            np.put_along_axis(masks, np.array(batch), True, axis=1)
            scores = score(masks)
            if scores.max() > top:
                top, best[size - 1] = scores.max(), masks[scores.argmax()]
    return best
