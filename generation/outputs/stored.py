"""Stored outputs: importing them, exporting them, and setting batches side by side."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from evalplatform.core.errors import UserError
from evalplatform.core.texts import Input, SystemOutput
from evalplatform.models import User
from evalplatform.operations import bulk
from generation import batches
from generation.jobs.status import with_status
from generation.models import Batch, Output, Run
from generation.models import Input as StoredInput
from generation.outputs.reading import Outputs
from generation.systems import catalog

CONTENT_TYPE = "application/jsonl; charset=utf-8"
EXPORT_INPUTS = 100  # read at a time


def store_outputs(outputs: Outputs, name: str, owner: User | None) -> Batch:
    """Call it outside a transaction, so that a large file holds no rater up."""
    with batches.new_batch(name, family=outputs.family, owner=owner, imported=True) as batch:
        batches.add_inputs(batch, outputs.inputs.values())
        inputs = dict(batch.inputs.values_list("item", "pk"))
        runs = {
            system: Run.objects.create(batch=batch, system=system, recipe_name=recipe).pk
            for system, recipe in outputs.recipes.items()
        }
        columns = ["run_id", "input_id", "texts", "precision", "note", "trace", "settings"]
        rows = (
            (
                runs[each.system],
                inputs[each.item],
                json.dumps(each.outputs),
                outputs.precisions.get((each.item, each.system), ""),
                "",
                "{}",
                "{}",
            )
            for each in outputs.system_outputs
        )
        bulk.insert(Output, columns, rows)
    return batch


def _in_order(batch: Batch) -> Iterator[Output]:
    """A few at a time, so that neither we nor the database sort or hold them all."""
    outputs = Output.objects.filter(input__batch=batch).select_related("run", "input")
    for start in range(0, batch.inputs.count(), EXPORT_INPUTS):
        some = outputs.filter(input__position__range=(start, start + EXPORT_INPUTS - 1))
        yield from some.order_by("input__position", "run")


def export_lines(batch: Batch, system: str = "") -> Iterator[str]:
    """The batch as an outputs file. `system` renames its system."""
    for output in _in_order(batch):
        once = {
            "references": output.input.references,
            "recipe": output.run.recipe_name,
            "settings": output.settings,
            "precision": output.precision,
            "seed": None if batch.imported else batch.seed,
            "note": output.note,
            "trace": output.trace,
        }
        # A list with nothing in it is an empty output, which counts.
        for text in output.texts or [""]:
            record = {
                "item": output.input.item,
                "input": output.input.text,
                "system": system or output.run.system,
                "output": text,
            }
            record |= {k: v for k, v in (output.input.columns | once).items() if k not in record}
            yield json.dumps(record, ensure_ascii=False) + "\n"
            once = {}


def require_ended(chosen: Sequence[Batch]) -> None:
    if not chosen:
        raise UserError("Choose at least one batch.")
    for batch, status in with_status(chosen):
        if status.active:
            raise UserError(f"“{batch}” is still running. Wait for it, or cancel the rest of it.")


def _matching_texts(batch: Batch, earlier: set[str]) -> Iterator[tuple[StoredInput, str]]:
    """Give each input with the text by which it is matched with those of earlier batches.

    That is its own, unless an earlier batch has only what the model was prompted with.
    """
    rows = list(batch.inputs.all())
    only_earlier = set() if batch.imported else earlier - {row.text for row in rows}
    wording = catalog.FAMILIES[batch.family].wording
    for row in rows:
        is_reworded = only_earlier and row.text not in earlier and wording(row.text) in only_earlier
        yield row, wording(row.text) if is_reworded else row.text


def gather(chosen: Sequence[Batch]) -> Outputs:
    """The batches' outputs, with inputs matched by their text and systems given distinct names."""
    outputs, inputs = Outputs(), {}
    matched: dict[tuple[str, int | str], Input] = {}
    for batch in sorted(chosen, key=lambda batch: batch.pk):
        seen: Counter[str] = Counter()
        for row, text in _matching_texts(batch, {text for text, _ in matched}):
            seen[text] += 1
            key = (text, seen[text] if text else row.item)
            if key not in matched:
                item = f"{row.item} (batch {batch.pk})" if row.item in outputs.inputs else row.item
                matched[key] = outputs.inputs[item] = Input(item, row.text, [], row.columns)
            input = inputs[row.pk] = matched[key]
            input.references.extend(each for each in row.references if each not in input.references)
    runs = Run.objects.filter(batch__in=chosen).prefetch_related("checkpoints").in_bulk()
    rows = list(Output.objects.filter(run__in=runs).order_by("input_id", "run_id"))
    # Runs of one name are one system only if they were made alike, and share no input.
    uses = Counter((runs[row.run_id].system, inputs[row.input_id].item) for row in rows)
    unclear = {system for (system, _), count in uses.items() if count > 1}
    makes: dict[str, object] = {}
    for run in runs.values():
        make = (run.recipe_name, run.changes, list(run.checkpoints.all()))
        if makes.setdefault(run.system, make) != make:
            unclear.add(run.system)
    names = {
        pk: f"{run.system} (batch {run.batch_id})" if run.system in unclear else run.system
        for pk, run in runs.items()
    }
    outputs.recipes = {names[pk]: run.recipe_name for pk, run in runs.items()}
    for made in rows:
        input = inputs[made.input_id]
        outputs.system_outputs.append(
            SystemOutput(
                input.item, names[made.run_id], input.text, made.texts, input.references, made.trace
            )
        )
    return outputs
