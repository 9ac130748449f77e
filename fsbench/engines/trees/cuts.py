"""Sixteen cuts of a column at once, with no need to sort its rows.

A cut's score is the sum, over both sides and all classes, of the class's weight on that side,
squared, over the side's weight. For regression, the sum of the targets stands in for the classes'
weights. The score less that of the whole node is the decrease in Gini impurity or squared error.
"""

from typing import Any

import numpy as np

from fsbench.engines.trees.node import (
    AMOUNT,
    BELOW,
    CLASS,
    CODE,
    END,
    LINE,
    PLACE,
    START,
    TOTAL,
    TRAINING,
    WEIGHT,
    Node,
    places,
)
from fsbench.engines.trees.table import Codes
from fsbench.jit import inlined, routine
from fsbench.jit.lanes import (
    WIDTH,
    bits,
    double,
    fill,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    store,
    where,
)


@inlined
def gather(codes: Codes, feature: int, lines: Codes, start: int, end: int) -> tuple[int, int]:
    """Fill CODE, pad it to whole blocks, and return its least and its greatest."""
    for i in places(start, end):
        lines[CODE, i] = codes[np.uint64(feature), np.uint32(lines[TRAINING, i])]
    low = high = fill(lines[CODE, np.uint64(start)])
    store(lines, (CODE, end), low)
    while start < end:
        block = load(lines, (CODE, start))
        low, high, start = minimum(low, block), maximum(high, block), start + WIDTH
    return int(smallest(low)), int(largest(high))


@inlined
def choose_cuts(lines: Codes, start: int, end: int, low: int, high: int) -> tuple[Any, int]:
    """Cuts from `low` up to `high`, and their spacing, which is 1 if they miss no split."""
    if end - start <= WIDTH:
        return load(lines, (CODE, start)), 1
    step = (high - low + WIDTH - 1) >> 4
    return load(lines, (PLACE, 0)) * step + low, step


@routine
def try_cuts(node: Node, n_parts: int, cuts: Any, one_hot: bool, best: float) -> tuple[float, int]:
    """The best score and its cut, or the cut -1 if none beats `best`.

    The left side has the codes up to the cut or, if `one_hot`, that code alone.
    """
    lines, parts = node.lines, node.parts
    left_weight = right_weight = left_squares = right_squares = fill(0.0)
    for part in places(0, n_parts):
        line, sums = np.uint64(parts[part, LINE]), fill(np.int32(parts[part, BELOW]))
        if one_hot:
            for i in places(parts[part, START], parts[part, END]):
                sums = sums + where(cuts == lines[CODE, i], fill(lines[line, i]), 0)
        else:
            for i in places(parts[part, START], parts[part, END]):
                sums = sums + where(cuts < lines[CODE, i], 0, fill(lines[line, i]))
        left = double(sums)
        right = fill(1.0 * parts[part, TOTAL]) - left
        if line == WEIGHT:
            weight = fill(node.class_weight[np.uint64(parts[part, CLASS])])
            left, right = left * weight, right * weight
            left_weight, right_weight = left_weight + left, right_weight + right
            left_squares, right_squares = left_squares + left * left, right_squares + right * right
        elif line == AMOUNT:
            left_squares, right_squares = left * left, right * right
        else:
            enough = minimum(left, right) > node.min_samples_leaf - 0.5
            left_squares = where(enough, left_squares, np.nan)
    # An empty side gives 0 / 0, which beats nothing.
    scores = left_squares * right_weight + right_squares * left_weight
    scores = scores / (left_weight * right_weight)
    if not bits(scores > best):
        return best, -1
    best = largest(where(scores > best, scores, best))
    return best, int(smallest(where(scores == best, cuts, 2**31 - 1)))


@routine
def narrow(node: Node, n_parts: int, low: int, high: int) -> int:
    """Keep only the rows with codes from `low` to below `high`, and return where they end."""
    lines, parts = node.lines, node.parts
    start, end = parts[0, START], parts[n_parts - 1, END]
    kept, width = start, np.uint64(high - low)
    for part in places(0, n_parts):
        line, first, below = np.uint64(parts[part, LINE]), parts[part, START], parts[part, BELOW]
        kept = parts[part, START] = kept if line == WEIGHT else start
        for i in places(first, parts[part, END]):
            above, item = lines[CODE, i] - low, lines[line, i]
            lines[line, np.uint64(kept)] = item
            below, kept = below + (item & above >> 63), kept + (np.uint64(above) < width)
        parts[part, END], parts[part, BELOW] = kept, below
    kept = start
    for i in places(start, end):
        code = lines[CODE, np.uint64(kept)] = lines[CODE, i]
        kept += np.uint64(code - low) < width
    store(lines, (CODE, kept), low)
    return kept  # type: ignore[no-any-return]
