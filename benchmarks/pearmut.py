"""Pearmut, the quickest peer, with the same tasks. It is run from an environment of its own."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.installation import STEPS, free_port, listening, records


class PearmutRater:
    def __init__(self, port: int, user: str) -> None:
        self.connection, self.user = HTTPConnection("127.0.0.1", port), user
        self.item = self.post("/get-next-item")

    def post(self, path: str, **fields: Any) -> Any:
        body = json.dumps({"campaign_id": "benchmark", "user_id": self.user, **fields}).encode()
        self.connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return json.load(response)

    def cycle(self) -> None:
        answers = [{"a": {"relevance": 1, "conciseness": 1, "orderliness": 1}}] * STEPS
        payload = {"annotation": answers, "item": self.item["payload"]}
        self.post("/log-response", item_i=self.item["info"]["item_i"], payload=payload)
        self.item = self.post("/get-next-item")


class Campaign:
    """The benchmark's tasks, set up in Pearmut.

    Pearmut cannot hand each task to exactly three raters as they come. So either the tasks are
    assigned beforehand, or all raters draw on one pool.
    """

    def __init__(
        self, programs: Path, folder: Path, *, tasks: int, raters: int, is_preassigned: bool
    ) -> None:
        pool = [
            [{"src": record["input"], "tgt": {"a": step}} for step in record["output"]]
            for record in records(tasks)
        ]
        slots = [task for task in pool for _ in range(3)]
        data = [slots[rater::raters] for rater in range(raters)] if is_preassigned else pool
        self.users = [f"rater{number}" for number in range(raters)]
        assignment = "task-based" if is_preassigned else "single-stream"
        info = {"assignment": assignment, "protocol": "DA", "users": self.users}
        folder.mkdir()
        file = folder / "campaign.json"
        file.write_text(json.dumps({"info": info, "campaign_id": "benchmark", "data": data}))
        self.environment, self.port = {**os.environ, "PEARMUT_ROOT": str(folder)}, free_port()
        started = time.perf_counter()
        subprocess.check_output([programs / "pearmut", "add", file], env=self.environment)
        self.import_seconds = time.perf_counter() - started
        self.command = [str(programs / "uvicorn"), "pearmut.app:app", "--port", str(self.port)]
        self.command += ["--no-access-log", "--log-level", "error", "--timeout-keep-alive", "600"]

    @contextmanager
    def serving(self) -> Iterator[psutil.Popen]:
        with listening(self.command, self.port, "/", self.environment) as process:
            yield process

    def raters(self) -> list[PearmutRater]:
        return [PearmutRater(self.port, user) for user in self.users]
