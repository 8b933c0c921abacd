"""Template filters for the trace of the family `preconditions`."""

from django import template
from django.utils.safestring import SafeString

from evalplatform.core import cloze
from generation.templatetags.texts import marked

register = template.Library()


@register.filter
def clause(text: str) -> SafeString:
    """Draw a clause on its own, with its trigger marked."""
    return marked(cloze.marked_spans(text))
