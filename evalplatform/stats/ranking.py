"""The order of systems, and the ranks that their pairs allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from evalplatform.stats.pairs import Pair, can_pair
from evalplatform.stats.scores import Scores


@dataclass(frozen=True)
class Rank:
    best: int
    worst: int
    group: int  # every system of a group is clearly better than every system of a later one


def like_for_like(scores: Mapping[int, Scores]) -> dict[int, float]:
    """Give figures to order systems by, so that none gains from having had easier inputs.

    They are the systems' own figures, moved as little as fits the differences on shared inputs.
    """
    sides = list(scores.values())
    figures = np.array([side.figure for side in sides])
    if len(sides) < 2 or all(np.array_equal(s.inputs.item, sides[0].inputs.item) for s in sides):
        return dict(zip(scores, figures.tolist(), strict=True))
    sizes = np.array([len(side.inputs) for side in sides])
    places = np.repeat(np.arange(len(sides)), sizes), np.concatenate([s.inputs.item for s in sides])
    rated = csr_array((np.ones(sizes.sum()), places))
    means = csr_array((np.concatenate([side.item_means for side in sides]), places))
    shared = (rated @ rated.T).toarray()
    # Of the row's system, on the inputs that it shares with the column's.
    sums = (means @ rated.T).toarray()
    paired = can_pair(shared, np.minimum.outer(sizes, sizes))
    unexplained = (sums - sums.T - shared * np.subtract.outer(figures, figures)) * paired
    laplacian = np.diag((shared * paired).sum(1)) - shared * paired
    moves = np.linalg.pinv(laplacian, rtol=1e-10, hermitian=True) @ unexplained.sum(1)
    return dict(zip(scores, (figures + moves).tolist(), strict=True))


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
            1 + int(beats[:, index].sum()),
            len(systems) - int(beats[index].sum()),
            int(groups[index]),
        )
        for system, index in place.items()
    }
