"""Fitting one logistic model: where to start, and when a Hessian is worth its cost."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints, Singles
from fsbench.engines.linear import descent
from fsbench.engines.linear.algebra import Reals, padded
from fsbench.engines.linear.descent import CONVERGED, VECTORS, WEIGHTS, Chances, Rows
from fsbench.jit.lanes import aligned

ALL_ROWS = -2
"""In place of a fold to leave out."""
TOLERANCE = 2e-3
"""A fit ends with a step that moves the logits by less than about this."""
ROUGH = 3e-2
"""The same for the model of all rows, which is only a start."""
MOST_PASSES = 2000
HESSIAN_CELLS = 1 << 25
EAGER = 0.5
FOLD = 12


class Target(NamedTuple):
    """What one model is fitted to."""

    fold: int  # The one that is left out.
    classes: Ints  # Those that it has rows of.
    labels: Singles  # (chunk, row): the position among those, or -1.
    class_weight: Singles
    counts: Floats  # Each class's total weight.
    penalty: float


class Hessian:
    """Room for the whole Hessian as one block, or for a block for each class."""

    def __init__(self, rows: Rows, classes: int, by_class: bool) -> None:
        chunks, columns, length = rows.X.shape
        blocks, size = (classes, columns) if by_class else (1, (classes - 1) * columns)
        self._shape, self._dtype = (blocks, size, padded(size)), rows.X.dtype
        self.fits = blocks * size * size <= HESSIAN_CELLS
        pairs = classes if by_class else classes * (classes - 1) / 2
        per_pass = chunks * length * (
            2 * (classes - 1) * columns + 20 * classes
        ) + blocks * size * (size + 300)
        self.summing = chunks * length * pairs * (columns + 6) * columns / 2 / per_pass
        self.factorising = blocks * size * ((size + 96) * size / 5 + 500) / per_pass
        """Costs, in passes over the rows."""
        self.cost = self.summing + self.factorising

    @cached_property
    def arrays(self) -> tuple[Reals, Reals, Reals]:
        """The sums, their factors and the inverse of each pivot."""
        sums, factors = aligned((2, *self._shape), self._dtype)
        return sums, factors, np.empty(self._shape[:2], self._dtype)


class Start(NamedTuple):
    weights: Reals
    chances: Chances
    hessian: Hessian | None
    sums: Reals


class Fitter:
    """Fits models of so many classes to one subset."""

    def __init__(self, rows: Rows, classes: int, folds: int) -> None:
        (chunks, self._columns, length), dtype = rows.X.shape, rows.X.dtype
        self._rows, self._classes, self._folds = rows, classes, folds
        self._vectors = aligned((VECTORS + 1, padded((classes - 1) * self._columns)), dtype)
        self._Z = aligned((classes, length), dtype)
        self._chances = Chances(
            aligned((chunks, classes, length), np.float32), aligned((chunks, length), np.float32)
        )
        kinds = [Hessian(rows, classes, by_class) for by_class in (False, True)[: classes - 1]]
        self._hessians = [each for each in kinds if each.fits]
        self._jitter, self._noise = (1e-6, 1e-10) if dtype == np.float32 else (1e-14, 1e-13)
        self._start: Start | None = None

    def fit(self, target: Target, tolerance: float = TOLERANCE) -> Reals:
        """The weights, found from those that give each row the classes' shares."""
        weights = self._vectors[WEIGHTS]
        weights[:] = 0
        odds = target.counts[1:] / target.counts[0]
        weights[: len(odds) * self._columns : self._columns] = np.log(odds)
        return self._converge(target, self._diagonal(target), 0, tolerance)

    def fit_without(self, whole: Target, target: Target, own: range) -> Reals:
        """The same, found from the model of the `whole` data."""
        start = self._start = self._start or self._start_from(whole)
        self._vectors[WEIGHTS] = start.weights
        if not start.hessian:
            return self._converge(target, self._diagonal(target), 0, TOLERANCE)
        factors = self._factorised(start.hessian, start.sums, target, start.chances, own)
        return self._converge(target, factors, start.hessian.cost, TOLERANCE)

    def _start_from(self, whole: Target) -> Start:
        weights = self.fit(whole, ROUGH).copy()
        chances = Chances(*map(np.copy, self._chances))
        for each in self._hessians:
            if 2 * each.summing / self._folds + each.factorising <= FOLD:
                return Start(weights, chances, each, self._summed(each).copy())
        return Start(weights, chances, None, weights)

    def _converge(
        self, target: Target, factors: tuple[Reals, Reals], cost: float, tolerance: float
    ) -> Reals:
        """Descend, and buy a new Hessian whenever the passes have cost about as much as one."""
        loss, spent = -1.0, 0
        cost = cost or min((each.cost for each in self._hessians), default=MOST_PASSES)
        while spent < MOST_PASSES:
            patience = min(max(2, int(EAGER * cost), spent // 3), 50)
            loss = descent.descend(
                self._rows.X, target.labels, *self._rows[1:], *self._chances, *factors, target.fold,
                target.class_weight, target.penalty, self._vectors, self._Z,
                loss, tolerance, self._noise, patience,
            )  # fmt: skip
            if loss == CONVERGED:
                break
            spent += patience
            for each in self._hessians:
                if int(EAGER * each.cost) <= spent:
                    factors, cost = self._factorised(each, self._summed(each), target), each.cost
                    break
        return self._vectors[WEIGHTS]

    def _diagonal(self, target: Target) -> tuple[Reals, Reals]:
        """The Hessian's diagonal where the weights are zero, for want of anything better."""
        share = target.counts / target.counts.sum()
        curvature = (target.counts * (1 - share))[int(self._classes == 2) :, None]
        diagonal = curvature * self._rows.spread**2
        diagonal[:, 1:] += target.penalty
        dtype = self._vectors.dtype
        return np.empty((0, 0, 0), dtype), (1 / diagonal).astype(dtype)

    def _summed(self, hessian: Hessian) -> Reals:
        sums, X = hessian.arrays[0], self._rows.X
        sums.fill(0)
        descent.add_curvature(X, *self._chances, 0, len(X) * X.shape[2], sums, self._Z)
        return sums

    def _factorised(
        self,
        hessian: Hessian,
        sums: Reals,
        target: Target,
        chances: Chances | None = None,
        without: range = range(0),
    ) -> tuple[Reals, Reals]:
        _, U, inverse = hessian.arrays
        for boost in (1, 1e2, 1e4, 1e6):
            U.fill(0)
            if chances:
                descent.add_curvature(
                    self._rows.X, *chances, without.start, without.stop, U, self._Z
                )
            if descent.factorise_hessian(
                sums,
                U,
                inverse,
                self._columns,
                self._classes,
                target.penalty,
                boost * self._jitter,
                self._vectors[descent.SPARE],
            ):
                return U, inverse
        return self._diagonal(target)
