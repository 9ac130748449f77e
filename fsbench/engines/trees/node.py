"""The grower's working memory, and what it knows of the node at hand.

Kernels take long to compile for each array that they pass around, so all that has an item for each
row is a line of one array. Sums over rows are of integers, and so exact in any order.
"""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints
from fsbench.engines.trees.table import Codes, Table
from fsbench.jit import inlined, routine

# The lines. As plain ints, each would have Numba compile its own copy of a routine.
DRAWN, GOES_RIGHT = np.arange(2, dtype=np.uint64)
"""By row: how often the tree drew it, and its side of the latest split."""
WEIGHT, AMOUNT, ONE, CODE = np.arange(2, 6, dtype=np.uint64)
"""Beside TRAINING: DRAWN, the weighted target in fixed point, a 1, and the code of one feature."""
PLACE, SPARE = np.arange(6, 8, dtype=np.uint64)
"""The numbers from 0 up, and scratch space."""
TRAINING, TESTED, SORTED = np.arange(8, 11, dtype=np.uint64)
"""Row numbers, with those of a node next to each other. TRAINING is in order of class. SORTED is
the first of any number of lines that each hold a column's rows in descending order."""

LINE, START, END, TOTAL, BELOW, CLASS = range(6)
"""A part is a stretch of a line, which a cut divides. It has its TOTAL, of which BELOW is known to
be on the left. There is one of WEIGHT for each CLASS present, and then AMOUNT and ONE if needed."""


class Node(NamedTuple):
    lines: Codes
    parts: Ints
    class_weight: Floats
    regression: bool
    min_samples_leaf: int


class Summary(NamedTuple):
    n_classes: int
    n_parts: int
    weight: float
    score: float
    """That of leaving the node whole."""
    mean: float
    unit: float
    """The mean target, and what 1 of AMOUNT is worth: 0 if all targets are equal."""


@inlined
def places(start: Any, end: Any) -> Any:
    """A range without a sign, which spares each access the test for an index from the end."""
    return range(np.uint64(start), np.uint64(end))


@inlined
def _set_part(parts: Ints, part: int, line: Any, start: int, end: int, total: int) -> None:
    parts[part, LINE], parts[part, START], parts[part, END] = line, start, end
    parts[part, TOTAL], parts[part, BELOW] = total, 0


@routine
def describe(table: Table, node: Node, start: int, end: int) -> Summary:
    """Fill WEIGHT, AMOUNT and the parts, for the rows at these places of TRAINING."""
    lines, parts, at = node.lines, node.parts, start
    n_classes, weight, squares, mean, unit = np.int64(0), 0.0, 0.0, 0.0, 0.0
    while at < end:
        first, total, label = at, np.int64(0), table.label[lines[TRAINING, at]]
        while at < end and table.label[np.uint32(lines[TRAINING, np.uint64(at)])] == label:
            drawn = lines[DRAWN, np.uint32(lines[TRAINING, np.uint64(at)])]
            lines[WEIGHT, np.uint64(at)], total, at = drawn, total + drawn, at + 1
        _set_part(parts, n_classes, WEIGHT, first, at, total)
        parts[n_classes, CLASS], own = label, total * node.class_weight[label]
        n_classes, weight, squares = n_classes + 1, weight + own, squares + own * own
    n_parts = n_classes
    if node.regression:
        origin, shift, spread, total = table.target[lines[TRAINING, start]], 0.0, 0.0, np.int64(0)
        for i in places(start, end):
            term = lines[WEIGHT, i] * (table.target[np.uint32(lines[TRAINING, i])] - origin)
            shift, spread = shift + term, spread + abs(term)
        mean, unit = origin + shift / weight, (spread + abs(shift)) / (2**31 - 2**20)
        for i in places(start, end if unit else start):
            term = lines[WEIGHT, i] * (table.target[np.uint32(lines[TRAINING, i])] - mean)
            lines[AMOUNT, i] = term / unit
            total += lines[AMOUNT, i]
        _set_part(parts, n_parts, AMOUNT, start, end, total)
        n_parts, squares = n_parts + 1, 1.0 * total * total
    if node.min_samples_leaf > 1:
        _set_part(parts, n_parts, ONE, start, end, end - start)
        n_parts += 1
    return Summary(n_classes, n_parts, weight, squares / weight, mean, unit)  # type: ignore[arg-type]
