"""One class and one line in the table add a format of outputs file, everywhere at once."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.models import Study
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.outputs.formats import catalog
from generation.outputs.formats.interface import OutputRow
from generation.outputs.reading import read_outputs

SCRIPT = b"SCRIPT\nWhy? / ours / Because.\nWhy? / old / No idea.\n"


class Script:
    def is_mine(self, file):
        return file.content.startswith(b"SCRIPT")

    def read(self, files, reading, notes):
        for number, file in files.items():
            for line, text in list(file.lines())[1:]:
                values = dict(zip(["input", "system", "output"], text.split(" / "), strict=True))
                yield OutputRow(f"{file.name}, line {line}", f"{file.name} (file {number})", values)


@pytest.fixture(autouse=True)
def with_scripts(monkeypatch):
    monkeypatch.setattr(catalog, "OUTPUTS_FORMATS", {"script": Script(), **catalog.OUTPUTS_FORMATS})


def test_it_is_read_and_checked_beside_another_format():
    script = File("a.txt", SCRIPT)
    outputs = read_outputs([script, File("new.csv", b"input,output\nWhy?,Why not?\n")])
    assert [(entry.item, entry.system, entry.outputs) for entry in outputs.system_outputs] == [
        ("1", "ours", ["Because."]),
        ("1", "old", ["No idea."]),
        ("1", "new", ["Why not?"]),
    ]
    with pytest.raises(UserError, match=r"“ours” has an output .* in a\.txt \(file 1\) too"):
        read_outputs([script, script])


def test_the_command_reads_it(db, tmp_path):
    (tmp_path / "a.txt").write_bytes(SCRIPT)
    call_command("study", "create", "Pilot", "--outputs", tmp_path / "a.txt", "--rubric", "likert")
    assert set(Study.objects.get().recipes) == {"ours", "old"}


def test_the_page_reads_it(owner):
    form = {"name": "Pilot", "rubric": "likert", "outputs": SimpleUploadedFile("a.txt", SCRIPT)}
    page = owner.post("/studies/new/", form, follow=True)
    assert set(page.context["outputs"].recipes) == {"ours", "old"}


def test_the_api_reads_it(owner):
    fields = {"name": "Pilot", "rubric": "likert", "files": SimpleUploadedFile("a.txt", SCRIPT)}
    assert owner.post("/api/studies/", fields).status_code == 201
    assert set(Study.objects.get().recipes) == {"ours", "old"}
