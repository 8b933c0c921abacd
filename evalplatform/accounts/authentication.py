"""How the API knows its caller. Apart from its views, since DRF's settings import this."""

from rest_framework import authentication, exceptions

from evalplatform.core.tokens import digest
from evalplatform.models import User


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = User.objects.filter(api_token_digest=digest(key), is_active=True).first()
        if user is None:
            raise exceptions.AuthenticationFailed("This token is unknown or was revoked.")
        return user, None
