"""Options as they are typed, on the command line and on the page alike."""

from collections.abc import Iterable
from typing import Any


def by_name(texts: Iterable[str]) -> dict[str, str]:
    """Of NAME=VALUE texts. A bare value has the name ""."""
    pairs = (text.split("=", 1) if "=" in text else ("", text) for text in texts)
    return {name.strip(): value.strip() for name, value in pairs}


def split(*texts: str) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


def typed_scales(
    level: Iterable[str], order: Iterable[str], lower_is_better: Iterable[str]
) -> dict[str, Any]:
    levels, orders = by_name(level), by_name(order)
    return {
        "level": levels.pop("", None),
        "levels": levels,
        "order": split(orders.pop("", "")),
        "orders": {name: split(text) for name, text in orders.items()},
        "lower_is_better": split(*lower_is_better),
    }
