"""The numbers that stand for a question's options, where raters see others than are stored."""

import re

from annotation.rubrics.questions import Question

LEADING_NUMBER = re.compile(r"[-+−]?\d+(\.\d+|,\d\d?)?(?![.,]?\d)")
STORABLE = re.compile(r"-?\d{1,3}")


def numbers_meant(question: Question) -> dict[int, float]:
    """Give the number that each stored value counts as in a mean.

    Stored values are whole, so options such as “0”, “0.5” and “1” are stored as 1, 2 and 3.
    """
    stored = {option.value: float(option.value) for option in question.options}
    shown = [match[0] for o in question.options if (match := LEADING_NUMBER.match(o.label))]
    are_places = list(stored) == list(range(1, len(stored) + 1))
    numbers = [_number(text) for text in shown]
    in_order = sorted(set(numbers))
    form_a_scale = len(numbers) == len(stored) and in_order in (numbers, numbers[::-1])
    if are_places and form_a_scale and not all(map(STORABLE.fullmatch, shown)):
        return dict(zip(stored, numbers, strict=True))
    return stored


def spellings(question: Question) -> dict[int, str]:
    """Give the text that a ratings file has for each stored value that would mislead as it is.

    One does where it counts as another number, or where it is another option's label.
    """
    meant = numbers_meant(question)
    if any(value != number for value, number in meant.items()):
        return {value: f"{number:.15g}" for value, number in meant.items()}
    labels = {option.value: option.label for option in question.options}
    numerals = {v: _number(text) for v, text in labels.items() if LEADING_NUMBER.fullmatch(text)}
    collide = any(number != value and number in labels for value, number in numerals.items())
    # Labels that only reorder the values are a coding that the rubric's author chose.
    return labels if collide and set(numerals.values()) != set(labels) else {}


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
