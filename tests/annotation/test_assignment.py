from collections import Counter

import pytest
from django.db import IntegrityError
from django.db.models import F
from django.test import Client

from annotation import studies
from annotation.assignment import HOLD
from annotation.results import current_responses
from tests.people import links, make_study, rate_all, step_records, take

pytestmark = pytest.mark.django_db


@pytest.fixture
def one_slot():
    return make_study(step_records(1, systems=["alpha"]), raters=1)


def walk_away(study):
    study.slots.update(taken=F("taken") - HOLD)


def counted(study, late=False):
    return [str(response.rater) for response in current_responses(study, late)]


def test_each_task_gets_its_raters_and_no_more():
    study = make_study(step_records(3))
    assert [rate_all(link) for link in links(study, 4)] == [6, 6, 6, 0]
    assert set(Counter(response.task for response in current_responses(study)).values()) == {3}


def test_the_database_refuses_one_rater_twice_on_a_task():
    study = make_study(step_records(1, systems=["alpha"]))
    rate_all(links(study, 1)[0])
    with pytest.raises(IntegrityError):
        study.slots.update(rater=study.raters.get(), is_done=True)


def test_opening_a_link_takes_no_task(one_slot):
    first, second = links(one_slot, 2)
    assert "Start rating" in Client().get(first).text
    assert rate_all(second) == 1


def test_work_that_others_hold_is_not_called_finished(one_slot):
    first, second = links(one_slot, 2)
    screen = take(first)
    assert "Nothing is free just now" in Client().get(f"{second}next/").text
    Client().post(*screen)
    assert "All done" in Client().get(f"{second}next/").text


def test_an_abandoned_task_goes_to_another_rater_and_a_late_answer_is_kept_apart(one_slot):
    first, second = links(one_slot, 2)
    screen = take(first)
    walk_away(one_slot)
    assert rate_all(second) == 1
    Client().post(*screen)
    assert (counted(one_slot), counted(one_slot, late=True)) == (["r2"], ["r1"])


def test_a_slow_rater_keeps_their_task_while_there_is_other_work():
    study = make_study(step_records(1), raters=1)
    first, second = links(study, 2)
    screen = take(first)
    walk_away(study)
    Client().post(*take(second))
    Client().post(*screen)
    assert counted(study) == ["r2", "r1"]
    assert study.slots.filter(is_done=True).count() == 2


def test_a_late_answer_counts_if_its_task_has_room_again(one_slot):
    first, second = links(one_slot, 2)
    screen = take(first)
    walk_away(one_slot)
    take(second)
    walk_away(one_slot)
    Client().post(*screen)
    assert counted(one_slot) == ["r1"]


def test_a_closed_study_keeps_what_arrives_out_of_its_report_until_it_is_sent_again(one_slot):
    [link] = links(one_slot, 1)
    screen = take(link)
    studies.set_open(one_slot, False)
    assert "This study is closed" in Client().post(*screen, follow=True).text
    assert (counted(one_slot), counted(one_slot, late=True)) == ([], ["r1"])
    studies.set_open(one_slot, True)
    assert rate_all(link) == 1
    assert (counted(one_slot), counted(one_slot, late=True)) == (["r1"], [])


def test_revoking_a_link_frees_its_task(one_slot):
    first, second = links(one_slot, 2)
    take(first)
    studies.revoke(one_slot.raters.first())
    assert "This link does not work" in Client().get(first).text
    assert rate_all(second) == 1


def test_a_replaced_link_is_the_same_rater():
    study = make_study(step_records(1))
    [old] = links(study, 1)
    Client().post(*take(old))
    new = studies.renew_link(study.raters.get())
    assert Client().get(old).status_code == 404
    assert rate_all(new) == 1
