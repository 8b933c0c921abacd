"""A file that a person gave us, whether by path, upload or paste."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from evalplatform.core.errors import UserError
from evalplatform.core.limits import MAX_BYTES, MAX_LINES, MAX_ROWS, MAX_TEXT, MAX_UNPACKED

GZIP = b"\x1f\x8b"
LONGEST_NAME = 150
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass
class File:
    """Its name and data are always fit to be stored."""

    name: str
    data: bytes

    def __post_init__(self) -> None:
        name, half = re.sub("[\0-\x1f\ud800-\udfff]", "\ufffd", self.name), LONGEST_NAME // 2
        self.name = name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
        if len(self.data) > MAX_BYTES:
            raise UserError(f"{self.name} is over the limit of {MAX_BYTES >> 20} MiB, compressed.")

    @classmethod
    def open(cls, path: str | Path) -> "File":
        try:
            with Path(path).open("rb") as stream:
                return cls.read(Path(path).name, stream, Path(path).stat().st_size)
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None

    @classmethod
    def read(cls, name: str, stream: IO[bytes], size: int) -> "File":
        """A large file is held gzipped. `size` is 0 where it is not known, as for a pipe."""
        data = b"" if size > MAX_UNPACKED else stream.read(MAX_UNPACKED + 1)
        check_unpacked(name, max(size, len(data)))
        if len(data) > MAX_BYTES and not data.startswith(GZIP):
            data = gzip.compress(data, 1)
        return cls(name, data)

    @cached_property
    def content(self) -> bytes:
        """The bytes, unpacked if they were gzipped."""
        if not self.data.startswith(GZIP):
            return self.data
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(self.data)).read(MAX_UNPACKED + 1)
        except (OSError, EOFError, zlib.error):
            raise UserError(f"{self.name} is a damaged gzip file.") from None
        check_unpacked(self.name, len(content))
        return content

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @property
    def text(self) -> str:
        return self._decoded[0]

    @property
    def notes(self) -> list[str]:
        """What had to be assumed. No detector tells the old encodings apart reliably."""
        note = (
            f"{self.name} is not UTF-8, so it is read as Windows-1252. If its letters look wrong, "
            "save it as UTF-8."
        )
        return [note] if not self.is_zip and self._decoded[1] == "cp1252" else []

    def raw_lines(self) -> Iterator[str]:
        """Every line with its ending. Unlike `splitlines`, this copies no more than one."""
        return (found[0] for found in LINE.finditer(self.text))

    def written_lines(self) -> Iterator[tuple[int, str]]:
        """Every line as it was written, but for its ending, each with its number."""
        for number, line in enumerate(self.raw_lines(), 1):
            if number > MAX_ROWS:
                raise self.too_many(MAX_ROWS, "lines")
            if len(text := line.rstrip("\r\n")) > MAX_TEXT:
                raise self.error(number, f"a line has at most {MAX_TEXT:,} characters.")
            yield number, text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, each with its number."""
        return ((number, text.strip()) for number, text in self.written_lines() if text.strip())

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {problem}")

    def too_many(self, limit: int, things: str) -> UserError:
        return UserError(f"{self.name} has more than {limit:,} {things}, which is the limit.")

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(self.content, user_encodings=["utf-8", "cp1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        guessed = not re.match("utf-(8|16|32)|cp1252", encoding)
        if "\0" in text or (text and (guessed or decoded.contains_replacement_characters)):
            raise UserError(f"{self.name} is not readable as text. Save it as UTF-8.")
        if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise self.too_many(MAX_LINES, "lines")
        return text, encoding


def check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED:
        raise UserError(f"{name} is over the limit of {MAX_UNPACKED >> 20:,} MiB, unpacked.")
