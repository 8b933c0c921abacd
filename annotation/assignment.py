"""Handing out tasks and storing responses, so that each task gets exactly its raters."""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import quality
from annotation.blinding import Answers
from annotation.models import Rater, Response, Skip, Slot, Study, Task

HOLD = timedelta(minutes=30)


@dataclass(frozen=True)
class Progress:
    """Checks count as done but never as left, so that no figure announces one."""

    done: int
    left: int
    seconds_left: float | None

    @property
    def total(self) -> int:
        return self.done + self.left


@transaction.atomic
def next_task(rater: Rater) -> Task | None:
    while (task := _offer(rater)) and (late := latest_response(rater, task)) and late.is_late:
        # There is room after all for answers that came late, so they need not be given again.
        submit(rater, task, late.answers, late.order, late.comment)
    return task


def _offer(rater: Rater) -> Task | None:
    """Practice first. Then the task that the rater holds, a check, or a new task."""
    _lock(rater)
    if rater.study.state != Study.State.OPEN or rater.standing or needs_consent(rater):
        return None
    if practice := quality.next_practice(rater):
        return practice
    slot = rater.slots.select_for_update().filter(is_done=False).first()
    if slot is None:
        slot = _vacant(_open_to(rater)) if _room(rater) != 0 else None
        if slot is None:
            return None
        if check := quality.due_check(rater):
            return check
    elif slot.taken and slot.taken > timezone.now() - HOLD:
        return slot.task
    slot.rater, slot.taken = rater, timezone.now()
    slot.save(update_fields=["rater", "taken"])
    return slot.task


@transaction.atomic
def submit(
    rater: Rater, task: Task, answers: Answers, order: list[int], comment: str = ""
) -> Response:
    """Store the answers, always. They are late if the study is closed or the task is full."""
    _lock(rater)
    previous = latest_response(rater, task)
    if previous and task.kind == Task.Kind.PRACTICE:
        return previous  # by now they have seen the right answers
    counts, seconds = _fill_slot(rater, task) if task.kind == Task.Kind.REAL else (True, None)
    same = previous and (previous.answers, previous.comment) == (answers, comment)
    if previous and same and not (previous.is_late and counts):
        return previous  # a double submit
    response = Response.objects.create(
        task=task,
        rater=rater,
        revision=previous.revision + 1 if previous else 1,
        answers=answers,
        order=order,
        comment=comment,
        seconds=previous.seconds if previous else seconds,
        is_late=not counts,
    )
    if task.kind == Task.Kind.PRACTICE:
        quality.score_practice(rater)
    elif counts:
        _void_rulings(response, previous)
    return response


@transaction.atomic
def skip(rater: Rater, task: Task, reason: str) -> None:
    """Give the task to somebody else. One that was already rated stays rated."""
    _lock(rater)
    if task.kind != Task.Kind.PRACTICE and not task.responses.filter(rater=rater, is_late=False):
        task.slots.filter(rater=rater).update(rater=None, taken=None)
        Skip.objects.get_or_create(task=task, rater=rater, defaults={"reason": reason})


def needs_consent(rater: Rater) -> bool:
    return bool(rater.study.design.consent) and not rater.consented


def latest_response(rater: Rater, task: Task) -> Response | None:
    return task.responses.filter(rater=rater).order_by("revision").last()


def rated(rater: Rater) -> QuerySet[Response]:
    """One response for each screen that the rater has done, not counting practice."""
    return rater.responses.filter(revision=1).exclude(task__kind=Task.Kind.PRACTICE)


def progress(rater: Rater) -> Progress:
    """What is left includes tasks that others hold, since they may walk away."""
    left = _open_to(rater).values("task").distinct().count()
    left += rater.slots.filter(is_done=False).count()
    room = 0 if rater.standing else _room(rater)
    left = left if room is None else min(left, room)
    recent = rated(rater).exclude(seconds=None).reverse().values_list("seconds", flat=True)[:9]
    times = [seconds or 0 for seconds in recent]
    return Progress(rated(rater).count(), left, left * median(times) if len(times) > 1 else None)


def _void_rulings(response: Response, previous: Response | None) -> None:
    """A ruling settles the votes that its adjudicator saw, and no others."""
    before = previous.answers if previous and not previous.is_late else {}
    for ruling in response.task.rulings.filter(is_void=False):
        vote = response.answers[ruling.unit][ruling.question]
        if vote != before.get(ruling.unit, {}).get(ruling.question):
            ruling.is_void = True
            ruling.save(update_fields=["is_void"])


def _fill_slot(rater: Rater, task: Task) -> tuple[bool, float | None]:
    """Whether the rater now has a place on this task, and how long they have had the screen."""
    if rater.study.state == Study.State.CLOSED or rater.standing:
        return False, None
    slot, seconds = task.slots.select_for_update().filter(rater=rater).first(), None
    if slot and slot.taken:
        seconds = (timezone.now() - slot.taken).total_seconds()
    if slot is None and _room(rater) != 0:
        slot = _vacant(task.slots.filter(is_done=False))
    if slot and not slot.is_done:
        slot.rater, slot.is_done = rater, True
        slot.save(update_fields=["rater", "is_done"])
    return slot is not None, seconds


def _lock(rater: Rater) -> None:
    # Two tabs of one rater take turns, and an exclusion cannot pass unseen.
    rater.refresh_from_db(
        fields=["is_revoked", "excluded_for", "practice_score"],
        from_queryset=Rater.objects.select_for_update(no_key=True),
    )


def _room(rater: Rater) -> int | None:
    quota = rater.study.design.quota
    return quota and max(0, quota - rater.slots.filter(is_done=True).count())


def _open_to(rater: Rater) -> QuerySet[Slot]:
    own = {"task": OuterRef("task"), "rater": rater}
    return Slot.objects.filter(
        ~Exists(Slot.objects.filter(**own)),
        ~Exists(Skip.objects.filter(**own)),
        study=rater.study_id,
        is_done=False,
    )


def _vacant(slots: QuerySet[Slot]) -> Slot | None:
    """A free slot. Only when there is none, one that somebody walked away from."""
    slots = slots.select_for_update(skip_locked=True)
    abandoned = Q(taken__lt=timezone.now() - HOLD)
    return slots.filter(rater=None).first() or slots.filter(abandoned).first()
