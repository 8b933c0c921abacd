"""The order of systems, and the ranks that their pairs allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalplatform.stats.pairs import Pair
from evalplatform.stats.votes import Array


@dataclass(frozen=True)
class Rank:
    best: int
    worst: int
    group: int  # every system of a group is clearly better than every system of a later one


def fitted_to_differences(figures: Array, differences: Array, weights: Array) -> Array:
    """Move the systems' figures as little as fits the weighted differences between them.

    A system then gains nothing from having had easier inputs or kinder raters.
    """
    unexplained = weights * (differences - np.subtract.outer(figures, figures))
    laplacian = np.diag(weights.sum(1)) - weights
    return figures + np.linalg.pinv(laplacian, rtol=1e-10, hermitian=True) @ unexplained.sum(1)


def ranks(systems: Sequence[str], pairs: Sequence[Pair]) -> dict[str, Rank]:
    """Give the ranks that each system could hold. `systems` runs from best to worst."""
    place = {system: index for index, system in enumerate(systems)}
    beats = np.zeros((len(systems), len(systems)), bool)
    for pair in pairs:
        if pair.better is not None:
            beats[place[pair.better], place[pair.b if pair.better == pair.a else pair.a]] = True
    groups = np.cumsum([beats[:index, index:].all() for index in range(len(systems))])
    return {
        system: Rank(
            best=1 + int(beats[:, index].sum()),
            worst=len(systems) - int(beats[index].sum()),
            group=int(groups[index]),
        )
        for system, index in place.items()
    }
