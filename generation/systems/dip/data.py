"""Reading DiP's `input<TAB>clause` lines and PeKo's JSON lines."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalplatform.core.cloze import MARKER
from evalplatform.core.errors import UserError
from evalplatform.core.texts import Input
from evalplatform.files.file import File
from evalplatform.files.notations import is_json
from evalplatform.files.table_reading import read_records
from evalplatform.files.tables import Record
from generation.engine.span_pairs import SpanPair, WordRange
from generation.systems.dip.markup import tidy_clause, tidy_input
from generation.systems.held_out import hold_out
from generation.systems.inputs import collect_inputs, list_records, unquoted
from generation.systems.interface import Corpus

MAX_PAIR_WORDS = 1_000
HELD_OUT_SHARE = 0.05  # of the sentences
LEAST_HELD_OUT = 10  # fewer are not worth having


class ClauseExample(NamedTuple):
    sentence: str
    clause: str


def read_inputs(file: File) -> list[Input]:
    """Read a list or table of sentences, or a file of clauses, which become the references."""

    def as_written(text: str) -> str:
        tidy_input(text)  # which refuses a sentence that DiP cannot take
        return text

    first = "" if file.is_zip else next((text for _, text in file.lines()), "")
    if "\t" in first and MARKER.search(first.partition("\t")[0]) and not is_json(file):
        records = (
            Record(line, {"input": written, "reference": example.clause})
            for line, written, example in _examples(file)
        )
        return collect_inputs(file, records, as_written)
    return collect_inputs(file, list_records(file), as_written)


def clause_data(
    corpus: Corpus, seed: int = 0, *, temporal: bool = False
) -> tuple[list[ClauseExample], list[ClauseExample]]:
    """Read the training and dev examples of preconditions, or else of temporal pairs."""

    def read(files: Sequence[File]) -> list[ClauseExample]:
        # The two kinds have one format, so only a file's name can tell them apart.
        return [
            example
            for file in files
            if not is_json(file) and ("temporal" in file.name.casefold()) == temporal
            for _, _, example in _examples(file)
        ]

    train, dev = read(corpus.train)[: corpus.limit], read(corpus.dev)
    if not train and not temporal:
        raise UserError(
            "No file has preconditions to learn from. Add one with lines of input<TAB>clause "
            "and without “temporal” in its name."
        )
    if dev:
        return train, dev
    return hold_out(
        train,
        key=lambda example: example.sentence,
        share=HELD_OUT_SHARE,
        least=LEAST_HELD_OUT,
        seed=seed,
    )


def pair_data(corpus: Corpus, seed: int = 0) -> tuple[list[SpanPair], list[SpanPair]]:
    """Read the re-ranker's training and dev pairs."""

    def read(files: Sequence[File]) -> list[SpanPair]:
        return [pair for file in files if is_json(file) for pair in read_pairs(file)]

    train, dev = read(corpus.train)[: corpus.limit], read(corpus.dev)
    if not train:
        raise UserError(
            "No file has event pairs for the re-ranker. Add one in PeKo's format: "
            "JSON lines with sent, source, target and label."
        )
    if not dev:
        train, dev = hold_out(
            train,
            key=lambda pair: " ".join(pair.words),
            share=HELD_OUT_SHARE,
            least=LEAST_HELD_OUT,
            seed=seed,
        )
    if len({pair.label for pair in train}) < 2:
        raise UserError("The re-ranker needs event pairs with label 1 and with label 0.")
    return train, dev


def read_pairs(file: File) -> Iterator[SpanPair]:
    for line, values in read_records(file, ["sent", "source", "target", "label"]):
        try:
            if not isinstance(values["sent"], str):
                raise ValueError("“sent” must be text.")
            if values["label"] not in (0, 1):
                raise ValueError("“label” must be 0 or 1.")
            words = values["sent"].split()
            if len(words) > MAX_PAIR_WORDS:
                raise ValueError(f"“sent” has at most {MAX_PAIR_WORDS:,} words.")
            source = _span(values, "source", len(words))
            target = _span(values, "target", len(words))
        except ValueError as error:
            raise file.error(line, str(error)) from None
        yield SpanPair(words, source, target, int(values["label"]))


def _span(values: dict[str, Any], name: str, length: int) -> WordRange:
    match values[name]:
        case {"idx": [int(start), int(end)]} if 0 <= start < end <= length:
            return start, end
    raise ValueError(f'“{name}” must be {{"idx": [start, end]}}, within the {length} tokens.')


def _examples(file: File) -> Iterator[tuple[int, str, ClauseExample]]:
    """Give each line's number, its input as written, and its example in the standard form."""
    for line, text in file.lines():
        if text.count("\t") != 1:
            raise file.error(line, "expected an input, one tab, and a clause.")
        sentence, clause = map(unquoted, text.split("\t"))
        try:
            yield line, sentence, ClauseExample(tidy_input(sentence), tidy_clause(clause))
        except ValueError as error:
            raise file.error(line, str(error)) from None
