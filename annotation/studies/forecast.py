"""What a study will take, and what it can expect to show, before it opens. Free of Django."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from annotation.rubrics import Rubric
from annotation.rubrics.design import Design
from annotation.rubrics.numbers import numbers_meant
from annotation.rubrics.questions import Question
from annotation.studies.planning import Plan, question_count

SECONDS_A_WORD = 0.3
SECONDS_A_QUESTION = 3
# Assumed: a rating's standard deviation, as a share of the scale's width, and the share of its
# variance that is the output's own, which more raters cannot remove.
SPREAD, TWO_OPTION_SPREAD, OWN_SHARE = 0.25, 0.45, 0.4


@dataclass(frozen=True)
class Detectable:
    criterion: str
    difference: float | None  # None where not even the largest possible one would show
    unit: str

    def __str__(self) -> str:
        if self.difference is None:
            return "none, with so few inputs"
        return f"{self.difference:.2g} {self.unit}"


@dataclass(frozen=True)
class Forecast:
    inputs: int
    tasks: int
    screens: int
    seconds: float
    fewest_raters: int
    detectable: list[Detectable]


def forecast(plans: list[Plan], rubric: Rubric, design: Design) -> Forecast:
    inputs, screens = len({plan.input.item for plan in plans}), sum(plan.raters for plan in plans)
    rated = {
        (plan.input.item, system)
        for plan in plans
        for credits in plan.credits
        for system, _ in credits
    }
    systems, shared = len({system for _, system in rated}), _inputs_in_common(rated)
    raters = fmean(plan.raters for plan in plans)
    compared = [each for each in rubric.measured().questions if _compares(each)]
    return Forecast(
        inputs,
        len(plans),
        screens,
        sum(plan.raters * _seconds(plan, rubric) for plan in plans),
        max(math.ceil(screens / (design.quota or screens)), *(plan.raters for plan in plans)),
        [_detectable(each, shared, raters, systems) for each in compared if shared > 1],
    )


def _inputs_in_common(rated: set[tuple[str, str]]) -> int:
    """Count the inputs that two systems share, on average, from each rated item and system."""
    pairs = math.comb(len({system for _, system in rated}), 2)
    systems_by_item = Counter(item for item, _ in rated)
    return sum(math.comb(count, 2) for count in systems_by_item.values()) // max(pairs, 1)


def _seconds(plan: Plan, rubric: Rubric) -> float:
    texts = [text if isinstance(text, str) else " ".join(text) for text in plan.texts]
    words = len(" ".join([plan.input.text, *texts]).split())
    return words * SECONDS_A_WORD + question_count(plan.texts, rubric) * SECONDS_A_QUESTION


def _compares(question: Question) -> bool:
    if question.target == "pair":
        return question.type == "preference"
    return question.type != "choice" and (question.level != "nominal" or len(question.options) == 2)


def _detectable(question: Question, inputs: int, raters: float, systems: int) -> Detectable:
    """By a paired test with 80% power, at 5% shared among the pairs of systems."""
    from scipy.special import stdtrit

    tail = 0.025 / math.comb(systems, 2)
    factor = stdtrit(inputs - 1, 1 - tail) + stdtrit(inputs - 1, 0.8)
    error = math.sqrt((OWN_SHARE + (1 - OWN_SHARE) / raters) / inputs)
    width: float
    if question.type == "preference":
        # One system's wins are the other's losses, so the gap is twice as wide as either's share.
        spread, width, unit = 2 * TWO_OPTION_SPREAD, 100, "percentage points of wins"
    elif len(question.options) == 2:
        spread, width, unit = math.sqrt(2) * TWO_OPTION_SPREAD, 100, "percentage points"
    else:
        numbers = numbers_meant(question).values()
        low, high = min(numbers), max(numbers)
        spread, width, unit = (
            math.sqrt(2) * SPREAD,
            high - low,
            f"points, on the scale of {low:g} to {high:g}",
        )
    share = float(factor) * error * spread
    return Detectable(question.title, width * share if share < 0.99 else None, unit)
