"""Accounts in states that 0.1.0 allowed: names that differ in capitals, and access left open."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from evalplatform.core.tokens import digest
from tests.releases.facts import RELEASES, ask, lay_out
from tests.servers import Site

KEYS = json.loads(gzip.decompress((RELEASES[0] / "expected.json.gz").read_bytes()))["keys"]
DISABLED, TAKEN_OFF, STILL_ON = "1" * 32, "2" * 32, "3" * 32
AS_0_1_0_LEFT_IT = f"""
INSERT INTO evalplatform_user (id, username, password, role, is_active, api_token_digest)
SELECT column1, column2, password, 'researcher', TRUE, '' FROM evalplatform_user,
    (VALUES (11, 'Rita'), (12, 'rita')) WHERE username = 'admin';
UPDATE evalplatform_user SET is_active = FALSE WHERE id = 2;
INSERT INTO annotation_study_researchers (study_id, user_id) VALUES (1, 12);
UPDATE annotation_rater SET user_id = 2, token_digest = '{digest(DISABLED)}' WHERE id = 2;
UPDATE annotation_rater SET user_id = 11, token_digest = '{digest(TAKEN_OFF)}' WHERE id = 3;
UPDATE annotation_rater SET user_id = 12, token_digest = '{digest(STILL_ON)}' WHERE id = 4;
"""
ENABLE_ALL = "from evalplatform.models import User; User.objects.update(is_active=True)"
ADD_A_THIRD = "from evalplatform.accounts.people import create_user; create_user('RITA', 'admin')"


@pytest.mark.parametrize("how", ["in place", "by a restore into PostgreSQL"])
def test_both_ritas_sign_in_and_those_shut_out_stay_out(how, tmp_path, postgres):
    site = Site(tmp_path)
    lay_out(RELEASES[0], tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home" / "db.sqlite3")) as database:
        database.executescript(AS_0_1_0_LEFT_IT)
    if how == "in place":
        site.run("study", "list")
    else:
        site.run("backup", tmp_path / "old.zip")
        site = Site(tmp_path / "lab", DATABASE_URL=postgres.new_database())
        site.run("restore", tmp_path / "old.zip")
    site.python(ENABLE_ALL)
    keys = {
        "links": [f"/r/{token}/" for token in (DISABLED, TAKEN_OFF, STILL_ON)],
        "headers": KEYS["headers"],  # the token of the one who was disabled
        "passwords": dict.fromkeys(("Rita", "rita", "researcher"), KEYS["passwords"]["admin"]),
    }
    assert list(ask(site, f"access({keys})").values()) == [404, 404, 200, 401, 302, 302, 302]
    assert "already an account" in site.run("shell", "-c", ADD_A_THIRD, check=False).stderr
