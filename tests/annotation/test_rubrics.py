import pytest

from annotation.rubrics import BUILT_IN, load_rubric, read_rubric
from evalplatform.errors import UserError
from evalplatform.files import File


def test_the_built_in_rubrics_are_the_papers_protocols():
    steps, clauses = load_rubric("subevents"), load_rubric("preconditions")
    assert [each.key for each in steps.asks_of("step")] == [
        "relevance",
        "conciseness",
        "orderliness",
    ]
    assert (steps.raters, steps.screen, steps.questions[2].condition.value) == (3, "single", 1)
    assert (clauses.screen, clauses.top, clauses.questions[0].values) == ("pool", 10, [0, 1, 2])


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('key = "conciseness"', 'key = "relevance"', "two questions have the key"),
        ('question = "relevance"', 'question = "orderliness"', "must depend on an earlier"),
        ('"relevance", value = 1', '"relevance", value = 3', "has no option 3"),
        ('key = "n"', 'key = "y"', "its own key"),
        ("raters = 3", "ratres = 3", "ratres: Extra inputs"),
        ("raters = 3", "raters =", "not valid TOML"),
        ("orderliness = 0", "orderliness = 4", "which is no option"),
    ],
)
def test_a_faulty_rubric_is_refused_with_the_cause(old, new, problem):
    text = BUILT_IN["subevents"].read_text().replace(old, new)
    with pytest.raises(UserError, match=problem):
        read_rubric(File("mine.toml", text.encode()))
