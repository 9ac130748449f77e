"""Ridge's weights and squared error for each fold, by three solvers from quickest to surest.

Each adds to `errors`, and to `predicted` if that has room for the rows. It leaves a subset to the
next by setting its error to NaN.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.linear.algebra import LANES, factorise, substitute_back
from fsbench.engines.linear.moments import Moments
from fsbench.jit import inlined, kernel
from fsbench.jit.lanes import WIDTH, bits, fill, load, maximum, store, total, where
from fsbench.jit.structs import pointer
from fsbench.jit.vectors import add_multiple, dot
from fsbench.metrics import ratio

DEPENDENT = 1e-13
"""A column is collinear if the earlier ones explain all but this share of its sum of squares."""
NEARLY_DEPENDENT = 1e-7
"""Between the two, sums of squares have lost too many digits to give the weights."""


@kernel
def solve_side_by_side(
    train: Floats,
    test: Floats,
    values: Floats,
    bounds: Ints,
    alpha: float,
    chosen: Ints,
    room: Floats,
    columns: Masks,
    errors: Floats,
    predicted: Floats,
) -> None:
    """With a lane for each fold, for columns that are far from collinear."""
    width, folds, kept, zero = len(values), len(bounds) - 1, pointer(chosen, 0), fill(0.0)
    for m in range(len(columns)):
        size = _list_columns(pointer(columns, m * (width - 1)), width, kept)
        inverse, scaled = pointer(room, 0), pointer(room, (size + 1) * WIDTH)
        L = pointer(scaled, (size + 1) * WIDTH)
        for first in range(0, folds, WIDTH):
            real = load(LANES, 0) < folds - first
            for j in range(size):  # L / D L' by columns. The target is the last row.
                own = _row(L, j)
                for earlier in range(0, j * WIDTH, WIDTH):
                    store(scaled, earlier, load(own, earlier) * load(inverse, earlier))
                sums = pointer(train, kept[j] * width * folds + first)
                for i in range(j, size + 1, 2):
                    k = i + (i < size)
                    a = where(real, load(sums, kept[i] * folds), 0.0)
                    b = where(real, load(sums, kept[k] * folds), 0.0)
                    upper, lower = _row(L, i), _row(L, k)
                    for earlier in range(0, j * WIDTH, WIDTH):
                        a -= load(upper, earlier) * load(scaled, earlier)
                        b -= load(lower, earlier) * load(scaled, earlier)
                    store(upper, j * WIDTH, a)
                    store(lower, j * WIDTH, b)
                pivot = load(own, j * WIDTH) + (alpha if j else 0.0)
                if bits(real & (pivot <= load(sums, kept[j] * folds) * NEARLY_DEPENDENT)):
                    errors[m] = np.nan
                store(inverse, j * WIDTH, 1.0 / where(real, pivot, 1.0))
            if errors[m] != errors[m]:
                break
            weights = _row(L, size)
            for i in range(size - 1, -1, -1):
                weight, own = load(weights, i * WIDTH) * load(inverse, i * WIDTH), _row(L, i)
                store(weights, i * WIDTH, weight)
                for at in range(0, i * WIDTH, WIDTH):
                    store(weights, at, load(weights, at) - weight * load(own, at))
            store(weights, size * WIDTH, -1.0)
            error = zero
            for i in range(size + 1):
                sums, others = pointer(test, kept[i] * width * folds + first), zero
                for j in range(i + 1, size + 1):
                    others += load(sums, kept[j] * folds) * load(weights, j * WIDTH)
                weight = load(weights, i * WIDTH)
                error += weight * (others + others + weight * load(sums, kept[i] * folds))
            errors[m] += total(where(real, maximum(error, 0.0), 0.0))
            for fold in range(first, first + WIDTH if first + WIDTH < folds else folds):
                for i in range(size if predicted.shape[1] else 0):
                    weight = weights[i * WIDTH + fold - first]
                    _add_column(predicted, m, weight, values, kept[i], bounds, fold)


@kernel
def solve_in_turn(
    train: Floats,
    test: Floats,
    values: Floats,
    bounds: Ints,
    alpha: float,
    chosen: Ints,
    room: Floats,
    columns: Masks,
    errors: Floats,
    predicted: Floats,
) -> None:
    """One fold after another, for columns that are clearly collinear or clearly not."""
    width, folds, kept = len(values), len(bounds) - 1, pointer(chosen, 0)
    for m in range(len(columns)):
        size = _list_columns(pointer(columns, m * (width - 1)), width, kept)
        stride = ((size // WIDTH + 1) | 1) * WIDTH
        inverse, U = pointer(room, 0), pointer(room, stride)
        for fold in range(folds):
            for i in range(size + 1):
                row, sums = pointer(U, i * stride), pointer(train, kept[i] * width * folds + fold)
                store(row, size - size % WIDTH, 0.0)
                for j in range(i, size + 1):
                    row[j] = sums[kept[j] * folds]
                row[i] += alpha if i else 0.0
            factorise(U, stride, inverse, size + 1, DEPENDENT)
            for i in range(size):
                if inverse[i] * train[kept[i] * (width + 1) * folds + fold] > 1 / NEARLY_DEPENDENT:
                    errors[m] = np.nan
            weights = _least_weights(U, stride, inverse, size)
            weights[size], error = -1, 0.0
            for i in range(size + 1):
                others, sums = 0.0, pointer(test, kept[i] * width * folds + fold)
                for j in range(i + 1, size + 1):
                    others += sums[kept[j] * folds] * weights[j]
                error += weights[i] * (2 * others + weights[i] * sums[kept[i] * folds])
            errors[m] += error if error > 0 else 0.0
            for i in range(size if predicted.shape[1] else 0):
                _add_column(predicted, m, weights[i], values, kept[i], bounds, fold)


def solve_from_rows(
    moments: Moments, row_weights: Floats, alpha: float, columns: Masks, predicted: Floats
) -> float:
    """One subset's squared error, by singular values of the rows themselves."""
    rows, error = moments.values[np.append(columns, True), :-WIDTH].T, 0.0
    weighted = rows * np.sqrt(row_weights)[:, None]
    for start, stop in pairwise(moments.bounds):
        # The ones come first, so the rest of the triangle stands for the centred columns.
        R = np.asarray(np.linalg.qr(np.delete(weighted, slice(start, stop), axis=0), "r"))
        U, values, V = np.linalg.svd(R[1:, 1:-1], full_matrices=False)
        clear = values > np.abs(R[:, 1:-1]).max() * np.finfo(float).eps * len(rows)
        weights = (R[1:, -1] @ U * ratio(values, clear * (values**2 + alpha))) @ V
        intercept = (R[0, -1] - R[0, 1:-1] @ weights) / R[0, 0]
        answers = rows[start:stop, 1:-1] @ weights + intercept
        error += (row_weights[start:stop] * np.square(answers - rows[start:stop, -1])).sum()
        if len(predicted):
            predicted[start:stop] = answers
    return error


@inlined
def _list_columns(mask: Masks, width: int, kept: Ints) -> int:
    """The subset's columns, which are counted, and then the target's."""
    size = 0
    for column in range(width - 1):
        kept[size] = column
        size += mask[column]
    kept[size] = width - 1
    return size


@inlined
def _row(triangle: Floats, i: int) -> Any:
    return pointer(triangle, i * (i + 1) // 2 * WIDTH)


@inlined
def _add_column(
    predicted: Floats, m: int, weight: float, values: Floats, column: int, bounds: Ints, fold: int
) -> None:
    out, x = pointer(predicted, m * predicted.shape[1]), pointer(values, column * values.shape[1])
    for row in range(bounds[fold], bounds[fold + 1]):
        out[row] += weight * x[row]


@inlined
def _least_weights(U: Floats, stride: int, inverse: Floats, size: int) -> Any:
    """Of the weights that fit best, those of least norm, which ridge's tend to as alpha vanishes.

    Regressing a collinear column on the earlier ones gives a direction in which weights can move
    freely. Those directions, and last the target's weights, are made orthogonal to one another.
    They are kept in the rows below U.
    """
    below, found = pointer(U, (size + 1) * stride), np.int64(0)
    for j in range(size + 1):
        if j == size or inverse[j] == 0:
            x = pointer(below, found * stride)
            for i in range(size + WIDTH - size % WIDTH):
                x[i] = U[i * stride + j] if i < j else 0.0
            substitute_back(U, stride, inverse, j, x)
            x[j] = -1.0 if j < size else 0.0
            for earlier in range(found):
                free = pointer(below, earlier * stride)
                intercept, free[0] = free[0], 0  # It is no part of the norm.
                overlap = dot(free, x, size) / dot(free, free, size)
                free[0] = intercept
                add_multiple(x, x, -overlap, free, size)
            found += 1
    return pointer(below, (found - 1) * stride)
