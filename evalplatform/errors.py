"""The one error that is shown to people as it stands."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class UserError(Exception):
    """Something a person can put right. The message is one line that names the cause."""

    @property
    def on_page(self) -> str:
        """Without the command's options, which a message gives in brackets."""
        return re.sub(r" \(--[^)]*\)", "", str(self))


def validate(model: type[Model], values: Any, where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = [where, ".".join(str(part) for part in first["loc"])]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            problem = f"there is no such option. Choose from: {', '.join(model.model_fields)}."
        raise UserError(f"{', '.join(filter(None, place))}: {problem}") from None


def describe(error: Exception) -> str:
    """One line for a page, whether or not the error was foreseen."""
    if isinstance(error, UserError):
        return str(error)
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
