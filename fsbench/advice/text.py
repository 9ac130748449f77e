"""The answer in words and tables, for the terminal and for the page."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from fsbench.advice import diagnostics
from fsbench.advice.answer import Advice, Column, Suspect
from fsbench.advice.finding import BY_LUCK
from fsbench.analysis.measures import MEASURES
from fsbench.errors import worded
from fsbench.evaluation.estimate import Estimate
from fsbench.metrics import METRICS
from fsbench.reading.scales import target_in_words
from fsbench.report.formats import terminal
from fsbench.report.prose.wording import amount, counted, fixed, listed, rounded, sentence
from fsbench.report.table import Table

MOST_ROWS = 10
LONGEST_NAME = 28
LIST_LENGTH = 120
"""The characters that a list of names may take, which is about two lines."""
FEW_CASES = 100


def screen(advice: Advice) -> str:
    """About one, however many columns there are, and however long their names."""
    brief = _shortening(advice)

    def rendered(table: Table) -> str:
        rows = [[replace(cell, text=brief(cell.text)) for cell in row] for row in table.rows]
        header, notes = (list(map(brief, it)) for it in (table.header, table.notes))
        table = replace(table, title=brief(table.title), header=header, rows=rows, notes=notes)
        return terminal.render(table)

    return terminal.page(
        [
            terminal.paragraph(brief(headline(advice))),
            rendered(_needed_table(advice)) if advice.features else "",
            "\n".join(terminal.item(brief(it)) for it in _not_kept(advice)),
            rendered(score_table(advice)),
            terminal.paragraph(brief(method(advice))),
        ]
    )


def _shortening(advice: Advice) -> Callable[[str], str]:
    """Takes the middle out of each long name in a text. The page and the JSON have them whole."""
    data, half = advice.derivation.data, LONGEST_NAME // 2
    names = [data.target, *data.classes, *(column.name for column in advice.columns)]
    names += [str(each) for it in advice.columns if it.effect for each in it.effect.values]
    long = sorted((it for it in names if len(it) > LONGEST_NAME), key=len, reverse=True)

    def brief(text: str) -> str:
        for name in filter(text.__contains__, long):
            text = text.replace(name, f"{name[: half - 2]}...{name[1 - half :]}")
        return text

    return brief


def headline(advice: Advice) -> str:
    """The first paragraph: the answer, and then whatever may overturn it."""
    return " ".join([answer(advice), *suspicions(advice)])


def answer(advice: Advice) -> str:
    return _no_finding(advice) if advice.verdict == "nothing" else _finding(advice)


def suspicions(advice: Advice) -> list[str]:
    return list(dict.fromkeys(_suspicion(advice, each) for each in advice.suspects))


def _finding(advice: Advice) -> str:
    data, count = advice.derivation.data, len(advice.features)
    feature = "usable " * (len(advice.columns) > data.n_features) + "feature"
    if count == data.n_features:
        return f"Keep every {feature} of {data.name} to predict {data.target}."
    share = f"{count:,} of the {counted(data.n_features, feature)} of {data.name}"
    lead = abs(advice.all_features.score - advice.selected.score)
    comparison = {
        "all are better": f"So short a list has a price: all score {figure(advice, lead)} better.",
        "better than all": "That beats using all of them.",
        "as good as all": "Using all of them is not clearly better.",
    }[advice.verdict]
    return (
        f"Keep {share} to predict {data.target}. {comparison if lead else 'The rest add nothing.'}"
    )


def _no_finding(advice: Advice) -> str:
    data, limit = advice.derivation.data, advice.derivation.procedure.settings.max_features
    subset = f"subset of up to {counted(limit, 'feature')}" if limit else "subset"
    floor = "its own earlier level" if advice.derivation.design.time else "a constant"
    start = f"Keep only {_some(advice.features)}, as you asked" if advice.features else None
    return (
        f"{start or 'No features are recommended'}: no {subset} of {data.name} is shown to predict "
        f"{data.target} better than {floor}. {worded(_way_out(advice))}"
    )


def _way_out(advice: Advice) -> str:
    """What would most likely turn it into a finding."""
    it, own = advice.derivation, advice.selected
    data, lead = it.data, METRICS[advice.metric].sign * (own.score - advice.no_features.score)
    if it.all_beat_none:
        return "A larger --max-features would most likely change that."
    if advice.cut:
        return "A longer --time-limit might change that."
    more, cases = "rows", data.effective_rows(balanced=True)
    if it.design.group and data.groups:
        more, cases = "independent groups", min(cases, int(data.groups.codes.max()) + 1)
    elif it.design.time:
        more = "time"
    elif cases < data.n_rows / 2 and data.classes:
        more = f"rows of {min(data.class_counts, key=data.class_counts.__getitem__)!r}"
    if cases < FEW_CASES or lead > (own.high - own.low) / 4:
        return f"Data with more {more} would most likely change that."
    return f"It would most likely take other features to change that, rather than more {more}."


def _suspicion(advice: Advice, suspect: Suspect) -> str:
    if suspect.score is None or suspect.features is None:
        return suspect.reason
    them = "them" if sum(it.reason == suspect.reason for it in advice.suspects) > 1 else "it"
    other = f"{'Without' if suspect.name in advice.features else 'With'} {them}"
    if not suspect.features:
        return f"{suspect.reason} {other}, no features are recommended."
    score = f"{METRICS[advice.metric].title} is {figure(advice, suspect.score.score)}"
    return f"{suspect.reason} {other}, the {score}, from {_some(suspect.features)}."


def figure(advice: Advice, value: float) -> str:
    measure = MEASURES[f"test_{advice.metric}"]
    return fixed(100 * value, 1) if measure.percent else amount(measure, value)


def score_title(advice: Advice) -> str:
    metric = METRICS[advice.metric]
    return f"held-out {metric.title}" + {"share": ", in %", "error": " (lower is better)"}.get(
        metric.unit, ""
    )


def with_verdict(advice: Advice, verdict: str) -> list[Column]:
    return [column for column in advice.columns if column.verdict == verdict]


def _needed_table(advice: Advice) -> Table:
    needed, rest = with_verdict(advice, "needed")[:MOST_ROWS], advice.features[MOST_ROWS:]
    effects = [it.effect for it in needed if it.effect]
    subjects = {effect.on for effect in effects}
    heading = "The prediction is" if len(subjects) != 1 else f"{effects[0].on} is"
    if advice.derivation.data.classes and len(subjects) == 1:
        heading = f"The chance of {heading}"
    columns = {
        "Feature": [it.name for it in needed],
        "Loss": [figure(advice, it.loss.score) if it.loss else "" for it in needed],
        "95% interval": [interval(advice, it.loss) if it.loss else "" for it in needed],
        heading: [
            f"{it.effect.on}: " * (len(subjects) > 1) + it.effect.way if it.effect else ""
            for it in needed
        ],
    }
    title = f"Most useful first, with what the {METRICS[advice.metric].title} loses without each"
    notes = [f"Then {_some(rest)}."] if rest else []
    return Table.of("features", title, columns, notes=notes, prose=True)


def _not_kept(advice: Advice) -> list[str]:
    def named(column: Column) -> str:
        return column.name + (f" (covered by {column.covered_by[0]})" if column.covered_by else "")

    return [
        f"{sentence(verdict)}, {len(columns):,}: {_some(list(map(named, columns)))}."
        for verdict in ("redundant", "no evidence", "left out")
        if (columns := with_verdict(advice, verdict))
    ]


def _some(names: list[str]) -> str:
    lengths = accumulate(len(name) + 2 for name in names)
    return listed(names, max(1, sum(length <= LIST_LENGTH for length in lengths)))


def own_label(advice: Advice) -> str:
    return "Best attempt" if advice.verdict == "nothing" else "Selected"


def score_table(advice: Advice) -> Table:
    it = advice.derivation
    rows = {
        own_label(advice): advice.selected,
        f"All {it.data.n_features:,}": advice.all_features,
        "None": advice.no_features,
    }
    columns = {
        "Features": list(rows),
        "Score": [figure(advice, each.score) for each in rows.values()],
        "95% interval": [interval(advice, each) for each in rows.values()],
    }
    title = sentence(score_title(advice))
    if it.data.log_shift is not None:
        title += f", of {target_in_words(it.data)}"
    notes = ["None is the target's own earlier level."] * bool(it.design.time)
    if advice.verdict != "nothing":
        notes += [*_in_own_terms(advice), *_shorter(advice)]
    elif not advice.selected.low <= advice.no_features.score <= advice.selected.high:
        notes.append(f"A finding has to beat None with {1 - BY_LUCK:.0%} confidence.")
    return Table.of("scores", title, columns, notes=notes)


def _in_own_terms(advice: Advice) -> list[str]:
    it = advice.derivation
    if advice.accuracy is None:
        error = diagnostics.of(it.data, it.outcomes)["errors"]["mae"]
        return [f"A prediction of {it.data.target} is off by {rounded(error)} on average."]
    share = it.data.response.mean(it.outcomes.truth, it.outcomes.weights).max()
    return [
        f"The accuracy is {fixed(100 * advice.accuracy.score, 1)}%, where the largest class has "
        f"{fixed(100 * share, 1)}%."
    ] * (advice.metric != "accuracy")


def _shorter(advice: Advice) -> list[str]:
    sizes = [it for it in advice.by_size if it.size < len(advice.features)]
    scores = listed(f"{figure(advice, it.score)} with {it.size}" for it in sizes)
    return [f"Shorter lists score {scores}."] if sizes else []


def interval(advice: Advice, estimate: Estimate) -> str:
    low, high = figure(advice, estimate.low), figure(advice, estimate.high)
    return "" if low == high or math.isnan(estimate.low) else f"{low} to {high}"


def method(advice: Advice) -> str:
    it = advice.derivation
    data, model = it.data, it.model
    rivals = [each.title for each in it.procedure.models if each is not model]
    weighted = " with classes weighted equally" * (
        model.parameters.get("class_weight") == "balanced"
    )
    sentences = [
        f"{sentence(data.task)} of {data.n_rows:,} {'weighted ' * (data.weights is not None)}rows, "
        f"by {model.title}{weighted}" + (f"; {listed(rivals)} was tried too." if rivals else "."),
    ]
    if it.procedure.tolerance is None and (budget := it.procedure.settings.budget):
        sentences.append(f"Each search had up to {counted(budget, 'evaluation')}.")
    if data.positive is not None and advice.metric in ("f1", "average_precision"):
        sentences.append(f"The positive class is {data.classes[data.positive]}.")
    sentences.append(held_out(advice))
    if it.rows < len(data.searchable) / 2:
        sentences.append(f"Each trial learnt from at most {it.rows:,} rows.")
    if advice.cut:
        sentences.append(f"The time limit left {listed(advice.cut)}.")
    return " ".join(sentences)


def held_out(advice: Advice) -> str:
    it, design = advice.derivation, advice.derivation.design
    assessed = int(it.outcomes.run.max()) + 1
    splits = {
        "folds": f"on {counted(assessed, 'held-out fold')}",
        "later rows": f"on {counted(assessed, 'block')} of later rows, by {design.time}",
        "test file": "on the test file",
    }[design.held_out]
    if design.group:
        splits += f", with each {design.group} on one side"
    if design.copies:
        splits += ", with copied rows on one side"
    rows = "the training file" if design.held_out == "test file" else "all rows"
    choice = f"; the features are its choice on {rows}" * (advice.verdict != "nothing")
    return f"Scores are of the whole procedure, {splits}{choice}."
