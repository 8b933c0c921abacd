"""One criterion's part of the report, and agreement over all criteria."""

from dataclasses import replace

import numpy as np

from annotation.ratings.coding import Criterion, Judgements, Ratings
from annotation.ratings.scales import Scale
from annotation.reports.computing.contests import Scored
from annotation.reports.computing.outcomes import Analysis
from annotation.reports.report import CriterionReport, Dispute, RaterPair, SystemFigure
from evalplatform.stats.agreement import Agreement, Tally, agreement, alpha_by_level
from evalplatform.stats.inference import estimate
from evalplatform.stats.panel import Panel
from evalplatform.stats.position import position_bias
from evalplatform.stats.scores import decide, majority_scores
from evalplatform.stats.votes import Estimate, group, split

MAX_LABELS = 11
BANDS = 5
DISPUTES = 10


def judged(criterion: Criterion, with_excluded: bool = False) -> Judgements:
    """The raw judgements, each once, with `unit` the thing that raters saw."""
    votes = criterion.ratings
    if with_excluded:
        votes = Judgements.join(votes, criterion.excluded)
    if not criterion.scale.comparison:
        return replace(votes, unit=votes.shown)[group(votes.shown, votes.rater)[1]]
    system, rival = np.minimum(votes.system, votes.rival), np.maximum(votes.system, votes.rival)
    unit = group(votes.item, system, rival, votes.shown)[0]
    if len(group(unit, votes.rater)[1]) < len(votes):  # a rater saw both orders: keep them apart
        unit = votes.unit
    label = np.where(votes.system == system, votes.label, 2 - votes.label)
    return _from_the_winner(replace(votes, system=system, rival=rival, unit=unit, label=label))


def _from_the_winner(votes: Judgements) -> Judgements:
    """Each pair of systems as seen from the one that wins more of their comparisons.

    Agreement by chance depends on which side the labels speak of, so names must not choose it.
    """
    pair, margin = group(votes.system, votes.rival)[0], votes.label - 1
    lead = np.bincount(pair, margin)
    # Where they are level, the first choice that was no tie decides.
    order = np.lexsort((votes.row, votes.rater, votes.shown, votes.item, margin == 0))
    first = order[group(pair[order])[1]]
    turned = (np.where(lead == 0, margin[first], lead) < 0)[pair]
    return replace(
        votes,
        system=np.where(turned, votes.rival, votes.system),
        rival=np.where(turned, votes.system, votes.rival),
        label=np.where(turned, 2 - votes.label, votes.label),
    )


def report_criterion(
    analysis: Analysis,
    criterion: Criterion,
    counted: Judgements,
    scored: Scored,
    cohen: list[RaterPair],
) -> CriterionReport:
    scale, names, seed = criterion.scale, analysis.ratings.systems, analysis.settings.seed
    votes, outcome = judged(criterion), analysis.outcome(scored)
    if not scale.has_mean:
        why = "the labels have no order"
        systems = {
            names[code]: SystemFigure(
                None, None, None, why, len(set(counted.item[rows])), len(rows)
            )
            for code, rows in split(counted.system).items()
        }
        outcome = replace(outcome, systems=systems)
    shares, by_position, bias = {}, None, None
    if scale.comparison and len(votes):
        raw = criterion.ratings
        by_position = _agreement(raw, scale, seed)
        bias = position_bias(raw, raw.label / 2, scored.design.method)
    elif scored.measure == "mean" and scale.has_mean and len(scale.labels) == 2:
        design = replace(scored.design, bounds=(0, 1))
        for code, scores in majority_scores(decide(counted)).items():
            share = estimate(scores, Panel.of_scores([scores]), design).claimed(design.method)
            shares[names[code]] = share.estimate

    everyone = judged(criterion, with_excluded=True) if len(criterion.excluded) else None
    return CriterionReport(
        **vars(outcome),
        level=scale.level,
        level_source=scale.source,
        labels=scale.labels
        if len(scale.labels) <= 101
        else [scale.labels[0], "…", scale.labels[-1]],
        wording=criterion.question.wording if criterion.question else "",
        ratings=len(votes),
        units=len(np.unique(votes.unit)),
        raters=len(np.unique(votes.rater)),
        agreement=_agreement(votes, scale, seed),
        alpha_by_level=alpha_by_level(votes, scale.values)
        if len(scale.labels) > 2 and scale.has_mean and not scale.comparison
        else {},
        agreement_with_excluded=_agreement(everyone, scale, seed) if everyone else None,
        agreement_by_position=by_position,
        position_bias=bias,
        cohen_kappa=cohen,
        distribution=_distribution(criterion, names),
        majority_shares=shares,
        disputes=_disputes(analysis.ratings, criterion, votes),
    )


def agreement_on(criterion: Criterion) -> Agreement:
    return _agreement(judged(criterion), criterion.scale, 0)


def pooled_agreement(ratings: Ratings, seed: int) -> Agreement | None:
    """Over all criteria, if there are several and they are answered on one scale."""
    if len(ratings.criteria) < 2:
        return None
    widest = max((criterion.scale for criterion in ratings.criteria), key=lambda s: len(s.labels))
    places = {label: place for place, label in enumerate(widest.labels)}
    parts = []
    for index, criterion in enumerate(ratings.criteria):
        scale, votes = criterion.scale, judged(criterion)
        same_range = scale.level == "nominal" or scale.values[-1] == widest.values[-1]
        if not (same_range and scale.level == widest.level and places.keys() >= {*scale.labels}):
            none = Estimate(why="the criteria have different scales")
            return Agreement(none, none, none, none, "", 0, 0)
        label = np.array([places[label] for label in scale.labels])[votes.label]
        parts.append(replace(votes, unit=votes.unit * len(ratings.criteria) + index, label=label))
    return _agreement(Judgements.join(*parts), widest, seed)


def _agreement(votes: Judgements, scale: Scale, seed: int) -> Agreement:
    if scale.comparison and not (votes.label == 1).any():  # AC1 counts the options on offer
        return agreement(replace(votes, label=votes.label // 2), [0, 1], scale.level, seed)
    return agreement(votes, scale.values, scale.level, seed)


def _distribution(criterion: Criterion, names: list[str]) -> dict[str, dict[str, int]]:
    """Count the labels that raters gave each system. A ruling changes none of them."""
    votes, scale = criterion.ratings, criterion.scale
    if scale.comparison:
        votes = votes.from_both_sides()
    labels, band = scale.labels, np.arange(len(scale.labels))
    if len(labels) > MAX_LABELS and scale.has_mean:
        edges = np.linspace(scale.values[0], scale.values[-1], BANDS + 1)
        band = np.searchsorted(edges[1:-1], scale.values, side="right")
        labels = [f"{edges[index]:.6g} to {edges[index + 1]:.6g}" for index in range(BANDS)]
    elif len(labels) > MAX_LABELS:
        counts = np.bincount(votes.label, minlength=len(labels))
        common = np.argsort(-counts, kind="stable")[: MAX_LABELS - 1]
        band = np.full(len(labels), len(common))
        band[common] = np.arange(len(common))
        labels = [labels[label] for label in common] + ["(others)"]
    return {
        names[code]: dict(
            zip(
                labels,
                np.bincount(band[votes.label[rows]], None, len(labels)).tolist(),
                strict=True,
            )
        )
        for code, rows in split(votes.system).items()
    }


def _disputes(ratings: Ratings, criterion: Criterion, votes: Judgements) -> list[Dispute]:
    if not len(votes):
        return []
    scale, names, tally = criterion.scale, ratings.systems, Tally(votes)
    spread = tally.disagreement(scale.values, scale.level) / tally.size
    spread *= (np.bincount(tally.unit) > 1) / (spread.max() or 1)
    spread = spread.round(9)  # or rounding errors would order equal disputes
    columns = [
        (ratings.table[name].cat.categories, ratings.codes(name))
        for name in ("item", "unit", "input", "text")
    ]
    disputes = []
    for unit in np.argsort(-spread, kind="stable")[: min(DISPUTES, np.count_nonzero(spread))]:
        given = votes[tally.unit_of_vote == unit]
        if scale.comparison:
            systems = [names[given.system[0]], names[given.rival[0]]]
            labels = [systems[1], "tie", systems[0]]
        else:
            credited = criterion.ratings.system[criterion.ratings.shown == given.unit[0]]
            systems, labels = [names[code] for code in np.unique(credited)], scale.labels
        item, place, source, text = (texts[codes[given.row].min()] for texts, codes in columns)
        answers = [labels[label] for label in np.sort(given.label)]
        disputes.append(Dispute(item, systems, place, source, text, answers))
    return disputes
