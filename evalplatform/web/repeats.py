"""A form that is sent twice, as by a double click, is carried out once.

Each showing of a page has a CSRF token of its own, which tells a repeat from a new wish for the
same thing. Results are kept in the memory of the one web server, since they include links that
must not reach the disk.
"""

import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest

from evalplatform.core.tokens import digest

ActResult = TypeVar("ActResult")
KEEP_SECONDS = 3600  # a second click sends its files again, which can take long
DOUBLE_CLICK_SECONDS = 5


@dataclass
class Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    touched: float = field(default_factory=time.monotonic)
    is_done: bool = False
    result: Any = None


_submissions: dict[str, Submission] = {}
_submissions_lock = threading.Lock()


def once(request: HttpRequest, act: Callable[[], ActResult]) -> ActResult:
    """Do what a form asks, or, for a repeat, wait for the first request and give its result.

    An act that raises an error is not remembered, so it can be tried again.
    """
    if "csrfmiddlewaretoken" not in request.POST:  # it comes from no page
        return act()
    submission = _find_or_add_submission(_fingerprint(request))
    with submission.lock:
        if not submission.is_done or _is_deleted(submission.result):
            submission.result = act()
            submission.is_done = True
            submission.touched = time.monotonic()
        elif time.monotonic() - submission.touched > DOUBLE_CLICK_SECONDS:
            messages.info(request, "You had sent that form before. This is what it did then.")
        return submission.result


def is_repeat(request: HttpRequest) -> bool:
    """Tell whether this very form has been handed to `once` before."""
    return _fingerprint(request) in _submissions


def _find_or_add_submission(fingerprint: str) -> Submission:
    """Give the submission with this fingerprint, after forgetting those that are too old."""
    with _submissions_lock:
        for key, submission in list(_submissions.items()):
            is_old = time.monotonic() - submission.touched > KEEP_SECONDS
            if is_old and not submission.lock.locked():
                del _submissions[key]
        return _submissions.setdefault(fingerprint, Submission())


def _fingerprint(request: HttpRequest) -> str:
    """Hash the sender's session, the address, and every field and file of the form."""
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((name, upload.name, content.hexdigest()))
    fields = list(request.POST.lists())
    return digest(ascii([request.session.session_key, request.get_full_path(), fields, files]))


def _is_deleted(result: Any) -> bool:
    if not isinstance(result, Model):
        return False
    return not type(result)._default_manager.filter(pk=result.pk).exists()
