"""The file in a checkpoint that says what kind of part it holds."""

import json
from pathlib import Path
from typing import Any

from evalplatform.core.errors import UserError

NAME = "part.json"


def describe(folder: Path, **facts: Any) -> None:
    """Written last, so only a part whose training ended has it."""
    (folder / NAME).write_text(json.dumps(facts, indent=1))


def description(folder: Path, part: str) -> dict[str, Any]:
    if not (folder / NAME).is_file():
        raise UserError(f"The {part} in {folder} is not trained. Train it first.")
    return dict(json.loads((folder / NAME).read_text()))


def lasting_name(model: str) -> str:
    """A frozen model is named, not copied, so a folder's name must hold from anywhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model
