"""Which of a criterion's systems is ahead of which, and by how much."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from annotation.ratings.coding import Judgements
from annotation.reports.report import Measure, Workload
from evalplatform.stats.inference import Design
from evalplatform.stats.pairs import Gap, Meetings, head_to_head, measure_gap, meet
from evalplatform.stats.panel import Panel
from evalplatform.stats.ranking import like_for_like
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
    comparisons: Judgements | None = None  # each from both sides
    strengths: Strengths | None = None


def in_order(scored: Scored) -> list[int]:
    """Sort the systems from best to worst, allowing for the inputs or opponents that each had."""
    if not scored.strengths:
        merit = like_for_like(scored.scores)
    elif scored.strengths.are_needed:
        merit = {system: scored.strengths.value(system) for system in scored.scores}
    else:
        merit = {system: scores.figure for system, scores in scored.scores.items()}
    return sorted(merit, key=lambda system: round(-scored.sign * merit[system], 9))


def gaps(scored: Scored, order: list[int], panel: Panel, names: list[str]) -> Gaps:
    """Measure the gap in each pair of systems. The panel's figures are in the same order."""
    if scored.comparisons and scored.strengths:
        return _comparison_gaps(scored, scored.comparisons, scored.strengths, order, names)
    measured = {}
    for (place_a, a), (place_b, b) in combinations(enumerate(order), 2):
        one, other = scored.scores[a], scored.scores[b]
        meetings = meet(one, other, scored.sign)
        gap = measure_gap(one, other, meetings, panel.only([place_a, place_b]), scored.design)
        measured[names[a], names[b]] = gap, meetings
    return measured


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
        if by_strength:
            gap = strengths.between(a, b)
        else:
            scores = pooled_scores(both[rows].from_both_sides(), [0, 0.5, 1])
            gap = head_to_head(scores[a], scores[b], meetings, scored.design)
        measured[names[a], names[b]] = gap, meetings
    return measured
