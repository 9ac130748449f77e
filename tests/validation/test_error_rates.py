"""The test for each design is seldom wrong, and can find a difference."""

import pytest

from benchmarks.honesty import DESIGNS, called_different


@pytest.mark.parametrize("design", DESIGNS[2:])
def test_one_selector_under_two_labels_is_seldom_called_different(design):
    # A true rate of 5% gives more than 3 of 16 about once in 140 times.
    assert max(called_different(design, 16, {})) <= 3 / 16


@pytest.mark.parametrize("design", DESIGNS[2:])
def test_a_planted_difference_is_found(design):
    starved = {"budget": 1, "max_features": 1}
    accuracy, size, _ = called_different(design, 4, starved, signal=1.5, rows=720)
    # Six or twelve subjects differ too much among themselves for accuracy to show it.
    assert (size if design in ("few groups", "panel") else accuracy) >= 0.75
