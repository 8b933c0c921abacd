"""Who sees which studies and uploads."""

from django.db.models import QuerySet

from annotation.models import Study, Upload
from evalplatform.models import User


def visible_studies(user: User) -> QuerySet[Study]:
    return Study.objects.all() if user.is_admin else user.studies.all()


def visible_uploads(user: User) -> QuerySet[Upload]:
    return Upload.objects.all() if user.is_admin else user.uploads.all()
