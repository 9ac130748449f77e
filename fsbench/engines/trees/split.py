"""The choice of a node's split among the columns."""

from typing import NamedTuple

import numpy as np

from fsbench.arrays import Ints
from fsbench.engines.trees.cuts import extremes, narrow, try_cuts
from fsbench.engines.trees.node import TRAINING, Node, Summary, gather, places, signed, unsigned
from fsbench.engines.trees.randomness import between
from fsbench.engines.trees.sweep import Sorting, set_terms, sweep
from fsbench.engines.trees.table import Table
from fsbench.jit import routine
from fsbench.jit.lanes import WIDTH

FEATURE, FIRST, LAST, SORTED_LINE, PICK, SWAP = range(6)
"""A column has its feature; the categories that it stands for, or -1 if it is ordered; and its
line, or 0 if it has none. PICK and SWAP are room for shuffling the columns."""
MAX_PENDING = 34
"""The smaller child is grown first, so at most log2(rows) + 2 nodes are waiting."""
DEPTH, SEED = range(2)
ANY_CODE = signed(0), signed(2**31 - 1)


class Job(NamedTuple):
    """What the trees of one subset share."""

    columns: Ints
    max_features: int
    max_depth: int
    min_samples_split: int
    pending: Ints
    """As (MAX_PENDING, line, 2): where a waiting node's rows start and end in each line of row
    numbers. Its DEPTH and SEED take the place of line 0."""


@routine
def best_split(
    table: Table, job: Job, node: Node, whole: Summary, slot: int, sorting: Sorting | None
) -> tuple[float, int, int]:
    """The score, the column or -1, and the cut. CODE is left with the codes of that column.

    It tries `max_features` random columns, and more until one of them varies. With `sorting`, it
    tries all of their cuts. Without, it closes in on the best of the evenly spaced ones.
    """
    lines, columns, pending = node.lines, job.columns, job.pending
    start, end = pending[slot, TRAINING, 0], pending[slot, TRAINING, 1]
    if sorting is not None and end - start > WIDTH:
        set_terms(node, whole, sorting.terms)
    # Nothing beats a cut that leaves both sides pure, as any cut of two rows does.
    pure = 0.0 if end - start == 2 else np.inf if node.regression else whole.weight * (1 - 1e-12)
    shuffled = sorting is None or job.max_features < len(columns)
    best, tried, varies = -1.0, signed(0), False
    winner = best_cut = best_spacing = gathered = signed(-1)
    while tried < len(columns) and best < pure and (tried < job.max_features or not varies):
        column = unsigned(tried)
        if shuffled:
            swap = columns[column, SWAP] = between(
                tried, len(columns), pending[slot, 0, SEED], tried + 2
            )
            columns[swap, PICK], column = columns[column, PICK], unsigned(columns[swap, PICK])
        tried += 1
        feature, line = columns[column, FEATURE], unsigned(columns[column, SORTED_LINE])
        if sorting is not None and line and end - start > WIDTH:
            first, last = pending[slot, line, 0], pending[slot, line, 1]
            if first == last:
                continue
            low = table.codes[feature, lines[line, last - 1]] * (last - first == end - start)
            if low == table.codes[feature, lines[line, first]]:
                continue
            best, cut = sweep(table, feature, node, whole, sorting, line, first, last, best)
            spacing = 1
        else:
            gather(table.codes, feature, lines, TRAINING, start, end)
            (low, high), gathered = extremes(lines, start, end, *ANY_CODE), feature
            if low == high:
                continue
            one_hot, high = columns[column, FIRST] >= 0, high - 1
            if one_hot:
                low, high = extremes(
                    lines, start, end, columns[column, FIRST], columns[column, LAST]
                )
                if low > high:
                    continue
            best, cut, spacing = try_cuts(node, whole.n_parts, low, high, one_hot, best)
        varies = True
        if cut >= 0:
            winner, best_cut, best_spacing = signed(column), cut, spacing
    for at in places(0, tried if shuffled else 0):
        columns[columns[at, SWAP], PICK] = columns[at, SWAP]

    if winner >= 0 and columns[winner, FEATURE] != gathered:
        gather(table.codes, columns[winner, FEATURE], lines, TRAINING, start, end)
    low, high = ANY_CODE
    while sorting is None and best_spacing > 1 and best < pure:
        low, high = max(low, best_cut - best_spacing + 1), min(high, best_cut + best_spacing - 1)
        narrow(node, whole.n_parts, low, high)
        best, cut, best_spacing = try_cuts(
            node, whole.n_parts, low, high, columns[winner, FIRST] >= 0, best
        )
        best_cut = best_cut if cut < 0 else cut
    return best, winner, best_cut
