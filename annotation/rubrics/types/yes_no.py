"""Yes, which is stored as 1, or no, which is stored as 0."""

from collections.abc import Sequence

from annotation.rubrics.options import PickOneQuestion


class YesNoQuestion(PickOneQuestion):
    form_label = "Yes or no"
    form_asks_for_options = False
    form_asks_for_majority = True
    allows_majority = True
    default_labels = ["Yes", "No"]

    @classmethod
    def values_and_keys(cls, labels: list[str]) -> tuple[Sequence[int], str]:
        if len(labels) != 2:
            raise ValueError("a yes-no question has two options")
        if labels[0].casefold() in ("no", "false"):
            return [0, 1], "ny"
        return [1, 0], "yn"
