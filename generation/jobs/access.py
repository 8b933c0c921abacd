"""Who may cancel and retry which jobs."""

from django.db.models import QuerySet

from evalplatform.models import User
from generation.jobs.kinds import all_kinds
from generation.models import Job


def controllable_jobs(user: User) -> QuerySet[Job]:
    """Give the jobs that the user may cancel and retry."""
    if user.is_admin:
        return Job.objects.all()
    kinds = [name for name, kind in all_kinds().items() if kind.owner_may_control]
    return Job.objects.filter(kind__in=kinds, owner=user)
