"""Trainings, batches and scorings over HTTP. docs/api.md describes the routes."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evalplatform.files import File
from evalplatform.forms import as_file
from evalplatform.pages import download
from generation import access, batches, jobs, scorings, trainings
from generation.forms import MAX_NUMBER
from generation.models import Job, Training
from generation.outputs import export_lines
from generation.status import with_status
from generation.systems import catalog
from generation.systems.interface import Corpus


class Changes(serializers.JSONField):
    """An object of objects, which a multipart request sends as JSON text."""

    def to_internal_value(self, data: Any) -> Any:
        value = super().to_internal_value(data)
        return serializers.DictField(child=serializers.DictField()).run_validation(value)


class JobRequest(serializers.Serializer):
    systems = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    name = serializers.CharField(max_length=200, default="")
    changes = Changes(default=None)
    limit = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, default=None)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_NUMBER, default=0)


class TrainingRequest(JobRequest):
    train = serializers.ListField(child=serializers.FileField(), allow_empty=False)
    dev = serializers.ListField(child=serializers.FileField(), default=list)
    recipe = serializers.CharField()
    parts = serializers.ListField(child=serializers.CharField(), default=list, source="only_parts")


class BatchRequest(JobRequest):
    inputs = serializers.ListField(child=serializers.CharField(), default=list)
    file = serializers.FileField(default=None)


class ScoringRequest(serializers.Serializer):
    batches = serializers.ListField(child=serializers.IntegerField(max_value=MAX_NUMBER))
    options = serializers.DictField(child=serializers.CharField(), default=dict)


def require_admin(request: Request) -> None:
    if not request.user.is_admin:
        raise exceptions.PermissionDenied("Only an admin can do this.")


def summaries(rows: list[Job]) -> list[dict[str, Any]]:
    return [
        {
            "id": job.pk,
            "name": job.name,
            "family": job.family,
            "created": job.created,
            "state": now.state,
            "done": now.done,
            "seconds_left": now.seconds_left,
            "errors": now.errors,
        }
        for job, now in with_status(rows)
    ]


class Jobs(viewsets.GenericViewSet):
    lookup_value_regex = r"\d+"

    def queue(self, request: Request) -> Job:
        raise NotImplementedError

    def details(self, job: Any) -> dict[str, Any]:
        raise NotImplementedError

    def checked(self, kind: type[serializers.Serializer]) -> dict[str, Any]:
        serializer = kind(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def list(self, request: Request) -> Response:
        return self.get_paginated_response(summaries(self.paginate_queryset(self.get_queryset())))

    def create(self, request: Request) -> Response:
        return Response(summaries([self.queue(request)])[0], status=201)

    def retrieve(self, request: Request, pk: str) -> Response:
        summary = summaries([self.get_object()])[0]
        # Read again, so that a job that says "done" has its results.
        return Response(summary | self.details(self.get_object()))

    @action(detail=True, methods=["post"], url_path="(?P<verb>cancel|retry)")
    def control(self, request: Request, pk: str, verb: str) -> Response:
        job = get_object_or_404(access.controllable_jobs(request.user), pk=self.get_object().pk)
        jobs.CONTROLS[verb](job)
        return self.retrieve(request, pk)


class Trainings(Jobs):
    def get_queryset(self) -> QuerySet:
        require_admin(self.request)
        return Training.objects.all()

    def queue(self, request: Request) -> Job:
        require_admin(request)
        given = self.checked(TrainingRequest)
        family, _ = catalog.find_systems(given["systems"])
        train, dev = ([as_file(each) for each in given.pop(key)] for key in ("train", "dev"))
        return trainings.queue_training(
            corpus=Corpus(train, dev, given.pop("limit")),
            recipe=catalog.built_in_recipe(family, given.pop("recipe")),
            owner=request.user,
            **given,
        )

    def details(self, job: Training) -> dict[str, Any]:
        parts = job.checkpoints.values("part", "figures", "tuned")
        return {"recipe": job.recipe_name, "parts": [*parts]}


class Batches(Jobs):
    def get_queryset(self) -> QuerySet:
        return access.visible_batches(self.request.user)

    def queue(self, request: Request) -> Job:
        require_admin(request)
        given = self.checked(BatchRequest)
        lines, upload = given.pop("inputs"), given.pop("file")
        if bool(lines) == bool(upload):
            raise exceptions.ParseError("Give either inputs or a file.")
        text = "\n".join(" ".join(line.split()) for line in lines)
        inputs = as_file(upload) if upload else File("inputs", text.encode())
        return batches.queue_batch(inputs=inputs, owner=request.user, **given)

    def details(self, job: Any) -> dict[str, Any]:
        return {"inputs": job.inputs.count(), "runs": [*job.runs.values("system", "recipe_name")]}

    @action(detail=True)
    def outputs(self, request: Request, pk: str) -> HttpResponseBase:
        batch = self.get_object()
        return download(export_lines(batch), batch.name, "jsonl", "application/jsonl")


class Scorings(Jobs):
    def get_queryset(self) -> QuerySet:
        return access.visible_scorings(self.request.user).defer("scores", "by_item")

    def queue(self, request: Request) -> Job:
        given = self.checked(ScoringRequest)
        if given["options"]:  # they can name a model
            require_admin(request)
        visible = access.visible_batches(request.user)
        chosen = [get_object_or_404(visible, pk=pk) for pk in set(given["batches"])]
        return scorings.queue_scoring(chosen, given["options"], request.user)

    def details(self, job: Any) -> dict[str, Any]:
        return {"scores": job.scores}
