"""The stored form of results. A change here needs a new FORMAT and a migration."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from fsbench.data.design import Design, Validation
from fsbench.data.target import Target
from fsbench.metrics import METRICS, Metric
from fsbench.search.settings import Settings
from fsbench.search.traits import Traits

FORMAT = 3
type Step = Literal["guard", "fill", "scale", "encode"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Sweep(Stored):
    """How a variant, from a `sweep` or an `ablate`, differs from the entry that it varies."""

    of: str
    """That entry's label."""
    values: dict[str, Any]
    ablation: str = ""
    """Its name, if it is one."""


class Method(Stored):
    """A model or a selector, with everything that decides what it does."""

    name: str
    parameters: dict[str, Any]
    code: str | None = None
    """A digest of its source, if it is not built in."""
    sweep: Sweep | None = None
    defaults: dict[str, Any] = {}
    """Of the function or the library's class behind it."""

    @property
    def values(self) -> dict[str, Any]:
        """Its parameters as a config would give them, whether it does or not."""
        own = self.defaults | self.parameters
        passed_on: dict[str, Any] = own.pop("options", {}) | own.pop("keywords", {})
        return own | passed_on


class ModelMethod(Method):
    title: str = ""
    portable: bool = False
    """Whether every CPU gives the same predictions."""
    preparation: dict[str, list[Step]] = {}
    """What is done to the features for the model, or for each that `auto` chooses among."""


class SelectorMethod(Method):
    traits: Traits = Traits()
    title: str = ""
    """What it is, in words that can follow "is" in a methods paragraph."""
    citation: str = ""
    """Its references, one to a line."""


class Protocol(Stored):
    """What every run in a folder has in common."""

    validation: Validation
    metric: str
    """What `search_accuracy` measures, and tables lead with."""
    seed: int
    folds: int
    fold_seed: int
    defaults: Settings
    assess_with: dict[str, ModelMethod] = {}
    sizes: list[int] | Literal["auto"] = []


class DatasetFacts(Stored):
    checksum: str
    rows: int
    features: list[str]
    nominal: list[str]
    classes: dict[str, int]
    missing_cells: int
    relevant: list[int]
    """1-based features known to determine the class; empty where none are known."""
    credit: str
    design: Design
    floor: float
    """The study's metric on all rows, with no features."""
    shares: list[float] = []
    """Of each class, which is all that is known with no features."""
    positive: int | None = None
    """A position in `classes`, which are empty for a numeric target."""
    weight: str | None = None
    """If the rows have weights: their column, if there is one."""
    constant: list[int] = []
    """1-based features that are empty or have one value."""
    sizes: dict[str, int] = {}
    """How many features from the top are assessed, by a name that holds across data sets."""

    @property
    def target(self) -> Target:
        return Target.of(self.classes, self.positive)


class Series(Stored):
    """The runs of one selector with one classifier on one data set, by their labels."""

    dataset: str
    classifier: str
    selector: str
    settings: Settings
    runs: int
    """How many are planned."""
    removed: bool = False
    """Whether its runs are all that is left of it, since the config no longer has it."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.dataset, self.classifier, self.selector


class Environment(Stored):
    libraries: dict[str, str]
    system: str
    cpu: str
    cpu_features: str


class Manifest(Stored):
    format: int = FORMAT
    name: str
    protocol: Protocol
    datasets: dict[str, DatasetFacts]
    classifiers: dict[str, ModelMethod]
    selectors: dict[str, SelectorMethod]
    series: list[Series]
    control: str | None = None
    published: dict[str, dict[str, dict[str, float]]] = {}
    """Other people's figures to print beside ours, by measure, selector and data set."""
    environments: list[Environment]
    """Every set-up that computed runs for the folder."""

    @property
    def metric(self) -> Metric:
        return METRICS[self.protocol.metric]

    @property
    def holds_out(self) -> bool:
        return self.protocol.validation == "held-out"

    @property
    def headline(self) -> str:
        """The measure that tables lead with."""
        return f"test_{self.protocol.metric}" if self.holds_out else "search_accuracy"

    @property
    def versions(self) -> list[str]:
        """Those of fsbench that made the runs."""
        return list(dict.fromkeys(each.libraries.get("fsbench", "") for each in self.environments))


# A study has these by the million, and a model takes several times the memory and time.
@dataclass(slots=True)
class Trace:
    """One entry in each list for every time that a run's best subset changed."""

    evaluations: list[int]
    iterations: list[int]
    seconds: list[float]
    quality: list[float]
    """The criterion less the size penalty, rounded so that ties are exact. It never falls."""
    size: list[int]

    def __post_init__(self) -> None:
        lengths = len(self.iterations), len(self.seconds), len(self.quality), len(self.size)
        if lengths != (len(self.evaluations),) * 4:
            raise ValueError("the lists differ in length")


@dataclass(slots=True)
class Predictions:
    """Arrays with an entry for each held-out row, in file order, as `predictions.pack` has them."""

    predicted: str
    scores: str | None = None
    """Decision scores, row by row: one for each class, or one for the second of two."""
    has_probabilities: bool = False
    """Whether the scores are log-odds."""


@dataclass(slots=True, kw_only=True)
class Assessment:
    truth: str
    weights: str | None = None
    origin: float = 0
    """The searched rows' mean of a numeric target. Truth and predictions are relative to it."""
    parts: str | None = None
    """If all runs hold out the same rows: their folds, which show how much depends on the rows."""
    own: Predictions
    others: dict[str, Predictions] = field(default_factory=dict)
    """The same subset with each model of `assess_with`."""
    front: dict[int, Predictions] = field(default_factory=dict)
    """By size, the subsets that beat all smaller ones on the searched rows."""
    top: dict[int, Predictions] = field(default_factory=dict)
    """For each of the data set's `sizes`, with so many features from the top of the order."""


class Record(Stored):
    """One finished run."""

    dataset: str
    classifier: str
    selector: str
    run: int
    features: list[int]
    """1-based. There are none if the selector selected nothing."""
    search_score: float
    search_accuracy: float
    quality: float
    """That of the subset, which need not be the best in the trace."""
    evaluations: int
    distinct_evaluations: int
    iterations: int
    """How many were completed."""
    cut_short: bool
    """Whether the budget ended before the selector's first iteration did."""
    seconds: float
    trace: Trace
    scoring_seconds: float | None = None
    """The part of `seconds` that went into scoring subsets."""
    redundancy: float | None = None
    """The mean symmetric uncertainty of two of its features, on the searched rows."""
    order: list[int] | None = None
    """1-based features, the most useful first, as far as the data set's `sizes` go."""
    model: str | None = None
    """The one that trials chose, where the classifier is `auto`."""
    held_out: Assessment | None = None
    test_accuracy: float | None = None
    """Format 1 has no predictions, but only this: the study's metric on the held-out rows."""

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.dataset, self.classifier, self.selector, self.run


_series_of = attrgetter("dataset", "classifier", "selector")


@dataclass(frozen=True)
class Results:
    """A results folder as read: records in the manifest's order of series, then by run."""

    manifest: Manifest
    records: list[Record]

    @classmethod
    def of(cls, manifest: Manifest, records: list[Record]) -> Self:
        """From records in any order. Of two for the same run, the first counts."""
        places = {series.key: place for place, series in enumerate(manifest.series)}
        unique = {(places[_series_of(record)], record.run): record for record in reversed(records)}
        return cls(manifest, [unique[place] for place in sorted(unique)])

    def only(self, wanted: Callable[[Series], bool]) -> Results:
        """As if the study had no other series."""
        series = list(filter(wanted, self.manifest.series))
        if len(series) == len(self.manifest.series):
            return self
        kept = {each.key for each in series}
        update = {
            kind: {
                label: it for label, it in getattr(self.manifest, kind).items() if label in labels
            }
            for place, kind in enumerate(["datasets", "classifiers", "selectors"])
            for labels in [{key[place] for key in kept}]
        }
        manifest = self.manifest.model_copy(update={**update, "series": series})
        return Results(manifest, [each for each in self.records if _series_of(each) in kept])

    @cached_property
    def by_series(self) -> dict[tuple[str, str, str], list[Record]]:
        """Of those that have runs."""
        grouped: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
        for key, records in groupby(self.records, _series_of):
            grouped[key] += records
        return dict(grouped)
