"""A problem's rows as a tree sees them: each value replaced by its rank."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats, Masks, Singles
from fsbench.engines.engine import Problem

Codes: TypeAlias = NDArray[np.int32]


class Table(NamedTuple):
    codes: Codes
    """As (feature, row): a one-hot feature's category, or the rank among the distinct values."""
    levels: Singles
    """As (feature, code): the value behind a rank, in single precision as in scikit-learn."""
    label: Codes
    """Each row's class. Regression has one class."""
    target: Floats
    """Each row's number. Classification has none."""


def tabulate(problem: Problem, learnt: Masks) -> Table:
    """Only the `learnt` rows are ranked. Each other row gets a code of its own, above theirs."""
    data, rows, others = problem.data, np.flatnonzero(learnt), np.flatnonzero(~learnt)
    largest = np.finfo(np.float32).max
    values = np.ascontiguousarray(problem.points().clip(-largest, largest).T, np.float32)
    order = rows[values[:, rows].argsort(axis=1)]
    ascending = np.take_along_axis(values, order, axis=1)
    ranks = np.zeros(order.shape, np.int32)
    np.cumsum(ascending[:, 1:] > ascending[:, :-1], axis=1, out=ranks[:, 1:])
    codes, levels = np.empty(values.shape, np.int32), np.zeros_like(values)
    np.put_along_axis(codes, order, ranks, axis=1)
    np.put_along_axis(levels, ranks, ascending, axis=1)
    codes[:, others] = np.arange(len(rows), data.n_rows)
    levels[:, len(rows) :] = values[:, others]
    codes[problem.one_hot] = values[problem.one_hot]
    label, target = (data.y, []) if data.classes else (np.zeros(data.n_rows), data.y)
    return Table(codes, levels, np.array(label, np.int32), np.array(target, np.float64))
