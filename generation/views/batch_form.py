"""The form that queues a batch."""

from typing import Any, Literal, get_args, get_origin

from django import forms

from evalplatform.files.file import File
from evalplatform.models import User
from evalplatform.web.forms import as_file
from generation import batches
from generation.checkpoints import latest_checkpoints, recipe_name
from generation.models import Batch, Checkpoint
from generation.systems import catalog
from generation.systems.interface import Family, System
from generation.views.forms import JobForm


class BatchForm(JobForm):
    """Beside these fields, it has one named SYSTEM.SETTING for each setting of a usable system."""

    kind = Batch.KIND

    text = forms.CharField(
        label="Paste inputs", widget=forms.Textarea({"rows": 6}), required=False, strip=False
    )
    file = forms.FileField(
        label="Or upload them",
        required=False,
        help_text="A text file, a table with an “input” column, or a file in the training format.",
    )

    def __init__(self, family: Family, *args: Any) -> None:
        super().__init__(family, *args)
        self.fields["text"].help_text = family.input_help
        self.fields["text"].widget.attrs["placeholder"] = family.input_example
        # By the name of each system that is trained, or needs no training.
        self.checkpoints: dict[str, list[Checkpoint]] = {}
        for system in family.systems:
            checkpoints = latest_checkpoints(system)
            if checkpoints is not None:
                self.checkpoints[system.name] = checkpoints
                self._add_settings(system, checkpoints)
        trained = [name for name, checkpoints in self.checkpoints.items() if checkpoints]
        self.initial["systems"] = trained[:2]
        self.nothing_to_run = not self.checkpoints

    def _add_settings(self, system: System, checkpoints: list[Checkpoint]) -> None:
        for key, default in batches.resolve_settings(system, checkpoints, changes={}):
            setting = system.settings.model_fields[key]
            self.fields[f"{system.name}.{key}"] = forms.CharField(
                label=setting.title or key,
                help_text=setting.description or "",
                required=False,
                widget=_setting_widget(setting.annotation, default),
            )

    def systems_shown(self) -> list[dict[str, Any]]:
        return [
            {
                "system": system,
                "usable": system.name in self.checkpoints,
                "recipe": recipe_name(self.checkpoints.get(system.name, [])),
                "settings": [field for field in self if field.name.startswith(f"{system.name}.")],
            }
            for system in self.family.systems
        ]

    def clean(self) -> None:
        super().clean()
        if self.has_error("file"):
            return
        text, file = self.cleaned_data.get("text", "").strip(), self.cleaned_data.get("file")
        if text and file:
            self.add_error("text", "Paste inputs or upload a file, not both.")
        elif not text and not file:
            self.add_error("text", "Paste inputs or upload a file.")

    def save(self, owner: User) -> Batch:
        entered = self.cleaned_data
        changes: dict[str, dict[str, Any]] = {}
        for name, value in entered.items():
            system, _, key = name.partition(".")
            if value and system in entered["systems"]:
                changes.setdefault(system, {})[key] = catalog.parse_value(value)
        if entered["file"]:
            inputs = as_file(entered["file"])
        else:
            inputs = File("pasted inputs", entered["text"].encode())
        return batches.queue_batch(
            entered["systems"],
            inputs,
            changes=changes,
            limit=entered["limit"],
            owner=owner,
            **self.job_options(),
        )


def _setting_widget(annotation: Any, default: Any) -> forms.Widget:
    """Make a widget that starts empty, so that the setting follows a training that may tune it."""
    if annotation is bool:
        options = [("true", "yes"), ("false", "no")]
        default = "yes" if default else "no"
    elif get_origin(annotation) is Literal:
        options = [(str(value), str(value)) for value in get_args(annotation)]
    else:
        return forms.TextInput({"placeholder": "" if default is None else f"Default ({default})"})
    return forms.Select(choices=[("", f"Default ({default})"), *options])
