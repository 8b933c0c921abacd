"""A whole number from 0 to 100."""

from collections.abc import Sequence
from typing import Any

from annotation.rubrics.answers import Answer, find_number, parse_number
from annotation.rubrics.questions import Option, Question
from evalplatform.core.levels import Level
from evalplatform.core.texts import Text

TOLERANCE = 20  # how far from the right answer one may be, since nobody hits a number exactly


class SliderQuestion(Question):
    level: Level = "interval"

    form_label = "0 to 100"
    missing_hint = "a whole number from 0 to 100"
    # Only the number is sent. The script keeps the slider, which must follow it, in step.
    markup = """
    <input type="number" name="{{ name }}" min="0" max="100" placeholder="0–100"
      value="{{ answer }}" aria-label="{{ question.wording }}">
    <input type="range" tabindex="-1" aria-label="{{ question.title }}, as a slider">
    {% if question.optional %}
    <button type="button" class="quiet clear" tabindex="-1">Clear</button>
    {% endif %}
    """

    @property
    def values(self) -> list[int]:
        return list(range(101))

    def read(self, sent: Sequence[object], texts: Sequence[Text]) -> Answer:
        return find_number(sent, self.values)

    def parse_answer(self, value: Any, texts: Sequence[Text]) -> int:
        return parse_number(value, self.values)

    def is_right(self, answer: int, right_answer: int) -> bool:
        return abs(answer - right_answer) <= TOLERANCE

    def wording_for_judge(self) -> str:
        return f"{self.wording}\nAnswer with a whole number from 0 to 100."

    def criteria(self) -> list[Question]:
        options = [Option(value=value, label=str(value), key="0") for value in self.values]
        return [self.model_copy(update={"options": options})]
