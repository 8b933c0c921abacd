"""How much a figure would vary over other inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from evalplatform.stats.votes import ROUNDING, Array


@dataclass(frozen=True)
class SamplingError:
    """A figure's sampling variance, by its source."""

    inputs: int
    by_input: float
    by_rater: float
    freedom: float

    @property
    def size(self) -> float:
        return float(np.sqrt(self.by_input + self.by_rater))

    @property
    def margin(self) -> float:
        return float(stdtrit(self.freedom, 0.975)) * self.size

    def p(self, difference: float) -> float:
        """Give the two-sided p of Student's t."""
        t = abs(difference) / max(self.size, ROUNDING)
        return float(2 * stdtr(self.freedom, -t))


def input_error(influence: Array) -> SamplingError:
    """Work out a figure's error from each input's influence on it."""
    inputs = len(influence)
    return SamplingError(
        inputs,
        by_input=float(influence @ influence) * inputs / (inputs - 1),
        by_rater=0.0,
        freedom=inputs - 1,
    )


def unpaired_error(errors: Sequence[SamplingError]) -> SamplingError:
    """Add the errors of independent figures, as Welch's t-test does."""
    parts = [(error.by_input, error.freedom) for error in errors]
    variance = sum(error.by_input for error in errors)
    fewest = min(error.inputs for error in errors)
    return SamplingError(
        fewest, by_input=variance, by_rater=0.0, freedom=satterthwaite(variance, parts)
    )


def satterthwaite(variance: float, parts: Sequence[tuple[float, float]]) -> float:
    """Give the degrees of freedom of a variance made of these (variance, freedom) parts."""
    fewest = min(freedom for _, freedom in parts)
    if np.sqrt(variance) < ROUNDING:
        return fewest
    return max(1 / sum((part / variance) ** 2 / freedom for part, freedom in parts), fewest)
