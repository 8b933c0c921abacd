"""Workers over HTTP. They are for admins."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evalplatform.web.api import Endpoints
from generation.jobs import queues
from generation.models import Worker


class WorkerSummary(serializers.ModelSerializer):
    alive = serializers.BooleanField()
    job = serializers.IntegerField(source="chunk.job_id", allow_null=True)
    work = serializers.CharField(default="")

    class Meta:
        model = Worker
        fields = ["name", "device", "queue", "problem", "seen", "alive", "job", "work"]


class Workers(Endpoints):
    queryset = Worker.objects.none()
    serializer_class = WorkerSummary

    def list(self, request: Request) -> Response:
        """List each worker with its device and its work. For admins."""
        self.require_admin()
        workers = queues.with_work(self.paginate_queryset(queues.known_workers()))
        return self.get_paginated_response(WorkerSummary(workers, many=True).data)
