"""Charts for print. They use no colour: order, shade, hatching and labels carry the meaning."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from annotation.reports.report import CriterionReport, Outcome, Report
from annotation.reports.wording import styles, written

# Matplotlib's settings and font cache belong to the whole process.
DRAWING = threading.Lock()
STYLE: Any = {
    "font.size": 9, "text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none",
    "svg.hashsalt": "evalplatform", "axes.spines.top": False, "axes.spines.right": False,
    "axes.spines.left": False, "axes.edgecolor": "0.5", "ytick.left": False, "hatch.linewidth": 0.5,
    "xtick.color": "0.3", "axes.axisbelow": True, "legend.frameon": False,
}  # fmt: skip
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
WIDTH, ROW, BELOW = 5.2, 0.26, 0.5  # inches
LONGEST_NAME = 26


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    alt: str
    draw: Callable[[], Figure]

    def render(self, kind: str) -> bytes:
        stream = io.BytesIO()
        with DRAWING, rc_context(STYLE), warnings.catch_warnings():
            # In SVG the browser sets the text, with whatever fonts it needs.
            warnings.filterwarnings("ignore" if kind == "svg" else "default", "Glyph")
            self.draw().savefig(stream, format=kind, dpi=300, metadata=UNDATED[kind])
        return stream.getvalue()


def report_charts(report: Report) -> Iterator[tuple[str, Chart]]:
    """Each chart with a name for its file."""
    for number, outcome in enumerate(report.outcomes, 1):
        stem = re.sub(r"[^a-z0-9]+", "-", outcome.title.lower()).strip("-")[:40]
        for chart in outcome_charts(outcome):
            yield "-".join(filter(None, [str(number), stem, chart.name])), chart


def outcome_charts(outcome: Outcome) -> Iterator[Chart]:
    style = styles(outcome)[0]
    if means := {name: f.mean for name, f in outcome.systems.items() if f.mean is not None}:
        figures = ", ".join(f"{name} {written(mean, style)}" for name, mean in means.items())
        caption = f"{outcome.measure.capitalize()}, with 95% interval"
        yield Chart("systems", caption, f"{outcome.title}: {figures}.", partial(_means, outcome))
    if isinstance(outcome, CriterionReport) and outcome.systems:
        shares = {name: outcome.distribution[name] for name in outcome.systems}
        alt = f"{outcome.title}: each system's share of each label. The table has the figures."
        yield Chart("labels", "Labels given", alt, partial(_shares, shares, "Share of ratings"))
    if len(outcome.systems) > 3 and outcome.pairs:
        alt = f"{outcome.title}: which systems are clearly better than which, as in the table."
        yield Chart("pairs", "Which differences are clear", alt, partial(_matrix, outcome))
    elif pairs := [pair for pair in outcome.pairs if pair.shared_items]:
        rows = {f"{_short(p.a, 16)} v. {_short(p.b, 16)}": p for p in pairs}
        records = {name: _record(p.wins, p.ties, p.losses) for name, p in rows.items()}
        if len(outcome.pairs) == 1:
            for column, groups in outcome.breakdowns.items():
                records |= {
                    f"{name} {column.split()[-1]}": _record(r.wins, r.ties, r.losses)
                    for name, found in groups.items()
                    for r in found
                    if column.startswith("output length in ")
                }
        alt = "; ".join(
            f"{p.a} against {p.b}: {p.wins} wins, {p.ties} ties, {p.losses} losses" for p in pairs
        )
        draw = partial(_shares, records, "Share of inputs", counts=True)
        yield Chart("wins", "Inputs won, tied and lost by the first system", alt, draw)


def _record(wins: int, ties: int, losses: int) -> dict[str, int]:
    return {"Wins": wins, "Ties": ties, "Losses": losses}


def _short(name: str, most: int = LONGEST_NAME) -> str:
    line = "".join(c if c.isprintable() else " " for c in name)
    # The middle goes, since long names often differ only at the end.
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-(most - 1) // 2 :]}"


def _rows(names: list[str], above: float = 0.1, below: float = BELOW) -> tuple[Figure, Axes]:
    """One row a name. Margins are worked out here, as Matplotlib's own layout draws twice."""
    left, rows = 0.2 + 0.075 * max(map(len, names)), ROW * max(len(names), 3)
    height = above + rows + below
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, below / height, 1 - (left + 0.25) / WIDTH, rows / height))
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.5, -0.5)
    for row, name in enumerate(names):
        axes.text(-0.02, row, name, ha="right", va="center", transform=axes.get_yaxis_transform())
    return figure, axes


def _means(outcome: Outcome) -> Figure:
    figure, axes = _rows([*map(_short, outcome.systems)])
    means, low, high = np.array(
        [(f.mean, f.low, f.high) for f in outcome.systems.values()], float
    ).T
    rows = np.arange(len(means))
    axes.hlines(rows, low, high, color="black", linewidth=1.3)
    axes.plot(means, rows, "o", color="black", markersize=5)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if outcome.measure != "mean":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color="0.9")
    direction = "" if outcome.higher_is_better else ", lower is better"
    axes.set_xlabel(f"{_short(outcome.title)} ({outcome.measure}{direction})")
    return figure


def _shares(rows: dict[str, dict[str, int]], label: str, counts: bool = False) -> Figure:
    parts = [_short(part, 14) for part in next(iter(rows.values()))]
    columns = min(len(parts), int(WIDTH / (0.45 + 0.075 * max(map(len, parts)))))
    figure, axes = _rows([_short(n, 36) for n in rows], 0.15 + 0.2 * -(-len(parts) // columns))
    table = np.array([[*row.values()] for row in rows.values()])
    shares = table / table.sum(1, keepdims=True)
    starts, bars = shares.cumsum(1) - shares, []
    greys = np.linspace(0.95, 0.2, len(parts))[:: -1 if counts else 1]
    for index, grey in enumerate(greys):
        hatch = "////" if len(parts) > 5 and index % 2 else None
        look: Any = {"facecolor": str(grey), "edgecolor": "0.1", "linewidth": 0.5, "hatch": hatch}
        boxes = [
            [
                (start + dx * share, row + dy)
                for dx, dy in ((0, -0.36), (1, -0.36), (1, 0.36), (0, 0.36))
            ]
            for row, (start, share) in enumerate(
                zip(starts[:, index], shares[:, index], strict=True)
            )
        ]
        bars.append(axes.add_collection(PolyCollection(boxes, **look), autolim=False))
        for row in np.flatnonzero((shares[:, index] >= 0.09) & (len(rows) <= 6 and not hatch)):
            text = f"{table[row, index]:,}" if counts else f"{shares[row, index]:.0%}"
            middle, ink = starts[row, index] + shares[row, index] / 2, "k" if grey > 0.5 else "w"
            axes.text(middle, int(row), text, ha="center", va="center_baseline", color=ink, size=8)
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.set_xlabel(label)
    figure.legend(bars, parts, loc="upper right", ncols=columns, columnspacing=1, handlelength=1.2)
    return figure


def _matrix(outcome: Outcome) -> Figure:
    place = {name: index for index, name in enumerate(outcome.systems)}
    figure, axes = _rows([f"{_short(name)}  {index + 1}" for name, index in place.items()], 0.35)
    marks: dict[str, list[tuple[int, int]]] = {"better": [], "worse": [], "no clear difference": []}
    for pair in outcome.pairs:
        for row, column in ((pair.a, pair.b), (pair.b, pair.a)):
            kind = {row: "better", column: "worse"}.get(pair.better or "", "no clear difference")
            marks[kind].append((place[column] + 1, place[row]))
    size = min(7, 200 / len(place))
    for (kind, points), marker, fill in zip(marks.items(), "^v.", ("k", "w", "0.6"), strict=True):
        x, y = np.array(points).reshape(-1, 2).T
        edge = fill if marker == "." else "k"
        axes.plot(x, y, marker, mfc=fill, mec=edge, mew=0.6, markersize=size, label=kind)
    axes.set_xlim(0.5, len(place) + 0.5)
    axes.set_xticks(range(1, len(place) + 1, -(-len(place) // 16)))
    axes.set_xlabel("The row's system against the system with this number")
    figure.legend(loc="upper right", ncols=3, columnspacing=1, handletextpad=0.2)
    return figure
