"""Steps that say an earlier step again."""

import re
from collections.abc import Sequence

NEAR = 0.7  # the share of their words that two steps have in common


def count_repeats(steps: Sequence[str]) -> int:
    """Count the steps that have the words of an earlier one, whatever the case and punctuation."""
    return len(steps) - len({tuple(_words(step)) for step in steps})


def count_near_repeats(steps: Sequence[str]) -> int:
    """Count the steps that share at least 70% of their words (by Jaccard) with an earlier one."""
    word_sets = [set(_words(step)) for step in steps]
    return sum(
        any(len(words & earlier) >= NEAR * len(words | earlier) for earlier in word_sets[:index])
        for index, words in enumerate(word_sets)
    )


def _words(step: str) -> list[str]:
    return re.findall(r"\w+", step.casefold())
