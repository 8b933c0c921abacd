"""How a study is going: its progress, its raters, and their agreement so far."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from statistics import median
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.models import Rater, Response, Skip, Slot, Study, Task
from annotation.rating import checks as quality
from annotation.results import exports
from annotation.studies import adjudication
from evalplatform.core.errors import UserError

PACE_WINDOW = timedelta(minutes=15)
LARGE = 100  # tasks
LATEST_TASKS = 1000


@dataclass(frozen=True)
class Work:
    rater: Rater
    screens: int
    median_seconds: float | None
    checks: int
    checks_failed: int
    skips: int


def with_progress(studies: QuerySet[Study]) -> QuerySet[Any]:
    def count(**which: bool) -> Subquery:
        slots = Slot.objects.filter(study=OuterRef("pk"), **which).order_by()
        return Subquery(slots.values(count=Func("pk", function="COUNT")))

    return studies.annotate(wanted=count(), done=F("wanted") - count(is_done=False))


def raters_short(study: Study) -> int:
    """How many more to invite, at least: for the overlap, or for what nobody here can take."""
    design, left = study.design, study.slots.filter(is_done=False)
    if study.shared_link_digest or study.state == Study.State.CLOSED or not left.exists():
        return 0
    able = study.raters.filter(excluded_for="", is_revoked=False)
    able = able.exclude(practice_score__lt=design.pass_mark)
    own = {"task": OuterRef("task"), "rater": OuterRef(OuterRef("pk"))}
    theirs = left.filter(
        ~Exists(Slot.objects.filter(**own, is_done=True)), ~Exists(Skip.objects.filter(**own))
    )
    free = able.filter(Exists(theirs))
    if design.quota:
        free = free.alias(done=Count("slots", Q(slots__is_done=True))).filter(done__lt=design.quota)
    return max(design.raters + bool(design.rated_twice) - able.count(), int(not free.exists()))


def screens_lately(study: Study) -> int:
    recent = study.current_responses().filter(created__gt=timezone.now() - PACE_WINDOW)
    return recent.count()


def work_of(raters: Iterable[Rater]) -> list[Work]:
    raters = list(raters)
    times = defaultdict(list)
    first = Response.objects.filter(rater__in=raters, revision=1, task__kind=Task.Kind.REAL)
    for rater, seconds in first.values_list("rater", "seconds"):
        times[rater].append(seconds)
    skipped = Skip.objects.filter(rater__in=raters).values_list("rater").annotate(Count("pk"))
    skips, checks = dict(skipped.order_by()), quality.check_results(raters)
    return [
        Work(
            rater,
            len(times[rater.pk]),
            median(known) if (known := [s for s in times[rater.pk] if s is not None]) else None,
            len(checks.get(rater.pk, [])),
            checks.get(rater.pk, []).count(False),
            skips.get(rater.pk, 0),
        )
        for rater in raters
    ]


def so_far(study: Study) -> dict[str, Any]:
    """Agreement and disputes. In a large study they lag, and cover only the latest tasks, so that
    watching costs raters little."""
    key = f"so-far-{study.salt}"
    if (found := cache.get(key)) is None:
        started = time.thread_time()
        # Those with two ratings or more, since one rater may be far ahead of the others.
        done = study.slots.filter(is_done=True).values("task").annotate(ratings=Count("pk"))
        shared = done.filter(ratings__gt=1).order_by("-task_id").values_list("task", flat=True)
        latest = list(shared[:LATEST_TASKS])
        disputes = adjudication.disputes(study, task__in=latest)
        found = {
            "agreement": _agreement(study, latest) if latest and exports.has_ratings(study) else [],
            "disputes": sum(len(each.votes) for each in disputes),
            "of_latest_tasks": LATEST_TASKS if len(latest) == LATEST_TASKS else None,
        }
        if len(latest) > LARGE:
            cache.set(key, found, 20 * (time.thread_time() - started))
    return found


def _agreement(study: Study, tasks: list[int]) -> list[dict[str, Any]]:
    from annotation.ratings.coding import code_ratings
    from annotation.ratings.options import ScaleOptions
    from annotation.reports.computing.criteria import agreement_on

    try:
        ratings = code_ratings(exports.ratings_frame(study, tasks), study.rubric, ScaleOptions())
    except UserError:  # every answer so far was left blank
        return []
    figures = ((each.question, agreement_on(each)) for each in ratings.criteria)
    return [
        {
            "criterion": question.title,
            "alpha": found.krippendorff_alpha.value,
            "pairwise": found.pairwise.value,
            "why": found.krippendorff_alpha.why,
        }
        for question, found in figures
        if question
    ]
