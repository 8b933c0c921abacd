"""Handing out tasks and storing responses, so that each task gets exactly its raters."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.blinding import Answers
from annotation.models import Rater, Response, Slot, Task

HOLD = timedelta(minutes=30)


@transaction.atomic
def next_task(rater: Rater) -> Task | None:
    """The task that the rater holds, or a new one."""
    _lock(rater)
    slot = rater.slots.select_for_update().filter(is_done=False).first()
    if slot is None:
        slot = _vacant(_open_to(rater))
    elif slot.taken and slot.taken > timezone.now() - HOLD:
        return slot.task
    if slot is None:
        return None
    slot.rater, slot.taken = rater, timezone.now()
    slot.save(update_fields=["rater", "taken"])
    return slot.task


@transaction.atomic
def submit(rater: Rater, task: Task, answers: Answers) -> Response:
    """Store the answers, always. They are late if the study is closed or the task is full."""
    _lock(rater)
    slot, seconds = None, None
    if rater.study.is_open:
        slot = task.slots.select_for_update().filter(rater=rater).first()
        if slot and slot.taken:
            seconds = (timezone.now() - slot.taken).total_seconds()
        slot = slot or _vacant(task.slots.filter(is_done=False))
    if slot and not slot.is_done:
        slot.rater, slot.is_done = rater, True
        slot.save(update_fields=["rater", "is_done"])
    previous = latest_response(rater, task)
    if previous and previous.answers == answers and not (previous.is_late and slot):
        return previous  # a double submit
    return Response.objects.create(
        task=task,
        rater=rater,
        revision=previous.revision + 1 if previous else 1,
        answers=answers,
        seconds=previous.seconds if previous else seconds,
        is_late=slot is None,
    )


def latest_response(rater: Rater, task: Task) -> Response | None:
    return task.responses.filter(rater=rater).order_by("revision").last()


def tasks_left(rater: Rater) -> int:
    """Tasks that still want a rating which this rater could give, though others may hold them."""
    return _open_to(rater).values("task").distinct().count()


def _lock(rater: Rater) -> None:
    # Two tabs of one rater take turns.
    Rater.objects.select_for_update(no_key=True).values("pk").get(pk=rater.pk)


def _open_to(rater: Rater) -> QuerySet[Slot]:
    own = Slot.objects.filter(task=OuterRef("task"), rater=rater)
    return Slot.objects.filter(~Exists(own), study=rater.study_id, is_done=False)


def _vacant(slots: QuerySet[Slot]) -> Slot | None:
    """A free slot. Only when there is none, one that somebody walked away from."""
    slots = slots.select_for_update(skip_locked=True)
    abandoned = Q(taken__lt=timezone.now() - HOLD)
    return slots.filter(rater=None).first() or slots.filter(abandoned).first()
