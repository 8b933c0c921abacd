"""The one error that is shown to people as it stands."""

import re
from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evalplatform.core.limits import check_value

Model = TypeVar("Model", bound=BaseModel)


class UserError(Exception):
    """Something a person can put right. The message is one line that names the cause."""

    def __str__(self) -> str:
        # It may quote a file, which must not break the line or send codes to a terminal.
        return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]+", " ", super().__str__())

    @property
    def on_page(self) -> str:
        """Without the command's options, which a message gives in brackets."""
        return re.sub(r" \(--[^)]*\)", "", str(self))


def validate(model: type[Model], values: Any, where: str) -> Model:
    try:
        check_value(values)
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = [where, ".".join(str(part) for part in first["loc"])]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            problem = f"there is no such option. Choose from: {', '.join(model.model_fields)}."
        raise UserError(f"{', '.join(filter(None, place))}: {problem}") from None
    except ValueError as error:
        raise UserError(f"{where}: {error}") from None


def quoted(text: str) -> str:
    """A person's text, short enough for a message."""
    line = " ".join(text.split())
    return f"“{line[:60]}…”" if len(line) > 60 else f"“{line}”"


def listed(names: Collection[str], most: int = 12) -> str:
    shown = ", ".join(" ".join(name.split())[:60] for name in list(names)[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def describe(error: Exception) -> str:
    """One line for a page, whether or not the error was foreseen."""
    if isinstance(error, UserError):
        return str(error)
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
