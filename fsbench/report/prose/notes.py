"""What a reader must know about a study before trusting a table of it."""

from collections import defaultdict
from collections.abc import Iterator

from fsbench.analysis.runs import series_bound_by
from fsbench.data.design import OUTER_FOLDS, Design
from fsbench.experiment.store.records import Manifest, Results
from fsbench.metrics import METRICS
from fsbench.report.prose.wording import counted, listed, named
from fsbench.search.settings import Settings

NO_FINDING = "No selector is shown to beat using no features"
SELECT = "To choose the features of one data set, run `fsbench select FILE`."


def protocol_note(manifest: Manifest) -> str:
    """How the rows were split: a sentence for each way, with the data sets of the rarer ones."""
    users = defaultdict(list)
    for name, facts in manifest.datasets.items():
        users[_design_note(facts.design, manifest)].append(name)
    (usual, most), *others = sorted(users.items(), key=lambda entry: -len(entry[1]))
    if others and len(most) <= 4:
        usual = f"on {listed(most)}, {usual}"
    opening = "Held-out validation" if manifest.holds_out else "Nothing was held out"
    notes = [f"{opening}: {usual}", *(f"On {listed(names, 4)}, {note}" for note, names in others)]
    if copied := [name for name, facts in manifest.datasets.items() if facts.design.copies]:
        notes.append(f"On {listed(copied, 4)}, copied rows stay with their originals.")
    return " ".join(notes)


def _design_note(design: Design, manifest: Manifest) -> str:
    folds, outer = f"{manifest.protocol.folds}-fold cross-validation", design.splits or OUTER_FOLDS
    gap = f", after a gap of {counted(design.gap, 'step')}" if design.gap else ""
    note = {
        "nothing": f"{manifest.metric.title} is the search's own {folds} score, which is "
        "optimistic.",
        "folds": f"each run searches {outer - 1} of {outer} folds, by {folds}, and is scored once "
        "on the remaining one.",
        "later rows": f"each run is scored on one of {counted(outer, 'block')} of later rows"
        f"{gap}, and searches only earlier ones.",
        "test file": f"each run searches the training file, by {folds}, and is scored on the test "
        "file.",
    }[design.held_out]
    if design.time:
        note += f" The search's folds are stretches of {design.time}."
    return note + (f" The rows of each {design.group} stay together." if design.group else "")


def fitness_note(manifest: Manifest) -> str:
    """The formula, with the study's own weights."""
    users = series_bound_by("size_weight", manifest) or manifest.series
    goals = dict.fromkeys((each.settings.criterion, each.settings.size_weight) for each in users)
    return f"Fitness is {' or '.join(_formula(*goal) for goal in goals)}."


def _formula(criterion: str, weight: float) -> str:
    metric, times = METRICS.get(criterion), "\N{MULTIPLICATION SIGN}"
    title = metric.title if metric else "fuzzy-rough merit"
    loss = f"(1 - {title})" if weight else f"1 - {title}"
    if criterion == "accuracy":
        loss = "error rate" if weight else "the error rate"
    elif metric and not metric.higher_is_better:
        loss = f"{title} / {title} with no features"
    share = "share of features kept"
    return f"{1 - weight:g} {times} {loss} + {weight:g} {times} {share}" if weight else loss


def floor_note(cases: list[tuple[str, str]]) -> str:
    """For the data sets and classifiers of `cases_at_floor`."""
    datasets = defaultdict(list)
    for dataset, classifier in cases:
        datasets[classifier].append(dataset)
    places = [f"on {listed(names, 6)} with {label}" for label, names in datasets.items()]
    return f"{NO_FINDING} {', or '.join(places)}." if cases else ""


def caveats(results: Results) -> list[str]:
    """Missing runs, and whatever makes the contest between the selectors uneven."""
    manifest = results.manifest
    exempt = [label for label, each in manifest.selectors.items() if each.traits.certifies]
    notes = [
        *missing(results),
        *_skipped(manifest),
        *uneven_settings(manifest),
        *_old_figures(manifest),
    ]
    if exempt:
        notes.append(f"Exempt from the budget, and so from tests of effort: {listed(exempt)}.")
    cut_short = defaultdict(list)
    for record in results.records:
        if record.cut_short:
            cut_short[record.selector].append(record.dataset)
    by_place = defaultdict(list)
    for selector, datasets in cut_short.items():
        by_place[listed(datasets, most=4)].append(selector)
    return notes + [
        f"On {datasets}, the budget ended before the first iteration of {listed(selectors)} did."
        for datasets, selectors in by_place.items()
    ]


def _old_figures(manifest: Manifest) -> Iterator[str]:
    """Format 1 averaged the recalls of only those classes that a held-out fold had."""
    if manifest.format == 1 and manifest.headline == "test_balanced_accuracy":
        sets = manifest.datasets.items()
        if rare := [name for name, facts in sets if min(facts.classes.values()) < OUTER_FOLDS]:
            yield (
                f"The held-out balanced accuracy on {listed(rare, 4)} is inflated: a class there "
                f"has under {OUTER_FOLDS} rows, and fsbench 0.1 left it out of the runs that held "
                "none of them out. Run the study again for the right figure."
            )


def missing(results: Results) -> Iterator[str]:
    manifest, done = results.manifest, results.by_series
    gaps = {each.key: each.runs - len(done.get(each.key, [])) for each in manifest.series}
    gaps = {key: gap for key, gap in gaps.items() if gap > 0}
    if gaps:
        planned = counted(sum(each.runs for each in manifest.series), "planned run")
        where = listed((f"{gap} of {'/'.join(key)}" for key, gap in gaps.items()), most=3)
        yield f"Incomplete: missing {sum(gaps.values()):,} of {planned} ({where})."


def _skipped(manifest: Manifest) -> Iterator[str]:
    planned = {(series.selector, series.dataset) for series in manifest.series}
    for selector in manifest.selectors:
        if datasets := [name for name in manifest.datasets if (selector, name) not in planned]:
            yield f"The study skips {named([selector])} on {listed(datasets, 4)}."


def uneven_settings(manifest: Manifest) -> Iterator[str]:
    for setting in Settings.model_fields:
        users: dict[tuple[str, str], dict[object, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for series in series_bound_by(setting, manifest):
            users[series.key[:2]][getattr(series.settings, setting)].append(series.selector)
        differences = defaultdict(list)
        for (dataset, _), by_value in users.items():
            if len(by_value) > 1:
                uses = (f"{_shown(value)} for {named(who, 4)}" for value, who in by_value.items())
                differences["; ".join(uses)].append(dataset)
        for difference, datasets in differences.items():
            scope = "" if {*datasets} == {key[0] for key in users} else f" on {listed(datasets, 4)}"
            yield f"The selectors differ in {setting}{scope}: {difference}."


def _shown(value: object) -> object:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (listed(value) if isinstance(value, tuple) else value) or "none"
