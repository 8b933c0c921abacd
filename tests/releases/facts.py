"""What an installation holds, as JSON. Runs in its own process, on that installation's settings."""

import hashlib
import json
import subprocess
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings
from django.db.models import JSONField
from django.test import Client

from annotation.models import Study, Upload
from annotation.reports.formats import FORMATS
from annotation.results.exports import export_lines
from annotation.results.reporting import study_report
from annotation.results.uploads import upload_report
from evalplatform.operations.database import prepare_database  # noqa: F401 (for `ask`)
from generation.models import Batch, Checkpoint
from generation.outputs import stored
from tests.servers import MANAGE

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))


def ask(site, call):
    """The value of a call to a function below, on that site, opened as any command opens it."""
    code = f"from tests.releases.facts import *; prepare_database(); print(json.dumps({call}))"
    command = [*MANAGE, "shell", "-v", "0", "-c", code]
    return json.loads(subprocess.check_output(command, env=site.environment))


def lay_out(release, home):
    """The data folder as that release left it."""
    with ZipFile(release / "backup.zip") as backup:
        backup.extractall(home)
    (home / "database.sqlite3").rename(home / "db.sqlite3")


def rows():
    """Every value of every table, to the microsecond, and with JSON's keys in their order."""
    return {
        model._meta.label: [
            [str(value) for value in row] for row in model.objects.order_by("pk").values_list()
        ]
        for model in apps.get_models(include_auto_created=True)
    }


def stored_json():
    """Give every JSON value by its field, with its keys in their order."""
    return {
        str(field): [str(getattr(row, field.name)) for row in model.objects.order_by("pk")]
        for model in apps.get_models()
        for field in model._meta.local_fields
        if isinstance(field, JSONField)
    }


def files():
    paths = (
        path for checkpoint in Checkpoint.objects.all() for path in checkpoint.folder.rglob("*")
    )
    return {
        path.relative_to(settings.CHECKPOINTS).as_posix(): hashlib.sha256(
            path.read_bytes()
        ).hexdigest()
        for path in sorted(paths)
        if path.is_file()
    }


def exports():
    facts = {
        f"{study}, {table}.csv": "".join(export_lines(study, table))
        for study in Study.objects.exclude(state="draft")
        for table in ("ratings", "late", "comments")
    }
    for batch in Batch.objects.all():
        facts[f"batch {batch.pk}.jsonl"] = "".join(stored.export_lines(batch))
    return facts


def reports():
    study_reports = list(map(study_report, Study.objects.exclude(state="draft")))
    study_reports += map(upload_report, Upload.objects.all())
    return [json.loads(FORMATS["json"].render(report)) for report in study_reports]


def access(keys):
    """The status that each link, token and password gets. Signing in writes rows."""

    def client(**headers):
        return Client(headers={"Host": "localhost", **headers})

    statuses = {path: client().get(path).status_code for path in keys["links"]}
    for name, header in keys["headers"].items():
        statuses[name] = client(**{name: header}).get("/api/studies/").status_code
    for name, password in keys["passwords"].items():
        signed_in = client().post("/sign-in/", {"username": name, "password": password})
        statuses[name] = signed_in.status_code
    return statuses


def everything(keys):
    held = {"rows": rows(), "files": files(), "exports": exports(), "reports": reports()}
    return held | {"access": access(keys)}
