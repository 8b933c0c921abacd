"""The real settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

for name in (
    "DATABASE_URL",
    "REDIS_URL",
    *(name for name in os.environ if name.startswith("EVALPLATFORM_")),
):
    os.environ.pop(name, None)
home = os.environ["EVALPLATFORM_HOME"] = tempfile.mkdtemp(prefix="evalplatform-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side

from evalplatform.settings import *  # noqa: E402, F403
from evalplatform.settings import DATABASES  # noqa: E402

# A file, since heartbeats write from their own thread.
DATABASES["default"]["TEST"] = {"NAME": f"{home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
