import re

import pytest
from django.test import Client

from annotation.models import Response
from annotation.studies import lifecycle, monitoring, raters
from tests.people import fill, links, make_study, rate_all, rows, take, text_records

pytestmark = pytest.mark.django_db
RIGHT = ("Repairs", "The coast", "Two science")


def attentive(texts, _):
    return -1 if texts[1].startswith(RIGHT) else 1


def careless(texts, _):
    return -attentive(texts, _)


def test_a_participant_joins_by_the_shared_link_resumes_and_gets_the_code():
    study = make_study(text_records(2), "pairwise", completion_code="C0DE42")
    shared = raters.renew_shared_link(study)
    assert 'value="5f3A"' in Client().get(f"{shared}?PROLIFIC_PID=5f3A").text
    assert not study.raters.exists()
    link = Client().post(shared, {"participant": "5f3A"}).url
    assert "C0DE42" not in Client().post(*take(link), follow=True).text
    assert Client().post(shared, {"participant": " 5F3a "}).url == link
    assert rate_all(link) == 1
    assert "C0DE42" in Client().get(f"{link}next/").text
    assert "5f3a" not in str(rows(study))


def test_somebody_who_found_no_work_gets_no_code():
    study = make_study(text_records(1), "pairwise", raters=1, completion_code="C0DE42")
    first, second = links(study, 2)
    rate_all(first)
    assert "C0DE42" not in Client().get(f"{second}next/").text


def test_the_shared_link_admits_no_revoked_participant_and_nobody_new_while_paused():
    study = make_study(text_records(1), "pairwise")
    shared = raters.renew_shared_link(study)
    Client().post(shared, {"participant": "p1"})
    raters.revoke(study.raters.get())
    assert "can no longer be used" in Client().post(shared, {"participant": "p1"}).text
    assert "Enter your participant id" in Client().post(shared, {"participant": "{{%ID%}}"}).text
    lifecycle.set_state(study, "pause", None)
    assert "not taking new" in Client().post(shared, {"participant": "p2"}).text
    raters.revoke_shared_link(study)
    assert Client().get(shared).status_code == 404


def test_nothing_is_shown_or_stored_before_consent():
    study = make_study(text_records(1), "pairwise", consent="We keep your **answers**.")
    [link] = links(study, 1)
    assert "<strong>answers</strong>" in Client().post(link, follow=True).text
    Client().post(f"{link}{study.tasks.get().key}/", {"pair-preference": 1})
    assert not Response.objects.exists()
    assert fill(Client().post(link, {"consent": "on"}, follow=True).text)
    assert study.raters.get().consented


def test_practice_is_explained_afterwards_and_stays_out_of_the_results():
    study = make_study(text_records(1), "pairwise", practice=True)
    [link] = links(study, 1)
    assert "the days wrong" not in Client().get(f"{link}next/").text
    page = Client().post(*take(link, careless), follow=True)
    assert "the days wrong" in page.text
    expected = re.search("Expected: (A|B) is better", page.text)[1]
    assert re.search(rf'class="number">{expected}</span>\s*<div[^>]*>Repairs', page.text)
    assert rate_all(link) == 1
    assert len(rows(study)) == 1


def test_only_those_who_reach_the_pass_mark_get_tasks_and_a_second_try_does_not_count():
    study = make_study(text_records(2), "pairwise", practice=True, pass_mark=100)
    good, bad = links(study, 2)
    second_try = take(bad, attentive)
    assert (rate_all(good, attentive), rate_all(bad, careless)) == (3, 1)
    Client().post(*second_try)
    assert "Thank you for trying" in Client().get(f"{bad}next/").text


def test_checks_come_at_different_places_look_like_tasks_and_stay_out_of_the_results():
    study = make_study(text_records(8), "pairwise", raters=12, checks=30)
    places, frames = set(), set()
    for link in links(study, 12):
        for place in range(11):
            page = Client().get(f"{link}next/").text
            if not (screen := fill(page, careless)):
                break
            assert take(link, careless) == screen
            if "Source" not in page:
                places.add(place)
            if place > 1:
                frames.add(re.sub(r">[^<]*<|[0-9a-f]{32}|\d+", "", page))
            Client().post(*screen)
    assert len(places) > 2
    assert len(frames) == 1
    assert len(rows(study)) == 8 * 12
    work = monitoring.work_of(study.raters.all())
    assert (
        0
        < sum(rater_work.checks_failed for rater_work in work)
        == sum(rater_work.checks for rater_work in work)
    )


def test_an_attentive_rater_passes_the_checks():
    study = make_study(text_records(40), "pairwise", raters=1, checks=50)
    assert rate_all(links(study, 1)[0], attentive) == 42
    [work] = monitoring.work_of(study.raters.all())
    assert (work.screens, work.checks, work.checks_failed) == (40, 2, 0)


def test_correcting_a_failed_check_does_not_pass_it():
    study = make_study(text_records(40), "pairwise", raters=1, checks=50)
    [link] = links(study, 1)
    rate_all(link, careless)
    for check in study.tasks.filter(kind="check"):
        Client().post(*fill(Client().get(f"{link}{check.key}/").text, attentive))
    assert study.raters.get().responses.filter(revision=2).count() == 2
    assert monitoring.work_of(study.raters.all())[0].checks_failed == 2
