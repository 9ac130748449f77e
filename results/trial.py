"""Rewrite docs/our-selectors.md from the stored runs: python -m results.trial"""

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from scipy import stats

from fsbench.analysis.evidence import Evidence
from fsbench.analysis.runs import CASE, SERIES
from fsbench.experiment.store import read_results
from results.derive import HERE, holds, listed, number

NAMES = ["selectors", "selectors-nb", "selectors-lean"]
PAGE = HERE.parent / "docs/our-selectors.md"
UNSEEN = HERE / "unseen.csv"
METAHEURISTICS = ["abc", "ba", "bami", "pso", "aco", "ga"]
OURS = ["lean", "consensus", "guided", "abc-mi"]
BUDGET = 1000


class Trial:
    """Means over runs, with a row for each data set, model and selector."""

    def __init__(self, table):
        self.table = table
        self.sets = list(table.index.unique("dataset"))
        self.accuracy, self.sizes, self.score = map(self._wide, ["accuracy", "size", "score"])
        self.means = self.accuracy.mean()
        self.best_metaheuristic = self.means[METAHEURISTICS].idxmax()
        self.race = table.xs("guided", level="selector")

    def _wide(self, column):
        """Cases by selectors. A selector that lacks a case is left out."""
        return self.table[column].unstack().dropna(axis=1)

    def only(self, level, labels):
        return Trial(self.table[self.table.index.isin(labels, level)])

    def by_width(self, features):
        """The data sets with fewer features than that, and the others."""
        is_narrow = self.sizes["all"].groupby("dataset").first() < features
        return [self.only("dataset", is_narrow.index[it]) for it in (is_narrow, ~is_narrow)]

    @property
    def best_other(self):
        """Of the selectors that are neither ours nor among the metaheuristics."""
        return self.means.drop([*METAHEURISTICS, *OURS], errors="ignore").idxmax()

    def lead(self, selector, rivals):
        """Over one rival or the mean of several: in points, with a 95% interval over data sets."""
        theirs = self.accuracy[np.atleast_1d(rivals)].mean(axis=1)
        leads = (self.accuracy[selector] - theirs).groupby("dataset").mean()
        return leads.mean(), *stats.ttest_1samp(leads, 0).confidence_interval()

    def ranks(self):
        return self.score.rank(axis=1, ascending=False).mean().sort_values()


def summary(runs):
    """What a Trial is made of. `guided` also has its race against the metaheuristics."""
    measures = {"test_accuracy": "accuracy", "n_features": "size", "quality": "score"}
    table = runs.groupby(SERIES)[list(measures)].mean().rename(columns=measures)
    table = (table * [100, 1, 100]).round(8)
    scores = table["score"].unstack()[METAHEURISTICS]
    for case, own in runs[runs["selector"] == "guided"].groupby(CASE):
        curve = 100 * np.mean([_best_so_far(trace) for trace in own["trace"]], axis=0)
        best, row = scores.loc[case].max(), (*case, "guided")
        for name, target in {"to_best": best, "to_mean": scores.loc[case].mean()}.items():
            reached = curve >= target - 1e-7
            table.loc[row, name] = reached.argmax() + 1 if reached.any() else np.nan
    return table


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
    studies = {name: read_results(HERE / name) for name in NAMES}
    table = summary(Evidence(studies).runs)
    contested = table.xs("consensus", level="selector").index  # `lean` has more cases.
    bundled = Trial(table[table.index.droplevel("selector").isin(contested)])
    return templates.get_template("our-selectors.md.j2").render(
        bundled=bundled,
        three=bundled.only("dataset", list(studies["selectors"].manifest.datasets)),
        unseen=Trial(pd.read_csv(UNSEEN, index_col=SERIES)),
        metaheuristics=METAHEURISTICS,
        budget=BUDGET,
        holds=holds,
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
