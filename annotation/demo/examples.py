"""The demo's examples, made by the ordinary means, and removing them again."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.demo.simulation import simulate_ratings
from annotation.models import Rater, Response, Ruling, Skip, Slot, Study, Task
from annotation.rubrics import load_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts, raters
from evalplatform.files.file import File
from generation.batches import queue_batch
from generation.jobs import chunks
from generation.models import Batch, Checkpoint, Job, Training
from generation.systems import catalog
from generation.systems.interface import Corpus, Family
from generation.trainings import queue_training

RATERS = 3
SIMULATED = "Example: a finished study, with simulated ratings"


@dataclass(frozen=True)
class Demo:
    family: Family
    systems: tuple[str, str]

    @property
    def name(self) -> str:
        return f"Demo: {' and '.join(catalog.SYSTEMS[name].title for name in self.systems)}"

    @property
    def training_name(self) -> str:
        return f"{self.name}, training on a model-written sample"

    @property
    def recorded_name(self) -> str:
        return f"Example: {catalog.SYSTEMS[self.systems[0]].title}, on recorded outputs"

    @property
    def recording(self) -> File:
        return File.open(Path(__file__).with_name("recorded") / f"{self.family.name}.jsonl")

    def queue(self) -> Batch:
        """The example's batch. One from an earlier demo is taken up again, not copied."""
        if batch := Batch.objects.filter(name=self.name, owner=None).first():
            chunks.retry(batch)
            return batch
        family = self.family
        recipe = "demo" if "demo" in catalog.recipe_paths(family) else family.cpu_recipe
        queue_training(
            self.systems,
            Corpus(catalog.sample_files(family)),
            catalog.built_in_recipe(family, recipe),
            name=self.training_name,
        )
        inputs = File.open(family.folder / "sample" / "inputs.txt")
        return queue_batch(self.systems, inputs, name=self.name)

    def open_recorded(self) -> list[str]:
        """The paths of the raters' links, if the study is new."""
        return _invited(self.open(self.recorded_name, files=[self.recording]))

    def open_generated(self, batch: Batch) -> list[str]:
        return _invited(self.open(self.name, batches=[batch]))

    def open(self, name: str, **source: Any) -> Study | None:
        """The study, unless it already has its raters, or is somebody else's."""
        outputs = None
        if not Study.objects.filter(name=name).exists():
            rubric, design = load_rubric(self.family.name), Design(raters=RATERS)
            outputs = drafts.source_outputs(**source)
            with transaction.atomic():
                study = drafts.draft_study(name, rubric, design, outputs=outputs, **source)
                Study.objects.filter(pk=study.pk).update(is_example=True)
        found = Study.objects.filter(name=name, is_example=True, raters=None).first()
        if found and found.state == Study.State.DRAFT:
            return drafts.open_draft(found, None, outputs=outputs)
        return found


DEMOS = [
    Demo(catalog.FAMILIES["subevents"], ("subevent-writer", "all-at-once")),
    Demo(catalog.FAMILIES["preconditions"], ("dip", "rps")),
]


def _invited(study: Study | None) -> list[str]:
    return [path for _, path in raters.invite(study, RATERS)] if study else []


def add_simulated() -> None:
    if study := DEMOS[0].open(SIMULATED, files=[DEMOS[0].recording]):
        simulate_ratings(study)


def remove_examples() -> str:
    """With their ratings. Says what stays, since something else was made from it."""
    with transaction.atomic():
        studies = Study.objects.filter(is_example=True)
        for of_a_task in (Ruling, Skip, Response, Slot):
            of_a_task.objects.filter(task__study__in=studies).delete()
        for of_a_study in (Task, Rater):
            of_a_study.objects.filter(study__in=studies).delete()
        studies.delete()
        names = [name for each in DEMOS for name in (each.name, each.recording.name)]
        Batch.objects.filter(name__in=names, owner=None, studies=None, scorings=None).delete()
        training_names = [each.training_name for each in DEMOS]
        trainings = Training.objects.filter(name__in=training_names, owner=None)
        trainings = trainings.exclude(checkpoints__runs__isnull=False)
        folders = [each.folder.parent for each in Checkpoint.objects.filter(training__in=trainings)]
        trainings.delete()
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    kept = Job.objects.filter(name__in=names + training_names, owner=None)
    rest = "; ".join(f"“{job}”" for job in kept)
    return "The examples are removed." + f" Kept, as your own work uses them: {rest}." * bool(rest)
