"""A new system or family is one new file and one line in a table, here in a copy of the code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

NEW_SYSTEM = """
from evalplatform.core.options import OptionGroup
from generation.systems.interface import Result, System


class StallSettings(OptionGroup):
    steps: int = 1


def load(folders, settings):
    return lambda titles, seed: [Result([["Wait."] * settings.steps]) for _ in titles]


SYSTEM = System(
    name="stall", title="Stall", summary="Waits.", parts=(), settings=StallSettings, load=load
)
"""
NEW_FAMILY = """
from pathlib import Path

from evalplatform.core.options import OptionGroup
from generation.systems.inputs import collect_inputs, list_records
from generation.systems.interface import Family, Result, System


def load(folders, settings):
    return lambda texts, seed: [Result([text.upper()]) for text in texts]


SHOUT = System(
    name="shout", title="Shout", summary="Shouts.", parts=(), settings=OptionGroup, load=load
)
FAMILY = Family(
    name="loud",
    title="Louder texts",
    input_help="One text a line.",
    input_example="hello",
    systems=(SHOUT,),
    read_inputs=lambda file: collect_inputs(file, list_records(file), str),
    folder=Path(__file__).parent,
)
"""
VISIT_PAGES = """
from django.test import Client
from django.urls import reverse
from evalplatform.models import User
from generation.models import Output

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create(username="ada", role="admin"))
for address in [
    reverse("new-batch") + "?family=loud",
    reverse("output", args=[Output.objects.get().pk]),
    reverse("new-training"),
    reverse("new-training") + "?family=loud",
]:
    page = client.get(address)
    print(page.status_code, "shout" in page.text.lower() or "Louder texts" in page.text)
"""


class Copy:
    def __init__(self, folder):
        self.folder = folder
        for name in ("evalplatform", "generation", "annotation", "templates"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "manage.py", folder)

    def add(self, module, source, *, table, line, becomes):
        """Write the module, and import it into the table's file, where one line changes."""
        (self.folder / f"{module.replace('.', '/')}.py").write_text(source)
        package, _, name = module.rpartition(".")
        text = (self.folder / table).read_text()
        assert text.count(line) == 1
        changed = f"from {package} import {name}\n" + text.replace(line, becomes)
        (self.folder / table).write_text(changed)

    def run(self, *arguments):
        done = subprocess.run(
            [sys.executable, "manage.py", *arguments],
            cwd=self.folder,
            env={**os.environ, "EVALPLATFORM_HOME": str(self.folder / "home")},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def figures(self, system, table, *options):
        """Run the system on a table of inputs, and give its figure for each metric."""
        (self.folder / "in.csv").write_text(table)
        self.run("generate", system, "--inputs", "in.csv", "--output", "out.jsonl", *options)
        scores = self.run("score", "out.jsonl", "--set", "bertscore=false", "--format", "json")
        metrics = json.loads(scores)["metrics"]
        return {metric["name"]: metric["systems"][system]["value"] for metric in metrics}


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_new_system_runs_with_its_settings_and_gets_its_familys_metrics(copy):
    copy.add(
        "generation.systems.subevent_writer.stall",
        NEW_SYSTEM,
        table="generation/systems/subevent_writer/__init__.py",
        line="systems=(",
        becomes="systems=(stall.SYSTEM,",
    )
    figures = copy.figures("stall", "title,steps\nnap,Lie down.|Sleep.\n", "--set", "steps=4")
    assert (figures["Length bias"], figures["Repeated steps (%)"]) == (2, 75)


def test_a_new_family_runs_is_scored_and_has_its_pages(copy):
    copy.add(
        "generation.systems.loud",
        NEW_FAMILY,
        table="generation/systems/catalog.py",
        line="dip.FAMILY",
        becomes="dip.FAMILY, loud.FAMILY",
    )
    figures = copy.figures("shout", "input,reference\ngo home,GO AWAY\n")
    assert figures["B-1 (precision)"] == 50
    pages = copy.run("shell", "-v", "0", "-c", VISIT_PAGES).splitlines()
    # It has nothing to train, so the page for a new training leaves it out.
    assert pages == ["200 True", "200 True", "200 False", "404 False"]
