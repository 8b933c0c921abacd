"""Template filters for inputs, outputs and times."""

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from generation import display, status

register = template.Library()
register.filter("duration", status.duration)


@register.filter
def marked(spans: list[display.Span]) -> SafeString:
    return mark_safe(
        "".join(
            format_html('<mark class="{}">{}</mark>', span.mark, span.text)
            if span.mark
            else escape(span.text)
            for span in spans
        )
    )


@register.filter
def readable(input: str, output: str | None = None) -> SafeString:
    return marked(display.spans(input, output))


@register.filter
def clause(text: str) -> SafeString:
    return marked(display.marked_spans(text))


@register.filter
def is_steps(text: object) -> bool:
    return isinstance(text, list)
