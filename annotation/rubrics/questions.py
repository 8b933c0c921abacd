"""One question of a rubric."""

import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Type = Literal["yes-no", "scale", "slider", "choice", "preference", "tags", "text"]
Level = Literal["nominal", "ordinal", "interval"]
KEYS = "123456789abcdefghijklmnopqrstuvwxyz"
USUAL: dict[str, dict[str, Any]] = {
    "yes-no": {"level": "nominal", "options": ["Yes", "No"]},
    "scale": {"level": "ordinal"},
    "slider": {"level": "interval"},
    "preference": {"target": "pair", "options": ["A is better", "Tie", "B is better"]},
    "tags": {"higher_is_better": False},
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Option(Strict):
    value: int = Field(ge=-1000, le=1000)
    label: str = Field(min_length=1, max_length=500)
    key: str = Field(pattern=r"^[a-z0-9]$")


class Condition(Strict):
    """Ask only where an earlier question on the same unit got this answer."""

    question: str
    value: int


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


class Question(Strict):
    key: str = Field(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=40)
    title: str = Field(min_length=1, max_length=200)
    wording: str = Field(min_length=1)
    type: Type = "scale"
    target: Literal["output", "step", "pair"] = "output"
    options: list[Option] = Field([], max_length=len(KEYS))
    level: Level = "nominal"
    higher_is_better: bool = True
    aggregation: Literal["mean", "majority"] = "mean"
    optional: bool = False
    condition: Condition | None = None

    @property
    def values(self) -> list[int]:
        return [*range(101)] if self.type == "slider" else [each.value for each in self.options]

    @property
    def picks_one(self) -> bool:
        return self.type not in ("slider", "tags", "text")

    def label(self, value: object) -> str:
        return next((each.label for each in self.options if each.value == value), str(value))

    def tag_key(self, option: Option) -> str:
        return f"{self.key}_{slug(option.label) or option.key}"

    def measured(self) -> list["Question"]:
        """As a report sees it: a tag is a yes/no question, and free text is none."""
        if self.type == "slider":
            options = [Option(value=value, label=str(value), key="0") for value in self.values]
            return [self.model_copy(update={"options": options})]
        if self.type == "tags":
            yes_no = {"type": "yes-no", "options": _options("yes-no", ["Yes", "No"])}
            return [
                self.model_copy(
                    update={"key": self.tag_key(tag), "title": f"{self.title}: {tag.label}"}
                    | yes_no
                )
                for tag in self.options
            ]
        return [] if self.type == "text" else [self]

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kind = str(given.get("type", "scale"))
        given = USUAL.get(kind, {}) | given
        labels = given.get("options")
        if isinstance(labels, list) and all(isinstance(label, str | int) for label in labels):
            given["options"] = _options(kind, [str(label) for label in labels])
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        options, values = self.options, {each.value for each in self.options}
        if self.type in ("slider", "text"):
            if options:
                raise ValueError(f"a {self.type} question has no options")
        elif len(options) < (1 if self.type == "tags" else 2):
            raise ValueError(f"“{self.title}” needs more options")
        keys, labels = {each.key for each in options}, {each.label.casefold() for each in options}
        if not len(options) == len(values) == len(keys) == len(labels):
            raise ValueError("each option needs its own label, its own value and its own key")
        if self.aggregation == "majority" and (
            self.type not in ("yes-no", "scale") or values != {0, 1}
        ):
            raise ValueError("a majority needs two options, with the values 0 and 1")
        if self.type == "preference" and (self.target != "pair" or values != {-v for v in values}):
            raise ValueError("a preference is about a pair, with values such as 1, 0 and -1")
        if self.type == "preference" and not re.search(
            r"\bB\b", min(options, key=lambda o: o.value).label
        ):
            raise ValueError("a preference's options run from A to B, so the last must name B")
        names_side = re.search(r"\bB\b", " ".join([self.wording, *(o.label for o in options)]))
        if self.target == "pair" and names_side and self.type not in ("preference", "text"):
            raise ValueError(
                "A and B are shuffled, and only a preference is traced back to the systems. Make "
                "this a preference, which can have grades, or ask it about each output"
            )
        return self


def _options(kind: str, labels: list[str]) -> list[Option]:
    """Options from their labels alone."""
    if len(labels) > len(KEYS):
        raise ValueError(f"a question has at most {len(KEYS)} options")
    values, keys = [*range(1, len(labels) + 1)], KEYS
    if kind == "yes-no":
        if len(labels) != 2:
            raise ValueError("a yes-no question has two options")
        values, keys = ([0, 1], "ny") if labels[0].casefold() in ("no", "false") else ([1, 0], "yn")
    elif kind == "preference":
        half = len(labels) // 2
        values = [value for value in range(half, -half - 1, -1) if value or len(labels) % 2]
        keys = {2: "ab", 3: "atb"}.get(len(labels), KEYS)
    elif all(numbers := [re.match(r"-?\d{1,3}(?![.,]?\d)", label) for label in labels]):
        # "0 Wrong", "1 Right": the number that raters see is the one that is stored.
        values = [int(number[0]) for number in numbers if number]
        if all(0 <= value <= 9 for value in values):
            keys = "".join(map(str, values))
    return [
        Option(value=value, label=label, key=key)
        for value, label, key in zip(values, labels, keys, strict=False)
    ]
