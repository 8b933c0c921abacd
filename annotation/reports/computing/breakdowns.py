"""Groups of inputs, by output length and by the columns that came with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from annotation.ratings.cells import number
from annotation.ratings.coding import Ratings
from annotation.reports.report import Record
from evalplatform.stats.pairs import Contest
from evalplatform.stats.votes import Array, group

MAX_GROUPS = 12


@dataclass(frozen=True)
class Grouping:
    names: list[str]
    of_item: Array  # -1 for an input in no group


def groupings(ratings: Ratings) -> dict[str, Grouping]:
    found = dict(_lengths(ratings))
    item = ratings.codes("item")
    first = group(item)[1]
    for name in ratings.other_columns:
        codes, texts = ratings.codes(name), ratings.table[name].cat.categories.tolist()
        if (codes != codes[first][item]).any():
            continue
        filled = np.array([text != "" for text in texts])[codes[first]].sum()
        if 2 * filled < len(first):
            continue
        numbers, kinds = np.array([number(text) for text in texts], float), len(set(texts) - {""})
        if np.isfinite(numbers).sum() == kinds:
            if not _is_running(numbers[codes[first]]):
                found[name] = _by_number(numbers[codes[first]], MAX_GROUPS)
        elif len(texts) <= MAX_GROUPS and 2 * kinds <= filled:
            found[name] = Grouping([text or "(blank)" for text in texts], codes[first])
    return {name: grouping for name, grouping in found.items() if len(grouping.names) > 1}


def break_down(contests: Sequence[Contest], grouping: Grouping) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = {name: [] for name in grouping.names}
    for contest in contests:
        cell = (grouping.of_item[contest.meetings.items] + 1) * 3 + contest.meetings.outcomes
        counts = np.bincount(cell, minlength=3 * len(records) + 3).reshape(-1, 3)[1:]
        for found, row in zip(records.values(), counts.tolist(), strict=True):
            if any(row):
                found.append(Record(contest.pair.a, contest.pair.b, *row))
    return records


def _lengths(ratings: Ratings) -> list[tuple[str, Grouping]]:
    """An input's length is the mean over its outputs, so that every pair has the same groups."""
    table, item, system = ratings.table, ratings.codes("item"), ratings.codes("system")
    units = group(item, system, ratings.codes("unit"), ratings.codes("text"))[1]

    def by_item(rows: Array, lengths: Array) -> Grouping:
        means = pd.Series(lengths).groupby(item[rows]).mean().reindex(range(len(ratings.items)))
        return _by_number(means.round(1).to_numpy(), 3)

    if any(c.question and c.question.target == "step" for c in ratings.criteria):
        steps = units[(table["unit"] != "").to_numpy()[units]]
        output, first = group(item[steps], system[steps])
        return [("output length in steps", by_item(steps[first], np.bincount(output)))]
    texts = table["text"].cat.categories.str.replace(r"</?(pre|event)>", " ", regex=True)
    words = np.array([len(text.split()) for text in texts])[ratings.codes("text")[units]]
    return [("output length in words", by_item(units[words > 0], words[words > 0]))]


def _is_running(values: Array) -> bool:
    """Whole numbers that never repeat and leave few gaps, as those of rows do."""
    known = values[np.isfinite(values)]
    once = len(np.unique(known)) == len(known)
    return bool(once and (known % 1 == 0).all() and np.ptp(known) < 2 * len(known))


def _by_number(values: Array, most: int) -> Grouping:
    """A group for each value, or, for more than `most` values, thirds."""
    known = np.isfinite(values)
    tops = np.unique(values[known])
    if len(tops) > most:
        tops = np.unique(np.quantile(values[known], [1 / 3, 2 / 3, 1], method="lower"))
    of_item = np.where(known, np.searchsorted(tops, values), -1)
    lows = [values[of_item == index].min() for index in range(len(tops))]
    names = [
        f"{top:.12g}" if low == top else f"{low:.12g} to {top:.12g}"
        for low, top in zip(lows, tops, strict=True)
    ]
    return Grouping(names, of_item)
