"""Linear algebra on small matrices, where a call to BLAS would cost more than the arithmetic.

The routines take pointers to float32 or float64, and a matrix's rows lie `stride` apart. They
read and write whole blocks of lanes, so vectors and rows have `padded` lengths.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsbench.jit import inlined, routine
from fsbench.jit.lanes import WIDTH, load, store, total, where
from fsbench.jit.structs import beyond

Reals: TypeAlias = NDArray[np.floating[Any]]

SPAN = 4 * WIDTH
"""Four sums at a time hide the latency of each."""


def padded(length: int) -> int:
    return -(-length // SPAN) * SPAN


@inlined
def zeros_like(a: Reals) -> Any:
    lanes = load(a, 0)
    return where(lanes < lanes, lanes, 0.0)


@routine
def dot(a: Reals, b: Reals, length: int) -> float:
    sums = zeros_like(a)
    for at in range(0, length, WIDTH):
        sums += load(a, at) * load(b, at)
    return np.float64(total(sums))


@routine
def add_multiple(out: Reals, a: Reals, factor: float, b: Reals, length: int) -> None:
    """out = a + factor * b"""
    for at in range(0, length, WIDTH):
        store(out, at, load(a, at) + load(b, at) * factor)


@routine
def add_dots(out: Reals, a: Reals, rows: Reals, stride: int, count: int, length: int) -> None:
    """out[:count] += rows[:count, :length] @ a"""
    for i in range(0, count, 4):
        j = i + (i + 1 < count)
        k = j + (j + 1 < count)
        m = k + (k + 1 < count)
        s0 = s1 = s2 = s3 = zeros_like(a)
        for at in range(0, length, WIDTH):
            x = load(a, at)
            s0 += x * load(rows, i * stride + at)
            s1 += x * load(rows, j * stride + at)
            s2 += x * load(rows, k * stride + at)
            s3 += x * load(rows, m * stride + at)
        # All are read before any is written, so that a repeated last row counts once.
        sums = out[i] + total(s0), out[j] + total(s1), out[k] + total(s2), out[m] + total(s3)
        out[i], out[j], out[k], out[m] = sums


@routine
def combine(out: Reals, weights: Reals, rows: Reals, stride: int, count: int, length: int) -> None:
    """out[:length] = weights[:count] @ rows[:count, :length], and on to a whole SPAN."""
    for at in range(0, length, SPAN):
        s0 = s1 = s2 = s3 = zeros_like(out)
        for i in range(count):
            weight, row = weights[i], beyond(rows, i * stride + at)
            s0 += load(row, 0) * weight
            s1 += load(row, WIDTH) * weight
            s2 += load(row, 2 * WIDTH) * weight
            s3 += load(row, 3 * WIDTH) * weight
        store(out, at, s0)
        store(out, at + WIDTH, s1)
        store(out, at + 2 * WIDTH, s2)
        store(out, at + 3 * WIDTH, s3)


@routine
def factorise(
    U: Reals, stride: int, inverse: Reals, size: int, tolerance: float, spare: Reals
) -> int:
    """Cholesky without roots, in place: an upper triangle becomes (D + U)' / D (D + U).

    `inverse` gets 1 / D. It gets 0 for a column of which the earlier ones leave less than the
    share `tolerance` unexplained. Returns how many such columns there are.
    """
    dependent = 0
    for i in range(size):
        row, first = beyond(U, i * stride), i - i % SPAN
        least = tolerance * row[i]
        for earlier in range(i):
            spare[earlier] = -U[earlier * stride + i] * inverse[earlier]
        spare[i] = 1
        combine(beyond(row, first), spare, beyond(U, first), stride, i + 1, size - first)
        inverse[i] = 1 / row[i] if row[i] > least else 0.0
        dependent += inverse[i] == 0
        for j in range(i - i % WIDTH, i + 1):
            row[j] = 0
    return dependent


@routine
def substitute_back(U: Reals, stride: int, inverse: Reals, size: int, x: Reals) -> None:
    """Solve (D + U) x = b in place. Past `size`, x has to be zero."""
    for i in range(size - 1, -1, -1):
        first = i - i % WIDTH
        known = dot(beyond(U, i * stride + first), beyond(x, first), size - first)
        x[i] = (x[i] - known) * inverse[i]
