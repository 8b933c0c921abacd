"""Reading DiP's `input<TAB>clause` lines and PeKo's JSON lines."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from evalplatform.errors import UserError
from evalplatform.files import File
from evalplatform.tables import Record, is_workbook, read_records
from generation.systems.dip.markup import MARKER, tidy_clause, tidy_input
from generation.systems.dip.pairs import Pair, Span
from generation.systems.inputs import collect_inputs, list_records
from generation.systems.interface import Corpus, Input

HELD_OUT_SHARE = 0.05
HELD_OUT_LEAST, HELD_OUT_MOST = 10, 500


class Example(NamedTuple):
    sentence: str
    clause: str


Row = TypeVar("Row", Example, Pair)


def read_inputs(file: File) -> list[Input]:
    first = "" if is_workbook(file) else next((text for _, text in file.lines()), "")
    if "\t" in first and MARKER.search(first.partition("\t")[0]) and not _holds_pairs(file):
        records = (
            Record(line, {"input": sentence, "reference": clause})
            for line, (sentence, clause) in _examples(file)
        )
        return collect_inputs(file, records, tidy_input)
    return collect_inputs(file, list_records(file), tidy_input)


def clause_data(
    corpus: Corpus, seed: int = 0, *, temporal: bool = False
) -> tuple[list[Example], list[Example]]:
    """Training and dev examples: of preconditions, or else of temporal pairs."""

    def read(files: Sequence[File]) -> list[Example]:
        # The two kinds have one format, so only a file's name can tell them apart.
        return [
            example
            for file in files
            if not _holds_pairs(file) and ("temporal" in file.name.casefold()) == temporal
            for _, example in _examples(file)
        ]

    train, dev = read(corpus.train)[: corpus.limit], read(corpus.dev)
    if not train and not temporal:
        raise UserError(
            "No file has preconditions to learn from. Add one with lines of input<TAB>clause "
            "and without “temporal” in its name."
        )
    return (train, dev) if dev else _hold_out(train, seed, lambda example: example.sentence)


def pair_data(corpus: Corpus, seed: int = 0) -> tuple[list[Pair], list[Pair]]:
    def read(files: Sequence[File]) -> list[Pair]:
        return [pair for file in files if _holds_pairs(file) for pair in read_pairs(file)]

    train, dev = read(corpus.train)[: corpus.limit], read(corpus.dev)
    if not train:
        raise UserError(
            "No file has event pairs for the re-ranker. Add one in PeKo's format: "
            "JSON lines with sent, source, target and label."
        )
    if not dev:
        train, dev = _hold_out(train, seed, lambda pair: " ".join(pair.words))
    if len({pair.label for pair in train}) < 2:
        raise UserError("The re-ranker needs event pairs with label 1 and with label 0.")
    return train, dev


def read_pairs(file: File) -> Iterator[Pair]:
    for line, values in read_records(file, ["sent", "source", "target", "label"]):
        try:
            if not isinstance(values["sent"], str):
                raise ValueError("“sent” must be text.")
            if values["label"] not in (0, 1):
                raise ValueError("“label” must be 0 or 1.")
            words = values["sent"].split()
            source, target = (_span(values, name, len(words)) for name in ("source", "target"))
        except ValueError as error:
            raise file.error(line, str(error)) from None
        yield Pair(words, source, target, int(values["label"]))


def _span(values: dict[str, Any], name: str, length: int) -> Span:
    match values[name]:
        case {"idx": [int(start), int(end)]} if 0 <= start < end <= length:
            return start, end
    raise ValueError(f'“{name}” must be {{"idx": [start, end]}}, within the {length} tokens.')


def _holds_pairs(file: File) -> bool:
    return bool(re.match(r"\s*(\[\s*)?\{", file.text))


def _examples(file: File) -> Iterator[tuple[int, Example]]:
    for line, text in file.lines():
        if text.count("\t") != 1:
            raise file.error(line, "expected an input, one tab, and a clause.")
        sentence, clause = text.split("\t")
        try:
            yield line, Example(tidy_input(sentence), tidy_clause(clause))
        except ValueError as error:
            raise file.error(line, str(error)) from None


def _hold_out(
    rows: list[Row], seed: int, sentence: Callable[[Row], str]
) -> tuple[list[Row], list[Row]]:
    """Split by sentence, since several rows may share one."""
    sentences = sorted({sentence(row) for row in rows})
    count = min(int(len(sentences) * HELD_OUT_SHARE), HELD_OUT_MOST)
    held = set(random.Random(seed).sample(sentences, count if count >= HELD_OUT_LEAST else 0))
    return (
        [row for row in rows if sentence(row) not in held],
        [row for row in rows if sentence(row) in held],
    )
