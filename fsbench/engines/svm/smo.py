"""Sequential minimal optimisation: cheap steps, of which an ill-conditioned kernel needs many.

The working set is chosen by second-order information (Fan, Chen and Lin 2005), as in libsvm.
"""

import numpy as np

from fsbench.engines.svm.dual import Dual, assign, bounds, kernel_row, steepest
from fsbench.jit.lanes import (
    as_integers,
    fill,
    largest,
    load,
    maximum,
    store,
)
from fsbench.jit.parts import part

STEPS = 32
_ABOVE_ONE = 1 + 2.0**-23  # So that identical rows have some curvature between them.


@part
def descend(dual: Dual, tolerance: float, stretch: float) -> int:
    """Take up to STEPS steps from a surveyed alpha. Returns how many met no bound.

    Each is `stretch` times as long as the best step for its two rows alone.
    """
    blocks, n_blocks, gradient = dual.blocks, dual.n_blocks, dual.gradient
    position, row_bits = dual.gram.points.position, dual.gram.points.row_bits
    i, inner = steepest(dual, 1.0), 0
    for taken in range(STEPS):
        K_i, top = kernel_row(dual, i), gradient[i]
        gains = fill(np.int32(-(2**31)))
        for k in range(n_blocks):
            at = blocks[k]
            gaps = maximum(top - (load(gradient, at) + load(dual.not_low, at)), 0)
            # The choice need not be exact. A float's bits are about its logarithm, which spares a
            # division, and the row rides along in the last of them.
            gain = as_integers(gaps * gaps) - as_integers(_ABOVE_ONE - load(K_i, at))
            gains = maximum(gain & ~row_bits | load(position, at), gains)
        j = largest(gains) & row_bits
        gap = top - (gradient[j] + dual.not_low[j])
        if gap <= 0 or (taken and gap < tolerance * 0.7):
            break

        K_j = kernel_row(dual, j)
        step = stretch * gap / (2 * (_ABOVE_ONE - K_i[j]))
        room = min(bounds(dual, i)[1] - dual.alpha[i], dual.alpha[j] - bounds(dual, j)[0])
        inner += step < room
        step = min(step, room)
        assign(dual, i, dual.alpha[i] + step)
        assign(dual, j, dual.alpha[j] - step)

        heights, floor = fill(np.int32(-(2**31))), top - 2 * gap
        for k in range(n_blocks):
            at = blocks[k]
            updated = load(gradient, at) - (load(K_i, at) - load(K_j, at)) * step
            store(gradient, at, updated)
            height = as_integers(updated - floor - load(dual.not_up, at))
            heights = maximum(height & ~row_bits | load(position, at), heights)
        i = largest(heights) & row_bits
        if largest(heights) < 0:
            break
    return inner
