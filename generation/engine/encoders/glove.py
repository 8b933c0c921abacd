"""A text's vector as the mean of its words' GloVe vectors."""

import gzip
import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from evalplatform.core.errors import UserError


class Glove:
    def __init__(self, words: list[str], vectors: np.ndarray) -> None:
        self.words, self.vectors = words, vectors
        self.rows = {word: row for row, word in enumerate(words)}

    @classmethod
    def read(cls, path: Path) -> "Glove":
        """Read the text format, which has a word and its numbers on each line."""
        words, vectors, width = [], [], 0
        open_file = gzip.open if path.suffix == ".gz" else open
        try:
            with open_file(path, "rt", encoding="utf-8") as file:
                for number, line in enumerate(file, 1):
                    if not line.strip():
                        continue
                    # Some "words" of the larger files hold spaces.
                    width = width or line.rstrip().count(" ")
                    word, *values = line.rstrip().rsplit(" ", width)
                    words.append(word)
                    vectors.append(_vector(values, width, f"{path.name}, line {number}"))
        except (OSError, EOFError, UnicodeDecodeError):
            raise UserError(f"Cannot read {path} as a GloVe text file.") from None
        if not words:
            raise UserError(f"{path.name} has no word vectors.")
        return cls(words, np.stack(vectors))

    @classmethod
    def load(cls, folder: Path) -> "Glove":
        words = json.loads((folder / "words.json").read_text())
        return cls(words, load_file(folder / "glove.safetensors")["vectors"])

    def save(self, folder: Path) -> None:
        (folder / "words.json").write_text(json.dumps(self.words))
        save_file({"vectors": self.vectors}, folder / "glove.safetensors")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Give a unit-length row for each text, or zeros if it has no known word."""
        sums = np.zeros((len(texts), self.vectors.shape[1]), dtype=np.float32)
        for index, text in enumerate(texts):
            words = re.findall(r"\w+", text.lower())
            rows = [self.rows[word] for word in words if word in self.rows]
            sums[index] = self.vectors[rows].sum(0)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)


def _vector(values: list[str], width: int, where: str) -> np.ndarray:
    problem = UserError(f"{where}: expected a word and its numbers, as many on every line.")
    try:
        vector = np.array(values, dtype=np.float32)
    except ValueError:
        raise problem from None
    if not width or len(vector) != width or not np.isfinite(vector).all():
        raise problem
    return vector
