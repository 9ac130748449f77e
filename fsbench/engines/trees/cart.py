"""What a tree and a forest have in common: parameters, columns, folds and votes."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import TRAIN_ONLY, ClassWeight, Decision, Engine, Problem
from fsbench.engines.trees.grower import MAX_PENDING, Limits, Room
from fsbench.engines.trees.splits import CUTS, ONE, Node
from fsbench.engines.trees.table import Rows, tabulate
from fsbench.errors import FsbenchError
from fsbench.jit.lanes import WIDTH
from fsbench.metrics import Task
from fsbench.parameters import Parameters

MaxFeatures: TypeAlias = (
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


class Plot(NamedTuple):
    """All that the grower needs for one subset, in the order of its arguments."""

    columns: Ints
    limits: Limits
    node: Node
    room: Room


class Cart(Engine):
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    portable = True

    def __init__(self, problem: Problem, options: CartOptions) -> None:
        super().__init__(problem, options)
        data = problem.data
        self._options, self._max_features = options, options.max_features
        self._learnt = (problem.fold == TRAIN_ONLY) | (problem.n_folds > 1)
        self._table = tabulate(problem, self._learnt)
        self._by_class = self._table.label.argsort(kind="stable").astype(np.uint32)
        self._fold_by_class = problem.fold[self._by_class]
        self._class_weights = np.ones((problem.n_folds, 1))
        if data.classes:
            self._class_weights = problem.class_weights(options.class_weight)
        self._class_sizes = np.array([self._count(train) for train, _ in self._folds()])
        if not (self._class_sizes * self._class_weights).any(axis=1).all():
            raise FsbenchError(
                f"class_weight gives no weight to any training row of a fold of {data.name}."
            )
        # Columns are tried in an order that follows from their contents, not from their places.
        salt = np.random.RandomState(options.random_state).randint(2**31, size=self._learnt.sum())
        codes, levels = self._table.codes[:, self._learnt], self._table.levels[:, : len(salt)]
        self._by_content = np.lexsort([problem.one_hot, levels.view(np.int32) @ salt, codes @ salt])
        self._width = np.where(problem.one_hot, data.n_categories, 1)
        self._listed = np.zeros(data.n_features, bool)

    def predict(self, mask: Masks) -> NDArray[Any]:
        votes = self._votes(mask, winners_only=True)[:, self.problem.tested]
        return np.asarray(votes.argmax(axis=0) if self.problem.data.classes else votes[0])

    def decide(self, mask: Masks) -> Decision:
        votes = self._votes(mask, winners_only=False)[:, self.problem.tested]
        return Decision(votes.argmax(axis=0), votes[int(len(votes) == 2) :].T)

    @abstractmethod
    def _votes(self, mask: Masks, winners_only: bool) -> Floats:
        """As (class, row): the mean of the trees' class shares, or of their numbers."""

    def _no_votes(self) -> Floats:
        return np.zeros((self._class_weights.shape[1], self.problem.data.n_rows))

    def _count(self, rows: Rows) -> Ints:
        return np.bincount(self._table.label[rows], minlength=self._class_weights.shape[1])

    def _folds(self) -> Iterator[tuple[Rows, Rows]]:
        """Each fold's training rows, in order of class, and its tested rows."""
        for fold in range(self.problem.n_folds):
            tested = self._fold_by_class == fold
            yield self._by_class[~tested], self._by_class[tested]

    def _plot(self, mask: Masks) -> Plot:
        options, n_rows, n_classes = self._options, len(self._learnt), self._class_weights.shape[1]
        features = self._by_content[mask[self._by_content]]
        n_columns = int(self._width[features].sum())
        max_features = _how_many(self._max_features, n_columns)
        # Where all columns are tried, one pass serves WIDTH categories of a feature.
        step = WIDTH if max_features == n_columns else 1
        features = features.repeat(-(-self._width[features] // step))
        starts = np.flatnonzero(np.diff(features, prepend=-1))
        first = step * (
            np.arange(len(features)) - starts.repeat(np.diff(starts, append=len(features)))
        )
        last = np.minimum(first + step, self._width[features]) - 1
        listed = self._listed[features]
        columns = np.column_stack(
            [
                features,
                np.where(self.problem.one_hot[features], first, -1),
                last,
                listed * listed.cumsum() - 1,
            ]
        )
        fewest = min(options.min_samples_leaf, n_rows)
        limits = Limits(
            min(options.max_depth or n_rows, n_rows),
            max(min(options.min_samples_split, n_rows + 1), 2 * fewest),
            max_features,
        )
        lines = np.zeros((CUTS + 1, n_rows + WIDTH), np.int32)
        lines[ONE] = 1
        parts = np.zeros((n_classes + 1, 3), np.int64)
        node = Node(
            lines,
            parts,
            np.zeros((2, n_classes), np.int64),
            np.ones(n_classes),
            not self.problem.data.classes,
            fewest,
        )
        room = Room(
            np.empty((3, n_rows + 1), np.uint32),
            np.empty(n_rows, np.int32),
            np.empty(n_rows, np.int32),
            np.empty(n_rows, bool),
            np.empty((MAX_PENDING, 6), np.int64),
            np.tile(np.arange(len(columns)), (2, 1)),
        )
        return Plot(columns, limits, node, room)


def _how_many(max_features: MaxFeatures, n_columns: int) -> int:
    if isinstance(max_features, int):
        return min(max_features, n_columns)
    if isinstance(max_features, str):
        return max(1, int(getattr(math, max_features)(n_columns)))
    return max(1, int((max_features or 1) * n_columns))
