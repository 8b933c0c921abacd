"""Refusing a large request before it is stored, unless it comes from somebody who is signed in.

Waitress stores a whole body before Django sees any of it, so this has to be done in its parser.
"""

from functools import cached_property

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import HttpRequest, parse_cookie
from rest_framework.exceptions import AuthenticationFailed
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from evalplatform.accounts.authentication import TokenAuthentication
from evalplatform.core.limits import MAX_BEFORE_SIGN_IN

REFUSAL = (
    f"A request of more than {MAX_BEFORE_SIGN_IN >> 20} MiB needs a sign-in or a valid API token. "
    "Sign in, and send it again."
)


class GuardedParser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        # A chunked body announces no length, so it is counted as it comes.
        size = max(self.content_length, self.body_bytes_received)
        if size > MAX_BEFORE_SIGN_IN and not self.is_signed_in:
            self.error, self.completed = RequestEntityTooLarge(REFUSAL), True
        if self.completed:
            self.expect_continue = False  # or Waitress would ask for a body that it has refused
        return consumed

    @cached_property
    def is_signed_in(self) -> bool:
        request = HttpRequest()
        request.META["HTTP_AUTHORIZATION"] = self.headers.get("AUTHORIZATION", "")
        cookies = parse_cookie(self.headers.get("COOKIE", ""))
        request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
        try:
            has_token = TokenAuthentication().authenticate(request) is not None
            return has_token or get_user(request).is_authenticated
        except AuthenticationFailed:
            return False
        finally:
            connection.close()  # Django looks after connections only in the threads of requests


class GuardedChannel(HTTPChannel):
    parser_class = GuardedParser
