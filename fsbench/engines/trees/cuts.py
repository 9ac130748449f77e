"""Sixteen cuts of a column at once, with no need to sort its rows.

A cut's score is the sum, over both sides and all classes, of the class's weight on that side,
squared, over the side's weight. For regression, the sum of the targets stands in for the classes'
weights. The score less that of the whole node is the decrease in Gini impurity or squared error.
"""

from typing import Any

import numpy as np

from fsbench.engines.trees.node import (
    BELOW,
    CLASS,
    CODE,
    COPY,
    END,
    LANE,
    LINE,
    SPARE,
    START,
    TOTAL,
    Node,
    places,
    signed,
    unsigned,
    within,
)
from fsbench.engines.trees.table import Codes
from fsbench.jit.lanes import (
    WIDTH,
    bits,
    count_bits,
    double,
    fill,
    largest,
    load,
    lowest_bit,
    maximum,
    minimum,
    smallest,
    store,
    store_chosen,
    total,
    where,
)
from fsbench.jit.parts import inlined_part, part

FIRSTS, LASTS, CHOSEN = (WIDTH * (WIDTH + block) for block in range(3))
"""Places in SPARE that describe the columns of `try_columns`: the least and the greatest cut, and
which column it is. The first cut of an ordered column is -1."""


@inlined_part
def extremes(lines: Codes, start: int, end: int, first: int, last: int) -> tuple[int, int]:
    """The least CODE from `first` on, and the greatest up to `last`."""
    least, greatest = fill(np.int32(2**31 - 1)), fill(np.int32(-1))
    # Only the first block needs a mask: the others count back from the end, and may overlap it.
    codes = where(within(lines, start, end), load(lines, (CODE, start)), lines[CODE, start])
    while True:
        least = minimum(least, where(codes >= first, codes, 2**31 - 1))
        greatest = maximum(greatest, where(codes <= last, codes, -1))
        end -= WIDTH
        if end <= start:
            return signed(smallest(least)), signed(largest(greatest))
        codes = load(lines, (CODE, end))


@inlined_part
def _left_sums(
    node: Node, p: int, q: int, cuts: Any, column: tuple[int, int, bool] | None, floors: Any
) -> tuple[Any, Any]:
    """For each of the cuts, the sums on its left of two parts that have the same rows.

    The cuts are all of one `column`, or else each of its own, whose left side starts at `floors`.
    The compiler drops a sum that is not used.
    """
    lines, parts = node.lines, node.parts
    line, other = unsigned(parts[p, LINE]), unsigned(parts[q, LINE])
    start, end, code = parts[p, START], parts[p, END], line | CODE
    ones, others = fill(np.int32(parts[p, BELOW])), fill(np.int32(parts[q, BELOW]))
    if floors is not None:
        for i in places(start, end):
            codes = load(lines, (SPARE, (i - parts[0, START]) * WIDTH))
            right = (codes < floors) | (codes > cuts)
            ones += where(right, 0, fill(lines[line, i]))
            others += where(right, 0, fill(lines[other, i]))
    if column is not None:
        low, high, one_hot = column
        if not one_hot and (high - low + 1) * (end - start + 40) > WIDTH * (end - start):
            for i in places(start, end):
                right = cuts < lines[code, i]
                ones += where(right, 0, fill(lines[line, i]))
                others += where(right, 0, fill(lines[other, i]))
            return ones, others
        # With few codes and many rows, lanes are better spent on rows.
        for cut in range(low, high + 1):
            at, one, another = start, fill(np.int32(0)), fill(np.int32(0))
            while at + WIDTH < end:
                same = load(lines, (code, at)) == cut
                one += where(same, load(lines, (line, at)), 0)
                another += where(same, load(lines, (other, at)), 0)
                at += WIDTH
            same = within(lines, at, end) & (load(lines, (code, at)) == cut)
            one += where(same, load(lines, (line, at)), 0)
            another += where(same, load(lines, (other, at)), 0)
            left = (cuts >= cut) & (cuts <= (cut if one_hot else high))
            ones += where(left, fill(total(one)), 0)
            others += where(left, fill(total(another)), 0)
    return ones, others


@inlined_part
def _sides(node: Node, p: int, sums: Any) -> tuple[Any, Any]:
    return double(sums), node.parts[p, TOTAL] - double(sums)


@inlined_part
def _scores(
    node: Node, n_parts: int, cuts: Any, column: tuple[int, int, bool] | None, floors: Any
) -> tuple[Any, Any]:
    """As fractions, of which an empty side makes 0 / 0. That beats nothing."""
    counted = unsigned(n_parts - (node.min_samples_leaf > 1))
    if node.regression:
        weights, amounts = _left_sums(node, unsigned(0), unsigned(1), cuts, column, floors)
        left_weight, right_weight = _sides(node, unsigned(0), weights)
        left, right = _sides(node, unsigned(1), amounts)
        left_squares, right_squares = left * left, right * right
    else:
        left_weight = right_weight = left_squares = right_squares = fill(0.0)
        for p in places(0, counted):
            left, right = _sides(node, p, _left_sums(node, p, p, cuts, column, floors)[0])
            weight = node.class_weight[unsigned(node.parts[p, CLASS])]
            left, right = left * weight, right * weight
            left_weight, right_weight = left_weight + left, right_weight + right
            left_squares, right_squares = left_squares + left * left, right_squares + right * right
    top = left_squares * right_weight + right_squares * left_weight
    bottom = left_weight * right_weight
    if node.min_samples_leaf > 1:
        rows = _left_sums(node, counted, counted, cuts, column, floors)[0]
        enough = minimum(rows, node.parts[counted, TOTAL] - rows) >= node.min_samples_leaf
        top = where(enough, top, np.nan)
    return top, bottom


@part
def try_cuts(
    node: Node, n_parts: int, low: int, high: int, one_hot: bool, best: float
) -> tuple[float, int, int]:
    """Try cuts from `low` to `high`: all that differ if they are few, or else evenly spaced ones.

    The left side has the codes up to the cut or, if `one_hot`, that code alone.

    Returns
    -------
    The best score; its cut, or -1 if none beats `best`; and the spacing, 1 if nothing was missed.
    """
    lines, parts = node.lines, node.parts
    start, end = parts[unsigned(n_parts), START], parts[unsigned(n_parts), END]
    spacing = (high - low) // WIDTH + 1
    cuts = load(lines, (LANE, 0)) * spacing + low
    if spacing > 1 and end - start <= WIDTH:
        codes = load(lines, (parts[unsigned(n_parts), LINE], start))
        cuts, spacing = where(within(lines, start, end), codes, low), 1
    cuts = minimum(cuts, high)
    top, bottom = _scores(node, n_parts, cuts, (low, high, one_hot), None)
    # Most columns are beaten without a division.
    scores = top / bottom if bits(top > bottom * best) else fill(best)
    if not bits(scores > best):
        return best, -1, spacing
    best = largest(where(scores > best, scores, best))
    return best, smallest(where(scores == best, cuts, high)), spacing


@inlined_part
def try_columns(node: Node, n_parts: int, count: int, best: float) -> tuple[float, int, int, bool]:
    """Try all cuts of `count` columns of a node with at most WIDTH rows, a column in each lane.

    SPARE has a block of codes for each row, and the columns' FIRSTS and LASTS.

    Returns
    -------
    The best score; its lane, or -1 if none beats `best`; its cut; and whether any column varies.
    """
    lines, parts, varying = node.lines, node.parts, 0
    firsts, lasts = load(lines, (SPARE, FIRSTS)), load(lines, (SPARE, LASTS))
    bests, best_cuts, used = fill(best), firsts, within(lines, signed(0), count)
    for row in range(parts[n_parts, END] - parts[n_parts, START]):
        cuts = minimum(maximum(load(lines, (SPARE, row * WIDTH)), firsts), lasts)
        top, bottom = _scores(node, n_parts, cuts, None, where(firsts < 0, 0, cuts))
        scores, varying = top / bottom, varying | bits(used & (bottom > 0))
        better = used & (scores > bests)
        bests, best_cuts = where(better, scores, bests), where(better, cuts, best_cuts)
    if not bits(bests > best):
        return best, -1, -1, varying != 0
    lane = lowest_bit(bits(bests == largest(bests)))
    return largest(bests), lane, total(where(load(lines, (LANE, 0)) == lane, best_cuts, 0)), True


@inlined_part
def narrow(node: Node, n_parts: int, low: int, high: int) -> None:
    """Point the parts to copies that have only the rows with codes from `low` to `high`."""
    lines, parts = node.lines, node.parts
    origin = kept = parts[0, START]
    for p in places(0, n_parts + 1):
        line, at, end = unsigned(parts[p, LINE]), parts[p, START], parts[p, END]
        kept = parts[p, START] = origin if line & ~COPY else kept
        below, following = fill(np.int32(0)), load(lines, (line | COPY, end))
        while at < end:
            codes, items = load(lines, (line | CODE, at)), load(lines, (line, at))
            ours = within(lines, at, end)
            below = below + where(ours & (codes < low), items, 0)
            near = bits(ours & (codes >= low) & (codes <= high))
            store_chosen(lines, (line | COPY, kept), items, near)
            at, kept = at + WIDTH, kept + count_bits(near)
        store(lines, (line | COPY, end), following)
        parts[p, LINE], parts[p, END] = line | COPY, kept
        parts[p, BELOW] += total(below)
