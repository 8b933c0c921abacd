"""Jobs that release 0.1.0 left unfinished go on, and its uploads are scored as before."""

import json
import sqlite3
from contextlib import closing

from tests.releases.facts import RELEASES, lay_out
from tests.servers import Site

# Its batch “Still waiting” has not begun. This makes that batch wait for a training whose worker
# was killed, and adds a scoring of an upload, which an absent worker has refused.
UNFINISHED = """
UPDATE generation_chunk SET state = 'running', lease_until = '2020-01-01' WHERE job_id = 1;
INSERT INTO generation_job (id, kind, name, family, seed, queue, created)
    VALUES (100, 'scoring', 'Metrics', 'subevents', 0, 'any', '2020-01-01');
INSERT INTO generation_scoring (job_ptr_id, options, by_item)
    VALUES (100, '{"bertscore": "false"}', '{}');
INSERT INTO generation_scoring_batches (scoring_id, batch_id) VALUES (100, 5);
INSERT INTO generation_chunk
    (job_id, start, size, state, attempt, leases_lost, worker, error, done, stage, curve, seconds)
    VALUES (100, 0, 1, 'waiting', 0, 0, '', '', 0, '', '[]', 0);
INSERT INTO generation_refusal (worker, job_id, cause) VALUES ('absent', 100, 'No model.');
"""
FINISH = """
import json
from evalplatform.operations.database import prepare_database
from generation.jobs import chunks, worker
from generation.jobs.kinds import describe_chunk
from generation.jobs.status import status_of
from generation.models import Chunk, Job, Output, Scoring

prepare_database()
unfinished = [describe_chunk(chunk) for chunk in Chunk.objects.exclude(state="done")]
chunks.sweep()
worker.drain(worker.identify())
print(json.dumps({
    "unfinished": unfinished,
    "states": sorted({status_of(job).state for job in Job.objects.all()}),
    "outputs": Output.objects.filter(run__batch__name="Still waiting").count(),
    "metrics": [metric["name"] for metric in Scoring.objects.get().scores["metrics"]],
}))
"""


def test_unfinished_jobs_of_the_first_release_are_finished(tmp_path):
    lay_out(RELEASES[0], tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home" / "db.sqlite3")) as database:
        database.executescript(UNFINISHED)
    after = json.loads(Site(tmp_path).python(FINISH))
    assert after["unfinished"] == ["neighbours", "nearest on inputs 1 to 8", "metrics"]
    assert (after["states"], after["outputs"]) == (["done"], 8)
    assert "Repeated steps (%)" in after["metrics"]
