"""An active-set method: dear steps, whose number does not grow with C.

The rows of the basis are kept optimal among themselves, which is a linear system in their alphas
and the bias. Other rows enter one at a time, and a row leaves when it meets a bound (Cauwenberghs
and Poggio 2001). The system's inverse follows by updates of rank one.
"""

from dataclasses import dataclass

import numpy as np

from fsbench.arrays import Floats, Ints
from fsbench.engines.svm.dual import Dual, bounds, kernel_row, move
from fsbench.engines.svm.symmetric import (
    Symmetric,
    add_outer,
    begin,
    copy,
    empty_symmetric,
    extend,
    multiply,
    take_out,
)
from fsbench.jit.lanes import (
    WIDTH,
    aligned,
    as_integers,
    bits,
    fill,
    largest,
    load,
    lowest_bit,
    maximum,
    minimum,
    smallest,
    store,
    total,
    where,
)
from fsbench.jit.parts import inlined_part, part
from fsbench.jit.structs import Struct
from fsbench.jit.vectors import add_multiple, dot

MAX_SIZE = 1024


@dataclass(eq=False)
class Basis(Struct):
    """Place 0 stands for the bias."""

    inverse: Symmetric  # Of [[0, 1], [1, K]]. Its size is 0 while the method is not in use.
    rows: Ints
    value: Floats  # Their alphas,
    settled: Floats  # and those that the gradient shows.
    low: Floats
    high: Floats
    column: Floats  # The right-hand side,
    direction: Floats  # and the inverse times it.
    reach: Floats  # The share of a step that each can take.
    curvature: float = 0.0  # Of the objective, as the entering row moves.


def empty_basis(length: int) -> Basis:
    capacity = min(length + WIDTH, MAX_SIZE)
    value, settled, low, high, column, direction, reach = aligned((7, capacity), np.float64)
    inverse, rows = empty_symmetric(capacity), np.zeros(capacity, np.int64)
    return Basis(inverse, rows, value, settled, low, high, column, direction, reach)


@inlined_part
def copy_basis(source: Basis, target: Basis) -> None:
    copy(source.inverse, target.inverse)
    for k in range(source.inverse.size):
        target.rows[k] = source.rows[k]


@inlined_part
def restart(basis: Basis, row: int) -> None:
    """Make one row the whole basis."""
    begin(basis.inverse, -1.0, 1.0)
    basis.rows[1] = row


@part
def remove(basis: Basis, place: int) -> None:
    """Drop one of several rows, and adjust the direction and its curvature."""
    line, direction, last = basis.column, basis.direction, basis.inverse.size - 1
    take_out(basis.inverse, place, line)
    diagonal, lead = line[place], direction[place]
    add_multiple(direction, direction, -lead / diagonal, line, last + 1)
    for vector in (line, direction, basis.value, basis.settled, basis.low, basis.high):
        vector[place], vector[last] = vector[last], 0
    basis.rows[place] = basis.rows[last]
    basis.curvature += lead * lead / diagonal
    add_outer(basis.inverse, line, -1 / diagonal)


@inlined_part
def _append(basis: Basis, row: int) -> None:
    """Add the row whose direction has been found."""
    size = basis.inverse.size
    if size % WIDTH == 0:
        store(basis.direction, size, 0)
    extend(basis.inverse)
    basis.rows[size], basis.direction[size] = row, -1
    add_outer(basis.inverse, basis.direction, 1 / basis.curvature)


@inlined_part
def _find_direction(basis: Basis) -> None:
    multiply(basis.inverse, basis.column, basis.direction)
    basis.curvature = 1 - dot(basis.direction, basis.column, basis.inverse.size)


@part
def _step(basis: Basis, step: float) -> tuple[float, int]:
    """Go against the direction. Returns how far, and the place that met a bound, or else 0."""
    shares = fill(1.0)
    for at in range(0, basis.inverse.size, WIDTH):
        change = load(basis.direction, at) * -step
        bound = where(change > 0, load(basis.high, at), load(basis.low, at))
        reach = where(change != 0, (bound - load(basis.value, at)) / change, 1.0)
        store(basis.reach, at, reach)
        shares = minimum(reach, shares)
    share, place = smallest(shares), 0
    step *= share * (share > 0)
    for at in range(0, basis.inverse.size, WIDTH):
        store(basis.value, at, load(basis.value, at) - load(basis.direction, at) * step)
        found = bits(load(basis.reach, at) == share)
        if found and share < 1:
            place = at + lowest_bit(found)
    return step, place


@inlined_part
def _optimise_basis(basis: Basis, dual: Dual, tolerance: float) -> None:
    """Take up alpha as it is, and level the gradient within the basis."""
    bias, unrest = dual.gradient[basis.rows[1]], abs(dual.excess) > dual.crumb
    basis.value[0], basis.low[0], basis.high[0] = bias, -np.inf, np.inf
    basis.column[0] = -dual.excess
    for k in range(1, basis.inverse.size):
        row = basis.rows[k]
        basis.value[k] = basis.settled[k] = dual.alpha[row]
        basis.low[k], basis.high[k] = bounds(dual, row)
        basis.column[k] = dual.gradient[row] - bias
        unrest |= abs(basis.column[k]) > tolerance / 8
    if unrest:
        _find_direction(basis)
        left = -1.0
        while True:
            taken, place = _step(basis, left)
            if not place or basis.inverse.size == 2:
                break
            left -= taken
            move(dual, basis.rows[place], basis.value[place])
            remove(basis, place)


@inlined_part
def _enter(basis: Basis, dual: Dual, row: int, least: float) -> None:
    """Make a row optimal as well, if its gradient is at least so far off the bias."""
    K, alpha, value, column = kernel_row(dual, row), dual.alpha[row], basis.value, basis.column
    store(column, basis.inverse.size - 1 & -WIDTH, 0)
    column[0] = 1
    for k in range(1, basis.inverse.size):
        if basis.rows[k] == row:
            return
        column[k] = K[basis.rows[k]]
    shift = fill(0.0)
    for at in range(0, basis.inverse.size, WIDTH):
        change = load(value, at) - load(basis.settled, at)
        shift += where(load(column, at) > 0, load(column, at) * change, 0)
    gap = dual.gradient[row] - total(shift)
    for m in range(dual.moves):
        gap -= K[dual.moved[m]] * dual.changes[m]
    low, high = bounds(dual, row)
    goal = high if gap > 0 else low
    if alpha == goal or abs(gap) < least:
        return

    _find_direction(basis)
    while True:
        is_inside = abs(gap) < abs(goal - alpha) * basis.curvature
        taken, place = _step(basis, gap / basis.curvature if is_inside else goal - alpha)
        alpha, gap = alpha + taken, gap - taken * basis.curvature
        if not place:
            if not is_inside:
                move(dual, row, alpha)
                return
            _append(basis, row)
            break
        move(dual, basis.rows[place], value[place])
        if basis.inverse.size == 2:
            restart(basis, row)
            value[0] += gap
            break
        remove(basis, place)
    k = basis.inverse.size - 1
    value[k], basis.settled[k], basis.low[k], basis.high[k] = alpha, dual.alpha[row], low, high


@part
def pivot(basis: Basis, dual: Dual, tolerance: float) -> None:
    """Let in the two rows of each lane that are furthest from optimal."""
    bias, points = dual.gradient[basis.rows[1]], dual.gram.points
    candidates = seconds = fill(np.int32(0))
    for k in range(dual.n_blocks):
        at = dual.blocks[k]
        gaps = load(dual.gradient, at) - bias
        gaps = maximum(gaps - load(dual.not_up, at), 0 - gaps - load(dual.not_low, at))
        ranked = as_integers(gaps) & ~points.row_bits | load(points.position, at)
        ranked = where(gaps > tolerance / 4, ranked, 0)
        seconds = maximum(minimum(ranked, candidates), seconds)
        candidates = maximum(ranked, candidates)
    _optimise_basis(basis, dual, tolerance)
    least = max(largest(candidates) - (3 << 23), 0)  # An eighth of the greatest gap.
    while basis.inverse.size < basis.inverse.capacity and largest(candidates) > least:
        row = largest(candidates) & points.row_bits
        lane = candidates == largest(candidates)
        candidates, seconds = where(lane, seconds, candidates), where(lane, 0, seconds)
        # A row that those before it have nearly put right can wait.
        _enter(basis, dual, row, max(abs(dual.gradient[row] - bias) * 0.3, tolerance / 4))
    for k in range(1, basis.inverse.size):
        move(dual, basis.rows[k], basis.value[k])
    dual.gram.work += 4 * basis.inverse.size * basis.inverse.size
