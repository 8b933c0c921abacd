"""Figures with bootstrap intervals, and paired differences, for any measure."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evalplatform.stats.intervals import bootstrap_interval
from evalplatform.stats.resampling import RESAMPLES, resampled_sums
from evalplatform.stats.votes import Array, Bounds
from generation.metrics.measures import Measure

SEED = 0

ByItem = dict[str, tuple[float, float]]  # a numerator and a denominator


def summarise(measures: Sequence[Measure], recipes: Mapping[str, str]) -> dict[str, Any]:
    """The JSON form of the scores. `recipes` names every system, in order."""
    return {
        "signature": f"95% widened bootstrap over items|resamples:{RESAMPLES}|seed:{SEED}",
        "recipes": dict(recipes),
        "metrics": [_metric(measure, list(recipes)) for measure in measures],
    }


def by_item(measures: Sequence[Measure]) -> dict[str, dict[str, dict[str, float]]]:
    return {
        measure.name: {
            system: {
                item: (top / bottom) ** (0.5 if measure.root else 1)
                for item, (top, bottom) in items.items()
                if bottom
            }
            for system, items in measure.values.items()
        }
        for measure in measures
        if not measure.group
    }


def _metric(measure: Measure, order: list[str]) -> dict[str, Any]:
    values = {
        system: items
        for system in order
        if (items := {k: v for k, v in measure.values.get(system, {}).items() if v[1]})
    }
    bounds = _range_seen(values, measure.root)
    pairs = [
        {"a": a, "b": b, **_estimate([values[a], values[b]], shared, measure.root, bounds)}
        for a, b in combinations(values, 2)
        if (shared := sorted(values[a].keys() & values[b].keys()))
    ]
    return {
        "name": measure.name,
        "group": measure.group,
        "signature": measure.signature,
        "higher_is_better": measure.higher_is_better,
        "systems": {
            system: _estimate([items], sorted(items), measure.root, bounds)
            for system, items in values.items()
        },
        "pairs": pairs,
    }


def _range_seen(values: Mapping[str, ByItem], root: bool) -> Bounds:
    """Give the least and the most that any system scored on an item."""
    ratios = [top / bottom for items in values.values() for top, bottom in items.values()]
    power = 0.5 if root else 1
    return min(ratios, default=0) ** power, max(ratios, default=0) ** power


def _estimate(
    systems: list[ByItem], items: list[str], root: bool, bounds: Bounds
) -> dict[str, Any]:
    """Give one system's figure, or the first's less the second's, resampling the same items."""
    table = np.hstack([[system[item] for item in items] for system in systems], dtype=float)

    def figures(sums: Array) -> Array:
        ratios = (sums[:, ::2] / sums[:, 1::2]) ** (0.5 if root else 1)
        return ratios[:, 0] - ratios[:, 1] if len(systems) == 2 else ratios[:, 0]

    value = figures(table.sum(0, keepdims=True)).item()
    low = high = None
    if len(items) > 1:
        if len(systems) == 2:
            bounds = bounds[0] - bounds[1], bounds[1] - bounds[0]
        draws = figures(resampled_sums(table, SEED))
        interval = bootstrap_interval(value, draws, len(items), bounds)
        low, high = interval.low, interval.high
    return {"value": value, "low": low, "high": high, "items": len(items)}
