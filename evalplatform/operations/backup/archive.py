"""The backup file: writing one, and unpacking one that proves whole."""

import errno
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from evalplatform.core.errors import UserError

FORMAT = 1
# The names of the zip's members.
MANIFEST = "evalplatform-backup.json"
DATABASE = "database.sqlite3"
KEY = "secret-key"
CHECKPOINTS = "checkpoints"
# No part starts with a dot, or has what Windows takes for a drive or a separator.
CHECKPOINT_NAME = re.compile(rf"{CHECKPOINTS}(/[^./\\:][^/\\:]*)+")


def write(path: Path, database: Path, key: str, checkpoints: Mapping[str, Path]) -> int:
    """Write a backup through to the disk, and give the number of checkpoint files in it."""
    path.touch(mode=0o600)
    with path.open("wb") as stream:
        with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zipped:
            zipped.write(database, DATABASE)
            zipped.writestr(KEY, key)
            for name, file in checkpoints.items():
                with suppress(FileNotFoundError):  # what a training left behind, and has tidied
                    zipped.write(file, name, ZIP_STORED)  # weights do not compress
            files = zipped.namelist()
            manifest = {"format": FORMAT, "made": datetime.now(UTC).isoformat(), "files": files}
            zipped.writestr(MANIFEST, json.dumps(manifest, indent=1))
        stream.flush()
        os.fsync(stream.fileno())
    return len(set(files) - {DATABASE, KEY})


class Archive:
    """An open backup, whose members are those that its manifest lists."""

    def __init__(self, path: Path, zipped: ZipFile) -> None:
        self.path, self.zipped = path, zipped
        names = set(zipped.namelist()) - {MANIFEST}
        if MANIFEST not in zipped.namelist():
            raise _not_whole(path)
        with _reading(path):
            manifest = json.loads(zipped.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise UserError(f"{path} is from a newer release of EvalPlatform. Install that.")
            if names != set(manifest["files"]):
                raise _not_whole(path)
        self.checkpoints = sorted(names - {DATABASE, KEY})
        if not all(map(CHECKPOINT_NAME.fullmatch, self.checkpoints)):
            raise _not_whole(path)

    def unpack(self, name: str, path: Path) -> None:
        """Write one member to a file. Reading it to the end checks its checksum."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with _reading(self.path), self.zipped.open(name) as packed, path.open("wb") as stream:
            shutil.copyfileobj(packed, stream, 2**20)
            stream.flush()
            os.fsync(stream.fileno())


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    with _reading(path):
        zipped = ZipFile(path)
    with zipped:
        yield Archive(path, zipped)


def _not_whole(path: Path) -> UserError:
    return UserError(f"{path} is damaged, or is not a backup made by EvalPlatform.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn the many errors that a damaged zip can raise into one refusal."""
    try:
        yield
    # RuntimeError is zipfile's for a header that says “encrypted”, or names an unknown method.
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, KeyError, TypeError):
        raise _not_whole(path) from None
    except OSError as error:
        if error.errno == errno.EINVAL:  # an offset before the start of the file
            raise _not_whole(path) from None
        raise
