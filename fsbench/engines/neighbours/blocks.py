"""Rows in blocks of 16 that lie close together: the leaves of a k-d tree, with their boxes."""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Ints, Singles
from fsbench.jit import inlined, kernel
from fsbench.jit.lanes import WIDTH, largest, load, smallest

BOXED = 32
"""How many of the widest features the tree splits, and the boxes bound."""
ROW_BITS = 2**32 - 1


class Blocks(NamedTuple):
    rows: Ints
    """The row at each place. The last row is repeated to fill its block."""
    tiles: Singles
    """As (block, feature, lane). One-hot features come last."""
    boxes: Singles
    """As (2, feature, block): the least and the greatest value."""
    n_numeric: int


@inlined
def _select(keys: Ints, start: int, end: int, middle: int) -> None:
    """Put the keys that belong before `middle` there, by quickselect. No two are equal."""
    while start < middle < end:
        # A scrambled choice, as the middle one would be the worst for values that rise and fall.
        choice = start + (((start + 31 * end) * 0x9E3779B1 & ROW_BITS) * (end - start) >> 32)
        last = np.uint64(end - 1)
        pivot, keys[choice], below = keys[choice], keys[last], start
        for i in range(np.uint64(start), last):  # A branch here would be mispredicted.
            key, keys[i] = keys[i], keys[np.uint64(below)]
            keys[np.uint64(below)] = key
            below += key < pivot
        keys[last], keys[np.uint64(below)] = keys[np.uint64(below)], pivot
        start, end = (below + 1, end) if below < middle else (start, below)


@kernel
def arrange(points: Singles, bits: Any, features: Ints, apart: int, ends: Ints, to: Blocks) -> None:
    """Reorder `to.rows`, those before the place `apart` among themselves, and fill in the rest.

    `bits` is `points` seen as integers, and `ends` is room for a stack.
    """
    rows, n_rows = to.rows, points.shape[1]
    ends[0], ends[1], top, start = n_rows, apart, 1, 0
    while top >= 0:
        end = ends[top]
        if end - start <= WIDTH:
            start, top = end, top - 1
            continue
        widest, most, step = 0, np.float32(-1), (end - start) // WIDTH
        for i in range(to.boxes.shape[1]):
            f, spread = np.uint64(features[i]), np.float32(0)
            for at in range(WIDTH // 2):
                one, other = (
                    rows[np.uint64(start + at * step)],
                    rows[np.uint64(end - 1 - at * step)],
                )
                gap = points[f, np.uint64(one)] - points[f, np.uint64(other)]
                spread += gap * gap if i < to.n_numeric else np.float32(2 * (gap != 0))
            widest, most = (features[i], spread) if spread > most else (widest, most)
        for at in range(np.uint64(start), np.uint64(end)):
            value = np.int64(bits[np.uint64(widest), np.uint64(rows[at])])
            rows[at] += (value ^ value >> 31 & 0x7FFFFFFF) << 32  # In the order of the floats.
        middle = start + (end - start + WIDTH) // (2 * WIDTH) * WIDTH
        _select(rows, start, end, middle)
        for at in range(np.uint64(start), np.uint64(end)):
            rows[at] &= ROW_BITS
        top += 1
        ends[top] = middle
    for at in range(n_rows, len(rows)):
        rows[at] = rows[n_rows - 1]
    for i in range(len(features)):
        f = np.uint64(features[i])
        for block in range(len(to.tiles)):
            for lane in range(WIDTH):
                to.tiles[block, i, lane] = points[f, np.uint64(rows[block * WIDTH + lane])]
    for i in range(to.boxes.shape[1]):
        for block in range(len(to.tiles)):
            values = load(to.tiles, (block, i, 0))
            to.boxes[0, i, block], to.boxes[1, i, block] = smallest(values), largest(values)
