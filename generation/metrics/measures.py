"""What a metric gives: a value for each system and item, and how to sum those up."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass

from evalplatform.core.texts import SystemOutput

Ratio = tuple[float, float]  # a numerator and a denominator
RatiosByItem = dict[str, Ratio]

# The least and the most that a figure can be.
ZERO_TO_ONE = (0.0, 1.0)
ZERO_TO_HUNDRED = (0.0, 100.0)
ZERO_UPWARDS = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Measure:
    """One metric's values. A system's figure is the sum of its numerators over its denominators'.

    A mean has (value, 1) for each item, and a corpus-level precision has (matches, total). This
    one form lets every metric be resampled by item.
    """

    name: str
    signature: str  # how it was computed
    values: dict[str, RatiosByItem]  # by system
    _: KW_ONLY
    bounds: tuple[float, float] = UNBOUNDED  # of the figure; intervals end there
    higher_is_better: bool | None = True  # None where neither direction is better
    root: bool = False  # the figure is the square root of the ratio
    group: str = ""  # names a slice of the outputs, such as one range of lengths


def ratios_by_system(
    system_outputs: Iterable[SystemOutput], ratio_of: Callable[[SystemOutput], Ratio]
) -> dict[str, RatiosByItem]:
    """Work out a measure's `values`, one output at a time."""
    ratios: dict[str, RatiosByItem] = {}
    for system_output in system_outputs:
        ratios.setdefault(system_output.system, {})[system_output.item] = ratio_of(system_output)
    return ratios
