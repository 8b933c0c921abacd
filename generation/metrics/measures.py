"""What a metric gives."""

from dataclasses import dataclass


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
