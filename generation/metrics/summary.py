"""Figures with bootstrap intervals, and paired differences, for any measure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from generation.metrics.measures import Measure

RESAMPLES = 2000
SEED = 0


def summarise(measures: Sequence[Measure], recipes: Mapping[str, str]) -> dict[str, Any]:
    """The JSON form of the scores. `recipes` names every system, in order."""
    return {
        "signature": f"95% percentile bootstrap over items|resamples:{RESAMPLES}|seed:{SEED}",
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
    pairs = [
        {"a": a, "b": b, **_estimate([values[a], values[b]], shared, measure.root)}
        for a, b in combinations(values, 2)
        if (shared := sorted(values[a].keys() & values[b].keys()))
    ]
    return {
        "name": measure.name,
        "group": measure.group,
        "signature": measure.signature,
        "higher_is_better": measure.higher_is_better,
        "systems": {
            system: _estimate([items], sorted(items), measure.root)
            for system, items in values.items()
        },
        "pairs": pairs,
    }


def _estimate(
    systems: list[dict[str, tuple[float, float]]], items: list[str], root: bool
) -> dict[str, Any]:
    """One system's figure, or the first's less the second's, resampling the same items."""
    table = np.array([[system[item] for item in items] for system in systems], dtype=float)

    def figure(weights: np.ndarray) -> np.ndarray:
        sums = weights @ table  # system, resample, (numerator, denominator)
        ratios = (sums[..., 0] / sums[..., 1]) ** (0.5 if root else 1)
        return ratios[0] - ratios[1] if len(systems) == 2 else ratios[0]

    low = high = None
    if len(items) > 1:
        draws = np.concatenate([figure(weights) for weights in _weights(len(items))])
        low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    value = figure(np.ones((1, len(items)))).item()
    return {"value": value, "low": low, "high": high, "items": len(items)}


def _weights(count: int) -> Iterator[np.ndarray]:
    """How often each item is drawn, a hundred resamples at a time to bound the memory."""
    generator = np.random.default_rng(SEED)
    for _ in range(RESAMPLES // 100):
        yield generator.multinomial(count, np.full(count, 1 / count), size=100)
