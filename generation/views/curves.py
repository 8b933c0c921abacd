"""A training's loss curves, as coordinates for an SVG."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

WIDTH, HEIGHT = 400, 120


@dataclass(frozen=True)
class Curve:
    stage: str
    train: str  # a polyline's points
    dev: list[tuple[str, str]]
    low: float
    high: float
    last: float | None
    best_dev: float | None


def curves(points: list[list[Any]]) -> list[Curve]:
    """One for each stage, since the losses of two stages are not on one scale."""
    found = (_curve(stage, list(group)) for stage, group in groupby(points, lambda p: p[1]))
    return [curve for curve in found if curve]


def _curve(stage: str, points: list[list[Any]]) -> Curve | None:
    train, dev = (
        [(point[0], point[index]) for point in points if point[index] is not None]
        for index in (2, 3)
    )
    if len(train) < 2:
        return None
    losses = [loss for _, loss in train + dev]
    low, high, start, end = min(losses), max(losses), points[0][0], points[-1][0]

    def place(done: float, loss: float) -> tuple[str, str]:
        x, y = (done - start) / (end - start or 1), (high - loss) / (high - low or 1)
        return f"{WIDTH * x:.1f}", f"{HEIGHT * y:.1f}"

    return Curve(
        stage,
        " ".join(",".join(place(*point)) for point in train),
        [place(*point) for point in dev],
        low,
        high,
        train[-1][1],
        min((loss for _, loss in dev), default=None),
    )
