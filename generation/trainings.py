"""Queueing and doing trainings, and finding what was last trained."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evalplatform.errors import UserError, validate
from evalplatform.files import File
from evalplatform.models import User
from generation import jobs
from generation.lease import Lease, Outcome
from generation.models import Checkpoint, Chunk, DataFile, Job, Training
from generation.systems import catalog
from generation.systems.interface import Corpus, Progress, System, Workspace


def queue_training(
    systems: Sequence[str],
    corpus: Corpus,
    recipe: File,
    *,
    changes: Mapping[str, Mapping[str, Any]] | None = None,
    only_parts: Sequence[str] = (),
    seed: int = 0,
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
            name=file.name[:255],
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
        jobs.wake_worker()
    return training


def _usable() -> QuerySet[Checkpoint]:
    """Of trainings that have finished or still may."""
    usable = Checkpoint.objects.exclude(training__chunks__state__in=jobs.STOPPED)
    return usable.select_related("training", "chunk")


def latest_checkpoint(part: str) -> Checkpoint | None:
    return _usable().filter(part=part).last()


def latest_checkpoints(system: System) -> list[Checkpoint] | None:
    """One for each part, or None if the system is not trained."""
    found = [latest_checkpoint(part.name) for part in system.parts]
    return [checkpoint for checkpoint in found if checkpoint] if all(found) else None


def recipe_name(checkpoints: Sequence[Checkpoint]) -> str:
    return " + ".join(dict.fromkeys(each.training.recipe_name for each in checkpoints))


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
    folder, scratch = checkpoint.folder, checkpoint.folder.with_name("scratch")
    folder.mkdir(parents=True)
    scratch.mkdir(exist_ok=True)

    def report(progress: Progress) -> None:
        lease.report(progress._replace(stage=f"{part.title}: {progress.stage}"))

    report(Progress(0, "getting the model"))
    workspace = Workspace(folder, scratch, earlier, training.recipe, training.seed, report)
    trained = part.train(corpus, options, workspace)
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
        transaction.on_commit(tidy)

    return Outcome(store)
