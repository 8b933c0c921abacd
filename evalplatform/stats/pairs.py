"""Comparing systems two at a time, and the ranks that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evalplatform.stats.inference import Design, Error, difference
from evalplatform.stats.scores import Scores
from evalplatform.stats.votes import Array

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Pair:
    """On the inputs that both systems have. `wins` and `difference` are a's."""

    a: str
    b: str
    shared_items: int = 0
    wins: int = 0
    ties: int = 0
    losses: int = 0
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    better: str | None = None  # named only where p_holm is below 0.05
    why: str | None = None


@dataclass(frozen=True)
class Contest:
    """A pair with the workings that power and breakdowns need."""

    pair: Pair
    error: Error | None = None
    items: Array = field(default_factory=lambda: np.zeros(0, int))
    outcomes: Array = field(default_factory=lambda: np.zeros(0, int))  # 0 win, 1 tie, 2 loss


@dataclass(frozen=True)
class Rank:
    best: int
    worst: int
    group: int  # every system of a group is clearly better than every system of a later one


def compare(names: tuple[str, str], a: Scores, b: Scores, design: Design, sign: int) -> Contest:
    """`sign` is 1 where higher is better, and -1 where lower is."""
    items = np.intersect1d(a.inputs.item, b.inputs.item, assume_unique=True)
    if not len(items):
        return Contest(Pair(*names, why="they have no input in common"))
    a, b = a.on(items), b.on(items)
    outcomes = (1 - sign * np.sign(a.item_means - b.item_means)).astype(np.int8)
    wins, ties, losses = np.bincount(outcomes, minlength=3).tolist()
    gap, error = difference(a, b, design)
    p = error.p(gap.value or 0) if error else None
    pair = Pair(
        *names, len(items), wins, ties, losses, gap.value, gap.low, gap.high, p, why=gap.why
    )
    return Contest(pair, error, items, outcomes)


def holm(pairs: Sequence[Pair], sign: int) -> list[Pair]:
    # Not statsmodels' multipletests, which runs the garbage collector on every call.
    tested = np.array([pair.p for pair in pairs if pair.p is not None])
    ordered = np.sort(tested)
    raised = np.maximum.accumulate(ordered * np.arange(len(tested), 0, -1)).clip(max=1)
    adjusted = iter(raised[np.searchsorted(ordered, tested)].tolist())

    def correct(pair: Pair) -> Pair:
        p = next(adjusted)
        ahead = pair.a if sign * (pair.difference or 0) > 0 else pair.b
        return replace(pair, p_holm=p, better=ahead if p < SIGNIFICANCE else None)

    return [pair if pair.p is None else correct(pair) for pair in pairs]


def ranks(systems: Sequence[str], pairs: Sequence[Pair]) -> dict[str, Rank]:
    """The ranks that each system could hold. `systems` runs from best to worst."""
    place = {system: index for index, system in enumerate(systems)}
    beats = np.zeros((len(systems), len(systems)), bool)
    for pair in pairs:
        if pair.better is not None:
            beats[place[pair.better], place[pair.b if pair.better == pair.a else pair.a]] = True
    groups = np.cumsum([beats[:index, index:].all() for index in range(len(systems))])
    return {
        system: Rank(
            1 + int(beats[:, index].sum()),
            len(systems) - int(beats[index].sum()),
            int(groups[index]),
        )
        for system, index in place.items()
    }
