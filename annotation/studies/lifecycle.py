"""What can be done to a study that has opened. Each act goes into its log."""

from collections.abc import Sequence

from django.db import transaction

from annotation.models import Study, Task
from annotation.rating import assignment
from annotation.studies import drafts, planning, slots
from evalplatform.core.errors import UserError, listed
from evalplatform.core.texts import SystemOutput
from evalplatform.files.file import File
from evalplatform.models import User
from generation.models import Batch
from generation.outputs.layouts import Reading
from generation.outputs.reading import Outputs
from generation.outputs.stored import gather, require_ended, store_outputs

State = Study.State
VERBS = {"open": State.OPEN, "resume": State.OPEN, "pause": State.PAUSED, "close": State.CLOSED}


def study_named(name: str) -> Study:
    study = Study.objects.filter(name=name).first()
    if study is None:
        known = listed([f"“{each}”" for each in Study.objects.values_list("name", flat=True)])
        raise UserError(f"There is no study “{name}”." + (f" There are: {known}." if known else ""))
    return study


def set_state(study: Study, verb: str, user: User | None) -> Study:
    """Pausing hands out no more tasks. Closing also keeps later answers out of the report.

    Only "open" undoes closing. "resume" ends a pause.
    """
    if study.state == State.DRAFT and verb == "open":
        return drafts.open_draft(study, user)
    study.require_opened()
    study.require_real()
    with transaction.atomic():
        study = study.locked()
        if study.state == State.CLOSED and verb in ("pause", "resume"):
            raise UserError(f"“{study}” has been closed. It stays so until it is reopened.")
        if study.state != VERBS[verb]:
            study.state = VERBS[verb]
            study.save(update_fields=["state"])
            text = "Reopened." if study.state == State.OPEN else f"{verb.title()}d."
            study.log.create(user=user, text=text)
    if study.state != State.CLOSED:
        assignment.count_late_corrections(study)
    return study


@transaction.atomic
def share(study: Study, username: str, user: User | None) -> None:
    other = _person(username)
    if not study.locked().researchers.contains(other):
        study.researchers.add(other)
        study.log.create(user=user, text=f"Shared with {other.username}.")


@transaction.atomic
def unshare(study: Study, username: str, user: User | None) -> None:
    if (other := _person(username)) == user:
        raise UserError("You cannot remove yourself. Somebody else on the study can.")
    if not study.locked().researchers.contains(other):
        return
    study.researchers.remove(other)
    if not other.is_admin:  # who still sees it
        for rater in study.raters.filter(user=other):
            rater.end_link()
    study.log.create(user=user, text=f"No longer shared with {other.username}.")


def _person(username: str) -> User:
    if found := User.objects.filter(username=username.strip()).first():
        return found
    raise UserError(f"Nobody has the username “{username}”.")


def clone(study: Study, name: str, user: User | None) -> Study:
    """A draft with the same outputs, rubric and design, and no raters."""
    return drafts.draft_study(name, study.rubric, study.design, owner=user, **drafts.source(study))


def add_inputs(
    study: Study,
    *,
    batches: Sequence[Batch] = (),
    files: Sequence[File] = (),
    count: int | None = None,
    user: User | None = None,
) -> int:
    """From more batches or files, or else from what its sample left out. Gives how many."""
    study.require_opened()
    study.require_real()
    if batches:
        require_ended(batches)
    given = drafts.source_outputs((), files, Reading(**study.reading)) if files else None
    with slots.changing_tasks(study):
        study.refresh_from_db(fields=["gaps"])
        own, stored = list(study.batches.all()), []
        known = gather(own)
        if given and (new := _unknown(given, known)).inputs:
            stored = [store_outputs(new, ", ".join(file.name for file in files), user)]
        passed_over = set(known.inputs if files or batches else ())
        try:
            return _add(study, [*{*own, *batches, *stored}], passed_over, count, user)
        except UserError:
            for batch in stored:
                batch.delete()
            raise


def _unknown(given: Outputs, known: Outputs) -> Outputs:
    """People add rows to the file that they began with, so rows that we have are passed over."""
    old = {input.text or input.item for input in known.inputs.values()}
    stored = {_trimmed(each) for each in known.system_outputs}
    changed = {each.item for each in given.system_outputs if _trimmed(each) not in stored}
    for each in given.system_outputs:
        if (each.input or each.item) in old and _trimmed(each) not in stored:
            raise UserError(
                f"Item {each.item} is already in the study, but not with this output of "
                f"{each.system}. Only new inputs can be added. Without an item column or inputs, "
                "give the old lines followed by the new."
            )
    names = {item: input.text or item for item, input in given.inputs.items()}
    # 0.1.0 stored inputs without the white space at their ends.
    unmatched = old - set(names.values())
    return given.only(
        item
        for item, name in names.items()
        if name not in old and (item in changed or name.strip() not in unmatched)
    )


def _trimmed(system_output: SystemOutput) -> str:
    """Name a row by what 0.1.0 would have stored of it, so that its studies know their files."""
    texts = [text.strip() if isinstance(text, str) else text for text in system_output.outputs]
    return repr(
        (
            system_output.input.strip() or system_output.item,
            system_output.system,
            [*filter(None, texts)],
        )
    )


def _add(
    study: Study, batches: list[Batch], passed_over: set[str], count: int | None, user: User | None
) -> int:
    outputs, tasks = gather(batches), study.tasks.filter(kind=Task.Kind.REAL)
    present = dict(tasks.values_list("item", "input"))
    if outputs.recipes.keys() != study.recipes.keys():
        raise UserError(
            f"New outputs must be from the same systems ({', '.join(study.recipes)}), unchanged, "
            "and for new inputs. To compare other systems, make a new study."
        )
    if any(outputs.inputs[item].text != text for item, text in present.items()):
        raise UserError("An older batch uses this study's item names. Upload its outputs instead.")
    taken = present.keys() | {item for items in study.gaps.values() for item in items}
    rest = outputs.only(outputs.inputs.keys() - taken - passed_over)
    if not rest.inputs:
        more = " To add those that it left out, give no outputs." * bool(passed_over - taken)
        raise UserError(f"The study already has all of these inputs.{more}")
    design = study.design.model_copy(update={"sample": count})
    chosen, plans = drafts.plan_sample(rest, study.rubric, design)
    planning.check_screens(study.slots.count() + sum(plan.raters for plan in plans))
    # In this order, so that after a crash the rest can be added as what was left out.
    study.batches.add(*batches)
    slots.add_tasks(study, plans)
    for system, items in planning.gaps(chosen).items():
        study.gaps.setdefault(system, []).extend(items)
    study.save(update_fields=["gaps"])
    study.log.create(user=user, text=f"Added inputs: {len(chosen.inputs):,}.")
    return len(chosen.inputs)
