"""Queueing and doing trainings, and finding what was last trained."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evalplatform.core.errors import UserError, validate
from evalplatform.files.file import File
from evalplatform.models import User
from generation.engine.workspace import Progress, Workspace
from generation.jobs import chunks, devices, queues
from generation.jobs.lease import Lease, Outcome, Unable
from generation.models import Checkpoint, Chunk, DataFile, Job, Queue, Training, Worker
from generation.systems import catalog
from generation.systems.interface import Corpus, Family, System


def default_queue(own_worker: Worker | None = None) -> str:
    """Choose the GPU workers for a training if there is one, and otherwise any worker.

    `own_worker` is that of a command, which will work on the training too.
    """
    has_own_gpu = own_worker is not None and own_worker.queue == Queue.GPU
    return Queue.GPU if has_own_gpu or queues.has_gpu() else Queue.ANY


def default_recipe(family: Family, queue: str) -> str:
    return catalog.default_recipe(family, gpu=queue == Queue.GPU)


def queue_training(
    systems: Sequence[str],
    corpus: Corpus,
    recipe: File,
    *,
    changes: Mapping[str, Mapping[str, Any]] | None = None,
    only_parts: Sequence[str] = (),
    seed: int = 0,
    queue: str = "",
    owner: User | None = None,
    name: str = "",
) -> Training:
    """Check the recipe and every row of the data, then queue one chunk for each part."""
    family, chosen = catalog.find_systems(systems)
    parts = {part.name: part for system in chosen for part in system.parts}
    if not parts:
        raise UserError(f"{' and '.join(systems)} needs no training.")
    if unknown := set(only_parts).union(changes or {}) - set(parts):
        raise UserError(f"There is no part “{min(unknown)}” here. Choose from {', '.join(parts)}.")
    parts = {key: part for key, part in parts.items() if key in (only_parts or parts)}
    plan = catalog.read_recipe(recipe, changes)
    for part in parts.values():
        if part.name not in plan.parts:
            raise UserError(f"The recipe {recipe.name} has no [parts.{part.name}].")
        part.check(corpus, validate(part.options, plan.parts[part.name], part.name))
    files = [
        DataFile(
            name=file.name,
            is_dev=is_dev,
            data=file.data,
            sha256=hashlib.sha256(file.content).hexdigest(),
        )
        for is_dev, group in ((False, corpus.train), (True, corpus.dev))
        for file in group
    ]
    # So that a changed recipe never passes for the original.
    recipe_name = recipe.name[:180] + (", changed" if changes or corpus.limit else "")
    with transaction.atomic():
        training = Training.objects.create(
            kind=Job.Kind.TRAINING,
            name=name or f"Training {', '.join(only_parts or systems)}",
            family=family.name,
            seed=seed,
            queue=queue or default_queue(),
            owner=owner,
            recipe_name=recipe_name,
            recipe=plan.model_dump(mode="json"),
            limit=corpus.limit,
        )
        for file in files:
            file.training = training
            file.save()
        previous: list[Chunk] = []
        for part_name in parts:
            chunk = Chunk.objects.create(job=training)
            chunk.needs.set(previous)
            Checkpoint.objects.create(training=training, chunk=chunk, part=part_name)
            previous = [chunk]
        queues.wake_workers(training)
    return training


def _usable() -> QuerySet[Checkpoint]:
    """Of trainings that have finished or still may."""
    usable = Checkpoint.objects.exclude(training__chunks__state__in=chunks.STOPPED)
    return usable.select_related("training", "chunk")


def latest_checkpoint(part: str) -> Checkpoint | None:
    return _usable().filter(part=part).last()


def latest_checkpoints(system: System) -> list[Checkpoint] | None:
    """One for each part, or None if the system is not trained."""
    found = [latest_checkpoint(part.name) for part in system.parts]
    return [checkpoint for checkpoint in found if checkpoint] if all(found) else None


def recipe_name(checkpoints: Sequence[Checkpoint]) -> str:
    return " + ".join(dict.fromkeys(each.training.recipe_name for each in checkpoints))


def require_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        if not folder.is_dir():
            raise Unable(
                f"The checkpoint {folder} is missing. Set EVALPLATFORM_CHECKPOINTS to the folder "
                "that the workers share, or train the system again."
            )


def perform(chunk: Chunk, lease: Lease) -> Outcome:
    checkpoint = chunk.checkpoint
    training, part = checkpoint.training, catalog.PARTS[checkpoint.part]
    files = list(training.files.all())
    corpus = Corpus(
        [stored.file for stored in files if not stored.is_dev],
        [stored.file for stored in files if stored.is_dev],
        training.limit,
    )
    options = validate(part.options, training.recipe["parts"][part.name], part.name)
    # Parts that this training leaves alone come from the trainings before it.
    finished = _usable().filter(chunk__state=Chunk.State.DONE, pk__lt=checkpoint.pk)
    earlier = {each.part: each.folder for each in finished}
    require_folders(each.folder for each in finished if each.training == training)
    folder = checkpoint.folder
    shutil.rmtree(folder, ignore_errors=True)  # attempts repeat after a restore
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise Unable(f"Cannot make the checkpoint {folder}: {error.strerror}.") from None
    scratch = _take_over_scratch(folder)

    def report(progress: Progress) -> None:
        lease.report(progress._replace(stage=f"{part.title}: {progress.stage}"))

    report(Progress(0, "getting the model"))
    workspace = Workspace(folder, scratch, earlier, training.recipe, training.seed, report)
    try:
        trained = part.train(corpus, options, workspace)
    except Exception as error:
        if not devices.out_of_memory(error):
            raise
        # Not retried with a smaller batch, since that would be another recipe.
        size = getattr(options, "batch_size", 1)
        change = f"{part.name}.batch_size={size // 2}" if size > 1 else "a smaller model"
        raise UserError(
            f"Training {part.name} ran out of memory. Queue it again with {change}."
        ) from None
    record = {
        "part": part.name,
        "recipe": training.recipe_name,
        "options": options.model_dump(mode="json"),
        "seed": training.seed,
        "limit": training.limit,
        "data": [{"name": file.name, "sha256": file.sha256, "dev": file.is_dev} for file in files],
        "figures": trained.figures,
        "tuned": trained.tuned,
    }
    (folder / "record.json").write_text(json.dumps(record, indent=2))

    def tidy() -> None:
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other, ignore_errors=True)

    def store() -> None:
        checkpoint.figures, checkpoint.tuned = trained.figures, trained.tuned
        checkpoint.save()
        transaction.on_commit(tidy, robust=True)
        for job in Job.objects.filter(chunks__needs=chunk).distinct():
            queues.wake_workers(job)

    return Outcome(store)


def _take_over_scratch(folder: Path) -> Path:
    """A copy of the last attempt's, to resume from. That worker may yet wake, and write on."""
    scratch = folder.with_name("scratch") / folder.name
    older = max((int(path.name) for path in scratch.parent.glob("[0-9]*")), default=None)
    if older is not None and not scratch.exists():
        copy = scratch.with_name(f"copying-{uuid.uuid4().hex}")
        shutil.copytree(scratch.with_name(str(older)), copy).rename(scratch)
    scratch.mkdir(parents=True, exist_ok=True)
    return scratch
