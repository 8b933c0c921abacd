"""The real settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

home = os.environ["EVALPLATFORM_HOME"] = tempfile.mkdtemp(prefix="evalplatform-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "EVALPLATFORM_URL"):
    os.environ.pop(name, None)

from evalplatform.settings import *  # noqa: E402, F403
from evalplatform.settings import DATABASES  # noqa: E402

# A file, since heartbeats write from their own thread.
DATABASES["default"]["TEST"] = {"NAME": f"{home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
