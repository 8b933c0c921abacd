"""How the systems did: figures, pairs, ranks, power, breakdowns and correlations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from annotation.ratings.coding import NO_SYSTEM, Criterion, Judgements, Ratings
from annotation.reports.breakdowns import Grouping, break_down, groupings
from annotation.reports.report import Measure, Outcome, Settings, SystemFigure
from evalplatform.stats.correlation import correlate
from evalplatform.stats.inference import Design, Method, choose_method, estimate
from evalplatform.stats.pairs import Contest, Pair, compare, holm, ranks
from evalplatform.stats.power import Power, power
from evalplatform.stats.scores import (
    Scores,
    Verdicts,
    all_good,
    decide,
    majority_scores,
    mean_scores,
    pooled_scores,
)
from evalplatform.stats.votes import Array, group, split

USUAL_DIFFERENCES = (0.1, 0.05, 0.02)  # of the scale's width


@dataclass(frozen=True)
class Scored:
    title: str
    measure: Measure
    sign: int  # 1 where higher is better
    design: Design
    scores: dict[int, Scores]
    undecided: int = 0
    comparisons: Judgements | None = None  # each from both sides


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

    def method(self, *criteria: Criterion) -> Method:
        raters = np.unique(np.concatenate([criterion.ratings.rater for criterion in criteria]))
        return choose_method(self.settings.resample, len(raters))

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
            met = np.asarray(earlier.scale.values)[gate.label] == question.condition.value
            verdicts = decide(replace(gate, label=met.astype(int)))
            gated_earlier = np.setdiff1d(earlier.ratings.unit, gate.unit)
            closed = np.concatenate([verdicts.unit[verdicts.steps.total == 0], gated_earlier])
            return votes[~np.isin(votes.unit, closed)]
        return votes

    def score(self, criterion: Criterion, votes: Judgements) -> Scored:
        scale, question = criterion.scale, criterion.question
        title = question.title if question else criterion.key
        sign = 1 if scale.higher_is_better else -1
        bounds = scale.values[0], scale.values[-1]
        design = Design(self.method(criterion), bounds, self.settings.seed)
        if scale.comparison:
            mirror = replace(votes, system=votes.rival, rival=votes.system, label=2 - votes.label)
            both = Judgements.join(votes, mirror)
            scores = pooled_scores(both, scale.values)
            return Scored(title, "win share", sign, design, scores, comparisons=both)
        if question and question.aggregation == "majority":
            return self._by_majority(title, sign, design, decide(votes))
        scores = mean_scores(votes, scale.values) if scale.has_mean else {}
        return Scored(title, "mean", sign, design, scores)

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
        design = Design(self.method(*self.ratings.criteria), (0, 1), self.settings.seed)
        return self.outcome(self._by_majority("All-Good", 1, design, all_good(always, conditional)))

    def outcome(self, scored: Scored) -> Outcome:
        scores, names = scored.scores, self.ratings.systems
        order = sorted(scores, key=lambda code: round(-scored.sign * scores[code].figure, 12))
        contests = list(self._contests(scored, order))
        pairs = holm([contest.pair for contest in contests], scored.sign)
        ranked = ranks([names[code] for code in order], pairs)
        systems = {}
        for code in order:
            figure, score = estimate(scores[code], scored.design)[0], scores[code]
            systems[names[code]] = SystemFigure(
                *(figure.value, figure.low, figure.high, figure.why),
                *(len(score.inputs), len(score.singles), ranked[names[code]]),
            )
        return Outcome(
            scored.title,
            scored.measure,
            scored.sign > 0,
            scored.design.method,
            systems,
            pairs,
            self._power(scored, contests),
            {name: break_down(contests, g) for name, g in self.groupings.items()} if pairs else {},
            {
                name: correlate(scores, metric, self.settings.seed)
                for name, metric in self.metrics.items()
                if scores
            },
            scored.undecided,
        )

    @staticmethod
    def _by_majority(title: str, sign: int, design: Design, verdicts: Verdicts) -> Scored:
        scores = majority_scores(verdicts)
        return Scored(title, "majority share", sign, design, scores, verdicts.undecided)

    def _contests(self, scored: Scored, order: list[int]) -> Iterator[Contest]:
        names, both = self.ratings.systems, scored.comparisons
        meetings = split(both.system * len(names) + both.rival) if both else {}
        for a, b in combinations(order, 2):
            scores, pair = scored.scores, (names[a], names[b])
            if both:
                if a * len(names) + b not in meetings:
                    yield Contest(Pair(*pair, why="they were never compared"))
                    continue
                rows = np.concatenate([meetings[x * len(names) + y] for x, y in ((a, b), (b, a))])
                scores = pooled_scores(both[rows], [0, 0.5, 1])
            design = replace(scored.design, mirrored=bool(both))
            yield compare(pair, scores[a], scores[b], design, scored.sign)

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
