"""Who sees which jobs. Admins see all of them."""

from django.db.models import Q, QuerySet

from evalplatform.models import User
from generation.models import Batch, Job, Scoring


def visible_batches(user: User) -> QuerySet[Batch]:
    """Generated batches are for every researcher to study. An upload is its owner's."""
    batches = Batch.objects.filter(partial=False)
    return batches if user.is_admin else batches.filter(Q(imported=False) | Q(owner=user))


def visible_scorings(user: User) -> QuerySet[Scoring]:
    return Scoring.objects.all() if user.is_admin else Scoring.objects.filter(owner=user)


def controllable_jobs(user: User) -> QuerySet[Job]:
    """Those that the user may cancel and retry."""
    jobs = Job.objects.all()
    return jobs if user.is_admin else jobs.filter(kind=Job.Kind.SCORING, owner=user)
