"""Batches and their outputs over HTTP."""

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

from evalplatform.files.file import File
from evalplatform.web.forms import as_file
from evalplatform.web.pages import download
from generation.api.jobs import JobEndpoints, JobSummary, NewJob
from generation.batches import queue_batch, visible_batches
from generation.models import Batch, Job
from generation.outputs.stored import CONTENT_TYPE, export_lines


class BatchIdsField(serializers.ListField):
    """The ids of batches that the user may see, which are read as those batches."""

    child = serializers.IntegerField()

    def to_internal_value(self, data: Any) -> list[Batch]:
        visible = visible_batches(self.context["user"])
        return [get_object_or_404(visible, pk=pk) for pk in set(super().to_internal_value(data))]


class NewBatch(NewJob):
    inputs = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)
    file = serializers.FileField(default=None)


@extend_schema_view(create=extend_schema(request=NewBatch, responses={201: JobSummary}))
class Batches(JobEndpoints):
    def get_queryset(self) -> QuerySet:
        return visible_batches(self.request.user)

    def queue(self, request: Request) -> Job:
        self.require_admin()
        fields = self.validated_fields(NewBatch)
        texts, upload = fields.pop("inputs"), fields.pop("file")
        if bool(texts) == bool(upload):
            raise exceptions.ParseError("Give either inputs or a file.")
        if upload:
            inputs = as_file(upload)
        else:
            json_lines = "\n".join(json.dumps({"input": text}) for text in texts)
            inputs = File("inputs", json_lines.encode())
        return queue_batch(inputs=inputs, owner=request.user, **fields)

    def details(self, job: Batch) -> dict[str, Any]:
        runs = job.runs.values("system", "recipe_name")
        return {"inputs": job.inputs.count(), "runs": list(runs)}

    @extend_schema(responses=OpenApiTypes.BINARY)
    @action(detail=True)
    def outputs(self, request: Request, pk: str) -> HttpResponseBase:
        """Download its outputs file, as JSON lines."""
        batch = self.get_object()
        return download(export_lines(batch), batch.name, "jsonl", CONTENT_TYPE)
