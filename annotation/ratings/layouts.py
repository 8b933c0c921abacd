"""From one table, long or wide, to one row a rating."""

import hashlib
import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from annotation.ratings.cells import MISSING_NUMBER, as_text, number
from annotation.ratings.columns import ROLES, find, match_roles
from annotation.ratings.nested import TASK
from annotation.ratings.options import Options, Role
from evalplatform.core.errors import Cure, UserError, listed
from evalplatform.core.limits import MAX_CELLS
from evalplatform.files.tables import Table, column_name

RATER_COLUMN = re.compile(
    r"(r|a|w|j|rater|annotator|ann|worker|judge|coder|expert|human|rating|score|label)?_?\d+"
    r"|(rater|annotator|worker|judge|coder|expert)_\w+"
)
CRITERION_COLUMN = re.compile(
    r"fluen|coher|relev|consist|adequa|accura|gramma|natural|inform|quality|overall|concise"
    r"|faithful|factual|simplic|helpful|correct|readab|orderl|precondition"
)
NOT_RATINGS = re.compile(
    r"(.*[._])?(id|index|row|no|time|timestamp|date|duration|length|age|comments?|notes?|feedback"
    r"|mean|average|total|sum|median|majority|gold|#|no\.)"
)
FEW_LABELS = 10


def long_form(table: Table, options: Options, alone: bool, notes: list[str]) -> pd.DataFrame:
    """`alone` is false where other files or sheets are read too: each may then be one rater's."""
    cells = _cells(table, notes)
    roles = match_roles(table, options)
    turk = "hitid" in cells and "workerid" in cells
    metrics = [find(table, name) for name in options.metric_columns]
    free = [name for name in table.columns if name not in (*roles.values(), *metrics)]
    if turk:  # the rest is the marketplace's own, and some of it identifies workers
        free = [name for name in free if name.startswith(("input.", "answer."))]
    spread, wide = _layout(table, cells, roles, free, options, alone)
    if spread != "value":
        names = listed(sorted(name.removeprefix("answer.") for name in wide))
        notes.append(f"{table.name} is read with a column for each {spread}: {names}.")

    base = pd.DataFrame({role: cells[name] for role, name in roles.items()}, index=cells.index)
    base["item"] = _items(table, cells, roles, spread)
    task = "hitid" if turk else TASK if TASK in cells else None
    if task and "unit" not in base:
        keys = [base[role] for role in ("item", "system", "system_a", "system_b") if role in base]
        if cells[task].groupby(keys, observed=True).nunique().max() > 1:
            base["unit"] = cells[task]
    if turk and "status" in base:
        base["status"] = as_text(base["status"], lambda s: "excluded" if s == "Rejected" else "")
    if "rater" not in base and spread != "rater":
        base["rater"] = "r1" if alone else table.sheet or PurePath(table.file).stem
        notes.append(f"{table.name} has no rater column, so it is taken as one rater's.")
    if "criterion" not in base:
        base["criterion"] = "rating"
    for name in free:
        short = name.removeprefix("input.")
        if name not in (*wide, task) and short not in ROLES and not name.startswith("answer."):
            base[short.lstrip("_")] = cells[name]
    for title, name in zip(options.metric_columns, metrics, strict=True):
        base[f"_metric {title}"] = cells[name]
    base["_file"], base["_line"] = table.name, cells.index
    if base.size * len(wide) > MAX_CELLS:
        raise UserError(f"With a row for each rating, {table.name} has over {MAX_CELLS:,} cells.")
    parts = [
        base.assign(**{spread: name.removeprefix("answer."), "_column": table.title(name)}).assign(
            value=cells[name]
        )
        for name in wide
    ]
    return pd.concat(parts, ignore_index=True)


def _cells(table: Table, notes: list[str]) -> pd.DataFrame:
    def unguard(text: str) -> str:
        """Undo the mark with which our exports keep text from being run as a formula."""
        return text[1:] if re.match(r"'+\s*[=+\-@]", text) else text

    cells = pd.DataFrame(
        {
            name: as_text(
                pd.Series(
                    [str(c) if isinstance(c, list | dict) else c for c in column], dtype=object
                ),
                unguard,
            )
            for name, column in table.columns.items()
        },
        index=table.lines,
    )
    if len(set(table.lines)) < len(table.lines):  # several records on one line of JSON
        return cells
    repeats = np.sum(
        [as_text(cells[name], lambda text: column_name(text[:100])) == name for name in cells],
        axis=0,
    )
    header = repeats >= max(2, len(cells.columns) - 1)
    if header.any():
        notes.append(f"{table.name}: left out repeats of the header ({header.sum():,}).")
    return cells.loc[np.asarray(~header)]


def _layout(
    table: Table,
    cells: pd.DataFrame,
    roles: dict[Role, str],
    free: list[str],
    options: Options,
    alone: bool,
) -> tuple[Role, list[str]]:
    """What the columns that hold ratings stand for, and their names."""
    if options.rater_columns and options.criterion_columns:
        raise UserError("Give columns for raters or columns for criteria, not both.")
    if named := options.rater_columns or options.criterion_columns:
        wide = list(dict.fromkeys(find(table, name) for name in named))
        return "rater" if options.rater_columns else "criterion", wide
    numbered = [name for name in free if RATER_COLUMN.fullmatch(name)]
    numbered = [name for name in numbered if not NOT_RATINGS.fullmatch(name)]
    by_rater = "rater" not in roles and len(numbered) > 1
    if "value" in roles and ("value" in options.columns or not by_rater):
        return "value", [roles["value"]]
    if by_rater and not any(map(CRITERION_COLUMN.search, numbered)):
        return "rater", numbered
    wide = _rating_columns(cells, roles, free)
    if not wide:
        raise UserError(
            f"{table.name} has no column of ratings among: {table.listed(table.columns)}. Name one",
            Cure("options", "columns", "value"),
            ".",
        )
    if "criterion" in roles:
        if len(wide) == 1:
            return "value", wide
        if "rater" not in roles:
            return "rater", wide
        raise UserError(
            f"{table.name}: which of {table.listed(wide)} holds the ratings",
            Cure("options", "columns", "value"),
            "?",
        )
    named_criteria = all(map(CRITERION_COLUMN.search, wide)) and not by_rater
    if "rater" in roles or named_criteria or not alone or len(wide) == 1:
        return "criterion", wide
    raise UserError(
        f"{table.name} has no rater column: are {table.listed(wide)} raters or criteria? Say which",
        Cure("options", "rater_columns"),
        Cure("options", "criterion_columns"),
        ", or name the rater's column",
        Cure("options", "columns", "rater"),
        ".",
    )


def _rating_columns(cells: pd.DataFrame, roles: dict[Role, str], free: list[str]) -> list[str]:
    """Columns of numbers or of a few labels, less those that describe the input or the rater."""
    answers = [name for name in free if name.startswith("answer.")]
    found = []
    for name in answers or free:
        given = [text for text in cells[name].unique() if text.casefold() not in MISSING_NUMBER]
        numbers = sum(number(text) is not None for text in given)
        few = len(given) <= FEW_LABELS and all(len(text) <= 40 for text in given)
        if given and (2 * numbers > len(given) or few) and not NOT_RATINGS.fullmatch(name):
            found.append(name)

    def fixed_by(role: Role, name: str) -> bool:
        if role not in roles or not cells[roles[role]].duplicated().any():
            return False
        return bool(cells.groupby(roles[role], observed=True)[name].nunique().max() == 1)

    varying = [
        name
        for name in found
        if CRITERION_COLUMN.search(name) or not (fixed_by("item", name) or fixed_by("rater", name))
    ]
    return found if answers else varying or found


def _items(
    table: Table, cells: pd.DataFrame, roles: dict[Role, str], spread: Role
) -> pd.Categorical:
    item, source = roles.get("item"), roles.get("input")
    counts_rows = item == "id" and source and cells[item].is_unique and not cells[source].is_unique
    if item and not counts_rows:
        return as_text(cells[item])
    task = next((name for name in ("hitid", TASK) if name in cells), None)
    if task and not source:
        return as_text(cells[task])
    if text := source or (None if "system" in roles else roles.get("text")):
        return as_text(cells[text], lambda t: t and hashlib.sha256(t.encode()).hexdigest()[:12])
    if spread == "rater" and not roles.keys() & {"system", "criterion"}:
        return as_text(range(1, len(cells) + 1))
    raise UserError(
        f"{table.name} has no column that says which input was rated, among: "
        f"{table.listed(table.columns)}. Name one",
        Cure("options", "columns", "item"),
        ".",
    )
