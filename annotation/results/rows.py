"""From answers on a blind screen to the rows of a ratings file. Free of Django."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from annotation.rating.blinding import PAIR
from annotation.rubrics import Rubric
from annotation.rubrics.answers import Answers, unit_key
from annotation.rubrics.questions import Question
from evalplatform.core.texts import Text


class UnblindedAnswer(NamedTuple):
    system: str
    unit: str
    question: Question
    answer: Any
    shown: str  # the same for every system that gave this text
    text: str
    # Of a preference: the systems as they were shown, and how many grades from a tie it was.
    sides: tuple[str, str, int | str] = ("", "", "")


def unblind(
    rubric: Rubric,
    texts: Sequence[Text],
    credits: Sequence[Any],
    answers: Answers,
    order: list[int],
) -> Iterator[UnblindedAnswer]:
    """One row for each answer and each system that is credited with it."""
    for index, text in enumerate(texts):
        for step in range(len(text) + 1 if rubric.asks_of("step") else 1):
            given = answers.get(unit_key(index, step), {})
            for system, rank in credits[index]:
                # Letters, because a spreadsheet would turn 1.10 into 1.1 and 1-10 into a date.
                unit = (
                    str(step or "") if rubric.top == 1 else f"r{rank}s{step}" if step else str(rank)
                )
                if rubric.screen == "pair":  # an output is rated again beside each rival
                    unit = f"{unit} vs {credits[1 - index][0][0]}".strip()
                words = text[step - 1] if step else _plain(text)
                for question in rubric.questions:
                    if question.key in given:
                        answer = given[question.key]
                        yield UnblindedAnswer(
                            system, unit, question, answer, f"u{index}s{step}", words
                        )
    for question in rubric.asks_of("pair"):
        if question.key in answers.get(PAIR, {}):
            a, b = (credits[index][0][0] for index in order)
            words = "\n".join(f"{credits[i][0][0]}: {_plain(texts[i])}" for i in order)
            row = UnblindedAnswer(
                " vs ".join(sorted([a, b])), "", question, answers[PAIR][question.key], "", words
            )
            if question.type == "preference":
                first_won = row.answer and row.answer * (-1 if order[0] else 1)
                if isinstance(first_won, int):
                    answer = "A" if first_won > 0 else "B" if first_won else "tie"
                    row = row._replace(answer=answer, sides=(a, b, abs(first_won)))
                else:
                    row = row._replace(sides=(a, b, ""))
            elif question.type == "text":  # which may speak of A and B
                row = row._replace(system=f"A: {a}, B: {b}")
            yield row


def ratings(row: UnblindedAnswer) -> Iterator[tuple[str, Any]]:
    """The criteria and values of one answer: one for each tag on offer, and none for free text."""
    question, answer = row.question, row.answer
    if question.type == "tags":
        for tag in question.options:
            value = answer if answer in (None, "") else int(tag.value in answer)
            yield question.tag_key(tag), value
    elif question.type == "choice" and answer not in (None, ""):
        # By name, so that nothing takes the mean of unordered labels. A numeral stays a number.
        label = question.label(answer)
        yield question.key, label if any(map(str.isalpha, label)) else answer
    elif question.type != "text":
        yield question.key, answer


def _plain(text: Text) -> str:
    return text if isinstance(text, str) else "\n".join(text)
