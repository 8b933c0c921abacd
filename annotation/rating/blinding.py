"""The screen that a rater gets, and reading their answers back from it.

A screen is built from texts alone. Nothing here is given a system, a rank or a database id.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.rubrics import Rubric
from annotation.rubrics.answers import Answers, tidy_typing, unit_key
from annotation.rubrics.questions import Question
from evalplatform.core.cloze import Span, spans
from evalplatform.core.texts import Text

PAIR = "pair"
LONG_TEXT = 160
MANY_LINES = 3
MANY_OPTIONS = 7
EMPTY = Span("Empty output", "nothing")
ONLY_SPACE = Span("Empty output, but for white space", "nothing")
NO_TAG = "none"  # what the form sends for “None of these”
# Code and tables: an indented line that is no item of a list, a tab, or a gap between columns.
LAID_OUT = re.compile(r"^ {2,}(?![-*+•] |\d+[.)] )\S|\t|\S {3,}\S", re.MULTILINE)


def shown_text(rubric: Rubric, input: str, output: str | None = None) -> list[Span]:
    """The input, or an output of it, as raters read it. Only a cloze rubric knows any markup."""
    if output is not None and not output.strip():
        return [ONLY_SPACE if output else EMPTY]
    if rubric.cloze:
        return spans(input, output)
    return [Span(input if output is None else output)]


def is_laid_out(text: list[Span]) -> bool:
    """Whether it needs a fixed-width font to look as it was written."""
    return any(LAID_OUT.search(span.text) for span in text)


def is_long(text: list[Span]) -> bool:
    words = "".join(span.text for span in text)
    return len(words) > LONG_TEXT or words.count("\n") >= MANY_LINES


@dataclass
class Field:
    name: str
    question: Question
    depends_on: str  # the name of the field that its condition reads
    reversed: bool  # a preference whose sides are shown the other way round
    value: Any = ""
    is_missing: bool = False
    is_asked: bool = True
    note: str = ""

    @property
    def is_answered(self) -> bool:
        return self.value != ""

    @property
    def spare_key(self) -> str:
        """The key for “None of these” or “No answer”."""
        return "-" if any(option.key == "0" for option in self.question.options) else "0"

    def turned(self, value: Any) -> Any:
        """From the task's order to the screen's, or back."""
        return -value if self.reversed and value else value

    def take(self, sent: Sequence[object]) -> None:
        values = self.question.values
        if self.question.type == "text":
            self.value = tidy_typing(sent[0] if sent else "")
        elif self.question.type == "tags":
            ticked = [value for value in values if str(value) in sent]
            self.value = ticked if ticked or NO_TAG in sent else ""
        else:
            self.value = next((value for value in values if [*sent] == [str(value)]), "")
        # A number out of range is a slip, even where the question is optional.
        is_slip = not self.is_answered and any(map(tidy_typing, sent))
        if self.question.type == "tags" and self.value and NO_TAG in sent:
            is_slip = True
        self.is_missing = is_slip or not (self.is_answered or self.question.optional)


@dataclass
class ScreenRow:
    unit: str  # stays on the server
    label: str
    number: int | str
    fields: list[Field]
    spans: list[Span] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    note: str = ""

    @property
    def is_stacked(self) -> bool:
        """Whether its questions go under its text, for want of room beside it."""
        questions = [each.question for each in self.fields]
        return (
            self.unit == PAIR
            or not self.number
            or bool(self.steps)
            or is_long(self.spans)
            or is_laid_out(self.spans)
            or sum(len(question.options) for question in questions) > MANY_OPTIONS
            or not all(question.picks_one for question in questions)
        )


@dataclass(frozen=True)
class Screen:
    input: list[Span]
    order: list[int]  # stays on the server
    groups: list[list[ScreenRow]]
    pair: ScreenRow | None
    is_twin: bool  # a pair of equal texts

    @property
    def rows(self) -> list[ScreenRow]:
        return [row for group in self.groups for row in group] + ([self.pair] if self.pair else [])

    @property
    def has_long_input(self) -> bool:
        return is_long(self.input)

    @property
    def has_laid_out_text(self) -> bool:
        """Then all its outputs get the same font, so that the font favours none."""
        return any(is_laid_out(row.spans) for row in self.rows)

    def fields(self) -> Iterator[tuple[ScreenRow, Field]]:
        return ((row, each) for row in self.rows for each in row.fields)

    def show(self, answers: Answers) -> None:
        for row, each in self.fields():
            value = answers[row.unit][each.question.key]
            each.value = "" if value is None else each.turned(value)

    def read(self, form: Mapping[str, Sequence[object]]) -> Answers:
        """Take the submitted values into the fields, and mark those that lack one."""
        answers: Answers = {}
        shown: dict[str, Any] = {}
        for row, each in self.fields():
            each.take(form.get(each.name, []))
            condition = each.question.condition
            asked = not (condition and each.depends_on) or shown[each.depends_on] == condition.value
            each.is_asked = asked
            each.is_missing &= asked
            shown[each.name] = each.value if asked else None
            answers.setdefault(row.unit, {})[each.question.key] = each.turned(shown[each.name])
        return answers

    def missing(self) -> list[tuple[ScreenRow, Field]]:
        return [(row, each) for row, each in self.fields() if each.is_missing]

    def is_complete(self) -> bool:
        """Whether it has answers, and lacks none."""
        return not self.missing() and any(each.is_answered for _, each in self.fields())

    def unasked_work(self) -> list[tuple[ScreenRow, Field]]:
        """Texts, tags and numbers that would not be stored, since their condition is not met."""
        return [
            (row, each)
            for row, each in self.fields()
            if not each.is_asked and each.value not in ("", []) and not each.question.picks_one
        ]


def build_screen(rubric: Rubric, input: str, texts: Sequence[Text], seed: str) -> Screen:
    """The same seed gives the same order. Fields are named by their place on the screen."""
    order = list(range(len(texts)))
    random.Random(seed).shuffle(order)
    is_pair = rubric.screen == "pair"
    names: list[int | str] = [*"AB"] if is_pair else [*range(1, len(texts) + 1)]
    groups = [
        list(_rows(rubric, input, texts[index], index, name if len(texts) > 1 else ""))
        for name, index in zip(names, order, strict=True)
    ]
    if not (is_pair or rubric.asks_of("step")):
        groups = [[row for group in groups for row in group]]
    is_twin, questions = is_pair and texts[0] == texts[1], rubric.asks_of("pair")
    if is_twin:
        questions = [_tie_only(question) for question in questions]
    fields = _fields(questions, "pair-", reversed=order[0] == 1)
    pair = ScreenRow(PAIR, "Both texts", "", fields) if fields else None
    return Screen(shown_text(rubric, input), order, groups, pair, is_twin)


def _tie_only(question: Question) -> Question:
    ties = [option for option in question.options if option.value == 0]
    can_tie = ties and question.type == "preference"
    return question.model_copy(update={"options": ties}) if can_tie else question


def _fields(questions: list[Question], prefix: str, reversed: bool = False) -> list[Field]:
    return [
        Field(
            prefix + each.key,
            each,
            prefix + each.condition.question if each.condition else "",
            reversed and each.type == "preference",
        )
        for each in questions
    ]


def _rows(
    rubric: Rubric, input: str, text: Text, index: int, name: int | str
) -> Iterator[ScreenRow]:
    label, by_step = f"Text {name}" if name else "The text", rubric.asks_of("step")
    whole = ScreenRow(
        unit_key(index, 0), label, name, _fields(rubric.asks_of("output"), f"a{name or 1}-0-")
    )
    if by_step:
        for step, words in enumerate(text, 1):
            fields = _fields(by_step, f"a{name or 1}-{step}-")
            where = f"{label}, step {step}" if name else f"Step {step}"
            number = f"{name}{step}" if isinstance(name, str) else step
            shown = [Span(words)] if words else [EMPTY]
            yield ScreenRow(unit_key(index, step), where, number, fields, shown)
        whole.spans = [Span("The steps as a whole")]
    elif isinstance(text, str):
        whole.spans = shown_text(rubric, input, text)
    else:
        whole.steps = text
    if not text:
        whole.spans = [EMPTY]
    if whole.fields or not by_step:
        yield whole
