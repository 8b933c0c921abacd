"""Who sees which studies, and what a link stands for."""

from django.db.models import QuerySet

from annotation.models import Rater, Study, Upload
from annotation.rating import queries
from evalplatform.core.tokens import digest
from evalplatform.models import User


def visible_studies(user: User) -> QuerySet[Study]:
    return Study.objects.all() if user.is_admin else user.studies.all()


def visible_uploads(user: User) -> QuerySet[Upload]:
    return Upload.objects.all() if user.is_admin else user.uploads.all()


def rater_for(token: str) -> Rater | None:
    rater = queries.rater_with(digest(token))
    if rater and rater.user_id and User.objects.filter(pk=rater.user_id, is_active=False).exists():
        return None
    return rater


def study_for(shared_token: str) -> Study | None:
    return Study.objects.filter(shared_link_digest=digest(shared_token)).first()
