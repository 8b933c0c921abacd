"""Scores laid out as tables, for the page and the terminal alike."""

from typing import Any, NamedTuple


class Cell(NamedTuple):
    value: str = "–"
    interval: str = ""
    marked: bool = False


class Table(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def tables(scores: dict[str, Any]) -> list[Table]:
    systems = list(scores["recipes"])
    names = [f"{name} ({recipe})" if recipe else name for name, recipe in scores["recipes"].items()]
    whole = [metric for metric in scores["metrics"] if not metric["group"]]
    sliced = [metric for metric in scores["metrics"] if metric["group"]]
    pairs = list(dict.fromkeys((pair["a"], pair["b"]) for m in whole for pair in m["pairs"]))

    def figures(metric: dict[str, Any]) -> tuple[str, list[Cell]]:
        return _label(metric), [_cell(metric["systems"].get(system), metric) for system in systems]

    def differences(metric: dict[str, Any]) -> tuple[str, list[Cell]]:
        found = {(pair["a"], pair["b"]): pair for pair in metric["pairs"]}
        return _label(metric), [_cell(found.get(pair), metric, difference=True) for pair in pairs]

    candidates = [
        Table("Systems", "With 95% intervals.", names, [figures(metric) for metric in whole]),
        Table(
            "Paired differences",
            "On shared inputs. * marks an interval that excludes 0, not corrected for many tests.",
            [f"{a} − {b}" for a, b in pairs],
            [differences(metric) for metric in whole if metric["pairs"]],
        ),
        Table("By output length", "", names, [figures(metric) for metric in sliced]),
    ]
    return [table for table in candidates if table.rows and table.columns]


def signatures(scores: dict[str, Any]) -> dict[str, str]:
    found = {metric["name"]: metric["signature"] for metric in reversed(scores["metrics"])}
    return dict(reversed(found.items())) | {"Intervals": scores["signature"]}


def as_text(scores: dict[str, Any]) -> str:
    lines = []
    for table in tables(scores):
        rows = [["", *table.columns]] + [
            [label, *(f"{c.value}{'*' * c.marked} {c.interval}" for c in cells)]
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
    if low is None:
        return Cell(f"{value:.{digits}f}")
    excludes_zero = difference and not low <= 0 <= high
    return Cell(f"{value:.{digits}f}", f"[{low:.{digits}f}, {high:.{digits}f}]", excludes_zero)
