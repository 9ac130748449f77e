"""The best split of a node on one column.

A split's score is the sum, over both sides and all classes, of (the class's weight on that side)²
over the side's weight. For regression, the sum of the targets stands in for a class's weight. The
score less that of the whole node is the decrease in Gini impurity or squared error.

All sums over rows are of integers, so that they are exact in any order.
"""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints
from fsbench.engines.trees.table import Codes, Rows, Table
from fsbench.jit import inlined, routine
from fsbench.jit.lanes import WIDTH, bits, double, fill, largest, load, lowest_bit, where

WEIGHT, AMOUNT, ONE, CODE, NEAR, CUTS = range(6)
"""The lines of `Node.lines`. The first four have an item for each of the node's rows: how often
it was drawn, its weighted target in fixed point, a 1, and its code in the column at hand. Then
come the codes near the best cut so far, and the cuts to try next."""
END, TOTAL, CLASS = range(3)
"""The columns of `Node.parts`: where the rows of one class end, the sum of their WEIGHT, and that
class. For regression, the second part holds the TOTAL of AMOUNT."""


class Node(NamedTuple):
    """Room for what is known of the node at hand. Its rows are in order of class."""

    lines: Codes
    parts: Ints
    sides: Ints
    """As (2, class): how many rows there are, and how many have moved, during a sweep."""
    class_weight: Floats
    regression: bool
    min_samples_leaf: int


@inlined
def gather(table: Table, feature: int, rows: Rows, node: Node) -> tuple[int, int]:
    """Fill the line CODE, and return its least and its greatest."""
    low, high = np.int32(2**31 - 1), np.int32(0)
    for i in range(len(rows)):
        code = node.lines[CODE, i] = table.codes[np.uint64(feature), rows[i]]
        low, high = min(low, code), max(high, code)
    return low, high  # type: ignore[return-value]


@inlined
def choose_cuts(lines: Codes, line: int, count: int, low: int, high: int) -> bool:
    """Cuts for the `count` codes in a line: all if they are few, or else evenly spaced ones.

    Returns whether they are all.
    """
    if count <= WIDTH:
        for lane in range(WIDTH):
            lines[CUTS, lane] = lines[line, lane]
        return True
    for lane in range(WIDTH):
        lines[CUTS, lane] = low + (lane * (high - low) >> 4)
    return high - low <= WIDTH


@inlined
def _left_sums(lines: Codes, line: int, start: int, end: int, one_hot: bool) -> Any:
    """For each of the cuts, the sum of a line over the rows on its left."""
    cuts, sums = load(lines, (CUTS, 0)), fill(np.int32(0))
    if one_hot:
        for i in range(np.uint64(start), np.uint64(end)):
            sums += where(cuts == lines[CODE, i], fill(lines[line, i]), 0)
    else:
        for i in range(np.uint64(start), np.uint64(end)):
            sums += where(cuts >= lines[CODE, i], fill(lines[line, i]), 0)
    return double(sums)


@routine
def try_cuts(node: Node, n_parts: int, one_hot: bool, to_beat: float) -> tuple[float, int]:
    """The score and the cut of the best among WIDTH cuts, or the cut -1 if none beats `to_beat`.

    The left side has the codes up to the cut or, if `one_hot`, that code alone.
    """
    lines, parts = node.lines, node.parts
    left_weight = right_weight = left_squares = right_squares = fill(0.0)
    size = 0
    for part in range(np.uint64(n_parts)):
        sums = _left_sums(lines, WEIGHT, size, parts[part, END], one_hot)
        size, weight = parts[part, END], node.class_weight[np.uint64(parts[part, CLASS])]
        left, right = sums * weight, (float(parts[part, TOTAL]) - sums) * weight
        left_weight, right_weight = left_weight + left, right_weight + right
        left_squares, right_squares = left_squares + left * left, right_squares + right * right
    if node.regression:
        left = _left_sums(lines, AMOUNT, 0, size, one_hot)
        right = float(parts[1, TOTAL]) - left
        left_squares, right_squares = left * left, right * right
    # An empty side gives 0 / 0, which beats nothing.
    scores = left_squares * right_weight + right_squares * left_weight
    scores = scores / (left_weight * right_weight)
    if node.min_samples_leaf > 1:
        count, fewest = _left_sums(lines, ONE, 0, size, one_hot), float(node.min_samples_leaf)
        scores = where((count >= fewest) & (float(size) - count >= fewest), scores, -1.0)
    if not bits(scores > to_beat):
        return to_beat, -1
    best = largest(where(scores > to_beat, scores, to_beat))
    return best, lines[CUTS, lowest_bit(bits(scores == best))]


@inlined
def close_in(node: Node, n_parts: int, score: float, cut: int, span: int) -> tuple[float, int]:
    """From the best of the cuts spread over `span` codes, go to the best of all cuts near it."""
    lines, complete = node.lines, False
    while not complete:
        gap = (span + WIDTH - 1) // WIDTH
        low, high, count = max(cut - gap + 1, 0), cut + gap, 0
        for i in range(np.uint64(node.parts[n_parts - 1, END])):
            code = lines[NEAR, np.uint64(count)] = lines[CODE, i]
            count += (low <= code) & (code < high)
        for lane in range(count, WIDTH):
            lines[NEAR, lane] = cut
        complete, span = choose_cuts(lines, NEAR, count, low, high), high - low
        score, better = try_cuts(node, n_parts, False, score)
        cut = cut if better < 0 else better
    return score, cut


@routine
def sweep(
    table: Table, feature: int, descending: Rows, amount: Codes, node: Node, n_parts: int,
    to_beat: float,
) -> tuple[float, int]:  # fmt: skip
    """As `try_cuts`, for every cut, by moving the rows to the right one by one.

    `descending` leaves out the rows of code 0. No row may have been drawn twice.
    """
    parts, class_weight, codes = node.parts, node.class_weight, table.codes[feature]
    sides = node.sides
    size, fewest, cut = parts[n_parts - 1, END], node.min_samples_leaf, -1
    left_weight = right_weight = left_squares = right_squares = 0.0
    for part in range(n_parts):
        weight = parts[part, TOTAL] * class_weight[parts[part, CLASS]]
        left_weight, left_squares = left_weight + weight, left_squares + weight * weight
        sides[0, parts[part, CLASS]], sides[1, parts[part, CLASS]] = parts[part, TOTAL], 0
    moved = 0
    for i in range(min(len(descending), size - fewest)):
        row = descending[i]
        if node.regression:
            moved += amount[row]
            weight = 1.0
            left_squares, right_squares = float(parts[1, TOTAL] - moved) ** 2, float(moved) ** 2
        else:
            label = np.uint64(table.label[row])
            weight, count = class_weight[label], sides[1, label]
            sides[1, label] = count + 1
            left_squares -= weight * weight * (2 * (sides[0, label] - count) - 1)
            right_squares += weight * weight * (2 * count + 1)
        left_weight, right_weight = left_weight - weight, right_weight + weight
        top = left_squares * right_weight + right_squares * left_weight
        if top > to_beat * (left_weight * right_weight) and i + 1 >= fewest:
            below = codes[descending[i + 1]] if i + 1 < len(descending) else 0
            if below < codes[row]:
                to_beat, cut = top / (left_weight * right_weight), below
    return to_beat, cut
