"""What a reader must know about a study before trusting a table of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fsbench.analysis.runs import series_bound_by
from fsbench.data.design import OUTER_FOLDS, Design
from fsbench.experiment.records import Manifest, Results
from fsbench.report.wording import counted, listed, named
from fsbench.search.settings import Settings

NOTHING_RECOMMENDED = "None: the best search is not shown to beat using no features."


def protocol_note(manifest: Manifest) -> str:
    """How the rows were split: a sentence for each way, with the data sets of the rarer ones."""
    users = defaultdict(list)
    for name, facts in manifest.datasets.items():
        users[_design_note(facts.design, manifest)].append(name)
    (usual, _), *others = sorted(users.items(), key=lambda entry: -len(entry[1]))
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
    return note + (f" Rows with the same {design.group} stay together." if design.group else "")


def recommendation_note(manifest: Manifest) -> str:
    score = "search score"
    if any(series.settings.size_weight for series in manifest.series):
        score += " after the size penalty"
    if manifest.holds_out:
        return (
            "Recommended by selection frequency: of the subsets found by the selector with the "
            f"best mean {score}, the one that agrees most with its other runs. Held-out "
            "scores play no part in the choice, but a selector has to beat the floor."
        )
    return f"The recommended subset is the best that any search found, by its {score}."


def caveats(results: Results) -> list[str]:
    """Missing runs, and whatever makes the contest between the selectors uneven."""
    manifest = results.manifest
    exempt = [label for label, each in manifest.selectors.items() if each.traits.certifies]
    notes = [
        *_missing(results),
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


def _missing(results: Results) -> Iterator[str]:
    manifest, done = results.manifest, Counter(record.key[:3] for record in results.records)
    gaps = {each.key: each.runs - done[each.key] for each in manifest.series}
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
        users: dict[str, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
        for series in series_bound_by(setting, manifest):
            users[series.dataset][getattr(series.settings, setting)].append(series.selector)
        differences = defaultdict(list)
        for dataset, by_value in users.items():
            if len(by_value) > 1:
                uses = (f"{_shown(value)} for {named(who, 4)}" for value, who in by_value.items())
                differences["; ".join(uses)].append(dataset)
        for difference, datasets in differences.items():
            scope = "" if len(datasets) == len(users) else f" on {listed(datasets, 4)}"
            yield f"The selectors differ in {setting}{scope}: {difference}."


def _shown(value: object) -> object:
    return (listed(value) if isinstance(value, tuple) else value) or "none"
