"""Two events in one sentence, which is what the re-ranker judges."""

from typing import NamedTuple

from evalplatform.core.cloze import BLANK

Span = tuple[int, int]  # the end is exclusive


class Pair(NamedTuple):
    words: list[str]
    source: Span  # the candidate precondition
    target: Span
    label: int = 0


def fill(sentence: str, clause: str) -> Pair:
    """The sentence with the clause in its gap, and the markers turned into positions."""
    words: list[str] = []
    at = {}
    for token in sentence.replace(BLANK, clause).split():
        if token in ("<pre>", "</pre>", "<event>", "</event>"):
            at[token] = len(words)
        else:
            words.append(token)
    return Pair(words, (at["<pre>"], at["</pre>"]), (at["<event>"], at["</event>"]))


def with_marks(pair: Pair) -> Pair:
    """The pair with its events bracketed, so that an encoder knows which two are meant."""
    words: list[str] = []
    place = []
    for index, word in enumerate(pair.words):
        words += ["{"] * (index == pair.source[0]) + ["<"] * (index == pair.target[0])
        place.append(len(words))
        words.append(word)
        words += ["}"] * (index + 1 == pair.source[1]) + [">"] * (index + 1 == pair.target[1])
    spans = pair.source, pair.target
    source, target = ((place[start], place[end - 1] + 1) for start, end in spans)
    return Pair(words, source, target, pair.label)
