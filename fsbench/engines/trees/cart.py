"""What a tree and a forest have in common: parameters, columns, folds and votes."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import ClassWeight, Decision, Engine, Problem
from fsbench.engines.trees.cuts import CHOSEN
from fsbench.engines.trees.node import CLASS, LANE, ONE, SORTED, Node
from fsbench.engines.trees.split import (
    FEATURE,
    FIRST,
    LAST,
    MAX_PENDING,
    PENDING,
    PICK,
    SORTED_LINE,
    SPAN,
    SWAP,
    Job,
)
from fsbench.engines.trees.table import tabulate
from fsbench.jit.lanes import WIDTH
from fsbench.metrics import Task, class_scores
from fsbench.parameters import Parameters

MaxFeatures = (
    Annotated[int, Field(ge=1, strict=True)]
    | Annotated[float, Field(gt=0, le=1, strict=True)]
    | Literal["sqrt", "log2"]
    | None
)


class CartOptions(Parameters):
    max_depth: int | None = Field(None, ge=1)
    min_samples_split: int = Field(2, ge=2)
    min_samples_leaf: int = Field(1, ge=1)
    max_features: MaxFeatures = None
    class_weight: ClassWeight = None
    random_state: int = Field(0, ge=0, lt=2**32)


class Cart(Engine):
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    portable = is_scale_free = has_probabilities = True

    def __init__(self, problem: Problem, options: CartOptions) -> None:
        super().__init__(problem, options)
        data = problem.data
        self._options, self._max_features = options, options.max_features
        self._is_regression = data.task == "regression"
        order = problem.codes.argsort(kind="stable")
        self._tested, self._row_fold = order.argsort()[problem.tested], problem.fold[order]
        self._learnt = problem.learnt[order]
        self._table = tabulate(problem, order)
        self._class_weights = problem.class_weights(options.class_weight)
        self._counting = problem.counting(options.class_weight)[order]
        self._weights = np.empty(0) if data.weights is None else data.weights[order]
        """The rows' own, or none."""
        # Columns are tried in an order that follows from their contents, not from their places.
        rng = np.random.RandomState(options.random_state)
        salt = rng.randint(2**31, size=self._learnt.sum(), dtype=np.int64)  # On Windows too.
        codes, levels = self._table.codes[:, self._learnt], self._table.levels[:, : len(salt)]
        by_content = np.lexsort([problem.one_hot, levels.view(np.int32) @ salt, codes @ salt])
        self._width = np.where(problem.one_hot, data.n_categories, 1)
        # Where all columns are tried, one pass serves WIDTH categories of a feature.
        self._columns = [self._all_columns(by_content, step) for step in (1, WIDTH)]
        self._listed = np.zeros(data.n_features, bool)
        """The features whose rows the grower keeps sorted."""

    def predict(self, mask: Masks) -> NDArray[Any]:
        votes = self._votes(mask, winners_only=True)[self._tested]
        return self.problem.data.response.predicted(votes)

    def decide(self, mask: Masks) -> Decision:
        votes = self._votes(mask, winners_only=False)[self._tested]
        return Decision(votes.argmax(axis=1), class_scores(votes))

    @abstractmethod
    def _votes(self, mask: Masks, winners_only: bool) -> Floats:
        """As (row, class): the mean of the trees' class shares, or of their numbers.

        If `winners_only`, a row's votes need be no more than enough to tell its class.
        """

    def _no_votes(self) -> Floats:
        return np.zeros((self.problem.data.n_rows, self._class_weights.shape[1]))

    def _folds(self) -> Iterator[tuple[Ints, Ints]]:
        """Each fold's training rows that count, and its tested rows, by place in the table."""
        for fold in range(self.problem.n_folds):
            tested = self._row_fold == fold
            yield (self._counting & ~tested).nonzero()[0], tested.nonzero()[0]

    def _prepare(self, mask: Masks) -> tuple[Job, Node]:
        options, n_rows, n_classes = self._options, len(self._learnt), self._class_weights.shape[1]
        n_columns = int(self._width @ mask)
        max_features = _how_many(self._max_features, n_columns)
        columns = self._columns[max_features == n_columns]
        columns = columns[mask[columns[:, FEATURE]]]
        listed = self._listed[columns[:, FEATURE]]
        n_lines = int(SORTED) + np.count_nonzero(listed)
        columns[listed, SORTED_LINE] = np.arange(int(SORTED), n_lines)
        columns[:, PICK] = np.arange(len(columns))
        fewest = min(options.min_samples_leaf, n_rows)
        job = Job(
            columns,
            min(max_features, len(columns)),
            min(options.max_depth or n_rows, n_rows),
            max(min(options.min_samples_split, n_rows + 1), 2 * fewest),
            np.empty(MAX_PENDING, PENDING),
            np.empty((MAX_PENDING, n_lines), SPAN),
        )
        lines = np.empty((n_lines, max(n_rows, CHOSEN) + WIDTH), np.int32)
        lines[ONE], lines[LANE, :WIDTH] = 1, np.arange(WIDTH)
        parts = np.empty((n_classes + 3, CLASS + 1), np.int64)
        return job, Node(lines, parts, np.ones(n_classes), self._is_regression, fewest)

    def _all_columns(self, features: Ints, step: int) -> Ints:
        """The columns of these features, each for `step` categories of a one-hot feature."""
        counts = -(-self._width[features] // step)
        first = step * (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts))
        features = features.repeat(counts)
        columns = np.zeros((len(features), SWAP + 1), np.int64)
        columns[:, FEATURE] = features
        columns[:, FIRST] = first
        columns[:, LAST] = np.minimum(first + step, self._width[features]) - 1
        columns[~self.problem.one_hot[features], FIRST : LAST + 1] = -1, np.iinfo(np.int32).max
        return columns


def _how_many(max_features: MaxFeatures, n_columns: int) -> int:
    if isinstance(max_features, int):
        return min(max_features, n_columns)
    if isinstance(max_features, str):
        return max(1, int(getattr(math, max_features)(n_columns)))
    return max(1, int((max_features or 1) * n_columns))
