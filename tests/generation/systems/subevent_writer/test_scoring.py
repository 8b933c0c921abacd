import math

import pytest

from evalplatform.core.errors import UserError
from evalplatform.core.texts import SystemOutput
from generation.systems import catalog
from generation.systems.subevent_writer import FAMILY

REFERENCES = [["boil the water", "pour the tea", "drink"], ["heat a cup"]]


def figures(*outputs, references=REFERENCES):
    system_outputs = [
        SystemOutput(str(n), "a", "", [steps], references) for n, steps in enumerate(outputs)
    ]
    by_name = {}
    for measure in FAMILY.measure(system_outputs, {"bertscore": "false"}):
        top, bottom = map(sum, zip(*measure.values["a"].values(), strict=True))
        by_name[measure.name] = (top / bottom) ** (0.5 if measure.root else 1)
    return by_name


def test_length_is_compared_with_the_mean_of_the_references():
    scores = figures(["a b"], ["a", "b", "c", "d", "e"])
    assert (scores["Length bias"], scores["Length MAE"]) == (1, 2)
    assert scores["Length RMSE"] == pytest.approx(math.sqrt(5))


def test_without_references_only_lengths_and_repeats_are_measured():
    steps = [
        "Put the rice in a big pot.",
        "put the rice in a big pot",
        "Add the rice in a big pot.",
    ]
    assert figures([*steps, "Eat."], references=[]) == {
        "Steps": 4,
        "Repeated steps (%)": 25,
        "Near repeats (%)": 50,
    }


def test_plain_texts_get_no_step_metrics_but_a_step_a_line_does():
    names = list(figures("Boil the water.", "Pour.\nDrink.", "Heat a cup."))
    assert names == ["BLEU-1", "BLEU-2", "B-1 (precision)", "B-2 (precision)", "ROUGE-L"]
    assert figures("Pour.\nDrink.")["Steps"] == 2
    with pytest.raises(UserError, match="against references"):
        figures("Boil the water.", references=[])


def test_an_unknown_option_is_refused():
    with pytest.raises(UserError, match="bert_model"):
        FAMILY.measure([], {"bert_model": "x"})


def test_steps_of_no_family_get_the_metrics_of_steps_too():
    steps = [SystemOutput("1", "a", "", [["Pour.", "Drink."]], REFERENCES)]
    options = {"bertscore": "false"}
    measures = catalog.measure_outputs("", steps, options)
    assert measures == FAMILY.measure(steps, options)
    assert {measure.name: measure.bounds for measure in measures[4:]} == {
        "ROUGE-L": (0, 100),
        "Steps": (0, math.inf),
        "Length bias": (-math.inf, math.inf),
        "Length MAE": (0, math.inf),
        "Length RMSE": (0, math.inf),
        "Repeated steps (%)": (0, 100),
        "Near repeats (%)": (0, 100),
    }
