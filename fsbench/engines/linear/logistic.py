"""Logistic regression, with scikit-learn's L2 penalty.

The model of all rows is fitted first. Each fold starts from it, and from its Hessian less the
share of the fold's own rows, so that a few passes over the data reach the fold's own optimum.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import ClassWeight, Decision, Engine, Problem
from fsbench.engines.linear.algebra import SPAN, Reals
from fsbench.engines.linear.descent import BY_SUBTRACTION, COLD, MEMORY, WARM, Descent
from fsbench.engines.linear.design import Design
from fsbench.engines.linear.fitting import Fitter
from fsbench.engines.linear.loss import NEVER, Loss
from fsbench.errors import FsbenchError
from fsbench.jit.lanes import aligned
from fsbench.metrics import Task
from fsbench.parameters import Parameters

CHUNK = 704
KEPT_CELLS = 1 << 25
"""A larger design matrix is not laid out as a whole, but for each subset."""
FITTER_CELLS = 1 << 22
"""How much working memory is kept for subsets of other sizes."""
SINGLE_PRECISION = 3e5
"""float32 serves scaled data up to this product of C and the rows' total weight."""
FLAT = 1e9
"""Past this condition number, a fold's model could keep a trace of the rows it started from."""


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
        rows, y = len(design.order), problem.data.y[design.order]
        chunks = -(-rows // CHUNK)
        self._shape = chunks, SPAN * -(-rows // (chunks * SPAN))
        self._fitted_rows = design.fitted.sum()
        codes, weight, self._totals, penalty = _models(problem, options)
        self._beginnings = _beginnings(codes, weight, penalty, design.bounds)
        self._stiffness = (self._totals.sum(axis=1) / penalty).max()
        single = problem.scale != "none" and self._stiffness <= SINGLE_PRECISION
        self._dtype = np.float32 if single else np.float64
        classes, labels = codes.shape[1], len(problem.data.classes)
        loss = Loss(
            rows,
            *self._shape,
            classes,
            self._chunked(y, np.float32, filler=-1),
            self._chunked(problem.fold[design.order], np.float32),
            np.append(design.bounds, rows),
            codes.astype(np.float32),
            weight.astype(np.float32),
            penalty,
            coupling=1 / classes if classes > 2 else 0.0,
            X=np.empty(0, self._dtype),
            Z=aligned((classes, self._shape[1]), self._dtype),
            chances=aligned((chunks * (classes + 1) * self._shape[1],), np.float32),
        )
        # Where a fold trains on one class alone, these stay as they are.
        predicted, logits = codes[self.fold, 0], np.full((len(self.fold), labels), NEVER)
        logits[np.arange(len(predicted)), predicted] = 0
        self._state = Descent(
            loss,
            all_rows=problem.n_folds,
            noise=1e-10 if single else 1e-13,
            spread=np.empty(0),
            curvatures=np.empty(MEMORY),
            shares=np.empty(MEMORY),
            position=problem.tested.searchsorted(design.order),
            labels=labels,
            logits=logits,
            predicted=predicted,
        )
        self._fitters: dict[int, Fitter] = {}
        self._whole = None
        if design.width * rows <= KEPT_CELLS:
            self._whole = self._laid_out(design.values(np.arange(1, design.width)))

    def predict(self, mask: Masks) -> Ints:
        if beginnings := self._beginnings:
            columns = self._load(mask)
            if self._stiffness * self._state.spread[:columns].max() ** 2 > FLAT:
                beginnings = dict.fromkeys(beginnings, COLD)
            self._fitter(columns).fit(beginnings)
        return self._state.predicted.copy()

    def decide(self, mask: Masks) -> Decision:
        """The scores are each class's log-odds against the rest."""
        predicted, logits = self.predict(mask), self._state.logits.clip(NEVER, -NEVER)
        if logits.shape[1] == 2:
            return Decision(predicted, logits[:, 1:] - logits[:, :1])
        rows, best = np.arange(len(logits)), logits.argmax(axis=1)
        top, logits[rows, best] = logits[rows, best], -np.inf
        second = logits.max(axis=1)
        powers = np.exp(logits - second[:, None])
        rest = powers.sum(axis=1)
        others = np.exp(second - top)[:, None] * (rest[:, None] - powers)
        scores = logits - top[:, None] - np.log1p(others)
        scores[rows, best] = top - second - np.log(rest)
        return Decision(predicted, scores)

    def _load(self, mask: Masks) -> int:
        """Put a subset's columns where the kernels read them, and return how many there are."""
        design = self._design
        columns = design.columns_of(mask).nonzero()[0]
        if len(columns) > self._fitted_rows:
            from fsbench.engines.linear import dual  # SciPy's LAPACK is slow to import.

            products = dual.inner_products(design, columns[1:])
            X, spread = self._laid_out(dual.narrowed(products, design.fitted))
        else:
            X, spread = self._whole or self._laid_out(design.values(columns[1:]))
        if not (self._whole and X is self._whole[0]):
            columns = np.arange(len(spread))
        count, (chunks, length) = len(columns), self._shape
        if count > len(self._state.spread):
            loss = replace(self._state.loss, X=aligned((2 * count * chunks * length,), self._dtype))
            self._state = replace(self._state, loss=loss, spread=np.empty(2 * count))
            self._fitters.clear()
        room = self._state.loss.X[: chunks * count * length].reshape(chunks, count, length)
        X.take(columns, axis=1, out=room, mode="clip")
        self._state.spread[:count] = spread[columns]
        return count

    def _fitter(self, columns: int) -> Fitter:
        if columns not in self._fitters:
            if sum(each.cells for each in self._fitters.values()) > FITTER_CELLS:
                self._fitters.clear()
            self._fitters[columns] = Fitter(self._state, columns, self._totals)
        return self._fitters[columns]

    def _laid_out(self, values: Floats) -> tuple[Reals, Floats]:
        """From (column, row) to (chunk, column, row) with the ones, and each column's spread."""
        values = np.concatenate([np.ones((1, values.shape[1])), values])
        known = values.compress(self._design.fitted, axis=1)
        spread = np.sqrt(np.square(known, out=known).mean(axis=1))
        farthest = 1e15 * spread[:, None]  # Keeps the logit of any held-out row within float32.
        values.clip(-farthest, farthest, out=values)
        return np.ascontiguousarray(self._chunked(values, self._dtype).swapaxes(0, 1)), spread

    def _chunked(self, values: NDArray[Any], dtype: type, filler: int = 0) -> NDArray[Any]:
        out: NDArray[Any] = np.full((*values.shape[:-1], np.prod(self._shape)), filler, dtype)
        out[..., : values.shape[-1]] = values
        return out.reshape(*values.shape[:-1], *self._shape)


def _models(problem: Problem, options: Logistic.Options) -> tuple[Ints, Floats, Floats, Floats]:
    """For each fold and then for all rows: the classes in order, the weight of a row of each, that
    of all its rows, and the penalty. The first class is one that the model has rows of."""
    y, labels = problem.data.y, len(problem.data.classes)
    own = np.zeros((problem.n_folds, labels))
    np.add.at(own, (problem.fold[problem.tested], y[problem.tested]), 1)
    counts, weight = np.bincount(y, None, labels) - own, problem.class_weights(options.class_weight)
    if not (counts * weight).any(axis=1).all():
        raise FsbenchError("class_weight gives no weight to any class of the training rows.")
    last = counts[0] if problem.n_folds == 1 else np.bincount(y, None, labels)
    counts, weight = np.vstack([counts, last]), np.vstack([weight, weight.mean(axis=0)])
    weight[counts == 0] = 0
    order = np.argsort(-counts[-1] * weight[-1], kind="stable")[: np.count_nonzero(weight[-1])]
    codes = order[np.argsort(weight[:, order] == 0, axis=1, kind="stable")]
    codes[weight[:, order[0]] > 0] = order
    # Of two classes, scikit-learn penalises one row of weights and not two halves of it.
    seen = np.count_nonzero(counts, axis=1)
    penalty = np.where(seen == 2, 2.0, 1.0) / (2 if len(order) == 2 else 1) / options.C
    counts, weight = (np.take_along_axis(each, codes, axis=1) for each in (counts, weight))
    unit = weight.max()  # Keeps any weights within the range of float32.
    return codes, weight / unit, counts * weight / unit, penalty / unit


def _beginnings(codes: Ints, weight: Floats, penalty: Floats, bounds: Ints) -> dict[int, int]:
    """Where the descent begins, for each fold that has rows to predict and classes to tell apart."""
    begin = np.where(
        (weight == weight[-1]).all(axis=1) & (penalty == penalty[-1]), BY_SUBTRACTION, WARM
    )
    begin[(codes[:, 0] != codes[-1, 0]) | (len(bounds) <= 3)] = COLD
    needed = (np.diff(bounds) > 0) & (np.count_nonzero(weight[:-1], axis=1) > 1)
    return {fold: int(begin[fold]) for fold in np.flatnonzero(needed).tolist()}
