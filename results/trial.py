"""Rewrite docs/our-selectors.md from the stored runs: python -m results.trial"""

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from scipy import stats

from fsbench.analysis.runs import CASE, SERIES, measure_runs
from fsbench.experiment.store import read_results
from results.derive import HERE, holds, listed, number

NAMES = ["selectors", "selectors-nb"]
PAGE = HERE.parent / "docs/our-selectors.md"
SIX = ["abc", "ba", "bami", "pso", "aco", "ga"]
OURS = ["consensus", "guided", "abc-mi"]
BUDGET = 1000


class Trial:
    """Some runs, as tables of cases (a data set with a model) by selectors."""

    def __init__(self, runs):
        self.runs = runs
        self.sets = list(runs["dataset"].unique())
        self.accuracy = 100 * self._means("test_accuracy")
        self.sizes, self.score = self._means("n_features"), 100 * self._means("quality")
        self.means = self.accuracy.mean()
        self.best_of_six = self.means[SIX].idxmax()
        self.best_rival = self.means.drop([*SIX, *OURS]).idxmax()

    def _means(self, column):
        """A selector that lacks a case is left out."""
        return self.runs.groupby(SERIES)[column].mean().unstack().dropna(axis=1).round(10)

    def of(self, model):
        return Trial(self.runs[self.runs["classifier"] == model])

    def without(self, dataset):
        return Trial(self.runs[self.runs["dataset"] != dataset])

    def lead(self, rival):
        """That of `consensus`, in points, with a 95% interval over the data sets."""
        leads = (self.accuracy["consensus"] - self.accuracy[rival]).groupby("dataset").mean()
        low, high = stats.ttest_1samp(leads, 0).confidence_interval()
        return leads.mean(), low, high

    def size_shares(self):
        """`consensus` as a percentage of the best of the six: in the mean, and the median case."""
        ours, theirs = self.sizes["consensus"], self.sizes[self.best_of_six]
        return 100 * ours.mean() / theirs.mean(), 100 * (ours / theirs).median()

    def ranks(self):
        return self.score.rank(axis=1, ascending=False).mean().sort_values()

    def race(self):
        """Per case, `guided` against the best mean score of the six after the whole budget."""
        rows = []
        for case, runs in self.runs[self.runs["selector"] == "guided"].groupby(CASE):
            curve = 100 * np.mean([_best_so_far(trace) for trace in runs["trace"]], axis=0)
            target = self.score.loc[case, SIX].max()
            reached = curve >= target - 1e-7
            needed = reached.argmax() + 1 if reached.any() else BUDGET
            rows.append((needed, reached[-1], curve[99] / target))
        return pd.DataFrame(rows, columns=["needed", "reached", "ratio"])


def _best_so_far(trace):
    entries = np.searchsorted(trace.evaluations, np.arange(1, BUDGET + 1), side="right")
    return np.r_[0, trace.quality][entries]


def page():
    templates = Environment(
        loader=FileSystemLoader(HERE),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"number": number, "listed": listed, "gmean": stats.gmean}
    three, others = (measure_runs(read_results(HERE / name)) for name in NAMES)
    return templates.get_template("our-selectors.md.j2").render(
        three=Trial(three), whole=Trial(pd.concat([three, others])), holds=holds
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
