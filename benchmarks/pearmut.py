"""Pearmut, the quickest peer, with the same tasks. It is run from an environment of its own."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.installation import STEPS, free_port, listening, records


class Rater:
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


@contextmanager
def serving(
    programs: Path, folder: Path, tasks: int, raters: int
) -> Iterator[tuple[psutil.Popen, list[Rater]]]:
    """Pearmut assigns nothing, so each task is dealt out to three of the raters beforehand."""
    shares: list[list] = [[] for _ in range(raters)]
    for number, record in enumerate(records(tasks)):
        steps = [{"src": record["input"], "tgt": {"a": step}} for step in record["output"]]
        for seat in range(3):
            shares[(3 * number + seat) % raters].append(steps)
    users = [f"rater{number}" for number in range(raters)]
    info = {"assignment": "task-based", "protocol": "DA", "users": users}
    folder.mkdir()
    campaign = folder / "campaign.json"
    campaign.write_text(json.dumps({"info": info, "campaign_id": "benchmark", "data": shares}))
    environment, port = {**os.environ, "PEARMUT_ROOT": str(folder)}, free_port()
    subprocess.check_output([programs / "pearmut", "add", campaign], env=environment)
    command = [str(programs / "uvicorn"), "pearmut.app:app", "--port", str(port), "--no-access-log"]
    command += ["--log-level", "error", "--timeout-keep-alive", "600"]
    with listening(command, port, "/", environment) as process:
        yield process, [Rater(port, user) for user in users]
