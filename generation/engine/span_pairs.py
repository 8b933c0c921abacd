"""Two spans of words in one sentence, which is what a pair classifier judges."""

from typing import NamedTuple

WordRange = tuple[int, int]  # the end is exclusive


class SpanPair(NamedTuple):
    words: list[str]
    source: WordRange
    target: WordRange
    label: int = 0  # in training data, 1 if the two are related


def with_marks(pair: SpanPair) -> SpanPair:
    """Put brackets around the two spans, so that an encoder knows which two are meant."""
    marked_spans = [(pair.source, "{", "}"), (pair.target, "<", ">")]
    words: list[str] = []
    new_places = []  # of each of the pair's own words
    for index, word in enumerate(pair.words):
        words += [opening for (start, _), opening, _ in marked_spans if index == start]
        new_places.append(len(words))
        words.append(word)
        words += [closing for (_, end), _, closing in marked_spans if index + 1 == end]

    def moved(span: WordRange) -> WordRange:
        start, end = span
        return new_places[start], new_places[end - 1] + 1

    return SpanPair(words, moved(pair.source), moved(pair.target), pair.label)
