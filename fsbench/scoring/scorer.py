"""The cross-validated scores of feature subsets."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fsbench.arrays import Floats, Ints, Masks
from fsbench.data.dataset import Dataset
from fsbench.data.preprocessing import binned
from fsbench.data.splits import usual_folds
from fsbench.engines.constant import Constant
from fsbench.engines.engine import TRAIN_ONLY, Decision, Engine, Problem
from fsbench.engines.separate import Separate
from fsbench.errors import FsbenchError, unknown
from fsbench.metrics import METRICS, Errors, Metric, areas, count, known_mean
from fsbench.parameters import validated
from fsbench.scoring.model import Model
from fsbench.scoring.preparation import Preprocessing

Folds: TypeAlias = Ints | Sequence[tuple[Ints, Ints]]
"""Each row's fold, or the (train, test) rows of each split."""
BATCH_CELLS = 1 << 16
"""How many predictions are tallied at a time; they fit the L2 cache."""


class Scorer:
    """Scores subsets of one data set with one classifier, on fixed folds. Nothing is cached.

    Parameters
    ----------
    classifier : a built-in model's name, an import path or a scikit-learn estimator
    scale : "zscore", "minmax" or "none"
    nominal : "onehot" or "ordinal"
        Whether a nominal feature's values are equally far apart or at their declared positions.
    bins : int, optional
        Cut numeric features into this many bins of equal frequency.
    held_out : bool array of shape (rows,), optional
        Score on these rows, having learnt from the others alone, in place of cross-validation.
    cv : optional
        Each row's fold, or (train, test) pairs of rows. By default the folds are Weka's, or they
        keep to the data's groups and time.
    **parameters
        The classifier's, such as `C` and `gamma`.

    Examples
    --------
    >>> from fsbench import load_dataset
    >>> scorer = Scorer(load_dataset("iris"), "svm", scale="none")
    >>> scorer.accuracy([[True, True, True, True], [False, True, True, True]]).round(4)
    array([0.9667, 0.9733])
    """

    def __init__(
        self,
        data: Dataset,
        classifier: Any = "svm",
        *,
        folds: int = 10,
        fold_seed: int = 1,
        scale: str = "zscore",
        nominal: str = "onehot",
        bins: int | None = None,
        held_out: Masks | None = None,
        cv: Folds | None = None,
        **parameters: Any,
    ) -> None:
        validated(
            Preprocessing, {"scale": scale, "nominal": nominal, "bins": bins or None}, "Scorer"
        )
        model = (
            classifier
            if isinstance(classifier, Model)
            else Model(classifier, parameters, data.task)
        )
        if held_out is not None:
            cv = np.where(held_out, 0, TRAIN_ONLY)
        elif cv is None:
            cv = usual_folds(data, folds, fold_seed)
        self._cv = cv = cv if isinstance(cv, np.ndarray) else _as_folds(cv, data.n_rows)
        model.check_size(data, int(cv.max()) + 1 if isinstance(cv, np.ndarray) else len(cv))
        self._problems = []
        for part, fold in [(data, cv)] if isinstance(cv, np.ndarray) else _parts(data, cv):
            fitted = fold == TRAIN_ONLY if TRAIN_ONLY in fold else np.ones(len(fold), bool)
            part = binned(part, bins, fitted) if bins else part
            self._problems.append(Problem(part, fold, fitted, scale, nominal))
        self.data = self._problems[0].data if isinstance(cv, np.ndarray) else data
        self.engine = self._engine(model.engine)
        self._worth: dict[str, tuple[Ints, int]] = {}

    @property
    def splits(self) -> Sequence[tuple[Ints, Ints]]:
        """Each fold's (train, test) rows, usable as scikit-learn's `cv=`."""
        return self._problems[0].splits if isinstance(self._cv, np.ndarray) else self._cv

    def predict(self, mask: ArrayLike) -> NDArray[Any]:
        """For one subset, each row's prediction by the model that did not see it."""
        return self.engine.predict(self._checked(mask).reshape(self.data.n_features))

    def decide(self, mask: ArrayLike) -> Decision:
        """As `predict`, for classes, with the decision scores."""
        return self.engine.decide(self._checked(mask).reshape(self.data.n_features))

    def accuracy(self, masks: ArrayLike) -> Floats:
        """For bool masks of shape (k, features), k accuracies, pooled over the folds."""
        return self.score("accuracy", masks)

    def balanced_accuracy(self, masks: ArrayLike) -> Floats:
        """For bool masks of shape (k, features), k means of the classes' recalls."""
        return self.score("balanced_accuracy", masks)

    def score(self, metric: str, masks: ArrayLike) -> Floats:
        """For bool masks of shape (k, features), k values of any metric.

        The folds' predictions are pooled. Decision scores compare only within one model, so the
        AUC is the mean of the folds'.
        """
        known = {name: each for name, each in METRICS.items() if each.task == self.data.task}
        if metric not in known:
            raise unknown(f"metric of {self.data.task}:", metric, known)
        return self.measure(known[metric], self._checked(masks))

    def measure(self, metric: Metric, masks: Masks) -> Floats:
        """`score`, for masks that are known to be valid."""
        engine = self.engine
        if metric.worth:
            weights, whole = self._weights(metric)
            return engine.hits(masks, weights) / whole
        if metric.tally == "squares":
            mean = engine.squared_errors(masks) / len(engine.truth)
            return metric.formula(Errors(mean, self._variance or 1.0), None)
        step = max(1, BATCH_CELLS // len(engine.truth))
        tallies = (self._tally(metric, masks[at : at + step]) for at in range(0, len(masks), step))
        scores = np.concatenate(
            [[], *(metric.formula(each, self.data.positive) for each in tallies)]
        )
        return np.where(np.isnan(scores), metric.undefined, scores)

    def floor(self, metric: str) -> float:
        """The metric with no features: that of the largest class, or of the mean."""
        return float(self.constant.score(metric, np.ones(self.data.n_features, bool))[0])

    @cached_property
    def constant(self) -> "Scorer":
        """The same folds, with a model that ignores the features."""
        twin = copy(self)
        twin.engine = self._engine(lambda problem: Constant(problem, None))
        return twin

    def contenders(self, metric: Metric, max_size: int) -> Masks | None:
        """The best subset of each size, if the engine knows a quick way to them."""
        return self.engine.most_hits(self._weights(metric)[0], max_size) if metric.worth else None

    def _engine(self, build: Callable[[Problem], Engine]) -> Engine:
        engines = list(map(build, self._problems))
        return engines[0] if len(engines) == 1 else Separate(engines)

    def _tally(self, metric: Metric, masks: Masks) -> Any:
        engine, subset = self.engine, np.arange(len(masks))[:, None]
        if metric.tally == "deviations":
            return Errors(np.abs(engine.predict_each(masks) - engine.truth).mean(axis=1), np.nan)
        if metric.tally == "counts":
            shape = len(masks), len(self.data.classes)
            return count(engine.truth, engine.predict_each(masks), subset, shape)
        folds, scores = engine.fold.max() + 1, np.concatenate(engine.scores_each(masks))
        owner = (subset * folds + engine.fold).ravel()
        found = areas(np.tile(engine.truth, len(masks)), scores, owner, len(masks) * folds)
        return known_mean(found.reshape(len(masks), folds, -1), axis=1)

    def _weights(self, metric: Metric) -> tuple[Ints, int]:
        """What each tested row is worth, and their sum: integers, so that ties are exact."""
        if metric.worth and metric.name not in self._worth:
            weights = metric.worth(self.engine.truth)
            self._worth[metric.name] = weights, int(weights.sum())
        return self._worth[metric.name]

    @cached_property
    def _variance(self) -> float:
        return float(self.engine.truth.var())

    def _checked(self, given: ArrayLike) -> Masks:
        masks = as_masks(given, self.data.n_features)
        if not masks.any(axis=1).all():
            raise FsbenchError("The empty subset has no score: each mask needs a true value.")
        return masks


def _as_folds(splits: Sequence[tuple[Ints, Ints]], n_rows: int) -> Folds:
    """Splits that train on all other rows share one engine, which is far quicker."""
    fold = np.full(n_rows, TRAIN_ONLY)
    for number, (_, test) in enumerate(splits):
        fold[test] = number
    if not (splits and all(len(train) and len(test) for train, test in splits)):
        raise FsbenchError("cv has to give splits, each with rows to train on and rows to test.")
    is_partition = TRAIN_ONLY not in fold and sum(len(test) for _, test in splits) == n_rows
    trains_on_others = (
        np.array_equal(np.sort(train), np.flatnonzero(fold != number))
        for number, (train, _) in enumerate(splits)
    )
    return fold if is_partition and all(trains_on_others) else splits


def _parts(data: Dataset, splits: Sequence[tuple[Ints, Ints]]) -> Iterator[tuple[Dataset, Ints]]:
    for train, test in splits:
        yield data.take(np.r_[train, test]), np.repeat([TRAIN_ONLY, 0], [len(train), len(test)])


def as_masks(given: ArrayLike, n_features: int) -> Masks:
    """One or many subsets as a writeable C-contiguous bool array of shape (k, n_features)."""
    masks = np.asarray(given)
    if masks.shape[-1:] != (n_features,) or masks.ndim > 2:
        raise FsbenchError(f"Masks need the shape (k, {n_features}), not {masks.shape}.")
    if masks.dtype != bool or not masks.flags.carray:
        if not np.isin(masks, (0, 1)).all():
            raise FsbenchError("Masks hold true or false for each feature, not indices or weights.")
        masks = np.array(masks, bool, order="C")
    return masks if masks.ndim == 2 else masks[None]
