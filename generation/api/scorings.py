"""Automatic metrics over HTTP."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, serializers
from rest_framework.request import Request

from evalplatform.web.api import ObjectField
from generation.api.batches import BatchIdsField
from generation.api.jobs import JobEndpoints, JobSummary
from generation.models import Job, Scoring
from generation.scorings import queue_scoring, unscored_outputs, visible_scorings


class NewScoring(serializers.Serializer):
    batches = BatchIdsField()
    options = ObjectField(child=serializers.CharField(), default=dict)

    def validate_options(self, options: dict[str, str]) -> dict[str, str]:
        if options and not self.context["user"].is_admin:  # they can name a model
            raise exceptions.PermissionDenied("Only an admin can give options.")
        return options


@extend_schema_view(create=extend_schema(request=NewScoring, responses={201: JobSummary}))
class Scorings(JobEndpoints):
    def get_queryset(self) -> QuerySet:
        return visible_scorings(self.request.user).defer("scores", "by_item")

    def queue(self, request: Request) -> Job:
        fields = self.validated_fields(NewScoring)
        return queue_scoring(fields["batches"], fields["options"], owner=request.user)

    def details(self, job: Scoring) -> dict[str, Any]:
        return {"scores": job.scores, "unscored_outputs": unscored_outputs(job)}
