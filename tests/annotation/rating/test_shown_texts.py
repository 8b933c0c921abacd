"""Inputs and outputs reach the rater's page as they were written."""

import pytest
from django.test import Client

from annotation.rating.blinding import build_screen
from annotation.rubrics import Rubric, load_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts
from annotation.views.rater_pages import render_part
from tests.people import links, make_study, outputs_file, rate_all, rows

pytestmark = pytest.mark.django_db


def records(input, *outputs):
    return [
        {"item": 1, "input": input, "system": f"system{number}", "output": output}
        for number, output in enumerate(outputs)
    ]


def first_page(study):
    return Client().get(f"{links(study, 1)[0]}next/").text


def test_markup_is_text_where_the_rubric_is_not_cloze():
    prompt = "fill in the [BLANK] : Paris is the [BLANK] of <event>France</event>."
    example = {"input": "an [BLANK] example", "units": [{"text": "<pre>one</pre>"}, {"text": "2"}]}
    rubric = Rubric.model_validate(dict(load_rubric("pairwise")) | {"examples": [example]})
    page = first_page(make_study(records(prompt, "The word is capital.", "It is heart."), rubric))
    assert ">fill in the [BLANK] : Paris is the [BLANK] of &lt;event&gt;France" in page
    assert ">The word is capital.<" in page
    assert ">an [BLANK] example<" in page
    assert ">&lt;pre&gt;one&lt;/pre&gt;<" in page
    assert "<mark" not in page


@pytest.mark.parametrize(
    ("rubric", "text"),
    [("likert", ""), ("likert", " \n"), ("likert", []), ("preconditions", ""), ("subevents", [""])],
)
def test_an_empty_output_is_marked_as_no_text_can_be(rubric, text):
    def drawn(text):
        screen = build_screen(load_rubric(rubric), "After [BLANK] .", [text], "")
        assert len(list(screen.fields())) == len(load_rubric(rubric).questions)
        return render_part("preview", {"screen": screen, "rubric": load_rubric(rubric)})

    assert '<mark class="nothing">Empty output' in drawn(text)
    assert '<mark class="nothing">' not in drawn(["Empty output"])


def test_the_guide_the_preview_and_a_dispute_keep_the_spacing(admin):
    code = "\nif x:\n\n\treturn  1"
    example = {"input": f"Example{code}", "units": [{"text": f"Unit{code}"}]}
    rubric = Rubric.model_validate(dict(load_rubric("likert")) | {"examples": [example]})
    written = records(f"Input{code}", code)
    draft = drafts.draft_study("Draft", rubric, Design(), files=[outputs_file(written)])
    study = make_study(written, rubric, raters=2)
    for value, link in enumerate(links(study, 2), 1):
        rate_all(link, lambda text, question, value=value: value)
    for address in (f"/studies/{draft.pk}/rubric/", f"/studies/{study.pk}/disputes/"):
        page = admin.get(address).text
        for start in ("Example", "Unit", "Input", ""):
            assert f">{start}{code}</div>" in page


def test_an_output_with_no_steps_is_rated_as_one_empty_step():
    study = make_study(records("How to swim?", [], ["Jump in."]), "subevents", raters=1)
    rate_all(links(study, 1)[0], lambda text, question: int(text != "Empty output"))
    relevance = [row for row in rows(study) if row["criterion"] == "relevance"]
    assert {row["system"]: row["value"] for row in relevance} == {"system0": 0, "system1": 1}
