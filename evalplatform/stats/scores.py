"""From ratings to each system's score on each input, by mean or by majority."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import fsum, lcm

import numpy as np

from evalplatform.stats.votes import ROUNDING, Array, Columns, Votes, group, split


@dataclass(frozen=True)
class Parts(Columns):
    """A figure is the sum of its parts' totals over the sum of their weights."""

    item: Array
    system: Array
    total: Array
    weight: Array


@dataclass(frozen=True)
class Voices(Columns):
    """What one rater did to one system's total on one input."""

    item: Array
    system: Array
    rater: Array
    work: Array  # their part of the input's weight
    given: Array  # their ratings, each times its part of the weight
    slope: Array  # how far the total moves if their ratings rise by one
    pull: Array  # their ratings, each times its slope
    lost_total: Array  # what goes if the rater goes
    lost_weight: Array


@dataclass(frozen=True)
class Scores:
    """One system's scores."""

    inputs: Parts  # sorted by item
    singles: Parts  # single ratings, or single steps where a majority decides
    voices: Voices

    @property
    def figure(self) -> float:
        return fsum(self.inputs.total.tolist()) / fsum(self.inputs.weight.tolist())

    @property
    def item_means(self) -> Array:
        """Exact fractions rounded once, so that means which are equal compare equal."""
        return self.inputs.total / self.inputs.weight

    @property
    def centred_pulls(self) -> Array:
        """How far each voice moves the total from where an average rater would leave it."""
        slope, pull = self.voices.slope, self.voices.pull
        return pull - slope * pull.sum() / max(slope.sum(), ROUNDING)

    def on(self, items: Array) -> "Scores":
        """The scores on some of this system's inputs."""
        if len(items) == len(self.inputs):
            return self
        return Scores(
            self.inputs[np.isin(self.inputs.item, items)],
            self.singles[np.isin(self.singles.item, items)],
            self.voices[np.isin(self.voices.item, items)],
        )


@dataclass(frozen=True)
class Verdicts:
    """The majority on each unit: 1 for yes, 0 for no, and a half where there is none."""

    unit: Array
    steps: Parts
    voices: Voices
    step_of_voice: Array

    @property
    def undecided(self) -> int:
        return int((self.steps.total == 0.5).sum())


def mean_scores(votes: Votes, values: Sequence[float]) -> dict[int, Scores]:
    """Scores whose figure is the mean of the item means."""
    cell, first = group(votes.system, votes.item)
    count = np.bincount(cell)
    means = _exact_means(cell, count, votes.label, values)
    value, share = np.asarray(values, float)[votes.label], 1 / count[cell]
    voice, spoke = group(cell, votes.rater)
    at, ratings, summed = cell[spoke], np.bincount(voice), np.bincount(voice, value)
    left = count[at] - ratings
    without = (means[at] * count[at] - summed) / np.maximum(left, 1) * (left > 0)
    who = votes[spoke]
    return _by_system(
        Parts(votes.item[first], votes.system[first], means, np.ones(len(means))),
        Parts(votes.item, votes.system, value * share, share),
        Voices(
            who.item,
            who.system,
            who.rater,
            work=ratings / count[at],
            given=summed / count[at],
            slope=ratings / count[at],
            pull=summed / count[at],
            lost_total=means[at] - without,
            lost_weight=left == 0,
        ),
    )


def pooled_scores(votes: Votes, values: Sequence[float]) -> dict[int, Scores]:
    """Scores whose figure is the mean of all the ratings. The values are halves or wholes."""
    value, one = np.asarray(values, float)[votes.label], np.ones(len(votes))
    singles = Parts(votes.item, votes.system, value, one)
    voices = Voices(
        votes.item,
        votes.system,
        votes.rater,
        work=one,
        given=value,
        slope=one,
        pull=value,
        lost_total=value,
        lost_weight=one,
    )
    return _pool(singles, voices)


def decide(votes: Votes) -> Verdicts:
    """Label 1 is yes and label 0 is no."""
    step, first = group(votes.unit)
    size = np.bincount(step)
    yes = np.bincount(step, votes.label, len(size))
    verdict = _majority(yes, size)
    others, their_yes = size[step] - 1, yes[step] - votes.label
    slope = _majority(their_yes + 1, others + 1) - _majority(their_yes, others + 1)
    usual = np.bincount(votes.system, votes.label) / np.maximum(np.bincount(votes.system), 1)
    pull = slope * (votes.label - usual[votes.system])
    lost = verdict[step] - _majority(their_yes, others) * (others > 0)
    voices = Voices(
        votes.item,
        votes.system,
        votes.rater,
        work=1 / size[step],
        given=votes.label / size[step],
        slope=slope,
        pull=pull,
        lost_total=lost,
        lost_weight=others == 0,
    )
    steps = Parts(votes.item[first], votes.system[first], verdict, np.ones(len(size)))
    return Verdicts(votes.unit[first], steps, voices, step)


def all_good(always: Sequence[Verdicts], conditional: Sequence[Verdicts]) -> Verdicts:
    """The worst verdict on each unit. A unit that still lacks a verdict it needs is left out."""
    questions, base = [*always, *conditional], always[0]
    table = np.full((len(questions), len(base.unit)), np.nan)
    for row, verdicts in zip(table, questions, strict=True):
        row[np.isin(base.unit, verdicts.unit)] = verdicts.steps.total[
            np.isin(verdicts.unit, base.unit)
        ]
    missing = np.isnan(table)
    table[missing] = 1
    worst = table.min(0)
    known = ~missing[: len(always)].any(0) & ((worst == 0) | ~missing.any(0))
    unit, voices, steps = base.unit[known], [], []
    for index, verdicts in enumerate(questions):
        rated = verdicts.unit[verdicts.step_of_voice]
        kept = np.isin(rated, unit)
        heard, step = verdicts.voices[kept], np.searchsorted(unit, rated[kept])
        # An answer matters only as far as the step passes the other questions.
        rest = np.delete(table, index, 0).min(0, initial=1)[known][step]
        voices.append(replace(heard, slope=heard.slope * rest, pull=heard.pull * rest))
        steps.append(step)
    decided = replace(base.steps, total=worst)[known]
    return Verdicts(unit, decided, Voices.join(*voices), np.concatenate(steps))


def majority_scores(verdicts: Verdicts) -> dict[int, Scores]:
    """Scores whose figure is the share of all units whose majority says yes."""
    return _pool(verdicts.steps, verdicts.voices)


def _majority(yes: Array, size: Array) -> Array:
    return (np.sign(2 * yes - size) + 1) / 2


def _exact_means(cell: Array, count: Array, label: Array, values: Sequence[float]) -> Array:
    """In Python's integers, since as floats 0.1 + 0.2 would beat 0.3 + 0."""
    ratios = [Decimal(repr(float(value))).as_integer_ratio() for value in values]
    scale = lcm(*{below for _, below in ratios})
    whole = np.array([above * (scale // below) for above, below in ratios], object)
    sums = np.zeros(len(count), object)
    np.add.at(sums, cell, whole[label])
    return (sums / (count.astype(object) * scale)).astype(float)


def _pool(singles: Parts, voices: Voices) -> dict[int, Scores]:
    cell, first = group(singles.system, singles.item)
    totals = (np.bincount(cell, column) for column in (singles.total, singles.weight))
    voice, spoke = group(voices.system, voices.item, voices.rater)
    columns = (
        voices.work,
        voices.given,
        voices.slope,
        voices.pull,
        voices.lost_total,
        voices.lost_weight,
    )
    who = voices[spoke]
    return _by_system(
        Parts(singles.item[first], singles.system[first], *totals),
        singles,
        Voices(who.item, who.system, who.rater, *(np.bincount(voice, c) for c in columns)),
    )


def _by_system(inputs: Parts, singles: Parts, voices: Voices) -> dict[int, Scores]:
    single_rows, voice_rows = split(singles.system), split(voices.system)
    return {
        system: Scores(inputs[rows], singles[single_rows[system]], voices[voice_rows[system]])
        for system, rows in split(inputs.system).items()
    }
