"""Reading outputs files. Free of Django."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from evalplatform.core.cloze import has_blank, is_dip_sentence
from evalplatform.core.errors import UserError, listed, quoted
from evalplatform.core.limits import MAX_SYSTEMS
from evalplatform.core.texts import Input, SystemOutput, Text, is_blank
from evalplatform.files.file import File
from generation.outputs.layouts import Reading, rows
from generation.systems.dip.markup import tokenize
from generation.systems.inputs import MAX_ITEM_LENGTH, add_reference, other_columns

MAX_TEXT_LENGTH = 100_000
MAX_PRECISION_LENGTH = 20
PROVENANCE = ("recipe", "precision", "seed", "note", "settings", "trace")
INDENTED_WORD = re.compile(r"(?m)^[ \t]++\S+")


@dataclass
class Outputs:
    """Several systems' outputs for a set of inputs. A missing output has no entry."""

    inputs: dict[str, Input] = field(default_factory=dict)  # by item
    system_outputs: list[SystemOutput] = field(default_factory=list)
    recipes: dict[str, str] = field(default_factory=dict)  # by system; "" if unknown
    notes: list[str] = field(default_factory=list, compare=False)  # on how its files were read
    precisions: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and system

    @property
    def family(self) -> str:
        """Whose metrics suit them. A prompt that only speaks of a blank is not one of DiP's."""
        texts = [input.text for input in self.inputs.values()]
        has_blanks = all(map(has_blank, texts))
        has_events = all(map(is_dip_sentence, texts))
        is_ranked = any(len(system_output.outputs) > 1 for system_output in self.system_outputs)
        return "preconditions" if has_blanks and (has_events or is_ranked) else "subevents"

    @property
    def are_dip_clauses(self) -> bool:
        """Whether they are DiP's marked clauses, which make sense only in their sentences."""
        texts = (text for system_output in self.system_outputs for text in system_output.outputs)
        has_sentences = all(is_dip_sentence(input.text) for input in self.inputs.values())
        return has_sentences and any("<pre>" in text for text in texts)

    @property
    def remarks(self) -> list[str]:
        """What a person should know about how these were read."""
        remarks = [*self.notes]
        if not any(input.text for input in self.inputs.values()):
            remarks.append(
                "There are no inputs, so raters will see the outputs alone. To show inputs, add an "
                "input column, or beside text files a file named inputs.txt."
            )
        if empty := Counter(
            system_output.system for system_output in self.system_outputs if system_output.is_empty
        ):
            counts = listed([f"{count:,} of {system}" for system, count in empty.items()])
            remarks.append(
                f"Some outputs are empty, and will be rated as such: {counts}. If a system was "
                "never run on an input, give a row for each output and leave that row out."
            )
        if others := sorted({name for input in self.inputs.values() for name in input.columns}):
            remarks.append(
                f"Not rated, but kept with the inputs and exported with the ratings: "
                f"{', '.join(others)}. Remove from the file any column that is private."
            )
        return remarks

    def only(self, items: Iterable[str]) -> "Outputs":
        items = set(items)
        inputs = {item: input for item, input in self.inputs.items() if item in items}
        system_outputs = [each for each in self.system_outputs if each.item in items]
        return Outputs(inputs, system_outputs, self.recipes, precisions=self.precisions)


def read_outputs(files: Sequence[File], reading: Reading | None = None) -> Outputs:
    outputs = Outputs(notes=[note for file in files for note in file.notes])
    system_outputs: dict[tuple[str, str], tuple[SystemOutput, str]] = {}
    items: dict[str, str] = {}  # for files without an item column
    systems: dict[str, str] = {}  # the first spelling of each
    for place, source, values in rows(files, reading or Reading(), outputs.notes):
        try:
            input = _add_input(outputs, values, items)
            spelling, output = _name(values["system"], "system"), _output(values["output"])
            system = systems.setdefault(normalize("NFKC", spelling).casefold(), spelling)
            if len(systems) > MAX_SYSTEMS:
                raise ValueError(f"this is one system more than the limit of {MAX_SYSTEMS}.")
            source += f", as “{spelling}”" * (spelling != system)
            outputs.recipes.setdefault(system, _text(values.get("recipe"), "recipe").strip()[:200])
            if values["output"] is None:
                continue
            trace = values["trace"] if isinstance(values.get("trace"), dict) else {}
            new = SystemOutput(input.item, system, input.text, [], input.references, trace)
            system_output, first = system_outputs.setdefault((input.item, system), (new, source))
            if first != source:
                raise ValueError(
                    f"“{system}” has an output for item “{input.item}” in {first} too."
                )
        except ValueError as error:
            raise UserError(f"{place}: {error}") from None
        system_output.outputs.append(output)
        precision = values.get("precision")
        if isinstance(precision, str) and 0 < len(precision) <= MAX_PRECISION_LENGTH:
            outputs.precisions.setdefault((input.item, system), precision)
    if all(system_output.is_empty for system_output, _ in system_outputs.values()):
        raise UserError(f"There are no outputs in {', '.join(file.name for file in files)}.")
    outputs.system_outputs = [system_output for system_output, _ in system_outputs.values()]
    return outputs


def _add_input(outputs: Outputs, values: dict[str, Any], items: dict[str, str]) -> Input:
    text = _text(values["input"], "input")
    item = _name(values.get("item", items.get(text, len(items) + 1)), "item")
    items.setdefault(text, item)
    columns = other_columns(values, "system", "output", "references", *PROVENANCE)
    input = outputs.inputs.get(item)
    if input is None:
        input = outputs.inputs[item] = Input(item, text, [], columns)
    elif text.strip() and not _is_same_input(text, input.text):
        raise ValueError(f"item “{item}” had another input before: {quoted(input.text)}.")
    # A column that differs between an item's rows describes outputs, not the input.
    for name in [name for name, value in input.columns.items() if columns.get(name) != value]:
        del input.columns[name]
    given = values.get("references")
    for reference in map(_output, filter(None, given if isinstance(given, list) else [given])):
        if not is_blank(reference) and reference not in input.references:
            add_reference(input, reference)
    return input


def _is_same_input(text: str, other: str) -> bool:
    """Tell whether two rows of one item agree. Files differ in stray spaces, but not in indents."""
    if text == other:
        return True
    if is_dip_sentence(text):  # one file may have it as typed, and another tokenised
        return tokenize(text) == tokenize(other)
    has_same_indents = INDENTED_WORD.findall(text) == INDENTED_WORD.findall(other)
    return text.split() == other.split() and has_same_indents


def _text(value: Any, column: str) -> str:
    if isinstance(value, (dict, list)):
        raise ValueError(f"the {column} should be a text.")
    text = "" if value is None else str(value)
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the {column} is longer than {MAX_TEXT_LENGTH:,} characters.")
    return text


def _name(value: Any, column: str) -> str:
    name = _text(value, column).strip()
    if not name:
        raise ValueError(f"the {column} is empty.")
    if len(name) > MAX_ITEM_LENGTH:
        raise ValueError(f"the {column} is longer than {MAX_ITEM_LENGTH} characters.")
    return name


def _output(value: Any) -> Text:
    if not isinstance(value, list):
        return _text(value, "output")
    texts = (each if isinstance(each, str) else _text(each, "step") for each in value)
    steps = [step for text in texts if (step := text.strip())]
    if sum(map(len, steps)) > MAX_TEXT_LENGTH:
        raise ValueError(f"the output is longer than {MAX_TEXT_LENGTH:,} characters.")
    return steps
