"""Sequential minimal optimisation for one pair of classes.

The working set is chosen by second-order information (Fan, Chen and Lin 2005), as in libsvm.
Multipliers are signed: alpha lies in [0, C] for class a and in [-C, 0] for class b, and sums to
zero. The gradient is y - K alpha. It is kept for rows outside the training set too, which makes
their decision values free.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats, Ints, Singles
from fsbench.engines.svm.rbf import Gram, Index, fetch
from fsbench.jit import inlined, kernel, routine
from fsbench.jit.lanes import (
    WIDTH,
    as_integers,
    fill,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    store,
    total,
    where,
)

MAX_STEPS = 10_000_000
_BARRED = np.float32(1e30)
_FLAT = 1e-12  # The curvature assumed between identical rows.


class Dual(NamedTuple):
    a: int
    b: int
    blocks: Ints  # Where each block of the two classes starts.
    C: tuple[float, float]  # For a and for b.
    alpha: Floats
    gradient: Singles
    no_rise: Singles  # _BARRED where alpha may not rise, else 0.
    no_fall: Singles
    position: NDArray[np.int32]  # 0, 1, 2, ...
    row_bits: int  # 2 ** k - 1, no less than the last row.


@kernel
def empty_dual(length: int) -> Dual:
    """Room for any pair of classes among `length` rows."""
    raw = np.empty(4 * length + WIDTH, np.float32)
    skip = -np.int64(raw.ctypes.data) // 4 % WIDTH  # To the start of a cache line.
    state = raw[skip : skip + 4 * length].reshape(4, length)
    position = state[3].view(np.int32)
    position[:] = np.arange(length)
    row_bits = 2 ** int(np.log2(length) + 1) - 1
    no_blocks = np.empty(0, np.int64)
    return Dual(
        0,
        0,
        no_blocks,
        (0.0, 0.0),
        np.empty(length),
        state[0],
        state[1],
        state[2],
        position,
        row_bits,
    )


@kernel
def for_pair(dual: Dual, gram: Gram, a: int, b: int, C: Floats) -> Dual:
    """The same room, turned to classes a and b."""
    first = np.arange(gram.starts[a], gram.starts[a + 1], WIDTH)
    second = np.arange(gram.starts[b], gram.starts[b + 1], WIDTH)
    return Dual(a, b, np.concatenate((first, second)), (C[a], C[b]), *dual[4:])


@inlined
def ceiling(dual: Dual, gram: Gram, row: Index) -> float:
    return dual.C[0] if row < gram.starts[dual.b] else 0.0


@inlined
def floor(dual: Dual, gram: Gram, row: Index) -> float:
    return 0.0 if row < gram.starts[dual.b] else -dual.C[1]


@inlined
def assign(dual: Dual, gram: Gram, row: Index, alpha: float) -> None:
    """Set a training row's alpha. Crumbs of rounding are swept up, lest they pin the bias."""
    high = ceiling(dual, gram, row)
    low, crumb = floor(dual, gram, row), 1e-10 * min(*dual.C, 1.0)
    top, bottom = alpha > high - crumb, alpha < low + crumb
    dual.alpha[row] = high if top else low if bottom else alpha
    dual.no_rise[row] = _BARRED * top
    dual.no_fall[row] = _BARRED * bottom


@inlined
def bar(dual: Dual, row: Index) -> None:
    """Keep the solver from choosing a row."""
    dual.no_rise[row] = dual.no_fall[row] = _BARRED


@inlined
def _arg_max(values: Any, starts: Any) -> tuple[Index, float]:
    """The row and value of the largest lane, given the block that each lane's value came from."""
    top = largest(values)
    return np.uint32(smallest(where(values == top, starts, 2**31 - 1))), top


@inlined
def _shift(dual: Dual, gram: Gram, up: Index, down: Index, step: float) -> tuple[Index, float]:
    """Update the gradient for `step` moved between two slots' rows. Returns the steepest riser."""
    best, rows = fill(-_BARRED), fill(np.int32(0))
    for k in range(len(dual.blocks)):
        at = dual.blocks[k]
        change = load(gram.rows, (up, at)) - load(gram.rows, (down, at))
        gradient = load(dual.gradient, at) - change * step
        store(dual.gradient, at, gradient)
        candidate = gradient - load(dual.no_rise, at)
        rows = where(candidate > best, load(dual.position, at), rows)
        best = maximum(candidate, best)
    return _arg_max(best, rows)


@inlined
def _partner(dual: Dual, gram: Gram, slot: Index, top: float) -> Index:
    """The faller that gains most with the riser in `slot`, whose gradient is `top`."""
    best = fill(np.int32(0))
    for k in range(len(dual.blocks)):
        at = dual.blocks[k]
        gap = maximum(top - (load(dual.gradient, at) + load(dual.no_fall, at)), 0)
        gain = gap * gap / maximum(1 - load(gram.rows, (slot, at)), _FLAT)
        # The choice need not be exact, so the row rides along in the gain's last bits.
        best = maximum(as_integers(gain) & ~dual.row_bits | load(dual.position, at), best)
    return np.uint32(largest(best) & dual.row_bits)


@inlined
def _bottom(dual: Dual) -> Any:
    """The least gradient among the rows that may fall."""
    least = fill(_BARRED)
    for k in range(len(dual.blocks)):
        at = dual.blocks[k]
        least = minimum(load(dual.gradient, at) + load(dual.no_fall, at), least)
    return smallest(least)


@routine
def solve(dual: Dual, gram: Gram, tolerance: float) -> float:
    """Optimise from the present alpha, and return the bias. Both classes need a training row."""
    first = gram.starts[dual.a]
    slot = fetch(gram, first, dual.a, dual.b, -1)
    i, top = _shift(dual, gram, slot, slot, 0.0)
    for _ in range(MAX_STEPS):
        up = fetch(gram, i, dual.a, dual.b, -1)
        j = _partner(dual, gram, up, top)
        gap = top - (dual.gradient[j] + dual.no_fall[j])
        if gap < tolerance and top - _bottom(dual) < tolerance:
            break
        down = fetch(gram, j, dual.a, dual.b, up)
        step = min(
            gap / max(2.0 - 2.0 * gram.rows[up, j], _FLAT),
            ceiling(dual, gram, i) - dual.alpha[i],
            dual.alpha[j] - floor(dual, gram, j),
        )
        assign(dual, gram, i, dual.alpha[i] + step)
        assign(dual, gram, j, dual.alpha[j] - step)
        i, top = _shift(dual, gram, up, down, step)

    free, gradients = fill(np.float32(0)), fill(np.float32(0))
    for k in range(len(dual.blocks)):
        at = dual.blocks[k]
        inside = load(dual.no_rise, at) + load(dual.no_fall, at) == 0
        free = where(inside, free + 1, free)
        gradients += where(inside, load(dual.gradient, at), 0)
    return float(total(gradients) / total(free) if total(free) else (top + _bottom(dual)) / 2)


@routine
def release(dual: Dual, gram: Gram, row: Index) -> None:
    """Hand a barred row's alpha to the rows that stand in for it best, keeping the sum at zero."""
    while abs(dual.alpha[row]) > 1e-10 * min(*dual.C, 1.0):
        alpha = dual.alpha[row]
        sign, barred = (1.0, dual.no_rise) if alpha > 0 else (-1.0, dual.no_fall)
        slot = fetch(gram, row, dual.a, dual.b, -1)
        best, rows = fill(-_BARRED), fill(np.int32(0))
        for k in range(len(dual.blocks)):
            at = dual.blocks[k]
            gain = load(dual.gradient, at) * sign + load(gram.rows, (slot, at)) * abs(alpha)
            gain -= load(barred, at)
            rows = where(gain > best, load(dual.position, at), rows)
            best = maximum(gain, best)
        heir, gain = _arg_max(best, rows)
        if gain < -_BARRED / 2:
            break
        room = ceiling(dual, gram, heir) - dual.alpha[heir]
        step = (
            min(alpha, room)
            if alpha > 0
            else max(alpha, floor(dual, gram, heir) - dual.alpha[heir])
        )
        dual.alpha[row] -= step
        assign(dual, gram, heir, dual.alpha[heir] + step)
        _shift(dual, gram, fetch(gram, heir, dual.a, dual.b, slot), slot, step)
    dual.alpha[row] = 0
