import numpy as np
from scipy.stats import rankdata

from fsbench.analysis.ties import ranked, settled


def test_ranks_are_those_of_scipy():
    values = np.random.default_rng(0).choice([-0.0, 0.0, 0.1, 2.5, np.inf], (50, 9))
    assert (ranked(values) == rankdata(values, axis=1)).all()
    assert ranked(values[:0]).shape == (0, 9)


def test_each_row_is_settled_by_its_own_scale():
    values = np.array([[0.1 + 0.2, np.inf, 0.3, 0.2], [2e-17, 1e-17, 0, 1e-17]])
    assert settled(values).tolist() == [[0.3, np.inf, 0.3, 0.2], values[1].tolist()]
