"""Scores that can be set side by side, even where systems have outputs for different inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalplatform.core.texts import SystemOutput
from generation.metrics.measures import Measure
from generation.metrics.summary import summarise


def compare(
    measures: Sequence[Measure], system_outputs: Sequence[SystemOutput], recipes: Mapping[str, str]
) -> dict[str, Any]:
    """Summarise the measures, with how many inputs each system has and how many all of them share.

    Where those differ, a metric also gets each system's figure on the `shared` inputs alone.
    """
    items: dict[str, set[str]] = {system: set() for system in recipes}
    for system_output in system_outputs:
        items[system_output.system].add(system_output.item)
    scored = [system_items for system_items in items.values() if system_items]
    shared = set.intersection(*scored) if scored else set()
    scores = summarise(measures, recipes)
    scores["inputs"] = {system: len(items[system]) for system in items}
    scores["shared_inputs"] = len(shared)
    if shared and any(system_items != shared for system_items in scored):
        for measure, metric in zip(measures, scores["metrics"], strict=True):
            if not measure.group:
                metric["shared"] = _figures_on(shared, measure)
    return scores


def _figures_on(items: set[str], measure: Measure) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    # One system at a time, since the paired differences are there already.
    for system, values in measure.values.items():
        kept = {system: {item: value for item, value in values.items() if item in items}}
        [metric] = summarise([replace(measure, values=kept)], {system: ""})["metrics"]
        figures |= metric["systems"]
    return figures
