"""The grower's working memory, and what it knows of the node at hand.

Kernels take long to compile for each array that they pass around, so all that has an item for each
row is a line of one array. Sums over rows are of integers, and so exact in any order.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from fsbench.arrays import Floats, Ints
from fsbench.engines.trees.table import Codes, RankedRows
from fsbench.jit.lanes import WIDTH, bits, count_bits, fill, load, store, store_chosen, total, where
from fsbench.jit.parts import inlined_part

signed = cast(Callable[[Any], int], np.int64)
"""For constants that are passed on: Numba compiles a routine anew for each plain int."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""For indices: it spares each access the test for an index from the end."""

WEIGHT, AMOUNT, ONE, CODE, COPY = map(unsigned, range(5))
"""The lines beside TRAINING: how often a row was drawn, or its weight in fixed point; its weighted
target in fixed point; a 1; and its code in one feature. Each has room for a copy at `line | COPY`.
The codes that go with a line or a copy are at `line | CODE`."""
LANE, SPARE, TRAINING, TESTED, SORTED = map(unsigned, range(8, 13))
"""The numbers from 0 to WIDTH, scratch space, and then row numbers, with those of a node next to
each other. TRAINING ascends. Each line from SORTED on is in descending order of one feature."""

LINE, START, END, TOTAL, BELOW, CLASS = range(6)
"""A part is a stretch of a line, which a cut divides. It has its TOTAL, of which BELOW is known to
be on the left. There is one of WEIGHT for each CLASS present, then AMOUNT and ONE where needed.
After those comes one of CODE, which `n_parts` does not count."""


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


@inlined_part
def places(start: int, end: int) -> range:
    return range(unsigned(start), unsigned(end))


@inlined_part
def within(lines: Codes, at: int, end: int) -> Any:
    """The lanes of the block `at` that come before `end`."""
    return load(lines, (LANE, 0)) < end - at


@inlined_part
def _set_part(parts: Ints, part: int, line: int, start: int, end: int, whole: int) -> None:
    part = unsigned(part)
    parts[part, LINE], parts[part, START], parts[part, END] = line, start, end
    parts[part, TOTAL], parts[part, BELOW] = whole, 0


@inlined_part
def describe(table: RankedRows, node: Node, start: int, end: int) -> Summary:
    """Fill AMOUNT and the parts, for the rows at these places of TRAINING."""
    lines, parts, at = node.lines, node.parts, start
    n_classes, weight, squares, mean, unit = signed(0), 0.0, 0.0, 0.0, 0.0
    while at < end:
        label = unsigned(table.label[np.uint32(lines[TRAINING, unsigned(at)])])
        first, sums, class_end = at, fill(np.int32(0)), table.class_ends[label]
        while at + WIDTH < end and lines[TRAINING, unsigned(at + WIDTH)] < class_end:
            sums, at = sums + load(lines, (WEIGHT, at)), at + WIDTH
        same = within(lines, at, end) & (load(lines, (TRAINING, at)) < class_end)
        sums, at = sums + where(same, load(lines, (WEIGHT, at)), 0), at + count_bits(bits(same))
        _set_part(parts, n_classes, WEIGHT, first, at, signed(total(sums)))
        parts[n_classes, CLASS], own = label, total(sums) * node.class_weight[label]
        n_classes, weight, squares = n_classes + 1, weight + own, squares + own * own
    n_parts = n_classes
    if node.regression:
        origin, shift, spread, whole = table.target[lines[TRAINING, start]], 0.0, 0.0, signed(0)
        for i in places(start, end):
            term = lines[WEIGHT, i] * (table.target[np.uint32(lines[TRAINING, i])] - origin)
            shift, spread = shift + term, spread + abs(term)
        mean, unit = origin + shift / weight, (spread + abs(shift)) / (2**31 - 2**20)
        offset, scale = shift / weight, 1 / unit
        for i in places(start, end if unit else start):
            deviation = table.target[np.uint32(lines[TRAINING, i])] - origin - offset
            lines[AMOUNT, i] = lines[WEIGHT, i] * deviation * scale
            whole += lines[AMOUNT, i]
        _set_part(parts, n_parts, AMOUNT, start, end, whole)
        n_parts, squares = n_parts + 1, 1.0 * whole * whole
    if node.min_samples_leaf > 1:
        _set_part(parts, n_parts, ONE, start, end, end - start)
        n_parts += 1
    _set_part(parts, n_parts, CODE, start, end, end - start)
    return Summary(n_classes, n_parts, weight, squares / weight, mean, unit)


@inlined_part
def gather(codes: Codes, feature: int, lines: Codes, line: int, start: int, end: int) -> None:
    """Fill CODE for the rows in a line."""
    for i in places(start, end):
        lines[CODE, i] = codes[unsigned(feature), np.uint32(lines[line, i])]


@inlined_part
def partition(lines: Codes, line: int, start: int, end: int, low: int, high: int) -> int:
    """Move the items whose CODE is from `low` to `high` to the front, and return where they end.

    Both sides keep their order.
    """
    following, at, middle, moved = load(lines, (line, end)), start, start, 0
    while True:
        codes, items = load(lines, (CODE, at)), load(lines, (line, at))
        left = bits(within(lines, at, end) & (codes >= low) & (codes <= high))
        store_chosen(lines, (line, middle), items, left)
        at, middle = at + WIDTH, middle + count_bits(left)
        if at >= end:  # The last block needs no detour, and most nodes have no other.
            break
        store_chosen(lines, (SPARE, moved), items, ~left)
        moved += WIDTH - count_bits(left)
    at = 0
    while at < moved:
        store(lines, (line, middle + at), load(lines, (SPARE, at)))
        at += WIDTH
    store_chosen(lines, (line, middle + moved), items, ~left)
    store(lines, (line, end), following)
    return signed(middle)
