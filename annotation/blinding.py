"""The screen that a rater gets, and reading their answers back from it.

A screen is built from texts alone. Nothing here is given a system, a rank or a database id.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from annotation.rubrics import Question, Rubric
from generation.display import Span, spans
from generation.metrics.measures import Text

# By unit, then question. None is "not asked".
Answers = dict[str, dict[str, int | None]]


def unit_key(text: int, step: int) -> str:
    """Names the text at an index of a task, or one of its steps. Step 0 is the whole text."""
    return f"{text}.{step}"


@dataclass
class Field:
    name: str
    question: Question
    depends_on: str  # the name of the field that its condition reads
    value: int | None = None
    is_missing: bool = False


@dataclass(frozen=True)
class Row:
    unit: str  # stays on the server
    label: str
    number: int | None
    spans: list[Span]
    steps: list[str]
    fields: list[Field]


@dataclass(frozen=True)
class Screen:
    input: list[Span]
    groups: list[list[Row]]

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group]

    def show(self, answers: Answers) -> None:
        for row in self.rows:
            for field in row.fields:
                field.value = answers[row.unit][field.question.key]

    def read(self, form: Mapping[str, Sequence[object]]) -> Answers:
        """Take the submitted values into the fields, and mark those that lack one."""
        answers: Answers = {}
        for row in self.rows:
            given = answers[row.unit] = {}
            for field in row.fields:
                question, condition = field.question, field.question.condition
                sent = [*form.get(field.name, [])]
                field.value = next((v for v in question.values if sent == [str(v)]), None)
                asked = not condition or given[condition.question] == condition.value
                field.is_missing = asked and field.value is None
                given[question.key] = field.value if asked else None
        return answers

    def missing(self) -> list[tuple[Row, Field]]:
        return [(row, field) for row in self.rows for field in row.fields if field.is_missing]


def build_screen(rubric: Rubric, input: str, texts: Sequence[Text], seed: str) -> Screen:
    """The same seed gives the same order. Fields are named by their place on the screen."""
    order = list(range(len(texts)))
    random.Random(seed).shuffle(order)
    groups = [
        list(_rows(rubric, input, texts[index], index, place, len(texts) > 1))
        for place, index in enumerate(order, 1)
    ]
    if not rubric.asks_of("step"):
        groups = [[row for group in groups for row in group]]
    return Screen(spans(input), groups)


def _rows(
    rubric: Rubric, input: str, text: Text, index: int, place: int, pooled: bool
) -> Iterator[Row]:
    def fields(step: int) -> list[Field]:
        prefix = f"a{place}-{step}-"
        return [
            Field(
                prefix + each.key, each, prefix + each.condition.question if each.condition else ""
            )
            for each in rubric.asks_of("step" if step else "output")
        ]

    by_step = bool(rubric.asks_of("step"))
    label = f"Text {place}" if pooled else "The text"
    if by_step:
        for step, words in enumerate(text, 1):
            name = f"{label}, step {step}" if pooled else f"Step {step}"
            yield Row(unit_key(index, step), name, step, [Span(words)], [], fields(step))
    if whole := fields(0):
        number = place if pooled and not by_step else None
        if by_step:
            yield Row(unit_key(index, 0), label, None, [Span("The steps as a whole")], [], whole)
        elif isinstance(text, list):
            yield Row(unit_key(index, 0), label, number, [], text, whole)
        else:
            yield Row(unit_key(index, 0), label, number, spans(input, text), [], whole)
