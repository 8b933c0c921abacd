"""Questions that the majority of a unit's raters decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalplatform.stats.scores import Contributions, Scores, Totals, pool
from evalplatform.stats.votes import Array, Votes, group


@dataclass(frozen=True)
class Majorities:
    """The majority on each unit: 1 for yes, 0 for no, and a half where there is none."""

    unit: Array  # their codes, sorted
    decisions: Totals
    contributions: Contributions
    place_of_contribution: Array  # among the units

    @property
    def undecided(self) -> int:
        return int((self.decisions.total == 0.5).sum())

    def scores(self) -> dict[int, Scores]:
        """Score each system by the share of all its units whose majority says yes."""
        return pool(self.decisions, self.contributions)


def decide(votes: Votes) -> Majorities:
    """Find each unit's majority. Label 1 is yes, and label 0 is no."""
    place, first = group(votes.unit)
    size = np.bincount(place)
    yes = np.bincount(place, votes.label, len(size))
    majority = _majority(yes, size)

    # A vote moves the figure only where the other votes leave the majority open.
    others, others_yes = size[place] - 1, yes[place] - votes.label
    sensitivity = _majority(others_yes + 1, others + 1) - _majority(others_yes, others + 1)
    votes_of_system = np.maximum(np.bincount(votes.system), 1)
    share_of_yes = np.bincount(votes.system, votes.label) / votes_of_system
    majority_of_others = np.where(others > 0, _majority(others_yes, others), 0)
    contributions = Contributions(
        votes.item,
        votes.system,
        votes.rater,
        work=1 / size[place],
        weighted_ratings=votes.label / size[place],
        sensitivity=sensitivity,
        effect=sensitivity * (votes.label - share_of_yes[votes.system]),
        lost_total=majority[place] - majority_of_others,
        lost_weight=others == 0,
    )
    decisions = Totals(votes.item[first], votes.system[first], majority, np.ones(len(size)))
    return Majorities(votes.unit[first], decisions, contributions, place)


def all_good(always: Sequence[Majorities], conditional: Sequence[Majorities]) -> Majorities:
    """Take each unit's worst majority. A unit that still lacks one that it needs is left out."""
    questions, first = [*always, *conditional], always[0]
    table = np.full((len(questions), len(first.unit)), np.nan)  # questions by units
    for row, question in zip(table, questions, strict=True):
        answered = question.decisions.total[np.isin(question.unit, first.unit)]
        row[np.isin(first.unit, question.unit)] = answered
    missing = np.isnan(table)
    table[missing] = 1
    worst = table.min(0)
    has_unconditional = ~missing[: len(always)].any(0)
    is_known = has_unconditional & ((worst == 0) | ~missing.any(0))

    units, contributions, places = first.unit[is_known], [], []
    for index, question in enumerate(questions):
        rated_unit = question.unit[question.place_of_contribution]
        counts = np.isin(rated_unit, units)
        kept, place = question.contributions[counts], np.searchsorted(units, rated_unit[counts])
        # An answer matters only as far as the unit passes the other questions.
        passes = np.delete(table, index, 0).min(0, initial=1)[is_known][place]
        contributions.append(
            replace(kept, sensitivity=kept.sensitivity * passes, effect=kept.effect * passes)
        )
        places.append(place)
    decisions = replace(first.decisions, total=worst)[is_known]
    return Majorities(units, decisions, Contributions.join(*contributions), np.concatenate(places))


def _majority(yes: Array, size: Array) -> Array:
    return (np.sign(2 * yes - size) + 1) / 2
