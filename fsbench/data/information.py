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
        self._entropy = _entropies(self._rows, self._starts, self._terms)

    @property
    def relevance(self) -> Floats:
        """I(f; target) for every feature f."""
        return self.shared_with(len(self._entropy) - 1)

    def shared_with(self, column: int) -> Floats:
        """I(f; column) for every feature f."""
        return _shared(column, self._rows, self._starts, self._terms, self._entropy)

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


@kernel
def _bit_sets(columns: NDArray[np.int32]) -> tuple[Words, Ints]:
    """The rows of each value that occurs, as (word, value); and each column's first value."""
    starts = np.zeros(len(columns) + 1, np.int64)
    for f in range(len(columns)):
        value_of = np.full(columns[f].max() + 2, -1)  # A gap, -1, takes the last place.
        starts[f + 1] = starts[f]
        for row, code in enumerate(columns[f]):
            if value_of[code] < 0:
                value_of[code] = starts[f + 1]
                starts[f + 1] += 1
            columns[f, row] = value_of[code]
    rows = np.zeros(((columns.shape[1] + 63) // 64, starts[-1]), np.int64)
    for f in range(len(columns)):
        for row, value in enumerate(columns[f]):
            rows[row // 64, value] |= 1 << (row % 64)
    return rows, starts


@kernel
def _add_terms(sums: Floats, rows: Words, within: Words, terms: Floats) -> None:
    """Add (c log c) / n for each value, where c counts its rows among those `within`."""
    counts = np.zeros(len(sums), np.uint32)
    for word, wanted in enumerate(within):
        if wanted:
            for value in range(len(counts)):
                counts[value] += count_bits(rows[word, value] & wanted)
    for value in range(len(counts)):
        sums[value] += terms[counts[value]]


@kernel
def _to_entropies(sums: Floats, starts: Ints, terms: Floats) -> Floats:
    entropy = np.full(len(starts) - 1, terms[-1])  # log n
    for f in range(len(entropy)):
        for value in range(starts[f], starts[f + 1]):
            entropy[f] -= sums[value]
    return entropy


@kernel
def _entropies(rows: Words, starts: Ints, terms: Floats) -> Floats:
    sums = np.zeros(starts[-1])
    _add_terms(sums, rows, np.full(len(rows), -1), terms)
    return _to_entropies(sums, starts, terms)


@kernel
def _shared(column: int, rows: Words, starts: Ints, terms: Floats, entropy: Floats) -> Floats:
    sums = np.zeros(starts[-1])
    for value in range(starts[column], starts[column + 1]):
        _add_terms(sums, rows, rows[:, value], terms)
    shared = _to_entropies(sums, starts, terms)[:-1]
    for f in range(len(shared)):
        shared[f] = max(0.0, entropy[f] + entropy[column] - shared[f])
    return shared
