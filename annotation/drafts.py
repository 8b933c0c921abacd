"""A study before it opens: what it will hold, and opening it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from annotation import layout
from annotation.design import Design
from annotation.models import Slot, Study, Task
from annotation.rubrics import Rubric
from evalplatform.errors import UserError
from evalplatform.files import File
from evalplatform.models import User
from generation.models import Batch
from generation.outputs import gather, require_ended, store_outputs
from generation.outputs_file import Outputs, read_outputs
from generation.outputs_layouts import ColumnsError, Reading


def draft_study(name: str, rubric: Rubric, design: Design, **source: Any) -> Study:
    """Takes `batches`, or `files` and their `reading`, and an `owner`."""
    return _draft(name, rubric, design, **source)[0]


def _draft(
    name: str,
    rubric: Rubric,
    design: Design,
    *,
    batches: Sequence[Batch] = (),
    files: Sequence[File] = (),
    reading: Reading | None = None,
    owner: User | None = None,
) -> tuple[Study, Outputs | None]:
    """Files that cannot be read are refused, unless naming their columns could mend that."""
    name, reading = name.strip(), reading or Reading()
    if not 0 < len(name) <= 200:
        raise UserError("A study's name has 1 to 200 characters.")
    outputs = None
    with suppress(ColumnsError):
        outputs = source_outputs(batches, files, reading)
    with transaction.atomic():
        try:
            study = Study.objects.create(
                name=name,
                stored_rubric=rubric.model_dump(mode="json"),
                stored_design=design.model_dump(),
                reading=reading.model_dump(),
            )
        except IntegrityError:
            raise UserError(f"There is already a study named “{name}”.") from None
        study.batches.set(batches)
        study.researchers.set([owner] if owner else [])
        for file in files:
            study.files.create(name=file.name[:255], data=file.data)
    return study, outputs


def create_study(name: str, rubric: Rubric, design: Design, **source: Any) -> Study:
    """Draft and open in one step. A failure leaves nothing behind."""
    study, outputs = _draft(name, rubric, design, **source)
    try:
        return open_draft(study, source.get("owner"), outputs)
    finally:
        _as_draft(study).delete()


def change_draft(
    study: Study,
    *,
    rubric: Rubric | None = None,
    design: Design | None = None,
    reading: Reading | None = None,
) -> Study:
    parts = {"stored_rubric": rubric, "stored_design": design, "reading": reading}
    changes = {name: part.model_dump(mode="json") for name, part in parts.items() if part}
    if not _as_draft(study).update(state=Study.State.DRAFT, **changes):
        raise UserError("This study has opened, so it cannot change. Clone it instead.")
    return Study.objects.get(pk=study.pk)


def discard(study: Study) -> None:
    if not _as_draft(study).delete()[0]:
        raise UserError("Only a draft can be discarded.")


def source_outputs(batches: Sequence[Batch], files: Sequence[File], reading: Reading) -> Outputs:
    if bool(batches) == bool(files):
        raise UserError("Either choose batches or give outputs files.")
    if files:
        return read_outputs(files, reading)
    require_ended(batches)
    return gather(batches)


def draft_files(study: Study) -> list[File]:
    return [stored.file for stored in study.files.all()]


def source(study: Study) -> dict[str, Any]:
    """Where its outputs come from, as `draft_study` takes it."""
    batches, reading = list(study.batches.all()), Reading(**study.reading)
    return {"batches": batches, "files": draft_files(study), "reading": reading}


def draft_outputs(study: Study) -> Outputs:
    return source_outputs(**source(study))


def plan(outputs: Outputs, rubric: Rubric, design: Design) -> tuple[Outputs, list[layout.Plan]]:
    """The sample that the design asks for, and its tasks."""
    design.check_against(rubric)
    chosen = layout.sampled(outputs, design.sample, design.seed)
    return chosen, layout.plan_tasks(chosen, rubric, design)


def open_draft(study: Study, user: User | None, outputs: Outputs | None = None) -> Study:
    """`outputs` are the draft's own, where the caller has just read them."""
    rubric, design, outputs = study.rubric, study.design, outputs or draft_outputs(study)
    chosen, plans = plan(outputs, rubric, design)
    with transaction.atomic():
        opened = _as_draft(study).update(
            state=Study.State.OPEN,
            # As they were planned with, even if somebody has just changed them.
            stored_rubric=study.stored_rubric,
            stored_design=study.stored_design,
            recipes=outputs.recipes,
            gaps=layout.gaps(chosen),
        )
        if not opened:
            raise UserError("This study has already opened.")
        if names := list(study.files.values_list("name", flat=True)):
            study.batches.add(store_outputs(outputs, ", ".join(names), user))
            study.files.all().delete()
        add_tasks(study, plans)
        for kind, examples in (
            (Task.Kind.PRACTICE, rubric.practice if design.practice else []),
            (Task.Kind.CHECK, rubric.checks if design.checks else []),
        ):
            for example in examples:
                texts, right, reasons = layout.example_task(example, rubric)
                study.tasks.create(
                    kind=kind,
                    input=example.input,
                    texts=texts,
                    right_answers=right,
                    reasons=reasons,
                )
        study.log.create(user=user, text=f"Opened. Inputs: {len(chosen.inputs):,}.")
    return Study.objects.get(pk=study.pk)


def add_tasks(study: Study, plans: list[layout.Plan]) -> None:
    tasks = [
        Task(
            study=study,
            item=plan.input.item,
            input=plan.input.text,
            columns=plan.input.columns,
            texts=plan.texts,
            credits=plan.credits,
        )
        for plan in plans
    ]
    Task.objects.bulk_create(tasks, 2000)
    wanted = zip(tasks, plans, strict=True)
    slots = (Slot(study=study, task=task) for task, plan in wanted for _ in range(plan.raters))
    Slot.objects.bulk_create(slots, 2000)


def _as_draft(study: Study) -> QuerySet[Study]:
    return Study.objects.filter(pk=study.pk, state=Study.State.DRAFT)
