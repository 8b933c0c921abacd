"""What a person can say about a ratings file. Light to import."""

from typing import Literal

from annotation.rubrics.questions import Strict
from evalplatform.core.levels import Level

RatingsRole = Literal[
    "item", "system", "unit", "rater", "criterion", "value", "system_a", "system_b",
    "status", "shown", "screen", "seconds", "input", "text", "simulated",
]  # fmt: skip


class ScaleOptions(Strict):
    """What the values mean. Each plural field is by criterion, and overrides its singular."""

    level: Level | None = None
    levels: dict[str, Level] = {}
    order: list[str] = []  # every label, from lowest to highest
    orders: dict[str, list[str]] = {}
    lower_is_better: list[str] = []  # criteria
    decimal: Literal[".", ","] | None = None  # needed only where 1,234 could be either


class Options(ScaleOptions):
    """Where the ratings are. Every field may be left out: columns are then matched by name."""

    columns: dict[RatingsRole, str] = {}  # the file's name for each role; "" for none
    rater_columns: list[str] = []  # a wide file with a column for each rater
    criterion_columns: list[str] = []  # a wide file with a column for each criterion
    metric_columns: list[str] = []  # automatic scores, to correlate with the ratings
    keep_names: bool = False  # do not replace raters' names with pseudonyms
