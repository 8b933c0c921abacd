"""The data folder, and the key that is made in it on first use."""

import os
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from evalplatform.errors import UserError

HOME = Path(os.environ.get("EVALPLATFORM_HOME") or user_data_path("evalplatform"))
HOME = HOME.expanduser().resolve()


def make_home() -> Path:
    try:
        HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the data folder {HOME}: {error.strerror}.") from None
    return HOME


@cache
def secret_key() -> str:
    path = make_home() / "secret-key"
    with FileLock(HOME / "secret-key.lock"):
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
