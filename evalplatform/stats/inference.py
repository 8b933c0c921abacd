"""Intervals and tests for a system's figure, and for the difference between two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from evalplatform.stats.resampling import percentile_interval, resampled_sums
from evalplatform.stats.scores import Scores
from evalplatform.stats.votes import Array, Estimate, group

MANY_RATERS = 10
ROUNDING = 1e-12

Method = Literal["input", "input and rater", "rating"]
Term = TypeVar("Term", float, Array)


@dataclass(frozen=True)
class Design:
    method: Method  # what is taken to vary from one study to the next
    bounds: tuple[float, float]  # of the scale
    seed: int
    mirrored: bool = False  # two systems' scores are two sides of the same comparisons


@dataclass(frozen=True)
class Error:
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
        """Two-sided, and never below what a sign test on this many inputs could give."""
        t = abs(difference) / max(self.size, ROUNDING)
        return float(min(1, max(2 * stdtr(self.freedom, -t), 0.5 ** (self.inputs - 1))))


def choose_method(resample: str, raters: int) -> Method:
    if resample == "rating":
        return "rating"
    return "input and rater" if raters >= MANY_RATERS else "input"


def input_error(influence: Array) -> Error:
    """From each input's influence on a figure."""
    inputs = len(influence)
    return Error(inputs, float(influence @ influence) * inputs / (inputs - 1), 0.0, inputs - 1)


def with_raters(error: Error, item: Array, rater: Array, influence: Array, load: Array) -> Error:
    """Add the covariance among one rater's ratings of different inputs: two-way clustering.

    A few raters often do most of the work, so they count as the number of equally loaded raters
    that they are worth.
    """
    loads = np.bincount(rater, load)
    raters = float(loads.sum() ** 2 / (loads @ loads)) if loads.any() else 0
    if raters < 1.5:
        return error
    by_rater = np.bincount(rater, influence)
    by_both = np.bincount(group(item, rater)[0], influence)
    variance = float(by_rater @ by_rater) * raters / (raters - 1)
    extra = max(variance - float(by_both @ by_both), 0)
    return Error(error.inputs, error.by_input, extra, min(error.freedom, max(raters - 1, 1)))


def estimate(scores: Scores, design: Design) -> tuple[Estimate, Error | None]:
    return _infer([scores], design, design.bounds)


def difference(a: Scores, b: Scores, design: Design) -> tuple[Estimate, Error | None]:
    """Of two systems on the same inputs."""
    width = design.bounds[1] - design.bounds[0]
    return _infer([a, b], design, (-width, width))


def _infer(
    sides: Sequence[Scores], design: Design, bounds: tuple[float, float]
) -> tuple[Estimate, Error | None]:
    if design.mirrored and design.method == "rating":
        # Both sides of a comparison are one rating, so they are drawn together.
        order = np.argsort(sides[0].singles.total)
        a = replace(sides[0].singles[order], item=np.arange(len(order)))
        b = replace(a, total=1 - a.total)
        sides = [replace(side, inputs=parts) for side, parts in zip(sides, (a, b), strict=True)]
        design = replace(design, method="input")
    figures = [side.figure for side in sides]
    value = _contrast(figures)
    if len(sides) == 2 and abs(value) < ROUNDING:
        value = 0.0
    by_rating = design.method == "rating"
    clusters = min(len(side.singles if by_rating else side.inputs) for side in sides)
    if clusters < 2:
        return Estimate(value, why="an interval needs two inputs"), None
    error = _rating_error(sides, figures) if by_rating else _error(sides, figures, design.method)
    if error.size < ROUNDING:
        # No variation was seen, yet up to this share of inputs could still differ.
        unseen = 1 - 0.025 ** (1 / clusters)
        low, high = (value + unseen * (bound - value) for bound in bounds)
    elif design.method == "input and rater":
        low, high = value - error.margin, value + error.margin
    else:
        draws = (_rating_draws if by_rating else _input_draws)(sides, design.seed)
        low, high = percentile_interval(value, draws, clusters)
    return Estimate(value, min(value, max(low, bounds[0])), max(value, min(high, bounds[1]))), error


def _contrast(terms: Sequence[Term]) -> Term:
    return terms[0] - terms[1] if len(terms) == 2 else terms[0]


def _error(sides: Sequence[Scores], figures: Sequence[float], method: Method) -> Error:
    influences = [
        (side.inputs.total - figure * side.inputs.weight) / side.inputs.weight.sum()
        for side, figure in zip(sides, figures, strict=True)
    ]
    error = input_error(_contrast(influences))
    if method != "input and rater":
        return error
    columns = []
    for sign, side in zip((1, -1), sides, strict=False):
        voices, weight = side.voices, side.inputs.weight.sum()
        centre = voices.pull.sum() / max(voices.slope.sum(), ROUNDING)
        influence = sign * (voices.pull - centre * voices.slope) / weight
        columns.append((voices.item, voices.rater, influence, voices.slope / weight))
    return with_raters(error, *map(np.concatenate, zip(*columns, strict=True)))


def _input_draws(sides: Sequence[Scores], seed: int) -> Array:
    columns = [column for side in sides for column in (side.inputs.total, side.inputs.weight)]
    sums = resampled_sums(np.column_stack(columns), seed)
    return _contrast(list((sums[:, ::2] / sums[:, 1::2]).T))


def _rating_error(sides: Sequence[Scores], figures: Sequence[float]) -> Error:
    errors = [
        input_error((side.singles.total - figure * side.singles.weight) / side.singles.weight.sum())
        for side, figure in zip(sides, figures, strict=True)
    ]
    ratings = sum(error.inputs for error in errors)
    return Error(ratings, sum(error.by_input for error in errors), 0.0, ratings - len(sides))


def _rating_draws(sides: Sequence[Scores], seed: int) -> Array:
    tables = [np.column_stack([side.singles.total, side.singles.weight]) for side in sides]
    tables = [rows[np.lexsort(rows.T)] for rows in tables]
    # The sides are drawn apart. Their ratings, and not their names, say which gets which seed.
    offsets = np.argsort([rows.tobytes() for rows in tables]).tolist()
    sums = [resampled_sums(rows, seed + at) for rows, at in zip(tables, offsets, strict=True)]
    return _contrast([each[:, 0] / each[:, 1] for each in sums])
