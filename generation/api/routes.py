"""Trainings, batches, scorings and workers over HTTP."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evalplatform.core.limits import MAX_NUMBER
from evalplatform.files.file import File
from evalplatform.web.api import Endpoints, FileListField, ObjectField
from evalplatform.web.forms import as_file
from evalplatform.web.pages import download
from generation import batches, scorings, trainings
from generation.jobs import access, chunks, queues
from generation.jobs.status import with_status
from generation.models import Batch, Job, Queue, Training, Worker
from generation.outputs.stored import CONTENT_TYPE, export_lines
from generation.systems import catalog
from generation.systems.interface import Corpus


class Changes(serializers.JSONField):
    """An object of objects, which a multipart request sends as JSON text."""

    def to_internal_value(self, data: Any) -> Any:
        value = super().to_internal_value(data)
        return serializers.DictField(child=serializers.DictField()).run_validation(value)


class BatchesField(serializers.ListField):
    child = serializers.IntegerField()

    def to_internal_value(self, data: Any) -> list[Batch]:
        visible = access.visible_batches(self.context["user"])
        return [get_object_or_404(visible, pk=pk) for pk in set(super().to_internal_value(data))]


class NewJob(serializers.Serializer):
    systems = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    name = serializers.CharField(max_length=200, default="")
    changes = Changes(default=None, help_text="By part or system, then option or setting")
    limit = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, default=None)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_NUMBER, default=0)
    queue = serializers.ChoiceField(
        Queue.choices,
        default="",
        help_text="Default: any, but gpu for a training if one is running",
    )


class NewTraining(NewJob):
    train = FileListField()
    dev = FileListField()
    recipe = serializers.CharField()
    parts = serializers.ListField(child=serializers.CharField(), default=list, source="only_parts")


class NewBatch(NewJob):
    inputs = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)
    file = serializers.FileField(default=None)


class NewScoring(serializers.Serializer):
    batches = BatchesField()
    options = ObjectField(child=serializers.CharField(), default=dict)

    def validate_options(self, options: dict[str, str]) -> dict[str, str]:
        if options and not self.context["user"].is_admin:  # they can name a model
            raise exceptions.PermissionDenied("Only an admin can give options.")
        return options


class JobSummary(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    family = serializers.CharField()
    created = serializers.DateTimeField()
    queue = serializers.ChoiceField(Queue.choices)
    state = serializers.ChoiceField(chunks.State.values)
    done = serializers.FloatField(help_text="From 0 to 1")
    seconds_left = serializers.FloatField(allow_null=True)
    errors = serializers.ListField(child=serializers.CharField())
    obstacle = serializers.CharField(help_text="Why no worker takes it, if none does")


def summaries(rows: list[Job]) -> list[dict[str, Any]]:
    return [
        {
            "id": job.pk,
            "name": job.name,
            "family": job.family,
            "created": job.created,
            "queue": job.queue,
            "state": now.state,
            "done": now.done,
            "seconds_left": now.seconds_left,
            "errors": now.errors,
            "obstacle": now.obstacle,
        }
        for job, now in with_status(rows)
    ]


class Jobs(Endpoints):
    queryset = Job.objects.none()
    serializer_class = JobSummary

    def queue(self, request: Request) -> Job:
        raise NotImplementedError

    def details(self, job: Any) -> dict[str, Any]:
        raise NotImplementedError

    def list(self, request: Request) -> Response:
        """Newest first."""
        return self.get_paginated_response(summaries(self.paginate_queryset(self.get_queryset())))

    def create(self, request: Request) -> Response:
        """Queue one."""
        return Response(summaries([self.queue(request)])[0], status=201)

    def retrieve(self, request: Request, pk: str) -> Response:
        """With a training's parts, a batch's runs or a scoring's scores."""
        summary = summaries([self.get_object()])[0]
        # Read again, so that a job that says "done" has its results.
        return Response(summary | self.details(self.get_object()))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="(?P<verb>cancel|retry|anywhere)")
    def control(self, request: Request, pk: str, verb: str) -> Response:
        """The verb is cancel, retry, or anywhere, which moves it to the queue for any worker."""
        controllable = access.controllable_jobs(request.user)
        job = get_object_or_404(controllable, pk=self.object_without_fields().pk)
        chunks.CONTROLS[verb](job)
        return self.retrieve(request, pk)


@extend_schema_view(create=extend_schema(request=NewTraining, responses={201: JobSummary}))
class Trainings(Jobs):
    def get_queryset(self) -> QuerySet:
        self.require_admin()
        return Training.objects.all()

    def queue(self, request: Request) -> Job:
        self.require_admin()
        given = self.checked(NewTraining)
        family, _ = catalog.find_systems(given["systems"])
        return trainings.queue_training(
            corpus=Corpus(given.pop("train"), given.pop("dev"), given.pop("limit")),
            recipe=catalog.built_in_recipe(family, given.pop("recipe")),
            owner=request.user,
            **given,
        )

    def details(self, job: Training) -> dict[str, Any]:
        parts = job.checkpoints.values("part", "figures", "tuned")
        return {"recipe": job.recipe_name, "parts": [*parts]}


@extend_schema_view(create=extend_schema(request=NewBatch, responses={201: JobSummary}))
class Batches(Jobs):
    def get_queryset(self) -> QuerySet:
        return access.visible_batches(self.request.user)

    def queue(self, request: Request) -> Job:
        self.require_admin()
        given = self.checked(NewBatch)
        lines, upload = given.pop("inputs"), given.pop("file")
        if bool(lines) == bool(upload):
            raise exceptions.ParseError("Give either inputs or a file.")
        text = "\n".join(json.dumps({"input": line}) for line in lines)
        inputs = as_file(upload) if upload else File("inputs", text.encode())
        return batches.queue_batch(inputs=inputs, owner=request.user, **given)

    def details(self, job: Any) -> dict[str, Any]:
        return {"inputs": job.inputs.count(), "runs": [*job.runs.values("system", "recipe_name")]}

    @extend_schema(responses=OpenApiTypes.BINARY)
    @action(detail=True)
    def outputs(self, request: Request, pk: str) -> HttpResponseBase:
        """Its outputs file, as JSON lines."""
        batch = self.get_object()
        return download(export_lines(batch), batch.name, "jsonl", CONTENT_TYPE)


@extend_schema_view(create=extend_schema(request=NewScoring, responses={201: JobSummary}))
class Scorings(Jobs):
    def get_queryset(self) -> QuerySet:
        return access.visible_scorings(self.request.user).defer("scores", "by_item")

    def queue(self, request: Request) -> Job:
        given = self.checked(NewScoring)
        return scorings.queue_scoring(given["batches"], given["options"], request.user)

    def details(self, job: Any) -> dict[str, Any]:
        return {"scores": job.scores, "unscored_outputs": scorings.unscored_outputs(job)}


class WorkerSummary(serializers.ModelSerializer):
    alive = serializers.BooleanField()
    job = serializers.IntegerField(source="chunk.job_id", allow_null=True)
    work = serializers.CharField(source="chunk.work", default="")

    class Meta:
        model = Worker
        fields = ["name", "device", "queue", "problem", "seen", "alive", "job", "work"]


class Workers(Endpoints):
    queryset = Worker.objects.none()
    serializer_class = WorkerSummary

    def list(self, request: Request) -> Response:
        """Each worker with its device and its work. For admins."""
        self.require_admin()
        rows = queues.with_work(self.paginate_queryset(queues.known_workers()))
        return self.get_paginated_response(WorkerSummary(rows, many=True).data)
