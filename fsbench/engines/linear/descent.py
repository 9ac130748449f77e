"""The kernels that minimise a logistic loss: L-BFGS, preconditioned by a recent Hessian.

The first class has the logit 0, and each other has a row of weights. scikit-learn penalises a row
for every class, which comes to the same as penalising ours about their mean, zeros included.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Singles
from fsbench.engines.linear.algebra import (
    Reals,
    add_dots,
    add_multiple,
    combine,
    dot,
    factorise,
    substitute_back,
)
from fsbench.jit import inlined, kernel, routine
from fsbench.jit.lanes import WIDTH, exp2, fill, load, maximum, single, store, total, where

MEMORY = 8
"""How many steps L-BFGS remembers."""
WEIGHTS, GRADIENT, SOLVED, TRIAL, NEW_GRADIENT, NEW_SOLVED, DIRECTION, SPARE, HISTORY = range(9)
"""The rows of `vectors`. SOLVED is the preconditioned gradient."""
VECTORS = HISTORY + 3 * MEMORY
CONVERGED = -1.0

_LOG2_E = math.log2(math.e)


class Rows(NamedTuple):
    """One subset's data, in chunks that stay in the cache."""

    X: Reals  # (chunk, column, row), with the ones first.
    folds: Singles  # (chunk, row)
    spread: Floats  # Each column's root mean square.


class Chances(NamedTuple):
    """What the last pass over the rows found."""

    of_class: Singles  # (chunk, class, row)
    worth: Singles  # (chunk, row): its class's weight, or 0 if it is not trained on.


@inlined
def _log1p(x: Any, bound: int) -> Any:
    """For float32 lanes from 0 to below `bound`, by halving and then the series of artanh."""
    whole = fill(np.float32(0))
    while bound > 2:
        large = x > 1.0
        x, whole = where(large, x * 0.5 - 0.5, x), where(large, whole + math.log(2), whole)
        bound = (bound + 1) // 2
    t = x / (x + 2.0)
    square = t * t
    series = ((square * 0.2810 + 0.2791) * square + 0.40019) * square + 0.666665
    return whole + t * (series * square + 2.0)


@routine
def _residuals(
    Z: Reals,
    labels: Singles,
    folds: Singles,
    fold: int,
    class_weight: Singles,
    P: Singles,
    worth: Singles,
) -> float:
    """Turn a chunk's logits into the loss's derivatives by them, and return the loss."""
    classes, zero = len(class_weight), fill(np.float32(0))
    loss = zero
    for at in range(0, len(labels), WIDTH):
        label, top = load(labels, at), zero
        for c in range(1, classes):
            top = maximum(top, single(load(Z, (c, at))))
        weight = own = behind = others = zero
        for c in range(classes):
            z, mine = (single(load(Z, (c, at))) if c else zero) - top, label == c
            power = exp2(z * _LOG2_E)
            store(P, (c, at), power)
            weight, own = where(mine, class_weight[c], weight), where(mine, power, own)
            behind, others = where(mine, z, behind), where(mine, others, others + power)
        weight = where(load(folds, at) == fold, zero, weight)
        store(worth, at, weight)
        # Working from the other classes' share keeps its digits when a row is all but certain.
        loss += weight * (_log1p(others + (own - 1.0), classes) - behind)
        scale = 1.0 / (others + own)
        for c in range(classes):
            power = load(P, (c, at))
            store(P, (c, at), power * scale)
            store(Z, (c, at), where(label == c, zero - others, power) * (scale * weight))
    return total(loss)  # type: ignore[no-any-return]


@routine
def _precondition(U: Reals, inverse: Reals, x: Reals, out: Reals, spare: Reals, size: int) -> None:
    """Solve by each block of the Hessian. Of several, the first is that of the first class."""
    blocks, width = inverse.shape
    shared = blocks > 1
    for b in range(blocks):
        first = (b - shared) * width
        store(spare, width - 1 - (width - 1) % WIDTH, 0.0)
        for j in range(width):
            spare[j] = x[max(first, 0) + j]
        for other in range(width, size if first < 0 else 0):
            spare[other % width] += x[other]
        if U.shape[1]:
            for i in range(width):
                add_multiple(spare, spare, -spare[i] * inverse[b, i], U[b, i], i, width)
            substitute_back(U[b], inverse[b], width, spare)
        else:
            for i in range(width):
                spare[i] *= inverse[b, i]
        for at in range(max(first, 0), size if first < 0 else first + width, width):
            for j in range(width):
                out[at + j] = spare[j] + (out[at + j] if b else 0.0)


@kernel
def descend(
    X: Reals,
    labels: Singles,
    folds: Singles,
    spread: Floats,
    P: Singles,
    worth: Singles,
    U: Reals,
    inverse: Reals,
    fold: int,
    class_weight: Singles,
    penalty: float,
    vectors: Reals,
    Z: Reals,
    loss: float,
    tolerance: float,
    noise: float,
    patience: int,
) -> float:
    """Improve the weights for the rows outside `fold`. Returns CONVERGED, or the loss to go on from.

    A negative `loss` says that it and the gradient are not known yet. The descent stops early if,
    after `patience` passes, it is slow enough for a new Hessian to be worth its cost.
    """
    classes, columns = len(class_weight), X.shape[1]
    size, coupling = (classes - 1) * columns, 1 / classes if classes > 2 else 0.0
    w, g, solved, d = vectors[WEIGHTS], vectors[GRADIENT], vectors[SOLVED], vectors[DIRECTION]
    trial, new_g, new_solved = vectors[TRIAL], vectors[NEW_GRADIENT], vectors[NEW_SOLVED]
    spare, curvatures, shares = vectors[SPARE], vectors[VECTORS], vectors[VECTORS, MEMORY:]
    step, slope, scale, pairs = 0.0, 0.0, 1.0, 0
    for passes in range(4 * patience + 32):
        add_multiple(trial, w, step, d if passes else w, 0, size)
        new_loss = loss
        if passes or loss < 0:
            new_loss = 0.0
            for j in range(columns):
                mean = 0.0
                for at in range(j, size, columns):
                    mean += coupling * trial[at]
                for at in range(j, size, columns):
                    new_g[at] = penalty * (trial[at] - mean) if j else 0.0
                    new_loss += 0.5 * new_g[at] * trial[at]
            for chunk in range(len(X)):
                x = X[chunk]
                for c in range(1, classes):
                    combine(Z[c], trial[(c - 1) * columns :], x, columns, 0, x.shape[1])
                new_loss += _residuals(
                    Z, labels[chunk], folds[chunk], fold, class_weight, P[chunk], worth[chunk]
                )
                for c in range(1, classes):
                    add_dots(new_g[(c - 1) * columns :], Z[c], x, 0, 0, x.shape[1])
        if passes:
            # The loss is convex, so a slope that still falls proves progress when rounding hides it.
            new_slope = dot(new_g, d, 0, size)
            if not (new_slope <= 0 or (new_loss < loss * (1 + 1e-5) and new_slope < -0.8 * slope)):
                root = slope / (slope - new_slope)
                step *= root if root > 0.1 else 0.1
                continue
        _precondition(U, inverse, new_g, new_solved, spare, size)
        if passes and new_slope > 0.999 * slope:
            at = HISTORY + 3 * (pairs % MEMORY)
            add_multiple(vectors[at], d, step - 1, d, 0, size)
            add_multiple(vectors[at + 1], new_g, -1.0, g, 0, size)
            add_multiple(vectors[at + 2], new_solved, -1.0, solved, 0, size)
            curvature = curvatures[pairs % MEMORY] = step * (new_slope - slope)
            squared = dot(vectors[at + 1], vectors[at + 2], 0, size)
            scale = curvature / squared if squared > 0 else 1.0
            pairs += 1
        for at in range(0, size, WIDTH):
            store(w, at, load(trial, at))
            store(g, at, load(new_g, at))
            store(solved, at, load(new_solved, at))
            store(spare, at, load(g, at))
            store(d, at, load(solved, at))
        # The two loops of Nocedal (1980). The preconditioner has been applied to each term.
        oldest = max(0, pairs - MEMORY)
        for pair in range(pairs - 1, oldest - 1, -1):
            slot = pair % MEMORY
            at = HISTORY + 3 * slot
            share = shares[slot] = dot(vectors[at], spare, 0, size) / curvatures[slot]
            add_multiple(spare, spare, -1.0 * share, vectors[at + 1], 0, size)
            add_multiple(d, d, -1.0 * share, vectors[at + 2], 0, size)
        for at in range(0, size, WIDTH):
            store(d, at, load(d, at) * -scale)
        for pair in range(oldest, pairs):
            slot = pair % MEMORY
            at = HISTORY + 3 * slot
            share = shares[slot] + dot(vectors[at + 1], d, 0, size) / curvatures[slot]
            add_multiple(d, d, -1.0 * share, vectors[at], 0, size)
        before, slope, loss = slope, float(dot(g, d, 0, size)), new_loss
        move = reach = 0.0  # In units of logits.
        for at in range(0, size, columns):
            for j in range(columns):
                move += (d[at + j] * spread[j]) * (d[at + j] * spread[j])
                reach += (w[at + j] * spread[j]) * (w[at + j] * spread[j])
        move, reach = math.sqrt(move / (classes - 1)), math.sqrt(reach / (classes - 1))
        if move <= tolerance * (reach if reach < 1 else 1.0) or 0 <= -slope <= noise * loss:
            add_multiple(w, w, 1.0, d, 0, size)
            return CONVERGED
        if not slope < 0 or (passes >= patience and slope < 0.03 * before):
            return loss
        step = (reach + 4) / move if move > reach + 4 else 1.0
    add_multiple(new_g, g, 0.0, g, 0, size)
    return loss


@kernel
def add_curvature(
    X: Reals, P: Singles, worth: Singles, start: int, stop: int, H: Reals, Z: Reals
) -> None:
    """Add these rows' share to the upper triangle of the Hessian, or of its blocks by class."""
    _, columns, length = X.shape
    classes, by_class, h, weighted = P.shape[1], len(H) > 1, Z[0], Z[1]
    for chunk in range(start // length, (stop - 1) // length + 1):
        x, low, high = X[chunk], max(0, start - chunk * length), min(length, stop - chunk * length)
        first = low - low % WIDTH
        for c in range(0 if by_class else 1, classes):
            for d in range(c, c + 1 if by_class else classes):
                for at in range(first, high, WIDTH):
                    share = fill(np.float32(0))
                    if c == d:  # 1 - p, with all its digits.
                        for other in range(classes):
                            if other != c:
                                share += load(P, (chunk, other, at))
                    else:
                        share -= load(P, (chunk, d, at))
                    share *= load(P, (chunk, c, at)) * load(worth, (chunk, at))
                    store(h, at, where(share * share > 1e-30, share, 0.0))
                for row in range(first, low):
                    h[row] = 0
                for row in range(high, high + -high % WIDTH):
                    h[row] = 0
                block, top, left = (
                    (c, 0, 0) if by_class else (0, (c - 1) * columns, (d - 1) * columns)
                )
                for i in range(columns):
                    for at in range(first, high, WIDTH):
                        store(weighted, at, load(h, at) * load(x, (i, at)))
                    add_dots(H[block, top + i, left:], weighted, x, i, first, high)


@kernel
def factorise_hessian(
    whole: Reals,
    U: Reals,
    inverse: Reals,
    columns: int,
    classes: int,
    penalty: float,
    jitter: float,
    spare: Reals,
) -> bool:
    """Factorise `whole` less the share that U holds, with the penalty. Returns whether that worked."""
    coupling, size = 1 / classes if classes > 2 and len(U) == 1 else 0.0, inverse.shape[1]
    for b in range(len(U)):
        H = U[b]
        for i in range(size):
            add_multiple(H[i], whole[b, i], -1.0, H[i], i, size)
        for top in range(0, size, columns):
            for left in range(top, size, columns):
                for i in range(1, columns):
                    H[top + i, left + i] += penalty * ((top == left) - coupling)
                    for j in range(i if left > top else 0):
                        H[top + i, left + j] = H[top + j, left + i]
        for i in range(size):
            H[i, i] += jitter * (whole[b, i, i] + 1e-12)
        if factorise(H, inverse[b], size, 0.1 * jitter, spare):
            return False
    return True
