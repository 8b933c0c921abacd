"""Questions on which no answer won a majority, and settling them blind."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.models import Response, Ruling, Slot, Study, Task
from annotation.rating.blinding import Screen, build_screen
from annotation.rubrics.answers import Answers, tidy_typing
from evalplatform.core.errors import UserError
from evalplatform.core.tokens import digest
from evalplatform.models import User

Place = tuple[str, str]  # unit, question


@dataclass(frozen=True)
class Dispute:
    task: Task
    votes: dict[Place, Counter[int]]

    @property
    def key(self) -> str:
        """It changes with the votes, so that a ruling settles only those that were seen."""
        votes = sorted((place, sorted(counts.items())) for place, counts in self.votes.items())
        return f"{self.task.key}-{digest(repr(votes))[:8]}"


def disputes(study: Study, **tasks: object) -> Iterator[Dispute]:
    """Of tasks that have all their raters, or of any once the study is closed.

    `tasks` narrows them, as in `task__gt=7`.
    """
    responses = study.current_responses().filter(rater__excluded_for="", **tasks)
    if study.state != Study.State.CLOSED:
        responses = responses.filter(
            ~Exists(Slot.objects.filter(task=OuterRef("task"), is_done=False))
        )
    rulings: dict[int, dict[Place, int]] = defaultdict(dict)
    for ruling in Ruling.objects.filter(task__study=study, is_void=False, **tasks):
        rulings[ruling.task_id][ruling.unit, ruling.question] = ruling.value
    ordered = responses.select_related("task").order_by("task").iterator(500)
    for task, group in groupby(ordered, lambda response: response.task):
        if votes := _undecided(study, list(group), rulings[task.pk]):
            yield Dispute(task, votes)


def task_of(study: Study, key: str) -> Task | None:
    return study.tasks.filter(key=tidy_typing(key).partition("-")[0]).first()


def dispute_on(study: Study, key: str) -> Dispute:
    task = task_of(study, key)
    for dispute in list(disputes(study, task=task)) if task else []:
        if dispute.key == key:
            return dispute
    raise UserError("That is no longer in dispute, or its votes have changed.")


def dispute_screen(study: Study, dispute: Dispute) -> Screen:
    """The whole screen for context, with only the disputed questions and their bare votes."""
    task = dispute.task
    screen = build_screen(study.rubric, task.input, task.texts, task.key)
    for row in screen.rows:
        row.fields = [each for each in row.fields if (row.unit, each.question.key) in dispute.votes]
        for field in row.fields:
            votes = dispute.votes[row.unit, field.question.key]
            counts = (
                (each.label, votes[field.turned(each.value)]) for each in field.question.options
            )
            labels = (f"{label} ×{count}" for label, count in counts if count)
            field.note = f"Raters: {', '.join(labels)}"
            if field.depends_on not in (each.name for each in row.fields):
                field.depends_on = ""
    return screen


def rule(study: Study, dispute: Dispute, answers: Answers, user: User) -> None:
    questions = {question.key: question for question in study.rubric.questions}
    rulings = [
        Ruling(task=dispute.task, unit=unit, question=key, value=value, user=user)
        for unit, given in answers.items()
        for key, value in given.items()
        if value not in (None, "")
    ]
    for ruling in rulings:
        if (ruling.unit, ruling.question) not in dispute.votes:
            raise UserError(f"{ruling.question} on unit {ruling.unit} is not in dispute.")
        if ruling.value not in questions[ruling.question].values:
            raise UserError(f"{ruling.question} has no option {ruling.value}.")
    with transaction.atomic():
        # A correction locks its slot, so none can come between this look and the ruling.
        list(dispute.task.slots.select_for_update())
        dispute_on(study, dispute.key)
        Ruling.objects.bulk_create(rulings)
        text = f"Adjudicated task t{dispute.task.pk}. Answers: {len(rulings)}."
        study.log.create(user=user, text=text)


def _undecided(
    study: Study, responses: list[Response], rulings: dict[Place, int]
) -> dict[Place, Counter[int]]:
    undecided = {}
    for unit, asked in responses[0].answers.items():
        verdicts: dict[str, int] = {}
        for question in study.rubric.questions:
            if question.key not in asked or not question.picks_one:
                continue
            given = (response.answers[unit][question.key] for response in responses)
            votes = Counter(value for value in given if value not in (None, ""))
            condition, place = question.condition, (unit, question.key)
            if condition and verdicts.get(condition.question, condition.value) != condition.value:
                continue  # most raters found that it does not apply
            if place in rulings:
                verdicts[question.key] = rulings[place]
            elif votes and 2 * max(votes.values()) > votes.total():
                verdicts[question.key] = votes.most_common(1)[0][0]
            elif votes:
                undecided[place] = votes
    return undecided
