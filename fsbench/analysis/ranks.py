"""Which selector is best across data sets: Friedman's test, then Wilcoxon's with Holm."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy import stats

from fsbench.analysis.bayes import BAYES_COLUMNS, FEWEST_DATASETS, signed_rank, verdicts
from fsbench.analysis.measures import Measure
from fsbench.analysis.pairs import judged, matches
from fsbench.analysis.runs import grouped
from fsbench.analysis.significance import ALPHA, Pairing, compare_samples
from fsbench.analysis.ties import ranked, settled
from fsbench.arrays import Floats
from fsbench.metrics import ratio

ACROSS_COLUMNS = [
    *["classifier", "metric", "a", "b", "test", "p_value", "p_adjusted", "effect", "verdict"],
    *["difference", "low", "high", "wins", "ties", "losses", "outcome", "decidable"],
    *BAYES_COLUMNS,
]


@dataclass(frozen=True)
class MeanRanks:
    mean_ranks: dict[str, float]
    """Best first; rank 1 is best."""
    datasets: list[str]
    left_out: list[str]
    """Selectors and data sets outside the largest block in which every figure compares."""
    friedman_p: float | None
    """None for two selectors, which need no omnibus test."""
    pairs: pd.DataFrame
    """ACROSS_COLUMNS. `wins`, `ties` and `losses` count the data sets by a's mean against b's."""

    @property
    def decidable(self) -> bool:
        """Whether there are enough data sets for any of the pairs to differ significantly."""
        return bool(self.pairs["decidable"].any())

    def cliques(self) -> list[tuple[str, ...]]:
        """The longest stretches of the ranking in which every pair was tested and tied."""
        labels = list(self.mean_ranks)
        tied = self.pairs[self.pairs["outcome"] == 0]
        level = {frozenset(pair) for pair in zip(tied["a"], tied["b"], strict=True)}
        found, end = [], 0
        for start in range(len(labels)):
            reach = end = max(end, start + 1)
            while end < len(labels) and all(
                {each, labels[end]} in level for each in labels[start:end]
            ):
                end += 1
            if end > reach:
                found.append(tuple(labels[start:end]))
        return found


def rank_selectors(
    summary: pd.DataFrame, measure: Measure, control: str | None = None
) -> MeanRanks | None:
    """Rank one classifier's rows of `summarise`. None without two selectors on two data sets."""
    datasets, selectors = _largest_block(summary, control)
    if not datasets:
        return None
    means = summary.pivot(index="dataset", columns="selector", values="mean")
    scores = settled(means.loc[datasets, selectors].to_numpy())
    ranks = ranked(-measure.sign * scores)
    friedman_p = None
    if len(selectors) > 2:
        friedman_p = float(stats.friedmanchisquare(*ranks.T).pvalue) if np.ptp(ranks) else 1.0

    pairs = pd.DataFrame(matches(selectors, control), columns=["a", "b"])
    a, b = ([selectors.index(label) for label in pairs[side]] for side in "ab")
    lead = ranks.T[b] - ranks.T[a]
    tests = compare_samples(scores.T[a], scores.T[b], Pairing(paired=True), "wilcoxon").assign(
        classifier=summary["classifier"].iloc[0],
        wins=(lead > 0).sum(axis=1),
        ties=(lead == 0).sum(axis=1),
        losses=(lead < 0).sum(axis=1),
    )
    chances = _chances(scores.T[a], scores.T[b], measure)
    tests = tests.join(verdicts(chances, len(datasets) >= FEWEST_DATASETS))
    allowed = friedman_p is None or friedman_p < ALPHA
    mean_ranks = zip(selectors, ranks.mean(axis=0).tolist(), strict=True)
    return MeanRanks(
        mean_ranks=dict(sorted(mean_ranks, key=lambda entry: entry[1])),
        datasets=datasets,
        left_out=[*means.columns.difference(selectors), *means.index.difference(datasets)],
        friedman_p=friedman_p,
        pairs=judged(pairs.join(tests), measure, ["classifier"], allowed)[ACROSS_COLUMNS],
    )


def _chances(a: Floats, b: Floats, measure: Measure) -> Floats:
    if not measure.span:
        return np.full((len(a), 3), np.nan)
    whole = np.abs(a + b) / 2 if measure.relative else measure.span
    return signed_rank(ratio(measure.sign * (a - b), whole), measure.rope)


def _largest_block(summary: pd.DataFrame, control: str | None) -> tuple[list[str], list[str]]:
    """Friedman's test needs every selector on every data set."""
    fields = [
        (dataset, set(rivals["selector"]))
        for (dataset, _), rivals in grouped(summary, ["dataset", "basis"])
    ]
    labels = list(summary["selector"].unique())
    candidates = dict.fromkeys(frozenset(one & other) for _, one in fields for _, other in fields)
    blocks = [
        (datasets, [label for label in labels if label in selectors])
        for selectors in candidates
        if len(selectors) > 1 and (control is None or control in selectors)
        if len(datasets := [dataset for dataset, field in fields if selectors <= field]) > 1
    ]
    return max(blocks, key=lambda block: len(block[0]) * len(block[1]), default=([], []))
