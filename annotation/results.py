"""A study's ratings as one table, and its report."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Response, Study
from annotation.reports.spreadsheet import csv_lines
from generation.models import Scoring

if TYPE_CHECKING:
    from annotation.reports.report import Report

COLUMNS = [
    "item", "system", "unit", "rater", "criterion", "value",
    "status", "shown", "screen", "seconds", "input", "text",
]  # fmt: skip


def current_responses(study: Study, late: bool = False) -> QuerySet[Response]:
    """Each rater's last word on each task: those that count, or those that came too late."""
    newer = Response.objects.filter(
        task=OuterRef("task"), rater=OuterRef("rater"), revision__gt=OuterRef("revision")
    )
    newer = newer if late else newer.filter(is_late=False)
    return Response.objects.filter(~Exists(newer), rater__study=study, is_late=late)


def ratings_table(study: Study, late: bool = False) -> tuple[list[str], Iterator[list[Any]]]:
    """The header, and one row for each judgement and each system that is credited with it."""
    columns = study.tasks.values_list("columns", flat=True).iterator()
    extra = sorted({name for each in columns for name in each})
    header = COLUMNS + [f"input_{name}" if name in COLUMNS else name for name in extra]
    responses = current_responses(study, late).select_related("task", "rater")
    ranked = study.rubric.top > 1
    rows = (row for each in responses.iterator(500) for row in _rows(each, ranked, extra))
    return header, rows


def _rows(response: Response, ranked: bool, extra: list[str]) -> Iterator[list[Any]]:
    task = response.task
    seconds = None if response.seconds is None else round(response.seconds, 1)
    units = sorted((*map(int, key.split(".")), key) for key in response.answers)
    for index, step, key in units:
        whole = task.texts[index]
        text = whole[step - 1] if step else whole if isinstance(whole, str) else "\n".join(whole)
        for system, rank in task.credits[index]:
            # Letters, because a spreadsheet would turn 1.10 into 1.1 and 1-10 into a date.
            unit = f"r{rank}s{step}" if ranked and step else str(rank if ranked else step or "")
            for criterion, value in response.answers[key].items():
                yield [
                    *(task.item, system, unit, str(response.rater), criterion, value),
                    "not asked" if value is None else "rated",
                    *(f"t{task.pk}u{index}s{step}", f"t{task.pk}", seconds, task.input, text),
                    *(task.columns.get(name, "") for name in extra),
                ]


def ratings_csv(study: Study, late: bool = False) -> Iterator[str]:
    return csv_lines(*ratings_table(study, late))


def study_report(study: Study, resample: str = "input") -> "Report":
    # Imported here, so that a server that only takes ratings stays small.
    import pandas

    from annotation.reports.build import build_report

    header, rows = ratings_table(study)
    return build_report(
        pandas.DataFrame(list(rows), columns=header, dtype=object),
        study.rubric,
        title=study.name,
        resample=resample,
        about=_about(study),
        metrics=_metrics(study),
    )


def _about(study: Study) -> dict[str, str]:
    about = {f"Recipe of {system}": recipe for system, recipe in study.recipes.items() if recipe}
    done, wanted = study.slots.filter(is_done=True).count(), study.slots.count()
    about["Screens rated"] = f"{done:,} of {wanted:,}"
    about["Raters for each screen"] = str(study.raters_per_task)
    about["Presentation"] = "in random order, without the systems' names"
    for system, items in study.gaps.items():
        about[f"Inputs that {system} gave no output for"] = f"{len(items):,}"
    return about


def _metrics(study: Study) -> dict[str, Any] | None:
    """From the latest scoring of the same batches, whose items and systems are the study's."""
    batches = set(study.batches.all())
    scorings = Scoring.objects.filter(batches__in=batches, scores__isnull=False).only("pk")
    return next((each.by_item for each in scorings if set(each.batches.all()) == batches), None)
