"""Which of a criterion's systems is ahead of which, and by how much."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from annotation.ratings.coding import Judgements
from annotation.reports.report import Measure, Workload
from evalplatform.stats.inference import Design
from evalplatform.stats.pairs import Gap, Meetings, head_to_head, measure_gap, meet
from evalplatform.stats.panel import Panel
from evalplatform.stats.ranking import fitted_to_differences
from evalplatform.stats.scores import Scores, pooled_scores
from evalplatform.stats.strengths import Strengths
from evalplatform.stats.votes import split

Gaps = dict[tuple[str, str], tuple[Gap, Meetings]]


@dataclass(frozen=True)
class Scored:
    """A criterion's ratings as each system's scores, with all that decides how to compare them."""

    title: str
    measure: Measure
    sign: int  # 1 where higher is better
    design: Design
    workload: Workload
    scores: dict[int, Scores]
    undecided: int = 0
    blank_items: int = 0
    comparisons: Judgements | None = None  # each from both sides
    strengths: Strengths | None = None


def rank_and_measure(scored: Scored, panel: Panel, names: list[str]) -> tuple[list[int], Gaps]:
    """Sort the systems from best to worst, and measure the gap in each pair of them.

    The panel's figures are in the order of `scored.scores`.
    """

    def best_first(merits: Iterable[float]) -> list[int]:
        merit = dict(zip(scored.scores, merits, strict=True))
        return sorted(merit, key=lambda system: round(-scored.sign * merit[system], 9))

    figures = [scores.figure for scores in scored.scores.values()]
    order, strengths = best_first(figures), scored.strengths
    if scored.comparisons and strengths:
        if strengths.are_needed:
            order = best_first(map(strengths.value, scored.scores))
        return order, _comparison_gaps(scored, scored.comparisons, strengths, order, names)

    gaps = _rating_gaps(scored, order, panel, names)
    place = {names[system]: index for index, system in enumerate(scored.scores)}
    differences, weights = np.zeros((2, len(place), len(place)))
    for (a, b), (gap, meetings) in gaps.items():
        differences[place[a], place[b]] = gap.inferences.value
        weights[place[a], place[b]] = max(len(meetings.items), 1)
    merits = fitted_to_differences(
        np.array(figures), differences - differences.T, weights + weights.T
    )
    if (fair_order := best_first(merits)) == order:
        return order, gaps
    return fair_order, _rating_gaps(scored, fair_order, panel, names)


def _rating_gaps(scored: Scored, order: list[int], panel: Panel, names: list[str]) -> Gaps:
    place, gaps = {system: index for index, system in enumerate(scored.scores)}, {}
    for a, b in combinations(order, 2):
        one, other = scored.scores[a], scored.scores[b]
        meetings = meet(one, other, scored.sign)
        gap = measure_gap(one, other, meetings, panel.only([place[a], place[b]]), scored.design)
        gaps[names[a], names[b]] = gap, meetings
    return gaps


def _comparison_gaps(
    scored: Scored, both: Judgements, strengths: Strengths, order: list[int], names: list[str]
) -> Gaps:
    rows_of_pair = split(both.system * len(names) + both.rival)
    by_strength, measured = strengths.are_needed, {}
    for a, b in combinations(order, 2):
        rows = rows_of_pair.get(a * len(names) + b, np.zeros(0, int))
        items, place = np.unique(both.item[rows], return_inverse=True)
        lead = np.bincount(place, both.label[rows] - 1)
        meetings = Meetings(items, (1 - scored.sign * np.sign(lead)).astype(np.int8))
        # Strengths assume that beating is transitive. A clear record against them outweighs them.
        is_upset = meetings.lead < -2 * np.sqrt(meetings.untied)
        if by_strength and not is_upset:
            gap = strengths.between(a, b)
        else:
            scores = pooled_scores(both[rows].from_both_sides(), [0, 0.5, 1])
            gap = head_to_head(scores[a], scores[b], meetings, scored.design)
        measured[names[a], names[b]] = gap, meetings
    return measured
