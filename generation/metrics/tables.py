"""Scores laid out as tables, for the page and the terminal alike."""

from typing import Any, NamedTuple

KEY = "With 95% intervals. Each figure rests on n inputs."


class Cell(NamedTuple):
    value: str = "–"
    interval: str = ""
    marked: bool = False
    inputs: str = ""  # how many it rests on


class Table(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def tables(scores: dict[str, Any]) -> list[Table]:
    """Lay the scores out, starting with the figures that can be compared."""
    systems = list(scores["recipes"])
    names = [f"{name} ({recipe})" if recipe else name for name, recipe in scores["recipes"].items()]
    whole = [metric for metric in scores["metrics"] if not metric["group"]]
    sliced = [metric for metric in scores["metrics"] if metric["group"]]
    pairs = list(dict.fromkeys((pair["a"], pair["b"]) for m in whole for pair in m["pairs"]))

    def figures(metrics: list[dict[str, Any]], key: str) -> list[tuple[str, list[Cell]]]:
        return [
            (_label(metric), [_cell(metric[key].get(system), metric) for system in systems])
            for metric in metrics
            if key in metric
        ]

    def differences(metric: dict[str, Any]) -> tuple[str, list[Cell]]:
        found = {(pair["a"], pair["b"]): pair for pair in metric["pairs"]}
        return _label(metric), [_cell(found.get(pair), metric, difference=True) for pair in pairs]

    paired = Table(
        "Paired differences",
        "On the n inputs that both systems have. * marks an interval that excludes 0, not "
        "corrected for many tests.",
        [f"{a} − {b}" for a, b in pairs],
        [differences(metric) for metric in whole if metric["pairs"]],
    )
    if _have_same_inputs(scores):
        candidates = [Table("Systems", KEY, names, figures(whole, "systems")), paired]
    else:
        counts = ", ".join(f"{name} {count:,}" for name, count in input_counts(scores).items())
        shared = f"Only on the inputs that all of them have. {KEY}"
        own = f"Do not compare these columns, since their inputs differ: {counts}. {KEY}"
        candidates = [
            Table("Systems", shared, names, figures(whole, "shared")),
            paired,
            Table("Each system on its own inputs", own, names, figures(whole, "systems")),
        ]
    by_length = "Each system's outputs are grouped by their own length, so the n inputs differ."
    candidates.append(Table("By output length", by_length, names, figures(sliced, "systems")))
    return [table for table in candidates if table.rows and table.columns]


def input_counts(scores: dict[str, Any]) -> dict[str, int]:
    """Give the number of inputs that each system was scored on."""
    if "inputs" in scores:
        return dict(scores["inputs"])
    # Scores that 0.1.0 stored have counts only in their figures.
    figures = [metric["systems"] for metric in scores["metrics"]]
    return {
        system: max((each[system]["items"] for each in figures if system in each), default=0)
        for system in scores["recipes"]
    }


def _have_same_inputs(scores: dict[str, Any]) -> bool:
    counts = {count for count in input_counts(scores).values() if count}
    if "shared_inputs" in scores:
        return counts <= {scores["shared_inputs"]}
    pairs = [pair["items"] for metric in scores["metrics"] for pair in metric["pairs"]]
    return len(scores["recipes"]) == 1 or counts == {max(pairs, default=0)}


def signatures(scores: dict[str, Any]) -> dict[str, str]:
    found = {metric["name"]: metric["signature"] for metric in reversed(scores["metrics"])}
    return dict(reversed(found.items())) | {"Intervals": scores["signature"]}


def as_text(scores: dict[str, Any]) -> str:
    lines = []
    for table in tables(scores):
        rows = [["", *table.columns]] + [
            [label, *(f"{c.value}{'*' * c.marked} {c.interval} {c.inputs}" for c in cells)]
            for label, cells in table.rows
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += [f"{table.title}. {table.note}".strip()]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] + [""]
    return "\n".join(lines + [f"{name}: {text}" for name, text in signatures(scores).items()])


def _label(metric: dict[str, Any]) -> str:
    arrow = {True: " ↑", False: " ↓", None: ""}[metric["higher_is_better"]]
    return ", ".join(filter(None, [metric["name"], metric["group"]])) + arrow


def _cell(figure: dict[str, Any] | None, metric: dict[str, Any], difference: bool = False) -> Cell:
    if figure is None:
        return Cell()
    value, low, high = figure["value"], figure["low"], figure["high"]
    # The same in all of a metric's cells.
    digits = 3 if all(abs(each["value"]) <= 1 for each in metric["systems"].values() if each) else 2
    text, count = f"{value:.{digits}f}", f"n={figure['items']:,}"
    if low is None:
        return Cell(text, inputs=count)
    excludes_zero = difference and not low <= 0 <= high
    return Cell(text, f"[{low:.{digits}f}, {high:.{digits}f}]", excludes_zero, count)
