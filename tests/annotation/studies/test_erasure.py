"""Erasing a rater leaves nothing that says who they were."""

from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Concat
from django.test import Client

from annotation.studies import erasure, raters
from tests.people import make_study, rows, take, text_records

pytestmark = pytest.mark.django_db


def test_erasing_a_rater_leaves_their_answers_and_nothing_that_says_who_they_were(admin):
    study = make_study(text_records(3), "pairwise")
    shared = raters.renew_shared_link(study)
    link = Client().post(shared, {"participant": "zebra77"}).url
    action, answers = take(link)
    Client().post(action, answers | {"comment": "I am zebra@example.org"})
    Client().post(take(link)[0], {"skip": 1, "comment": "My name is zebra"})
    rater = study.raters.get()
    raters.exclude(rater, "zebra told us")
    before = rows(study)
    assert "zebra" in everything_stored()
    admin.post(rater.get_absolute_url(), {"action": "erase", "sure": "on"})
    assert "zebra" not in everything_stored()
    assert rater.token_digest not in everything_stored()
    assert rows(study) == before
    assert Client().get(link).status_code == 404
    assert (
        "are erased" in admin.post(rater.get_absolute_url(), {"action": "renew"}, follow=True).text
    )


def everything_stored():
    return str(
        [list(model.objects.values()) for model in apps.get_app_config("annotation").get_models()]
    )


@pytest.mark.sqlite
@pytest.mark.django_db(transaction=True)
def test_what_is_erased_is_gone_from_the_databases_files():
    def on_disk():
        database = Path(connection.settings_dict["NAME"])
        return any(b"quagga" in file.read_bytes() for file in database.parent.glob("test.sqlite3*"))

    study = make_study(text_records(1), "pairwise")
    Client().post(raters.renew_shared_link(study), {"participant": "quagga77"})
    assert on_disk()
    erasure.erase(study.raters.get())
    assert not on_disk()


def test_erasure_finds_a_raters_log_entries_however_they_are_worded(owner, outsider):
    study = make_study(text_records(1), "pairwise", owner=owner.user)
    study.researchers.add(outsider.user)
    for client in (owner, outsider):
        raters.own_link(study, client.user)
        raters.exclude(study.raters.get(user=client.user), f"{client.user} hurried")
    study.log.update(text=Concat(Value("In other words: "), "text"))
    erasure.erase(study.raters.get(user=outsider.user))
    assert [(entry.user, entry.text) for entry in study.log.exclude(rater=None).reverse()] == [
        (owner.user, "In other words: Joined as r1."),
        (None, "In other words: Excluded r1: olga hurried (tasks reopened: 0)"),
        (None, "Excluded r2: (erased) (tasks reopened: 0)"),
    ]
