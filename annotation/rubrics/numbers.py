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
    matches = [LEADING_NUMBER.match(option.label) for option in question.options]
    numerals = [match[0] for match in matches if match]
    shown = [_number(numeral) for numeral in numerals]
    rising = sorted(set(shown))

    values_are_places = list(stored) == list(range(1, len(stored) + 1))
    labels_form_a_scale = len(shown) == len(stored) and rising in (shown, shown[::-1])
    could_be_stored = all(map(STORABLE.fullmatch, numerals))
    if values_are_places and labels_form_a_scale and not could_be_stored:
        return dict(zip(stored, shown, strict=True))
    return stored


def spellings(question: Question) -> dict[int, str]:
    """Give the text that a ratings file has for each stored value that would mislead as it is.

    A value misleads where it counts as another number, or where it is another option's label.
    """
    meant = numbers_meant(question)
    if any(value != number for value, number in meant.items()):
        return {value: f"{number:.15g}" for value, number in meant.items()}
    labels = {option.value: option.label for option in question.options}
    shown = {
        value: _number(label) for value, label in labels.items() if LEADING_NUMBER.fullmatch(label)
    }
    shows_another_value = any(
        number != value and number in labels for value, number in shown.items()
    )
    # Labels that only reorder the values are a coding that the rubric's author chose.
    only_reorders = set(shown.values()) == set(labels)
    return labels if shows_another_value and not only_reorders else {}


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
