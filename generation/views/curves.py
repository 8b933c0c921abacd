"""A training's loss curves, as coordinates for an SVG."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from generation.engine.workspace import Progress

WIDTH, HEIGHT = 400, 120


@dataclass(frozen=True)
class LossCurve:
    stage: str
    training_line: str  # a polyline's points
    dev_dots: list[tuple[str, str]]
    lowest: float
    highest: float
    last_loss: float
    best_dev_loss: float | None


def loss_curves(stored_points: list[list[Any]]) -> list[LossCurve]:
    """Give a curve for each stage, since the losses of two stages are not on one scale."""
    points = [Progress(*point) for point in stored_points]
    curves = [_curve(list(of_stage)) for _, of_stage in groupby(points, lambda point: point.stage)]
    return [curve for curve in curves if curve]


def _curve(points: list[Progress]) -> LossCurve | None:
    training = [(point.done, point.loss) for point in points if point.loss is not None]
    dev = [(point.done, point.dev_loss) for point in points if point.dev_loss is not None]
    if len(training) < 2:
        return None
    losses = [loss for _, loss in training + dev]
    lowest, highest = min(losses), max(losses)
    start, end = points[0].done, points[-1].done

    def coordinates(done: float, loss: float) -> tuple[str, str]:
        across = (done - start) / (end - start or 1)
        down = (highest - loss) / (highest - lowest or 1)
        return f"{WIDTH * across:.1f}", f"{HEIGHT * down:.1f}"

    return LossCurve(
        stage=points[0].stage,
        training_line=" ".join(",".join(coordinates(done, loss)) for done, loss in training),
        dev_dots=[coordinates(done, loss) for done, loss in dev],
        lowest=lowest,
        highest=highest,
        last_loss=training[-1][1],
        best_dev_loss=min((loss for _, loss in dev), default=None),
    )
