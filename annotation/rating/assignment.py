"""Handing out tasks and storing responses, so that each task gets exactly its raters."""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Rater, Response, Skip, Slot, Study, Task
from annotation.rating import checks, queries
from annotation.rubrics.answers import Answers

HOLD = timedelta(minutes=30)
MANY = 500  # tasks left, beyond which they are not counted
PACE_OVER = 9  # screens


@dataclass(frozen=True)
class RaterProgress:
    """Checks count as done but never as left, so that no figure announces one."""

    done: int
    left: int
    is_more: bool  # than `left`
    seconds_left: float | None
    last_key: str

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
    queries.lock(rater)
    if rater.study.state != Study.State.OPEN or rater.barred_as or needs_consent(rater):
        return None
    if practice := checks.next_practice(rater):
        return practice
    if held := queries.held_task(rater):
        task, taken = held
        if taken < timezone.now() - HOLD:
            rater.slots.filter(task=task).update(taken=timezone.now())
        return task
    if _room(rater) == 0:
        return None
    # Onwards, so that a rater who is far ahead is not led past all their own work each time.
    # What others gave back behind them comes at the end.
    found = queries.free_slot_after(rater, queries.furthest(rater))
    if not found and (vacant := _vacant(_open_to(rater))):
        found = vacant.pk, vacant.task
    if not found:
        return None
    if check := checks.due_check(rater):
        return check
    slot, task = found
    queries.take_slot(rater, slot)
    return task


@transaction.atomic
def submit(
    rater: Rater, task: Task, answers: Answers, order: list[int], comment: str = ""
) -> Response:
    """Store the answers, always. They are late if the study is closed or the task is full."""
    queries.lock(rater)
    comment = "" if rater.is_erased else comment
    previous = latest_response(rater, task)
    if previous and task.kind == Task.Kind.PRACTICE:
        return previous  # by now they have seen the right answers
    counts, seconds = _fill_slot(rater, task) if task.kind == Task.Kind.REAL else (True, None)
    same = previous and (previous.answers, previous.comment) == (answers, comment)
    if previous and same and not (previous.is_late and counts):
        return previous  # a double submit
    response = Response(
        task_id=task.pk,
        rater_id=rater.pk,
        revision=previous.revision + 1 if previous else 1,
        answers=answers,
        order=order,
        comment=comment,
        seconds=previous.seconds if previous else seconds,
        is_late=not counts,
    )
    queries.store(response)
    if task.kind == Task.Kind.PRACTICE:
        checks.score_practice(rater)
    elif counts and queries.has_rulings(task):
        _void_rulings(task, answers, previous)
    return response


@transaction.atomic
def skip(rater: Rater, task: Task, reason: str) -> None:
    """Give the task to somebody else. One that was already rated stays rated."""
    queries.lock(rater)
    if rater.is_erased or task.kind == Task.Kind.PRACTICE:
        return
    if not task.responses.filter(rater=rater, is_late=False):
        task.slots.filter(rater=rater).update(rater=None, taken=None)
        Skip.objects.get_or_create(task=task, rater=rater, defaults={"reason": reason})


def count_late_corrections(study: Study) -> None:
    """Those that came while it was closed. Their tasks are done, so none is offered again."""
    late = study.current_responses(late=True)
    late = late.filter(task__slots__rater=F("rater"), task__slots__is_done=True)
    for each in late.select_related("rater", "task"):
        submit(each.rater, each.task, each.answers, each.order, each.comment)


def needs_consent(rater: Rater) -> bool:
    return bool(rater.study.design.consent) and not rater.consented


def latest_response(rater: Rater, task: Task) -> Response | None:
    if not queries.has_response(rater, task):
        return None
    return task.responses.filter(rater=rater).latest("revision")


def key_before(rater: Rater, task: Task) -> str | None:
    """Of the screen that the rater did before this one."""
    rated = rater.responses.filter(revision=1).exclude(task__kind=Task.Kind.PRACTICE)
    earlier = rated.filter(pk__lt=rated.filter(task=task).values("pk"))
    return earlier.values_list("task__key", flat=True).last()


def progress(rater: Rater) -> RaterProgress:
    """What is left includes tasks that others hold, since they may walk away."""
    study, furthest = rater.study, queries.furthest(rater)
    room = 0 if rater.barred_as else _room(rater)
    enough = MANY + 1 if room is None else min(room, MANY + 1)
    left = queries.open_tasks_after(rater, furthest, enough)
    if left < enough:
        left = min(enough, left + queries.open_tasks_up_to(rater, furthest))
    is_more = left > MANY
    latest = queries.latest_screens(rater, PACE_OVER)
    times = [seconds for _, seconds in latest if seconds is not None]
    practice = len(study.rubric.practice) * study.design.practice
    return RaterProgress(
        done=max(0, queries.screens_rated(rater) - practice),
        left=left - is_more,
        is_more=is_more,
        seconds_left=left * median(times) if len(times) > 1 and not is_more else None,
        last_key=latest[0][0] if latest else "",
    )


def _void_rulings(task: Task, answers: Answers, previous: Response | None) -> None:
    """A ruling settles the votes that its adjudicator saw, and no others."""
    before = previous.answers if previous and not previous.is_late else {}
    for ruling in task.rulings.filter(is_void=False):
        vote = answers[ruling.unit][ruling.question]
        if vote != before.get(ruling.unit, {}).get(ruling.question):
            ruling.is_void = True
            ruling.save(update_fields=["is_void"])


def _fill_slot(rater: Rater, task: Task) -> tuple[bool, float | None]:
    """Whether the rater now has a place on this task, and how long they have had the screen."""
    if rater.study.state == Study.State.CLOSED or rater.barred_as:
        return False, None
    if taken := queries.finish_slot(rater, task):
        return True, (timezone.now() - taken).total_seconds()
    room = _room(rater)
    fits = room is None or room > bool(queries.held_task(rater))
    slot = _vacant(task.slots.filter(is_done=False)) if fits else None
    if slot:
        slot.rater, slot.taken, slot.is_done = rater, timezone.now(), True
        slot.save()
    return slot is not None, None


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
    slots = slots.select_for_update(skip_locked=True).order_by("task_id")
    abandoned = Q(taken__lt=timezone.now() - HOLD)
    return slots.filter(rater=None).first() or slots.filter(abandoned).first()
