"""The methods paragraph of a study, and the works that it cites."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeAlias

from fsbench.analysis.runs import series_bound_by
from fsbench.analysis.significance import ALPHA
from fsbench.experiment.records import Manifest, Method
from fsbench.metrics import METRICS
from fsbench.report.notes import protocol_note, uneven_settings
from fsbench.report.wording import counted, listed, quoted, sentence, slug

SELECTORS = {
    "abc": ("artificial bee colony", "schiezaro2013"),
    "ba": ("bat algorithm", "taha2013"),
    "bami": ("bat algorithm seeded by mRMR", "taha2015"),
    "bba": ("binary bat algorithm", "nakamura2012"),
    "pso": ("binary particle swarm", "kennedy1997"),
    "pso-hamming": ("Hamming-distance particle swarm", "schiezaro2013"),
    "aco": ("binary ant colony", "chen2013"),
    "aco-graph": ("ant colony on a graph of features", "schiezaro2013"),
    "ga": ("genetic algorithm", "goldberg1989"),
    "hill-climb": ("(1+1) evolutionary algorithm", "droste2002"),
    "sffs": ("floating forward selection", "pudil1994"),
    "sfs": ("forward selection", "whitney1971"),
    "mrmr": ("best prefix of the mRMR ranking", "peng2005"),
    "random": ("random search", ""),
    "all": ("no selection", ""),
    "exhaustive": ("exhaustive search", ""),
}
SCALES = {"zscore": "z-scored", "minmax": "scaled to [0, 1]", "none": "left unscaled"}


@dataclass(frozen=True)
class Reference:
    key: str
    title: str
    kind: str = "article"
    author: str = ""
    venue: str = ""
    volume: str = ""
    number: str = ""
    pages: str = ""
    year: int | None = None

    @property
    def fields(self) -> dict[str, str]:
        """As BibTeX names them."""
        venue = {"article": "journal", "inproceedings": "booktitle", "book": "publisher"}
        fields = {
            "author": self.author,
            "title": self.title,
            venue.get(self.kind, "note"): self.venue,
            "volume": self.volume,
            "number": self.number,
            "pages": self.pages,
            "year": str(self.year or ""),
        }
        return {name: value for name, value in fields.items() if value}

    def __str__(self) -> str:
        authors = listed(self.author.split(" and "))
        volume = f"{self.volume}({self.number})" if self.number else self.volume
        place = [self.venue, volume, self.pages, self.year]
        parts = [authors, self.title, ", ".join(str(each) for each in place if each)]
        return " ".join(part if part.endswith("?") else f"{part}." for part in parts if part)


Prose: TypeAlias = list[str | Reference]
"""Text, with references where they are cited."""


def methods(manifest: Manifest) -> Prose:
    library = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    cite = {key: Reference(key, **fields) for key, fields in library.items()}
    return [*_design(manifest, cite), *_search(manifest), *_statistics(manifest, cite)]


def cited(prose: Prose) -> list[Reference]:
    return list(dict.fromkeys(part for part in prose if isinstance(part, Reference)))


def _design(manifest: Manifest, cite: dict[str, Reference]) -> Iterator[str | Reference]:
    yield f"We ran {counted(len(manifest.selectors), 'selector')}:"
    for index, (label, method) in enumerate(manifest.selectors.items()):
        kind, key = SELECTORS.get(method.name, (method.name, ""))
        yield _joint(index, len(manifest.selectors)) + _described(quoted(label), kind, method)
        if key:
            yield cite[key]
    yield ". The data were"
    for index, (name, facts) in enumerate(manifest.datasets.items()):
        yield _joint(index, len(manifest.datasets)) + name
        if facts.credit:
            yield Reference(
                f"data-{slug(name)}", f"The {name} data set", "misc", venue=sentence(facts.credit)
            )
    classifiers = listed(
        _described(label, method.title or method.name, method)
        for label, method in manifest.classifiers.items()
    )
    yield f", predicted by {classifiers}. "


def _joint(index: int, count: int) -> str:
    """What comes before an item of a list."""
    return " " if index == 0 else " and " if index == count - 1 else ", "


def _described(label: str, kind: str, method: Method) -> str:
    settings = ", ".join(f"{k} = {v}" for k, v in method.parameters.items() if v is not None)
    details = "; ".join(filter(None, [kind if kind != label else "", settings]))
    return f"{label} ({details})" if details else label


def _search(manifest: Manifest) -> Iterator[str]:
    protocol, plan = manifest.protocol, manifest.series

    def used(setting: str) -> list[Any]:
        users = series_bound_by(setting, manifest) or plan
        return list(dict.fromkeys(getattr(series.settings, setting) for series in users))

    def either(values: Iterable[object]) -> str:
        return " or ".join(map(str, values))

    runs = either(dict.fromkeys(series.runs for series in plan))
    times = "once" if runs == "1" else f"{runs} times"
    yield f"Each selector ran {times} on each data set with each classifier, from seed "
    yield f"{protocol.seed}. {protocol_note(manifest)} The splits are from seed "
    yield f"{protocol.fold_seed}, and the same for all selectors. "
    yield f"The searches optimised {either(map(_criterion, used('criterion')))}"
    if any(used("size_weight")):
        yield f", with a weight of {either(used('size_weight'))} on the share of features left out"
    yield "; ties went to the smaller subset. "
    if any(used("max_features")):
        yield f"Subsets had at most {either(filter(None, used('max_features')))} features. "
    if included := [name for names in used("include") for name in names]:
        yield f"Every subset included {listed(included)}. "
    if budgets := either(f"{each:,}" for each in used("budget") if each):
        yield f"The budget was {budgets} evaluations a run. "
    yield f"Numeric features were {either(SCALES[each] for each in used('scale'))}"
    if any(used("bins")):
        yield f" and cut into {either(each or 'no' for each in used('bins'))} equal-frequency bins"
    yield "; all preprocessing was fitted on the searched rows only. "
    yield from (f"{note} " for note in uneven_settings(manifest))


def _criterion(name: str) -> str:
    return f"cross-validated {METRICS[name].title}" if name in METRICS else "a fuzzy-rough merit"


def _statistics(manifest: Manifest, cite: dict[str, Reference]) -> Iterator[str | Reference]:
    if manifest.holds_out:
        has_one_split = {facts.design.splits == 1 for facts in manifest.datasets.values()}
        yield "Selectors were compared"
        if False in has_one_split:
            yield ", as the splits overlap, by the corrected paired t-test"
            yield cite["nadeau2003"]
        if True in has_one_split:
            yield " and" * len(has_one_split - {True})
            yield ", on a single test set, by a t-test with the variance over seeds and, from a "
            yield "jackknife, over its rows"
    else:
        yield (
            "Selectors were compared by Student's t-test where the Lilliefors and Levene tests "
            "allowed it, and otherwise by Wilcoxon's rank-sum test"
        )
        yield cite["taha2015"]
    yield f", two-sided at the {ALPHA} level, with Holm's correction"
    yield cite["holm1979"]
    pairs = f"the comparisons with {quoted(manifest.control)}" if manifest.control else "all pairs"
    yield f" over {pairs} for each data set, classifier and measure. "
    if len(manifest.datasets) > 1:
        yield "Across data sets we used Friedman's test"
        yield cite["demsar2006"]
        yield " and then Wilcoxon's signed-rank test with Holm's correction"
        yield cite["benavoli2016"]
        yield ". "
    yield (
        "Time to best is the effort to reach the best quality that any run with the same settings "
        "found on the same split; runs that missed it were ranked last. The subsets' stability is "
        "Nogueira's measure"
    )
    yield cite["nogueira2018"]
    versions = listed(manifest.versions)
    machines = listed(each.cpu for each in manifest.environments)
    yield f". The runs were made with fsbench {versions}".rstrip()
    yield f" (CPU: {machines})." if machines else "."
