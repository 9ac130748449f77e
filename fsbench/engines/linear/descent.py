"""Minimising the logistic loss by L-BFGS, preconditioned with a recent Hessian."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats, Ints, Reals
from fsbench.engines.linear.algebra import factorise, substitute_back
from fsbench.engines.linear.loss import Loss, Points, add_rows, find_logits, overlap, penalise
from fsbench.jit import kernel
from fsbench.jit.lanes import WIDTH, load, store
from fsbench.jit.parts import inlined_part
from fsbench.jit.structs import Struct, pointer
from fsbench.jit.vectors import add_multiple, dot

MEMORY = 8
"""How many steps L-BFGS remembers."""
BRISK = 16
"""A descent of fewer steps ends about as far from the optimum as its last step was long."""
POINT, TRIAL, SHARED, DIRECTION, SPARE, HISTORY = 0, 3, 6, 9, 10, 11
"""Rows of a slot's `vectors`. A point takes three: weights, gradient and preconditioned gradient.
Each step of the history takes three for their changes. SHARED, in the first slot, is the point of
the model of all rows."""
VECTORS = HISTORY + 3 * MEMORY

COLD, WARM, BY_SUBTRACTION, RESUME, CARRY_ON = range(5)
"""Where a descent begins: at the weights of POINT; at SHARED; there, with its gradient less that
of the fold's own rows; where the last one stopped; or there, with the same preconditioner and
all that it had learnt."""
TIE = 1e-6
"""By how much a class has to beat an earlier one, so that rounding does not settle a tie."""
PROGRESS = np.dtype(
    [
        ("value", float),  # The loss at POINT,
        ("slope", float),  # its derivative along DIRECTION,
        ("step", float),  # and how far that way TRIAL is.
        ("scale", float),  # Of the preconditioner.
        ("pairs", np.int64),  # How many steps have entered the history.
        ("converged", np.int64),
    ]
)
"""That of one slot's descent."""


@dataclass(eq=False)
class Descent(Struct):
    """What lasts from one subset to the next, and the place for the predictions."""

    loss: Loss
    all_rows: int  # The number of that model.
    noise: float  # The share of the loss below which a gain is rounding.
    spread: Floats  # Each column's root mean square.
    going: Ints  # The slots that take the next pass.
    curvatures: Floats  # (slot, MEMORY)
    shares: Floats  # (MEMORY)
    position: Ints  # Each row's among the tested ones.
    labels: int  # How many classes the data have.
    logits: Floats  # (tested row, label)
    predicted: Ints
    shared_value: float = 0.0


@kernel
def descend(
    state: Descent,
    columns: int,
    vectors: Reals,
    progress: NDArray[Any],
    factors: Reals,
    inverse: Reals,
    first: int,
    count: int,
    begin: int,
    tolerance: float,
    patience: int,
) -> bool:
    """Improve the models in `count` slots, predict their folds, and say whether all converged.

    One stops early if, after `patience` passes, it is so slow that a new Hessian would help.
    """
    loss, going, stride = state.loss, state.going, vectors.shape[2]
    apart, shared = VECTORS * stride, pointer(vectors, SHARED * stride)
    points, trials = pointer(vectors, POINT * stride), pointer(vectors, TRIAL * stride)
    gradients, n_going = pointer(trials, stride), count
    for k in range(count):
        slot = going[k] = first + k
        if begin == CARRY_ON:
            continue
        start = shared if COLD < begin < RESUME else pointer(points, slot * apart)
        _copy(pointer(trials, slot * apart), start, 2 * stride)
        own = progress[slot]
        loss.value[slot] = own.value if begin == RESUME else state.shared_value
        own.step, own.slope, own.scale, own.pairs, own.converged = 0.0, 0.0, 1.0, 0, 0
    for passes in range(begin == CARRY_ON, 4 * patience + 32):
        if passes or begin != RESUME:
            subtracting = not passes and begin == BY_SUBTRACTION
            for k in range(0 if subtracting else n_going):
                slot = going[k]
                w, g = pointer(trials, slot * apart), pointer(gradients, slot * apart)
                loss.value[slot] = penalise(loss, columns, loss.model[slot], w, g)
            together = 1 if subtracting else n_going  # No two folds have rows in common.
            for k in range(0, n_going, together):
                group = Points(pointer(going, k), together, trials, gradients, apart)
                add_rows(loss, columns, group, subtracting)
        were_going, n_going = n_going, 0
        for k in range(were_going):
            slot = going[n_going] = going[k]
            n_going += _step(
                state, columns, pointer(vectors, slot * apart), stride, progress[slot], slot,
                factors, inverse, tolerance, passes, patience,
            )  # fmt: skip
        if not n_going:
            break
    converged = 0
    for slot in range(first, first + count):
        going[0], converged = slot, converged + progress[slot].converged
        if loss.model[slot] == state.all_rows:
            _copy(shared, points, 2 * stride)
            state.shared_value = progress[slot].value
        else:
            w = trials if progress[slot].converged else points
            _predict(state, columns, Points(going, 1, w, gradients, apart))
    return converged == count


@inlined_part
def _step(
    state: Descent,
    columns: int,
    vectors: Reals,
    stride: int,
    own: Any,
    slot: int,
    factors: Reals,
    inverse: Reals,
    tolerance: float,
    passes: int,
    patience: int,
) -> bool:
    """Take TRIAL if it is a gain, choose the next, and say whether that is worth a pass."""
    size, value = (state.loss.classes - 1) * columns, state.loss.value[slot]
    w, trial = pointer(vectors, POINT * stride), pointer(vectors, TRIAL * stride)
    g, new_g = pointer(w, stride), pointer(trial, stride)
    d, spare = pointer(vectors, DIRECTION * stride), pointer(vectors, SPARE * stride)
    history, curvatures = pointer(w, HISTORY * stride), pointer(state.curvatures, slot * MEMORY)
    slope, new_slope = own.slope, dot(new_g, d, size)
    # The loss is convex, so a slope that still falls proves a gain that rounding may hide.
    gained = new_slope <= 0 or (value < own.value * (1 + 1e-5) and new_slope < -0.8 * slope)
    if passes and not gained:
        root = slope / (slope - new_slope)
        own.step *= root if root > 0.1 else 0.1
        add_multiple(trial, w, own.step, d, size)
        return True
    _precondition(factors, inverse, new_g, pointer(new_g, stride), spare, size)
    if passes and new_slope > 0.999 * slope:
        change = pointer(history, 3 * stride * (own.pairs % MEMORY))
        add_multiple(change, trial, -1.0, w, 3 * stride)
        curvature = curvatures[own.pairs % MEMORY] = own.step * (new_slope - slope)
        squared = dot(pointer(change, stride), pointer(change, 2 * stride), size)
        own.scale = curvature / squared if squared > 0 else 1.0
        own.pairs += 1
    _copy(w, trial, 3 * stride)
    _find_direction(state.shares, curvatures, g, d, spare, history, stride, size, own)
    own.slope, own.value = dot(g, d, size), value
    move, reach = _in_logits(state, d, columns), _in_logits(state, w, columns)
    own.step = (reach + 4) / move if move > reach + 4 else 1.0
    add_multiple(trial, w, own.step, d, size)
    # The slower a descent has been, the more steps like the next one are still to come.
    settled = move * (own.pairs / BRISK if own.pairs > BRISK else 1) <= tolerance * (
        reach if reach < 1 else 1.0
    )
    own.converged = settled or 0 <= -own.slope <= state.noise * value
    is_slow = passes >= patience and own.slope < 0.03 * slope
    return bool(own.slope < 0 and not (own.converged or is_slow))


@inlined_part
def _copy(out: Reals, a: Reals, length: int) -> None:
    for at in range(0, length, WIDTH):
        store(out, at, load(a, at))


@inlined_part
def _in_logits(state: Descent, w: Reals, columns: int) -> float:
    """About how large the logits are that these weights give."""
    squares, rows = 0.0, state.loss.classes - 1
    for c in range(rows):
        for j in range(columns):
            term = w[c * columns + j] * state.spread[j]
            squares += term * term
    return math.sqrt(squares / rows)


@inlined_part
def _find_direction(
    shares: Floats,
    curvatures: Floats,
    g: Reals,
    d: Reals,
    q: Reals,
    history: Reals,
    stride: int,
    size: int,
    own: Any,
) -> None:
    """The two loops of Nocedal (1980), with the preconditioner already applied to each term."""
    _copy(q, g, size)
    _copy(d, pointer(g, stride), size)
    pairs, scale = own.pairs, own.scale
    kept = pairs if pairs < MEMORY else MEMORY
    for age in range(kept):
        place = (pairs - 1 - age) % MEMORY
        s = pointer(history, 3 * stride * place)
        share = shares[place] = dot(s, q, size) / curvatures[place]
        add_multiple(q, q, -share, pointer(s, stride), size)
        add_multiple(d, d, -share, pointer(s, 2 * stride), size)
    for at in range(0, size, WIDTH):
        store(d, at, load(d, at) * -scale)
    for pair in range(pairs - kept, pairs):
        place = pair % MEMORY
        s = pointer(history, 3 * stride * place)
        share = shares[place] + dot(pointer(s, stride), d, size) / curvatures[place]
        add_multiple(d, d, -share, s, size)


@inlined_part
def _precondition(
    factors: Reals, inverse: Reals, g: Reals, out: Reals, x: Reals, size: int
) -> None:
    """Solve by each block. The block of the class without weights moves all the others' at once."""
    (blocks, width), stride = inverse.shape, factors.shape[2]
    for b in range(blocks):
        first, parts = ((b - 1) * width, 1) if b else (0, size // width)
        U, pivots = pointer(factors, b * width * stride), pointer(inverse, b * width)
        for at in range(0, width, WIDTH):
            store(x, at, 0.0)
        for part in range(parts):
            for j in range(width):
                x[j] += g[first + part * width + j]
        for i in range(width):
            if stride:
                at = i - i % WIDTH
                rest, row = pointer(x, at), pointer(U, i * stride + at)
                add_multiple(rest, rest, -1.0 * x[i] * pivots[i], row, width - at)
            else:  # Only a diagonal.
                x[i] *= pivots[i]
        substitute_back(U, stride, pivots, width if stride else 0, x)
        for part in range(parts):
            for j in range(width):
                at = first + part * width + j
                out[at] = out[at] + x[j] if b else x[j]


@inlined_part
def _predict(state: Descent, columns: int, point: Points) -> None:
    loss = state.loss
    fold = loss.model[point.slots[0]]
    start, stop, length = loss.bounds[fold], loss.bounds[fold + 1], loss.length
    for chunk in range(start // length, (stop - 1) // length + 1):
        low, high = overlap(loss, chunk, start, stop)
        find_logits(loss, columns, point, chunk, low, high)
        for row in range(low, high):
            position = state.position[chunk * length + row]
            logits, best = pointer(state.logits, position * state.labels), 0
            for c in range(loss.classes):
                if loss.class_weight[fold * loss.classes + c]:
                    label = int(loss.codes[fold * loss.classes + c])
                    logits[label] = loss.Z[c * length + row] if c else 0.0
            for label in range(1, state.labels):
                best = label if logits[label] > logits[best] + TIE else best
            state.predicted[position] = best


@kernel
def factorise_hessian(
    loss: Loss,
    columns: int,
    model: int,
    sums: Reals,
    factors: Reals,
    inverse: Reals,
    jitter: float,
) -> bool:
    """Factorise `sums` less what `factors` holds, with the penalty. Returns whether that worked."""
    blocks, size, stride = factors.shape
    coupling, failures = loss.coupling * (blocks == 1), 0
    for b in range(blocks):
        H, whole = pointer(factors, b * size * stride), pointer(sums, b * size * stride)
        add_multiple(H, whole, -1.0, H, size * stride)
        for c in range(size // columns):
            for d in range(c, size // columns):
                part = pointer(H, c * columns * stride + d * columns)
                for i in range(1, columns):
                    part[i * stride + i] += loss.penalty[model] * ((c == d) - coupling)
                    for j in range(i if d > c else 0):
                        part[i * stride + j] = part[j * stride + i]
        for i in range(size):
            H[i * stride + i] += jitter * (whole[i * stride + i] + 1e-12)
        failures += factorise(H, stride, pointer(inverse, b * size), size, 0.1 * jitter)
    return failures == 0
