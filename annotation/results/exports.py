"""A study's ratings and comments as tables."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.db.models import Q

from annotation.models import Response, Ruling, Skip, Study, Task
from annotation.results.rows import Subject, UnblindedScreen
from annotation.rubrics.answers import Answers
from annotation.rubrics.numbers import spellings
from evalplatform.files.csv_writing import csv_lines

if TYPE_CHECKING:
    import pandas

COLUMNS = [
    "item", "system", "unit", "rater", "criterion", "value",
    "status", "shown", "screen", "seconds", "input", "text",
]  # fmt: skip
SIDES = ["system_a", "system_b", "grade"]
COMMENT_COLUMNS = ["item", "system", "unit", "rater", "question", "comment", "status"]


def ratings_table(
    study: Study, late: bool = False, only: Sequence[int] = ()
) -> tuple[list[str], Iterator[list[Any]]]:
    """The header, and one row for each judgement and each system that is credited with it.

    `only` narrows it to these tasks.
    """
    of_tasks = Q(task__in=only) if only else Q()
    tasks = study.tasks.filter(pk__in=only) if only else study.tasks
    columns = tasks.values_list("columns", flat=True).iterator()
    extra = sorted({name for each in columns for name in each})
    questions = study.rubric.questions
    added = list(dict.fromkeys(name for each in questions for name in each.export_columns()))
    header, ours = COLUMNS + added, {*COLUMNS, *SIDES, *added, "simulated"}
    for name in extra:
        others = {*header, *ours, *extra} - ({name} - ours)
        while name in others:
            name = f"input_{name}"
        header.append(name)

    spelled = {question.key: spellings(question) for question in study.rubric.questions}

    def table(
        task: Task, answers: Answers, order: list[int], rater: str, status: str, seconds: Any = None
    ) -> Iterator[list[Any]]:
        screen, others = f"t{task.pk}", [task.columns.get(name, "") for name in extra]
        unblinded = UnblindedScreen(study.rubric, task.texts, task.credits, answers, order)
        for subject, row in unblinded.ratings():
            value = row.value
            if unusual := spelled.get(row.criterion):
                value = unusual.get(value, value)
            yield [
                *(task.item, subject.system, subject.unit, rater, row.criterion, value),
                "not asked" if value is None else "left blank" if value == "" else status,
                *(screen + subject.shown, screen, seconds, task.input, subject.text),
                *[row.cells.get(name, "") for name in added],
                *others,
            ]

    def of_response(each: Response) -> Iterator[list[Any]]:
        status = "excluded" if each.rater.excluded_for else "rated"
        seconds = each.seconds and round(each.seconds, 1)
        return table(each.task, each.answers, each.order, str(each.rater), status, seconds)

    def of_ruling(each: Ruling) -> Iterator[list[Any]]:
        answers = {each.unit: {each.question: each.value}}
        order = list(range(len(each.task.texts)))
        return table(each.task, answers, order, "adjudicator", "adjudicated")

    responses = study.current_responses(late=late).filter(of_tasks)
    rulings = Ruling.objects.filter(of_tasks, task__study=study, is_void=False)
    parts = chain(
        map(of_response, responses.select_related("task", "rater").iterator(500)),
        map(of_ruling, [] if late else rulings.select_related("task").iterator(500)),
    )
    return _marked(study, header, chain.from_iterable(parts))


def _marked(
    study: Study, header: list[str], table: Iterator[list[Any]]
) -> tuple[list[str], Iterator[list[Any]]]:
    """On every row, so that the mark goes wherever the ratings do."""
    if study.is_simulated:
        return [*header, "simulated"], ([*row, "yes"] for row in table)
    return header, table


def comments(study: Study) -> Iterator[list[str]]:
    """All that raters wrote: free-text answers, comments on a screen, and reasons for skipping."""
    responses = study.current_responses() | study.current_responses(late=True)
    if not any(question.is_comment for question in study.rubric.questions):
        responses = responses.exclude(comment="")

    def line(
        by: Response | Skip, kind: str, text: str, subject: Subject | None = None
    ) -> list[str]:
        systems = ", ".join(sorted({name for credits in by.task.credits for name, _ in credits}))
        late = "late" if getattr(by, "is_late", False) else ""
        where = [subject.system, subject.unit] if subject else [systems, ""]
        status = "excluded" if by.rater.excluded_for else late
        return [by.task.item, *where, str(by.rater), kind, text, status]

    for each in responses.select_related("task", "rater").iterator(500):
        task = each.task
        screen = UnblindedScreen(study.rubric, task.texts, task.credits, each.answers, each.order)
        for subject, question, text in screen.comments():
            yield line(each, question.key, text, subject)
        if each.comment:
            yield line(each, "comment", each.comment)
    skips = Skip.objects.filter(task__study=study, task__kind=Task.Kind.REAL)
    for skip in skips.select_related("task", "rater"):
        yield line(skip, "skipped", skip.reason)


def export_lines(study: Study, table: str = "ratings") -> Iterator[str]:
    """`ratings`, `late` or `comments`, as CSV."""
    if table == "comments":
        return csv_lines(*_marked(study, COMMENT_COLUMNS, comments(study)))
    return csv_lines(*ratings_table(study, late=table == "late"))


def has_ratings(study: Study) -> bool:
    counted = study.current_responses().filter(rater__excluded_for="")
    return bool(study.rubric.measured().questions) and counted.exists()


def ratings_frame(study: Study, only: Sequence[int] = ()) -> "pandas.DataFrame":
    # Imported here, so that a server that only takes ratings stays small.
    import pandas

    header, table = ratings_table(study, only=only)
    return pandas.DataFrame(list(table), columns=header, dtype=object)
