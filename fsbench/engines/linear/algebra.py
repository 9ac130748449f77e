"""Linear algebra on small matrices, where a call to BLAS would cost more than the arithmetic.

The routines take pointers to float32 or float64, and a matrix's rows lie `stride` apart. They
read and write whole blocks of lanes, so vectors and rows are padded with zeros.
"""

import numpy as np

from fsbench.arrays import Ints, Reals
from fsbench.jit.lanes import WIDTH, blocks, fill, load, multiply_add, prefetch, store, total, where
from fsbench.jit.parts import inlined_part, part
from fsbench.jit.structs import pointer
from fsbench.jit.vectors import add_multiple, dot, zeros_like

WORK_PER_CALL = 1 << 33
"""About how many multiplications are done between returns to Python, where Ctrl-C is noticed."""
SPAN = 4 * WIDTH
"""Four sums at a time hide the latency of each."""
LANES = np.arange(WIDTH, dtype=np.int32)


def stride_for(length: int) -> int:
    """An odd number of blocks, so that a matrix's column spreads over the cache."""
    return int(blocks(length) | 1) * WIDTH


@inlined_part
def _next_three(i: int, count: int) -> tuple[int, int, int]:
    """The rows that make four with row i. At the end, the last one is repeated."""
    j = i + (i + 1 < count)
    k = j + (j + 1 < count)
    return j, k, k + (k + 1 < count)


@part
def add_dots(out: Reals, a: Reals, rows: Reals, stride: int, count: int, length: int) -> None:
    """out[:count] += rows[:count, :length] @ a"""
    for i in range(0, count, 4):
        j, k, m = _next_three(i, count)
        s0 = s1 = s2 = s3 = zeros_like(a)
        for at in range(0, length, WIDTH):
            x = load(a, at)
            s0 = multiply_add(x, load(rows, i * stride + at), s0)
            s1 = multiply_add(x, load(rows, j * stride + at), s1)
            s2 = multiply_add(x, load(rows, k * stride + at), s2)
            s3 = multiply_add(x, load(rows, m * stride + at), s3)
        # All are read before any is written, so that a repeated last row counts once.
        sums = out[i] + total(s0), out[j] + total(s1), out[k] + total(s2), out[m] + total(s3)
        out[i], out[j], out[k], out[m] = sums


@part
def add_dots_of_two(
    out: Reals, other: Reals, pair: Reals, rows: Reals, stride: int, count: int, length: int
) -> None:
    """`add_dots` of up to three rows with both rows of `pair`, in a third fewer loads."""
    j, k = int(count > 1), (count > 1) + (count > 2)  # The last may be repeated.
    a0 = a1 = a2 = b0 = b1 = b2 = zeros_like(pair)
    for at in range(0, length, WIDTH):
        a, b, x = load(pair, at), load(pair, stride + at), load(rows, at)
        a0, b0, x = multiply_add(a, x, a0), multiply_add(b, x, b0), load(rows, j * stride + at)
        a1, b1, x = multiply_add(a, x, a1), multiply_add(b, x, b1), load(rows, k * stride + at)
        a2, b2 = multiply_add(a, x, a2), multiply_add(b, x, b2)
    out[0], out[j], out[k] = out[0] + total(a0), out[j] + total(a1), out[k] + total(a2)
    other[0], other[j], other[k] = other[0] + total(b0), other[j] + total(b1), other[k] + total(b2)


@part
def combine_five(
    out: Reals, weights: Reals, starts: Ints, rows: Reals, stride: int, count: int, add: bool
) -> None:
    """`combine` for five rows of `out`, whose weights have these starts, and for WIDTH columns."""
    s0 = s1 = s2 = s3 = s4 = zeros_like(out)
    if add:
        s0, s1, s2 = load(out, 0), load(out, stride), load(out, 2 * stride)
        s3, s4 = load(out, 3 * stride), load(out, 4 * stride)
    for i in range(count):
        x = load(rows, i * stride)
        prefetch(rows, i * stride + 2 * WIDTH)  # The CPU cannot follow so many rows by itself.
        s0 = multiply_add(x, fill(weights[starts[0] + i]), s0)
        s1 = multiply_add(x, fill(weights[starts[1] + i]), s1)
        s2 = multiply_add(x, fill(weights[starts[2] + i]), s2)
        s3 = multiply_add(x, fill(weights[starts[3] + i]), s3)
        s4 = multiply_add(x, fill(weights[starts[4] + i]), s4)
    store(out, 0, s0)
    store(out, stride, s1)
    store(out, 2 * stride, s2)
    store(out, 3 * stride, s3)
    store(out, 4 * stride, s4)


@part
def combine(out: Reals, weights: Reals, rows: Reals, stride: int, count: int, add: bool) -> None:
    """out[:SPAN] = weights[:count] @ rows[:count, :SPAN], or += if `add`"""
    s0 = s1 = s2 = s3 = zeros_like(out)
    if add:
        s0, s1, s2, s3 = load(out, 0), load(out, WIDTH), load(out, 2 * WIDTH), load(out, 3 * WIDTH)
    for i in range(count):
        weight, row = fill(weights[i]), pointer(rows, i * stride)
        s0 = multiply_add(load(row, 0), weight, s0)
        s1 = multiply_add(load(row, WIDTH), weight, s1)
        s2 = multiply_add(load(row, 2 * WIDTH), weight, s2)
        s3 = multiply_add(load(row, 3 * WIDTH), weight, s3)
    store(out, 0, s0)
    store(out, WIDTH, s1)
    store(out, 2 * WIDTH, s2)
    store(out, 3 * WIDTH, s3)


@part
def factorise(U: Reals, stride: int, inverse: Reals, size: int, tolerance: float) -> int:
    """Cholesky without roots, in place: an upper triangle becomes (D + U)' / D (D + U).

    `inverse` gets 1 / D. It gets 0 for a column of which the earlier ones leave less than the
    share `tolerance` unexplained. Returns how many such columns there are.
    """
    dependent = 0
    for i in range(size):
        inverse[i] = tolerance * U[i * stride + i]
    for i in range(0, size, 4):
        (j, k, m), first = _next_three(i, size), i - i % WIDTH
        for at in range(first, size, WIDTH):
            s0, s1 = load(U, i * stride + at), load(U, j * stride + at)
            s2, s3 = load(U, k * stride + at), load(U, m * stride + at)
            for earlier in range(i):
                row = pointer(U, earlier * stride)
                x = load(row, at) * inverse[earlier]
                s0, s1, s2, s3 = s0 - x * row[i], s1 - x * row[j], s2 - x * row[k], s3 - x * row[m]
            store(U, i * stride + at, s0)
            store(U, j * stride + at, s1)
            store(U, k * stride + at, s2)
            store(U, m * stride + at, s3)
        for pivot in range(i, m + 1):
            row, own = pointer(U, pivot * stride + first), pivot - first
            inverse[pivot] = 1 / row[own] if row[own] > inverse[pivot] else 0.0
            dependent += inverse[pivot] == 0
            for later in range(pivot + 1, m + 1):
                other, share = (
                    pointer(U, later * stride + first),
                    row[later - first] * inverse[pivot],
                )
                add_multiple(other, other, -np.float64(share), row, size - first)
            store(row, 0, where(load(LANES, 0) > own, load(row, 0), 0.0))
    return dependent


@part
def substitute_back(U: Reals, stride: int, inverse: Reals, size: int, x: Reals) -> None:
    """Solve (D + U) x = b in place. Past `size`, x has to be zero."""
    for i in range(size - 1, -1, -1):
        first = i - i % WIDTH
        known = dot(pointer(U, i * stride + first), pointer(x, first), size - first)
        x[i] = (x[i] - known) * inverse[i]
