"""A study before it opens: what it will hold, and opening it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from annotation.models import Study, Task
from annotation.rubrics import Example, Rubric
from annotation.rubrics.design import Design
from annotation.studies import planning, slots
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from evalplatform.models import User
from generation.models import Batch
from generation.outputs.layouts import ColumnsError, Reading
from generation.outputs.reading import Outputs, read_outputs
from generation.outputs.stored import gather, require_ended, store_outputs


def draft_study(
    name: str,
    rubric: Rubric,
    design: Design,
    *,
    batches: Sequence[Batch] = (),
    files: Sequence[File] = (),
    reading: Reading | None = None,
    owner: User | None = None,
    outputs: Outputs | None = None,
) -> Study:
    """Files that cannot be read are refused, unless naming their columns could mend that.

    `outputs` are those of the batches or files, where the caller has just read them.
    """
    name, reading = name.strip(), reading or Reading()
    if not 0 < len(name) <= 200:
        raise UserError("A study's name has 1 to 200 characters.")
    if outputs is None:
        with suppress(ColumnsError):
            outputs = source_outputs(batches, files, reading)
    if outputs:
        rubric = suited(rubric, outputs)
    with transaction.atomic():
        try:
            study = Study.objects.create(
                name=name,
                stored_rubric=rubric.model_dump(mode="json"),
                stored_design=design.model_dump(),
                reading=reading.model_dump(),
            )
        except IntegrityError:
            raise UserError(
                f"There is already a study named “{name}”, yours or somebody else's."
            ) from None
        study.batches.set(batches)
        study.researchers.set([owner] if owner else [])
        for file in files:
            study.files.create(name=file.name, data=file.data)
    return study


def suited(rubric: Rubric, outputs: Outputs) -> Rubric:
    """Have DiP's clauses filled into their sentences, unless the rubric itself says whether to."""
    if "cloze" not in rubric.model_fields_set and outputs.are_dip_clauses:
        return rubric.model_copy(update={"cloze": True})
    return rubric


def create_study(
    name: str,
    rubric: Rubric,
    design: Design,
    *,
    owner: User | None = None,
    outputs: Outputs | None = None,
    **source: Any,
) -> Study:
    """Draft and open in one step. A failure leaves no study behind."""
    outputs = outputs or source_outputs(**source)
    study = draft_study(name, rubric, design, owner=owner, outputs=outputs, **source)
    try:
        return open_draft(study, owner, outputs)
    except BaseException:
        discard(study)
        raise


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
    with slots.changing_tasks(study):
        if not _as_draft(study).exists():
            raise UserError("Only a draft can be discarded.")
        _remove_tasks(study)
        _as_draft(study).delete()


def source_outputs(
    batches: Sequence[Batch] = (), files: Sequence[File] = (), reading: Reading | None = None
) -> Outputs:
    if bool(batches) == bool(files):
        raise UserError("Either choose batches or give outputs files.")
    if files:
        return read_outputs(files, reading or Reading())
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


def plan_sample(
    outputs: Outputs, rubric: Rubric, design: Design
) -> tuple[Outputs, list[planning.Plan]]:
    """The sample that the design asks for, and its tasks."""
    design.check_against(rubric)
    chosen = planning.sampled(outputs, design.sample, design.seed)
    return chosen, planning.plan_tasks(chosen, rubric, design)


def open_draft(study: Study, user: User | None, outputs: Outputs | None = None) -> Study:
    """`outputs` are the draft's own, where the caller has just read them."""
    rubric, design, outputs = study.rubric, study.design, outputs or draft_outputs(study)
    chosen, plans = plan_sample(outputs, rubric, design)
    with slots.changing_tasks(study):
        if not _as_draft(study).exists():
            raise UserError("This study has already opened.")
        # A draft has no raters, so its tasks can be stored bit by bit.
        _remove_tasks(study)
        slots.add_tasks(study, plans)
        _add_examples(study, Task.Kind.PRACTICE, rubric.practice if design.practice else [])
        _add_examples(study, Task.Kind.CHECK, rubric.checks if design.checks else [])
        names = ", ".join(study.files.values_list("name", flat=True))
        stored = [store_outputs(outputs, names, user)] if names else []
        with transaction.atomic():
            _as_draft(study).update(
                state=Study.State.OPEN,
                # As they were planned with, even if somebody has just changed them.
                stored_rubric=study.stored_rubric,
                stored_design=study.stored_design,
                recipes=outputs.recipes,
                gaps=planning.gaps(chosen),
            )
            study.batches.add(*stored)
            study.files.all().delete()
            study.log.create(user=user, text=f"Opened. Inputs: {len(chosen.inputs):,}.")
    return Study.objects.get(pk=study.pk)


def _add_examples(study: Study, kind: str, examples: list[Example]) -> None:
    for example in examples:
        texts, right, reasons = planning.example_task(example, study.rubric)
        study.tasks.create(
            kind=kind, input=example.input, texts=texts, right_answers=right, reasons=reasons
        )


def _remove_tasks(study: Study) -> None:
    """What an opening that was cut short has left in a draft."""
    study.slots.all().delete()
    study.tasks.all().delete()


def _as_draft(study: Study) -> QuerySet[Study]:
    return Study.objects.filter(pk=study.pk, state=Study.State.DRAFT)
