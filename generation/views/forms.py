"""The forms that queue trainings and batches."""

from typing import Any, Literal, get_args, get_origin

from django import forms

from evalplatform.core.limits import MAX_NUMBER
from evalplatform.files.file import File
from evalplatform.models import User
from evalplatform.web.forms import FilesField, UploadingForm, as_file
from generation import batches, trainings
from generation.jobs import queues
from generation.jobs.access import visible_batches
from generation.models import Batch, Queue, Training
from generation.systems import catalog
from generation.systems.interface import Corpus, Family, System


class BatchesField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, user: User, **options: Any) -> None:
        messages = {"required": "Choose at least one batch."}
        super().__init__(visible_batches(user), error_messages=messages, **options)

    def label_from_instance(self, batch: Batch) -> str:
        uploaded = f", uploaded {batch.created:%d %b %Y}" * batch.imported
        return f"{batch.name} (batch {batch.pk}{uploaded})"

    def clean(self, value: Any) -> Any:
        return list(super().clean(value))


class JobForm(UploadingForm):
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")
    systems = forms.MultipleChoiceField(error_messages={"required": "Choose at least one system."})
    limit = forms.IntegerField(
        label="Use only the first", min_value=1, max_value=MAX_NUMBER, required=False
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_NUMBER, initial=0, required=False)
    queue = forms.ChoiceField(label="Run on", choices=Queue, initial=Queue.ANY, required=False)

    def __init__(self, family: Family, *args: Any) -> None:
        super().__init__(*args)
        self.family = family
        self.choices("systems", [system.name for system in family.systems])

    def choices(self, field: str, names: list[str]) -> None:
        self.fields[field].choices = [(name, name) for name in names]  # type: ignore[attr-defined]

    @property
    def options_open(self) -> bool:
        """Nothing that was entered, or that is wrong, stays folded away."""
        folded = {"name", "limit", "seed", "queue", "dev", "changes"}
        return self.is_bound and bool(folded & {*self.changed_data, *self.errors})

    def shared(self, owner: User) -> dict[str, Any]:
        given = self.cleaned_data
        fields = {"name": given["name"], "seed": given["seed"] or 0, "queue": given["queue"]}
        return fields | {"owner": owner}


class TrainingForm(JobForm):
    train = FilesField(label="Training files", required=False)
    sample = forms.BooleanField(label="Use the small model-written sample", required=False)
    dev = FilesField(
        label="Dev files", required=False, help_text="Without them, part of the data is held out."
    )
    recipe = forms.ChoiceField()
    changes = forms.CharField(
        label="Changes to the recipe",
        widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
        required=False,
    )

    def __init__(self, family: Family, *args: Any) -> None:
        super().__init__(family, *args)
        self.systems_shown = [system for system in family.systems if system.parts]
        self.recipes = {
            name: catalog.read_recipe(catalog.built_in_recipe(family, name))
            for name in catalog.recipe_paths(family)
        }
        self.choices("recipe", list(self.recipes))
        gpu = queues.has_gpu()
        self.initial["queue"] = Queue.GPU if gpu else Queue.ANY
        self.initial["recipe"] = catalog.default_recipe(family, gpu)
        self.initial["systems"] = [system.name for system in family.systems[:2]]
        self.fields["train"].help_text = family.data_help
        part = family.systems[0].parts[0].name
        self.fields[
            "changes"
        ].help_text = (
            f"One a line, such as {part}.epochs=2, or {part}.model= and a hub name or a folder."
        )

    def clean(self) -> None:
        super().clean()
        if not (self.cleaned_data.get("train") or self.cleaned_data["sample"] or self.errors):
            self.add_error("train", "Choose training files, or use the sample.")

    def save(self, owner: User) -> Training:
        given = self.cleaned_data
        sample = catalog.sample_files(self.family) if given["sample"] else []
        return trainings.queue_training(
            given["systems"],
            Corpus(given["train"] + sample, given["dev"], given["limit"]),
            catalog.built_in_recipe(self.family, given["recipe"]),
            changes=catalog.parse_changes(filter(str.strip, given["changes"].splitlines())),
            **self.shared(owner),
        )


class BatchForm(JobForm):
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
        self.checkpoints = {
            each.name: trainings.latest_checkpoints(each) for each in family.systems
        }
        trained = [name for name, found in self.checkpoints.items() if found]
        self.initial["systems"] = trained[:2]
        self.nothing_to_run = all(found is None for found in self.checkpoints.values())
        for system in family.systems:
            if (found := self.checkpoints[system.name]) is not None:
                for key, value in batches.resolve_settings(system, found, {}):
                    info = system.settings.model_fields[key]
                    self.fields[f"{system.name}.{key}"] = forms.CharField(
                        label=info.title or key,
                        help_text=info.description or "",
                        required=False,
                        widget=_setting_widget(system, key, value),
                    )

    def systems_shown(self) -> list[dict[str, Any]]:
        return [
            {
                "system": system,
                "usable": self.checkpoints[system.name] is not None,
                "recipe": trainings.recipe_name(self.checkpoints[system.name] or []),
                "settings": [field for field in self if field.name.startswith(f"{system.name}.")],
            }
            for system in self.family.systems
        ]

    def clean(self) -> None:
        super().clean()
        text, file = self.cleaned_data.get("text", "").strip(), self.cleaned_data.get("file")
        if bool(text) == bool(file) and not self.has_error("file"):
            problem = "Paste inputs or upload a file" + ", not both" * bool(file)
            self.add_error("text", f"{problem}.")

    def save(self, owner: User) -> Batch:
        given = self.cleaned_data
        changes: dict[str, dict[str, Any]] = {}
        for name, value in given.items():
            system, _, key = name.partition(".")
            if value and system in given["systems"]:
                changes.setdefault(system, {})[key] = catalog.parse_value(value)
        pasted = File("pasted inputs", given["text"].encode())
        return batches.queue_batch(
            given["systems"],
            as_file(given["file"]) if given["file"] else pasted,
            changes=changes,
            limit=given["limit"],
            **self.shared(owner),
        )


def _setting_widget(system: System, key: str, default: Any) -> forms.Widget:
    """Left empty, a setting follows the training, which may yet tune it."""
    annotation = system.settings.model_fields[key].annotation
    if annotation is bool:
        options = [("true", "yes"), ("false", "no")]
        default = "yes" if default else "no"
    elif get_origin(annotation) is Literal:
        options = [(str(value), str(value)) for value in get_args(annotation)]
    else:
        return forms.TextInput({"placeholder": "" if default is None else f"Default ({default})"})
    return forms.Select(choices=[("", f"Default ({default})"), *options])
