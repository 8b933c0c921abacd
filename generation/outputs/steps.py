"""Lists of steps, written as JSON in a table's cells or a text file's lines."""

import re
from collections.abc import Sequence
from typing import Any

from evalplatform.core.errors import UserError
from generation.systems.inputs import parse_steps

LIST_OF_STEPS = re.compile(r'\[".*"\]', re.DOTALL)


def parse_step_lists(cells: list[str], *, source: str, lines: Sequence[int]) -> list[Any]:
    """Read each cell that is a JSON list of texts as steps. Among those, [] has no steps."""
    list_rows = [row for row, cell in enumerate(cells) if LIST_OF_STEPS.fullmatch(cell.strip())]
    if not list_rows:
        return cells
    values: list[Any] = [[] if cell == "[]" else cell for cell in cells]
    are_mostly_lists = 2 * len(list_rows) > sum(1 for cell in cells if cell)
    for row in list_rows:
        try:
            values[row] = parse_steps(cells[row])
        except ValueError as error:
            if are_mostly_lists:  # among texts it is one too, such as the code ["a"] + ["b"]
                raise UserError(f"{source}, line {lines[row]}: {error}") from None
    return values
