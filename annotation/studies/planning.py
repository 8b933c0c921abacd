"""Dividing outputs into tasks, as a rubric and a design ask. Free of Django."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

from annotation.rating.blinding import PAIR
from annotation.rubrics import Example, Rubric
from annotation.rubrics.answers import Answers, unit_key
from annotation.rubrics.design import Design
from evalplatform.core.cloze import BLANK, has_blank, spans
from evalplatform.core.errors import UserError
from evalplatform.core.limits import MAX_SYSTEMS
from evalplatform.core.texts import Input, SystemOutput, Text, is_blank
from generation.outputs.reading import Outputs

INPUTS_IN_A_BLOCK = 8
MAX_QUESTIONS = 600  # on one screen
MAX_SLOTS = 1_000_000
Credit = tuple[str, int]  # system, rank
Entry = tuple[Text, list[Credit]]


@dataclass(frozen=True)
class Plan:
    input: Input
    texts: list[Text]
    credits: list[list[Credit]]
    raters: int


def sampled(outputs: Outputs, count: int | None, seed: int) -> Outputs:
    items = sorted(outputs.inputs)
    return outputs.only(random.Random(seed).sample(items, min(count or len(items), len(items))))


def plan_tasks(outputs: Outputs, rubric: Rubric, design: Design) -> list[Plan]:
    """The tasks, in the order in which to hand them out. No order here depends on a system."""
    _check_fit(outputs, rubric, design)
    shuffle = random.SystemRandom().shuffle
    system_outputs = defaultdict(list)
    for system_output in outputs.system_outputs:
        system_outputs[system_output.item].append(system_output)
    inputs = list(outputs.inputs.values())
    count = math.ceil(len(inputs) * design.rated_twice / 100)
    twice = set(random.Random(f"twice {design.seed}").sample(sorted(outputs.inputs), count))
    shuffle(inputs)
    plans = []
    # Shuffled within blocks, so that a study that ends early still has whole inputs to compare.
    for start in range(0, len(inputs), INPUTS_IN_A_BLOCK):
        block = []
        for input in inputs[start : start + INPUTS_IN_A_BLOCK]:
            for screen in _screens(input, system_outputs[input.item], rubric):
                shuffle(screen)
                texts, credits = [each[0] for each in screen], [each[1] for each in screen]
                block.append(Plan(input, texts, credits, design.raters + (input.item in twice)))
        shuffle(block)
        plans += block
    if not plans:
        raise UserError("There are no outputs to rate.")
    for plan in plans:
        _check_size(plan, rubric)
    return plans


def gaps(outputs: Outputs) -> dict[str, list[str]]:
    """For each system that has any, the items that it has no output for, not even an empty one."""
    present = {
        (system_output.system, system_output.item) for system_output in outputs.system_outputs
    }
    found = {
        system: [item for item in outputs.inputs if (system, item) not in present]
        for system in outputs.recipes
    }
    return {system: items for system, items in found.items() if items}


def example_task(example: Example, rubric: Rubric) -> tuple[list[Text], Answers, dict[str, str]]:
    """A practice task's or a check's texts, its right answers, and their reasons by unit."""
    texts: list[Text] = [unit.text for unit in example.units]
    keys = [unit_key(index, 0) for index in range(len(texts))]
    whole = PAIR
    if rubric.asks_of("step"):
        texts, whole = [[unit.text for unit in example.units]], unit_key(0, 0)
        keys = [unit_key(0, step) for step in range(1, len(keys) + 1)]
    units = dict(zip(keys, example.units, strict=True)) | {whole: example}
    right: Answers = {key: dict(unit.answers) for key, unit in units.items() if unit.answers}
    return texts, right, {key: unit.why for key, unit in units.items() if unit.why}


def question_count(texts: list[Text], rubric: Rubric) -> int:
    units = {"pair": 1, "output": len(texts), "step": sum(map(len, texts))}
    return sum(
        units[each.target] * (len(each.options) if each.type == "tags" else 1)
        for each in rubric.questions
    )


def _screens(input: Input, system_outputs: list[SystemOutput], rubric: Rubric) -> list[list[Entry]]:
    entries: list[Entry] = [
        (_as_rated(text, rubric), [(system_output.system, rank)])
        for system_output in system_outputs
        # A ranked list with nothing in it is one empty output.
        for rank, text in enumerate(system_output.outputs[: rubric.top] or [""], 1)
    ]
    if rubric.screen == "pair":
        return [list(pair) for pair in combinations(entries, 2)]
    # Equal texts are shown once, and credited to all who gave them. So are clauses that make
    # the same sentence.
    distinct: dict[str, Entry] = {}
    for text, credits in entries:
        is_clause = rubric.cloze and isinstance(text, str)
        look = repr(spans(input.text, str(text)) if is_clause else text)
        distinct.setdefault(look, (text, []))[1].extend(credits)
    if rubric.screen == "pool" and distinct:
        return [list(distinct.values())]
    return [[entry] for entry in distinct.values()]


def _as_rated(text: Text, rubric: Rubric) -> Text:
    """Give a text as written, and steps and clauses with even spacing, which tells no system."""
    by_step = rubric.asks_of("step")
    if isinstance(text, str) and not by_step:
        return " ".join(text.split()) if rubric.cloze else text
    lines = text if isinstance(text, list) else text.splitlines()
    steps = [" ".join(line.split()) for line in lines if line.strip()]
    if by_step:
        # With no step to ask about, an empty output would drop out of its system's figures.
        return steps or [""]
    return steps or ""


def _check_fit(outputs: Outputs, rubric: Rubric, design: Design) -> None:
    texts = [
        text
        for system_output in outputs.system_outputs
        for text in system_output.outputs
        if not is_blank(text)
    ]
    if rubric.cloze:
        for input in outputs.inputs.values():
            if not has_blank(input.text):
                raise UserError(
                    f"The rubric {rubric.name} needs a {BLANK} in every input, "
                    f"and item {input.item} has none."
                )
    has_steps = any(isinstance(text, list) or "\n" in text.strip() for text in texts)
    if rubric.asks_of("step") and texts and not has_steps:
        raise UserError(
            f"The rubric {rubric.name} asks about steps, but these outputs are single lines. "
            "Give each as a list, or with one step a line."
        )
    systems = len(outputs.recipes)
    if rubric.screen == "pair" and systems < 2:
        raise UserError(f"The rubric {rubric.name} compares two systems, and there is only one.")
    # A report lists each pair as a system, where it is asked anything but a preference.
    by_pair = any(each.type not in ("preference", "text") for each in rubric.asks_of("pair"))
    if by_pair and systems + math.comb(systems, 2) > MAX_SYSTEMS:
        raise UserError(f"{systems} systems make too many pairs for the questions on a pair.")
    screens = {"single": systems * rubric.top, "pool": 1, "pair": math.comb(systems, 2)}
    check_screens(len(outputs.inputs) * screens[rubric.screen] * design.raters)


def check_screens(count: int) -> None:
    if count > MAX_SLOTS:
        raise UserError(f"This would be over {MAX_SLOTS:,} screens to rate. Take a sample.")


def _check_size(plan: Plan, rubric: Rubric) -> None:
    if (count := question_count(plan.texts, rubric)) > MAX_QUESTIONS:
        raise UserError(
            f"Item {plan.input.item} would put {count} questions on one screen. "
            f"The limit is {MAX_QUESTIONS}."
        )
