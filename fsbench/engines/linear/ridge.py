"""Ridge regression from moments.

Each fold's sums of products are made once, for all columns and the target: those of its training
rows, and those of its own. A subset picks its entries from the first and solves for its weights.
The second then give its squared error, without a look at any row.
"""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import Engine, Problem
from fsbench.engines.linear.algebra import WORK_PER_CALL
from fsbench.engines.linear.design import DesignMatrix
from fsbench.engines.linear.least_squares import solve_from_rows, solve_in_turn, solve_side_by_side
from fsbench.engines.linear.moments import Moments, folds_that_fit, moments_of, products_of
from fsbench.jit.lanes import WIDTH, aligned
from fsbench.metrics import Task
from fsbench.parameters import Parameters
lazy from fsbench.engines.linear import dual, leverage

SIDE_BY_SIDE = 160
"""Up to so many columns, solving all folds at once is quicker than solving each."""
KEPT_COLUMNS = 2048
"""Up to so many, the products over all rows are summed once for all subsets that need them."""


class Ridge(Engine):
    title = "ridge regression"
    tasks: ClassVar[tuple[Task, ...]] = ("regression",)
    counterparts: ClassVar[dict[Task, str]] = {
        "regression": "sklearn.linear_model.Ridge",
        "classification": "sklearn.linear_model.RidgeClassifier",
    }
    cheap = is_linear = True

    class Options(Parameters):
        alpha: NonNegativeFloat = 1.0

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 2e-5 + 2e-9 * rows * columns * (1 + min(rows, columns) / 60)

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        self._alpha, self._design = float(options.alpha), DesignMatrix(problem)
        design, y = self._design, problem.data.y
        self._centre = float(np.median(y[problem.fitted]))
        self._y = y[design.order] - self._centre
        self._side_by_side = SIDE_BY_SIDE if problem.n_folds > 2 else SIDE_BY_SIDE // 4
        self._batched = min(self._side_by_side, design.narrow)
        self._moments = None
        if folds_that_fit(design.width - 1) >= problem.n_folds:
            self._moments = next(moments_of(design, np.arange(1, design.width), self._y))
        self._room = np.empty(0)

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
        if self._moments and (largest := int(sizes.max(initial=1))) <= self._batched:
            self._solve(self._moments, largest, columns, errors, predicted)
            return
        for m, size in enumerate(sizes.tolist()):
            one = slice(m, m + 1)
            if size > self._batched and (answers := self._by_blas(columns[m])) is not None:
                errors[m] = (self.weights * np.square(answers - self._y)[self._design.tested]).sum()
                predicted[m] = answers[: predicted.shape[1]]
            elif self._moments:
                self._solve(self._moments, size, columns[one], errors[one], predicted[one])
            else:
                for moments in moments_of(self._design, columns[m].nonzero()[0][1:], self._y):
                    error = np.zeros(1)
                    self._solve(moments, size, np.ones((1, size), bool), error, predicted[one])
                    errors[m] += error[0]

    def _solve(
        self, moments: Moments, size: int, columns: Masks, errors: Floats, predicted: Floats
    ) -> None:
        """For subsets of up to `size` columns, all of which the same kernel suits."""
        side_by_side = size <= self._side_by_side
        cells = (size + 4) * (size + 2 * WIDTH) * (WIDTH // 2 if side_by_side else 2)
        if len(self._room) < cells:
            self._room = aligned((cells,), np.float64)
        solve = solve_side_by_side if side_by_side else solve_in_turn
        shared = *moments, self._alpha, np.empty(columns.shape[1] + 1, np.int64), self._room
        step = 1 + WORK_PER_CALL // (len(moments.bounds) * size**3 + size * predicted.shape[1])
        for at in range(0, len(columns), step):
            part = slice(at, at + step)
            solve(*shared, columns[part], errors[part], predicted[part])
        for m in np.isnan(errors).nonzero()[0].tolist():
            one = slice(m, m + 1)
            if side_by_side:
                errors[m] = predicted[m, moments.bounds[0] : moments.bounds[-1]] = 0
                solve_in_turn(*shared, columns[one], errors[one], predicted[one])
            if np.isnan(errors[m]):
                errors[m] = solve_from_rows(
                    moments, self._design.weights, self._alpha, columns[m], predicted[m]
                )

    def _by_blas(self, mask: Masks) -> Floats | None:
        """Every row's prediction, if the subset is so wide that moments would be slower."""
        design, columns = self._design, mask.nonzero()[0][1:]
        is_wide = len(columns) >= design.narrow
        if not is_wide and (len(columns) < len(self._y) / 4 or self.problem.n_folds <= 2):
            return None
        shared = self._y, design.weights, design.bounds, self._alpha
        if is_wide:
            return dual.ridge_predictions(dual.inner_products(design, columns), *shared)
        values = self._with_ones(columns)
        if design.width <= KEPT_COLUMNS:
            products = self._all_products[mask].compress(mask, axis=1)
        else:
            products = self._products(values)
        return leverage.ridge_predictions(values, products, *shared)

    @cached_property
    def _all_products(self) -> Floats:
        return self._products(self._with_ones(np.arange(1, self._design.width)))

    def _products(self, values: Floats) -> Floats:
        edges = np.array([0, len(self._y)], np.int64)
        return products_of(values, self._design.weights, edges)[0, :, : len(values)]

    def _with_ones(self, columns: Ints) -> Floats:
        values = self._design.values(np.r_[columns[0], columns])  # Stacking would copy them all.
        values[0] = 1
        return values
