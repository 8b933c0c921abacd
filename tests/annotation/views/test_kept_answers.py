"""What is stored is what the rater gave."""

import pytest
from django.test import Client

from annotation.models import Response, Skip
from annotation.rating import assignment
from annotation.rubrics import Rubric
from tests.people import fill, links, make_study, rate_all, rows, take, text_records

pytestmark = pytest.mark.django_db


def tags_study(optional):
    question = {"key": "q", "title": "Q", "wording": "?", "type": "tags", "options": ["X", "Y"]}
    rubric = Rubric(name="own", title="Own", questions=[question | {"optional": optional}])
    return make_study(text_records(1, ["alpha"]), rubric)


@pytest.mark.parametrize(
    ("optional", "sent", "exported"),
    [
        (False, [], []),
        (False, ["none", "1"], []),
        (False, ["7"], []),
        (False, ["none"], [(0, "rated"), (0, "rated")]),
        (False, ["2"], [(0, "rated"), (1, "rated")]),
        (True, [], [("", "left blank"), ("", "left blank")]),
        (True, ["none"], [(0, "rated"), (0, "rated")]),
    ],
)
def test_a_tag_is_a_no_only_when_the_rater_said_so(optional, sent, exported):
    study = tags_study(optional)
    action, _ = take(links(study, 1)[0])
    assert Client().post(action, {"a1-0-q": sent}).status_code == (302 if exported else 422)
    assert [(row["value"], row["status"]) for row in rows(study)] == exported


def test_an_empty_list_of_tags_from_the_first_release_can_be_corrected():
    study = tags_study(optional=False)
    [link], task = links(study, 1), study.tasks.get()
    assignment.submit(study.raters.get(), task, {"0.0": {"q": []}}, [0])
    action = f"{link}{task.key}/"
    assert 'value="none" data-key="0" checked' in Client().get(action).text
    page = Client().post(action, {"a1-0-q": "1"}, follow=True)
    assert "Your correction is saved" in page.text
    assert [row["value"] for row in rows(study)] == [1, 0]


def test_one_press_of_skip_does_not_throw_a_whole_screen_away():
    action, answers = take(links(make_study(text_records(1), "likert"), 1)[0])
    page = Client().post(action, answers | {"skip": 1, "comment": "Hm"})
    assert (page.status_code, page.text.count(" checked"), Skip.objects.count()) == (422, 2, 0)
    Client().post(action, answers | {"skip": "confirmed", "comment": "Hm"})
    assert (Skip.objects.count(), Response.objects.count()) == (1, 0)


def test_an_adjudicator_is_told_when_their_answers_were_not_stored(admin):
    study = make_study(text_records(1, ["alpha"]), "likert", raters=2)
    for value, link in enumerate(links(study, 2), 1):
        rate_all(link, lambda text, question, value=value: value)
    action, answers = fill(admin.get(f"/studies/{study.pk}/disputes/").text)
    key = admin.get(action).text.partition('name="task" value="')[2].partition('"')[0]
    pages = [admin.post(action, answers | {"task": key}, follow=True).text for _ in range(2)]
    assert ["were not stored" in page for page in pages] == [False, True]
