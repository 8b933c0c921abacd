"""Reading a batch's inputs from a plain list or a table, for any family."""

from collections.abc import Callable, Iterable, Mapping

from evalplatform.errors import UserError
from evalplatform.files import File
from evalplatform.tables import NoHeaderError, Record, is_workbook, read_records
from generation.systems.interface import Input

MAX_INPUTS = 100_000
MAX_INPUT_LENGTH = 1_000
MAX_ITEM_LENGTH = 200
ALIASES = {"id": "item", "title": "input", "process": "input", "sentence": "input", "text": "input"}


def list_records(file: File, aliases: Mapping[str, str] | None = None) -> Iterable[Record]:
    """A table's rows, or else the file's lines, each with its text under `input`."""
    try:
        return read_records(file, ["input"], {**ALIASES, **(aliases or {})})
    except NoHeaderError:
        if is_workbook(file):
            raise
        return (Record(line, {"input": text}) for line, text in file.lines())


def collect_inputs(
    file: File, records: Iterable[Record], tidy: Callable[[str], str]
) -> list[Input]:
    """One input for each distinct text, with the `reference` of every record that has that text.

    `tidy` gives a text's standard form, or raises ValueError to say what is wrong with it.
    """
    inputs: dict[str, Input] = {}
    items: set[str] = set()
    for line, values in records:
        raw = values["input"]
        if not isinstance(raw, str) or not raw.strip():
            raise file.error(line, "the input is empty or is not text.")
        if len(raw) > MAX_INPUT_LENGTH:
            raise file.error(line, f"an input has at most {MAX_INPUT_LENGTH:,} characters.")
        try:
            text = tidy(raw)
        except ValueError as error:
            raise file.error(line, str(error)) from None
        if text not in inputs:
            given = values.get("item")
            item = str(len(inputs) + 1 if given in (None, "") else given)
            if item in items:
                raise file.error(line, f"the item “{item}” already names another input.")
            if len(item) > MAX_ITEM_LENGTH:
                raise file.error(line, f"an item has at most {MAX_ITEM_LENGTH} characters.")
            if len(inputs) == MAX_INPUTS:
                raise UserError(f"{file.name} has more than {MAX_INPUTS:,} inputs. Split it.")
            items.add(item)
            inputs[text] = Input(item, text, columns=other_columns(values, "reference"))
        if reference := values.get("reference"):
            inputs[text].references.append(reference)
    if not inputs:
        raise UserError(f"{file.name} has no inputs.")
    return list(inputs.values())


def other_columns(values: Mapping[str, object], *known: str) -> dict[str, str]:
    return {
        name: str(value)
        for name, value in values.items()
        if name not in ("item", "input", *known) and isinstance(value, str | int | float)
    }
