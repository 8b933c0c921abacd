"""How the systems did: figures, pairs, ranks, power, breakdowns and correlations."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from annotation.ratings.coding import NO_SYSTEM, Criterion, Judgements, Ratings
from annotation.reports.computing.breakdowns import Grouping, break_down, groupings
from annotation.reports.computing.contests import Scored, rank_and_measure
from annotation.reports.report import Measure, Outcome, Settings, SystemFigure, Workload
from evalplatform.stats.correlation import correlate
from evalplatform.stats.inference import Design, choose_method, estimate
from evalplatform.stats.pairs import Contest, hold_contests
from evalplatform.stats.panel import Panel, effective_raters
from evalplatform.stats.power import Power, power
from evalplatform.stats.ranking import ranks
from evalplatform.stats.scores import (
    Scores,
    Verdicts,
    all_good,
    decide,
    majority_scores,
    mean_scores,
    pooled_scores,
)
from evalplatform.stats.strengths import Strengths
from evalplatform.stats.votes import Array, Bounds, group

UNEVEN = 0.7  # raters who are worth less than this share of their number
USUAL_DIFFERENCES = (0.1, 0.05, 0.02)  # of the scale's width


class Analysis:
    """What every criterion of one report shares."""

    def __init__(self, ratings: Ratings, settings: Settings) -> None:
        self.ratings, self.settings = ratings, settings

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        return groupings(self.ratings)

    @cached_property
    def metrics(self) -> dict[str, dict[int, Array]]:
        def by_item(values: Mapping[str, float | None]) -> Array:
            return np.array([values.get(item, np.nan) for item in self.ratings.items], float)

        return {
            name: {
                code: by_item(values.get(system, values.get("", {}) if system == NO_SYSTEM else {}))
                for code, system in enumerate(self.ratings.systems)
            }
            for name, values in self.settings.metrics.items()
        }

    def deciding(self, criterion: Criterion) -> Judgements:
        """The ratings behind the systems' figures: an adjudicator's replace the raters'."""
        votes, question = _overruled(criterion.ratings, criterion.rulings), criterion.question
        if question and question.condition and question.aggregation == "majority":
            earlier = next(
                other
                for other in self.ratings.criteria
                if other.question and other.question.key == question.condition.question
            )
            gate = self.deciding(earlier)
            met = np.asarray(earlier.scale.stored)[gate.label] == question.condition.value
            verdicts = decide(replace(gate, label=met.astype(int)))
            gated_earlier = np.setdiff1d(earlier.ratings.unit, gate.unit)
            closed = np.concatenate([verdicts.unit[verdicts.steps.total == 0], gated_earlier])
            return votes[~np.isin(votes.unit, closed)]
        return votes

    def score(self, criterion: Criterion, votes: Judgements) -> Scored:
        return replace(self._score(criterion, votes), blank_items=criterion.blank_items)

    def _score(self, criterion: Criterion, votes: Judgements) -> Scored:
        scale, question = criterion.scale, criterion.question
        title = question.title if question else criterion.key
        sign = 1 if scale.higher_is_better else -1
        bounds = scale.values[0], scale.values[-1]
        if scale.comparison:
            both = votes.from_both_sides()
            scored = self._scored(
                title, "win share", sign, bounds, pooled_scores(both, scale.values)
            )
            if not len(votes):
                return scored
            strengths = Strengths(votes, votes.rival, votes.label / 2, scored.design.method)
            return replace(scored, comparisons=both, strengths=strengths)
        if question and question.aggregation == "majority":
            return self._by_majority(title, sign, decide(votes))
        scores = mean_scores(votes, scale.values) if scale.has_mean else {}
        return self._scored(title, "mean", sign, bounds, scores)

    def all_good(self) -> Outcome | None:
        if not (self.ratings.rubric and self.ratings.rubric.all_good):
            return None
        always: list[Verdicts] = []
        conditional: list[Verdicts] = []
        for criterion in self.ratings.criteria:
            if criterion.question:
                votes = self.deciding(criterion)
                good = votes.label if criterion.scale.higher_is_better else 1 - votes.label
                kind = conditional if criterion.question.condition else always
                kind.append(decide(replace(votes, label=good)))
        return self.outcome(self._by_majority("All-Good", 1, all_good(always, conditional)))

    def outcome(self, scored: Scored) -> Outcome:
        scores, names, method = scored.scores, self.ratings.systems, scored.design.method
        contests, systems, strengths = [], {}, {}
        if scores:
            panel = Panel.of_scores(list(scores.values()))
            place = {code: index for index, code in enumerate(scores)}
            order, gaps = rank_and_measure(scored, panel, names)
            contests = hold_contests(gaps, method, scored.sign)
            ranked = ranks([names[code] for code in order], [each.pair for each in contests])
            for code in order:
                both = estimate(scores[code], panel.only([place[code]]), scored.design)
                figure = both.claimed(method).estimate
                systems[names[code]] = SystemFigure(
                    figure.value,
                    figure.low,
                    figure.high,
                    figure.why,
                    items=len(scores[code].inputs),
                    ratings=len(scores[code].singles),
                    rank=ranked[names[code]],
                    these_raters=both.these_raters.estimate,
                    across_raters=both.across_raters.estimate,
                )
                if scored.strengths:
                    strengths[names[code]] = scored.strengths.of(code).claimed(method).estimate
        items = [side.inputs.item for side in scores.values()]
        groupings = self.groupings if contests else {}
        metrics = self.metrics if scores else {}
        return Outcome(
            title=scored.title,
            measure=scored.measure,
            higher_is_better=scored.sign > 0,
            method=method,
            workload=scored.workload,
            items=len(np.unique(np.concatenate(items))) if items else 0,
            blank_items=scored.blank_items,
            systems=systems,
            pairs=[contest.pair for contest in contests],
            power=self._power(scored, contests),
            breakdowns={name: break_down(contests, each) for name, each in groupings.items()},
            correlations={
                name: correlate(scores, metric, self.settings.seed)
                for name, metric in metrics.items()
            },
            undecided=scored.undecided,
            strengths=strengths,
        )

    def _by_majority(self, title: str, sign: int, verdicts: Verdicts) -> Scored:
        scored = self._scored(title, "majority share", sign, (0, 1), majority_scores(verdicts))
        return replace(scored, undecided=verdicts.undecided)

    def _scored(
        self, title: str, measure: Measure, sign: int, bounds: Bounds, scores: dict[int, Scores]
    ) -> Scored:
        workload = self._workload(scores)
        method = choose_method(self.settings.resample, workload.effective)
        design = Design(method, bounds, self.settings.seed)
        return Scored(title, measure, sign, design, workload, scores)

    def _workload(self, scores: dict[int, Scores]) -> Workload:
        names = self.ratings.raters
        work = np.zeros(len(names))
        for side in scores.values():
            work += np.bincount(side.voices.rater, side.voices.work, len(names))
        raters, effective = int(np.count_nonzero(work)), effective_raters(work)
        if effective >= UNEVEN * raters:
            return Workload(raters, effective, [], 0.0)
        busiest = np.argsort(-work.round(9), kind="stable")
        busiest = busiest[work[busiest] > work.sum() / effective / 2]
        share = float(work[busiest].sum() / work.sum())
        return Workload(raters, effective, [names[rater] for rater in busiest], share)

    def _power(self, scored: Scored, contests: list[Contest]) -> Power:
        if scored.design.method == "rating":
            return Power(why="it is not worked out where single ratings are resampled")
        width = scored.design.bounds[1] - scored.design.bounds[0]
        usual = [float(f"{share * width:.2g}") for share in USUAL_DIFFERENCES]
        errors = [contest.error for contest in contests if contest.error]
        return power(errors, self.settings.differences or usual, width)


def _overruled(raw: Judgements, rulings: Judgements) -> Judgements:
    """Each rating of an adjudicated unit takes the ruling's label, so the unit keeps its weight."""
    if not len(rulings):
        return raw
    both = Judgements.join(raw, rulings)
    compared = both.rival >= 0
    # A comparison is the same unit whichever side came first.
    turned = compared & (both.system > both.rival)
    sides = np.minimum(both.system, both.rival) + 1, np.maximum(both.system, both.rival)
    unit = group(both.item, *sides, np.where(compared, both.shown, both.unit))[0]
    is_ruling = np.arange(len(both)) >= len(raw)
    ruled = np.full(unit.max() + 1, -1)
    ruled[unit[is_ruling]] = np.where(turned, 2 - both.label, both.label)[is_ruling]
    label = np.where(ruled[unit] < 0, both.label, np.where(turned, 2 - ruled[unit], ruled[unit]))
    return replace(both, label=label)[~is_ruling | ~np.isin(unit, unit[~is_ruling])]
