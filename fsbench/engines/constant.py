"""The floor: what can be predicted with no features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Masks
from fsbench.engines.engine import Engine


class Constant(Engine):
    """The largest class, or the mean of the rows that are trained on.

    The class is the same for all folds. Where classes are about level, each fold's own majority
    would be the class that the fold has least of, and so a floor below chance.
    """

    title = "constant prediction"

    def predict(self, mask: Masks) -> NDArray[Any]:
        data, fitted = self.problem.data, self.problem.fitted
        if data.classes:
            return np.full(len(self.truth), np.bincount(data.y[fitted]).argmax())
        return np.array([data.y[train].mean() for train, _ in self.problem.splits])[self.fold]
