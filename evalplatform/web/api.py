"""What every part of the API shares."""

import json
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db.models import QuerySet
from django.http import QueryDict
from drf_spectacular.utils import extend_schema_field
from pydantic import BaseModel
from rest_framework import exceptions, serializers, viewsets
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response

from evalplatform.core.errors import Cure, UserError, validate
from evalplatform.core.limits import TOO_DEEP, check_value
from evalplatform.files.file import File
from evalplatform.web.forms import as_file

LONGEST_ID = 18  # digits


class Endpoints(viewsets.GenericViewSet):
    lookup_value_regex = r"\d+"

    def initial(self, request: Request, *args: Any, **kwargs: str) -> None:
        super().initial(request, *args, **kwargs)
        if any(len(part) > LONGEST_ID for part in kwargs.values()):
            raise exceptions.NotFound
        if request.query_params and request.method not in ("GET", "HEAD"):
            raise UserError("Send the fields in the request's body, not in its address.")

    def checked(self, kind: type[serializers.Serializer]) -> dict[str, Any]:
        """The request's fields. Every route takes them from here, and so within the limits."""
        try:
            _within_limits(self.request.data)
            serializer = kind(data=self.request.data, context={"user": self.request.user})
            serializer.is_valid(raise_exception=True)
            refuse_unread_fields(serializer)
        except RecursionError:
            raise UserError(f"The request: {TOO_DEEP}") from None
        _within_limits(serializer.validated_data)  # a multipart request's JSON is parsed only now
        return dict(serializer.validated_data)

    def object_without_fields(self) -> Any:
        """Give the object of a route that takes no fields, and refuse any that were sent."""
        subject = self.get_object()
        self.checked(serializers.Serializer)
        return subject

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
        if isinstance(error, UserError):
            error = exceptions.ParseError(error.worded(as_request_field))
        return super().handle_exception(error)


def as_request_field(cure: Cure) -> str:
    """Name a setting as a request sends it."""
    field = f"{cure.group}.{cure.path}"
    return field if cure.value is None else f"{field} = {json.dumps(cure.value)}"


def refuse_unread_fields(serializer: serializers.Serializer) -> None:
    """Refuse what DRF would pass over in silence: a field that it lacks, or a second value."""
    sent, problems = serializer.initial_data, {}
    fields = {name: field for name, field in serializer.fields.items() if not field.read_only}
    is_form = isinstance(sent, QueryDict)
    for name in sent:
        field = _form_field(name, fields) if is_form else fields.get(name)
        if field is None and name != "csrfmiddlewaretoken":
            known = f"Its fields are: {', '.join(fields)}." if fields else "It takes none."
            problems[name] = [f"This route has no such field. {known}"]
        elif is_form and len(sent.getlist(name)) > 1 and not _is_list(field):
            problems[name] = ["This field takes one value."]
        elif field is not None and name != field.field_name and field.field_name in sent:
            problems[name] = [f"Send {field.field_name} either whole or entry by entry."]
    if problems:
        raise exceptions.ValidationError(problems)


def _form_field(name: str, fields: dict[str, serializers.Field]) -> serializers.Field | None:
    """A form can also send an object's entry as `name.key`, and a list's as `name[0]`."""
    if isinstance(parent := fields.get(name.partition(".")[0]), serializers.DictField):
        return parent
    if _is_list(parent := fields.get(name.partition("[")[0])):
        return parent
    return fields.get(name)


def _is_list(field: serializers.Field | None) -> bool:
    return isinstance(field, serializers.ListField)


def _within_limits(values: Any) -> None:
    try:
        check_value(values)
    except ValueError as error:
        raise UserError(f"The request: {error}") from None


class FileListField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.FileField(), default=list, **options)

    def to_internal_value(self, data: Any) -> list[File]:
        return [as_file(upload) for upload in super().to_internal_value(data)]


class ObjectField(serializers.DictField):
    """An object, which a form sends as JSON text, or entry by entry as `name.key`."""

    def get_value(self, dictionary: Any) -> Any:
        entries = super().get_value(dictionary)
        text = isinstance(dictionary, QueryDict) and dictionary.get(self.field_name)
        if entries or not text:
            return entries
        try:
            return json.loads(text)
        except ValueError:
            raise UserError(f"{self.field_name} must be a JSON object.") from None


class OptionalBoolean(serializers.BooleanField):
    """DRF takes a form's missing boolean for a box that was not ticked, and so for false."""

    default_empty_html = empty


def model_field(model: type[BaseModel]) -> serializers.Field:
    """An optional object, which a multipart request sends as JSON text."""

    @extend_schema_field(model)
    class Field(serializers.JSONField):
        def to_internal_value(self, data: Any) -> BaseModel:
            return validate(model, super().to_internal_value(data), self.field_name)

    return Field(required=False)
