"""From a procedure's trials to the answer: its features, its scores, and what they amount to."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fsbench.advice.answer import Advice, Derivation, Size, Verdict
from fsbench.advice.columns import Kept, verdicts
from fsbench.advice.finding import BY_LUCK, BY_LUCK_WITH_LINK, Judge, Scored
from fsbench.advice.suspects import gives_away
from fsbench.arrays import Floats, Masks, descending
from fsbench.data.dataset import Dataset
from fsbench.data.design import Design
from fsbench.errors import FsbenchError
from fsbench.evaluation.assess import Assessor
from fsbench.evaluation.contest import Contest
from fsbench.evaluation.links import FALSE_DISCOVERIES, link_p_values
from fsbench.evaluation.pace import Pace
from fsbench.evaluation.procedure import Procedure, largest_subset
from fsbench.evaluation.pruning import pruned
from fsbench.evaluation.training import Training
from fsbench.evaluation.trials import SIZES, Candidate, Offer, Trial, Trials
from fsbench.metrics import METRICS
from fsbench.scoring.outcomes import Outcomes
from fsbench.selectors.lean.screening import discoveries

SHOWN_SIZES = 10


class _Choice(NamedTuple):
    verdict: Verdict
    size: int
    scored: Scored
    candidate: Candidate


def advice_from(
    procedure: Procedure,
    training: Training,
    contest: Contest,
    design: Design,
    seed: int,
    pace: Pace,
) -> Advice:
    data, settings, trials = training.splitter.data, procedure.settings, contest.trials
    (model, size, _), included = contest.winner, procedure.included
    largest = max(SHOWN_SIZES, *(trial.offers[model].largest for trial in trials.done))
    largest = min(largest, largest_subset(training.data, settings))
    sizes = [it for it in sorted({*SIZES, included}) if max(1, included) <= it <= largest]
    wanted = [Candidate(model, it, is_exact=True) for it in (data.n_features, *sizes)]
    offer, judges, selected = _final(procedure, training, contest, wanted, seed, pace)
    judge = Judge(judges, METRICS[settings.criterion], judges.outcomes(wanted[0]))
    own, metric = judge.scored(selected), judge.metric
    if math.isnan(own.score):
        raise FsbenchError(
            f"The held-out rows of {data.name} have no {metric.title}, since their targets do not "
            f"differ. Use --metric {'accuracy' if data.classes else 'rmse'}, or other test data."
        )

    links = np.ones(data.n_features)
    if judge.all_beat_none or judge.is_finding(own, BY_LUCK_WITH_LINK):
        links = _links(training, contest, offer.mask(size))
    has_link = bool(discoveries(links, BY_LUCK)[offer.mask(size)].any())
    choice = _Choice(judge.verdict(own), int(offer.mask(size).sum()), own, contest.winner)
    if not judge.stands(own, has_link):
        choice = _second_best(choice, judge, data, procedure, min(SHOWN_SIZES, largest))
    verdict, count, own, chosen = choice

    order = offer.order.tolist()
    names = [data.features[it] for it in order]
    by_size = [
        Size(size, names[:size], judges.outcomes(candidate).pooled(metric))
        for size, candidate in zip(sizes, wanted[1:], strict=True)
    ]
    kept, is_found = Kept(data, order[:count], model, settings, judges), verdict != "nothing"
    is_linked = discoveries(links, FALSE_DISCOVERIES) & (is_found or judge.all_beat_none)
    good = (it.size for it in by_size if metric.sign * (own.score - it.score) <= judge.slack)
    votes = np.mean([trial.mask(chosen) for trial in trials.done], axis=0)
    return Advice(
        features=names[:count],
        order=names,
        metric=metric.name,
        model=model.name.rpartition(".")[2],
        selected=judge.estimate(own),
        all_features=judge.estimate(judge.whole),
        no_features=judge.estimate(judge.floor),
        accuracy=judge.accuracy(own.rows),
        verdict=verdict,
        columns=verdicts(kept, included, order, is_linked),
        by_size=by_size,
        enough=min(count, next(good, count)) if is_found else None,
        frequency={data.features[f]: float(votes[f]) for f in descending(votes) if votes[f]},
        stand_ins=kept.stand_ins(judge.slack) if is_found else {},
        derivation=Derivation(
            data,
            design,
            procedure,
            model,
            own.rows,
            splits=len(trials.done),
            rows=max(len(trial.split.train) for trial in trials.done),
            first_gives_away=not included and gives_away(trials.outcomes(Candidate(model, 1))),
            all_beat_none=judge.all_beat_none,
        ),
    )


def _final(
    procedure: Procedure,
    training: Training,
    contest: Contest,
    wanted: list[Candidate],
    seed: int,
    pace: Pace,
) -> tuple[Offer, Trials, Outcomes]:
    """The offer on all rows, the trials that judge it, and the selection's predictions in those.

    Those of the wanted candidates are worked out meanwhile.
    """
    splitter, model, trials = training.splitter, contest.winner.model, contest.trials
    has_test = splitter.data.test_rows is not None
    final: Callable[[], Any] = partial(procedure.offer, training, model, seed)
    offer, *_ = pace.all([final, *trials.calls_for([] if has_test else wanted)])
    offer = pruned(offer, contest, training, procedure.included)
    if not has_test:
        return offer, trials, contest.honest()
    split = splitter.outer(0)  # The trials have made the choice, and the user's own rows judge it.
    assessor = Assessor(splitter.data, split, procedure.settings)
    judges = Trials([Trial(split, {model: offer}, assessor, procedure.included)], splitter, pace)
    pace.all(judges.calls_for([contest.winner, *wanted]))
    return offer, judges, judges.outcomes(contest.winner)


def _links(training: Training, contest: Contest, mask: Masks) -> Floats:
    trials, winner = contest.trials, contest.winner
    found = trials.subsets(winner.model, [mask]) or [trials.outcomes(winner)]
    return link_p_values(training, trials, found[0])


def _second_best(
    failed: _Choice, judge: Judge, data: Dataset, procedure: Procedure, usual: int
) -> _Choice:
    """In place of a list that does not stand: one of the usual size, all features, or none."""
    settings = procedure.settings
    if usual > failed.size:
        longer = Candidate(failed.candidate.model, usual, is_exact=True)
        if judge.has_most((rows := judge.trials.outcomes(longer)).pooled(judge.metric)):
            return _Choice(judge.verdict(scored := judge.scored(rows)), usual, scored, longer)
    if judge.all_beat_none and not settings.max_features:
        count = int((data.varying | settings.included(data)).sum())
        return failed._replace(verdict="all are better", size=count, scored=judge.whole)
    return failed._replace(verdict="nothing", size=procedure.included)
