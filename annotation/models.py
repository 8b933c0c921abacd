"""Studies, their tasks, and what raters answered."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.rubrics import Rubric
from evalplatform.tokens import new_token
from generation.models import Batch


class Study(models.Model):
    name = models.CharField(max_length=200, unique=True)
    frozen_rubric = models.JSONField()
    raters_per_task = models.PositiveSmallIntegerField()
    batches = models.ManyToManyField(Batch, related_name="studies")
    recipes = models.JSONField()  # by system
    gaps = models.JSONField(default=dict)  # by system, the items that it has no output for
    researchers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="studies")
    is_open = models.BooleanField(default=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @cached_property
    def rubric(self) -> Rubric:
        return Rubric.model_validate(self.frozen_rubric)


class Task(models.Model):
    """One screen, with its own copy of the texts."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="tasks")
    key = models.CharField(max_length=32, unique=True, default=new_token)  # all that raters see
    item = models.TextField()
    input = models.TextField()
    columns = models.JSONField(default=dict)
    texts = models.JSONField()
    credits = models.JSONField()  # for each text, every [system, rank] that gave it

    def __str__(self) -> str:
        return self.key


class Rater(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="raters")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=200, blank=True)  # for the researcher; never exported
    token_digest = models.CharField(max_length=64, unique=True)
    is_revoked = models.BooleanField(default=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_rater_a_number"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_a_user"),
        ]

    def __str__(self) -> str:
        return f"r{self.number}"


class Slot(models.Model):
    """A place for one rater on one task. They are handed out in the order of their ids."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="slots")
    task = models.ForeignKey(Task, models.PROTECT, related_name="slots")
    rater = models.ForeignKey(Rater, models.PROTECT, null=True, related_name="slots")
    taken = models.DateTimeField(null=True)
    is_done = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["task", "rater"], name="one_slot_a_rater_and_task"),
            models.UniqueConstraint(
                fields=["rater"], condition=models.Q(is_done=False), name="one_open_slot_a_rater"
            ),
        ]
        indexes = [
            models.Index(
                fields=["study", "id"], condition=models.Q(is_done=False), name="open_slots"
            )
        ]

    def __str__(self) -> str:
        return f"slot {self.pk}"


class Response(models.Model):
    """One rater's answers to one screen. Never changed: a correction is the next revision."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="responses")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="responses")
    revision = models.PositiveIntegerField()
    answers = models.JSONField()  # "text.step", then question; null where it was not asked
    seconds = models.FloatField(null=True)
    is_late = models.BooleanField(default=False)  # kept, but in no report
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["task", "rater", "revision"], name="one_response_a_revision"
            )
        ]

    def __str__(self) -> str:
        return f"response {self.pk}"


class Upload(models.Model):
    """Ratings made elsewhere, kept as the files that they came in."""

    name = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="uploads")
    options = models.JSONField(default=dict)  # how to read them
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])


class UploadedFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    data = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
