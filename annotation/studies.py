"""Opening and closing studies, and giving raters their links."""

from collections.abc import Sequence

from django.db import IntegrityError, transaction
from django.db.models import Max
from django.urls import reverse

from annotation.layout import gaps, plan_tasks
from annotation.models import Rater, Slot, Study, Task
from annotation.rubrics import Rubric
from evalplatform.errors import UserError
from evalplatform.files import File
from evalplatform.models import User
from evalplatform.tokens import digest, new_token
from generation.models import Batch
from generation.outputs import gather, require_ended, store_outputs
from generation.outputs_file import read_outputs

MAX_RATERS_PER_TASK = 100
MAX_INVITATIONS = 1000


def create_study(
    name: str,
    rubric: Rubric,
    *,
    batches: Sequence[Batch] = (),
    files: Sequence[File] = (),
    raters: int | None = None,
    owner: User | None = None,
) -> Study:
    """Open a study of some batches, or of outputs files. A failure leaves nothing behind."""
    name, raters = name.strip(), rubric.raters if raters is None else raters
    if not 0 < len(name) <= 200:
        raise UserError("A study's name has 1 to 200 characters.")
    if not 0 < raters <= MAX_RATERS_PER_TASK:
        raise UserError(f"A task has 1 to {MAX_RATERS_PER_TASK} raters.")
    if bool(batches) == bool(files):
        raise UserError("Either choose batches or give outputs files.")
    if batches:
        require_ended(batches)
    outputs = gather(batches) if batches else read_outputs(files)
    tasks = [
        Task(
            item=plan.input.item,
            input=plan.input.text,
            columns=plan.input.columns,
            texts=plan.texts,
            credits=plan.credits,
        )
        for plan in plan_tasks(outputs, rubric)
    ]
    study = Study(
        name=name,
        frozen_rubric=rubric.model_dump(mode="json"),
        raters_per_task=raters,
        recipes=outputs.recipes,
        gaps=gaps(outputs),
    )
    with transaction.atomic():
        try:
            study.save()
        except IntegrityError:
            raise UserError(f"There is already a study named “{name}”.") from None
        if files:
            batches = [store_outputs(outputs, ", ".join(file.name for file in files), owner)]
        study.batches.set(batches)
        study.researchers.set([owner] if owner else [])
        for task in tasks:
            task.study = study
        Task.objects.bulk_create(tasks, 2000)
        slots = (Slot(study=study, task=task) for task in tasks for _ in range(raters))
        Slot.objects.bulk_create(slots, 2000)
    return study


def find_study(name: str) -> Study:
    study = Study.objects.filter(name=name).first()
    if study is None:
        known = ", ".join(f"“{each}”" for each in Study.objects.all()[:10])
        raise UserError(f"There is no study “{name}”." + (f" There are: {known}." if known else ""))
    return study


def set_open(study: Study, is_open: bool) -> None:
    Study.objects.filter(pk=study.pk).update(is_open=is_open)


def invite(study: Study, names: Sequence[str]) -> list[tuple[Rater, str]]:
    """A rater for each name, which may be empty, with the path of their personal link."""
    if not 0 < len(names) <= MAX_INVITATIONS:
        raise UserError(f"Invite 1 to {MAX_INVITATIONS:,} raters at a time.")
    tokens = [new_token() for _ in names]
    with transaction.atomic():
        _lock(study)
        last = study.raters.aggregate(last=Max("number"))["last"] or 0
        raters = Rater.objects.bulk_create(
            Rater(study=study, number=number, name=name[:200], token_digest=digest(token))
            for number, (name, token) in enumerate(zip(names, tokens, strict=True), last + 1)
        )
    return [(rater, _path(token)) for rater, token in zip(raters, tokens, strict=True)]


def renew_link(rater: Rater) -> str:
    """Only a link's hash is stored, so a lost link is replaced. The rater keeps their work."""
    token = new_token()
    Rater.objects.filter(pk=rater.pk).update(token_digest=digest(token), is_revoked=False)
    return _path(token)


@transaction.atomic
def own_link(study: Study, user: User) -> str:
    """The same rater every time, so that nobody becomes two raters of one task by accident."""
    _lock(study)
    if rater := study.raters.filter(user=user).first():
        return renew_link(rater)
    [(rater, path)] = invite(study, [user.username])
    Rater.objects.filter(pk=rater.pk).update(user=user)
    return path


@transaction.atomic
def revoke(rater: Rater) -> None:
    """End the link and free the screen that it held. Its ratings stay."""
    Rater.objects.filter(pk=rater.pk).update(is_revoked=True)
    rater.slots.filter(is_done=False).update(rater=None, taken=None)


def _lock(study: Study) -> None:
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def _path(token: str) -> str:
    return reverse("join", args=[token])
