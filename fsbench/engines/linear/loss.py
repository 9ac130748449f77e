"""The logistic loss of one subset, with its gradient and its Hessian.

One class has the logit 0, and each other has a row of weights. scikit-learn penalises a row for
every class, which comes to the same as penalising ours about their mean, zeros included.

Several models can take a pass over the data together, each in a slot of its own. A wide subset
then comes from memory once for all of them. The pass is two matrix products, with a line for each
row of weights that takes part.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints, Reals, Singles
from fsbench.engines.linear.algebra import SPAN, add_dots, add_dots_of_two, combine, combine_five
from fsbench.jit import kernel
from fsbench.jit.lanes import WIDTH, exp2, fill, load, maximum, single, store, total, where
from fsbench.jit.parts import inlined_part, part
from fsbench.jit.structs import Struct, pointer
from fsbench.jit.vectors import dot

NEVER = -1e30
"""The logit of a class that a model has not seen."""
CACHED_COLUMNS = 64
"""A span of so many columns stays in the L1 cache for all lines."""

_LOG2_E, _LOG_2 = math.log2(math.e), math.log(2)


@dataclass(eq=False)
class Loss(Struct):
    """There is a model for each fold and, last, one for all rows. Rows are sorted by fold."""

    rows: int
    chunks: int  # The rows come in chunks that stay in the cache.
    length: int
    classes: int
    labels: Singles  # (chunk, row)
    folds: Singles  # (chunk, row)
    row_weight: Singles  # (chunk, row)
    bounds: Ints  # Each fold's first row, and the end.
    codes: Singles  # (model, class): the labels in the model's order.
    class_weight: Singles  # (model, class): 0 for a class that it has no rows of.
    penalty: Floats  # (model)
    coupling: float  # Each class's share in the mean of the weights.
    X: Reals  # (chunk, column, row), with the ones first.
    Z: Reals  # (1 + line, row): room for one chunk's logits.
    starts: Ints  # Where each line's weights are.
    chances: Singles  # (slot, chunk, class + 1, row) in the last pass; last, each row's weight.
    # For each slot:
    model: Ints
    value: Floats


class Points(NamedTuple):
    """The weights of some slots, and their gradients."""

    slots: Ints
    n_slots: int
    weights: Reals
    gradients: Reals
    stride: int  # From one slot to the next.


@kernel
def lay_out(
    values: Floats,
    feature: Ints,
    category: Ints,
    fitted: Floats,
    centred: bool,
    column: Floats,
    X: Reals,
    spread: Floats,
) -> None:
    """Fill X and the root mean squares from `Sources`, after the ones. `column` is room."""
    (chunks, _, length), rows, own = X.shape, values.shape[1], pointer(column, 0)
    count = fill(0.0)
    for at in range(0, rows, WIDTH):
        count += load(fitted, at)
    for j in range(len(feature)):
        source, hot = pointer(values, feature[j] * rows), category[j]
        for row in range(rows):
            own[row] = source[row] if hot < 0 else 1.0 if source[row] == hot else 0.0
        sums = squares = fill(0.0)
        for at in range(0, rows if centred else 0, WIDTH):
            sums += load(own, at) * load(fitted, at)
        mean = total(sums) / total(count)
        for at in range(0, rows, WIDTH):
            deviation = (load(own, at) - mean) * load(fitted, at)
            squares += deviation * deviation
        spread[1 + j] = math.sqrt(total(squares) / total(count))
        farthest = 1e15 * spread[1 + j]  # Keeps the logit of any held-out row within float32.
        for chunk in range(chunks):
            out = pointer(X, (chunk * len(spread) + 1 + j) * length)
            for row in range(length):
                value = own[chunk * length + row] - mean
                value = -farthest if value < -farthest else value
                out[row] = farthest if value > farthest else value


@inlined_part
def overlap(loss: Loss, chunk: int, start: int, stop: int) -> tuple[int, int]:
    """The part of a chunk that these rows take up."""
    low, high = start - chunk * loss.length, stop - chunk * loss.length
    return low if low > 0 else 0, high if high < loss.length else loss.length


@part
def find_logits(loss: Loss, columns: int, points: Points, chunk: int, low: int, high: int) -> int:
    """For these rows of a chunk. Returns how many lines there are."""
    length, starts, lines = loss.length, loss.starts, 0
    for k in range(points.n_slots):
        for c in range(loss.classes - 1):
            starts[lines] = points.slots[k] * points.stride + c * columns
            lines += 1
    for first in range(0, columns, CACHED_COLUMNS):
        count = columns - first if first + CACHED_COLUMNS > columns else CACHED_COLUMNS
        w, add = pointer(points.weights, first), first > 0
        for at in range(low - low % WIDTH, high if lines > 4 else 0, WIDTH):
            x = pointer(loss.X, (chunk * columns + first) * length + at)
            for line in range(0, lines - 4, 5):
                z = pointer(loss.Z, (1 + line) * length + at)
                combine_five(z, w, pointer(starts, line), x, length, count, add)
        for at in range(low - low % SPAN, high, SPAN):
            x = pointer(loss.X, (chunk * columns + first) * length + at)
            for line in range(lines - lines % 5, lines):
                z = pointer(loss.Z, (1 + line) * length + at)
                combine(z, pointer(w, starts[line]), x, length, count, add)
    return lines


@part
def penalise(loss: Loss, columns: int, model: int, w: Reals, gradient: Reals) -> float:
    """Return the penalty, and set the gradient to its own."""
    size, penalty = (loss.classes - 1) * columns, loss.penalty[model]
    for at in range(0, size, WIDTH):
        store(gradient, at, load(w, at) * penalty)
    for j in range(columns if loss.coupling else 0):
        mean = 0.0
        for at in range(j, size, columns):
            mean += loss.coupling * w[at]
        for at in range(j, size, columns):
            gradient[at] = penalty * (w[at] - mean)
    for at in range(0, size, columns):
        gradient[at] = 0
    return 0.5 * dot(gradient, w, size)


@part
def add_rows(loss: Loss, columns: int, points: Points, own: bool) -> None:
    """Add the loss of each model's training rows to its value, and to its gradient.

    With `own`, it is the negative loss of the rows that a lone model leaves out.
    """
    length, starts = loss.length, loss.starts
    for chunk in range(loss.chunks):
        low, high = _needed_rows(loss, points, own, chunk)
        if low >= high:
            continue
        lines, low = find_logits(loss, columns, points, chunk, low, high), low - low % WIDTH
        for k in range(points.n_slots):
            Z, slot = pointer(loss.Z, k * (loss.classes - 1) * length), points.slots[k]
            loss.value[slot] += _residuals(loss, slot, Z, own, chunk, low, high)
        X, Z = pointer(loss.X, chunk * columns * length + low), pointer(loss.Z, length + low)
        for j in range(0, columns if lines > 1 else 0, 3):
            x, g = pointer(X, j * length), pointer(points.gradients, j)
            for line in range(0, lines - 1, 2):
                one, other = pointer(g, starts[line]), pointer(g, starts[line + 1])
                pair = pointer(Z, line * length)
                add_dots_of_two(one, other, pair, x, length, columns - j, high - low)
        if lines % 2:
            last = pointer(points.gradients, starts[lines - 1])
            add_dots(last, pointer(Z, (lines - 1) * length), X, length, columns, high - low)


@inlined_part
def _needed_rows(loss: Loss, points: Points, own: bool, chunk: int) -> tuple[int, int]:
    """The rows of a lone model's fold have no weight, and are skipped at a chunk's ends."""
    model = loss.model[points.slots[0]]
    start, stop = loss.bounds[model], loss.bounds[model + (points.n_slots == 1)]
    if own:
        return overlap(loss, chunk, start, stop)
    before, after = overlap(loss, chunk, 0, start), overlap(loss, chunk, stop, loss.rows)
    low = before[0] if before[0] < before[1] else after[0]
    return low, after[1] if after[0] < after[1] else before[1]


@inlined_part
def _residuals(loss: Loss, slot: int, Z: Reals, own: bool, chunk: int, low: int, high: int) -> Any:
    """Turn a chunk's logits into the loss's derivatives by them, and return the loss.

    Both come from the chance of the wrong classes, which keeps its digits when it is tiny.
    """
    classes, length, model = loss.classes, loss.length, loss.model[slot]
    codes, weights = (
        pointer(loss.codes, model * classes),
        pointer(loss.class_weight, model * classes),
    )
    P = pointer(loss.chances, (slot * loss.chunks + chunk) * (classes + 1) * length)
    value = zero = fill(np.float32(0))
    inside, outside = (zero - 1.0, zero) if own else (zero, zero + 1.0)
    for at in range(low, high, WIDTH):
        label = load(loss.labels, chunk * length + at)
        weight = where(load(loss.folds, chunk * length + at) == model, inside, outside)
        weight *= load(loss.row_weight, chunk * length + at)
        if classes == 2:  # The same with one exponential, which is most of the work.
            z, second = single(load(Z, length + at)), label == codes[1]
            weight *= where(second, weights[1], where(label == codes[0], weights[0], zero))
            excess = exp2(where(z > 0.0, zero - z, z) * _LOG2_E)
            likelier = 1.0 / (excess + 1.0)
            p0 = where(z > 0.0, excess * likelier, likelier)
            p1 = where(z > 0.0, likelier, excess * likelier)
            store(P, at, p0)
            store(P, length + at, p1)
            store(Z, length + at, where(second, zero - p0, p1) * weight)
            behind = maximum(where(second, zero - z, z), 0.0)
        else:
            top = zero if weights[0] else zero + NEVER
            for c in range(1, classes):
                if weights[c]:
                    top = maximum(top, single(load(Z, c * length + at)))
            worth = right = wrong = behind = zero
            for c in range(classes):
                z = (single(load(Z, c * length + at)) if c else zero) - top
                power, mine = exp2(z * _LOG2_E) if weights[c] else zero, label == codes[c]
                store(P, c * length + at, power)
                worth, behind = where(mine, weights[c], worth), where(mine, zero - z, behind)
                right, wrong = where(mine, power, right), where(mine, wrong, wrong + power)
            weight *= worth
            excess, scale = wrong + (right - 1.0), 1.0 / (right + wrong)
            for c in range(classes):
                power = load(P, c * length + at)
                store(P, c * length + at, power * scale)
                if c:
                    residual = where(label == codes[c], zero - wrong, power)
                    store(Z, c * length + at, residual * (scale * weight))
        store(P, classes * length + at, weight)
        value += weight * (_log1p(excess, classes - 1) + behind)
    return total(value)


@inlined_part
def _log1p(x: Any, bound: int) -> Any:
    """For float32 lanes up to `bound`: halving, and then the series of artanh, to 1e-6."""
    whole = fill(np.float32(0))
    while bound > 1:
        large = x > 1.0
        x, whole = where(large, x * 0.5 - 0.5, x), where(large, whole + _LOG_2, whole)
        bound //= 2
    t = x / (x + 2.0)
    square = t * t
    series = ((square * (2 / 9) + 2 / 7) * square + 2 / 5) * square + 2 / 3
    return whole + t * (series * square + 2.0)


@kernel
def sum_curvature(
    loss: Loss, columns: int, chances: Singles, start: int, stop: int, hessian: Reals
) -> None:
    """Add these rows' share to the Hessian: one block, or one for each class's own weights.

    The part for each pair of classes is symmetric, and gets only its upper triangle.
    """
    blocks, size, stride = hessian.shape
    classes, length = loss.classes, loss.length
    h, weighted = loss.Z, pointer(loss.Z, length)
    for chunk in range(start // length, (stop - 1) // length + 1):
        low, high = overlap(loss, chunk, start, stop)
        first = low - low % WIDTH
        P = pointer(chances, chunk * (classes + 1) * length + first)
        x, count = pointer(loss.X, chunk * columns * length + first), high - first
        for c in range(blocks == 1, classes):
            for d in range(c, classes if blocks == 1 else c + 1):
                for at in range(0, count, WIDTH):
                    share = fill(np.float32(0))
                    if c == d:  # 1 - p, with all its digits.
                        for other in range(classes):
                            if other != c:
                                share += load(P, other * length + at)
                    else:
                        share -= load(P, d * length + at)
                    share *= load(P, c * length + at) * load(P, classes * length + at)
                    store(h, at, where((share > 1e-18) | (share < -1e-18), share, 0.0))
                for lane in range(low - first):
                    h[lane] = 0
                for lane in range(-count % WIDTH):
                    h[count + lane] = 0
                corner = (c - 1) * columns * stride + (d - 1) * columns
                out = pointer(hessian, corner if blocks == 1 else c * size * stride)
                for i in range(columns):
                    column = pointer(x, i * length)
                    for at in range(0, count, WIDTH):
                        store(weighted, at, load(h, at) * load(column, at))
                    row = pointer(out, i * stride + i)
                    add_dots(row, weighted, column, length, columns - i, count)
