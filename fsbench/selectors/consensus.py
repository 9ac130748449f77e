"""Of many subsets that score about alike, the best is mostly the luckiest. So they all vote."""

import numpy as np
from numpy.random import Generator

from fsbench.arrays import Floats, Masks
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.subsets import coin_flips, pick, prefixes
from fsbench.selectors.opinions import Opinions, fused, ladder

RUNGS = 16
SMALL_SIZES = np.array([1, 2, 3, 5, 10])
ROUND = 30
QUORUM = 0.25
"""Under a half, since a feature too many costs less than one too few."""
ASSOCIATED = 2.0
"""In standard deviations from independence of the target."""
OUTVOTED = 3.0
"""The lead in evidence at which the best subset that was scored overrules the vote."""


class Consensus(Selector):
    """Ours, for the subset that does best on new rows: subsets vote, weighted by their scores."""

    def most_evaluations(self, n_features: int) -> float:
        return 2.0 ** min(n_features, 60)

    def warm_up(self, toy: Objective) -> None:
        Opinions(toy.data, np.random.default_rng(0)).mrmr()

    def search(self, objective: Objective, rng: Generator) -> None:
        n, largest, poll = objective.n_features, objective.max_size, Poll(objective)
        opinions = Opinions(objective.data, rng)
        rankings = [opinions.mrmr(), opinions.linear(), opinions.relief()]

        # The first voters are the top few, and the top many, of each ranking.
        rungs = int(np.clip((objective.remaining - len(SMALL_SIZES)) / 4, 2, RUNGS))
        sizes = ladder(largest, rungs)
        poll.add(prefixes(fused(rankings), np.union1d(sizes, SMALL_SIZES.clip(max=largest)), n))
        for ranking in rankings:
            poll.add(prefixes(ranking, sizes, n))

        # Later ones are drawn from the vote so far: one for each row, as few rows are soon overfitted.
        for done in objective.iterations():
            shares = poll.shares()
            chance = shares.clip(min(0.1, 2 / n), 1 - min(0.15, 2 / shares.sum()))
            drawn = coin_flips(rng, ROUND, n, chance)
            drawn = drawn[drawn.any(axis=1)]
            over = drawn.sum(axis=1) > largest
            drawn[over] = pick(rng, drawn[over], np.full(over.sum(), largest))
            poll.add(drawn)
            if done * ROUND >= objective.effective_rows or not poll.room:
                break

        shares = poll.shares() * np.isfinite(opinions.association)
        size = np.clip(np.sum(shares >= QUORUM), 1, largest)
        (elected,) = prefixes(np.argsort(-shares, kind="stable"), np.array([size]), n)
        # Features that show no link with the target stay only if they raise the score.
        lean = elected & (opinions.association >= ASSOCIATED)
        finalists = np.array([lean, elected] if lean.any() else [elected])
        if objective.remaining >= len(finalists):
            evidence = poll.evidence(finalists)
            if evidence.max() > poll.top - OUTVOTED:
                objective.choose(finalists[evidence.argmax()])


class Poll:
    """Each subset votes for its features, with the weight exp(evidence). None is scored twice."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._known: dict[bytes, float] = {}
        self._votes, self._turnout, self.top = np.zeros(objective.n_features), 0.0, -np.inf

    @property
    def room(self) -> float:
        """The evaluations left for voters. Two are kept for the finalists."""
        return max(self._objective.remaining - 2, not self._known)

    def add(self, masks: Masks) -> None:
        if len(masks := masks[: int(min(len(masks), self.room))]):
            evidence = self.evidence(masks)
            top = max(self.top, evidence.max())
            weights, fading = np.exp(evidence - top), np.exp(self.top - top)
            self._votes = fading * self._votes + weights @ masks
            self._turnout, self.top = fading * self._turnout + weights.sum(), top

    def shares(self) -> Floats:
        """Each feature's share of the vote."""
        return np.round(self._votes / self._turnout, 9)

    def evidence(self, masks: Masks) -> Floats:
        keys = [row.tobytes() for row in np.packbits(masks, axis=1)]
        if fresh := {key: at for at, key in enumerate(keys) if key not in self._known}:
            fitness = self._objective(masks[list(fresh.values())])
            self._known.update(zip(fresh, _evidence(self._objective, fitness), strict=True))
        return np.array([self._known[key] for key in keys])


def _evidence(objective: Objective, fitness: Floats) -> Floats:
    """A log-likelihood, tempered. It grows with the rows, and with it the say of the best."""
    if objective.data.classes:
        return 0.3 * objective.effective_rows * fitness
    unexplained = (1 / fitness - 1).clip(1e-9)
    return -0.15 * objective.effective_rows * np.log(unexplained)
