"""Naive Bayes as table look-up.

Every row's log-likelihoods are tabulated once, per feature, under the model of the row's own
fold. The table holds margins: the row's class less each rival class. A row is then predicted
correctly by a subset if no rival's sum of margins is negative. The table is fixed-point, so
those sums are exact, in any order.
"""

from typing import NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints, Masks
from fsbench.data.dataset import Dataset
from fsbench.data.preprocessing import scaled
from fsbench.engines.bayes.walk import best_in_table
from fsbench.engines.engine import Engine, Problem
from fsbench.jit import inlined, kernel
from fsbench.jit.lanes import WIDTH, aligned, blocks, fill, load, minimum, total, where
from fsbench.parameters import Parameters

TABLE_BYTES = 1 << 30
"""A larger table is not kept, but made again in pieces for each batch of subsets."""
PIECE_BYTES = 1 << 22
TILE_BYTES = 1 << 19
"""How much of the table a whole batch works on before moving on; it fits the L2 cache."""
VARIANCE_FLOOR = 1e-9
"""Added to every variance, in units of the feature's own variance."""
UNIT = 2.0**24
TIE_BREAK = 16
"""Each later class starts this many units behind: more than rounding adds up to."""


class Models(NamedTuple):
    """The data, and a model for each fold."""

    X: Floats  # (row, feature)
    y: Ints
    fold: Ints
    first_value: Ints  # (feature + 1); a numeric feature has no values.
    log_prior: Floats  # (fold, class)
    log_chance: Floats  # (fold, nominal value, class)
    mean: Floats  # (fold, feature, class)
    precision: Floats  # 1 / (2 variance)
    log_peak: Floats  # The log-density at the mean.


def table_bytes(data: Dataset, rows: int) -> int:
    return 8 * rows * (data.n_features + 1) * (len(data.classes) - 1)


class NaiveBayes(Engine):
    title = "naive Bayes"
    cheap = portable = True

    @classmethod
    def model_cells(cls, data: Dataset, folds: int) -> int:
        return folds * len(data.classes) * (data.n_features + int(data.n_categories.sum()))

    @classmethod
    def enumerable(cls, data: Dataset) -> int:
        return 2**26 if table_bytes(data, data.n_rows) <= TABLE_BYTES else 2**16

    def __init__(self, problem: Problem, options: Parameters) -> None:
        super().__init__(problem, options)
        data, folds = problem.data, problem.n_folds
        gaps = np.isnan(data.X) | np.isnan(data.X[problem.fitted]).all(axis=0)
        X = scaled(data, "zscore", problem.fitted)
        X[gaps] = np.nan
        first_value = np.concatenate([[0], data.n_categories.cumsum()])
        classes = len(data.classes)
        self._models = Models(
            X,
            np.array(data.y, np.int64),
            problem.fold,
            first_value,
            np.zeros((folds, classes)),
            np.zeros((folds, first_value[-1], classes)),
            *np.zeros((3, folds, data.n_features, classes)),
        )
        for fold in range(folds):
            _fit(self._models, fold)
        fits = table_bytes(data, len(problem.tested)) <= TABLE_BYTES
        self.table = self._margins(problem.tested, np.arange(data.n_features)) if fits else None
        """(block of rows, rival, feature, row in block), with the prior as the last feature."""

    def predict(self, mask: Masks) -> Ints:
        return _predict(self._models, self.problem.tested, np.flatnonzero(mask))

    def hits(self, masks: Masks, weights: Ints) -> Ints:
        if self.table is not None:
            return _count_hits(self.table, masks, weights)
        used = np.flatnonzero(masks.any(axis=0))
        masks = np.ascontiguousarray(masks[:, used])
        step = WIDTH * max(1, PIECE_BYTES // table_bytes(self.problem.data, WIDTH))
        hits = np.zeros(len(masks), np.int64)
        for start in range(0, len(weights), step):
            piece = self._margins(self.problem.tested[start : start + step], used)
            hits += _count_hits(piece, masks, weights[start : start + step])
        return hits

    def most_hits(self, weights: Ints, max_size: int) -> Masks | None:
        return None if self.table is None else best_in_table(self.table, weights, max_size)

    def _margins(self, rows: Ints, features: Ints) -> Ints:
        rivals = len(self.problem.data.classes) - 1
        table = aligned((blocks(len(rows)), rivals, len(features) + 1, WIDTH), np.int64)
        _tabulate(self._models, rows, features, table)
        return table


@kernel
def _fit(models: Models, fold: int) -> None:
    """Fit the model that predicts `fold`. Gaps are skipped; counts get Laplace's correction."""
    X, y, first = models.X, models.y, models.first_value
    features, classes = X.shape[1], models.log_prior.shape[1]
    prior, chance = models.log_prior[fold], models.log_chance[fold]
    known, mean, squares = np.zeros((3, classes, features))
    for row in range(len(X)):
        if models.fold[row] != fold:
            c = y[row]
            prior[c] += 1
            for f in range(features):
                x = X[row, f]
                if not np.isnan(x):  # Welford's update: equal values give a variance of 0.
                    known[c, f] += 1
                    step = x - mean[c, f]
                    mean[c, f] += step / known[c, f]
                    squares[c, f] += step * (x - mean[c, f])
                    if first[f] < first[f + 1]:
                        chance[first[f] + int(x), c] += 1
    for c in range(classes):
        prior[c] = np.log(prior[c] + 1) if prior[c] else -np.inf
        for f in range(features):
            for value in range(first[f], first[f + 1]):
                share = (chance[value, c] + 1) / (known[c, f] + first[f + 1] - first[f])
                chance[value, c] = np.log(share)
            # A class that never shows a feature takes its overall distribution, N(0, 1).
            variance = squares[c, f] / known[c, f] + VARIANCE_FLOOR if known[c, f] else 1.0
            models.mean[fold, f, c] = mean[c, f]
            models.precision[fold, f, c] = 0.5 / variance
            models.log_peak[fold, f, c] = -0.5 * np.log(variance)


@kernel
def _evidence(models: Models, row: int, features: Ints, out: Ints) -> None:
    """A row's fixed-point log-likelihoods as (feature, class), and then its log-priors."""
    fold, first, classes = models.fold[row], models.first_value, out.shape[1]
    floor = -(2.0**61) / len(first)  # No sum over features can overflow.
    logs = np.empty(classes)
    for i, f in enumerate(features):
        x, top = models.X[row, f], -np.inf
        for c in range(classes):
            if np.isnan(x):
                logs[c] = 0
            elif first[f] < first[f + 1]:
                logs[c] = models.log_chance[fold, first[f] + int(x), c]
            else:
                gap = x - models.mean[fold, f, c]
                logs[c] = models.log_peak[fold, f, c] - gap * gap * models.precision[fold, f, c]
            if models.log_prior[fold, c] > -np.inf:
                top = max(top, logs[c])
        for c in range(classes):
            out[i, c] = np.rint(min(0.0, max(floor, (logs[c] - top) * UNIT)))
    for c in range(classes):
        out[-1, c] = np.rint(max(-(2.0**62), models.log_prior[fold, c] * UNIT)) - TIE_BREAK * c


@kernel
def _predict(models: Models, rows: Ints, features: Ints) -> Ints:
    evidence = np.empty((len(features) + 1, models.log_prior.shape[1]), np.int64)
    predicted = np.empty(len(rows), np.int64)
    for i, row in enumerate(rows):
        _evidence(models, row, features, evidence)
        predicted[i] = evidence.sum(axis=0).argmax()
    return predicted


@kernel
def _tabulate(models: Models, rows: Ints, features: Ints, table: Ints) -> None:
    evidence = np.empty((len(features) + 1, models.log_prior.shape[1]), np.int64)
    for i, row in enumerate(rows):
        _evidence(models, row, features, evidence)
        own, block, lane = models.y[row], i // WIDTH, i % WIDTH
        for rival in range(table.shape[1]):
            other = rival + (rival >= own)
            for f in range(len(evidence)):
                table[block, rival, f, lane] = evidence[f, own] - evidence[f, other]
            table[block, rival, -1, lane] -= other < own  # The first class wins a tie.


@inlined
def block_weights(weights: Ints, block: int, spare: Ints) -> Ints:
    """The weights of a block of rows, with zeros for the padding that ends the last block."""
    start = block * WIDTH
    if start + WIDTH <= len(weights):
        return load(weights, start)  # type: ignore[no-any-return]
    for lane in range(WIDTH):
        spare[lane] = weights[start + lane] if start + lane < len(weights) else 0
    return load(spare, 0)  # type: ignore[no-any-return]


@kernel
def _count_hits(table: Ints, masks: Masks, weights: Ints) -> Ints:
    n_blocks, rivals, columns, _ = table.shape
    hits = np.zeros(len(masks), np.int64)
    chosen, spare = np.empty(columns, np.int64), np.empty(WIDTH, np.int64)
    tile = max(1, 8 // rivals, TILE_BYTES // (8 * WIDTH * rivals * columns))
    for first in range(0, n_blocks, tile):
        for m in range(len(masks)):
            size = 0
            for f in range(columns - 1):
                chosen[size] = f
                size += masks[m, f]
            found = fill(0)
            for block in range(first, min(first + tile, n_blocks)):
                worst = fill(0)
                for rival in range(rivals):
                    margin = load(table, (block, rival, columns - 1, 0))
                    for i in range(size):
                        margin += load(table, (block, rival, chosen[i], 0))
                    worst = minimum(worst, margin)
                found += where(worst >= 0, block_weights(weights, block, spare), 0)
            hits[m] += total(found)
    return hits
