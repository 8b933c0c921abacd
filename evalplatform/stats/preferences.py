"""Side-by-side comparisons: Bradley-Terry strengths, and bias towards one side."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from evalplatform.stats.inference import Error, Method, input_error, with_raters
from evalplatform.stats.votes import Array, Estimate, Votes, group


@dataclass(frozen=True)
class PositionBias:
    first: Estimate  # of the choices that were not ties, the share for the side shown first
    p: float | None


def bradley_terry(votes: Votes, rival: Array, won: Array, method: Method) -> dict[int, Estimate]:
    """Log-strengths that sum to zero. `won` is 1, a half or 0 for `votes.system`."""
    systems, sides = np.unique([votes.system, rival], return_inverse=True)
    a, b = sides.reshape(2, -1)
    wins = np.zeros((len(systems), len(systems)))
    np.add.at(wins, (a, b), won)
    np.add.at(wins, (b, a), 1 - won)
    if connected_components(wins > 0, connection="strong")[0] > 1:
        why = "some systems never lose to the rest, or never meet them"
        return dict.fromkeys(systems.tolist(), Estimate(why=why))

    games, strength = wins + wins.T, np.zeros(len(systems))
    for _ in range(100):  # Newton's method
        chance = expit(strength[:, None] - strength)
        weight = games * chance * chance.T
        inverse = np.linalg.pinv(np.diag(weight.sum(1)) - weight, rtol=1e-12, hermitian=True)
        step = inverse @ (wins - games * chance).sum(1)
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break

    strengths, surprise = {}, won - chance[a, b]
    for system, value, row in zip(systems.tolist(), strength.tolist(), inverse, strict=True):
        error = _error(votes, (row[a] - row[b]) * surprise, method)
        strengths[system] = (
            Estimate(value, value - error.margin, value + error.margin)
            if error
            else Estimate(value, why="an interval needs two inputs")
        )
    return strengths


def position_bias(votes: Votes, first_won: Array, method: Method) -> PositionBias:
    chosen = first_won != 0.5
    if not chosen.any():
        return PositionBias(Estimate(why="every answer was a tie"), None)
    share = float(first_won[chosen].mean())
    error = _error(votes[chosen], (first_won[chosen] - share) / chosen.sum(), method)
    if error is None:
        return PositionBias(Estimate(share, why="an interval needs two inputs"), None)
    interval = max(share - error.margin, 0), min(share + error.margin, 1)
    return PositionBias(Estimate(share, *interval), error.p(share - 0.5))


def _error(votes: Votes, influence: Array, method: Method) -> Error | None:
    clusters = influence if method == "rating" else np.bincount(group(votes.item)[0], influence)
    if len(clusters) < 2:
        return None
    error = input_error(clusters)
    if method != "input and rater":
        return error
    return with_raters(error, votes.item, votes.rater, influence, np.ones(len(votes)))
