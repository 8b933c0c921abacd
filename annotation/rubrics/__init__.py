"""Rubrics: what raters are asked. The built-in ones are the TOML files here. Free of Django."""

import os
from pathlib import Path
from typing import Literal, Self

import tomli_w
from pydantic import Field, model_validator

from annotation.rubrics.questions import Question, Strict
from evalplatform.core.errors import UserError, validate
from evalplatform.files.file import File
from evalplatform.files.notations import read_toml

MAX_CRITERIA = 200
BUILT_IN = {
    name: Path(__file__).with_name(f"{name}.toml")
    for name in ("likert", "pairwise", "subevents", "preconditions")
}


class ExampleUnit(Strict):
    text: str = Field(min_length=1)
    answers: dict[str, int] = {}
    why: str = ""


class Example(Strict):
    """A screen with its right answers. Its units are steps if the rubric asks about steps."""

    input: str
    units: list[ExampleUnit] = Field(min_length=1)
    answers: dict[str, int] = {}  # about the pair, or about the steps as a whole
    why: str = ""


class Rubric(Strict):
    name: str = Field(max_length=200)
    version: int = 1
    title: str = Field(min_length=1, max_length=200)
    prompt: str = ""
    screen: Literal["single", "pool", "pair"] = "single"
    cloze: bool = False  # every input has a [BLANK], which the outputs fill
    top: int = Field(1, ge=1, le=50)  # outputs taken from each system's ranked list
    raters: int = Field(3, ge=1, le=100)
    all_good: bool = False  # also report the share of units that pass every question
    instructions: str = ""
    questions: list[Question] = Field(min_length=1, max_length=30)
    examples: list[Example] = []  # shown with the instructions
    practice: list[Example] = []  # rated first, and then explained
    checks: list[Example] = []  # hidden among the tasks

    @property
    def all_examples(self) -> list[Example]:
        return [*self.examples, *self.practice, *self.checks]

    def asks_of(self, target: str) -> list[Question]:
        return [question for question in self.questions if question.target == target]

    def condition_in_words(self, question: Question) -> str:
        """Such as “Relevant = Yes”, or nothing for a question that is always asked."""
        if not (condition := question.condition):
            return ""
        other = next(each for each in self.questions if each.key == condition.question)
        return f"{other.title} = {other.label(condition.value)}"

    def measured(self) -> "Rubric":
        questions = [each for question in self.questions for each in question.measured()]
        return self.model_copy(update={"questions": questions})

    def as_toml(self) -> str:
        values = self.model_dump(exclude_defaults=True)
        # A question's defaults depend on its type, so each is written in full.
        values["questions"] = [each.model_dump(exclude_none=True) for each in self.questions]
        return tomli_w.dumps(values, multiline_strings=True)

    @model_validator(mode="after")
    def _check_questions(self) -> Self:
        earlier: dict[str, Question] = {}
        for question in self.questions:
            if condition := question.condition:
                other = earlier.get(condition.question)
                if not (other and other.target == question.target and other.picks_one):
                    raise ValueError(
                        f"“{question.key}” must depend on an earlier question that has the same "
                        "target, and whose answer is one option"
                    )
                if condition.value not in other.values:
                    raise ValueError(f"“{other.key}” has no option {condition.value}")
            earlier[question.key] = question
        measured = self.measured().questions
        if len(measured) > MAX_CRITERIA:
            raise ValueError(f"a report has at most {MAX_CRITERIA} criteria, and each tag is one")
        for keys in ([each.key for each in self.questions], [each.key for each in measured]):
            if twice := [key for key in keys if keys.count(key) > 1]:
                raise ValueError(f"two questions have the key “{twice[0]}”")
        if self.asks_of("pair") and self.screen != "pair":
            raise ValueError("a question about a pair needs a screen that shows a pair")
        if self.screen == "pair" and self.top > 1:
            raise ValueError("a pair has one output from each system, so top must be 1")
        kinds = {(question.aggregation, question.target) for question in measured}
        if self.all_good and (len(kinds) != 1 or measured[0].aggregation != "majority"):
            raise ValueError("all_good needs questions with one target, all decided by majority")
        return self

    @model_validator(mode="after")
    def _check_examples(self) -> Self:
        by_step = bool(self.asks_of("step"))
        whole = "pair" if self.screen == "pair" else "output" if by_step else ""
        for example in self.all_examples:
            if self.screen == "pair" and (by_step or len(example.units) != 2):
                raise ValueError("an example of a pair has two texts, and no questions on steps")
            self._check_answers(example.answers, whole)
            for unit in example.units:
                self._check_answers(unit.answers, "step" if by_step else "output")
        for example in (*self.practice, *self.checks):
            if not (example.answers or any(unit.answers for unit in example.units)):
                raise ValueError("a practice task or a check needs at least one right answer")
        several = any(len(example.units) > 1 for example in self.checks)
        if several and self.screen == "single" and not by_step:
            raise ValueError("a check must look like a task, so it has one text")
        return self

    def _check_answers(self, answers: dict[str, int], target: str) -> None:
        options = {each.key: each.values for each in self.asks_of(target) if each.picks_one}
        for key, value in answers.items():
            if value not in options.get(key, []):
                raise ValueError(f"an example answers {key} = {value}, which is no option there")


def read_rubric(file: File) -> Rubric:
    return validate(Rubric, read_toml(file), file.name)


def load_rubric(name_or_path: str) -> Rubric:
    path = BUILT_IN.get(name_or_path, Path(name_or_path))
    if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises at a long name
        raise UserError(f"No rubric “{name_or_path}”. Use {', '.join(BUILT_IN)} or a TOML file.")
    return read_rubric(File.open(path))
