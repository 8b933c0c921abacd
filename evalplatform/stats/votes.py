"""Ratings as parallel arrays of whole-number codes, and the estimates made from them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bounds = tuple[float, float]  # the least and the most that a figure can be

ROUNDING = 1e-12  # a smaller difference is floating point's
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. Whatever is undefined is None, and `why` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    why: str | None = None


@dataclass(frozen=True)
class Columns:
    """Arrays of one length, indexed together."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    @classmethod
    def join(cls, *parts: Self) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Votes(Columns):
    item: Array
    system: Array
    unit: Array  # the thing rated: no two items share a code
    rater: Array
    label: Array  # a place on the criterion's scale


def group(*keys: Array) -> tuple[Array, Array]:
    """Group the rows that have equal keys.

    Gives each row's group, numbered in the keys' sorted order, and each group's first row.
    """
    index = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        width = int(key.max(initial=0)) + 1
        if int(index.max(initial=0)) * width > 2**61:  # the combined key would overflow
            index = np.unique(index, return_inverse=True)[1]
        index = index * width + key
    _, first, index = np.unique(index, return_index=True, return_inverse=True)
    return index, first


def rows_by_key(keys: Array) -> dict[int, Array]:
    """List the rows that have each key, in their present order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
