"""One class and one line in the table add a format of ratings file, everywhere at once."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.ratings.formats import catalog
from annotation.ratings.formats.interface import RatingsTable
from evalplatform.files.tables import Record, as_table

DIARY = b"""RATING DIARY
r1 gave ours 5 on q1
r1 gave ours 4 on q2
r1 gave old 1 on q1
r1 gave old 2 on q2
"""


class Diary:
    """Sentences, which no reader of tables could take."""

    def is_mine(self, source):
        return source.file.content.startswith(b"RATING DIARY")

    def read(self, source):
        records = []
        for line, text in list(source.file.lines())[1:]:
            rater, _, system, value, _, item = text.split()
            values = {"item": item, "system": system, "rater": rater, "value": value}
            records.append(Record(line, values))
        return [RatingsTable(as_table(source.file, records))]


@pytest.fixture(autouse=True)
def with_diaries(monkeypatch):
    monkeypatch.setattr(catalog, "RATINGS_FORMATS", {"diary": Diary(), **catalog.RATINGS_FORMATS})


def means(report):
    systems = json.loads(report)["criteria"]["rating"]["systems"]
    return {name: figures["mean"] for name, figures in systems.items()}


def test_the_command_reads_it(tmp_path, capfd):
    (tmp_path / "a.txt").write_bytes(DIARY)
    call_command("analyze", str(tmp_path / "a.txt"), "--format", "json")
    assert means(capfd.readouterr().out) == {"ours": 4.5, "old": 1.5}


def test_the_pages_read_it(owner):
    url = owner.post("/analyze/", {"ratings": SimpleUploadedFile("a.txt", DIARY)}).url
    assert means(owner.get(f"{url}?format=json").getvalue()) == {"ours": 4.5, "old": 1.5}
    assert "<td>q2</td>" in owner.get(f"{url}reading/").text


def test_the_api_reads_it(owner):
    upload = owner.post("/api/uploads/", {"files": SimpleUploadedFile("a.txt", DIARY)}).json()
    report = owner.get(f"/api/uploads/{upload['id']}/report/").getvalue()
    assert means(report) == {"ours": 4.5, "old": 1.5}
