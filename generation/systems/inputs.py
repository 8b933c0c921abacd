"""Reading a batch's inputs from a plain list or a table, for any family."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from evalplatform.core.errors import UserError, quoted
from evalplatform.core.texts import Input, Text
from evalplatform.files.file import File
from evalplatform.files.notations import parse_json
from evalplatform.files.tables import (
    HEADER_WITHIN,
    NoHeaderError,
    Record,
    column_name,
    is_json,
    is_named_csv,
    read_records,
)

MAX_INPUTS = 100_000
MAX_INPUT_LENGTH = 1_000
MAX_ITEM_LENGTH = 200
MAX_REFERENCES = 1_000
INPUT_NAMES = ("title", "process", "sentence", "text", "inputs", "question", "prompt", "goal")
ALIASES = {"id": "item"} | dict.fromkeys(INPUT_NAMES, "input")
# A separator as tables have it. In prose a space follows, or it stands inside a number.
SEPARATOR = re.compile(r"\t|(?<=\D)[,;|](?=\S)|(?<=\d)[,;|](?=[^\s\d])")


def list_records(file: File, aliases: Mapping[str, str] | None = None) -> Iterable[Record]:
    """A table's rows, or else the file's lines, each with its text under `input`."""
    aliases = {**ALIASES, **(aliases or {})}
    if file.is_zip or is_json(file):
        return read_records(file, ["input"], aliases)
    head = [text for _, text in islice(file.lines(), HEADER_WITHIN)]
    is_table = _looks_like_table(head, {*aliases, *aliases.values()})
    if is_table or is_named_csv(file):
        try:
            return read_records(file, ["input"], aliases)
        except NoHeaderError:
            if is_table:
                raise UserError(
                    f"{file.name} looks like a table, but has no column named “input”. Name one "
                    "so in a header row, or give only the inputs, one a line."
                ) from None
    return (
        Record(line, {"input": _only_cell(text) if is_named_csv(file) else text})
        for line, text in file.written_lines()
        if text.strip()
    )


def _looks_like_table(head: list[str], known: set[str]) -> bool:
    """By a header, or by separators on all of its last lines. A list's commas make neither."""
    for index, text in enumerate(head):
        names = [column_name(cell.strip('" ')) for cell in re.split("[\t,;|]", text)]
        terse = index == 0 and all(name.count("_") < 2 for name in names)
        if known.intersection(names) and (terse or SEPARATOR.search(text)):
            return True
    return len(head) > 1 and all(SEPARATOR.search(_only_cell(text)) for text in head[-5:])


def _only_cell(line: str) -> str:
    """A line of a one-column CSV, without the quotes and empty cells that a spreadsheet adds."""
    cell = line.rstrip(",;")
    text = unquoted(cell.strip())
    return cell if text == cell.strip() else text


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch('"(?! )(?:[^"]|"")*+"', cell) else cell


def collect_inputs(
    file: File, records: Iterable[Record], tidy: Callable[[str], str]
) -> list[Input]:
    """One input for each distinct text, with the `reference` of every record that has that text.

    `tidy` gives the text to store, or raises ValueError to say what is wrong with it.
    """
    inputs: dict[str, Input] = {}
    items: set[str] = set()
    for line, values in records:
        try:
            text = tidy(checked_input(values["input"]))
            if text not in inputs:
                if len(inputs) == MAX_INPUTS:
                    raise file.too_many(MAX_INPUTS, "inputs")
                item = _new_item(values.get("item"), items)
                inputs[text] = Input(item, text, columns=other_columns(values, "reference"))
            if (reference := values.get("reference")) and str(reference).strip():
                add_reference(inputs[text], reference)
        except ValueError as error:
            raise file.error(line, str(error)) from None
    if not inputs:
        raise UserError(f"{file.name} has no inputs.")
    return list(inputs.values())


def _new_item(given: object, items: set[str]) -> str:
    item = ("" if given is None else str(given).strip()) or str(len(items) + 1)
    if item in items:
        raise ValueError(f"the item {quoted(item)} already names another input.")
    if len(item) > MAX_ITEM_LENGTH:
        raise ValueError(f"an item has at most {MAX_ITEM_LENGTH} characters.")
    items.add(item)
    return item


def checked_input(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("the input is empty or is not text.")
    if len(value) > MAX_INPUT_LENGTH:
        raise ValueError(f"an input has at most {MAX_INPUT_LENGTH:,} characters.")
    return value


def add_reference(input: Input, reference: Text) -> None:
    parts = reference if isinstance(reference, list) else [reference]
    if not all(isinstance(part, str) for part in parts):
        raise ValueError("a reference is a text, or a list of steps.")
    if len(input.references) == MAX_REFERENCES:
        raise ValueError(f"an input has at most {MAX_REFERENCES:,} references.")
    input.references.append(reference)


def parse_steps(cell: str) -> Any:
    try:
        return parse_json(cell)
    except ValueError as error:
        raise ValueError(f"in the list of steps, {error}") from None


def other_columns(values: Mapping[str, object], *known: str) -> dict[str, str]:
    return {
        name: str(value).strip()
        for name, value in values.items()
        if name not in ("item", "input", *known) and isinstance(value, str | int | float)
    }
