"""Exhaustive search in a table of Naive Bayes margins."""

import numpy as np

from fsbench.arrays import Ints, Masks
from fsbench.jit import kernel
from fsbench.jit.lanes import WIDTH, aligned, fill, load, minimum, store, total, where

STRIDE = 8
"""Blocks of rows between checks for an early exit."""
LEG = 1 << 26
"""About how many blocks are added up between returns to Python, where Ctrl-C is noticed."""


def best_in_table(table: Ints, weights: Ints, max_size: int) -> Masks:
    """From a table of Naive Bayes margins. A size that no smaller one loses to may be left out."""
    n_blocks, rivals, columns, _ = table.shape
    by_feature = aligned((columns, n_blocks, rivals, WIDTH), np.int64)
    by_feature[:] = table.transpose(2, 0, 1, 3)
    sums = aligned((max_size + 1, n_blocks, rivals, WIDTH), np.int64)
    sums[0] = by_feature[-1]
    padded = np.zeros(n_blocks * WIDTH, np.int64)
    padded[: len(weights)] = weights
    best = np.zeros((max_size + 1, columns - 1), bool)
    to_beat = np.full(max_size + 1, weights.sum() + 1)
    path = np.full(max_size + 2, -1)  # The features of the present subset, from index 1.
    summed = np.zeros(max_size + 1, np.int64)  # How many blocks of `sums` are up to date.
    summed[0], size = n_blocks, 1
    while size:
        size = _walk(by_feature, sums, padded, best, to_beat, path, summed, size)
    return best[best.any(axis=1)]


@kernel
def _walk(
    table: Ints,
    sums: Ints,
    weights: Ints,
    best: Masks,
    to_beat: Ints,
    path: Ints,
    summed: Ints,
    size: int,
) -> int:
    """Visit the tree of subsets depth first, so that each costs one addition to its parent's sums.

    A subset is given up as soon as its errors reach those of the best one that is no larger. Its
    remaining sums are only made up if a descendant gets further. Returns the size to go on from,
    or 0 at the end.
    """
    n_features, n_blocks, rivals = len(table) - 1, table.shape[1], table.shape[2]
    max_size = len(sums) - 1
    for _ in range(1 + LEG // (n_blocks * rivals)):
        if not size:
            break
        path[size] += 1
        if path[size] == n_features or to_beat[size] == 0:
            size -= 1
            continue
        summed[size] = errors = 0
        while summed[size] < n_blocks and errors < to_beat[size]:
            start, stop = summed[size], min(summed[size] + STRIDE, n_blocks)
            stale = size
            while summed[stale - 1] < stop:
                stale -= 1
            lost = fill(0)
            for depth in range(stale, size + 1):
                summed[depth], lost, f = stop, fill(0), path[depth]
                for block in range(start, stop):
                    worst = fill(0)
                    for rival in range(rivals):
                        margin = load(sums, (depth - 1, block, rival, 0))
                        margin += load(table, (f, block, rival, 0))
                        store(sums, (depth, block, rival, 0), margin)
                        worst = minimum(worst, margin)
                    lost += where(worst < 0, load(weights, block * WIDTH), 0)
            errors += total(lost)
        if errors < to_beat[size]:
            for larger in range(size, max_size + 1):
                to_beat[larger] = min(to_beat[larger], errors)
            for f in range(n_features):
                best[size, f] = False
            for depth in range(1, size + 1):
                best[size, path[depth]] = True
        if size < max_size:
            size += 1
            path[size] = path[size - 1]
    return size
