"""Data made by each release, in tests/releases/, must open whole in this one."""

import csv
import gzip
import io
import json
import re
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import psycopg
import pytest

from tests.releases.facts import RELEASES, ask, lay_out
from tests.servers import Site


def table(name, text):
    if name.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    return [json.loads(line) for line in text.splitlines()]


def figures(report):
    """Those that need no resampling, which a later release may do better."""
    found = {"ratings": report["counts"]["ratings"], "simulated": report["simulated"]}
    for name, criterion in report["criteria"].items():
        for measure in ("krippendorff_alpha", "fleiss_kappa"):
            found[name, measure] = criterion["agreement"][measure]["value"]
        found |= {(name, system): each["mean"] for system, each in criterion["systems"].items()}
    return found


def assert_whole(found, expected):
    """A later release may add tables, columns and keys, and must lose none."""
    for name, count in expected["rows"].items():
        if name.startswith(("annotation.", "generation.", "evalplatform.")):
            assert len(found["rows"][name]) == count, name
    for name, text in expected["exports"].items():
        pairs = zip(table(name, found["exports"][name]), table(name, text), strict=True)
        assert all(now.items() >= then.items() for now, then in pairs), name
    for now, then in zip(found["reports"], expected["reports"], strict=True):
        assert figures(now) == pytest.approx(figures(then))
    assert found["files"] == expected["files"]
    assert found["access"] == expected["access"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_release_opens_whole_and_moves_to_postgresql(release, tmp_path, postgres):
    expected = json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))
    assert set(expected["access"].values()) == {200, 302}
    everything = f"everything({expected['keys']})"

    laptop = Site(tmp_path / "laptop")
    lay_out(release, laptop.folder / "home")
    upgraded = ask(laptop, everything)
    assert_whole(upgraded, expected)

    lab = Site(tmp_path / "lab", DATABASE_URL=postgres.new_database())
    lab.run("restore", release / "backup.zip")
    restored = ask(lab, everything)
    assert_whole(restored, expected)
    # As text, since the order of keys counts.
    for part in ("exports", "reports"):
        assert json.dumps(restored[part]) == json.dumps(upgraded[part])


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.iterdump())


@pytest.fixture
def laptop(tmp_path):
    site = Site(tmp_path)
    lay_out(RELEASES[0], tmp_path / "home")
    site.database = tmp_path / "home" / "db.sqlite3"
    yield site
    site.stop()


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


UNDO_A_MIGRATION = "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"


def test_an_upgrade_copies_the_database_first_and_never_happens_under_a_server(laptop):
    change(laptop.database, UNDO_A_MIGRATION)
    before = dump(laptop.database)
    copy = re.search(r"as it was: (.+)", laptop.start("start", "--no-worker").log.read_text())[1]
    assert dump(copy) == before != dump(laptop.database)

    change(laptop.database, UNDO_A_MIGRATION)
    under_a_server = laptop.run("study", "open", "A draft", check=False)
    assert "Stop it, so that this release can upgrade" in under_a_server.stderr
    assert len(list(laptop.folder.glob("home/copies/*"))) == 1


def test_a_backup_that_lacks_a_migration_is_upgraded_as_it_is_restored(laptop, tmp_path, postgres):
    change(laptop.database, UNDO_A_MIGRATION)
    before = dump(laptop.database)
    laptop.run("backup", tmp_path / "old.zip")
    assert dump(laptop.database) == before
    lab = Site(tmp_path / "lab", DATABASE_URL=postgres.new_database())
    lab.run("restore", tmp_path / "old.zip")
    # A backup does not upgrade PostgreSQL either.
    with psycopg.connect(lab.environment["DATABASE_URL"]) as database:
        database.execute(UNDO_A_MIGRATION)
    lab.run("backup", tmp_path / "again.zip")
    again = "\n".join(dump(ZipFile(tmp_path / "again.zip").extract("database.sqlite3", tmp_path)))
    assert "A simulated correction" in again
    assert "django_session" not in again


def test_a_newer_release_s_database_and_backup_are_refused(laptop, tmp_path):
    change(
        laptop.database,
        "INSERT INTO django_migrations (app, name, applied) "
        "VALUES ('annotation', '9999_later', '2030-01-01')",
    )
    before = dump(laptop.database)
    laptop.run("backup", tmp_path / "newer.zip")
    for refused in (
        laptop.run("start", "--port", 0, check=False),
        Site(tmp_path / "other").run("restore", tmp_path / "newer.zip", check=False),
    ):
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert "from a newer release" in refused.stderr
    assert dump(laptop.database) == before
