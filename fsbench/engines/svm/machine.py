"""Cross-validation of an RBF C-SVC, one against one.

All folds and class pairs share one kernel matrix. Each pair is solved once on all rows, and each
fold starts from that solution. Nothing carries over from one subset to the next.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from fsbench.arrays import Floats, Ints, Masks, Singles
from fsbench.data.dataset import Dataset
from fsbench.engines.engine import ClassWeight, Decision, Engine, Problem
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
        class_weight: ClassWeight = None
        kernel: Literal["rbf"] = Field("rbf", exclude=True)

    @classmethod
    def model_cells(cls, data: Dataset, folds: int) -> int:
        return folds * len(data.classes) * data.n_rows

    @classmethod
    def counterpart_options(cls, size: int) -> dict[str, Any]:
        return {"gamma": 1 / size}  # "auto" would count the one-hot columns, not the features.

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        self._gamma, self._tolerance = options.gamma, options.tol
        self._C = options.C * problem.class_weights(options.class_weight)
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
        return self._decide(mask, scored=False).predicted

    def decide(self, mask: Masks) -> Decision:
        return self._decide(mask, scored=True)

    def _decide(self, mask: Masks, scored: bool) -> Decision:
        layout, features = self._layout, np.flatnonzero(mask)
        gamma = float(self._gamma or 1 / len(features))
        cache = row_cache(layout.points.shape[2])
        classes = len(layout.counts)
        scores = np.empty((layout.starts[-1] * scored, classes))
        predicted = _cross_validate(
            layout, features, gamma, self._C, self._tolerance, cache, scores
        )
        scores = scores[self._tested, int(classes == 2) :] if scored else scores
        return Decision(predicted[self._tested], scores)


@kernel
def _cross_validate(
    layout: Layout,
    features: Ints,
    gamma: float,
    C: Floats,
    tolerance: float,
    cache: Singles,
    scores: Floats,
) -> Ints:
    gram = empty_gram(layout.points, layout.kinds, layout.starts, features, gamma, cache)
    classes, folds, length = len(layout.counts), len(layout.bounds), layout.starts[-1]
    weights = np.empty((folds, classes, length), np.float32)  # (fold, opponent, row)
    bias = np.empty((folds, classes, classes))
    wins = np.zeros(length, np.int64)
    whole, part = empty_dual(length), empty_dual(length)
    spare = np.empty(classes)
    warm = folds > 1 and (C[0] == C).all()
    for a in range(classes):
        for b in range(a + 1, classes):
            whole = for_pair(whole, gram, a, b, C[0])
            _start(whole, gram, layout)
            # A lone fold is a held-out test, from whose rows not even the start may learn.
            if warm and layout.counts[a] * C[0, a] and layout.counts[b] * C[0, b]:
                solve(whole, gram, tolerance)
            for fold in range(folds):
                part = for_pair(part, gram, a, b, C[fold])
                bias[fold, a, b] = _solve_fold(whole, part, gram, layout, fold, tolerance)
                _keep(part, layout, fold, bias[fold, a, b], weights[fold], wins)

    predicted = np.empty(length, np.int64)
    for fold in range(folds):
        for c in range(classes):
            for row in layout.members[layout.bounds[fold, c] : layout.bounds[fold, c + 1]]:
                if len(scores):
                    predicted[row] = _vote(gram, row, weights[fold], bias[fold], scores[row])
                elif wins[row] == classes - 1:  # No other class can match that.
                    predicted[row] = c
                elif classes == 2:
                    predicted[row] = 1 - c
                else:
                    predicted[row] = _vote(gram, row, weights[fold], bias[fold], spare)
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
        # No row of c is left to train on, or none counts.
        if bounds[c + 1] - bounds[c] == layout.counts[c] or not part.C[int(c == whole.b)]:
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
def _vote(gram: Gram, row: int, weights: Singles, bias: Floats, scores: Floats) -> int:
    """The class that wins most duels; the first on a tie. Scores are votes, parted by margins."""
    votes, margins = np.zeros(len(bias), np.int64), np.zeros(len(bias))
    for a in range(len(bias)):
        for b in range(a + 1, len(bias)):
            slot = fetch(gram, row, a, b, -1)
            decision = fill(np.float32(0))
            for c, opponent in ((a, b), (b, a)):
                for at in range(gram.starts[c], gram.starts[c + 1], WIDTH):
                    decision += load(gram.rows, (slot, at)) * load(weights, (opponent, at))
            margin = total(decision) + bias[a, b]
            votes[a if margin > 0 else b] += 1
            if np.isfinite(margin):
                margins[a] += margin
                margins[b] -= margin
    for c in range(len(bias)):
        scores[c] = votes[c] + margins[c] / (3 * (abs(margins[c]) + 1))
    if len(bias) == 2:
        scores[1] = margins[1]
    return int(votes.argmax())
