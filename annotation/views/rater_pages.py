"""Drawing the pages that raters see. They are Jinja: Django's templates take ten times as long."""

from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.utils.safestring import SafeString, mark_safe
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt

from annotation.rating.blinding import is_laid_out, shown_text
from evalplatform.core.limits import MAX_TYPED
from generation.templatetags import texts

MARKDOWN = MarkdownIt("js-default")  # the preset that escapes raw HTML


@lru_cache(maxsize=100)
def markdown(text: str) -> SafeString:
    return mark_safe(MARKDOWN.render(text))


JINJA = Environment(
    loader=FileSystemLoader(settings.TEMPLATE_FOLDERS),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
JINJA.globals |= {"MAX_TYPED": MAX_TYPED, "shown_text": shown_text}
JINJA.tests["laid_out"] = is_laid_out
JINJA.filters |= texts.register.filters | {"markdown": markdown, "pluralize": pluralize}


def render_part(name: str, context: dict[str, Any]) -> str:
    """Render the template of this name in templates/rating/."""
    return JINJA.get_template(f"rating/{name}.jinja").render(context)


def page(name: str, context: dict[str, Any], *, status: int = 200) -> HttpResponse:
    return HttpResponse(render_part(name, context), status=status)
