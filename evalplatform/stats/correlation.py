"""How well an automatic metric follows the ratings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau, rankdata

from evalplatform.stats.intervals import bootstrap_interval
from evalplatform.stats.resampling import resampled_sums
from evalplatform.stats.scores import Scores
from evalplatform.stats.votes import Array, Estimate, group


@dataclass(frozen=True)
class Correlation:
    outputs: int
    pearson: Estimate
    spearman: Estimate
    system_kendall: Estimate  # between the systems' means


def correlate(scores: Mapping[int, Scores], metric: Mapping[int, Array], seed: int) -> Correlation:
    """`metric` has each system's value on every item, or NaN."""
    parts = [
        (s.inputs.item, s.inputs.system, s.item_means, metric[system][s.inputs.item])
        for system, s in sorted(scores.items())
    ]
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    item, system, human, machine = (column[np.isfinite(columns[3])] for column in columns)
    if len(item) < 3 or not np.ptp(human) or not np.ptp(machine):
        none = Estimate(why="there are under three outputs, or a score does not vary")
        return Correlation(len(item), none, none, none)
    system = group(system)[0]
    means = [np.bincount(system, side) / np.bincount(system) for side in (human, machine)]
    kendall = Estimate(why="there are not three systems whose means vary")
    if len(means[0]) >= 3 and np.ptp(means, axis=1).all():
        kendall = Estimate(float(kendalltau(*means).statistic))
    spearman = _pearson(item, rankdata(human), rankdata(machine), seed)
    return Correlation(len(item), _pearson(item, human, machine, seed), spearman, kendall)


def _pearson(item: Array, x: Array, y: Array, seed: int) -> Estimate:
    x, y, cluster = (x - x.mean()) / x.std(), (y - y.mean()) / y.std(), group(item)[0]
    value = float(np.clip(np.mean(x * y), -1, 1))
    rows = np.column_stack([np.bincount(cluster, c) for c in (None, x, y, x * x, y * y, x * y)])
    if len(rows) < 2:
        return Estimate(value, why="an interval needs two inputs")
    n, sx, sy, xx, yy, xy = resampled_sums(rows, seed).T
    spread = (n * xx - sx**2) * (n * yy - sy**2)
    draws = (n * xy - sx * sy)[spread > 1e-9] / np.sqrt(spread[spread > 1e-9])
    return bootstrap_interval(value, draws, len(rows), (-1.0, 1.0))
