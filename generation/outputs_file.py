"""Reading outputs files. Free of Django."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evalplatform.errors import UserError
from evalplatform.files import File
from evalplatform.tables import read_records
from generation.metrics.measures import Sample, Text
from generation.systems.inputs import MAX_ITEM_LENGTH, other_columns
from generation.systems.interface import Input

MAX_TEXT_LENGTH = 100_000
ALIASES = {"id": "item", "model": "system", "source": "input", "prediction": "output"}
PROVENANCE = ("recipe", "precision", "seed", "note")


@dataclass
class Outputs:
    """Several systems' outputs for a set of inputs."""

    inputs: dict[str, Input] = field(default_factory=dict)  # by item
    samples: list[Sample] = field(default_factory=list)
    recipes: dict[str, str] = field(default_factory=dict)  # by system; "" if unknown

    @property
    def family(self) -> str:
        cloze = all("[BLANK]" in input.text for input in self.inputs.values())
        return "preconditions" if cloze else "subevents"


def read_outputs(files: Sequence[File]) -> Outputs:
    outputs = Outputs()
    samples: dict[tuple[str, str], tuple[Sample, int]] = {}
    items: dict[str, str] = {}  # for files without an item column
    for number, file in enumerate(files):
        for line, values in read_records(file, ["input", "system", "output"], ALIASES):
            try:
                text, system = _text(values["input"], "input"), _name(values["system"], "system")
                output = _output(values["output"])
                references = [_output(each) for each in _references(values)]
                item = _name(values.get("item", items.get(text, len(items) + 1)), "item")
            except ValueError as error:
                raise file.error(line, str(error)) from None
            items.setdefault(text, item)
            columns = other_columns(values, "system", "output", "reference", *PROVENANCE)
            input = outputs.inputs.setdefault(item, Input(item, text, [], columns))
            if text and text.split() != input.text.split():
                raise file.error(
                    line, f"item “{item}” had another input before: “{input.text[:60]}”."
                )
            # A column that differs between an item's rows describes outputs, not the input.
            for name in [
                name for name, value in input.columns.items() if columns.get(name) != value
            ]:
                del input.columns[name]
            input.references.extend(each for each in references if each not in input.references)
            trace = values["trace"] if isinstance(values.get("trace"), dict) else {}
            new = Sample(item, system, input.text, [], input.references, trace)
            sample, source = samples.setdefault((item, system), (new, number))
            if source != number:
                raise file.error(
                    line, f"“{system}” has an output for item “{item}” in {files[source].name} too."
                )
            if output:
                sample.outputs.append(output)
            outputs.recipes.setdefault(system, str(values.get("recipe") or "")[:200])
    if not samples:
        raise UserError(f"There are no outputs in {', '.join(file.name for file in files)}.")
    outputs.samples = [sample for sample, _ in samples.values()]
    return outputs


def _references(values: dict[str, Any]) -> list[Any]:
    several = values.get("references")
    given = several if isinstance(several, list) else [several, values.get("reference")]
    return [each for each in given if each]


def _text(value: Any, column: str) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"the {column} should be a text.")
    text = "" if value is None else str(value).strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the {column} is longer than {MAX_TEXT_LENGTH:,} characters.")
    if "\0" in text or any("\ud800" <= character <= "\udfff" for character in set(text)):
        raise ValueError(f"the {column} holds a character that is not text.")
    return text


def _name(value: Any, column: str) -> str:
    name = _text(value, column)
    if not 0 < len(name) <= MAX_ITEM_LENGTH:
        raise ValueError(f"the {column} needs 1 to {MAX_ITEM_LENGTH} characters.")
    return name


def _output(value: Any) -> Text:
    # A table's cell can hold a list of steps only as JSON.
    if isinstance(value, str) and value.startswith('["') and value.endswith('"]'):
        try:
            value = json.loads(value)
        except ValueError:
            raise ValueError(
                "the output looks like a list of steps, but is not valid JSON."
            ) from None
    if isinstance(value, list):
        return [step for each in value if (step := _text(each, "step"))]
    return _text(value, "output")
