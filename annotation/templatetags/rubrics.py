"""Template filters for a rubric's instructions and examples."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotation.rubrics import Example, ExampleUnit, Rubric

register = template.Library()
MARKDOWN = MarkdownIt("js-default")  # the preset that escapes raw HTML


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(MARKDOWN.render(text))


@register.filter
def answers_in(unit: Example | ExampleUnit, rubric: Rubric) -> list[tuple[str, str]]:
    """Each question's title, with the label of the example's answer."""
    return [
        (question.title, option.label)
        for question in rubric.questions
        for option in question.options
        if unit.answers.get(question.key) == option.value
    ]
