"""Two-sample tests, for many pairs at once: row i of `a` is tested against row i of `b`."""

import math
import warnings
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
lazy from scipy import stats
lazy from statsmodels.stats.diagnostic import lilliefors

from fsbench.analysis.ties import differences, ranked, settled
from fsbench.arrays import Floats, Masks
from fsbench.evaluation.estimate import ALPHA as ALPHA

TOO_FEW = "too few runs"
MISSES_LAST = " (ranks; misses last)"
type TestChoice = Literal["auto", "t", "wilcoxon"]


@dataclass(frozen=True)
class Pairing:
    """How two samples came about, which decides the test that fits them."""

    paired: bool
    held_out: float = 0.0
    """The share of rows that each run held out. Such runs overlap in the rest."""
    row_variance: float = 0.0
    parts: int = 0
    """Where every run held out the same rows: how much the difference would vary with other such
    rows, by a jackknife over so many parts of them."""

    @property
    def overlap(self) -> float:
        """Nadeau and Bengio's correction: test rows / training rows."""
        return self.held_out / (1 - self.held_out)


def compare_samples(a: Floats, b: Floats, design: Pairing, test: TestChoice) -> pd.DataFrame:
    """Per row: `test`, `p_value`, `difference` (a - b) from `low` to `high`, `effect`, `larger`.

    `larger` is 1, 0 or -1 as the test sees a above, level with or below b, and `smallest_p` is
    the least that it could give on samples of this size. Infinite values are misses; a row that
    has any is analysed as ranks. Whatever the test, `error` and `freedom` are those of the t
    statistic that fits the design; an error of zero is `believed` only from enough runs.
    """
    if min(a.shape[1], b.shape[1]) < 2:
        return pd.DataFrame({"test": TOO_FEW, "larger": 0}, index=range(len(a)))
    pooled = settled(np.hstack([a, b]))
    missed = np.isinf(pooled.max(axis=1))
    pooled[missed] = ranked(pooled[missed])
    a, b = np.hsplit(pooled, [a.shape[1]])

    overlap = design.overlap if test == "auto" else 0.0
    on_one_set = test == "auto" and design.parts > 1
    gaps = differences(a, b) if design.paired else np.empty(0)
    t_test = partial(_paired_t, gaps) if design.paired else partial(_welch_t, a, b)
    result = _jackknife_t(a, b, design) if design.parts > 1 else t_test(design.overlap)
    if test != "auto":
        result = t_test(0.0).assign(**result[["error", "freedom", "believed"]])
    result["effect"] = _matched_rank_biserial(gaps) if design.paired else _cliffs_delta(a, b)
    result["larger"] = np.sign(result["difference"]).astype(int)

    by_rank = np.full(len(a), test == "wilcoxon")
    if test == "auto" and not (overlap or on_one_set):
        by_rank = missed | ~_normal_with_equal_spread(a, b, ~missed)
        if not by_rank.all():
            student = stats.ttest_ind(a[~by_rank], b[~by_rank], axis=1)
            found = np.column_stack([student.pvalue, *student.confidence_interval(1 - ALPHA)])
            result.loc[~by_rank, ["p_value", "low", "high"]] = found
            result.loc[~by_rank, "test"] = "Student t"
    if by_rank.any():
        floor = _smallest_p(a, b, design.paired)
        p = _signed_rank(gaps[by_rank]) if design.paired else _rank_sum(a[by_rank], b[by_rank])
        result.loc[by_rank, "test"] = f"Wilcoxon {'signed-rank' if design.paired else 'rank-sum'}"
        result.loc[by_rank, "p_value"] = np.maximum(p, floor)
        result.loc[by_rank, "smallest_p"] = floor
        result.loc[by_rank, "larger"] = np.sign(result["effect"][by_rank]).astype(int)
    result.loc[missed, "test"] += MISSES_LAST
    return result


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values. statsmodels runs the garbage collector on each call for these."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1.0, adjusted)[np.argsort(order)]


def _paired_t(gaps: Floats, overlap: float) -> pd.DataFrame:
    n = gaps.shape[1]
    variance = _variance(gaps) * (1 / n + overlap)
    name = "corrected paired t" if overlap else "paired t"
    return _t_test(name, gaps.mean(axis=1), variance, n - 1, _smallest_p(gaps, gaps, paired=True))


def _welch_t(a: Floats, b: Floats, overlap: float) -> pd.DataFrame:
    n, m = a.shape[1], b.shape[1]
    of_a, of_b = _variance(a) * (1 / n + overlap), _variance(b) * (1 / m + overlap)
    share = np.divide(of_a, of_a + of_b, out=np.ones(len(a)), where=of_a + of_b > 0)
    freedom = 1 / (share**2 / (n - 1) + (1 - share) ** 2 / (m - 1))
    name = "corrected Welch t" if overlap else "Welch t"
    return _t_test(name, _mean_gap(a, b), of_a + of_b, freedom, _smallest_p(a, b, paired=False))


def _jackknife_t(a: Floats, b: Floats, design: Pairing) -> pd.DataFrame:
    """The runs show what other seeds would change, and the jackknife what other rows would."""
    n, m = a.shape[1], b.shape[1]
    variance = _variance(a) / n + _variance(b) / m + design.row_variance
    freedom = min(design.parts, n, m) - 1 if np.ptp(a) or np.ptp(b) else design.parts - 1
    return _t_test("jackknife t", _mean_gap(a, b), variance, freedom, 2 / 2**design.parts)


def _mean_gap(a: Floats, b: Floats) -> Floats:
    means = settled(np.column_stack([a.mean(axis=1), b.mean(axis=1)]))
    return differences(*np.hsplit(means, 2))[:, 0]


def _t_test(
    name: str, gap: Floats, variance: Floats, freedom: Floats | int, exact_p: float
) -> pd.DataFrame:
    """A gap without variance makes t infinite, and p zero.

    A few runs can agree by chance, so that is believed only where `exact_p`, the chance of so
    one-sided a result, is significant too.
    """
    error, varies = np.sqrt(variance), variance > 0
    t = np.divide(np.abs(gap), error, out=np.zeros(len(gap)), where=varies)
    constant = 0.0 if exact_p < ALPHA else exact_p
    p = np.where(varies | (gap == 0), 2 * stdtr(freedom, -t), constant)
    margin = -stdtrit(freedom, ALPHA / 2) * error
    interval = {"difference": gap, "low": gap - margin, "high": gap + margin}
    spread = {"error": error, "freedom": freedom, "believed": varies | (exact_p < ALPHA)}
    return pd.DataFrame({"test": name, "p_value": p, **interval, **spread, "smallest_p": 0.0})


def _variance(samples: Floats) -> Floats:
    """Shifted, so that it is exactly zero for a constant."""
    variance: Floats = (samples - samples[:, :1]).var(axis=1, ddof=1)
    return variance


def _smallest_p(a: Floats, b: Floats, paired: bool) -> float:
    """The chance of the most extreme arrangement, in either direction."""
    n, m = min(a.shape[1], 500), min(b.shape[1], 500)  # Beyond that it underflows.
    return 2 / (1 << n if paired else math.comb(n + m, n))


def _signed_rank(gaps: Floats) -> Floats:
    """Pair by pair, since the method depends on the ties and zeros of each."""
    return np.array([_signed_rank_p(row[row != 0]) for row in gaps])


def _signed_rank_p(gaps: Floats) -> float:
    if len(gaps) > 13:
        # SciPy's own choice of method has changed between versions, so it is made here.
        exact = len(gaps) <= 50 and len(np.unique(np.abs(gaps))) == len(gaps)
        return float(stats.wilcoxon(gaps, method="exact" if exact else "approx").pvalue)
    # Every choice of signs, as SciPy would try them where there are ties, but in far less time.
    ranks, sums = ranked(np.abs(gaps)[None])[0], np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums - rank, sums + rank])
    return float(np.mean(np.abs(sums) >= abs(np.sign(gaps) @ ranks)))


def _rank_sum(a: Floats, b: Floats) -> Floats:
    """Exact for small samples without ties, as SciPy would choose for each pair alone."""
    pooled = np.sort(np.hstack([a, b]), axis=1)
    exact = np.diff(pooled).all(axis=1) & (min(a.shape[1], b.shape[1]) <= 8)
    varies = pooled[:, 0] < pooled[:, -1]
    p = np.ones(len(a))
    for method, rows in [("exact", exact), ("asymptotic", varies & ~exact)]:
        if rows.any():
            p[rows] = stats.mannwhitneyu(a[rows], b[rows], axis=1, method=method).pvalue
    return p


def _cliffs_delta(a: Floats, b: Floats) -> Floats:
    n, m = a.shape[1], b.shape[1]
    rank_sum = ranked(np.hstack([a, b]))[:, :n].sum(axis=1)
    delta: Floats = (2 * rank_sum - n * (n + m + 1)) / (n * m)
    return delta


def _matched_rank_biserial(gaps: Floats) -> Floats:
    """The signed share of the rank sum. Tied pairs keep their ranks, and so dilute it."""
    ranks = ranked(np.abs(gaps))
    effect: Floats = (np.sign(gaps) * ranks).sum(axis=1) / ranks.sum(axis=1)
    return effect


def _normal_with_equal_spread(a: Floats, b: Floats, candidates: Masks) -> Masks:
    """The BAMI paper's conditions for the t-test: Lilliefors' test, then Levene's."""
    passes = candidates.copy()
    for samples in (a, b):
        passes[passes] = [_looks_normal(row.tobytes()) for row in samples[passes]]
    if passes.any():
        with warnings.catch_warnings(action="ignore"):  # Two-valued samples divide 0 by 0.
            passes[passes] = (
                stats.levene(a[passes], b[passes], center="mean", axis=1).pvalue > ALPHA
            )
    return passes


@lru_cache(maxsize=256)
def _looks_normal(sample: bytes) -> bool:
    """Cached, as a sample takes part in many pairs."""
    values = np.frombuffer(sample)
    return len(values) >= 4 and bool(np.ptp(values) > 0 and lilliefors(values)[1] > ALPHA)
