"""What a worker needs to know of a study. It imports little, so that workers start fast."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any, NamedTuple

import cloudpickle

from fsbench.data.dataset import Dataset
from fsbench.errors import FsbenchError
from fsbench.experiment.records import Manifest
from fsbench.scoring.model import Model
from fsbench.search.selector import Selector


class Task(NamedTuple):
    """One search. It gives one run, unless the selector searches once per split."""

    series: int
    runs: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """The manifest, and the objects behind its labels. Each worker gets it once."""

    manifest: Manifest
    datasets: dict[str, Dataset]
    classifiers: dict[str, Model]
    selectors: dict[str, Selector]

    def packed(self) -> bytes:
        """For the way to a worker; pickles are never stored."""
        try:
            return bytes(cloudpickle.dumps(self))
        except (PicklingError, TypeError) as error:
            raise FsbenchError(
                f"A selector or classifier cannot be sent to the workers: {error}. Create that "
                "object inside a method, or run with one job."
            ) from error

    def ground(self, task: Task) -> tuple[Any, ...]:
        """Tasks on the same ground share their folds, tables and cached scores."""
        series = self.manifest.series[task.series]
        split = self.manifest.protocol.split(task.runs[0])
        settings = series.settings
        scoring = settings.criterion, *settings.preprocessing.values()
        return series.dataset, series.classifier, split, *scoring

    def tasks(self, done: Container[tuple[str, str, str, int]]) -> list[list[Task]]:
        """What is left to do, grouped by ground."""
        groups = defaultdict(list)
        for number, series in enumerate(self.manifest.series):
            shared = self.selectors[series.selector].once_per_split
            searches = defaultdict(list)
            for run in range(series.runs):
                if (*series.key, run) not in done:
                    searches[self.manifest.protocol.split(run) if shared else run].append(run)
            for runs in searches.values():
                task = Task(number, tuple(runs))
                groups[self.ground(task)].append(task)
        return list(groups.values())
