"""Trainings over HTTP. They are for admins."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request

from evalplatform.web.api import FileListField
from generation.api.jobs import JobEndpoints, JobSummary, NewJob
from generation.models import Job, Training
from generation.systems import catalog
from generation.systems.interface import Corpus
from generation.trainings import queue_training


class NewTraining(NewJob):
    train = FileListField()
    dev = FileListField()
    recipe = serializers.CharField()
    parts = serializers.ListField(child=serializers.CharField(), default=list, source="only_parts")


@extend_schema_view(create=extend_schema(request=NewTraining, responses={201: JobSummary}))
class Trainings(JobEndpoints):
    def get_queryset(self) -> QuerySet:
        self.require_admin()
        return Training.objects.all()

    def queue(self, request: Request) -> Job:
        self.require_admin()
        fields = self.validated_fields(NewTraining)
        family, _ = catalog.find_systems(fields["systems"])
        corpus = Corpus(train=fields.pop("train"), dev=fields.pop("dev"), limit=fields.pop("limit"))
        recipe = catalog.built_in_recipe(family, fields.pop("recipe"))
        return queue_training(corpus=corpus, recipe=recipe, owner=request.user, **fields)

    def details(self, job: Training) -> dict[str, Any]:
        parts = job.checkpoints.values("part", "figures", "tuned")
        return {"recipe": job.recipe_name, "parts": list(parts)}
