"""What the views of every app share."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils.encoding import force_bytes
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evalplatform.models import User

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request that has passed the sign-in check."""

    user: User


def admin_only(view: View) -> View:
    """Refuse the view to everybody but admins."""

    @wraps(view)
    def view_for_admins(request: Request, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_admin:
            raise PermissionDenied
        return view(request, **arguments)

    return view_for_admins


def page_of(request: HttpRequest, rows: Any, size: int = 25) -> Page:
    """Give the page of rows that the request's `?page=` asks for."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def absolute_url(request: HttpRequest, path: str) -> str:
    """Put the site's public address before a path, or else the one that the request used."""
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    return request.build_absolute_uri(path)


def download(
    content: Iterable[str | bytes], name: str, suffix: str, content_type: str
) -> StreamingHttpResponse:
    """Stream the content as a file for the browser to save."""
    filename = f"{slugify(name) or 'download'}.{suffix.lstrip('.')}"
    return StreamingHttpResponse(
        _in_blocks(content),
        content_type=content_type,
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def _in_blocks(content: Iterable[str | bytes]) -> Iterator[bytes]:
    """Join lines into blocks, since sending each alone takes longer than making it."""
    parts = map(force_bytes, content)
    while block := list(islice(parts, 500)):
        yield b"".join(block)
