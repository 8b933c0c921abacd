"""The product as real processes, on SQLite or on a throw-away PostgreSQL and Redis."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]


def unavailable(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class Site:
    def __init__(self, folder, **variables):
        self.folder, self.processes = folder, []
        self.environment = {**os.environ, "EVALPLATFORM_HOME": str(folder / "home"), **variables}

    def run(self, *arguments, check=True):
        command = [*MANAGE, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, encoding="utf-8")
        assert not (check and done.returncode), done.stderr
        return done

    def python(self, code):
        return self.run("shell", "-v", "0", "-c", code).stdout.strip()

    def start(self, *arguments):
        self.log = self.folder / f"server-{len(self.processes)}.log"
        with self.log.open("w") as log:
            self.server = subprocess.Popen(
                [*MANAGE, *(arguments or ["start"]), "--port", "0"],
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        self.processes.append(self.server)
        self.url = self.printed(r"is at (\S+)/ ")
        return self

    def printed(self, pattern):
        return wait_for(lambda: re.search(pattern, self.log.read_text()))[1]

    def stop(self):
        for process in self.processes:
            process.terminate()
            process.wait(30)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.stop()


@pytest.fixture(scope="session")
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        unavailable("PostgreSQL's server programs are not installed")
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        how = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run([initdb, "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8"], **how)
        port, programs = free_port(), Path(initdb).resolve().parent
        options = f"-p {port} -k {folder} -h 127.0.0.1"
        control = [programs / "pg_ctl", "-D", "data", "-l", "log", "-w"]
        subprocess.run([*control, "-o", options, "start"], check=True, **how)
        yield f"postgres://test@127.0.0.1:{port}"
        subprocess.run([*control, "-m", "immediate", "stop"], check=True, **how)


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    if not shutil.which("redis-server"):
        unavailable("redis-server is not installed")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(
        command, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.DEVNULL
    ) as process:
        yield f"redis://127.0.0.1:{port}"
        process.send_signal(signal.SIGTERM)


@pytest.fixture(params=["sqlite", "postgresql-redis"])
def any_site(request, site):
    if request.param != "sqlite":
        server, name = request.getfixturevalue("postgres"), f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        site.environment["DATABASE_URL"] = f"{server}/{name}"
        site.environment["REDIS_URL"] = request.getfixturevalue("redis")
    return site
