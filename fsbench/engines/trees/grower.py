"""Grow CART trees, and let them vote on the tested rows.

No tree is stored. The tested rows go down it as it grows, and a node that none of them reaches is
not grown. A node's random numbers follow from its path alone, so this changes no prediction.
"""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints
from fsbench.engines.trees.cuts import choose_cuts, gather, narrow, try_cuts
from fsbench.engines.trees.node import (
    CLASS,
    CODE,
    DRAWN,
    GOES_RIGHT,
    PLACE,
    SPARE,
    TESTED,
    TOTAL,
    TRAINING,
    Node,
    Summary,
    describe,
    places,
)
from fsbench.engines.trees.sweep import Sorting, set_terms, sweep
from fsbench.engines.trees.table import Codes, Table
from fsbench.jit import inlined, kernel, routine
from fsbench.jit.lanes import WIDTH, bits, load, maximum, minimum

MAX_PENDING = 34
"""The smaller child is grown first, so at most log2(rows) + 2 nodes are waiting."""
FEATURE, FIRST, LAST, SORTED_LINE, PICK, SWAP = range(6)
"""A column has its feature; the categories that it stands for, or -1 if it is ordered; and its
line, or 0 if it has none. PICK and SWAP are room for shuffling the columns."""


class Job(NamedTuple):
    """What the trees of one subset share."""

    columns: Ints
    max_features: int
    max_depth: int
    min_samples_split: int
    pending: Ints
    """As (MAX_PENDING, line, 2): where a waiting node's rows start and end in each line of row
    numbers. Its depth and seed take the place of line 0."""


@inlined
def _random(seed: int, step: int) -> Any:
    """The number at `step` of the stream that starts at `seed`, by SplitMix64."""
    z = np.uint64(seed) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))


@inlined
def _between(start: int, end: int, seed: int, step: int) -> Any:
    return np.uint64(start + ((_random(seed, step) & 0xFFFFFFFF) * (end - start) >> 32))


@routine
def _draw(lines: Codes, train: Ints, class_ends: Ints, draws: Ints, tree: int, seed: int) -> int:
    """A bootstrap sample, with `draws` rows of each class. Returns how many are distinct."""
    for i in range(len(train)):
        lines[SPARE, i] = 0
    start = step = count = np.int64(0)
    for label in range(len(class_ends)):
        for _ in range(draws[tree, label]):
            step -= 1
            lines[SPARE, _between(start, class_ends[label], seed, step)] += 1
        start = class_ends[label]
    for i in range(len(train)):
        lines[TRAINING, np.uint64(count)] = train[i]
        lines[DRAWN, np.uint64(train[i])] = lines[SPARE, i]
        count += lines[SPARE, i] > 0
    return count  # type: ignore[return-value]


@routine
def _take_all(lines: Codes, train: Ints, job: Job, sorting: Sorting) -> int:
    """Every training row once, and in order for each column that has a line."""
    for row in range(len(sorting.terms)):
        lines[DRAWN, row] = 0
    for i in range(len(train)):
        lines[TRAINING, i], lines[DRAWN, np.uint64(train[i])] = train[i], 1
    for column in range(len(job.columns)):
        feature = np.uint64(job.columns[column, FEATURE])
        line, count = np.uint64(job.columns[column, SORTED_LINE]), 0
        for i in places(0, sorting.n_listed[feature] if line else 0):
            row = lines[line, np.uint64(count)] = sorting.descending[feature, i]
            count += lines[DRAWN, np.uint32(row)]
        job.pending[0, line, 0], job.pending[0, line, 1] = 0, count
    return len(train)


@routine
def _list_undecided(lines: Codes, tested: Ints, votes: Floats, to_come: float) -> int:
    """The tested rows whose leading class the trees `to_come` could still overtake."""
    count = 0
    for i in range(len(tested)):
        first = second = 0.0
        for label in range(votes.shape[1]):
            vote = votes[np.uint64(tested[i]), label]
            first, second = max(first, vote), max(second, min(first, vote))
        lines[TESTED, np.uint64(count)] = tested[i]
        count += not first - second > to_come + 0.5
    return count


@routine
def _take_sides(
    table: Table, feature: int, one_hot: bool, cut: int, lines: Codes, pending: Ints, slot: int
) -> None:
    """Fill GOES_RIGHT. Tested rows are compared with the middle of the gap around the cut."""
    f = np.uint64(feature)
    # Without a sign, a difference on the wrong side is too large to be the least.
    under = over = np.uint64(2**63)
    for i in places(pending[slot, TRAINING, 0], pending[slot, TRAINING, 1]):
        row = np.uint32(lines[TRAINING, i])
        above = table.codes[f, row] - cut
        lines[GOES_RIGHT, row] = above != 0 if one_hot else above > 0
        under, over = min(under, np.uint64(-above)), min(over, np.uint64(above - 1))
    middle = 0.0
    if not one_hot:
        middle = table.levels[f, cut - np.int64(under)] * 0.5
        middle += table.levels[f, cut + 1 + np.int64(over)] * 0.5
    for i in places(pending[slot, TESTED, 0], pending[slot, TESTED, 1]):
        row = np.uint32(lines[TESTED, i])
        code = np.uint32(table.codes[f, row])
        lines[GOES_RIGHT, row] = code != cut if one_hot else table.levels[f, code] > middle


@routine
def _divide(lines: Codes, pending: Ints, slot: int) -> None:
    """Replace a pending node by its children. The rows on each side keep their order."""
    left, right, sorted_too = slot, slot + 1, False
    for line in places(TRAINING, len(lines)):
        start, end = pending[slot, line, 0], pending[slot, line, 1]
        middle, moved = start, 0
        for i in places(start, end):
            row = lines[line, np.uint64(middle)] = lines[SPARE, np.uint64(moved)] = lines[line, i]
            goes_right = lines[GOES_RIGHT, np.uint32(row)]
            middle, moved = middle + 1 - goes_right, moved + goes_right
        for i in places(0, moved):
            lines[line, np.uint64(middle) + i] = lines[SPARE, i]
        if line == TRAINING:
            sorted_too = middle - start > WIDTH or moved > WIDTH
            if middle - start < moved:
                left, right = right, left
        pending[left, line, 0], pending[left, line, 1] = start, middle
        pending[right, line, 0], pending[right, line, 1] = middle, end
        if line == TESTED and not sorted_too:
            break
    depth, seed = pending[slot, 0, 0] + 1, pending[slot, 0, 1]
    pending[left, 0, 0], pending[left, 0, 1] = depth, _random(seed, np.int64(0))
    pending[right, 0, 0], pending[right, 0, 1] = depth, _random(seed, np.int64(1))


@routine
def _vote(node: Node, leaf: Summary, start: int, end: int, votes: Floats) -> None:
    for part in places(0, leaf.n_classes):
        label = np.uint64(node.parts[part, CLASS])
        share = node.parts[part, TOTAL] * node.class_weight[label] / leaf.weight
        for i in places(start, end):
            votes[np.uint32(node.lines[TESTED, i]), label] += (
                leaf.mean if node.regression else share
            )


@inlined
def _any_between(lines: Codes, start: int, end: int, first: int, last: int) -> bool:
    while start < end:
        block = load(lines, (CODE, start))
        if bits(minimum(maximum(block, first), last) == block):
            return True
        start += WIDTH
    return False


@kernel
def grow(
    table: Table, job: Job, node: Node, train: Ints, tested: Ints, seeds: Ints,
    sorting: Sorting | None, bootstrap: tuple[Ints, Ints] | None,
    to_come: float, votes: Floats, decreases: Floats,
) -> None:  # fmt: skip
    """Grow a tree for each seed, and add to the `votes`, which are as (row, class).

    With `sorting`, a tree has all rows of `train`, and the best of all cuts at each node. With
    `bootstrap` it has a sample, and the best cut near the best of those that it tried first.
    Unless `decreases` is empty, all nodes are grown, and add to it by feature.
    """
    lines, pending, columns = node.lines, job.pending, job.columns
    shuffled = sorting is None or job.max_features < len(columns)
    for tree in range(len(seeds)):
        n_tested = _list_undecided(lines, tested, votes, to_come - tree)
        if not n_tested and not len(decreases):
            break
        if bootstrap is not None:
            n_rows = _draw(lines, train, bootstrap[0], bootstrap[1], tree, seeds[tree])
        if sorting is not None:
            n_rows = _take_all(lines, train, job, sorting)
        pending[0, 0, 0], pending[0, TRAINING, 0], pending[0, TESTED, 0] = 0, 0, 0
        pending[0, 0, 1], pending[0, TRAINING, 1], pending[0, TESTED, 1] = (
            seeds[tree],
            n_rows,
            n_tested,
        )
        slot = np.int64(1)
        while slot:
            slot -= 1
            start, end = pending[slot, TRAINING, 0], pending[slot, TRAINING, 1]
            if pending[slot, TESTED, 0] == pending[slot, TESTED, 1] and not len(decreases):
                continue
            whole = describe(table, node, start, end)
            splittable = (
                (whole.n_classes > 1 or whole.unit > 0)
                and pending[slot, 0, 0] < job.max_depth
                and end - start >= job.min_samples_split
            )
            if sorting is not None and splittable and end - start > WIDTH:
                set_terms(node, whole, sorting.terms)
            # No cut beats one that leaves both sides pure, as any cut of two rows does.
            perfect = (
                0.0
                if end - start == 2
                else np.inf
                if node.regression
                else whole.weight * (1 - 1e-12)
            )
            best, varies = -1.0, False
            winner = best_cut = spacing = tried = np.int64(0)
            while (
                splittable
                and tried < len(columns)
                and best < perfect
                and (tried < job.max_features or not varies)
            ):
                column = np.uint64(tried)
                if shuffled:
                    swap = _between(tried, len(columns), pending[slot, 0, 1], tried + 2)
                    columns[column, SWAP] = swap
                    columns[swap, PICK], column = (
                        columns[column, PICK],
                        np.uint64(columns[swap, PICK]),
                    )
                tried += 1
                feature, first, line = (
                    columns[column, FEATURE],
                    columns[column, FIRST],
                    np.uint64(columns[column, SORTED_LINE]),
                )
                if sorting is not None and line and end - start > WIDTH:
                    low, high = pending[slot, line, 0], pending[slot, line, 1]
                    if low == high:
                        continue
                    varies = (
                        varies
                        or high - low < end - start
                        or table.codes[feature, lines[line, low]]
                        > table.codes[feature, lines[line, high - 1]]
                    )
                    best, cut = sweep(table, feature, node, whole, sorting, line, low, high, best)
                    step = 1
                else:
                    low, high = gather(table.codes, feature, lines, start, end)
                    if low == high:
                        continue
                    if first < 0:
                        cuts, step = choose_cuts(lines, start, end, low, high)
                    elif _any_between(lines, start, end, first, columns[column, LAST]):
                        cuts, step = (
                            minimum(load(lines, (PLACE, 0)) + first, columns[column, LAST]),
                            1,
                        )
                    else:
                        continue
                    varies = True
                    best, cut = try_cuts(node, whole.n_parts, cuts, first >= 0, best)
                if cut >= 0:
                    winner, best_cut, spacing = np.int64(column), cut, step
            for at in places(0, tried if shuffled else 0):
                columns[columns[at, SWAP], PICK] = columns[at, SWAP]

            if not spacing:
                _vote(node, whole, pending[slot, TESTED, 0], pending[slot, TESTED, 1], votes)
                continue
            feature, one_hot = columns[winner, FEATURE], columns[winner, FIRST] >= 0
            if bootstrap is not None and spacing > 1 and best < perfect:
                gather(table.codes, feature, lines, start, end)
                while spacing > 1:
                    low, high = max(0, best_cut - spacing + 1), best_cut + spacing
                    cuts, spacing = choose_cuts(
                        lines, start, narrow(node, whole.n_parts, low, high), low, high
                    )
                    best, cut = try_cuts(node, whole.n_parts, cuts, one_hot, best)
                    best_cut = best_cut if cut < 0 else cut
            if len(decreases) and best > whole.score:
                decreases[feature] += (best - whole.score) * (
                    whole.unit**2 if node.regression else 1.0
                )
            _take_sides(table, feature, one_hot, best_cut, lines, pending, slot)
            _divide(lines, pending, slot)
            slot += 2
