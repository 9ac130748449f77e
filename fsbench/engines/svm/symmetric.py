"""A symmetric matrix that grows, shrinks, and takes many updates of rank one.

Its cost is that of reading it from the cache. So only half is stored, and the updates wait until
one pass can make several. The matrix is L + L' and the outer products that it is owed. A row of L
ends with the block that has the diagonal, and the rows follow each other without gaps.
"""

from dataclasses import dataclass

import numpy as np

from fsbench.arrays import Floats
from fsbench.jit.lanes import WIDTH, aligned, fill, load, multiply_add, store, total
from fsbench.jit.parts import inlined_part, part
from fsbench.jit.structs import Struct, pointer
from fsbench.jit.vectors import add_multiple, dot

MOST_OWED = 8


@dataclass(eq=False)
class Symmetric(Struct):
    """Past `size`, all is zero to the end of the block."""

    lower: Floats
    owed: Floats  # (MOST_OWED, capacity)
    factors: Floats  # Of their outer products.
    spare: Floats
    capacity: int
    n_owed: int = 0
    size: int = 0


def empty_symmetric(capacity: int) -> Symmetric:
    shapes = (capacity * (capacity + WIDTH) // 2,), (MOST_OWED, capacity), (MOST_OWED,), (capacity,)
    lower, owed, factors, spare = (aligned(shape, np.float64) for shape in shapes)
    return Symmetric(lower, owed, factors, spare, capacity)


@inlined_part
def _start(k: int) -> int:
    """Where row k of L starts."""
    return (_block(k) + WIDTH) * (k - (_block(k) >> 1))


@inlined_part
def _block(k: int) -> int:
    """Where the block of place k starts."""
    return k & -WIDTH


@part
def copy(source: Symmetric, target: Symmetric) -> None:
    _pay(source)
    target.size, target.n_owed = source.size, 0
    for at in range(0, _start(_block(source.size + WIDTH - 1)), WIDTH):
        store(target.lower, at, load(source.lower, at))


@inlined_part
def begin(matrix: Symmetric, a: float, b: float) -> None:
    """As [[a, b], [b, 0]]."""
    matrix.size = matrix.n_owed = 0
    extend(matrix)
    matrix.lower[0], matrix.lower[WIDTH], matrix.size = a / 2, b, 2


@part
def extend(matrix: Symmetric) -> None:
    """By a row and a column of zeros."""
    size = matrix.size
    matrix.size += 1
    if size == _block(size):
        for at in range(_start(size), _start(size + WIDTH), WIDTH):
            store(matrix.lower, at, 0)
        for m in range(matrix.n_owed):
            store(matrix.owed, m * matrix.capacity + size, 0)


@part
def take_out(matrix: Symmetric, place: int, line: Floats) -> None:
    """Put a row in `line`, and let the last row and column take its place."""
    last = matrix.size - 1
    _cut(matrix, place, line)
    _cut(matrix, last, matrix.spare)
    matrix.spare[place], matrix.spare[last] = matrix.spare[last] / 2, 0
    _paste(matrix, place, matrix.spare)
    for m in range(matrix.n_owed):
        owed = pointer(matrix.owed, m * matrix.capacity)
        add_multiple(line, line, matrix.factors[m] * owed[place], owed, matrix.size)
        owed[place], owed[last] = owed[last], 0
    matrix.size = last


@part
def _cut(matrix: Symmetric, place: int, line: Floats) -> None:
    """Read a row of L + L', and leave zeros."""
    row = pointer(matrix.lower, _start(place))
    diagonal = row[place]
    for at in range(0, matrix.size, WIDTH):
        store(line, at, 0)
    for at in range(0, place + 1, WIDTH):
        store(line, at, load(row, at))
        store(row, at, 0)
    for k in range(_block(place), matrix.size):
        line[k] += matrix.lower[_start(k) + place]
        matrix.lower[_start(k) + place] = 0
    line[place] += diagonal


@inlined_part
def _paste(matrix: Symmetric, place: int, line: Floats) -> None:
    for at in range(0, place + 1, WIDTH):
        store(matrix.lower, _start(place) + at, load(line, at))
    for k in range(_block(place) + WIDTH, matrix.size):
        matrix.lower[_start(k) + place] = line[k]


@part
def add_outer(matrix: Symmetric, vector: Floats, factor: float) -> None:
    if matrix.n_owed == MOST_OWED or 8 * matrix.n_owed > matrix.size:
        _pay(matrix)
    for at in range(0, matrix.size, WIDTH):
        store(matrix.owed, matrix.n_owed * matrix.capacity + at, load(vector, at))
    matrix.factors[matrix.n_owed] = factor
    matrix.n_owed += 1


@part
def _pay(matrix: Symmetric) -> None:
    """Two rows at a time, which halves the loads."""
    owed, scaled, capacity, count = matrix.owed, matrix.spare, matrix.capacity, matrix.n_owed
    for k in range(0, matrix.size if count else 0, 2):
        one, other = pointer(matrix.lower, _start(k)), pointer(matrix.lower, _start(k + 1))
        for m in range(count):
            scaled[2 * m] = matrix.factors[m] * owed[m * capacity + k]
            scaled[2 * m + 1] = matrix.factors[m] * owed[m * capacity + k + 1]
        for at in range(0, k + 1, WIDTH):
            if at == _block(k):  # L' has the other half.
                store(scaled, 0, load(scaled, 0) * 0.5)
            a, b = load(one, at), load(other, at)
            for m in range(count):
                x = load(owed, m * capacity + at)
                a = multiply_add(x, fill(scaled[2 * m]), a)
                b = multiply_add(x, fill(scaled[2 * m + 1]), b)
            store(one, at, a)
            store(other, at, b)
    matrix.n_owed = 0


@part
def multiply(matrix: Symmetric, vector: Floats, out: Floats) -> None:
    """out = matrix @ vector"""
    size = matrix.size
    for at in range(0, size, WIDTH):
        store(out, at, 0)
        store(matrix.spare, at, 0)
    for k in range(0, size, 2):
        one, other = pointer(matrix.lower, _start(k)), pointer(matrix.lower, _start(k + 1))
        u, v = fill(vector[k]), fill(vector[k + 1])
        s = t = fill(0.0)
        for at in range(0, k + 1, WIDTH):
            x = load(vector, at)
            s, t = multiply_add(load(one, at), x, s), multiply_add(load(other, at), x, t)
        for at in range(0, k + 1, WIDTH):  # One loop would need too many registers.
            sums = multiply_add(load(one, at), u, load(out, at))
            store(out, at, multiply_add(load(other, at), v, sums))
        matrix.spare[k], matrix.spare[k + 1] = total(s), total(t)
    add_multiple(out, out, 1.0, matrix.spare, size)
    for m in range(matrix.n_owed):
        owed = pointer(matrix.owed, m * matrix.capacity)
        add_multiple(out, out, matrix.factors[m] * dot(owed, vector, size), owed, size)
