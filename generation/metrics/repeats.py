"""Steps that say an earlier step again."""

import re
from collections.abc import Sequence

NEAR = 0.7


def repeats(steps: Sequence[str]) -> int:
    """How many steps have the words of an earlier one, whatever the case and punctuation."""
    return len(steps) - len({tuple(_words(step)) for step in steps})


def near_repeats(steps: Sequence[str]) -> int:
    """How many steps share at least 70% of their words (by Jaccard) with an earlier one."""
    sets = [set(_words(step)) for step in steps]
    return sum(
        any(len(words & earlier) >= NEAR * len(words | earlier) for earlier in sets[:index])
        for index, words in enumerate(sets)
    )


def _words(step: str) -> list[str]:
    return re.findall(r"\w+", step.casefold())
