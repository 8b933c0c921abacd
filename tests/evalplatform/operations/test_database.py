"""Reaching the database, and setting it up."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from evalplatform.core.errors import UserError
from evalplatform.operations.home import database_from_url
from tests.servers import Site


def test_machines_that_start_at_once_migrate_once(tmp_path, postgres):
    url = postgres.new_database()
    machines = [Site(tmp_path / name, DATABASE_URL=url) for name in "abc"]
    with ThreadPoolExecutor() as pool:
        errors = set(pool.map(lambda site: site.refusal("study", "export", "s"), machines))
    assert errors == {"Error: There is no study “s”.\n"}
    with psycopg.connect(url) as database:
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    assert len(applied) == len(set(applied))


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1/name",
        "postgres://me:hunter2@127.0.0.1",
        "postgres://me:hunter2/x@127.0.0.1/name",
        "postgres://me:1/hunter2@127.0.0.1/name",
        "postgres://me:1#hunter2@127.0.0.1/name",
        "sqlite://",
    ],
)
def test_a_malformed_database_url_is_not_repeated(url):
    with pytest.raises(UserError, match="should look like") as error:
        database_from_url(url)
    assert "hunter2" not in str(error.value)


def test_a_bad_database_url_gets_one_line_without_its_password(tmp_path, postgres):
    server = postgres.url.replace("@", ":hunter2@")
    for url, problem in {
        f"{server}/absent": 'database "absent" does not exist',
        f"{server}:x/postgres": "should look like",
    }.items():
        line = Site(tmp_path, DATABASE_URL=url).refusal("study", "export", "s")
        assert problem in line
        assert "hunter2" not in line
