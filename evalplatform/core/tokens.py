"""Secrets that stand for a person: in personal links, and for the API."""

import hashlib
import logging
import re
import secrets


def new_token() -> str:
    return secrets.token_hex(16)


def digest(token: str) -> str:
    """Hash a token for storing. It is 128 random bits, so a plain hash cannot be reversed."""
    return hashlib.sha256(token.encode()).hexdigest()


class RedactingFormatter(logging.Formatter):
    """Blanks out whatever looks like a token in the log."""

    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"\b[0-9a-f]{32}\b", "[token]", super().format(record))
