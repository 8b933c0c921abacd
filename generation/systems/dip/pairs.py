"""Two events in one sentence, which is what the re-ranker judges."""

from evalplatform.core.cloze import BLANK
from generation.engine.span_pairs import SpanPair


def fill(sentence: str, clause: str) -> SpanPair:
    """Put the clause in the sentence's gap. Its trigger is the source, and the event the target."""
    words: list[str] = []
    places = {}  # of the markers, among the words
    for token in sentence.replace(BLANK, clause).split():
        if token in ("<pre>", "</pre>", "<event>", "</event>"):
            places[token] = len(words)
        else:
            words.append(token)
    return SpanPair(
        words,
        source=(places["<pre>"], places["</pre>"]),
        target=(places["<event>"], places["</event>"]),
    )
