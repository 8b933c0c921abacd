"""Ratings files in, one long table out."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from annotation.ratings.cells import ORIGIN, as_text, number, origin
from annotation.ratings.columns import ROLES, open_tables
from annotation.ratings.layouts import long_form
from annotation.ratings.options import Options
from evalplatform.core.errors import UserError, listed, quoted
from evalplatform.files.file import File

PSEUDONYM = re.compile(r"(r|rater)[ _-]?\d{1,6}|", re.IGNORECASE)

Metrics = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class LongTable:
    table: pd.DataFrame
    notes: list[str]  # what was assumed and what was left out, for the report to show
    metrics: Metrics  # name -> system -> item -> value


def read_ratings(files: Sequence[File], options: Options | None = None) -> LongTable:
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
    for role in ("item", "system", "unit", "rater", "criterion"):
        if role in table:
            table[role] = _one_spelling(table[role], role, notes)
    names = table["rater"].cat.categories
    if not options.keep_names and not all(map(PSEUDONYM.fullmatch, names)):
        numbers = {name: f"R{index}" for index, name in enumerate(filter(None, names), 1)}
        table["rater"] = as_text(table["rater"], lambda name: numbers.get(name, ""))
    metrics = {name: _metric(table, name) for name in options.metric_columns}
    others = [name for name in table.columns if name not in ROLES and not name.startswith("_")]
    unused = [name for name in others if not _describes_input(table, name, options.keep_names)]
    if unused:
        notes.append(f"Columns not used: {listed(unused)}.")
    kept = [name for name in table.columns if name in (*ROLES, *others, *ORIGIN)]
    return LongTable(table[[name for name in kept if name not in unused]], notes, metrics)


def _one_spelling(column: pd.Series, role: str, notes: list[str]) -> pd.Categorical:
    """Each name in its most common spelling, so that a slip does not make a new system."""

    def form(name: str) -> str:
        plain = " ".join(unicodedata.normalize("NFKC", name).split())
        if role in ("item", "unit"):  # ids may differ only in case
            return re.sub(r"^(\d+)\.0$", r"\1", plain)
        return plain.casefold().removesuffix(".") or plain

    usual: dict[str, str] = {}
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    spelled = {name: usual.setdefault(form(name), name) for name in counts.index}
    if merged := [
        f"{quoted(one)} as {quoted(other)}" for one, other in spelled.items() if one != other
    ]:
        which = f"{len(merged):,}" if role == "rater" else listed(merged, 3)
        notes.append(f"Other spellings of one {role} are read as the same: {which}.")
    return as_text(column, spelled.__getitem__)


def _describes_input(table: pd.DataFrame, name: str, keep_names: bool) -> bool:
    def settles(key: str, other: str) -> bool:
        return bool(table.groupby(key, observed=True)[other].nunique().max() <= 1)

    # With one rater an input, a rater's e-mail address would pass for a fact about the input.
    personal = table["rater"].nunique() > 1 and settles("rater", name) and settles(name, "rater")
    return settles("item", name) and (keep_names or not personal)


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
