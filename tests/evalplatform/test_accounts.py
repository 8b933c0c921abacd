import logging
import re

import pytest
from django.test import Client

from evalplatform.accounts import first_admin_path
from evalplatform.models import User
from evalplatform.tokens import RedactingFormatter, new_token

pytestmark = pytest.mark.django_db
PASSWORD = {"new_password1": "four tall ferns", "new_password2": "four tall ferns"}


def set_password(link):
    client = Client()
    return client.post(client.get(link).url, PASSWORD, follow=True)


def test_the_first_admin_has_no_password_until_their_link_is_used_once():
    link = first_admin_path()
    assert not User.objects.get().has_usable_password()
    assert "No studies yet" in set_password(link).text
    assert "has been used" in Client().get(link).text
    assert first_admin_path() is None
    assert Client().login(username="admin", password="four tall ferns")


def test_an_admin_adds_a_researcher_and_can_disable_them(admin):
    page = admin.post("/people/", {"username": "rita", "role": "researcher"})
    rita = set_password(re.search(r"/welcome/[^\"]+", page.text)[0]).client
    assert rita.get("/").status_code == 200
    admin.post(f"/people/{User.objects.get(username='rita').pk}/", {"action": "disable"})
    assert rita.get("/").url.startswith("/sign-in/")


def test_an_api_token_is_stored_hashed_and_works_until_it_is_revoked(owner):
    token = owner.post("/account/", {"action": "token"}).context["token"]
    assert token not in str(User.objects.values())
    caller = Client(headers={"Authorization": f"Bearer {token}"})
    assert caller.get("/api/batches/").json()["results"] == []
    owner.post("/account/", {"action": "revoke"})
    assert caller.get("/api/batches/").status_code == 401


def test_logs_hold_no_tokens():
    record = logging.makeLogRecord({"msg": f"Internal Server Error: /r/{new_token()}/next/"})
    assert RedactingFormatter().format(record).endswith("/r/[token]/next/")
