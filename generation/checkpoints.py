"""What was last trained, and the folders that hold it."""

import shutil
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from django.db.models import QuerySet

from generation.jobs import chunks
from generation.jobs.kinds import WorkerUnable
from generation.models import Checkpoint
from generation.systems.interface import System


def usable_checkpoints() -> QuerySet[Checkpoint]:
    """Give the checkpoints of trainings that have finished or still may."""
    usable = Checkpoint.objects.exclude(training__chunks__state__in=chunks.STOPPED)
    return usable.select_related("training", "chunk")


def latest_checkpoint(part: str) -> Checkpoint | None:
    return usable_checkpoints().filter(part=part).last()


def latest_checkpoints(system: System) -> list[Checkpoint] | None:
    """Give a checkpoint for each of the system's parts, or None if one of them is not trained."""
    checkpoints = []
    for part in system.parts:
        checkpoint = latest_checkpoint(part.name)
        if checkpoint is None:
            return None
        checkpoints.append(checkpoint)
    return checkpoints


def recipe_name(checkpoints: Sequence[Checkpoint]) -> str:
    """Name the recipes by which the checkpoints were trained, each once."""
    return " + ".join(dict.fromkeys(checkpoint.training.recipe_name for checkpoint in checkpoints))


def require_folders(checkpoints: Iterable[Checkpoint]) -> None:
    for checkpoint in checkpoints:
        if not checkpoint.folder.is_dir():
            raise WorkerUnable(
                f"The checkpoint {checkpoint.folder} is missing. Set EVALPLATFORM_CHECKPOINTS to "
                "the folder that the workers share, or train the system again."
            )


def make_empty_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # attempts' numbers repeat after a restore
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise WorkerUnable(f"Cannot make the checkpoint {folder}: {error.strerror}.") from None


def make_scratch(folder: Path) -> Path:
    """Make the scratch folder of this attempt, starting with what the last attempt saved.

    It is a copy, since the last attempt's worker may yet wake and write on.
    """
    scratch = folder.with_name("scratch") / folder.name
    attempts = [int(path.name) for path in scratch.parent.glob("[0-9]*")]
    if attempts and not scratch.exists():
        copy = scratch.with_name(f"copying-{uuid.uuid4().hex}")
        shutil.copytree(scratch.with_name(str(max(attempts))), copy)
        copy.rename(scratch)
    scratch.mkdir(parents=True, exist_ok=True)
    return scratch


def remove_other_attempts(folder: Path) -> None:
    """Leave only this folder of the checkpoint, with no scratch."""
    for other in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(other, ignore_errors=True)
