"""One of several options that run from lowest to highest."""

from annotation.rubrics.options import PickOneQuestion
from evalplatform.core.levels import Level


class ScaleQuestion(PickOneQuestion):
    level: Level = "ordinal"

    form_label = "Labelled scale"
    allows_majority = True
