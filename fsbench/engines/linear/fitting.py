"""Fitting one subset's logistic models: where to start, and when a Hessian is worth its cost."""

import math
from functools import cached_property

import numpy as np

from fsbench.arrays import Floats, Reals
from fsbench.engines.linear.algebra import WORK_PER_CALL, stride_for
from fsbench.engines.linear.descent import (
    BY_SUBTRACTION,
    CARRY_ON,
    COLD,
    POINT,
    PROGRESS,
    RESUME,
    VECTORS,
    WARM,
    Descent,
    descend,
    factorise_hessian,
)
from fsbench.engines.linear.loss import Loss, sum_curvature
from fsbench.jit.lanes import WIDTH, aligned, blocks

TOLERANCE = 2e-3
"""A fit ends with a step that moves the logits by less than about this."""
ROUGH = 3e-2
"""The same for the model of all rows, which is only a start."""
MOST_PASSES = 2000
"""Only separable classes with next to no penalty take so many. Their fit ends where it is."""
HESSIAN_CELLS = 1 << 25
PASSES_PER_FOLD = 8
"""The most that a fold pays for a Hessian to start with."""
PATIENCE = 2
"""A new Hessian is bought once the passes have cost so many times as much."""

type Factors = tuple[Reals, Reals]
"""A preconditioner: triangles as (block, row, column), and the inverses of their pivots."""


def _work_of_a_pass(loss: Loss, columns: int) -> int:
    """In multiplications, of which an exponential counts as 20."""
    return loss.labels.size * (2 * (loss.classes - 1) * columns + 20 * loss.classes)


class Hessian:
    """The whole Hessian as one block, or only a block for each class. Costs are in passes."""

    def __init__(self, loss: Loss, columns: int, by_class: bool) -> None:
        rows, classes, self._dtype = loss.labels.size, loss.classes, loss.X.dtype
        count, size = (classes, columns) if by_class else (1, (classes - 1) * columns)
        self.shape = count, size, stride_for(size)
        one_pass = _work_of_a_pass(loss, columns) + count * size * (size + 300)
        pairs = classes if by_class else math.comb(classes, 2)
        self.summing = rows * pairs * (columns + 6) * columns / 2 / one_pass
        self.factorising = count * size * ((size + 48) * size / 6 + 500) / one_pass
        self.cost = self.summing + self.factorising

    @cached_property
    def sums(self) -> Reals:
        return aligned(self.shape, self._dtype)

    @cached_property
    def shared_sums(self) -> Reals:
        return aligned(self.shape, self._dtype)

    @cached_property
    def factors(self) -> Factors:
        return aligned(self.shape, self._dtype), np.empty(self.shape[:2], self._dtype)


class Fitter:
    """Fits subsets of so many columns, once they are in the loss's X."""

    def __init__(self, state: Descent, columns: int, weight_of_class: Floats) -> None:
        loss = self._loss = state.loss
        self._state, self._columns, self._weight_of_class = state, columns, weight_of_class
        size, self._dtype = (loss.classes - 1) * columns, loss.X.dtype
        kinds = [Hessian(loss, columns, by_class) for by_class in (False, True)[: loss.classes - 1]]
        self._hessians = [each for each in kinds if math.prod(each.shape) <= HESSIAN_CELLS]
        self._cheapest = min((each.cost for each in self._hessians), default=MOST_PASSES)
        self._shared = next(
            (
                each
                for each in self._hessians
                if 2 * each.summing / state.all_rows + each.factorising <= PASSES_PER_FOLD
            ),
            None,
        )
        slots = 1 if self._shared else len(loss.model)
        self._vectors = aligned((slots, VECTORS, blocks(size) * WIDTH), self._dtype)
        self._progress = np.zeros(slots, PROGRESS)
        self._most_patience = min(50, 2 + WORK_PER_CALL // slots // _work_of_a_pass(loss, columns))
        self._bounds = loss.bounds.tolist()
        self._jitter = 8 * float(np.finfo(self._dtype).eps)
        self.cells = self._vectors.size + 3 * sum(math.prod(each.shape) for each in self._hessians)

    def fit(self, beginnings: dict[int, int]) -> None:
        """Fit these folds' models, each from where it says, and predict their rows."""
        if warm := {fold: begin for fold, begin in beginnings.items() if begin != COLD}:
            self._fit_afresh(self._state.all_rows, ROUGH)
            if self._shared:
                self._fit_in_turn(warm, self._shared)
            else:
                self._fit_together(warm)
        for fold, begin in beginnings.items():
            if begin == COLD:
                self._fit_afresh(fold, TOLERANCE)

    def _fit_afresh(self, model: int, tolerance: float) -> None:
        """From the weights that give each row the classes' shares."""
        totals, weights = self._weight_of_class[model], self._vectors[0, POINT]
        self._vectors.fill(0)
        odds = np.where(totals > 0, totals / totals[0], 1)[1:]
        weights[: len(odds) * self._columns : self._columns] = np.log(odds)
        self._converge([model], COLD, self._diagonal(model), self._cheapest, tolerance)

    def _fit_in_turn(self, beginnings: dict[int, int], hessian: Hessian) -> None:
        """Each fold with the Hessian of all rows, less its own."""
        chances = self._loss.chances[0].copy()
        self._sum(hessian.shared_sums, self._state.all_rows, chances)
        for fold, begin in beginnings.items():
            factors = self._factorised(hessian, hessian.shared_sums, fold, chances)
            self._converge([fold], begin, factors, hessian.cost, TOLERANCE)

    def _fit_together(self, beginnings: dict[int, int]) -> None:
        """Without a Hessian, the folds take many passes, which they share."""
        slots = len(self._vectors)
        diagonal = self._diagonal(self._state.all_rows, self._loss.chances[0])
        for begin in WARM, BY_SUBTRACTION:
            folds = [fold for fold in beginnings if beginnings[fold] == begin]
            for at in range(0, len(folds), slots):
                self._converge(folds[at : at + slots], begin, diagonal, self._cheapest, TOLERANCE)

    def _converge(
        self, models: list[int], begin: int, factors: Factors, cost: float, tolerance: float
    ) -> None:
        """Descend. Where that is slow, go on with the best Hessian that is worth its cost."""
        shared = self._state, self._columns, self._vectors, self._progress
        self._loss.model[: len(models)], at_first = models, self._patience(cost, 0)
        if descend(*shared, *factors, 0, len(models), begin, tolerance, at_first):
            return
        for slot, model in enumerate(models):
            own, own_factors, own_cost, spent = self._progress[slot], factors, cost, at_first
            while not own["converged"] and spent < MOST_PASSES:
                begin = CARRY_ON if own["slope"] < 0 else RESUME
                for each in self._hessians:
                    if int(PATIENCE * each.cost) <= spent:
                        self._sum(each.sums, model, self._loss.chances[slot])
                        own_factors = self._factorised(each, each.sums, model)
                        begin, own_cost = RESUME, each.cost
                        break
                patience = self._patience(own_cost, spent)
                descend(*shared, *own_factors, slot, 1, begin, tolerance, patience)
                spent += patience

    def _patience(self, cost: float, spent: int) -> int:
        return min(max(2, int(PATIENCE * cost), spent // 3), self._most_patience)

    def _diagonal(self, model: int, chances: Reals | None = None) -> Factors:
        """The Hessian's diagonal if all rows had the mean curvature, for want of anything better.

        Unless the `chances` of all rows are given, that is at the classes' shares. That suits
        only a cold start: near a separation, its step is so short that it passes for convergence.
        """
        loss, totals = self._loss, self._weight_of_class[model]
        if chances is None:
            curvature = totals * (1 - totals / totals.sum())
        else:
            lines = chances.reshape(loss.chunks, loss.classes + 1, loss.length).astype(np.float64)
            weighted = lines[:, :-1] * lines[:, -1:]
            pairs = (weighted @ lines[:, :-1].swapaxes(1, 2)).sum(axis=0)
            curvature = (pairs * (1 - np.eye(loss.classes))).sum(axis=1)
        curvature = curvature[int(len(totals) == 2) :, None]
        diagonal = np.where(curvature, curvature, 1) * self._state.spread[: self._columns] ** 2
        diagonal[:, 1:] += self._loss.penalty[model]
        return np.empty((0, 0, 0), self._dtype), (1 / diagonal).astype(self._dtype)

    def _sum(self, sums: Reals, model: int, chances: Reals) -> None:
        loss = self._loss
        sums.fill(0)
        step = loss.length * (1 + WORK_PER_CALL // (loss.length * sums.size))
        for first, stop in (0, self._bounds[model]), (self._bounds[model + 1], loss.rows):
            for start in range(first, stop, step):
                sum_curvature(loss, self._columns, chances, start, min(start + step, stop), sums)

    def _factorised(
        self, hessian: Hessian, sums: Reals, model: int, chances: Reals | None = None
    ) -> Factors:
        """Given the `chances` behind sums over all rows, the model's own fold is taken out."""
        loss, columns, (U, inverse) = self._loss, self._columns, hessian.factors
        start, stop = self._bounds[model : model + 2]
        for boost in (1, 1e2, 1e4, 1e6):  # Rounding can leave the Hessian indefinite.
            U.fill(0)
            if chances is not None:
                sum_curvature(loss, columns, chances, start, stop, U)
            jitter = boost * self._jitter
            if factorise_hessian(loss, columns, model, sums, U, inverse, jitter):
                return U, inverse
        return self._diagonal(model)
