"""How far jobs have come, worked out from their chunks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, Max, Min, Q, Sum
from django.db.models.functions import Now

from generation.jobs import queues
from generation.jobs.chunks import ACTIVE, STOPPED, State
from generation.models import Chunk, Job, Queue, Refusal

MAX_ERRORS = 5


@dataclass
class Status:
    state: str = State.DONE
    done: float = 1
    stage: str = ""
    seconds_left: float | None = None
    later_parts: int = 0  # whose time `seconds_left` cannot know
    errors: list[str] = field(default_factory=list)
    awaits: list[Job] = field(default_factory=list)
    obstacle: str = ""  # why no worker takes it, and what to do
    ahead: int = 0  # unfinished jobs that the same workers take first

    @property
    def active(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def can_retry(self) -> bool:
        return self.state in STOPPED or bool(self.errors)

    @property
    def percent(self) -> int:
        return int(round(100 * self.done, 6))

    @property
    def place(self) -> str:
        return f"{self.ahead:,} job{'s' * (self.ahead > 1)} ahead" if self.ahead else ""

    @property
    def time_left(self) -> str:
        if self.state != State.RUNNING or self.seconds_left is None or self.obstacle:
            return ""
        text = f"about {duration(self.seconds_left)} left"
        if self.later_parts:
            text += f", then {self.later_parts} more part{'s' * (self.later_parts > 1)}"
        return text


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def status(job: Job) -> Status:
    return with_status([job])[0][1]


def with_status(jobs: Iterable[Any]) -> list[tuple[Any, Status]]:
    """Each job with its status, in a fixed number of queries."""
    jobs = list(jobs)
    unmet = (
        Chunk.needs.through.objects.filter(
            from_chunk__job__in=jobs, from_chunk__state=State.WAITING
        )
        .exclude(to_chunk__state=State.DONE)
        .values_list("from_chunk__job", "from_chunk__run", "to_chunk__job")
        .distinct()
    )
    awaits: dict[tuple[int, int | None], set[int]] = defaultdict(set)
    for job, run, other in unmet:
        awaits[job, run].add(other)
    others = Job.objects.in_bulk(set().union(*awaits.values()))
    groups = defaultdict(list)
    for group in (
        Chunk.objects.filter(job__in=[*jobs, *others.values()])
        .values("job", "run", "state", "error")
        .annotate(
            count=Count("pk"),
            inputs=Sum("size"),
            partly=Sum(F("size") * F("done")),
            spent=Sum("seconds"),
            left=Max("seconds_left"),
            at=Max("stage"),
            first=Min("start"),
            leased=Count("pk", filter=Q(lease_until__gt=Now())),
        )
        .order_by("run", "first")
    ):
        groups[group["job"]].append(group)
    stopped = {pk for pk in others if any(group["state"] in STOPPED for group in groups[pk])}
    obstacles = _obstacles([*jobs, *others.values()], groups)
    statuses = []
    for job in jobs:
        blocked = {run for (pk, run), ids in awaits.items() if pk == job.pk and ids & stopped}
        awaited = {other for (pk, _), ids in awaits.items() if pk == job.pk for other in ids}
        result = _status(groups[job.pk], blocked)
        for pk in sorted(awaited - {job.pk}):
            result.awaits.append(others[pk])
            causes = [group["error"] or "It was cancelled." for group in _in(groups[pk], *STOPPED)]
            result.errors += [f"“{others[pk]}” did not finish. {cause}" for cause in causes[:1]]
        if result.active:
            causes = [obstacles.get(each.pk, "") for each in [*result.awaits, job]]
            result.obstacle = next(filter(None, causes), "")
        statuses.append((job, result))
    _count_ahead([(job, now) for job, now in statuses if now.state == State.WAITING])
    return statuses


def _count_ahead(waiting: list[tuple[Job, Status]]) -> None:
    if not waiting:
        return
    chunks = Chunk.objects.filter(state__in=ACTIVE).exclude(needs__state__in=STOPPED)
    queued = list(chunks.order_by().values_list("job", "job__queue").distinct())
    for job, now in waiting:
        older = (queue for pk, queue in queued if pk < job.pk and not now.obstacle)
        now.ahead = sum(queue == job.queue or Queue.ANY in (queue, job.queue) for queue in older)


def _obstacles(jobs: list[Job], groups: dict[int, list[Any]]) -> dict[int, str]:
    """For the unfinished jobs that nobody is working on."""
    idle = {
        job: {group["run"] for group in left}
        for job in jobs
        if (left := _in(groups[job.pk], State.WAITING, State.RUNNING))
        and not any(group["leased"] for group in _in(left, State.RUNNING))
    }
    if not idle:
        return {}
    workers, refusals = list(queues.live_workers()), list(Refusal.objects.filter(job__in=idle))
    return {job.pk: queues.obstacle(job, runs, workers, refusals) for job, runs in idle.items()}


def _in(groups: list[Any], *states: str) -> list[Any]:
    return [group for group in groups if group["state"] in states]


def _errors(failed: list[Any]) -> list[str]:
    errors = list(dict.fromkeys(line for group in failed for line in group["error"].splitlines()))
    more = len(errors) - MAX_ERRORS
    return [*errors[:MAX_ERRORS], f"And {more:,} more."] if more > 1 else errors


def _status(groups: list[Any], blocked_runs: set[int | None]) -> Status:
    """From chunks summed by run and state. Chunks that need a stopped job will not run."""
    if len(_in(groups, State.DONE)) == len(groups):
        return Status()
    running, done = _in(groups, State.RUNNING), _in(groups, State.DONE)
    waiting = [group for group in _in(groups, State.WAITING) if group["run"] not in blocked_runs]
    if running or waiting:
        state = State.RUNNING if running or done else State.WAITING
    else:
        state = State.CANCELLED if _in(groups, State.CANCELLED) else State.FAILED
    begun = running + _in(groups, State.FAILED)
    finished = sum(group["inputs"] for group in done) + sum(group["partly"] for group in begun)
    result = Status(
        state,
        finished / sum(group["inputs"] for group in groups),
        running[0]["at"] if running else "",
        errors=_errors(_in(groups, State.FAILED)),
    )
    if groups[0]["run"] is None:
        result.seconds_left = running[0]["left"] if running else None
        result.later_parts = sum(group["count"] for group in waiting)
    elif done:
        # A system that has not started is taken to be as slow as the others.
        pace = {group["run"]: group["spent"] / group["inputs"] for group in done}
        usual = sum(pace.values()) / len(pace)
        work = sum(g["inputs"] * pace.get(g["run"], usual) for g in running + waiting)
        left = work - sum(group["spent"] for group in running)
        result.seconds_left = max(left, 1) / max(1, sum(group["count"] for group in running))
    return result
