"""Inputs and outputs reach the rater's page as they were written."""

import pytest
from django.test import Client

from annotation.rubrics import Rubric, load_rubric
from tests.people import links, make_study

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
