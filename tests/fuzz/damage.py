"""Valid files with a few things wrong. FUZZ=20 runs twenty times as many examples."""

import copy
import gzip
import io
import json
import os
import re
import zipfile
from contextlib import contextmanager

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from evalplatform.files.file import File

WORDS = [
    "", " ", "\n", "\r", "\t", ",", ";", "|", '"', "'", "\\", "=1+1", "[", "]", "{", "}", '["',
    "\0", "\\u0000", "\\ud800", "\x1b[2J", "\ufeff", "\u2028", "é", "İ", "🙂", "²", "٣", "$x^$",
    "0", "1", "2", "-1", "0.5", "1,234", "1e-99", "1e9", "1e999", "9" * 15, "9" * 20, "9" * 5000,
    "NaN", "nan", "inf", "Infinity", "null", "true", "NA", "yes", "A", "B", "tie", "x" * 300,
    "item", "input", "system", "output", "rater", "criterion", "value", "status", "unit", "_line",
    "_file", "seconds", "shown", "excluded", "adjudicated", "not asked", "reference", "step",
    "[BLANK]", "<event>", "</event>", "<pre>", "[" * 2000,
]  # fmt: skip
UNSTORABLE = ["a\0", "a\\u0000", "a\\ud800"]  # drawn often, as they fail only much later
words = st.sampled_from(WORDS) | st.sampled_from(UNSTORABLE) | st.text(max_size=4)
scalars = words | st.sampled_from([None, True, -1, 0, 2]) | st.integers() | st.floats()
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(words, scalars, max_size=2)


def seeded(examples):
    return settings(
        max_examples=examples * int(os.environ.get("FUZZ", 1)),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def rolled_back():
    """Each example finds the database as it was, and nothing that it queues is ever sent."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@st.composite
def edited_text(draw, text, words=words):
    """Words and marks replaced, once or wherever they stand, and lines lost or repeated."""
    for _ in range(draw(st.integers(1, 3))):
        how = draw(st.sampled_from(["replace", "replace", "everywhere", "lose", "repeat", "cut"]))
        pattern = r"\w+|\W" if how in ("replace", "everywhere") else r".*\n|.+"
        parts = re.findall(pattern, text) or [""]
        at = draw(st.integers(0, len(parts) - 1))
        if how == "everywhere":
            word = draw(words)
            parts = [word if part == parts[at] else part for part in parts]
        elif how == "cut":
            del parts[at + 1 :]
        elif how == "replace":
            parts[at] = draw(words)
        elif how == "repeat":
            parts[at] *= 2
        else:
            del parts[at]
        text = "".join(parts)
    return text


@st.composite
def edited_value(draw, value, values=values):
    """Parts of parsed JSON or TOML removed, or replaced by another part or by anything."""

    def places(part):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield part, key
            if isinstance(part[key], dict | list):
                yield from places(part[key])

    value = copy.deepcopy(value)
    for _ in range(draw(st.integers(1, 2))):
        if spots := list(places(value)):
            (part, key), (other, its_key) = (
                spots[draw(st.integers(0, len(spots) - 1))] for _ in range(2)
            )
            how = draw(st.sampled_from(["replace", "replace", "borrow", "remove"]))
            if how == "remove":
                del part[key]
            else:
                part[key] = draw(values) if how == "replace" else copy.deepcopy(other[its_key])
    return value


@st.composite
def edited_bytes(draw, data):
    at = draw(st.integers(0, len(data) - 1))
    return data[:at] + draw(st.binary(max_size=2)) + data[at + draw(st.sampled_from([1, 2, 999])) :]


@st.composite
def edited_zip(draw, parts):
    name = draw(st.sampled_from(sorted(parts)))
    return zipped(parts | {name: draw(edited_text(parts[name]))})


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def workbook_parts(text):
    book, stream = Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append(line.split(","))
    book.save(stream)
    with zipfile.ZipFile(stream) as archive:
        # The properties hold the time, and the theme is never read.
        names = [name for name in archive.namelist() if not re.search("docProps|theme", name)]
        return {name: archive.read(name).decode() for name in names}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def damaged(texts, records=(), parts=()):
    """Files made from valid texts, lists of JSON records, and the parts of zips."""
    parts = [*parts, workbook_parts(texts[0])]
    packed = [gzip.compress(texts[0].encode(), mtime=0), texts[0].encode("utf-16")]
    texts = [*texts, *(json_lines(sample).decode() for sample in records)]
    data = st.one_of(
        *(edited_text(text).map(str.encode) for text in texts),
        *(edited_value(sample).map(json_lines) for sample in records),
        *map(edited_zip, parts),
        st.sampled_from([*packed, *map(zipped, parts)]).flatmap(edited_bytes),
        st.binary(max_size=30),
    )
    return st.builds(File, st.sampled_from(["a", "a", "a.csv", "a\0\udc80" * 99]), data)
