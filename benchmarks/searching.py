"""Whole searches, with the selector, the books and the set-up of the split all counted."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from niapy.algorithms.basic import ParticleSwarmOptimization
from niapy.problems import Problem
from niapy.task import Task
from sklearn.model_selection import cross_val_score

import fsbench
from benchmarks.common import (
    command_seconds,
    cpu_seconds,
    duration,
    generated,
    heading,
    row,
    saved,
    times,
)
from benchmarks.scoring import counterpart, side_by_side
from fsbench.data.preprocessing import scaled
from fsbench.scoring.model import Model
from fsbench.search.landscape import Landscape
from fsbench.search.settings import Settings
from fsbench.search.single import search, warm_up
from fsbench.selectors.names import BUILT_IN


class Wrapper(Problem):
    """Feature selection as NiaPy's users write it."""

    def __init__(self, data, classifier):
        super().__init__(data.n_features, 0, 1)
        self.X, self.y = scaled(data, "zscore", np.ones(data.n_rows, bool)), data.y
        self.model, self.splits = (
            counterpart(data, classifier, data.n_features // 2),
            fsbench.Scorer(data, "nb").splits,
        )

    def _evaluate(self, x):
        if not (x > 0.5).any():
            return 1.0
        return 1 - cross_val_score(self.model, self.X[:, x > 0.5], self.y, cv=self.splits).mean()


def _niapy(data, classifier):
    task = Task(Wrapper(data, classifier), max_evals=30 if data.n_rows > 1000 else 150)
    algorithm = ParticleSwarmOptimization(population_size=10, seed=0)
    return cpu_seconds(lambda: algorithm.run(task), 0) / task.evals


def _search(data, classifier, name, budget):
    """CPU seconds and the outcome of one search, which shares no cache with any other."""
    settings, classifier = Settings(budget=budget), Model(classifier)
    selector = BUILT_IN[name]()
    warm_up(selector, classifier, settings, data.task)
    start = time.process_time()
    found = search(selector, Landscape(data, classifier, settings), settings, 0)
    return time.process_time() - start, found


def against_niapy():
    """A whole search, per evaluation"""
    cases = [
        (fsbench.load_dataset(name), classifier)
        for classifier in ("nb", "svm")
        for name in ("wdbc", "sonar", "spambase")
    ]
    theirs = [_niapy(*case) for case in cases]
    heading("Selector", *(f"{data.name}, {classifier}" for data, classifier in cases))
    row("NiaPy's PSO with scikit-learn", *map(duration, theirs))
    for name in ("abc", "ba", "bami", "pso", "aco", "ga", "random", "sfs", "mrmr", "guided"):
        cells = []
        for (data, classifier), baseline in zip(cases, theirs, strict=True):
            slow = classifier == "svm" and data.n_rows > 1000
            repeats = [
                _search(data, classifier, name, 300 if slow else 2000)
                for _ in range(1 if classifier == "svm" else 5)
            ]
            ours = np.median([seconds / found.evaluations for seconds, found in repeats])
            cells.append(times(baseline / ours))
        row(name, *cells)


def through_the_command():
    """Ten runs of random search on a file of 3,772 x 29, on one core"""
    heading("Model", "Budget", "The command", "scikit-learn, for as many subsets", "Ratio")
    budgets = {"nb": 2000, "ridge": 2000, "logistic": 500, "knn": 100, "tree": 50, "svm": 30}
    for model, budget in {**budgets, "forest": 5}.items():
        data = generated(3772, 29, classes=0 if model == "ridge" else 2)
        theirs, _ = side_by_side(data, model)
        with tempfile.TemporaryDirectory() as folder:
            study = ["run", "--data", saved(data, Path(folder)), "--model", model, "--jobs", 1]
            study += ["--selector", "random", "--no-baselines", "--budget", budget]
            ours = command_seconds(*study, "--out", Path(folder, "out"))
            theirs *= pd.read_csv(Path(folder, "out/runs.csv"))["distinct_evaluations"].sum()
        row(model, budget, duration(ours), duration(theirs), times(theirs / ours))


def exhaustive():
    """Exhaustive search"""
    heading("Data", "Classifier", "Subsets", "Time")
    cases = [(fsbench.load_dataset(name), "nb") for name in ("credit", "mushroom", "led", "autos")]
    for data, classifier in [
        *cases,
        (generated(1000, 24), "nb"),
        (fsbench.load_dataset("heart-c"), "svm"),
    ]:
        seconds, found = _search(data, classifier, "exhaustive", None)
        row(data.name, classifier, f"{found.evaluations:,}", duration(seconds))
