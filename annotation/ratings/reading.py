"""Ratings files in, one long table out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from annotation.ratings.cells import ORIGIN, as_text, number, origin, quoted
from annotation.ratings.columns import ROLES, listed, open_tables
from annotation.ratings.layouts import long_form
from annotation.ratings.options import Options
from evalplatform.errors import UserError
from evalplatform.files import File

PSEUDONYM = re.compile(r"(r|rater)[ _-]?\d{1,6}|", re.IGNORECASE)

Metrics = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    notes: list[str]  # what was assumed and what was left out, for the report to show
    metrics: Metrics  # name -> system -> item -> value


def read_ratings(files: Sequence[File], options: Options | None = None) -> Reading:
    """Read CSV, TSV, XLSX and JSON lines, long or wide; Mechanical Turk's and Label Studio's too.

    The table has a row for each rating, in the columns of a ratings file, with raters under
    pseudonyms. Its values are still text: `annotation.reports.build.report_files` goes from
    files to a report in one call. What cannot be read raises UserError, which names the place
    and the option that settles it. `annotation.ratings.columns.preview` shows a file's columns.
    """
    options = options or Options()
    notes: list[str] = []
    tables = [table for file in files for table in open_tables(file, options, notes)]
    if not tables:
        raise UserError("Give at least one ratings file.")
    parts = [long_form(table, options, len(tables) == 1, notes) for table in tables]
    if len({"system" in part or "system_a" in part for part in parts}) > 1:
        raise UserError("Some of these files have a system column and some have none.")
    joined = pd.concat(parts, ignore_index=True)
    table = pd.DataFrame({name: as_text(joined[name]) for name in joined if name != "_line"})
    table["_line"] = joined["_line"]
    for role in ("system", "rater", "criterion"):
        if role in table:
            table[role] = _one_spelling(table[role], role, notes)
    names = table["rater"].cat.categories
    if not options.keep_names and not all(map(PSEUDONYM.fullmatch, names)):
        numbers = {name: f"R{index}" for index, name in enumerate(filter(None, names), 1)}
        table["rater"] = as_text(table["rater"], lambda name: numbers.get(name, ""))
    metrics = {name: _metric(table, name) for name in options.metric_columns}
    others = [name for name in table.columns if name not in ROLES and not name.startswith("_")]
    unused = [name for name in others if not _describes_input(table, name)]
    if unused:
        notes.append(f"Columns not used: {listed(unused)}.")
    kept = [name for name in table.columns if name in (*ROLES, *others, *ORIGIN)]
    return Reading(table[[name for name in kept if name not in unused]], notes, metrics)


def _one_spelling(column: pd.Series, role: str, notes: list[str]) -> pd.Categorical:
    usual: dict[str, str] = {}
    for name in column.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        first = usual.setdefault(name.casefold(), name)
        if first != name:
            which = "names" if role == "rater" else f"{quoted(name)} and {quoted(first)}"
            notes.append(f"Two {role} values differ only in case ({which}) and are read as one.")
    return as_text(column, lambda name: usual[name.casefold()])


def _describes_input(table: pd.DataFrame, name: str) -> bool:
    def settles(key: str, other: str) -> bool:
        return bool(table.groupby(key, observed=True)[other].nunique().max() <= 1)

    # With one rater an input, a rater's e-mail address would pass for a fact about the input.
    personal = table["rater"].nunique() > 1 and settles("rater", name) and settles(name, "rater")
    return settles("item", name) and not personal


def _metric(table: pd.DataFrame, name: str) -> dict[str, dict[str, float]]:
    column = f"_metric {name}"
    rows = table.reindex(
        columns=["system", "item", "unit", column], fill_value=""
    ).drop_duplicates()
    found: dict[str, dict[str, list[float]]] = {}
    for row, system, item, _, text in rows[rows[column] != ""].itertuples():
        if (value := number(text)) is None:
            raise UserError(f"{origin(table, row)}, column “{name}”: {quoted(text)} is no number.")
        found.setdefault(system, {}).setdefault(item, []).append(value)
    return {
        system: {item: sum(values) / len(values) for item, values in items.items()}
        for system, items in found.items()
    }
