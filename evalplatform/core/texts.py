"""The words that every part shares: a text, an input, and what a system made of one."""

from dataclasses import dataclass, field
from typing import Any

Text = str | list[str]  # a text, or a list of steps


def is_blank(text: Text) -> bool:
    whole = text if isinstance(text, str) else "".join(text)
    return not whole.strip()


def lines_of(text: Text) -> list[str]:
    """Give a list's steps or a text's lines, without the blank ones."""
    lines = text.splitlines() if isinstance(text, str) else text
    return [line for line in lines if line.strip()]


@dataclass(frozen=True)
class Input:
    """What a system is given. `item` is its name."""

    item: str
    text: str
    references: list[Text] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # whatever else its table row held


@dataclass(frozen=True)
class SystemOutput:
    """One system's ranked outputs for one input."""

    item: str
    system: str
    input: str
    outputs: list[Text]
    references: list[Text] = field(default_factory=list)
    trace: dict[str, Any] = field(default_factory=dict)  # empty for imported outputs

    @property
    def best(self) -> Text:
        """Give the first of the ranked outputs, or an empty text if there is none."""
        return self.outputs[0] if self.outputs else ""

    @property
    def is_empty(self) -> bool:
        """Tell whether the system was given the input and wrote nothing."""
        return all(map(is_blank, self.outputs))
