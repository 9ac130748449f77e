"""Every row's nearest rows in other groups, for k-NN and the fuzzy-rough merit.

Rows are sorted along the subset's widest feature. Blocks of rows then meet in order of their
distance in that sorting, until that feature alone puts them out of each other's reach. Each
distance is computed once and offered to both of its rows.
"""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints, Masks, Singles
from fsbench.jit import inlined, kernel
from fsbench.jit.lanes import (
    WIDTH,
    aligned,
    bits,
    blocks,
    fill,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
)


class Found(NamedTuple):
    """The k nearest so far, as (k, row), nearest first."""

    distance: Singles
    rank: Singles


class Neighbours:
    """Among centred points. Distances are squared Euclidean, or else Manhattan."""

    def __init__(self, points: Floats, one_hot: Masks, group: Ints, squared: bool) -> None:
        # Ties go by a fixed shuffle: by file order, sorted data would favour its first class.
        self._shuffle = np.random.RandomState(0).permutation(len(points))
        self._points = np.ascontiguousarray(points[self._shuffle].T.clip(-1e15, 1e15), np.float32)
        self._group = group[self._shuffle]
        self._spread = np.where(one_hot, 0, self._points.std(axis=1))
        self._one_hot, self._squared = one_hot, squared

    def find(self, mask: Masks, k: int, reach: Floats) -> tuple[Floats, Ints]:
        """Distances and rows of each row's k nearest, as (k, row), closer than its `reach`."""
        features = np.flatnonzero(mask)
        features = features[np.argsort(-self._spread[features], kind="stable")]
        order = np.argsort(self._points[features[0]])
        rows = self._shuffle[order]
        tiles = aligned((blocks(len(order)), len(features), WIDTH), np.float32)
        found = _search(
            self._points, features, self._one_hot[features], self._squared,
            order, self._group, reach[rows], k, tiles,
        )  # fmt: skip
        distances, nearest = np.empty((k, len(rows))), np.empty((k, len(rows)), np.int64)
        distances[:, rows] = found.distance[:, : len(rows)]
        nearest[:, rows] = self._shuffle[found.rank[:, : len(rows)].astype(np.int64)]
        return distances, nearest


@inlined
def _term(gap: Any, one_hot: bool, squared: bool) -> Any:
    if one_hot:
        return minimum(gap * gap, 1) * 2
    return gap * gap if squared else maximum(gap, 0 - gap)


@inlined
def _closer(distance: Any, rank: Any, last_distance: Any, last_rank: Any) -> Any:
    return (distance < last_distance) | ((distance == last_distance) & (rank < last_rank))


@inlined
def _insert(found: Found, row: int, distance: float, rank: float) -> None:
    at = len(found.rank)
    while at and _closer(distance, rank, found.distance[at - 1, row], found.rank[at - 1, row]):
        at -= 1
        if at + 1 < len(found.rank):
            found.distance[at + 1, row] = found.distance[at, row]
            found.rank[at + 1, row] = found.rank[at, row]
        found.distance[at, row], found.rank[at, row] = distance, rank


@kernel
def _search(
    points: Singles,
    features: Ints,
    one_hot: Masks,
    squared: bool,
    order: Ints,
    groups: Ints,
    reach: Floats,
    k: int,
    tiles: Singles,
) -> Found:
    n_blocks, length, last = len(tiles), len(tiles) * WIDTH, k - 1
    found = Found(np.full((k, length), -1, np.float32), np.full((k, length), -1, np.float32))
    rank = np.zeros(length, np.float32)
    group = np.full(length, np.nan, np.float32)  # NaN differs from nothing: padding never meets.
    for row in range(len(order)):
        rank[row], group[row] = order[row], groups[order[row]]
        for at in range(k):
            found.distance[at, row] = reach[row]
    for i, f in enumerate(features):
        for row in range(len(order)):
            tiles[row // WIDTH, i, row % WIDTH] = points[f, order[row]]

    distances = np.empty((WIDTH, WIDTH), np.float32)
    for offset in range(n_blocks):
        met = False
        for a in range(n_blocks - offset):
            b = a + offset
            here, there = a * WIDTH, b * WIDTH
            bound = maximum(load(found.distance, (last, here)), load(found.distance, (last, there)))
            apart = fill(tiles[b, 0, 0] - tiles[a, 0, WIDTH - 1])
            if offset and not bits(_term(apart, one_hot[0], squared) <= bound):
                continue
            met = True
            for j in range(0, WIDTH, 4):  # Four at a time keeps the adders busy.
                d0 = d1 = d2 = d3 = fill(np.float32(0))
                for i in range(len(features)):
                    x = load(tiles, (a, i, 0))
                    d0 += _term(x - tiles[b, i, j], one_hot[i], squared)
                    d1 += _term(x - tiles[b, i, j + 1], one_hot[i], squared)
                    d2 += _term(x - tiles[b, i, j + 2], one_hot[i], squared)
                    d3 += _term(x - tiles[b, i, j + 3], one_hot[i], squared)
                for lane, distance in enumerate((d0, d1, d2, d3)):
                    store(distances, (j + lane, 0), distance)
            for j in range(WIDTH):
                other, distance = there + j, load(distances, (j, 0))
                differs = load(group, here) != group[other]
                theirs = load(found.distance, (last, here)), load(found.rank, (last, here))
                takers = bits(differs & _closer(distance, rank[other], theirs[0], theirs[1]))
                while takers:
                    lane = lowest_bit(takers)
                    _insert(found, here + lane, distances[j, lane], rank[other])
                    takers &= takers - 1
                own = found.distance[last, other], found.rank[last, other]
                givers = bits(differs & _closer(distance, load(rank, here), own[0], own[1]))
                while offset and givers:
                    lane = lowest_bit(givers)
                    _insert(found, other, distances[j, lane], rank[here + lane])
                    givers &= givers - 1
        if not met:
            break
    return found
