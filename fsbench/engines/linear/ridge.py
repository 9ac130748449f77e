"""Ridge regression from moments.

Each fold's sums of products are made once, for all columns and the target: those of its training
rows, and those of its own. A subset picks its entries from the first and solves for its weights.
The second then give its squared error, without a look at any row.
"""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import Engine, Problem
from fsbench.engines.linear.algebra import (
    add_dots,
    add_multiple,
    dot,
    factorise,
    padded,
    substitute_back,
)
from fsbench.engines.linear.design import Design
from fsbench.jit import inlined, kernel
from fsbench.jit.lanes import WIDTH, aligned, store
from fsbench.jit.structs import beyond
from fsbench.metrics import Task
from fsbench.parameters import Parameters

MOMENT_BYTES = 1 << 28
"""Larger moments are not kept, but made for each subset's own columns."""
CHUNK = 512
"""Rows whose products are summed at a time, so that they stay in the cache."""
DEPENDENT = 1e-13
"""A column is collinear if the earlier ones explain all but this share of its sum of squares."""
WORK_PER_CALL = 1 << 33
"""About how many multiplications are done between returns to Python, where Ctrl-C is noticed."""


class Moments(NamedTuple):
    """Upper triangles of sums of products, as (fold, column, column). The target comes last."""

    train: Floats
    test: Floats
    values: Floats  # (column, row)
    bounds: Ints  # Each fold's first row, and the end.


class Ridge(Engine):
    title = "ridge regression"
    tasks: ClassVar[tuple[Task, ...]] = ("regression",)
    counterparts: ClassVar[dict[Task, str]] = {
        "regression": "sklearn.linear_model.Ridge",
        "classification": "sklearn.linear_model.RidgeClassifier",
    }
    cheap = True

    class Options(Parameters):
        alpha: NonNegativeFloat = 1.0

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        self._alpha, self._design = float(options.alpha), Design(problem)
        design, y = self._design, problem.data.y
        self._centre = float(np.median(y[problem.fitted]))
        self._y = y[design.order] - self._centre
        self._fewest_rows = len(y) - np.diff(design.bounds).max()
        self._moments = None
        if self._folds_that_fit(design.width) >= problem.n_folds:
            self._moments = next(self._moments_of(np.arange(1, design.width)))
        self._room = np.empty((0, 0))

    def predict(self, mask: Masks) -> Floats:
        return np.asarray(self.predict_each(mask[None])[0])

    def predict_each(self, masks: Masks) -> Floats:
        predicted = np.zeros((len(masks), len(self._y)))
        self._cross_validate(masks, np.zeros(len(masks)), predicted)
        return predicted.take(self._design.tested, axis=1) + self._centre

    def squared_errors(self, masks: Masks) -> Floats:
        errors = np.zeros(len(masks))
        self._cross_validate(masks, errors, np.empty((len(masks), 0)))
        return errors

    def _cross_validate(self, masks: Masks, errors: Floats, predicted: Floats) -> None:
        """Add up the squared errors, and the predictions if there is room for them."""
        columns = self._design.columns_of(masks)
        sizes = columns.sum(axis=1)
        if self._moments and (largest := int(sizes.max(initial=1))) <= self._fewest_rows:
            self._solve(self._moments, columns, largest, errors, predicted)
            return
        for m, size in enumerate(sizes.tolist()):
            chosen, one = np.flatnonzero(columns[m])[1:], slice(m, m + 1)
            if size > self._fewest_rows:
                answers, tested = self._dual(chosen), self._design.tested
                errors[m] = np.square(answers - self._y)[tested].sum()
                predicted[m] = answers[: predicted.shape[1]]
            elif self._moments:
                self._solve(self._moments, columns[one], size, errors[one], predicted[one])
            else:
                for moments in self._moments_of(chosen):
                    self._solve(
                        moments, np.ones((1, size), bool), size, errors[one], predicted[one]
                    )

    def _solve(
        self, moments: Moments, columns: Masks, size: int, errors: Floats, predicted: Floats
    ) -> None:
        length = padded(size + 1)
        if self._room.shape[1] != length:
            self._room = aligned((2 * length + 2, length), np.float64)
        chosen = np.empty(columns.shape[1] + 1, np.int64)
        step = 1 + WORK_PER_CALL // (len(moments.train) * size**3 + size * predicted.shape[1])
        for at in range(0, len(columns), step):
            part = slice(at, at + step)
            _fit(
                *moments,
                columns[part],
                self._alpha,
                chosen,
                self._room,
                errors[part],
                predicted[part],
            )

    def _dual(self, columns: Ints) -> Floats:
        from fsbench.engines.linear import dual  # SciPy's LAPACK is slow to import.

        products = dual.inner_products(self._design, columns)
        return dual.ridge_predictions(products, self._y, self._design.bounds, self._alpha)

    def _folds_that_fit(self, width: int) -> int:
        return MOMENT_BYTES // (16 * (width + 1) ** 2)

    def _moments_of(self, columns: Ints) -> Iterator[Moments]:
        """For as many folds at a time as fit."""
        rows, width = len(self._y), len(columns) + 2
        values = np.zeros((width, rows + WIDTH))
        values[0, :rows], values[-1, :rows] = 1, self._y
        values[1:-1, :rows] = self._design.values(columns)
        step, spare = max(1, self._folds_that_fit(width - 1)), np.empty(CHUNK + WIDTH)
        for first in range(0, self.problem.n_folds, step):
            bounds = self._design.bounds[first : first + step + 1]
            edges = np.concatenate([[0], bounds, [rows]])
            parts = np.zeros((len(bounds) + 1, width, width))
            stretch = CHUNK * (1 + WORK_PER_CALL // (CHUNK * width**2))
            for start in range(0, rows, stretch):
                _add_products(parts, values, edges, start, start + stretch, spare)
            train = np.zeros((len(bounds) - 1, width, width))
            _add_other_parts(parts, train)
            yield Moments(train, parts[1:-1], values, bounds)


@kernel
def _add_products(
    parts: Floats, values: Floats, edges: Ints, start: int, stop: int, spare: Floats
) -> None:
    """Sum the rows between each two edges, in those of their chunks that begin in this range."""
    (width, stride), own = values.shape, beyond(spare, 0)
    for part in range(len(parts)):
        for first in range(edges[part], edges[part + 1], CHUNK):
            count = edges[part + 1] - first if first + CHUNK > edges[part + 1] else CHUNK
            store(own, count, 0.0)
            for i in range(width if start <= first < stop else 0):
                column = beyond(values, i * stride + first)
                for row in range(count):
                    own[row] = column[row]
                out = beyond(parts, (part * width + i) * width + i)
                add_dots(out, own, column, stride, width - i, count)


@kernel
def _add_other_parts(parts: Floats, train: Floats) -> None:
    """The total less a fold's own part would lose the other rows' digits to an outlier in it."""
    folds, width, _ = train.shape
    for i in range(width):
        for j in range(i, width):
            before = after = 0.0
            for k in range(folds):
                before += parts[k, i, j]
                after += parts[folds + 1 - k, i, j]
                train[k, i, j] += before
                train[folds - 1 - k, i, j] += after


@kernel
def _fit(
    train: Floats,
    test: Floats,
    values: Floats,
    bounds: Ints,
    columns: Masks,
    alpha: float,
    chosen: Ints,
    room: Floats,
    errors: Floats,
    predicted: Floats,
) -> None:
    width, stride, kept = len(values), room.shape[1], beyond(chosen, 0)
    spare, inverse, U = beyond(room, 0), beyond(room, stride), beyond(room, 2 * stride)
    for m in range(len(columns)):
        size, mask = 0, beyond(columns, m * columns.shape[1])
        for column in range(width - 1):
            kept[size] = column
            size += mask[column]
        kept[size] = width - 1
        for fold in range(len(train)):
            for i in range(size + 1):
                row, sums = beyond(U, i * stride), beyond(train, (fold * width + kept[i]) * width)
                store(row, size - size % WIDTH, 0.0)
                for j in range(i, size + 1):
                    row[j] = sums[kept[j]]
                row[i] += alpha if i else 0.0
            factorise(U, stride, inverse, size + 1, DEPENDENT, spare)
            weights = _least_weights(U, stride, inverse, size)
            weights[size], error = -1, 0.0
            for i in range(size + 1):
                others, sums = 0.0, beyond(test, (fold * width + kept[i]) * width)
                for j in range(i + 1, size + 1):
                    others += sums[kept[j]] * weights[j]
                error += weights[i] * (2 * others + weights[i] * sums[kept[i]])
            errors[m] += error if error > 0 else 0.0
            out = beyond(predicted, m * predicted.shape[1] + bounds[fold])
            for i in range(size if predicted.shape[1] else 0):
                x, weight = beyond(values, kept[i] * values.shape[1] + bounds[fold]), weights[i]
                for at in range(bounds[fold + 1] - bounds[fold]):
                    out[at] += weight * x[at]


@inlined
def _least_weights(U: Floats, stride: int, inverse: Floats, size: int) -> Any:
    """Of the weights that fit best, those of least norm, which ridge's tend to as alpha vanishes.

    Regressing a collinear column on the earlier ones gives a direction in which weights can move
    freely. Those directions, and last the target's weights, are made orthogonal to one another.
    They are kept in the rows below U.
    """
    below, found = beyond(U, (size + 1) * stride), np.int64(0)
    for j in range(size + 1):
        if j == size or inverse[j] == 0:
            x = beyond(below, found * stride)
            for i in range(size + WIDTH - size % WIDTH):
                x[i] = U[i * stride + j] if i < j else 0.0
            substitute_back(U, stride, inverse, j, x)
            x[j] = -1.0 if j < size else 0.0
            for earlier in range(found):
                free = beyond(below, earlier * stride)
                intercept, free[0] = free[0], 0  # It is no part of the norm.
                overlap = dot(free, x, size) / dot(free, free, size)
                free[0] = intercept
                add_multiple(x, x, -overlap, free, size)
            found += 1
    return beyond(below, (found - 1) * stride)
