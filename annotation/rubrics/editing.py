"""A rubric as a form holds it: options as lines of text, and conditions in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from annotation.rubrics import BUILT_IN, Example, Rubric
from annotation.rubrics.questions import Question, slug
from evalplatform.core.errors import UserError, validate

EXAMPLES = ("examples", "practice", "checks")


def question_fields(question: Question, rubric: Rubric) -> dict[str, Any]:
    return question.model_dump(include={"title", "wording", "type", "target", "optional"}) | {
        "options": "\n".join(option.label for option in question.options),
        "condition": rubric.condition_in_words(question),
        "better": ""
        if question.higher_is_better == (question.type != "tags")
        else "higher"
        if question.higher_is_better
        else "lower",
        "majority": question.aggregation == "majority",
    }


def edited(
    original: Rubric,
    fields: Mapping[str, Any],
    questions: Sequence[Mapping[str, Any]],
    *,
    keep_examples: bool = False,
) -> tuple[Rubric, int]:
    """The rubric that the form describes, and how many examples no longer fit it.

    `keep_examples` vouches for those that answer a changed question.
    """
    made: list[Question] = []
    for number, given in enumerate(questions, 1):
        made.append(validate(Question, _question(original, given, made), f"Question {number}"))
    values = dict(original) | dict(fields) | {"questions": made} | dict.fromkeys(EXAMPLES, ())
    rubric = validate(Rubric, values, "The rubric")
    doubtful = [] if keep_examples else outdated_examples(original, rubric)
    kept = {
        kind: [
            each
            for each in getattr(original, kind)
            if each not in doubtful and _fits(values | {kind: [each]})
        ]
        for kind in EXAMPLES
    }
    rubric = rubric.model_copy(update=kept)
    if rubric != original and rubric.name in BUILT_IN:
        rubric = rubric.model_copy(update={"name": f"{rubric.name}-changed"})
    return rubric, sum(len(getattr(original, kind)) - len(kept[kind]) for kind in EXAMPLES)


def outdated_examples(original: Rubric, changed: Rubric) -> list[Example]:
    """The original's examples, practice tasks and checks that answer a question that has changed.

    A right answer is stored as a number, which may now stand for its opposite.
    """
    meanings = {each.key: _meaning(each) for each in changed.questions}
    stale = {each.key for each in original.questions if meanings.get(each.key) != _meaning(each)}
    return [
        example
        for example in original.all_examples
        if stale.intersection(example.answers)
        or any(stale.intersection(unit.answers) for unit in example.units)
    ]


def _meaning(question: Question) -> dict[str, Any]:
    """All that decides what an honest rater answers."""
    labels = {option.value: option.label for option in question.options}
    wording = "".join(question.wording.split())  # the form's field drops line breaks
    asking = question.model_dump(include={"target", "condition", "optional"})
    return asking | {"labels": labels, "wording": wording}


def _fits(values: Mapping[str, Any]) -> bool:
    try:
        Rubric.model_validate(values)
    except ValidationError:
        return False
    return True


def _question(
    original: Rubric, given: Mapping[str, Any], earlier: list[Question]
) -> dict[str, Any]:
    title, kind = given["title"], given["type"]
    labels = [line.strip() for line in given["options"].splitlines() if line.strip()]
    key = slug(title.encode("ascii", "ignore").decode()).lstrip("0123456789_")[:40].rstrip("_")
    values: dict[str, Any] = {"key": key or f"question_{len(earlier) + 1}"}
    # The form hides the options of the other types.
    if kind in ("scale", "choice", "tags") or (kind == "preference" and labels):
        values["options"] = labels
    # What the form cannot show, such as keys and values, survives where nothing about it changed.
    for old in original.questions:
        if (old.title, old.type, [each.label for each in old.options]) == (title, kind, labels):
            values = {"key": old.key, "options": old.options, "level": old.level}
    if given["better"]:
        values["higher_is_better"] = given["better"] == "higher"
    return values | {
        "title": title,
        "wording": given["wording"] or title,
        "type": kind,
        "target": "pair" if kind == "preference" else given["target"],
        "optional": given["optional"],
        "aggregation": "majority" if given["majority"] else "mean",
        "condition": _condition(given["condition"], earlier) if given["condition"] else None,
    }


def _condition(text: str, earlier: list[Question]) -> dict[str, Any]:
    choices = {
        f"{question.title} = {option.label}": {"question": question.key, "value": option.value}
        for question in earlier
        for option in question.options
    }
    for words, condition in choices.items():
        if "".join(words.casefold().split()) == "".join(text.casefold().split()):
            return condition
    example = f", such as “{next(iter(choices))}”" if choices else ""
    raise UserError(f"“{text}” should name an earlier question and one of its options{example}.")
