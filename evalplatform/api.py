"""How the API knows its caller, and how it refuses."""

from typing import Any

from rest_framework import authentication, exceptions
from rest_framework.response import Response

from evalplatform.errors import UserError
from evalplatform.models import User
from evalplatform.tokens import digest


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = User.objects.filter(api_token_digest=digest(key), is_active=True).first()
        if user is None:
            raise exceptions.AuthenticationFailed("This token is unknown or was revoked.")
        return user, None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Imported here because DRF's views import this module, through the settings.
    from rest_framework.views import exception_handler

    if isinstance(error, UserError):
        error = exceptions.ParseError(str(error))
    return exception_handler(error, context)
