"""Everything that is known about one measure with one classifier."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from fsbench.analysis.floors import floor_evidence, floors
from fsbench.analysis.measures import Measure, measured
from fsbench.analysis.pairs import pairwise_tests, seen_from_both_sides
from fsbench.analysis.ranks import MeanRanks, rank_selectors
from fsbench.analysis.runs import CASE, grouped
from fsbench.analysis.significance import TestChoice
from fsbench.analysis.summaries import summarise
from fsbench.analysis.ties import TOLERANCE
from fsbench.errors import unknown


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    classifier: str
    control: str | None
    summary: pd.DataFrame
    """The rows of `summarise`, and whether each is the `best` of those that it compares with."""
    pairs: pd.DataFrame
    floors: dict[str, float]
    """By data set, the measure with no features, where it has such a value."""
    runs: pd.DataFrame
    """As `measured` has them, with their `origin`, `n_features` and floors."""

    @cached_property
    def ranking(self) -> MeanRanks | None:
        return rank_selectors(self.summary, self.measure, self.control)

    @cached_property
    def against_reference(self) -> pd.DataFrame:
        """The pairs whose b is the control or, without one, the data set's best selector."""
        if self.control:
            return self.pairs
        leaders = self.summary[self.summary["best"]].drop_duplicates(["dataset", "basis"])
        references = leaders[["dataset", "selector"]].rename(columns={"selector": "b"})
        return seen_from_both_sides(self.pairs).merge(references)

    @cached_property
    def standings(self) -> Standings | None:
        """Across the ranked data sets, or on the only one."""
        if self.ranking:
            ranks, datasets = self.ranking.mean_ranks, self.ranking.datasets
            both = seen_from_both_sides(self.ranking.pairs)
            pairs = both[both["b"] == (self.control or next(iter(ranks)))]
            return Standings(list(ranks), datasets, pairs)
        if self.summary["dataset"].nunique() > 1 or self.summary["basis"].nunique() > 1:
            return None
        ordered = self.summary.sort_values("mean", ascending=self.measure.sign < 0, kind="stable")
        datasets = [ordered["dataset"].iloc[0]]
        return Standings(ordered["selector"].tolist(), datasets, self.against_reference)

    def tallies(self) -> pd.DataFrame:
        """By selector: its significant `wins`, `ties` and `losses` within the data sets."""
        both = seen_from_both_sides(self.pairs) if self.control is None else self.pairs
        both = both[both["p_value"].notna()]
        counts = {
            "wins": both["outcome"] > 0,
            "ties": both["outcome"] == 0,
            "losses": both["outcome"] < 0,
        }
        return pd.DataFrame(counts).groupby(both["a"]).sum()

    def floor_over(self, datasets: list[str]) -> float | None:
        """The mean, if they all have one."""
        if not self.floors.keys() >= set(datasets):
            return None
        return sum(self.floors[name] for name in datasets) / len(datasets)

    def means_over(self, datasets: list[str]) -> dict[str, float]:
        """For the selectors that have them all."""
        means = self.summary.pivot(index="dataset", columns="selector", values="mean")
        return {str(k): v for k, v in means.reindex(datasets).mean(skipna=False).dropna().items()}


class Standings(NamedTuple):
    selectors: list[str]
    """Best first."""
    datasets: list[str]
    pairs: pd.DataFrame
    """Each selector as `a`, against the control or the best."""


def compare_selectors(
    runs: pd.DataFrame, measure: Measure, control: str | None = None, test: TestChoice = "auto"
) -> list[Comparison]:
    """One comparison for each classifier that has the measure."""
    if control is not None and control not in (labels := list(runs["selector"].unique())):
        raise unknown("control", control, labels)
    lowest = runs.filter([*CASE, *floor_evidence(measure)])
    runs = measured(runs, measure, "origin", "n_features", *floor_evidence(measure))
    summary = summarise(runs, measure)
    score = measure.sign * summary["mean"]
    top = score.groupby([summary[key] for key in ("dataset", "classifier", "basis")]).transform(
        "max"
    )
    summary["best"] = (top - score).abs() <= TOLERANCE * top.abs()
    pairs = pairwise_tests(runs, measure, control, "t" if measure.is_pseudo else test)
    return [
        Comparison(
            measure,
            classifier,
            control,
            rows,
            pairs[pairs["classifier"] == classifier],
            floors(lowest[lowest["classifier"] == classifier], measure),
            runs if len(rows) == len(summary) else runs[runs["classifier"] == classifier],
        )
        for (classifier,), rows in grouped(summary, ["classifier"])
    ]
