"""How the language models read and write the markers.

They are spelled with tokens that a pretrained model already knows. New tokens would need far
more training before a small model used them well.
"""

from evalplatform.core.cloze import BLANK
from generation.systems.dip.markup import window

OPEN = " {"  # how a model opens a trigger
SPELLING = {
    "{": "(",
    "}": ")",
    "<pre>": "{",
    "</pre>": "}",
    "<event>": "<",
    "</event>": ">",
    BLANK: "___",
}


def spell(text: str) -> str:
    """Write a text in the standard form as a model reads it, with a space before each token."""
    return "".join(f" {SPELLING.get(token, token)}" for token in text.split())


def unspell(text: str) -> str:
    """Put the markers back into a clause that a model wrote."""
    return text.replace("{", " <pre> ").replace("}", " </pre> ")


def sampler_prompt(sentence: str, width: int) -> str:
    return f"{spell(window(sentence, width))} |"


def control_code(trigger: str) -> str:
    """Spell the paper's `<E> trigger <sep>`, which follows the sentence."""
    return f" |{spell(trigger)} ="


def infiller_prompt(sentence: str) -> str:
    return f"{spell(sentence)} ="
