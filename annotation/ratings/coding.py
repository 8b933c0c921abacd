"""Checking a ratings table, and coding it as numbers that do not depend on its rows' order."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from annotation.ratings.cells import (
    MISSING,
    ORIGIN,
    as_text,
    cell_error,
    origin,
)
from annotation.ratings.columns import ROLES
from annotation.ratings.options import ScaleOptions
from annotation.ratings.scales import Scale, fitting_rubric, is_reversed, read_scale
from annotation.rubrics import MAX_CRITERIA, Rubric
from annotation.rubrics.numbers import spellings
from annotation.rubrics.questions import Question
from evalplatform.core.errors import Cure, UserError, listed, quoted
from evalplatform.core.limits import MAX_SYSTEMS
from evalplatform.files.tables import column_name
from evalplatform.stats.votes import Array, Votes, group, split

MAX_NAME = 1_000
NO_SYSTEM = "all"
NO_LABEL = -1
SET_ASIDE = ("not asked", "practice", "check")
NOT_SIMULATED = MISSING | {"no", "n", "false", "0"}
SIDES = [  # by the label of the side shown first: lost, tied, won
    {"b", "right", "second", "system_b", "model_b"},
    {"tie", "equal", "same", "draw", "both", "neither"},
    {"a", "left", "first", "system_a", "model_a"},
]


@dataclass(frozen=True)
class Judgements(Votes):
    """In a comparison, `system` is the side shown first and the label is how it did."""

    rival: Array
    # Like `unit`, but one code for a text that several systems gave. In a comparison it is the
    # table's unit alone, which is the same whichever side came first.
    shown: Array
    row: Array  # in `Ratings.table`

    def from_both_sides(self) -> "Judgements":
        """Give each comparison twice: once as each of its two systems saw it."""
        turned = replace(self, system=self.rival, rival=self.system, label=2 - self.label)
        return Judgements.join(self, turned)


@dataclass(frozen=True)
class Criterion:
    key: str
    question: Question | None
    scale: Scale
    ratings: Judgements
    excluded: Judgements  # by raters who were excluded
    rulings: Judgements  # by an adjudicator
    blank_items: int  # how many inputs have rows, but no answer in any of them


@dataclass(frozen=True)
class Ratings:
    table: pd.DataFrame  # text, with every column of ROLES, and the rows as they were given
    items: list[str]
    systems: list[str]
    raters: list[str]
    criteria: list[Criterion]
    rubric: Rubric | None
    rubric_fitted: bool
    left_out: dict[str, int]  # rows, by cause

    def codes(self, column: str) -> Array:
        return _codes(self.table, column)

    @property
    def simulated_rows(self) -> int:
        counts = self.table["simulated"].value_counts()
        return sum(n for text, n in counts.items() if str(text).casefold() not in NOT_SIMULATED)

    @property
    def other_columns(self) -> list[str]:
        return [name for name in self.table.columns if name not in (*ROLES, *ORIGIN)]


def code_ratings(given: pd.DataFrame, rubric: Rubric | None, options: ScaleOptions) -> Ratings:
    table = _as_table(given)
    _require_few("criterion", table["criterion"].cat.categories, MAX_CRITERIA)
    keys = table["criterion"].cat.categories.tolist()
    status = as_text(table["status"], lambda text: text.casefold().replace("_", " "))
    by_criterion = {keys[code]: rows for code, rows in split(_codes(table, "criterion")).items()}
    counted = ~np.asarray(status.isin(SET_ASIDE))
    left_out = Counter({cause: int((status == cause).sum()) for cause in SET_ASIDE})
    _require_names(table, counted)
    by_criterion.pop("", None)
    texts = {
        key: sorted(table["value"].iloc[rows[counted[rows]]].unique())
        for key, rows in by_criterion.items()
    }
    _require_criteria(options, list(texts))
    fitted = None if rubric else fitting_rubric(texts)
    rubric = rubric.measured() if rubric else fitted
    questions = {question.key: question for question in rubric.questions} if rubric else {}
    spelled = {column_name(key): key for key in texts}
    if rubric and texts and not questions.keys() & spelled.keys():
        raise UserError(
            f"The rubric “{rubric.name}” asks about {listed(questions)}, but the ratings are of "
            f"{listed(texts)}."
        )

    systems, everything = _judgements(table)
    _require_few("system", systems, MAX_SYSTEMS)
    excluded, ruled = np.asarray(status == "excluded"), np.asarray(status == "adjudicated")
    order = [spelled.get(key, key) for key in questions]
    criteria = []
    for key in order + [key for key in texts if key not in order]:
        question = questions.get(column_name(key))
        rows = by_criterion.get(key, np.zeros(0, int))
        votes = everything[rows[counted[rows]]]
        if (votes.rival >= 0).any():
            scale, labels = _read_sides(table, votes, key, question, options)
        else:
            scale, labels = _read_labels(table, votes.row, key, question, options)
        votes.label[:] = labels
        left_out["blank"] += int((labels == NO_LABEL).sum())
        blank_items = len(
            np.setdiff1d(votes.item[labels == NO_LABEL], votes.item[labels != NO_LABEL])
        )
        votes = votes[labels != NO_LABEL]
        left_out["compared with itself"] += int((votes.system == votes.rival).sum())
        votes = votes[votes.system != votes.rival]
        parts = [~(excluded | ruled)[votes.row], excluded[votes.row], ruled[votes.row]]
        kept = [_without_repeats(table, votes[part]) for part in parts]
        left_out["repeated"] += len(votes) - sum(map(len, kept))
        left_out["excluded"] += len(kept[1])
        if question or len(votes):
            criteria.append(Criterion(key, question, scale, kept[0], kept[1], kept[2], blank_items))
    left_out["blank"] += int(((table["criterion"] == "") & counted).sum())
    if not any(len(criterion.ratings) for criterion in criteria):
        raise UserError("There are no ratings yet.")
    if options.order and not any(
        c.scale.labels == [*map(str.strip, options.order)] for c in criteria
    ):
        raise UserError(f"No criterion takes the order {listed(options.order)}.")
    items, raters = (table[name].cat.categories.tolist() for name in ("item", "rater"))
    return Ratings(table, items, systems, raters, criteria, rubric, bool(fitted), dict(+left_out))


def export_table(ratings: Ratings) -> pd.DataFrame:
    """The table as a ratings file: sorted, with each value in one spelling."""
    table = ratings.table
    values = table["value"].to_numpy(object, copy=True)
    for criterion in ratings.criteria:
        scale = criterion.scale
        if not scale.comparison:
            spelled = scale.labels
            if criterion.question:
                unusual = spellings(criterion.question)
                spelled = [unusual.get(value, str(value)) for value in scale.stored]
            for votes in (criterion.ratings, criterion.excluded, criterion.rulings):
                values[votes.row] = np.array(spelled, object)[votes.label]
    # Beside other columns, an empty one stays, or one of those might be read in its role.
    others = ratings.other_columns
    empty = {name for name in (["simulated"] if others else ROLES) if (table[name] == "").all()}
    columns = [name for name in ROLES if name not in empty] + others
    return table.assign(value=as_text(values))[columns].sort_values(columns, ignore_index=True)


def _codes(table: pd.DataFrame, column: str) -> Array:
    return table[column].cat.codes.to_numpy(np.int64)


def _as_table(given: pd.DataFrame) -> pd.DataFrame:
    if given.empty:
        raise UserError("There are no ratings yet.")
    for name in ("item", "rater", "criterion", "value"):
        if name not in given:
            raise UserError(f"The ratings need the column “{name}”.")
    blank = pd.Categorical.from_codes(np.zeros(len(given), np.int8), pd.Index([""], dtype=object))
    columns = {
        name: as_text(given[name], strip=name not in ("input", "text"))
        for name in given.columns
        if name != "_line"
    }
    table = pd.DataFrame(dict.fromkeys(ROLES, blank) | columns)
    return table.assign(_line=given["_line"].to_numpy()) if "_line" in given else table


def _require_names(table: pd.DataFrame, counted: Array) -> None:
    rated = counted & (table["value"] != "")
    compared = (table["system_a"] != "") | (table["system_b"] != "")
    needed = {"item": rated, "rater": rated, "criterion": rated}
    needed["system"] = rated & ~compared & (table["system"] != "").any()
    needed |= dict.fromkeys(
        ("system_a", "system_b"), rated & table["criterion"].isin(table["criterion"][compared])
    )
    for name, rows in needed.items():
        if (blank := rows & (table[name] == "")).any():
            raise UserError(f"{origin(table, int(blank.argmax()))}: the {name} is blank.")


def _require_few(role: str, names: Collection[str], limit: int) -> None:
    if (count := sum(map(bool, names))) > limit:
        problem = f"There are {count:,} different names of a {role}, and the limit is {limit}."
    elif max(map(len, names)) > MAX_NAME:
        problem = f"The name of a {role} has at most {MAX_NAME:,} characters."
    else:
        return
    raise UserError(
        f"{problem} Is the right column read as the {role}", Cure("options", "columns", role), "?"
    )


def _require_criteria(options: ScaleOptions, keys: list[str]) -> None:
    for name in (*options.levels, *options.orders, *options.lower_is_better):
        if column_name(name) not in map(column_name, keys):
            raise UserError(f"There is no criterion {quoted(name)}. There are: {listed(keys)}.")


def _judgements(table: pd.DataFrame) -> tuple[list[str], Judgements]:
    """The systems' names, and every row with no label yet."""
    compared = (table["system_a"] != "").to_numpy()
    first = np.where(
        compared, table["system_a"], as_text(table["system"], lambda s: s or NO_SYSTEM)
    )
    both = as_text(np.concatenate([first, table["system_b"][compared]]))
    system, rival = both.codes[: len(table)].astype(np.int64), np.full(len(table), -1)
    rival[compared] = both.codes[len(table) :]
    item, rows = _codes(table, "item"), np.arange(len(table))
    unit = group(item, system, rival + 1, _codes(table, "unit"))[0]
    named = (table["shown"] != "").to_numpy() & ~compared
    shown = group(item, _codes(table, "shown"), np.where(named, 0, unit + 1))[0]
    shown[compared] = _codes(table, "unit")[compared]
    return both.categories.tolist(), Judgements(
        item, system, unit, _codes(table, "rater"), np.zeros_like(rows), rival, shown, rows
    )


def _read_labels(
    table: pd.DataFrame, rows: Array, key: str, question: Question | None, options: ScaleOptions
) -> tuple[Scale, Array]:
    column = table["value"].iloc[rows]

    def blame(text: str, *problem: str | Cure) -> UserError:
        return cell_error(table, int(rows[(column == text).argmax()]), *problem)

    used, codes = np.unique(column.cat.codes, return_inverse=True)
    texts = column.cat.categories[used].tolist()
    is_export = bool((table["shown"].iloc[rows[:1]] != "").any())
    scale, places = read_scale(key, texts, question, options, blame, is_export=is_export)
    return scale, np.array([places.get(text, NO_LABEL) for text in texts], int)[codes]


def _read_sides(
    table: pd.DataFrame,
    votes: Judgements,
    key: str,
    question: Question | None,
    options: ScaleOptions,
) -> tuple[Scale, Array]:
    index, first = group(_codes(table, "value")[votes.row], votes.system, votes.rival + 1)
    labels = []
    for row, value, a, b in table.iloc[votes.row[first]][
        ["value", "system_a", "system_b"]
    ].itertuples():
        # A position comes before a name, as systems are often called A and B.
        found = [label for label, words in enumerate(SIDES) if column_name(value) in words]
        found += [label for label, name in ((0, b), (2, a), (NO_LABEL, "")) if value == name]
        if not found:
            raise cell_error(table, row, f"{quoted(value)} is not A, B, tie or a system's name.")
        labels.append(found[0])
    scale = Scale(
        ["lost", "tied", "won"],
        [0.0, 0.5, 1.0],
        "nominal",
        "values",
        higher_is_better=(not question or question.higher_is_better)
        and not is_reversed(key, options),
        comparison=True,
    )
    return scale, np.array(labels, int)[index]


def _without_repeats(table: pd.DataFrame, votes: Judgements) -> Judgements:
    """One row for each rater and unit, sorted."""
    for thing in (np.where(votes.rival < 0, votes.shown, votes.unit), votes.unit):
        index, first = group(thing, votes.rater)
        if (differs := votes.label != votes.label[first][index]).any():
            later = int(differs.argmax())
            rows = int(votes.row[first[index[later]]]), int(votes.row[later])
            one, other = (f"{quoted(table['value'].iloc[r])} ({origin(table, r)})" for r in rows)
            raise UserError(
                f"One rater gave item {quoted(table['item'].iloc[rows[0]])} both {one} and "
                f"{other}. If two things were rated, tell them apart by a system, unit or "
                "rater column."
            )
    return votes[first]
