"""Dividing outputs into tasks, as a rubric asks. Free of Django."""

import random
from collections import defaultdict
from dataclasses import dataclass

from annotation.rubrics import Rubric
from evalplatform.errors import UserError
from generation.display import BLANK, spans
from generation.metrics.measures import Sample, Text
from generation.outputs_file import Outputs
from generation.systems.interface import Input

INPUTS_IN_A_BLOCK = 8
MAX_QUESTIONS = 600  # on one screen
Credit = tuple[str, int]  # system, rank


@dataclass(frozen=True)
class Plan:
    input: Input
    texts: list[Text]
    credits: list[list[Credit]]


def plan_tasks(outputs: Outputs, rubric: Rubric) -> list[Plan]:
    """The tasks, in the order in which to hand them out. No order here depends on a system."""
    _check_fit(outputs, rubric)
    shuffle = random.SystemRandom().shuffle
    samples = defaultdict(list)
    for sample in outputs.samples:
        samples[sample.item].append(sample)
    inputs = list(outputs.inputs.values())
    shuffle(inputs)
    plans = []
    # Shuffled within blocks, so that a study that ends early still has whole inputs to compare.
    for start in range(0, len(inputs), INPUTS_IN_A_BLOCK):
        block = []
        for input in inputs[start : start + INPUTS_IN_A_BLOCK]:
            entries = _distinct_texts(input, samples[input.item], rubric)
            shuffle(entries)
            for screen in [entries] if rubric.screen == "pool" else [[each] for each in entries]:
                if screen:
                    block.append(Plan(input, [e[0] for e in screen], [e[1] for e in screen]))
        shuffle(block)
        plans += block
    if not plans:
        raise UserError("There are no outputs to rate.")
    for plan in plans:
        _check_size(plan, rubric)
    return plans


def gaps(outputs: Outputs) -> dict[str, list[str]]:
    """For each system that has any, the items that it gave nothing for."""
    present = {(sample.system, sample.item) for sample in outputs.samples if any(sample.outputs)}
    found = {
        system: [item for item in outputs.inputs if (system, item) not in present]
        for system in outputs.recipes
    }
    return {system: items for system, items in found.items() if items}


def _distinct_texts(
    input: Input, samples: list[Sample], rubric: Rubric
) -> list[tuple[Text, list[Credit]]]:
    """Texts that would look the same are shown once, and credited to all who gave them."""
    entries: dict[str, tuple[Text, list[Credit]]] = {}
    for sample in samples:
        for rank, given in enumerate(sample.outputs[: rubric.top], 1):
            if text := _tidy(given, rubric):
                look = repr(text if isinstance(text, list) else spans(input.text, text))
                entries.setdefault(look, (text, []))[1].append((sample.system, rank))
    return list(entries.values())


def _tidy(text: Text, rubric: Rubric) -> Text:
    """Spacing that a page would not show could still tell a system in the page's source."""
    lines = text if isinstance(text, list) else text.splitlines()
    lines = [" ".join(line.split()) for line in lines]
    if isinstance(text, list) or rubric.asks_of("step"):
        return [line for line in lines if line]
    return "\n".join(lines).strip()


def _check_fit(outputs: Outputs, rubric: Rubric) -> None:
    texts = [text for sample in outputs.samples for text in sample.outputs]
    if rubric.cloze:
        for input in outputs.inputs.values():
            if BLANK not in input.text:
                raise UserError(
                    f"The rubric {rubric.name} needs a {BLANK} in every input, "
                    f"and item {input.item} has none."
                )
    has_steps = any(isinstance(text, list) or "\n" in text for text in texts)
    if rubric.asks_of("step") and texts and not has_steps:
        raise UserError(
            f"The rubric {rubric.name} asks about steps, but these outputs are single lines. "
            "Give each as a list, or with one step a line."
        )


def _check_size(plan: Plan, rubric: Rubric) -> None:
    count = len(plan.texts) * len(rubric.asks_of("output"))
    count += sum(map(len, plan.texts)) * len(rubric.asks_of("step"))
    if count > MAX_QUESTIONS:
        raise UserError(
            f"Item {plan.input.item} would put {count} questions on one screen. "
            f"The limit is {MAX_QUESTIONS}."
        )
