"""The levels of measurement, which rubrics declare and agreement depends on."""

from typing import Literal

Level = Literal["nominal", "ordinal", "interval"]
