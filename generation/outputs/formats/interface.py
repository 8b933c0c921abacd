"""What a format of outputs file provides."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from evalplatform.files.file import File
from generation.outputs.options import Reading


class OutputRow(NamedTuple):
    """One output, as a file gave it. `read_outputs` checks the values."""

    place: str  # the file and the line, for messages
    source: str  # the file or sheet, with its number, since two files may have one name
    # "system", "input" and "output" (None if it is missing); optionally "item" and "references".
    # Any other value stays with the input.
    values: dict[str, Any]


class OutputsFormat(Protocol):
    """A module, or any other object, with these two functions."""

    def is_mine(self, file: File) -> bool:
        """Tell whether the file is in this format."""

    def read(
        self, files: Mapping[int, File], reading: Reading, notes: list[str]
    ) -> Iterable[OutputRow]:
        """Give the outputs of this format's files, and add to `notes` what is left out.

        Each file comes under its number among all that were given.
        """
