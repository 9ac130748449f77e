import numpy as np
import pytest
from helpers import mixed_tables, table
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, zscore
from sklearn.preprocessing import minmax_scale

from fsbench.data.preprocessing import binned, filled, scaled

NAN = np.nan


def test_gaps_get_the_mean_or_the_first_declared_mode_of_the_fitted_rows():
    data = table([[1, 2], [3, 1], [NAN, NAN], [100, 2]], [0, 1, 0, 1], [0, 3])
    assert filled(data, np.arange(4) < 3)[2].tolist() == [2, 1]


@given(mixed_tables())
def test_scaling_leaves_nominal_features_alone(data):
    everything, numeric = np.ones(data.n_rows, bool), data.n_categories == 0
    X = filled(data, everything)
    for scale, expected in (
        ("zscore", zscore(X, ddof=1)),
        ("minmax", minmax_scale(X)),
        ("none", X),
    ):
        assert scaled(data, scale, everything) == pytest.approx(
            np.where(numeric, expected, X), abs=1e-9
        )


@pytest.mark.parametrize("scale", ["zscore", "minmax"])
def test_the_largest_numbers_scale_like_small_ones(scale):
    small = np.array([1, 1, 1, -1, 0.5, NAN])
    X = scaled(table(np.c_[small, small * 1.7e308], np.arange(6) % 2), scale, np.ones(6, bool))
    assert X[:, 1] == pytest.approx(X[:, 0])


@given(st.lists(st.integers(0, 12), min_size=2, max_size=80), st.integers(2, 7))
def test_bins_go_by_middle_rank(values, bins):
    data = table(np.c_[[*values, NAN]], np.arange(len(values) + 1) % 2)
    codes = binned(data, bins, np.ones(data.n_rows, bool)).X[:, 0]
    assert (codes[:-1] == (2 * rankdata(values) - 1) * bins // (2 * len(values))).all()
    assert np.isnan(codes[-1])
    assert len(set(codes[:-1])) >= min(2, len(set(values)))


def test_bins_are_learnt_from_the_fitted_rows():
    data = table(np.c_[[*range(10), -50, 50, 50, 50]], np.arange(14) % 2)
    assert binned(data, 5, np.arange(14) < 10).X[:, 0].tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
        4,
        4,
        0,
        4,
        4,
        4,
    ]
