"""Who may cancel and retry which jobs."""

from django.db.models import QuerySet

from evalplatform.models import User
from generation.models import Job


def controllable_jobs(user: User) -> QuerySet[Job]:
    """Give the jobs that the user may cancel and retry."""
    jobs = Job.objects.all()
    return jobs if user.is_admin else jobs.filter(kind=Job.Kind.SCORING, owner=user)
