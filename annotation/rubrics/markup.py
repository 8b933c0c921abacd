"""Compiling the markup of a question type.

It is Jinja, and is escaped like any template. It can use `question`, the `name` of its controls,
the `answer` so far, the `texts` that it is about, and the macro `option`.
"""

from collections.abc import Callable
from functools import cache

from jinja2 import Environment

OPTION_MACRO = """
{% macro option(control, name, value, key, label, is_checked, class="") %}
<label{% if class %} class="{{ class }}"{% endif %}>
  {#- The script answers with the key in data-key. -#}
  <input type="{{ control }}" name="{{ name }}" value="{{ value }}" data-key="{{ key }}"
  {%- if is_checked %} checked{% endif %}><kbd aria-hidden="true">{{ key }}</kbd>{{ label -}}
</label>
{% endmacro %}
"""


@cache
def compile_markup(markup: str) -> Callable[..., str]:
    """Make a macro of it, since calling one is quicker than rendering a template."""
    macro = "{% macro draw(question, name, answer, texts) %}" + markup + "{% endmacro %}"
    jinja = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return vars(jinja.from_string(OPTION_MACRO + macro).module)["draw"]
