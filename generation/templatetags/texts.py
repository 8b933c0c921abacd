"""Template filters for inputs, outputs and times."""

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from evalplatform.core import cloze
from evalplatform.core.texts import is_blank
from generation.jobs import status
from generation.models import Batch
from generation.systems import catalog, dip

register = template.Library()
register.filter("duration", status.duration)
register.filter("is_blank", is_blank)


@register.filter
def marked(spans: list[cloze.Span]) -> SafeString:
    return mark_safe(
        "".join(
            format_html('<mark class="{}">{}</mark>', span.mark, span.text)
            if span.mark
            else escape(span.text)
            for span in spans
        )
    )


@register.simple_tag
def readable(batch: Batch, input: str, output: str | None = None) -> str:
    """Show an input or an output of it. Only in DiP's own batches is anything markup."""
    if batch.family == dip.FAMILY.name and not batch.imported:
        return marked(cloze.spans(input, output))
    return input if output is None else output


@register.simple_tag
def prompted_as(batch: Batch, input: str) -> str:
    """Give what the systems of a generated batch were asked."""
    return catalog.FAMILIES[batch.family].wording(input)


@register.filter
def clause(text: str) -> SafeString:
    return marked(cloze.marked_spans(text))


@register.filter
def is_steps(text: object) -> bool:
    return isinstance(text, list)
