"""Cross-validation of an RBF C-SVC, one against one.

All folds and class pairs share one kernel matrix. Each pair is solved once on all rows, and each
fold starts from that solution. Nothing carries over from one subset to the next.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from fsbench.arrays import Floats, Ints, Masks, Singles
from fsbench.data.dataset import Dataset
from fsbench.engines.engine import Engine, Problem
from fsbench.engines.svm.rbf import Gram, empty_gram, fetch, row_cache, split_points
from fsbench.engines.svm.smo import Dual, assign, bar, empty_dual, for_pair, release, solve
from fsbench.jit import kernel, routine
from fsbench.jit.lanes import WIDTH, blocks, fill, load, single, store, total
from fsbench.metrics import Task
from fsbench.parameters import Parameters


class Layout(NamedTuple):
    """The rows, sorted by class and padded."""

    points: Singles
    kinds: Ints
    starts: Ints  # Each class's first row, and the end of the padding.
    counts: Ints
    members: Ints  # The tested rows, by fold and then by class.
    bounds: Ints  # (fold, class + 1): where each group starts in `members`.


class SupportVectorMachine(Engine):
    title = "support vector machine"
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.svm.SVC",
        "regression": "sklearn.svm.SVR",
    }
    max_rows = 50_000

    class Options(Parameters):
        C: float = Field(1.0, gt=0)
        gamma: float | None = Field(None, gt=0)
        tol: float = Field(1e-3, ge=1e-5)
        kernel: Literal["rbf"] = Field("rbf", exclude=True)

    @classmethod
    def model_cells(cls, data: Dataset, folds: int) -> int:
        return folds * len(data.classes) * data.n_rows

    @classmethod
    def counterpart_options(cls, size: int) -> dict[str, Any]:
        return {"gamma": 1 / size}  # "auto" would count the one-hot columns, not the features.

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        self._C, self._gamma, self._tolerance = options.C, options.gamma, options.tol
        y, classes = problem.data.y, len(problem.data.classes)
        counts = np.bincount(y, minlength=classes)
        starts = np.concatenate([[0], WIDTH * blocks(counts).cumsum()])
        place = np.empty(len(y), np.int64)
        padding_before = starts[:-1] - (counts.cumsum() - counts)
        place[np.argsort(y, kind="stable")] = np.arange(len(y)) + padding_before.repeat(counts)
        values = np.zeros((problem.data.n_features, starts[-1]))
        values[:, place] = problem.centred().T
        points, kinds = split_points(values, problem.one_hot, self._gamma or 1)

        self._tested = place[problem.tested]
        group = (problem.fold * classes + y)[problem.tested]
        order = np.argsort(group, kind="stable")
        edges = classes * np.arange(problem.n_folds)[:, None] + np.arange(classes + 1)
        bounds = np.searchsorted(group[order], edges)
        self._layout = Layout(points, kinds, starts, counts, self._tested[order], bounds)

    def predict(self, mask: Masks) -> Ints:
        layout, features = self._layout, np.flatnonzero(mask)
        gamma = float(self._gamma or 1 / len(features))
        cache = row_cache(layout.points.shape[2])
        predicted = _cross_validate(layout, features, gamma, self._C, self._tolerance, cache)
        return predicted[self._tested]


@kernel
def _cross_validate(
    layout: Layout, features: Ints, gamma: float, C: float, tolerance: float, cache: Singles
) -> Ints:
    gram = empty_gram(layout.points, layout.kinds, layout.starts, features, gamma, cache)
    classes, folds, length = len(layout.counts), len(layout.bounds), layout.starts[-1]
    weights = np.empty((folds, classes, length), np.float32)  # (fold, opponent, row)
    bias = np.empty((folds, classes, classes))
    wins = np.zeros(length, np.int64)
    whole, part = empty_dual(length, C), empty_dual(length, C)
    for a in range(classes):
        for b in range(a + 1, classes):
            whole, part = for_pair(whole, gram, a, b), for_pair(part, gram, a, b)
            _start(whole, gram, layout)
            # A lone fold is a held-out test, from whose rows not even the start may learn.
            if folds > 1 and layout.counts[a] and layout.counts[b]:
                solve(whole, gram, tolerance)
            for fold in range(folds):
                bias[fold, a, b] = _solve_fold(whole, part, gram, layout, fold, tolerance)
                _keep(part, layout, fold, bias[fold, a, b], weights[fold], wins)

    predicted = np.empty(length, np.int64)
    for fold in range(folds):
        for c in range(classes):
            for row in layout.members[layout.bounds[fold, c] : layout.bounds[fold, c + 1]]:
                if wins[row] == classes - 1:  # No other class can match that.
                    predicted[row] = c
                elif classes == 2:
                    predicted[row] = 1 - c
                else:
                    predicted[row] = _vote(gram, row, weights[fold], bias[fold])
    return predicted


@routine
def _start(dual: Dual, gram: Gram, layout: Layout) -> None:
    """alpha = 0."""
    for c, y in ((dual.a, 1), (dual.b, -1)):
        for row in range(layout.starts[c], layout.starts[c + 1]):
            dual.gradient[row] = y
            assign(dual, gram, row, 0.0)
            if row >= layout.starts[c] + layout.counts[c]:
                bar(dual, row)


@routine
def _solve_fold(
    whole: Dual, part: Dual, gram: Gram, layout: Layout, fold: int, tolerance: float
) -> float:
    """Turn the solution on all rows into the one without `fold`, and return its bias."""
    for k in range(len(whole.blocks)):
        at = whole.blocks[k]
        store(part.alpha, at, load(whole.alpha, at))
        store(part.gradient, at, load(whole.gradient, at))
        store(part.no_rise, at, load(whole.no_rise, at))
        store(part.no_fall, at, load(whole.no_fall, at))
    bounds = layout.bounds[fold]
    for c, forfeit in ((whole.a, -np.inf), (whole.b, np.inf)):
        if bounds[c + 1] - bounds[c] == layout.counts[c]:  # No row of c is left to train on.
            return forfeit
        for k in range(bounds[c], bounds[c + 1]):
            bar(part, layout.members[k])
    for c in (whole.a, whole.b):
        for k in range(bounds[c], bounds[c + 1]):
            if part.alpha[layout.members[k]]:
                release(part, gram, layout.members[k])
    return solve(part, gram, tolerance)


@routine
def _keep(dual: Dual, layout: Layout, fold: int, bias: float, weights: Singles, wins: Ints) -> None:
    """Store a fold's multipliers, and count the duels that its rows win for their own class."""
    for c, opponent, y in ((dual.a, dual.b, 1), (dual.b, dual.a, -1)):
        for at in range(layout.starts[c], layout.starts[c + 1], WIDTH):
            store(weights, (opponent, at), single(load(dual.alpha, at)))
        for k in range(layout.bounds[fold, c], layout.bounds[fold, c + 1]):
            row = layout.members[k]
            wins[row] += (y - dual.gradient[row] + bias > 0) == (y > 0)


@kernel
def _vote(gram: Gram, row: int, weights: Singles, bias: Floats) -> int:
    """The class that wins most duels; the first on a tie."""
    votes = np.zeros(len(bias), np.int64)
    for a in range(len(bias)):
        for b in range(a + 1, len(bias)):
            slot = fetch(gram, row, a, b, -1)
            decision = fill(np.float32(0))
            for c, opponent in ((a, b), (b, a)):
                for at in range(gram.starts[c], gram.starts[c + 1], WIDTH):
                    decision += load(gram.rows, (slot, at)) * load(weights, (opponent, at))
            votes[a if total(decision) + bias[a, b] > 0 else b] += 1
    return int(votes.argmax())
