"""Setting dev data aside where none was given."""

import random
from collections.abc import Callable
from typing import TypeVar

MAX_KEYS = 500

Row = TypeVar("Row")


def hold_out(
    rows: list[Row], key: Callable[[Row], str], share: float, least: int, seed: int
) -> tuple[list[Row], list[Row]]:
    """Training and dev rows. Rows of one key stay together, and under `least` keys is none."""
    keys = sorted({key(row) for row in rows})
    count = min(int(len(keys) * share), MAX_KEYS)
    held = set(random.Random(seed).sample(keys, count if count >= least else 0))
    return [row for row in rows if key(row) not in held], [row for row in rows if key(row) in held]
