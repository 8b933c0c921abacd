"""What a metric takes and gives."""

from dataclasses import dataclass, field
from typing import Any

Text = str | list[str]  # a text, or a list of steps


def is_blank(text: Text) -> bool:
    return not (text if isinstance(text, str) else "".join(text)).strip()


@dataclass(frozen=True)
class Sample:
    """One system's ranked outputs for one input."""

    item: str
    system: str
    input: str
    outputs: list[Text]
    references: list[Text] = field(default_factory=list)
    trace: dict[str, Any] = field(default_factory=dict)  # empty for imported outputs

    @property
    def is_empty(self) -> bool:
        """Whether the system was given the input and wrote nothing."""
        return all(map(is_blank, self.outputs))


@dataclass(frozen=True)
class Measure:
    """A figure is the sum of numerators over the sum of denominators, across items.

    A mean has (value, 1) for each item, and a corpus-level precision (matches, total). One form
    lets every metric be resampled by item.
    """

    name: str
    signature: str
    values: dict[str, dict[str, tuple[float, float]]]  # system, then item
    higher_is_better: bool | None = True
    root: bool = False  # take the square root of the ratio
    group: str = ""  # a slice, such as one range of output lengths
