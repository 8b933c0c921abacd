"""A file that a person gave us, whether by path, upload or paste."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bs4 import UnicodeDammit

from evalplatform.errors import UserError

MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    @classmethod
    def open(cls, path: str | Path) -> "File":
        try:
            with Path(path).open("rb") as stream:
                return cls(Path(path).name, stream.read(MAX_BYTES + 1))
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None

    @cached_property
    def content(self) -> bytes:
        """The bytes, unpacked if they were gzipped."""
        content = self.data
        if content.startswith(b"\x1f\x8b"):
            try:
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
            except (OSError, EOFError, zlib.error):
                raise UserError(f"{self.name} is a damaged gzip file.") from None
        if len(content) > MAX_BYTES:
            raise UserError(f"{self.name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        return content

    @cached_property
    def text(self) -> str:
        decoded = UnicodeDammit(self.content, user_encodings=["utf-8", "cp1252"])
        text = decoded.unicode_markup or ""
        if "\0" in text or (text and decoded.contains_replacement_characters):
            raise UserError(f"{self.name} is not readable as text. Save it as UTF-8.")
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, each with its number."""
        for number, line in enumerate(re.split(r"\r\n?|\n", self.text), 1):
            if stripped := line.strip():
                yield number, stripped

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {problem}")
