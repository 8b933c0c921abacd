"""Erasing a rater of a study from 0.1.0 finds the log's entries that 0.1.0 wrote about them."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.releases.facts import RELEASES, lay_out
from tests.servers import Site

# In the fixture's first study, r1 is excluded and r4 exists. Each is (as stored, once erased).
ENTRIES = [
    ("Joined as r2.", None),
    ("Joined as r4.", "Joined as r4."),
    (
        "Excluded r2: Jo Doe,\nagain (tasks reopened: 9) (tasks reopened: 2)",
        "Excluded r2: (erased) (tasks reopened: 2)",
    ),
    ("Excluded r3: (erased)", "Excluded r3: (erased)"),
    ("Excluded r4: slow (tasks reopened: 0)", "Excluded r4: slow (tasks reopened: 0)"),
]
ADD_ENTRY = "INSERT INTO annotation_logentry (study_id, text, created) VALUES (?, ?, '2026-01-01')"
ERASE = """
import json
from annotation.models import Study
from annotation.studies.erasure import erase
first, second = Study.objects.order_by("pk")[:2]
for rater in first.raters.filter(number__lte=3):
    erase(rater)
print(json.dumps([[entry.text for entry in study.log.order_by("pk")] for study in (first, second)]))
"""


@pytest.mark.parametrize("database_kind", ["sqlite", "postgresql"])
def test_erasure_finds_what_an_older_release_logged(tmp_path, database_kind, request):
    site = Site(tmp_path / "old")
    lay_out(RELEASES[0], site.folder / "home")
    with closing(sqlite3.connect(site.folder / "home" / "db.sqlite3")) as database, database:
        database.executemany(ADD_ENTRY, [(1, stored) for stored, _ in ENTRIES])
        database.execute(ADD_ENTRY, (2, "Joined as r2."))
    if database_kind == "postgresql":
        site.run("backup", tmp_path / "old.zip")
        postgres = request.getfixturevalue("postgres")
        site = Site(tmp_path / "new", DATABASE_URL=postgres.new_database())
        site.run("restore", tmp_path / "old.zip")
    site.run("study", "list")

    first, second = json.loads(site.run("shell", "-v", "0", "-c", ERASE).stdout)
    of_the_fixture, *added = [text for text in first if text.startswith(("Joined", "Excluded"))]
    assert of_the_fixture.startswith("Excluded r1: (erased) (tasks reopened: ")
    assert added == [erased for _, erased in ENTRIES if erased]
    assert "Joined as r2." in second
    assert any("A simulated exclusion." in text for text in second)
