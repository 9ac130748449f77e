"""No subject, copy or later row is on both sides of any split."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import bundled, table
from hypothesis import given
from hypothesis import strategies as st

from fsbench import FsbenchError
from fsbench.data.copies import copies
from fsbench.data.dataset import RowKey
from fsbench.data.folds import assign_folds
from fsbench.data.splits import Splitter


def key(values, stated=True):
    return RowKey("key", np.unique(values, return_inverse=True)[1], stated)


@st.composite
def structured(draw):
    """Noise with any mixture of subjects, times, copies, rare classes and a numeric target."""
    rng, rows = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(80, 300))
    data = table(rng.normal(size=(rows, 4)), np.r_[0, 1, rng.geometric(0.6, rows - 2) % 4])
    if draw(st.booleans()):
        data = data.take(np.r_[np.arange(rows - 6), rng.integers(rows - 6, size=6)])
    if draw(st.booleans()):
        data = replace(data, y=rng.normal(size=rows), classes=(), positive=None)
    if draw(st.booleans()):
        data = replace(data, groups=key(rng.integers(draw(st.integers(20, 70)), size=rows)))
    if draw(st.booleans()):
        moments = rng.integers(draw(st.integers(20, 400)), size=rows)
        data = replace(data, order=key(moments), gap=draw(st.integers(0, 2)))
    return data


def assert_apart(data, one, other):
    assert len(one) and len(other)
    assert {row.tobytes() for row in data.X[one]}.isdisjoint(row.tobytes() for row in data.X[other])
    if data.groups:
        assert set(data.groups.codes[one]).isdisjoint(data.groups.codes[other])


@given(structured(), st.integers(0, 5))
def test_nothing_is_on_both_sides(data, seed):
    splitter = Splitter(data, seed=seed)
    design = splitter.design()
    for run in (0, 3, 9, 14):
        train, test = splitter.outer(design.split(run))
        assert_apart(data, train, test)
        if data.order:
            assert data.order.codes[train].max() + data.gap < data.order.codes[test].min()
        fold = splitter.inner(train)
        for number in range(fold.max() + 1):
            assert_apart(data, train[fold != number], train[fold == number])


@given(structured())
def test_a_round_of_splits_holds_out_no_row_twice_and_without_a_time_every_row(data):
    splitter = Splitter(data)
    held = np.concatenate([splitter.outer(n).test for n in range(splitter.design().splits or 10)])
    assert len(set(held)) == len(held) and (data.order or len(held) == data.n_rows)


def test_inner_folds_by_time_are_stretches_that_keep_a_day_whole():
    days = np.random.default_rng(0).integers(60, size=300)
    data = replace(bundled("heart-c").take(np.arange(300)), order=key(days))
    data = replace(data, X=data.X + np.arange(300)[:, None])
    fold = Splitter(data).inner(np.arange(300))
    assert set(fold) == set(range(10))
    assert all(days[fold == k].max() < days[fold == k + 1].min() for k in range(9))


def test_grouped_folds_are_stratified_and_differ_between_rounds():
    rng = np.random.default_rng(0)
    subject = rng.integers(100, size=1000)
    data = replace(table(rng.normal(size=(1000, 3)), (subject < 20) * 1), groups=key(subject))
    tests = [Splitter(data).outer(number).test for number in range(20)]
    assert all(0.1 < data.y[test].mean() < 0.3 and 80 < len(test) < 120 for test in tests)
    assert len({test.tobytes() for test in tests}) == 20


def test_few_groups_are_left_out_one_at_a_time_and_two_are_refused():
    data = replace(bundled("sonar"), groups=key(np.arange(208) % 4))
    assert Splitter(data).design().splits == 4
    with pytest.raises(FsbenchError, match="too few groups in 'key'"):
        Splitter(replace(data, groups=key(np.arange(208) % 2))).design()


@pytest.mark.parametrize("name", ["vote", "iris", "sonar", "m-of-n", "breast-cancer", "mushroom"])
def test_independent_rows_get_wekas_folds(name):
    data = bundled(name)
    expected = np.flatnonzero(assign_folds(data.y, 10, 2) == 3)
    assert (Splitter(data).outer(13).test == expected).all()


@pytest.mark.parametrize("stated", [False, True])
def test_with_nothing_held_out_the_folds_are_the_papers_unless_a_group_is_stated(stated):
    data = replace(bundled("segment"), groups=key(np.arange(2310) // 10, stated))
    fold = Splitter(data, "none").inner(np.arange(2310))
    assert (fold == assign_folds(data.y, 10, 1)).all() != stated


def tables():
    rng = np.random.default_rng(0)
    for levels in (2, 5, 20):
        three = rng.integers(levels, size=(2000, 3))
        yield f"three of {levels}", three, False
        yield f"one-hot of {levels}", np.eye(levels)[three].reshape(2000, -1), False
        yield f"codes and names of {levels}", np.c_[three, -three, three + 1], False
    for width in (13, 30):
        bits = rng.integers(2, size=(2000, width))
        yield f"{width} bits", bits, False
        yield f"{width} bits, oversampled", np.r_[bits[:120], np.tile(bits[:20], (4, 1))], True
    yield "rare words", rng.random((2000, 300)) < 0.004, False
    yield "rounded", rng.normal(size=(3000, 3)).round(1), False
    yield "appended twice", np.tile(rng.normal(size=(100, 2)), (2, 1)), True
    yield "one row repeated", rng.normal(size=(100, 8))[np.r_[:100, 7]], True
    yield "all the same", np.ones((50, 3)), False


@pytest.mark.parametrize(("X", "copied"), [pytest.param(*it, id=name) for name, *it in tables()])
def test_copies_are_told_from_chance(X, copied):
    assert (copies(table(X, np.arange(len(X)) % 2)) is not None) == copied
