"""Logistic regression, with scikit-learn's L2 penalty.

The model of all rows is fitted first. Each fold starts from it, and from its Hessian less the
share of the fold's own rows, so that a few passes over the data reach the fold's own optimum.
"""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from fsbench.arrays import Floats, Ints, Masks, Reals
from fsbench.engines.engine import ClassWeight, Decision, Engine, Problem
from fsbench.engines.linear.algebra import SPAN
from fsbench.engines.linear.descent import BY_SUBTRACTION, COLD, MEMORY, WARM, Descent
from fsbench.engines.linear.design import DesignMatrix, Sources
from fsbench.engines.linear.fitting import Fitter
from fsbench.engines.linear.loss import NEVER, Loss, lay_out
from fsbench.errors import FsbenchError
from fsbench.jit.lanes import aligned
from fsbench.metrics import Task
from fsbench.parameters import Parameters
lazy from fsbench.engines.linear import dual

CHUNK = 704
"""The most rows in a chunk. With a power of two, the columns would collide in the cache."""
TOGETHER = 10
"""Folds share a pass over the data, up to about so many rows of weights."""
KEPT_CELLS = 1 << 25
"""A larger design matrix is not laid out as a whole, but for each subset."""
FITTER_CELLS = 1 << 22
"""How much working memory is kept for subsets of other sizes."""
SINGLE_PRECISION = 3e5
"""float32 serves scaled data up to this product of C and the rows' total weight."""
FLAT = 1e9
"""Past this condition number, a fold's model could keep a trace of the rows it started from."""
OUTWEIGHED = 0.1
"""So could that of a fold which trains on less than this share of all the weight."""


class Models(NamedTuple):
    """What each fold's model, and last that of all rows, is fitted to. Most are (model, class)."""

    codes: Ints  # The classes, starting with one that the model has rows of.
    weight: Floats  # What a row's relative weight is multiplied by, or 0 if there is none.
    totals: Floats  # That of all the class's rows.
    penalty: Floats  # (model)


class Logistic(Engine):
    title = "logistic regression"
    has_probabilities = is_linear = True
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.linear_model.LogisticRegression"
    }

    class Options(Parameters):
        C: PositiveFloat = 1.0
        class_weight: ClassWeight = None

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 3e-4 + 1.5e-8 * rows * columns * (classes - 1) * (1 + min(rows, columns) / 60)

    @classmethod
    def counterpart_parameters(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(C := given.get("C"), int | float) or C <= 0:
            return given
        if "alpha" in given:
            raise FsbenchError("logistic takes C or alpha, which is 1 / C, but not both.")
        return {key: it for key, it in given.items() if key != "C"} | {"alpha": 1 / C}

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        design = self._design = DesignMatrix(problem)
        rows, y = len(design.order), problem.data.y[design.order]
        chunks = -(-rows // CHUNK)
        self._shape = chunks, SPAN * -(-rows // (chunks * SPAN))
        row_weight, heaviest = problem.relative_weights()
        models = _models(problem, options, heaviest)
        codes, weight, self._totals, penalty = models
        self._beginnings = _beginnings(models, design.bounds)
        self._stiffness = (self._totals.sum(axis=1) / penalty).max()
        single = problem.scale != "none" and self._stiffness <= SINGLE_PRECISION
        self._dtype = np.float32 if single else np.float64
        classes, labels = codes.shape[1], len(problem.data.classes)
        slots = min(problem.n_folds, -(-TOGETHER // max(1, classes - 1)))
        loss = Loss(
            rows,
            *self._shape,
            classes,
            self._chunked(y, np.float32, filler=-1),
            self._chunked(problem.fold[design.order], np.float32),
            self._chunked(row_weight[design.order], np.float32),
            np.append(design.bounds, rows),
            codes.astype(np.float32),
            weight.astype(np.float32),
            penalty,
            coupling=1 / classes if classes > 2 else 0.0,
            X=np.empty(0, self._dtype),
            Z=aligned((slots * classes, self._shape[1]), self._dtype),
            starts=np.empty(slots * classes, np.int64),
            chances=aligned((slots, chunks * (classes + 1) * self._shape[1]), np.float32),
            model=np.empty(slots, np.int64),
            value=np.empty(slots),
        )
        # Where a fold trains on one class alone, these stay as they are.
        predicted, logits = codes[self.fold, 0], np.full((len(self.fold), labels), NEVER)
        logits[np.arange(len(predicted)), predicted] = 0
        self._state = Descent(
            loss,
            all_rows=problem.n_folds,
            noise=1e-10 if single else 1e-13,
            spread=np.empty(0),
            going=np.empty(slots, np.int64),
            curvatures=np.empty(slots * MEMORY),
            shares=np.empty(MEMORY),
            position=problem.tested.searchsorted(design.order),
            labels=labels,
            logits=logits,
            predicted=predicted,
        )
        self._widest = design.narrow * min(6, 1 + rows // (120 * max(1, classes - 1)))
        """Beyond so many columns, it pays to narrow them, although that is cubic in the rows."""
        self._fitters: dict[int, Fitter] = {}
        self._whole = None
        if design.width * rows <= KEPT_CELLS:
            self._whole = self._laid_out(design.sources(np.arange(1, design.width)))

    def predict(self, mask: Masks) -> Ints:
        if beginnings := self._beginnings:
            columns = self._load(mask)
            if self._stiffness * self._state.spread[:columns].max() ** 2 > FLAT:
                beginnings = dict.fromkeys(beginnings, COLD)
            self._fitter(columns).fit(beginnings)
        return self._state.predicted.copy()

    def decide(self, mask: Masks) -> Decision:
        """The scores are each class's log-odds against the rest."""
        predicted = self.predict(mask)
        # As (class, row), since NumPy is slow to reduce a short last axis.
        logits = np.ascontiguousarray(self._state.logits.T).clip(NEVER, -NEVER)
        if len(logits) == 2:
            return Decision(predicted, (logits[1] - logits[0])[:, None])
        best = predicted, np.arange(len(predicted))
        logits -= logits[best]
        logits[best] = -np.inf
        second = logits.max(axis=0)
        powers = np.exp(logits - second)
        rest = powers.sum(axis=0)
        scores = logits - np.log(1 + np.exp(second) * (rest - powers))
        scores[best] = -second - np.log(rest)
        return Decision(predicted, np.ascontiguousarray(scores.T))

    def _load(self, mask: Masks) -> int:
        """Put a subset's columns where the kernels read them, and return how many there are."""
        columns = self._design.columns_of(mask).nonzero()[0]
        if self._whole and len(columns) <= self._widest:
            X, spread = self._whole
        else:
            X, spread = self._laid_out(self._sources(columns[1:]))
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

    def _sources(self, columns: Ints) -> Sources:
        if len(columns) < self._widest:
            return self._design.sources(columns)
        products = dual.inner_products(self._design, columns)
        return Sources.of(dual.narrowed(products, self._design.fitted))

    def _fitter(self, columns: int) -> Fitter:
        if columns not in self._fitters:
            if sum(each.cells for each in self._fitters.values()) > FITTER_CELLS:
                self._fitters.clear()
            self._fitters[columns] = Fitter(self._state, columns, self._totals)
        return self._fitters[columns]

    def _laid_out(self, sources: Sources) -> tuple[Reals, Floats]:
        """As (chunk, column, row) with the ones first, and each column's spread."""
        (chunks, length), count, fitted = self._shape, 1 + len(sources.feature), self._design.fitted
        X, spread = np.empty((chunks, count, length), self._dtype), np.ones(count)
        X[:, 0] = self._chunked(np.ones(len(fitted)), self._dtype)
        centred = self._dtype == np.float32  # The descent is quicker about the mean, if scaled.
        counted = self._chunked(fitted, np.float64).ravel()
        lay_out(*sources, counted, centred, np.zeros_like(counted), X, spread)
        return X, spread

    def _chunked(self, values: NDArray[Any], dtype: type, filler: int = 0) -> NDArray[Any]:
        out: NDArray[Any] = np.full((*values.shape[:-1], np.prod(self._shape)), filler, dtype)
        out[..., : values.shape[-1]] = values
        return out.reshape(*values.shape[:-1], *self._shape)


def _models(problem: Problem, options: Logistic.Options, heaviest: float) -> Models:
    data, counts = problem.data, problem.class_totals
    weight: NDArray[Any] = problem.class_weights(options.class_weight)
    everyone = np.bincount(data.y, data.row_weights * problem.learnt, len(data.classes))
    usual = weight[0] if (weight == weight[0]).all() else weight.mean(axis=0)
    counts, weight = np.vstack([counts, everyone]), np.vstack([weight, usual])
    weight[counts == 0] = 0
    # The largest class comes first, as few folds lack it. Those that do have an order of their own.
    order = np.argsort(-counts[-1], kind="stable")
    order = order[weight[-1, order] > 0]
    codes = order[np.argsort(weight[:, order] == 0, axis=1, kind="stable")]
    codes[weight[:, order[0]] > 0] = order
    # Given two classes, scikit-learn penalises one row of weights, which costs twice as much as
    # two rows of half the size. So does the loss, if it has two classes.
    penalty = np.where(np.count_nonzero(counts, axis=1) == 2, 2.0, 1.0) / options.C
    penalty /= 2 if len(order) == 2 else 1
    counts, weight = (np.take_along_axis(each, codes, axis=1) for each in (counts, weight))
    unit = weight.max() * heaviest  # Keeps any weights within the range of float32.
    return Models(codes, weight / weight.max(), counts * weight / unit, penalty / unit)


def _beginnings(models: Models, bounds: Ints) -> dict[int, int]:
    """Where the descent begins, for each fold with rows to predict and classes to tell apart."""
    codes, weight, totals, penalty = models
    same_loss = (weight == weight[-1]).all(axis=1) & (penalty == penalty[-1])
    begin, folds = np.where(same_loss, BY_SUBTRACTION, WARM), len(bounds) - 1
    # A held-out fold has to be COLD. Two folds are quicker so.
    begin[(codes[:, 0] != codes[-1, 0]) | (folds <= 2)] = COLD
    begin[totals.sum(axis=1) < OUTWEIGHED * totals[-1].sum()] = COLD
    needed = (np.diff(bounds) > 0) & (np.count_nonzero(weight[:-1], axis=1) > 1)
    return {fold: int(begin[fold]) for fold in np.flatnonzero(needed).tolist()}
