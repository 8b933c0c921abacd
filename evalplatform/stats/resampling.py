"""The bootstrap. Every statistic here is a function of sums, so a resample is a matrix product."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from evalplatform.stats.votes import Array

RESAMPLES = 2000
# More clusters than this are dealt at random into this many lots, and the lots are resampled.
# Sums of independent clusters are independent, so the method stays right and its cost is bounded.
LOTS = 1000


def deal(clusters: int, seed: int) -> Array:
    """The lot of each cluster."""
    return np.random.default_rng([seed, 0]).permutation(clusters) % LOTS


@lru_cache(maxsize=3)
def _times_drawn(lots: int, seed: int) -> Array:
    drawn = np.random.default_rng([seed, 1]).integers(lots, size=(RESAMPLES, lots))
    drawn += np.arange(RESAMPLES)[:, None] * lots
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def resampled_sums(rows: Array, seed: int) -> Array:
    """The column sums of each resample of the rows, where a row is a cluster."""
    if len(rows) > LOTS:
        lot = deal(len(rows), seed)
        rows = np.column_stack([np.bincount(lot, column) for column in rows.T])
    return _times_drawn(len(rows), seed) @ rows


def percentile_interval(value: float, draws: Array, clusters: int) -> tuple[float, float]:
    """The middle 95% of the draws, widened as Student's t widens a normal interval.

    Plain percentiles are too narrow for the few dozen inputs that most studies have.
    """
    low, high = np.quantile(draws, [0.025, 0.975])
    widen = stdtrit(clusters - 1, 0.975) / ndtri(0.975) * np.sqrt(clusters / (clusters - 1))
    return float(value - max(value - low, 0) * widen), float(value + max(high - value, 0) * widen)
