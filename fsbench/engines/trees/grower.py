"""Grow CART trees, and let them vote on the tested rows.

No tree is stored. The tested rows go down it as it grows, and a node that none of them reaches is
not grown. A node's random numbers follow from its path alone, so this changes no prediction.
"""

from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.trees.splits import (
    AMOUNT,
    CLASS,
    CODE,
    CUTS,
    END,
    TOTAL,
    WEIGHT,
    Node,
    choose_cuts,
    close_in,
    gather,
    sweep,
    try_cuts,
)
from fsbench.engines.trees.table import Codes, Rows, Table
from fsbench.jit import inlined, kernel, routine
from fsbench.jit.lanes import WIDTH

MAX_PENDING = 34
"""The smaller child is grown first, so at most log2(rows) + 2 nodes are waiting."""
FEATURE, FIRST, LAST, LIST = range(4)
"""What describes a column: its feature; the categories that it stands for, or -1 if it is
ordered; and its place in `SortedRows`, or -1."""


class Limits(NamedTuple):
    max_depth: int
    min_samples_split: int
    max_features: int


class SortedRows(NamedTuple):
    """For each column with too many values to try at once, its rows in descending order."""

    rows: Rows
    """As (list, place). A node's rows are next to each other. Those of code 0 are left out."""
    bounds: Ints
    """As (pending node, list, 2): where they start and end."""


class Room(NamedTuple):
    """The grower's working memory."""

    rows: Rows
    """Three lines: the tree's training rows, its tested rows, and a spare one."""
    drawn: Codes
    amount: Codes
    goes_right: Masks
    """These three have an item for each of the table's rows."""
    pending: Ints
    """As (MAX_PENDING, 6): a node's training rows, tested rows, depth and seed."""
    picks: Ints
    """As (2, column): the columns in the order of trying, and the swaps that led to it."""


@inlined
def _random(seed: int, step: int) -> int:
    """The number at `step` of the stream that starts at `seed`, by SplitMix64."""
    z = np.uint64(seed) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))  # type: ignore[return-value]


@inlined
def _below(limit: int, random: int) -> Any:
    return np.uint64((random & 0xFFFFFFFF) * limit >> 32)


@routine
def _partition(rows: Rows, goes_right: Masks, spare: Rows) -> int:
    """Move the rows that go left to the front, and count them. Both sides keep their order."""
    left = 0
    for i in range(len(rows)):
        row = rows[np.uint64(left)] = spare[np.uint64(i - left)] = rows[i]
        left += not goes_right[row]
    for i in range(len(rows) - left):
        rows[np.uint64(left + i)] = spare[i]
    return left


@inlined
def _describe(table: Table, rows: Rows, room: Room, node: Node) -> tuple[int, float, float]:
    """Fill in the node. Returns its number of classes and, for regression, its mean target and
    the unit of AMOUNT, which is 0 if all targets are equal."""
    lines, parts = node.lines, node.parts
    n_parts, total, label = 0, 0, table.label[rows[0]]
    for i in range(len(rows)):
        if table.label[rows[i]] != label:
            parts[n_parts, END], parts[n_parts, TOTAL], parts[n_parts, CLASS] = i, total, label
            n_parts, total, label = n_parts + 1, 0, table.label[rows[i]]
        lines[WEIGHT, i] = room.drawn[rows[i]]
        total += room.drawn[rows[i]]
    parts[n_parts, END], parts[n_parts, TOTAL], parts[n_parts, CLASS] = len(rows), total, label
    if not node.regression:
        return n_parts + 1, 0.0, 0.0
    first, shift, spread, whole = table.target[rows[0]], 0.0, 0.0, 0
    for i in range(len(rows)):
        term = lines[WEIGHT, i] * (table.target[rows[i]] - first)
        shift, spread = shift + term, spread + abs(term)
    mean, unit = first + shift / total, (spread + abs(shift)) / (2**31 - 2**20)
    if unit:
        for i in range(len(rows)):
            amount = int(lines[WEIGHT, i] * (table.target[rows[i]] - mean) / unit)
            lines[AMOUNT, i] = room.amount[rows[i]] = amount
            whole += amount
    parts[1, TOTAL] = whole
    return 1, mean, unit


@inlined
def _best_split(
    table: Table, columns: Ints, max_features: int, rows: Rows, node: Node, n_parts: int,
    seed: int, room: Room, lists: SortedRows | None, slot: int,
) -> tuple[float, int, int]:  # fmt: skip
    """The score, column and cut, among `max_features` random columns or until one varies."""
    order, swaps = room.picks[0], room.picks[1]
    best, winner, best_cut, span, tried, varies = -1.0, -1, -1, 0, 0, False
    shuffled = lists is None or max_features < len(columns)
    while tried < len(columns) and (tried < max_features or not varies):
        column = tried
        if shuffled:
            swap = swaps[tried] = tried + _below(len(columns) - tried, _random(seed, tried + 3))
            column = order[swap]
            order[swap] = order[tried]
        tried += 1
        feature, first, place = (
            columns[column, FEATURE],
            columns[column, FIRST],
            columns[column, LIST],
        )
        if lists is not None and place >= 0 and len(rows) > WIDTH:
            own = lists.rows[place, lists.bounds[slot, place, 0] : lists.bounds[slot, place, 1]]
            if len(own):
                highest = table.codes[feature, own[0]]
                varies |= len(own) < len(rows) or table.codes[feature, own[-1]] < highest
                best, cut = sweep(table, feature, own, room.amount, node, n_parts, best)
                if cut >= 0:
                    winner, best_cut = column, cut
            continue
        low, high = gather(table, feature, rows, node)
        if low == high:
            continue
        last = columns[column, LAST]
        if first < 0:
            complete, varies = choose_cuts(node.lines, CODE, len(rows), low, high), True
            for lane in range(len(rows), WIDTH):
                node.lines[CUTS, lane] = low
        else:
            complete, present = True, 0
            for i in range(len(rows)):
                present += first <= node.lines[CODE, i] and node.lines[CODE, i] <= last
            if not present:
                continue
            varies = True
            for lane in range(WIDTH):
                node.lines[CUTS, lane] = min(first + lane, last)
        best, cut = try_cuts(node, n_parts, first >= 0, best)
        if cut >= 0:
            winner, best_cut, span = column, cut, 0 if complete else high - low
    for at in range(tried if shuffled else 0):
        order[swaps[at]] = swaps[at]
    if winner >= 0:
        gather(table, columns[winner, FEATURE], rows, node)
        if lists is None and span:
            best, best_cut = close_in(node, n_parts, best, best_cut, span)
    return best, winner, best_cut


@inlined
def _take_sides(
    table: Table, feature: int, one_hot: bool, cut: int, rows: Rows, tested: Rows, lines: Codes,
    goes_right: Masks,
) -> None:  # fmt: skip
    codes, levels = table.codes[feature], table.levels[feature]
    if one_hot:
        for i in range(len(rows)):
            goes_right[rows[i]] = lines[CODE, i] != cut
        for i in range(len(tested)):
            goes_right[tested[i]] = codes[tested[i]] != cut
        return
    for i in range(len(rows)):
        goes_right[rows[i]] = lines[CODE, i] > cut
    # Unsigned, a difference of the wrong sign is too large to be the least.
    under = over = np.uint32(2**32 - 1)
    for i in range(len(rows)):
        under = min(under, np.uint32(cut - lines[CODE, i]))
        over = min(over, np.uint32(lines[CODE, i] - cut - 1))
    midpoint = (np.float64(levels[cut - under]) + np.float64(levels[cut + 1 + over])) / 2
    for i in range(len(tested)):
        goes_right[tested[i]] = levels[np.uint32(codes[tested[i]])] > midpoint


@inlined
def _weigh(node: Node, n_parts: int) -> tuple[float, float]:
    """The node's weight, and its score while it is whole."""
    weight = squares = 0.0
    for part in range(n_parts):
        own = node.parts[part, TOTAL] * node.class_weight[node.parts[part, CLASS]]
        weight, squares = weight + own, squares + own * own
    return weight, (float(node.parts[1, TOTAL]) ** 2 if node.regression else squares) / weight


@inlined
def _grow(
    table: Table, columns: Ints, limits: Limits, node: Node, room: Room,
    lists: SortedRows | None, votes: Floats, decreases: Floats,
) -> None:  # fmt: skip
    """Grow the node that is pending, and all below it."""
    pending, spare, slot = room.pending, room.rows[2], 0
    while slot >= 0:
        start, end, test_start = pending[slot, 0], pending[slot, 1], pending[slot, 2]
        test_end, depth, seed = pending[slot, 3], pending[slot, 4], pending[slot, 5]
        if test_start == test_end and not len(decreases):
            slot -= 1
            continue
        rows, tested = room.rows[0, start:end], room.rows[1, test_start:test_end]
        n_parts, mean, unit = _describe(table, rows, room, node)
        weight, undivided = _weigh(node, n_parts)
        score, column, cut = 0.0, -1, -1
        if (
            (n_parts > 1 or unit)
            and depth < limits.max_depth
            and len(rows) >= limits.min_samples_split
        ):
            score, column, cut = _best_split(
                table, columns, limits.max_features, rows, node, n_parts, seed, room, lists, slot
            )
        if column < 0:
            for part in range(n_parts):
                label = node.parts[part, CLASS]
                share = node.parts[part, TOTAL] * node.class_weight[label] / weight
                for i in range(len(tested)):
                    votes[label, tested[i]] += mean if node.regression else share
            slot -= 1
            continue

        feature, one_hot = columns[column, FEATURE], columns[column, FIRST] >= 0
        if len(decreases):
            decreases[feature] += max(0.0, score - undivided) * (unit * unit if unit else 1.0)
        _take_sides(table, feature, one_hot, cut, rows, tested, node.lines, room.goes_right)
        middle = start + _partition(rows, room.goes_right, spare)
        test_middle = test_start + _partition(tested, room.goes_right, spare)
        left, right = (slot + 1, slot) if middle - start < end - middle else (slot, slot + 1)
        pending[left, 0], pending[left, 2] = start, test_start
        pending[left, 1] = pending[right, 0] = middle
        pending[left, 3] = pending[right, 2] = test_middle
        pending[right, 1], pending[right, 3] = end, test_end
        pending[left, 4] = pending[right, 4] = depth + 1
        pending[left, 5], pending[right, 5] = _random(seed, 1), _random(seed, 2)
        if lists is not None and max(middle - start, end - middle) > WIDTH:
            bounds = lists.bounds
            for place in range(len(lists.rows)):
                start, end = bounds[slot, place, 0], bounds[slot, place, 1]
                middle = start + _partition(lists.rows[place, start:end], room.goes_right, spare)
                bounds[left, place, 0], bounds[left, place, 1] = start, middle
                bounds[right, place, 0], bounds[right, place, 1] = middle, end
        slot += 1


@inlined
def _plant(pending: Ints, n_rows: int, n_tested: int, seed: int) -> None:
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, n_rows, 0
    pending[0, 3], pending[0, 4], pending[0, 5] = n_tested, 0, seed


@kernel
def grow_tree(
    table: Table, columns: Ints, limits: Limits, node: Node, room: Room, train: Rows, tested: Rows,
    votes: Floats, lists: SortedRows, descending: Rows, n_listed: Ints, seed: int,
) -> None:  # fmt: skip
    """One tree on the rows `train`, with the best of all splits at each node."""
    for row in range(len(room.drawn)):
        room.drawn[row] = 0
    for i in range(len(train)):
        room.rows[0, i], room.drawn[train[i]] = train[i], 1
    for i in range(len(tested)):
        room.rows[1, i] = tested[i]
    for column in range(len(columns)):
        feature, place, count = columns[column, FEATURE], columns[column, LIST], 0
        if place >= 0:
            for i in range(n_listed[feature]):
                row = lists.rows[place, np.uint64(count)] = descending[feature, i]
                count += room.drawn[row]
            lists.bounds[0, place, 0], lists.bounds[0, place, 1] = 0, count
    _plant(room.pending, len(train), len(tested), seed)
    _grow(table, columns, limits, node, room, lists, votes, votes[0, :0])


@kernel
def grow_forest(
    table: Table, columns: Ints, limits: Limits, node: Node, room: Room, train: Rows, tested: Rows,
    votes: Floats, decreases: Floats, class_sizes: Ints, draws: Ints, seeds: Ints, to_come: int,
) -> None:  # fmt: skip
    """A tree for each seed, on a bootstrap sample of `train` with `draws` rows of each class.

    A row gets no more votes once its class leads by more than the trees `to_come` could give.
    """
    for tree in range(len(seeds)):
        n_tested = 0
        for i in range(len(tested)):
            first = second = 0.0
            for label in range(len(votes)):
                vote = votes[label, tested[i]]
                first, second = max(first, vote), max(second, min(first, vote))
            room.rows[1, n_tested] = tested[i]
            n_tested += node.regression or first - second < to_come - tree + 0.5
        if not n_tested and not len(decreases):
            return
        counts = node.lines[WEIGHT]
        for i in range(len(train)):
            counts[i] = 0
        start = 0
        for label in range(len(class_sizes)):
            seed, size = _random(seeds[tree], -label), class_sizes[label]
            for draw in range(draws[tree, label]):
                counts[np.uint64(start + _below(size, _random(seed, draw)))] += 1
            start += size
        n_rows = 0
        for i in range(len(train)):
            room.rows[0, np.uint64(n_rows)], room.drawn[train[i]] = train[i], counts[i]
            n_rows += counts[i] > 0
        _plant(room.pending, n_rows, n_tested, seeds[tree])
        _grow(table, columns, limits, node, room, None, votes, decreases)
