"""Making accounts. Nobody is given a password: each person sets one through a one-time link."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from evalplatform.models import User
from evalplatform.tokens import digest, new_token


def create_user(username: str, role: str) -> User:
    user = User(username=username, role=role)
    user.set_unusable_password()
    user.save()
    return user


def sign_in_path(user: User) -> str:
    """Works for three days, or until the user has set a password or signed in."""
    token = default_token_generator.make_token(user)
    return reverse("welcome", args=[urlsafe_base64_encode(str(user.pk).encode()), token])


def first_admin_path() -> str | None:
    """The first admin's link, for as long as no admin can sign in."""
    admins = list(User.objects.filter(role=User.Role.ADMIN, is_active=True).order_by("pk"))
    if any(admin.has_usable_password() for admin in admins):
        return None
    return sign_in_path(admins[0] if admins else create_user("admin", User.Role.ADMIN))


def renew_api_token(user: User) -> str:
    token = new_token()
    User.objects.filter(pk=user.pk).update(api_token_digest=digest(token))
    return token


def revoke_api_token(user: User) -> None:
    User.objects.filter(pk=user.pk).update(api_token_digest="")
