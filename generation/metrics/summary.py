"""Figures with bootstrap intervals, and paired differences, for any measure."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evalplatform.stats.intervals import bootstrap_interval
from evalplatform.stats.resampling import RESAMPLES, resampled_sums
from evalplatform.stats.votes import Array
from generation.metrics.measures import Measure, RatiosByItem

SEED = 0


def summarise(measures: Sequence[Measure], recipes: Mapping[str, str]) -> dict[str, Any]:
    """Give the scores in their JSON form. `recipes` names every system, in order."""
    return {
        "signature": f"95% widened bootstrap over items|resamples:{RESAMPLES}|seed:{SEED}",
        "recipes": dict(recipes),
        "metrics": [_summarise_measure(measure, list(recipes)) for measure in measures],
    }


def by_item(measures: Sequence[Measure]) -> dict[str, dict[str, dict[str, float]]]:
    """Give each output's own score, by metric, system and item."""
    return {
        measure.name: {
            system: {
                item: (numerator / denominator) ** _power(measure)
                for item, (numerator, denominator) in _defined(ratios).items()
            }
            for system, ratios in measure.values.items()
        }
        for measure in measures
        if not measure.group
    }


def _summarise_measure(measure: Measure, systems: list[str]) -> dict[str, Any]:
    defined = {system: _defined(measure.values.get(system, {})) for system in systems}
    scored = {system: ratios for system, ratios in defined.items() if ratios}
    pairs = []
    for a, b in combinations(scored, 2):
        if scored[a].keys() & scored[b].keys():
            pairs.append({"a": a, "b": b, **_estimate(measure, scored[a], less=scored[b])})
    return {
        "name": measure.name,
        "group": measure.group,
        "signature": measure.signature,
        "higher_is_better": measure.higher_is_better,
        "systems": {system: _estimate(measure, ratios) for system, ratios in scored.items()},
        "pairs": pairs,
    }


def _estimate(
    measure: Measure, ratios: RatiosByItem, *, less: RatiosByItem | None = None
) -> dict[str, Any]:
    """Give one system's figure, or its figure less another's on the items that both have."""
    bottom, top = measure.bounds
    if less is None:
        sides, items, bounds = [ratios], sorted(ratios), (bottom, top)
    else:
        sides, items = [ratios, less], sorted(ratios.keys() & less.keys())
        bounds = (bottom - top, top - bottom)
    # A row for each item, with a numerator and a denominator for each side.
    table = np.hstack([[side[item] for item in items] for side in sides], dtype=float)

    def figures(sums: Array) -> Array:
        by_side = (sums[:, ::2] / sums[:, 1::2]) ** _power(measure)
        return by_side[:, 0] if less is None else by_side[:, 0] - by_side[:, 1]

    value = figures(table.sum(0, keepdims=True)).item()
    low = high = None
    if len(items) > 1:
        draws = figures(resampled_sums(table, SEED))
        interval = bootstrap_interval(value, draws, len(items), bounds)
        low, high = interval.low, interval.high
    return {"value": value, "low": low, "high": high, "items": len(items)}


def _defined(ratios: RatiosByItem) -> RatiosByItem:
    """Leave out the items whose denominator is zero."""
    return {item: ratio for item, ratio in ratios.items() if ratio[1]}


def _power(measure: Measure) -> float:
    return 0.5 if measure.root else 1
