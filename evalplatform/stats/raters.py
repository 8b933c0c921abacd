"""Each rater against the rest, and each pair of raters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from evalplatform.stats.agreement import Tally
from evalplatform.stats.scores import Scores
from evalplatform.stats.votes import Array, Columns, Votes, group

PAIRED_RATERS = 300  # the busiest: pairs grow as the square


@dataclass(frozen=True)
class Habits(Columns):
    """One place a rater, with NaN where a figure is undefined."""

    ratings: Array
    leniency: Array  # their rating less the others' mean on the same unit
    agreement: Array  # the share of others' ratings of the same unit that match theirs


@dataclass(frozen=True)
class RaterPairs(Columns):
    a: Array
    b: Array
    shared: Array
    agreement: Array
    chance: Array

    @property
    def kappa(self) -> Array:
        """Give Cohen's κ, or NaN where both used one and the same label."""
        return _ratio(self.agreement - self.chance, 1 - self.chance)

    @property
    def identical(self) -> Array:
        """Mark the pairs that are alike on so many varied answers that it is hardly chance."""
        return (self.agreement == 1) & (self.shared >= 20) & (self.chance**self.shared < 1e-5)


def habits(votes: Votes, values: Sequence[float], raters: int) -> Habits:
    """Set each rater against the others who rated the same units."""
    tally, value = Tally(votes), np.asarray(values, float)[votes.label]
    unit = tally.unit_of_vote
    paired, others = tally.pairable[unit], tally.others[unit]

    def mean(per_vote: Array) -> Array:
        """Average over each rater's votes on units that somebody else rated too."""
        totals = np.bincount(votes.rater, per_vote * paired, raters)
        return _ratio(totals, np.bincount(votes.rater, paired, raters))

    return Habits(
        ratings=np.bincount(votes.rater, minlength=raters),
        leniency=mean(value - (np.bincount(unit, value)[unit] - value) / others),
        agreement=mean((tally.count[tally.entry_of_vote] - 1) / others),
    )


def constant_labels(votes: Votes, raters: int) -> dict[int, int]:
    """Find the one label that a rater always gave, where others' answers make that odd."""
    ratings = np.bincount(votes.rater, minlength=raters)
    used = votes[group(votes.rater, votes.label)[1]]
    is_constant = (np.bincount(used.rater, minlength=raters) == 1) & (ratings >= 10)
    label = np.zeros(raters, int)
    label[used.rater] = used.label
    share_among_others = _ratio(np.bincount(votes.label)[label] - ratings, len(votes) - ratings)
    could_be_chance = share_among_others.clip(0, 1) ** ratings > 0.01
    suspects = np.flatnonzero(is_constant & ~could_be_chance)
    return dict(zip(suspects.tolist(), label[suspects].tolist(), strict=True))


def rater_pairs(votes: Votes) -> RaterPairs:
    """Compare every pair of the busiest raters that has a unit in common."""
    raters, load = np.unique(votes.rater, return_counts=True)
    busiest = np.sort(raters[np.argsort(-load, kind="stable")[:PAIRED_RATERS]])
    votes = votes[np.isin(votes.rater, busiest)]
    rater, unit = np.searchsorted(busiest, votes.rater), group(votes.unit)[0]

    def matrix(rows: Array, columns: Array) -> csr_array:
        return csr_array((np.ones(len(rows)), (rows, columns)))

    size = len(busiest)
    rated, gave = matrix(rater, unit), matrix(rater, group(unit, votes.label)[0])
    shared, same = (rated @ rated.T).toarray(), (gave @ gave.T).toarray()
    # How often each rater used each label on the units shared with each other rater.
    habit, first = group(rater, votes.label)
    used = (matrix(habit, unit) @ rated.T).tocoo()
    one, other, label = rater[first][used.row], used.col, votes.label[first][used.row]
    both = group(np.minimum(one, other), np.maximum(one, other), label)[0]
    theirs = np.bincount(both, used.data)[both] - used.data
    chance = np.bincount(one * size + other, used.data * theirs, size**2).reshape(size, size)
    a, b = np.nonzero(np.triu(shared, 1))
    count = shared[a, b]
    return RaterPairs(
        a=busiest[a],
        b=busiest[b],
        shared=count.astype(int),
        agreement=same[a, b] / count,
        chance=chance[a, b] / count**2,
    )


def figures_without(scores: Mapping[int, Scores], raters: int) -> Array:
    """Work out each system's figure without each rater, or NaN where nothing would be left."""
    rows = []
    for side in scores.values():
        rater = side.contributions.rater
        lost_total = np.bincount(rater, side.contributions.lost_total, raters)
        lost_weight = np.bincount(rater, side.contributions.lost_weight, raters)
        total, weight = side.inputs.total.sum(), side.inputs.weight.sum()
        rows.append(_ratio(total - lost_total, weight - lost_weight))
    return np.array(rows)


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below == 0, np.nan, below)
