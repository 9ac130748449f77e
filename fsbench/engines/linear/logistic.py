"""Logistic regression, with scikit-learn's L2 penalty.

The model of all rows is fitted first. Each fold starts from it, and from its Hessian less the
share of the fold's own rows, so that a few passes over the data reach the fold's own optimum.
"""

from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import ClassWeight, Decision, Engine, Problem
from fsbench.engines.linear.algebra import Reals, padded
from fsbench.engines.linear.descent import Rows
from fsbench.engines.linear.design import Design
from fsbench.engines.linear.fitting import ALL_ROWS, Fitter, Target
from fsbench.errors import FsbenchError
from fsbench.jit import kernel
from fsbench.jit.lanes import aligned
from fsbench.metrics import Task
from fsbench.parameters import Parameters

CHUNK = 512
KEPT_CELLS = 1 << 25
"""A larger design matrix is not laid out as a whole, but for each subset."""
NEVER = -1e30
"""The logit of a class that a fold's model has not seen."""
TIE = 1e-6
"""Each later class starts this far behind, so that rounding does not settle a tie."""
SINGLE_PRECISION = 3e5
"""float32 serves scaled data up to this product of C and the rows' total weight."""
FLAT = 1e9
"""Past this condition number the loss is so flat that a fold could keep a trace of its start."""


class Logistic(Engine):
    title = "logistic regression"
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.linear_model.LogisticRegression"
    }

    class Options(Parameters):
        C: PositiveFloat = 1.0
        class_weight: ClassWeight = None

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        design = self._design = Design(problem)
        rows, self._classes = len(design.order), len(problem.data.classes)
        chunks = -(-rows // CHUNK)
        self._shape = chunks, padded(-(-rows // chunks))
        self._targets, self._start = self._targets_of(options)
        self._stiffness = max(each.counts.sum() / each.penalty for each in self._targets)
        fine = problem.scale != "none" and self._stiffness <= SINGLE_PRECISION
        self._dtype = np.float32 if fine else np.float64
        self._folds = self._chunked(problem.fold[design.order], np.float32)
        self._fitted_rows, self._whole = design.fitted.sum(), None
        if design.width * rows <= KEPT_CELLS:
            self._whole = self._laid_out(design.values(np.arange(1, design.width)))

    def predict(self, mask: Masks) -> Ints:
        return _best(self._logits(mask))

    def decide(self, mask: Masks) -> Decision:
        logits = self._logits(mask)
        if self._classes == 2:
            return Decision(_best(logits), (logits[1] - logits[0])[:, None])
        before, after = np.full((2, *logits.shape), -np.inf)
        before[1:] = np.logaddexp.accumulate(logits[:-1])
        after[:-1] = np.logaddexp.accumulate(logits[:0:-1])[::-1]
        return Decision(_best(logits), (logits - np.logaddexp(before, after)).T)

    def _logits(self, mask: Masks) -> Floats:
        """As (class, tested row)."""
        rows, bounds = self._rows(mask), self._design.bounds.tolist()
        logits = np.full((self._classes, len(self._design.order)), NEVER)
        fitters, start = {}, self._start
        flat = self._stiffness * rows.spread.max() ** 2 > FLAT
        for fold, target in enumerate(self._targets):
            classes, own = len(target.classes), range(bounds[fold], bounds[fold + 1])
            logits[target.classes[0], own.start : own.stop] = 0
            if classes == 1 or not own:
                continue
            if classes not in fitters:
                fitters[classes] = Fitter(rows, classes, len(self._targets))
            fitter = fitters[classes]
            if start and not flat and classes == len(start.classes):
                weights = fitter.fit_without(start, target, own)
            else:
                weights = fitter.fit(target)
            _logits_of(rows.X, weights, target.classes, own.start, own.stop, logits)
        return logits.take(self._design.tested, axis=1).clip(NEVER, -NEVER)

    def _rows(self, mask: Masks) -> Rows:
        design = self._design
        columns = design.columns_of(mask).nonzero()[0]
        if len(columns) > self._fitted_rows:
            from fsbench.engines.linear import dual  # SciPy's LAPACK is slow to import.

            products = dual.inner_products(design, columns[1:])
            return self._laid_out(dual.narrowed(products, design.fitted))
        if not self._whole:
            return self._laid_out(design.values(columns[1:]))
        X = aligned((self._shape[0], len(columns), self._shape[1]), self._dtype)
        self._whole.X.take(columns, axis=1, out=X, mode="clip")
        return Rows(X, self._folds, self._whole.spread[columns])

    def _laid_out(self, values: Floats) -> Rows:
        """From (column, row), without the ones."""
        values = np.concatenate([np.ones((1, values.shape[1])), values])
        spread = np.sqrt(np.square(values.compress(self._design.fitted, axis=1)).mean(axis=1))
        if self._dtype == np.float32:  # Only a held-out row can be so far out.
            values.clip(-1e20, 1e20, out=values)
        X = aligned((self._shape[0], len(values), self._shape[1]), self._dtype)
        X[:] = self._chunked(values, self._dtype).transpose(1, 0, 2)
        return Rows(X, self._folds, spread)

    def _chunked(self, values: Reals, dtype: type, filler: int = 0) -> Reals:
        out = np.full((*values.shape[:-1], self._shape[0] * self._shape[1]), filler, dtype)
        out[..., : values.shape[-1]] = values
        return out.reshape(*values.shape[:-1], *self._shape)

    def _targets_of(self, options: Options) -> tuple[list[Target], Target | None]:
        """Each fold's, and that of all rows if there are folds to start from it."""
        problem, labels = self.problem, {}
        y = problem.data.y[self._design.order]
        weights = problem.class_weights(options.class_weight)
        whole = np.bincount(y, minlength=self._classes)

        def target(fold: int, counts: Ints, weight: Floats) -> Target:
            classes = np.flatnonzero(counts * weight)
            if not len(classes):
                raise FsbenchError(
                    "class_weight gives no weight to any class of the training rows."
                )
            if (key := classes.tobytes()) not in labels:
                position = np.full(self._classes, -1)
                position[classes] = np.arange(len(classes))
                labels[key] = self._chunked(position[y], np.float32, -1)
            # Two rows of weights that mirror each other cost half as much as their difference.
            penalty = (0.5 if len(classes) == 2 < np.count_nonzero(counts) else 1) / options.C
            mean = weight[classes] @ counts[classes] / counts.sum()
            weight = weight[classes] / mean
            return Target(
                fold,
                classes,
                labels[key],
                np.float32(weight),
                weight * counts[classes],
                penalty / mean,
            )

        bounds = self._design.bounds
        targets = [
            target(k, whole - np.bincount(y[bounds[k] : bounds[k + 1]], None, len(whole)), weight)
            for k, weight in enumerate(weights)
        ]
        return targets, target(ALL_ROWS, whole, weights.mean(axis=0)) if len(targets) > 2 else None


def _best(logits: Floats) -> Ints:
    return np.asarray((logits - TIE * np.arange(len(logits))[:, None]).argmax(axis=0))


@kernel
def _logits_of(X: Reals, weights: Reals, classes: Ints, start: int, stop: int, out: Floats) -> None:
    _, columns, length = X.shape
    for chunk in range(start // length, (stop - 1) // length + 1):
        low, high = max(start, chunk * length), min(stop, (chunk + 1) * length)
        for c in range(1, len(classes)):
            logits = out[classes[c], low:high]
            for row in range(len(logits)):
                logits[row] = 0
            for j in range(columns):
                x, weight = X[chunk, j, low - chunk * length :], weights[(c - 1) * columns + j]
                for row in range(len(logits)):
                    logits[row] += weight * x[row]
