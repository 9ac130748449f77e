"""The RBF kernel matrix of one subset, computed as the solver asks for its rows."""

import math
import threading
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fsbench.arrays import Floats, Ints, Masks, Singles
from fsbench.jit import inlined, kernel, routine
from fsbench.jit.lanes import WIDTH, aligned, as_exponent, fill, load, maximum, minimum, store

CACHE_BYTES = 2 << 30
"""Enough for a whole matrix of 23,000 rows. Beyond that, the oldest row makes way."""

Index: TypeAlias = int | np.integer[Any]
"""In the solver's inner loop it is unsigned, which spares each access a check for negatives."""

PLAIN, ONE_HOT, WIDE = range(3)
"""Kinds of feature. A WIDE one is so large that float32 would blur the gaps between close rows."""

_LOG2_E = math.log2(math.e)
_TAYLOR = tuple(math.log(2) ** power / math.factorial(power) for power in range(7, -1, -1))
_ROUNDER = 1.5 * 2**23 + 127  # Adding it to x leaves round(x) + 127 in a float32's last bits.
_threads = threading.local()


class Gram(NamedTuple):
    """Rows are sorted by class, and each class is padded to whole blocks."""

    points: Singles  # (2, feature, row): each value, and what rounding took from it.
    kinds: Ints
    starts: Ints  # Each class's first row, and the end.
    features: Ints  # The PLAIN ones first.
    plain: int
    origin: Singles  # Room for one row's points.
    gamma: float
    rows: Singles  # (slot, row)
    ready: Masks  # (slot, class): the parts of a row that have been computed.
    slot_of: Ints  # -1 for a row that has none.
    owner: Ints  # Each slot's row, and lastly the slot to give out next.


def split_points(values: Floats, one_hot: Masks, gamma: float) -> tuple[Singles, Ints]:
    """A Gram's points and kinds, from centred values of shape (feature, row)."""
    values = values.clip(-1e30, 1e30)
    points = aligned((2, *values.shape), np.float32)
    points[0] = values
    points[1] = values - points[0]
    blurred = np.abs(points[1]).max(axis=1) * math.sqrt(gamma) > 2e-6
    return points, np.where(one_hot, ONE_HOT, np.where(blurred, WIDE, PLAIN))


def row_cache(length: int) -> Singles:
    """Room for kernel rows. Each thread reuses one buffer, since fresh memory is slow to touch."""
    slots = max(3, min(length, CACHE_BYTES // (4 * length)))
    if len(getattr(_threads, "buffer", ())) < slots * length:
        _threads.buffer = aligned((slots * length,), np.float32)
    cache: Singles = _threads.buffer[: slots * length].reshape(slots, length)
    return cache


@kernel
def empty_gram(
    points: Singles, kinds: Ints, starts: Ints, features: Ints, gamma: float, cache: Singles
) -> Gram:
    plain = kinds[features] == PLAIN
    owner = np.full(len(cache) + 1, -1)
    owner[-1] = 0
    return Gram(
        points=points,
        kinds=kinds,
        starts=starts,
        features=np.concatenate((features[plain], features[~plain])),
        plain=plain.sum(),
        origin=np.empty((2, len(features)), np.float32),
        gamma=gamma,
        rows=cache,
        ready=np.empty((len(cache), len(starts) - 1), np.bool_),
        slot_of=np.full(starts[-1], -1),
        owner=owner,
    )


@inlined
def fetch(gram: Gram, row: Index, a: int, b: int, keep: Index) -> Index:
    """The slot that holds `row` against classes a and b. Slot `keep` stays valid."""
    slot = gram.slot_of[row]
    if slot < 0 or not (gram.ready[slot, a] and gram.ready[slot, b]):
        slot = _compute(gram, np.int64(row), a, b, np.int64(keep))
    return np.uint32(slot)


@routine
def _compute(gram: Gram, row: Index, a: int, b: int, keep: Index) -> int:
    slot = gram.slot_of[row]
    if slot < 0:
        slot = (gram.owner[-1] + (gram.owner[-1] == keep)) % len(gram.rows)
        if gram.owner[slot] >= 0:
            gram.slot_of[gram.owner[slot]] = -1
        gram.owner[slot], gram.slot_of[row] = row, slot
        gram.owner[-1] = (slot + 1) % len(gram.rows)
        for c in range(gram.ready.shape[1]):
            gram.ready[slot, c] = False
    for i, f in enumerate(gram.features):
        gram.origin[0, i], gram.origin[1, i] = gram.points[0, f, row], gram.points[1, f, row]
    for c in (a, b):
        if not gram.ready[slot, c]:
            gram.ready[slot, c] = True
            for at in range(gram.starts[c], gram.starts[c + 1], WIDTH):
                store(gram.rows, (slot, at), _distance(gram, at) * (-gram.gamma * _LOG2_E))
            for at in range(gram.starts[c], gram.starts[c + 1], WIDTH):
                store(gram.rows, (slot, at), _exp2(load(gram.rows, (slot, at))))
    return int(slot)


@inlined
def _distance(gram: Gram, at: int) -> Any:
    """Squared distances from the origin to a block of rows."""
    distance = fill(np.float32(0))
    for i in range(len(gram.features)):
        f = gram.features[i]
        gap = load(gram.points, (0, f, at)) - gram.origin[0, i]
        if i < gram.plain:
            distance += gap * gap
        elif gram.kinds[f] == ONE_HOT:
            distance += minimum(gap * gap, 1) * 2
        else:
            gap += load(gram.points, (1, f, at)) - gram.origin[1, i]
            distance += gap * gap
    return distance


@inlined
def _exp2(x: Any) -> Any:
    """2 ** x for x <= 0, to float32 precision. It stops at 2 ** -60, clear of slow denormals."""
    x = maximum(x, -60)
    whole = x + _ROUNDER
    fraction = x - (whole - _ROUNDER)
    power = fill(np.float32(_TAYLOR[0]))
    for coefficient in _TAYLOR[1:]:
        power = power * fraction + coefficient
    return power * as_exponent(whole)
