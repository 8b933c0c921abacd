"""Rubrics: what raters are asked. The built-in ones are the TOML files here. Free of Django."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from evalplatform.errors import UserError, validate
from evalplatform.files import File

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Option(Strict):
    value: int = Field(ge=-1000, le=1000)
    label: str
    key: str = Field(pattern=r"^[a-z0-9]$")


class Condition(Strict):
    """Ask only where an earlier question on the same unit got this answer."""

    question: str
    value: int


class Question(Strict):
    key: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    title: str
    wording: str
    target: Literal["output", "step"] = "output"
    options: list[Option] = Field(min_length=2)
    level: Literal["nominal", "ordinal", "interval"]
    higher_is_better: bool = True
    aggregation: Literal["mean", "majority"] = "mean"
    condition: Condition | None = None

    @property
    def values(self) -> list[int]:
        return [option.value for option in self.options]

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = {option.key for option in self.options}
        if not len(self.options) == len(set(self.values)) == len(keys):
            raise ValueError("each option needs its own value and its own key")
        if self.aggregation == "majority" and set(self.values) != {0, 1}:
            raise ValueError("a majority needs two options, with the values 0 and 1")
        return self


class ExampleUnit(Strict):
    text: str
    answers: dict[str, int]
    why: str


class Example(Strict):
    input: str
    units: list[ExampleUnit]


class Rubric(Strict):
    name: str
    version: int = 1
    title: str
    prompt: str
    screen: Literal["single", "pool"] = "single"  # one output, or all the outputs for an input
    cloze: bool = False  # every input has a [BLANK], which the outputs fill
    top: int = Field(1, ge=1, le=50)  # outputs taken from each system's ranked list
    raters: int = Field(3, ge=1, le=100)
    all_good: bool = False  # also report the share of units that pass every question
    instructions: str
    questions: list[Question] = Field(min_length=1)
    examples: list[Example] = []

    def asks_of(self, target: str) -> list[Question]:
        return [question for question in self.questions if question.target == target]

    @model_validator(mode="after")
    def _check(self) -> Self:
        earlier: dict[str, Question] = {}
        for question in self.questions:
            if question.key in earlier:
                raise ValueError(f"two questions have the key “{question.key}”")
            if condition := question.condition:
                other = earlier.get(condition.question)
                if not (other and other.target == question.target):
                    raise ValueError(
                        f"“{question.key}” must depend on an earlier question with the same target"
                    )
                if condition.value not in other.values:
                    raise ValueError(f"“{other.key}” has no option {condition.value}")
            earlier[question.key] = question
        if self.all_good and len({(q.aggregation, q.target) for q in self.questions}) > 1:
            raise ValueError("all_good needs questions with one target, all decided by majority")
        if self.all_good and self.questions[0].aggregation != "majority":
            raise ValueError("all_good needs questions that are decided by majority")
        for unit in (unit for example in self.examples for unit in example.units):
            for key, value in unit.answers.items():
                if key not in earlier or value not in earlier[key].values:
                    raise ValueError(f"an example answers {key} = {value}, which is no option")
        return self


def read_rubric(file: File) -> Rubric:
    try:
        return validate(Rubric, tomllib.loads(file.text), file.name)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file.name} is not valid TOML: {error}.") from None


def load_rubric(name_or_path: str) -> Rubric:
    path = BUILT_IN.get(name_or_path, Path(name_or_path))
    if not path.exists():
        raise UserError(f"No rubric “{name_or_path}”. Use {', '.join(BUILT_IN)} or a TOML file.")
    return read_rubric(File.open(path))
