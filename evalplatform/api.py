"""What every part of the API shares, and its routes for people."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from pydantic import BaseModel
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evalplatform import accounts
from evalplatform.errors import UserError, validate
from evalplatform.files import File
from evalplatform.forms import as_file
from evalplatform.limits import TOO_DEEP, check_value
from evalplatform.models import User
from evalplatform.pages import absolute_url

LONGEST_ID = 18  # digits


class Endpoints(viewsets.GenericViewSet):
    lookup_value_regex = r"\d+"

    def initial(self, request: Request, *args: Any, **kwargs: str) -> None:
        super().initial(request, *args, **kwargs)
        if any(len(part) > LONGEST_ID for part in kwargs.values()):
            raise exceptions.NotFound

    def checked(self, kind: type[serializers.Serializer]) -> dict[str, Any]:
        """The request's fields. Every route takes them from here, and so within the limits."""
        try:
            _within_limits(self.request.data)
            serializer = kind(data=self.request.data, context={"user": self.request.user})
            serializer.is_valid(raise_exception=True)
        except RecursionError:
            raise UserError(f"The request: {TOO_DEEP}") from None
        _within_limits(serializer.validated_data)  # a multipart request's JSON is parsed only now
        return dict(serializer.validated_data)

    def paged(self, rows: QuerySet, kind: type[serializers.Serializer]) -> Response:
        return self.get_paginated_response(kind(self.paginate_queryset(rows), many=True).data)

    def require_admin(self) -> None:
        if not self.request.user.is_admin:
            raise exceptions.PermissionDenied("Only an admin can do this.")

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
            error = UserError(
                f"A request has at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, and "
                f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields of "
                f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB in all."
            )
        refusal = exceptions.ParseError(str(error)) if isinstance(error, UserError) else error
        return super().handle_exception(refusal)


def _within_limits(values: Any) -> None:
    try:
        check_value(values)
    except ValueError as error:
        raise UserError(f"The request: {error}") from None


class FilesField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.FileField(), default=list, **options)

    def to_internal_value(self, data: Any) -> list[File]:
        return [as_file(upload) for upload in super().to_internal_value(data)]


def model_field(model: type[BaseModel]) -> serializers.Field:
    """An optional object, which a multipart request sends as JSON text."""

    @extend_schema_field(model)
    class Field(serializers.JSONField):
        def to_internal_value(self, data: Any) -> BaseModel:
            return validate(model, super().to_internal_value(data), self.field_name)

    return Field(required=False)


class Person(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "username", "role", "is_active"]
        read_only_fields = ["is_active"]


class Activity(serializers.Serializer):
    is_active = serializers.BooleanField()


class People(Endpoints):
    queryset = User.objects.none()
    serializer_class = Person

    def get_queryset(self) -> QuerySet:
        self.require_admin()
        return User.objects.order_by("username")

    def list(self, request: Request) -> Response:
        """Every account. For admins, like all of these routes."""
        return self.paged(self.get_queryset(), Person)

    def create(self, request: Request) -> Response:
        """Add a person. They need a sign-in link next."""
        self.require_admin()
        user = accounts.create_user(**{"role": User.Role.RESEARCHER} | self.checked(Person))
        return Response(Person(user).data, 201)

    @extend_schema(request=Activity)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Disable or enable somebody else's account."""
        user = self.get_object()
        if user == request.user:
            raise UserError("You cannot disable yourself.")
        user.is_active = self.checked(Activity)["is_active"]
        user.save(update_fields=["is_active"])
        return Response(Person(user).data)

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def link(self, request: Request, pk: str) -> Response:
        """A one-time link with which they set a password."""
        return Response({"link": absolute_url(request, accounts.sign_in_path(self.get_object()))})
