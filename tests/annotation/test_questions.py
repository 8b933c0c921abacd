"""Every type of question, from the form to the report. Raters are simulated."""

import re
from pathlib import Path

import pytest
from django.test import Client

from annotation import results
from annotation.reports.build import report_files
from annotation.reports.formats import FORMATS
from annotation.rubrics import read_rubric
from evalplatform.files import File
from tests.people import links, make_study, rate_all, rows, take, text_records

pytestmark = pytest.mark.django_db


@pytest.fixture
def rubric():
    """The manual's example."""
    manual = (Path(__file__).parents[2] / "docs" / "rubrics.md").read_text()
    return read_rubric(File("manual", re.search(r"```toml\n(.*?)```", manual, re.S)[1].encode()))


def choose(text, question):
    good = {"usable": 1, "quality": 90, "register": 1, "errors": [2], "why": "ignored"}
    bad = {"usable": 0, "quality": 0, "register": 3, "errors": [1, 4], "why": "=Odd, “really”"}
    return (good if "Text 0" in text else bad)[question]


def test_every_type_reaches_the_report_and_its_exports(rubric):
    study = make_study(text_records(3), rubric, raters=2)
    for link in links(study, 2):
        rate_all(link, choose)
    report = results.study_report(study)
    means = {
        key: {name: figure.mean for name, figure in criterion.systems.items()}
        for key, criterion in report.criteria.items()
    }
    assert means == {
        "usable": {"alpha": 1, "beta": 0},
        "quality": {"alpha": 90, "beta": 0},
        "register": {"alpha": None, "beta": None},
        "errors_rare_sense_of_the_target": {"beta": 1},
        "errors_conflict_with_the_sentence": {"beta": 0},
        "errors_bad_re_ranking": {"beta": 0},
        "errors_too_little_context": {"beta": 1},
    }
    assert report.criteria["register"].distribution["beta"] == {
        "Formal": 0,
        "Neutral": 0,
        "Casual": 6,
    }
    assert {row[5] for row in results.comments(study)} == {"=Odd, “really”"}
    assert "'=Odd" in "".join(results.export_lines(study, "comments"))
    again = report_files([File("all.zip", FORMATS["zip"].render(report))])
    assert FORMATS["json"].render(again) == FORMATS["json"].render(report)


@pytest.mark.parametrize("value", ["101", "-1", "5.5", ""])
def test_a_slider_takes_only_whole_numbers_from_0_to_100(rubric, value):
    action, answers = take(links(make_study(text_records(1), rubric), 1)[0], choose)
    assert Client().post(action, answers | {"a1-0-quality": value}).status_code == 422


def test_an_optional_question_left_blank_differs_from_one_not_asked(rubric):
    study = make_study(text_records(1, ["alpha"]), rubric)
    action, answers = take(links(study, 1)[0], choose)
    Client().post(action, answers | {"a1-0-register": ""})
    statuses = {row["criterion"]: row["status"] for row in rows(study)}
    assert (statuses["register"], statuses["errors_bad_re_ranking"]) == ("left blank", "not asked")


def prefer_later_systems(texts, _):
    return 1 if texts[0] > texts[1] else -1


def test_a_preference_follows_the_system_whichever_side_it_was_on():
    study = make_study(text_records(6, ["a", "b", "c"]), "pairwise")
    for link in links(study, 3):
        assert rate_all(link, prefer_later_systems) == 18
    assert {row["value"] for row in rows(study)} == {"A", "B"}
    assert len({(row["item"], row["system_a"], row["system_b"]) for row in rows(study)}) > 18
    preference = results.study_report(study).criteria["preference"]
    assert {name: each.mean for name, each in preference.systems.items()} == {
        "c": 1,
        "b": 0.5,
        "a": 0,
    }
    assert preference.agreement.pairwise.value == 1


def test_going_back_to_a_pair_shows_the_side_that_was_chosen():
    for link in links(make_study(text_records(1), "pairwise", raters=8), 8):
        action, answers = take(link)
        Client().post(action, answers)
        assert 'data-key="a" checked' in Client().get(action).text
