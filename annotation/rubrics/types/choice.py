"""One of several options that have no order."""

from collections.abc import Iterator, Sequence

from annotation.rubrics.answers import Answer, is_given
from annotation.rubrics.options import PickOneQuestion
from annotation.rubrics.questions import ExportRow


class ChoiceQuestion(PickOneQuestion):
    form_label = "One of several"
    has_mean = False

    def export_rows(self, answer: Answer, systems: Sequence[str]) -> Iterator[ExportRow]:
        # By name, so that nothing takes the mean of unordered labels. A numeral stays a number.
        label = self.label(answer)
        is_named = is_given(answer) and any(map(str.isalpha, label))
        yield ExportRow(self.key, label if is_named else answer)
