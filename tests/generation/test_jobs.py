"""The queue, with a scripted system in place of the models."""

import dataclasses
import json
import time
from datetime import timedelta

import pytest
from django.db.models.functions import Now

from evalplatform.errors import UserError
from evalplatform.files import File
from generation import batches, jobs, lease, worker
from generation.batches import queue_batch
from generation.models import Chunk, Output
from generation.status import status
from generation.systems import catalog
from generation.systems.interface import Corpus, Part, Progress, Result, Settings, System, Trained
from generation.trainings import latest_checkpoint, queue_training

pytestmark = pytest.mark.django_db(transaction=True)


class Options(Settings):
    word: str = "plain"


class Script:
    """Learns one word, and answers every input with it."""

    def __init__(self):
        self.while_training = self.while_loading = self.while_generating = lambda *_: None

    def train(self, corpus, options, workspace):
        self.while_training(workspace)
        (workspace.folder / "word").write_text(options.word)
        return Trained({"accuracy": 1.0}, {"word": "tuned"})

    def load(self, folders, settings):
        self.while_loading()
        learnt = (folders["memory"] / "word").read_text()

        def generate(inputs, seed):
            self.while_generating(inputs)
            return [Result([[learnt, settings.word, text]]) for text in inputs]

        return generate


@pytest.fixture
def script(monkeypatch):
    script = Script()
    part = Part("memory", "Memory", Options, lambda *_: None, script.train)
    system = System("echo", "Echo", "", (part,), Options, script.load, chunk_size=2)
    family = dataclasses.replace(catalog.FAMILIES["subevents"], systems=(system,))
    monkeypatch.setitem(catalog.FAMILIES, "subevents", family)
    monkeypatch.setitem(catalog.SYSTEMS, "echo", system)
    monkeypatch.setitem(catalog.PARTS, "memory", part)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.02)
    batches._load.cache_clear()
    return script


def train(word="learnt"):
    recipe = File("tiny", f'[parts.memory]\nword = "{word}"'.encode())
    return queue_training(["echo"], Corpus([File("data", b"x")]), recipe)


def generate(count=5, **options):
    text = "\n".join(f"How to do {number}?" for number in range(count))
    return queue_batch(["echo"], File("inputs.txt", text.encode()), **options)


def drain():
    while worker.work():
        pass


def raising(error):
    def fail(*_):
        raise error

    return fail


def expire_leases():
    Chunk.objects.update(lease_until=Now() - timedelta(seconds=1))
    jobs.sweep()


def test_an_untrained_system_is_refused(script):
    with pytest.raises(UserError, match="echo is not trained yet"):
        generate()


def test_a_batch_waits_for_its_training_and_keeps_to_that_checkpoint(script):
    training, batch = train("first"), generate()
    train("second")
    assert [job.pk for job in status(batch).awaits] == [training.pk]
    assert jobs.ready().filter(job=batch).count() == 0
    drain()
    assert status(batch).state == "done"
    assert [output.texts for output in Output.objects.order_by("input")] == [
        [["first", "tuned", f"How to do {number}?"]] for number in range(5)
    ]


def test_a_checkpoint_records_its_data_recipe_and_seed(script):
    train()
    drain()
    record = json.loads((latest_checkpoint("memory").folder / "record.json").read_text())
    assert (record["recipe"], record["seed"], record["options"]) == ("tiny", 0, {"word": "learnt"})
    assert record["data"][0]["sha256"].startswith("2d711642b726b044")


def test_the_admins_settings_win_and_are_recorded(script):
    train()
    generate(1, changes={"echo": {"word": "mine"}})
    drain()
    output = Output.objects.get()
    assert (output.texts[0][1], output.settings) == ("mine", {"word": "mine"})
    assert output.precision in ("fp32", "bf16")
    with pytest.raises(UserError, match="echo, wrod"):
        generate(changes={"echo": {"wrod": "x"}})


def test_a_batch_shows_why_its_training_failed_and_one_retry_mends_both(script):
    script.while_training = raising(UserError("Could not get the model tiny/model."))
    train()
    batch = generate()
    drain()
    assert status(batch).state == "failed"
    assert "Could not get the model tiny/model." in status(batch).errors[0]
    script.while_training = lambda _: None
    jobs.retry(batch)
    drain()
    assert (status(batch).state, Output.objects.count()) == ("done", 5)


def test_a_failed_training_does_not_replace_a_good_one(script):
    good = train()
    drain()
    script.while_training = raising(ValueError("no"))
    bad = train()
    drain()
    assert status(bad).errors == ["ValueError: no"]
    assert latest_checkpoint("memory").training == good


def test_a_model_that_cannot_load_fails_the_run_at_once(script):
    tries = []
    script.while_loading = lambda: tries.append(1) or raising(UserError("No model."))()
    train()
    batch = generate()
    drain()
    assert (status(batch).errors, len(tries)) == (["No model."], 1)


def test_one_bad_input_is_named_the_rest_finish_and_a_retry_adds_only_that_one(script):
    script.while_generating = lambda inputs: 1 / ("How to do 2?" not in inputs)
    train()
    batch = generate()
    drain()
    assert status(batch).errors == ["echo failed on item 3: ZeroDivisionError: division by zero"]
    assert Output.objects.count() == 4
    asked = []
    script.while_generating = asked.extend
    jobs.retry(batch)
    drain()
    assert (asked, Output.objects.count()) == (["How to do 2?"], 5)


def test_cancelling_keeps_what_is_done_and_drops_the_chunk_in_hand(script):
    train()
    batch = generate()
    script.while_generating = lambda inputs: "How to do 2?" in inputs and jobs.cancel(batch)
    drain()
    assert (status(batch).state, status(batch).percent) == ("cancelled", 40)
    assert Output.objects.count() == 2


def test_cancelling_stops_a_training_in_the_middle(script):
    steps = []

    def slowly(workspace):
        for step in range(500):
            if step == 3:
                jobs.cancel(training)
            workspace.progress(Progress(step / 500, "learning"))
            steps.append(time.sleep(0.01))

    script.while_training = slowly
    training = train()
    drain()
    assert status(training).state == "cancelled"
    assert len(steps) < 400


def test_a_worker_that_lost_its_lease_cannot_commit(script):
    train()
    drain()
    batch = generate(2)
    frozen = jobs.claim("frozen")
    outcome = batches.perform(frozen, lease.Lease(frozen))
    assert jobs.claim("other") is None
    expire_leases()
    successor = jobs.claim("other")
    assert not jobs.commit(frozen, outcome.store)
    assert not Output.objects.exists()
    assert jobs.commit(successor, batches.perform(successor, lease.Lease(successor)).store)
    assert (status(batch).state, Output.objects.count()) == ("done", 2)


def test_a_chunk_that_keeps_killing_workers_is_given_up(script):
    training = train()
    for _ in range(jobs.MAX_LEASES_LOST):
        assert jobs.claim("doomed")
        expire_leases()
    assert "The worker stopped 3 times" in status(training).errors[0]


def test_time_left_follows_the_pace_so_far(script):
    train()
    batch = generate(10)
    worker.work()
    worker.work()
    batch.chunks.filter(state="done").update(seconds=60)
    assert (status(batch).percent, status(batch).time_left) == (20, "about 4 min left")


def test_a_training_shows_its_loss_curve_and_figures(script, admin):
    def learn(workspace):
        for step, loss in enumerate([3.0, 2.0, 1.0], 1):
            workspace.progress(Progress(step / 3, "learning", loss))

    script.while_training = learn
    training = train()
    drain()
    page = admin.get(training.get_absolute_url()).text
    assert 'points="0.0,0.0 200.0,60.0 400.0,120.0"' in page
    assert "<dt>Accuracy</dt><dd>1</dd>" in page


def test_a_loss_that_diverges_fails_the_training(script):
    script.while_training = lambda space: space.progress(Progress(0.5, "x", float("nan")))
    training = train()
    drain()
    assert "no longer a number" in status(training).errors[0]


def test_the_page_cancels_retries_and_shows_outputs_as_they_come(script, admin):
    train()
    drain()
    form = {"systems": "echo", "text": "fly\nswim\nrun", "echo.word": "typed"}
    page = admin.post("/batches/new/", form, follow=True)
    assert "No worker has reported in" in page.text
    batch = page.context["job"]
    worker.work()
    page = admin.post(f"/jobs/{batch.pk}/cancel/", follow=True)
    assert (page.text.count(">typed<"), page.text.count("No output.")) == (2, 1)
    admin.post(f"/jobs/{batch.pk}/retry/")
    drain()
    assert admin.get(batch.get_absolute_url()).text.count(">typed<") == 3


def test_the_list_of_batches_takes_the_same_queries_however_long(
    script, admin, django_assert_num_queries
):
    train()
    for _ in range(5):
        generate()
    with django_assert_num_queries(7):
        assert admin.get("/batches/").text.count("badge waiting") == 5


def test_a_result_that_cannot_be_stored_fails_its_chunk_with_the_cause(script, monkeypatch):
    train()
    batch = generate(1)
    monkeypatch.setattr(Output.objects, "bulk_create", raising(ValueError("not JSON")))
    drain()
    assert status(batch).errors == ["ValueError: not JSON"]
