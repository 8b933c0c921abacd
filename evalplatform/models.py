"""Accounts, which raters do not need, and the base of stored files."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models

from evalplatform.files import File


class User(AbstractBaseUser):
    class Role(models.TextChoices):
        RESEARCHER = "researcher"
        ADMIN = "admin"

    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.CharField(max_length=20, choices=Role, default=Role.RESEARCHER)
    is_active = models.BooleanField(default=True)
    api_token_digest = models.CharField(max_length=64, blank=True, db_index=True)

    objects = BaseUserManager["User"]()
    USERNAME_FIELD = "username"

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN


class StoredFile(models.Model):
    """An upload, kept in the database so that every process can read it."""

    name = models.CharField(max_length=255)
    data = models.BinaryField()

    class Meta:
        abstract = True
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> File:
        return File(self.name, bytes(self.data))
