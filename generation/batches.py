"""Queueing and doing batches."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from django.db import transaction

from evalplatform.errors import UserError, describe, validate
from evalplatform.files import File
from evalplatform.models import User
from generation import jobs, trainings
from generation.lease import Lease, Outcome
from generation.models import Batch, Checkpoint, Chunk, Input, Job, Output, Run
from generation.systems import catalog, interface
from generation.systems.interface import Generate, Progress, Result, Settings, System

FIRST_CHUNK = 2
logger = logging.getLogger(__name__)


def queue_batch(
    systems: Sequence[str],
    inputs: File,
    *,
    changes: Mapping[str, Mapping[str, Any]] | None = None,
    limit: int | None = None,
    seed: int = 0,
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
    with transaction.atomic():
        batch = Batch.objects.create(
            kind=Job.Kind.BATCH,
            name=(name or f"{', '.join(systems)} on {inputs.name}")[:200],
            family=family.name,
            seed=seed,
            owner=owner,
        )
        add_inputs(batch, rows)
        for system in chosen:
            _queue_run(batch, system, checkpoints[system.name], changes.get(system.name), len(rows))
        jobs.wake_worker()
    return batch


def add_inputs(batch: Batch, inputs: Sequence[interface.Input]) -> list[Input]:
    return Input.objects.bulk_create(
        Input(batch=batch, position=position, **vars(each)) for position, each in enumerate(inputs)
    )


def _queue_run(
    batch: Batch,
    system: System,
    checkpoints: list[Checkpoint],
    changes: Mapping[str, Any] | None,
    count: int,
) -> None:
    run = Run.objects.create(
        batch=batch,
        system=system.name,
        recipe_name=trainings.recipe_name(checkpoints),
        changes=dict(changes or {}),
    )
    run.checkpoints.set(checkpoints)
    # The first chunk is small, so that outputs and an estimate of the time left come early.
    bounds = [0, *range(FIRST_CHUNK, count, system.chunk_size), count]
    chunks = Chunk.objects.bulk_create(
        Chunk(job=batch, run=run, start=start, size=end - start) for start, end in pairwise(bounds)
    )
    Chunk.needs.through.objects.bulk_create(
        Chunk.needs.through(from_chunk_id=chunk.pk, to_chunk_id=checkpoint.chunk_id)
        for checkpoint in checkpoints
        if checkpoint.chunk.state != Chunk.State.DONE
        for chunk in chunks
    )


def resolve_settings(
    system: System, checkpoints: Sequence[Checkpoint], changes: Mapping[str, Any]
) -> Settings:
    """The defaults, then the recipe, then what was tuned on dev data, then the admin's changes."""
    values: dict[str, Any] = {}
    for checkpoint in reversed(checkpoints):
        values |= checkpoint.training.recipe["settings"].get(system.name, {})
    for checkpoint in checkpoints:
        values |= {k: v for k, v in checkpoint.tuned.items() if k in system.settings.model_fields}
    return validate(system.settings, values | dict(changes), system.name)


@lru_cache(maxsize=1)  # a worker takes one run's chunks in a row
def _load(system: str, folders: tuple[tuple[str, Path], ...], settings: str) -> Generate:
    for _, folder in folders:
        if not folder.is_dir():
            raise UserError(f"This worker does not have the checkpoint {folder}.")
    chosen = catalog.SYSTEMS[system]
    return chosen.load(dict(folders), chosen.settings.model_validate_json(settings))


def perform(chunk: Chunk, lease: Lease) -> Outcome:
    from generation.engine.runtime import precision

    run = Run.objects.select_related("batch").get(chunks=chunk)
    system = catalog.SYSTEMS[run.system]
    checkpoints = list(run.checkpoints.select_related("training", "chunk"))
    settings = resolve_settings(system, checkpoints, run.changes)
    lease.report(Progress(0, system.title))
    try:
        folders = tuple((checkpoint.part, checkpoint.folder) for checkpoint in checkpoints)
        generate = _load(system.name, folders, settings.model_dump_json())
    except UserError as error:
        # The rest of the run would fail the same way, each chunk after its own wait.
        rest, cause = run.chunks.filter(state=Chunk.State.WAITING), str(error)
        return Outcome(lambda: rest.update(state=Chunk.State.FAILED, error=cause), cause)
    inputs = run.batch.inputs.filter(
        position__gte=chunk.start, position__lt=chunk.start + chunk.size
    ).exclude(outputs__run=run)
    results, errors = _generate(generate, list(inputs), run.batch.seed)
    outputs = [
        Output(
            run=run,
            input=input,
            texts=result.outputs,
            note=result.note,
            trace=result.trace,
            settings=settings.model_dump(mode="json"),
            precision=precision(),
        )
        for input, result in results
    ]
    causes = " ".join(f"{system.name} failed on item {each}" for each in errors)
    return Outcome(lambda: Output.objects.bulk_create(outputs), causes)


def _generate(
    generate: Generate, inputs: list[Input], seed: int
) -> tuple[list[tuple[Input, Result]], list[str]]:
    """Halve the inputs on a failure, which isolates a bad input and gets round a full GPU."""
    try:
        results = generate([input.text for input in inputs], seed)
        return list(zip(inputs, results, strict=True)), []
    except Exception as error:
        if len(inputs) <= 1:
            logger.exception("Generation failed on item %s", inputs[0].item)
            return [], [f"{inputs[0].item}: {describe(error)}"]
    middle = len(inputs) // 2
    first, second = (_generate(generate, half, seed) for half in (inputs[:middle], inputs[middle:]))
    return first[0] + second[0], first[1] + second[1]
