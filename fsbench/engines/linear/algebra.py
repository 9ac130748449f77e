"""Linear algebra on small matrices, where a call to BLAS would cost more than the arithmetic.

The routines take float32 or float64. They read and write whole blocks of lanes, so vectors and
rows are padded with zeros to `padded` lengths.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsbench.jit import routine
from fsbench.jit.lanes import WIDTH, fill, load, store, total

Reals: TypeAlias = NDArray[np.floating[Any]]

SPAN = 4 * WIDTH
"""Four sums at a time hide the latency of each."""


def padded(length: int) -> int:
    return -(-length // SPAN) * SPAN


@routine
def dot(a: Reals, b: Reals, start: int, stop: int) -> Any:
    sums = fill(a.dtype.type(0))
    for at in range(start - start % WIDTH, stop, WIDTH):
        sums += load(a, at) * load(b, at)
    return total(sums)


@routine
def add_multiple(out: Reals, a: Reals, factor: Any, b: Reals, start: int, stop: int) -> None:
    """out = a + factor * b"""
    for at in range(start - start % WIDTH, stop, WIDTH):
        store(out, at, load(a, at) + load(b, at) * factor)


@routine
def add_dots(out: Reals, a: Reals, rows: Reals, first: int, start: int, stop: int) -> None:
    """out[first:] += rows[first:, start:stop] @ a[start:stop]"""
    last = len(rows) - 1
    for i in range(first, last + 1, 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        s0 = s1 = s2 = s3 = fill(a.dtype.type(0))
        for at in range(start, stop, WIDTH):
            x = load(a, at)
            s0 += x * load(rows, (i, at))
            s1 += x * load(rows, (j, at))
            s2 += x * load(rows, (k, at))
            s3 += x * load(rows, (m, at))
        # All are read before any is written, so that a repeated last row counts once.
        out[i], out[j], out[k], out[m] = (
            out[i] + total(s0),
            out[j] + total(s1),
            out[k] + total(s2),
            out[m] + total(s3),
        )


@routine
def combine(out: Reals, weights: Reals, rows: Reals, count: int, start: int, stop: int) -> None:
    """out[start:stop] = weights[:count] @ rows[:count, start:stop]"""
    for at in range(start - start % SPAN, stop, SPAN):
        s0 = s1 = s2 = s3 = fill(out.dtype.type(0))
        for i in range(count):
            weight = weights[i]
            s0 += load(rows, (i, at)) * weight
            s1 += load(rows, (i, at + WIDTH)) * weight
            s2 += load(rows, (i, at + 2 * WIDTH)) * weight
            s3 += load(rows, (i, at + 3 * WIDTH)) * weight
        store(out, at, s0)
        store(out, at + WIDTH, s1)
        store(out, at + 2 * WIDTH, s2)
        store(out, at + 3 * WIDTH, s3)


@routine
def factorise(U: Reals, inverse: Reals, size: int, tolerance: float, spare: Reals) -> int:
    """Cholesky without roots, in place: an upper triangle becomes (D + U)' / D (D + U).

    `inverse` gets 1 / D. It gets 0 for a column of which the earlier ones leave less than the
    share `tolerance` unexplained. Returns how many such columns there are.
    """
    dependent = 0
    for i in range(size):
        row, diagonal = U[i], U[i, i]
        for earlier in range(i):
            spare[earlier] = -U[earlier, i] * inverse[earlier]
        spare[i] = 1
        combine(row, spare, U, i + 1, i, size)
        independent = row[i] > tolerance * diagonal
        inverse[i] = 1 / row[i] if independent else 0.0
        dependent += not independent
        for j in range(i - i % SPAN, i + 1):
            row[j] = 0
    return dependent


@routine
def substitute_back(U: Reals, inverse: Reals, size: int, x: Reals) -> None:
    """Solve (D + U) x = b in place. Past `size`, x has to be zero."""
    for i in range(size - 1, -1, -1):
        x[i] = (x[i] - dot(U[i], x, i, size)) * inverse[i]
