"""Mutual information, and the mRMR ranking of Peng, Long and Ding (2005)."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats, Ints
from fsbench.data.dataset import Dataset
from fsbench.data.preprocessing import binned
from fsbench.jit import kernel
from fsbench.jit.lanes import count_bits

BINS = 5
Words = NDArray[np.int64]


class Information:
    """Mutual information, in nats, between the columns of a data set.

    Numeric columns are cut into five bins, and a gap is a value of its own. Each value of each
    column is held as a bit set of rows, so a joint count is an AND and a count of bits.
    """

    def __init__(self, data: Dataset) -> None:
        codes = np.empty((data.n_features + 1, data.n_rows), np.int32)
        codes[:-1] = np.fmax(binned(data, BINS, np.ones(data.n_rows, bool)).X, -1).T  # -1 is a gap.
        codes[-1] = data.y if data.classes else _binned_target(data)
        self._rows, self._starts = _bit_sets(codes)
        counts = np.arange(data.n_rows + 1)
        self._terms = counts * np.log(np.maximum(counts, 1)) / data.n_rows
        every_row = np.full((len(self._rows), 1), -1)
        self._entropy = self._joint_entropies(every_row, 0, 1)

    @property
    def entropy(self) -> Floats:
        """H(f) for every feature f."""
        return self._entropy[:-1]

    @property
    def relevance(self) -> Floats:
        """I(f; target) for every feature f."""
        return self.shared_with(len(self._entropy) - 1)

    def shared_with(self, column: int) -> Floats:
        """I(f; column) for every feature f."""
        joint = self._joint_entropies(self._rows, self._starts[column], self._starts[column + 1])
        shared: Floats = np.maximum(0.0, self._entropy + self._entropy[column] - joint)
        return shared[:-1]

    def _joint_entropies(self, parts: Words, first: int, end: int) -> Floats:
        """H(column, part) for every column. The bit sets `parts[:, first:end]` part the rows."""
        counts, sums = np.zeros(self._starts[-1], np.uint32), np.zeros(self._starts[-1])
        entropy = np.empty(len(self._starts) - 1)
        _entropies(self._rows, self._starts, parts, first, end, self._terms, counts, sums, entropy)
        return entropy

    def mrmr(self, count: int) -> Ints:
        """The first `count` features by relevance less mean redundancy with those before."""
        relevance = self.relevance
        redundancy = np.zeros_like(relevance)
        ranking = np.empty(min(count, len(relevance)), np.int64)
        for picked in range(len(ranking)):
            # Rounded, so that true ties go to the lower index whatever the order of the sums.
            ranking[picked] = best = int(
                (relevance - redundancy / max(1, picked)).round(10).argmax()
            )
            redundancy += self.shared_with(best)
            redundancy[best] = np.inf
        return ranking


def _binned_target(data: Dataset) -> Floats:
    alone = replace(data, X=data.y[:, None], features=(data.target,), categories=((),))
    return binned(alone, BINS, np.ones(data.n_rows, bool)).X[:, 0]


def _bit_sets(codes: NDArray[np.int32]) -> tuple[Words, Ints]:
    """The rows of each value that occurs, as (word, value); and each column's first value."""
    starts = np.zeros(len(codes) + 1, np.int64)
    _number_values(codes, np.full(codes.max() + 2, -1), starts)  # A gap, -1, takes the last place.
    rows = np.zeros(((codes.shape[1] + 63) // 64, starts[-1]), np.int64)
    _set_bits(codes, rows)
    return rows, starts


# The kernels allocate nothing, since each NumPy function in one takes long to compile.
@kernel
def _number_values(codes: NDArray[np.int32], value_of: Ints, starts: Ints) -> None:
    """Replace the codes by numbers that run on from one column to the next."""
    value = 0
    for f in range(len(codes)):
        for row in range(codes.shape[1]):
            if value_of[codes[f, row]] < starts[f]:
                value_of[codes[f, row]] = value
                value += 1
            codes[f, row] = value_of[codes[f, row]]
        starts[f + 1] = value


@kernel
def _set_bits(values: NDArray[np.int32], rows: Words) -> None:
    for f in range(len(values)):
        for row in range(values.shape[1]):
            rows[row >> 6, values[f, row]] |= 1 << (row & 63)


@kernel
def _entropies(
    rows: Words,
    starts: Ints,
    parts: Words,
    first: int,
    end: int,
    terms: Floats,
    counts: NDArray[np.uint32],
    sums: Floats,
    entropy: Floats,
) -> None:
    """log n, less (c log c) / n for the count c of each value's rows in each part."""
    for part in range(first, end):
        for word in range(len(rows)):
            wanted = parts[word, part]
            if wanted:
                for value in range(len(counts)):
                    counts[value] += count_bits(rows[word, value] & wanted)
        for value in range(len(counts)):
            sums[value] += terms[counts[value]]
            counts[value] = 0
    for f in range(len(entropy)):
        remaining = terms[-1]  # log n
        for value in range(starts[f], starts[f + 1]):
            remaining -= sums[value]
        entropy[f] = remaining
