"""Queueing and doing batches."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from evalplatform.core.errors import UserError, validate
from evalplatform.core.options import OptionGroup
from evalplatform.files.file import File
from evalplatform.models import User
from evalplatform.operations import bulk
from generation import trainings
from generation.engine.workspace import Progress
from generation.jobs import loaded, queues
from generation.jobs.lease import Lease, Outcome
from generation.models import Batch, Checkpoint, Chunk, Input, Job, Output, Queue, Run
from generation.systems import catalog, interface
from generation.systems.interface import System


def visible_batches(user: User) -> QuerySet[Batch]:
    """Give the generated batches and the user's own uploads. An admin sees every upload."""
    batches = Batch.objects.filter(partial=False)
    return batches if user.is_admin else batches.filter(Q(imported=False) | Q(owner=user))


def queue_batch(
    systems: Sequence[str],
    inputs: File,
    *,
    changes: Mapping[str, Mapping[str, Any]] | None = None,
    limit: int | None = None,
    seed: int = 0,
    queue: str = "",
    owner: User | None = None,
    name: str = "",
) -> Batch:
    """Queue the systems as last trained. `changes` holds settings, by system."""
    family, chosen = catalog.find_systems(systems)
    changes = changes or {}
    if unknown := set(changes) - set(systems):
        raise UserError(f"There are settings for {min(unknown)}, which is not in this batch.")
    checkpoints = {}
    for system in chosen:
        found = trainings.latest_checkpoints(system)
        if found is None:
            raise UserError(f"{system.name} is not trained yet. Train it first.")
        resolve_settings(system, found, changes.get(system.name, {}))
        checkpoints[system.name] = found
    rows = family.read_inputs(inputs)[:limit]
    name = name or f"{', '.join(systems)} on {inputs.name}"
    fields = {"family": family.name, "seed": seed, "queue": queue or Queue.ANY, "owner": owner}
    with new_batch(name, **fields) as batch:
        add_inputs(batch, rows)
        with transaction.atomic():
            for system in chosen:
                given = changes.get(system.name, {})
                _queue_run(batch, system, checkpoints[system.name], given, len(rows))
    queues.wake_workers(batch)
    return batch


@contextmanager
def new_batch(name: str, **fields: Any) -> Iterator[Batch]:
    """A batch that appears whole or not at all, with no long transaction to hold raters up."""
    # What a killed process left.
    Batch.objects.filter(partial=True, created__lt=Now() - timedelta(days=1)).delete()
    batch = Batch.objects.create(kind=Job.Kind.BATCH, name=name[:200], partial=True, **fields)
    try:
        yield batch
    except BaseException:
        if not connection.needs_rollback:
            batch.delete()
        raise
    batch.partial = False
    batch.save(update_fields=["partial"])


def add_inputs(batch: Batch, inputs: Iterable[interface.Input]) -> None:
    rows = (
        (batch.pk, at, each.item, each.text, json.dumps(each.references), json.dumps(each.columns))
        for at, each in enumerate(inputs)
    )
    bulk.insert(Input, ["batch_id", "position", "item", "text", "references", "columns"], rows)


def _queue_run(
    batch: Batch,
    system: System,
    checkpoints: list[Checkpoint],
    changes: Mapping[str, Any],
    count: int,
) -> None:
    run = Run.objects.create(
        batch=batch,
        system=system.name,
        recipe_name=trainings.recipe_name(checkpoints),
        changes=dict(changes),
    )
    run.checkpoints.set(checkpoints)
    chunk = Chunk.objects.create(job=batch, run=run, size=count)
    chunk.needs.set(checkpoint.chunk for checkpoint in checkpoints)


def resolve_settings(
    system: System, checkpoints: Sequence[Checkpoint], changes: Mapping[str, Any]
) -> OptionGroup:
    """The defaults, then the recipe, then what was tuned on dev data, then the admin's changes."""
    values: dict[str, Any] = {}
    for checkpoint in reversed(checkpoints):
        values |= checkpoint.training.recipe["settings"].get(system.name, {})
    for checkpoint in checkpoints:
        values |= {k: v for k, v in checkpoint.tuned.items() if k in system.settings.model_fields}
    return validate(system.settings, values | dict(changes), system.name)


def perform(chunk: Chunk, lease: Lease) -> Outcome:
    run = Run.objects.get(chunks=chunk)
    system = catalog.SYSTEMS[run.system]
    checkpoints = list(run.checkpoints.select_related("training", "chunk"))
    settings = resolve_settings(system, checkpoints, run.changes)
    positions = (chunk.start, chunk.start + chunk.size - 1)
    inputs = Input.objects.filter(batch=run.batch_id, position__range=positions)
    missing = list(inputs.exclude(outputs__run=run).only("item", "text"))
    folders = {checkpoint.part: checkpoint.folder for checkpoint in checkpoints}
    trainings.require_folders(folders.values())
    lease.report(Progress(0, system.title))
    model = loaded.load(system, folders, settings)
    wording = catalog.FAMILIES[chunk.job.family].wording
    results = model.generate([wording(input.text) for input in missing], chunk.job.seed)
    made_with = {"settings": settings.model_dump(mode="json"), "precision": model.precision}
    outputs, errors = [], []
    for input, result in zip(missing, results, strict=True):
        if isinstance(result, str):
            errors.append(f"{system.name} failed on item {input.item}: {result}")
        else:
            made = {"texts": result.outputs, "note": result.note, "trace": result.trace}
            outputs.append({"run": run, "input": input, **made, **made_with})
    # Rows are made afresh for each try at the commit, since a try leaves its ids on them.
    return Outcome(
        lambda: Output.objects.bulk_create(Output(**each) for each in outputs),
        "\n".join(errors),
        done=1 - len(errors) / chunk.size,
    )
