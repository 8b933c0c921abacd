"""Queueing and doing batches. Each system's run is a strand, whose positions are the inputs."""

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
from evalplatform.core.texts import Input
from evalplatform.files.file import File
from evalplatform.models import User
from evalplatform.operations import bulk
from generation.checkpoints import latest_checkpoints, recipe_name, require_folders
from generation.jobs import chunks, devices, loaded, queues
from generation.jobs.halving import Halver, InputFailure
from generation.jobs.kinds import ChunkResult, JobKind, ReportProgress
from generation.models import Batch, BatchInput, Checkpoint, Chunk, Output, Queue, Run, Worker
from generation.systems import catalog
from generation.systems.interface import Result, System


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
    checkpoints_by_system = {}
    for system in chosen:
        checkpoints = latest_checkpoints(system)
        if checkpoints is None:
            raise UserError(f"{system.name} is not trained yet. Train it first.")
        resolve_settings(system, checkpoints, changes.get(system.name, {}))  # to check them
        checkpoints_by_system[system.name] = checkpoints
    rows = family.read_inputs(inputs)[:limit]
    name = name or f"{', '.join(systems)} on {inputs.name}"
    fields = {"family": family.name, "seed": seed, "queue": queue or Queue.ANY, "owner": owner}
    with new_batch(name, **fields) as batch:
        add_inputs(batch, rows)
        with transaction.atomic():
            for system_name, checkpoints in checkpoints_by_system.items():
                own_changes = changes.get(system_name, {})
                _queue_run(batch, system_name, checkpoints, changes=own_changes, size=len(rows))
    queues.wake_workers(batch)
    return batch


@contextmanager
def new_batch(name: str, **fields: Any) -> Iterator[Batch]:
    """Make a batch that appears whole or not at all, with no long transaction to hold raters up."""
    # A process that was killed here has left its batch partial.
    Batch.objects.filter(partial=True, created__lt=Now() - timedelta(days=1)).delete()
    batch = Batch.objects.create(kind=Batch.KIND, name=name[:200], partial=True, **fields)
    try:
        yield batch
    except BaseException:
        if not connection.needs_rollback:
            batch.delete()
        raise
    batch.partial = False
    batch.save(update_fields=["partial"])


def add_inputs(batch: Batch, inputs: Iterable[Input]) -> None:
    columns = ["batch_id", "position", "item", "text", "references", "columns"]
    rows = (
        (
            batch.pk,
            position,
            input.item,
            input.text,
            json.dumps(input.references),
            json.dumps(input.columns),
        )
        for position, input in enumerate(inputs)
    )
    bulk.insert(BatchInput, columns, rows)


def _queue_run(
    batch: Batch,
    system_name: str,
    checkpoints: list[Checkpoint],
    *,
    changes: Mapping[str, Any],
    size: int,
) -> None:
    run = Run.objects.create(
        batch=batch, system=system_name, recipe_name=recipe_name(checkpoints), changes=dict(changes)
    )
    run.checkpoints.set(checkpoints)
    trained_by = [checkpoint.chunk for checkpoint in checkpoints]
    chunks.add_chunk(batch, system_name, size=size, strand=run.pk, needs=trained_by)


def resolve_settings(
    system: System, checkpoints: Sequence[Checkpoint], changes: Mapping[str, Any]
) -> OptionGroup:
    """Take the defaults, then the recipe, then what was tuned on dev data, then the changes."""
    values: dict[str, Any] = {}
    for checkpoint in reversed(checkpoints):
        values |= checkpoint.training.recipe["settings"].get(system.name, {})
    known = system.settings.model_fields
    for checkpoint in checkpoints:
        values |= {name: value for name, value in checkpoint.tuned.items() if name in known}
    return validate(system.settings, values | dict(changes), system.name)


class BatchKind(JobKind):
    """A chunk's subject is the name of its system, and its strand is the id of its run."""

    keeps_model = True
    owner_may_control = False

    def chunk_size(self, chunk: Chunk, worker: Worker) -> int:
        system = catalog.SYSTEMS.get(chunk.subject)
        if system is None:  # the error comes when it is performed, where it can be reported
            return 1
        return system.gpu_chunk_size if worker.queue == Queue.GPU else system.chunk_size

    def describe(self, chunk: Chunk) -> str:
        first, last = chunk.start + 1, chunk.start + chunk.size
        inputs = f"inputs {first} to {last}" if chunk.size > 1 else f"input {first}"
        return f"{chunk.subject} on {inputs}"

    def perform(self, chunk: Chunk, report: ReportProgress) -> ChunkResult:
        run = Run.objects.get(pk=chunk.strand)
        system = catalog.SYSTEMS[run.system]
        checkpoints = list(run.checkpoints.select_related("training", "chunk"))
        settings = resolve_settings(system, checkpoints, run.changes)
        inputs = BatchInput.objects.filter(batch=run.batch_id, position__in=chunk.positions)
        missing = list(inputs.exclude(outputs__run=run).only("item", "text"))
        require_folders(checkpoints)
        report(0, system.title)
        model, precision = _load(system, checkpoints, settings)
        wording = catalog.FAMILIES[chunk.job.family].wording
        results = model.run([wording(input.text) for input in missing], chunk.job.seed)
        succeeded, errors = [], []
        for input, result in zip(missing, results, strict=True):
            if isinstance(result, InputFailure):
                errors.append(f"{system.name} failed on item {input.item}: {result.cause}")
            else:
                succeeded.append((input, result))

        def store() -> None:
            # Rows are made afresh for each try at the commit, since a try leaves its ids on them.
            Output.objects.bulk_create(
                Output(
                    run=run,
                    input=input,
                    texts=result.outputs,
                    note=result.note,
                    trace=result.trace,
                    settings=settings.model_dump(mode="json"),
                    precision=precision,
                )
                for input, result in succeeded
            )

        return ChunkResult(store, errors=errors, done=1 - len(errors) / chunk.size)


def _load(
    system: System, checkpoints: Sequence[Checkpoint], settings: OptionGroup
) -> tuple[Halver[str, Result], str]:
    """Give the system, ready to run, and its precision."""
    folders = {checkpoint.part: checkpoint.folder for checkpoint in checkpoints}

    def load() -> tuple[Halver[str, Result], str]:
        return Halver(system.load(folders, settings)), devices.precision()

    return loaded.keep(system.name, load, made_from=(folders, settings))
