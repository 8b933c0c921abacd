"""The queue, with a scripted system in place of the models."""

import json
import re
import threading
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext

from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation import batches
from generation.batches import queue_batch
from generation.engine.workspace import Progress
from generation.jobs import chunks, devices, lease, queues, worker
from generation.jobs.status import status
from generation.models import Batch, Chunk, Input, Output, Worker
from generation.scorings import queue_scoring
from generation.systems import catalog
from generation.systems.interface import Corpus
from generation.trainings import latest_checkpoint, queue_training
from tests.scripted import Script, raising

pytestmark = pytest.mark.django_db(transaction=True)


ME = Worker(name="me", device="CPU", queue="cpu")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.02)
    return Script().install(monkeypatch)


@pytest.fixture
def messages(monkeypatch):
    """The queue of each message that is sent."""
    sent = []
    monkeypatch.setattr(queues, "send", sent.append)
    return sent


def running(name, queue="cpu", **fields):
    other = Worker(name=name, device=queue.upper(), queue=queue, **fields)
    queues.report_alive(other)
    return other


def train(word="learnt", **options):
    recipe = File("tiny", f'[parts.memory]\nword = "{word}"'.encode())
    return queue_training(["echo"], Corpus([File("data", b"x")]), recipe, **options)


def generate(count=5, **options):
    text = "\n".join(f"How to do {number}?" for number in range(count))
    return queue_batch(["echo"], File("inputs.txt", text.encode()), **options)


def drain():
    worker.drain(ME)


def expire_leases():
    Chunk.objects.update(lease_until=Now() - timedelta(seconds=1))
    chunks.sweep()


def test_an_untrained_system_is_refused(script):
    with pytest.raises(UserError, match="echo is not trained yet"):
        generate()


def test_a_batch_waits_for_its_training_and_keeps_to_that_checkpoint(script):
    training, batch = train("first"), generate()
    train("second")
    assert [job.pk for job in status(batch).awaits] == [training.pk]
    assert chunks.ready(ME).filter(job=batch).count() == 0
    drain()
    assert status(batch).state == "done"
    assert [output.texts for output in Output.objects.order_by("input")] == [
        [["first", "tuned", f"How to do {number}?"]] for number in range(5)
    ]


def test_a_checkpoint_records_its_data_recipe_and_seed(script):
    train()
    drain()
    record = json.loads((latest_checkpoint("memory").folder / "record.json").read_text())
    assert (record["recipe"], record["seed"], record["options"]["word"]) == ("tiny", 0, "learnt")
    assert record["data"][0]["sha256"].startswith("2d711642b726b044")


def test_the_admins_settings_win_and_are_recorded(script):
    train()
    generate(1, changes={"echo": {"word": "mine"}})
    drain()
    output = Output.objects.get()
    assert (output.texts[0][1], output.settings) == ("mine", {"word": "mine"})
    assert output.precision == "exact"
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
    chunks.retry(batch)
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
    assert (Output.objects.count(), status(batch).percent) == (4, 80)
    asked = []
    script.while_generating = asked.extend
    chunks.retry(batch)
    drain()
    assert (asked, Output.objects.count()) == (["How to do 2?"], 5)


def test_cancelling_keeps_what_is_done_and_drops_the_chunk_in_hand(script):
    train()
    batch = generate()
    script.while_generating = lambda inputs: "How to do 2?" in inputs and chunks.cancel(batch)
    drain()
    assert (status(batch).state, status(batch).percent) == ("cancelled", 40)
    assert Output.objects.count() == 2


def test_cancelling_stops_a_training_in_the_middle(script):
    steps = []

    def slowly(workspace):
        for step in range(500):
            if step == 3:
                chunks.cancel(training)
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
    frozen = chunks.claim(running("frozen"))
    outcome = batches.perform(frozen, lease.Lease(frozen))
    assert chunks.claim(running("other")) is None
    expire_leases()
    successor = chunks.claim(running("other"))
    assert not chunks.commit(frozen, outcome.store)
    assert not Output.objects.exists()
    assert chunks.commit(successor, batches.perform(successor, lease.Lease(successor)).store)
    assert (status(batch).state, Output.objects.count()) == ("done", 2)


def test_a_chunk_that_keeps_killing_workers_is_given_up(script):
    training = train()
    for _ in range(chunks.MAX_LEASES_LOST):
        assert chunks.claim(running("doomed"))
        expire_leases()
    assert "A worker stopped 3 times at memory" in status(training).errors[0]


def test_time_left_follows_the_pace_so_far(script):
    train()
    batch = generate(10)
    running("me", only_job=batch)
    worker.work(ME)
    worker.work(ME)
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
    assert "No worker is running" in page.text
    batch = page.context["job"]
    worker.work(ME)
    page = admin.post(f"/jobs/{batch.pk}/cancel/", follow=True)
    assert (page.text.count(">typed<"), page.text.count("No output.")) == (2, 1)
    admin.post(f"/jobs/{batch.pk}/retry/")
    drain()
    assert admin.get(batch.get_absolute_url()).text.count(">typed<") == 3


def test_a_result_that_cannot_be_stored_fails_its_chunk_with_the_cause(script, monkeypatch):
    train()
    batch = generate(1)
    monkeypatch.setattr(Output.objects, "bulk_create", raising(ValueError("not JSON")))
    drain()
    assert status(batch).errors == ["ValueError: not JSON"]


def test_a_commit_that_the_database_drops_is_tried_again(script, monkeypatch):
    train()
    batch, store, tries = generate(2), Output.objects.bulk_create, []

    def flaky(rows):
        tries.append(store(rows))
        if len(tries) == 1:
            raise OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(Output.objects, "bulk_create", flaky)
    monkeypatch.setattr(worker, "WATCH_SECONDS", 0)
    drain()
    assert (status(batch).state, len(tries), Output.objects.count()) == ("done", 2, 2)


def test_an_input_that_kills_workers_ends_up_failing_alone(script):
    train()
    drain()
    batch = generate(2)
    while chunk := chunks.claim(ME):
        if chunk.start == 0:
            expire_leases()
        else:
            chunks.commit(chunk, batches.perform(chunk, lease.Lease(chunk)).store)
    [error] = status(batch).errors
    assert "stopped 3 times at echo on input 1." in error
    assert Output.objects.get().input.item == "2"


def test_a_worker_does_not_sweep_the_chunk_in_its_hand(script):
    train()
    chunk = chunks.claim(ME)
    Chunk.objects.update(lease_until=Now() - timedelta(hours=8))  # as when a laptop has slept
    chunks.sweep(spare=chunk)
    assert chunks.renew(chunk)


def test_many_failures_are_counted(script):
    script.while_generating = raising(UserError("No."))
    train()
    batch = generate(12)
    drain()
    assert status(batch).errors[::5] == ["echo failed on item 1: No.", "And 7 more."]


def test_one_input_too_large_for_memory_does_not_slow_the_rest(script, monkeypatch):
    script.install(monkeypatch, chunk_size=4)
    sizes = []

    def full(inputs):
        sizes.append(len(inputs))
        if "How to do 2?" in inputs:
            raise MemoryError

    script.while_generating = full
    train()
    batch = generate(10)
    drain()
    assert status(batch).errors == [
        "echo failed on item 3: out of memory, even alone. Try smaller settings."
    ]
    assert (Output.objects.count(), sizes[-1]) == (9, 4)


def test_a_job_goes_only_to_the_workers_of_its_queue(script, messages):
    cpu = running("cpu")
    assert train().queue == "any"
    gpu = running("gpu", "gpu")
    assert [train().queue, train(queue="cpu").queue, generate().queue] == ["gpu", "cpu", "any"]
    assert messages == ["cpu", "gpu", "cpu", "cpu", "gpu"]
    assert [chunk.job.queue for chunk in chunks.ready(cpu)] == ["any", "cpu"]
    assert [chunk.job.queue for chunk in chunks.ready(gpu)] == ["any", "gpu"]


def test_a_gpu_takes_more_inputs_at_a_time(script):
    train()
    drain()
    generate(50)
    gpu = running("gpu", "gpu")
    taken = [chunks.claim(each) for each in (gpu, gpu, ME, gpu)]
    assert [(chunk.start, chunk.size) for chunk in taken] == [(0, 2), (2, 32), (34, 2), (36, 14)]


def test_no_message_goes_where_nobody_would_take_it(script, messages):
    train()
    chunks.claim(running("busy"))
    running("bare", problem=devices.INSTALL)
    running("dead", "gpu")
    Worker.objects.filter(name="dead").update(seen=Now() - timedelta(minutes=5))
    generate()
    generate(queue="gpu")
    assert messages == []


def test_pages_and_api_say_why_a_job_waits(script, admin, messages):
    train()
    drain()
    running("bare", problem=devices.INSTALL)
    batch = generate()
    for url in ("/", "/batches/", batch.get_absolute_url(), "/batches/new/", "/workers/"):
        assert "Install the models extra" in admin.get(url).text, url
    running("cpu")
    assert "models extra" not in admin.get("/batches/").text + admin.get("/batches/new/").text
    form = {"systems": "echo", "text": "fly", "queue": "gpu"}
    assert "No GPU worker is running" in admin.post("/batches/new/", form, follow=True).text
    queued = admin.post(
        "/api/batches/", {"systems": "echo", "inputs": "fly", "queue": "gpu"}
    ).json()
    assert (queued["queue"], queued["obstacle"][:13]) == ("gpu", "No GPU worker")
    moved = admin.post(f"/api/batches/{queued['id']}/anywhere/").json()
    assert (moved["queue"], moved["obstacle"]) == ("any", "")


def test_a_batch_says_so_when_its_training_has_no_worker_or_its_worker_died(script, messages):
    training, batch = train(queue="gpu"), generate()
    running("cpu")
    assert status(batch).obstacle.startswith("No GPU worker")
    chunks.claim(Worker(name="gone", queue="gpu"))
    assert status(training).obstacle == ""
    Chunk.objects.update(lease_until=Now() - timedelta(seconds=1))
    assert status(training).obstacle.startswith("No GPU worker")


def test_a_run_fails_only_when_no_worker_can_load_it(script, messages):
    train()
    drain()
    first, second, batch = running("first"), running("second"), generate()
    script.while_loading = raising(UserError("No model."))
    worker.drain(first)
    assert (status(batch).state, status(batch).obstacle) == ("waiting", "")
    chunks.release(second)
    assert status(batch).obstacle == "The worker first cannot do it. No model."
    worker.drain(running("third"))
    assert (status(batch).state, status(batch).errors) == ("failed", ["No model."])
    script.while_loading = lambda: None
    chunks.retry(batch)
    worker.drain(first)
    assert (status(batch).state, Output.objects.count()) == ("done", 5)


def test_the_workers_page_shows_each_with_its_device_and_work(script, admin):
    train()
    drain()
    batch = generate(name="Ferns")
    chunks.claim(running("a", "gpu"))
    running("b")
    running("c")
    Worker.objects.filter(name="c").update(seen=Now() - timedelta(minutes=5))
    listed = admin.get("/api/workers/").json()["results"]
    assert [
        [each[key] for key in ("name", "device", "alive", "job", "work")] for each in listed
    ] == [
        ["a", "GPU", True, batch.pk, "echo on inputs 1 to 2"],
        ["b", "CPU", True, None, ""],
        ["c", "CPU", False, None, ""],
    ]
    page = admin.get("/workers/").text
    assert re.findall(r">(working|idle|silent)<", page) == ["working", "idle", "silent"]
    assert "echo on inputs 1 to 2" in page


def test_a_chunk_costs_the_same_queries_however_large_its_batch(script):
    train()
    drain()
    batch = generate(2_000)
    assert batch.chunks.count() == 1
    worker.work(ME)
    with CaptureQueriesContext(connection) as queries:
        worker.work(ME)
    assert len([query for query in queries if "SET LOCAL" not in query["sql"]]) == 14
    assert batch.chunks.count() == 3


def test_a_batch_appears_whole_or_not_at_all(script, admin, monkeypatch):
    train()
    seen = []

    def fail(*_):
        seen.append((Input.objects.count(), admin.get("/api/batches/").json()["count"]))
        raise OperationalError("disk full")

    monkeypatch.setattr(batches, "_queue_run", fail)
    with pytest.raises(OperationalError):
        generate()
    assert (seen, Batch.objects.count(), Input.objects.count()) == ([(5, 0)], 0, 0)


def test_every_list_is_paginated_in_a_fixed_number_of_queries(
    script, admin, messages, django_assert_num_queries
):
    train()
    ended = generate(11)
    drain()
    for number in range(26):
        train()
        other = running(f"worker {number}")
        if number % 2:
            chunks.claim(other)
        generate()
        queue_scoring([ended])
    pages = {"/trainings/": 9, "/batches/": 10, "/metrics/": 11, "/workers/": 12}
    for url, queries in (pages | {ended.get_absolute_url(): 10}).items():
        with django_assert_num_queries(queries):
            assert "Page 1 of 2" in admin.get(url).text
    for name, queries in {"trainings": 9, "batches": 10, "scorings": 9, "workers": 5}.items():
        with django_assert_num_queries(queries):
            listed = admin.get(f"/api/{name}/").json()
        assert (listed["count"] >= 26, listed["next"]) == (True, None)


def test_only_an_admin_can_give_a_scoring_options_which_can_name_a_model(script, owner):
    train()
    batch = generate()
    drain()
    named = {"batches": batch.pk, "options.bertscore_model": "a/b"}
    assert owner.post("/api/scorings/", named).status_code == 403
    typed = {"batches": batch.pk, "options": "bertscore_model=a/b"}
    assert owner.post("/metrics/", typed, follow=True).context["job"].options == {}


def test_a_training_that_runs_out_of_memory_names_the_option(script):
    import torch

    script.while_training = raising(torch.OutOfMemoryError("CUDA error"))
    training = train()
    drain()
    assert status(training).errors == [
        "Training memory ran out of memory. Queue it again with memory.batch_size=8."
    ]


def test_a_bad_file_is_named_with_its_line_and_the_form_keeps_the_rest(script, admin):
    train()
    bad = SimpleUploadedFile("bad.csv", b"id,title\n1,How to fly?\n2,\n")
    form = {"systems": "echo", "file": bad, "name": "Mine", "seed": 0, "queue": "any"}
    page = admin.post("/batches/new/", form).text
    assert "bad.csv, line 3" in page
    assert re.search(r'<details class="card" open>.*value="Mine"', page, re.DOTALL)
    assert not Batch.objects.exists()


def test_a_real_training_resumes_from_the_last_attempts_state(tmp_path, monkeypatch):
    import transformers

    config = transformers.T5Config(d_model=8, d_ff=8, num_layers=1, decoder_start_token_id=0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained("google-t5/t5-small").save_pretrained(tmp_path)
    options = {"model": str(tmp_path), "batch_size": 1, "dev_limit": 2, "max_steps": 8, "saves": 2}
    family, seen = catalog.FAMILIES["subevents"], {1: [], 2: []}

    def report(self, progress):
        seen[self.chunk.attempt].append(progress.done)
        if self.chunk.attempt == 1 and progress.done > 0.7:
            raise lease.LeaseLost

    monkeypatch.setattr(lease.Lease, "report", report)
    training = queue_training(
        ["subevent-writer"],
        Corpus(catalog.sample_files(family)),
        catalog.built_in_recipe(family, "quick"),
        changes={"step-generator": options},
        only_parts=["step-generator"],
    )
    drain()
    expire_leases()
    drain()
    assert (status(training).state, min(filter(None, seen[2]))) == ("done", 5 / 8)
    folder = latest_checkpoint("step-generator").folder
    assert list(folder.parent.iterdir()) == [folder]


def test_a_worker_keeps_its_system_loaded_until_it_has_been_idle_for_long(
    script, messages, monkeypatch
):
    loads, once = [], threading.Event()
    script.while_loading = lambda: loads.append(1)
    once.set()
    train()
    for idle_limit, expected in [(600, 1), (0, 1), (0, 2)]:
        generate()
        drain()
        assert len(loads) == expected
        monkeypatch.setattr(worker, "UNLOAD_AFTER_SECONDS", idle_limit)
        worker.watch(ME, until=once)


def test_a_waiting_job_counts_those_that_its_workers_take_first(script, messages):
    running("cpu")
    train()
    generate(queue="gpu")
    chunks.CONTROLS["cancel"](generate())
    last = generate(queue="cpu")
    assert status(last).place == "1 job ahead"
    assert status(generate()).place == "3 jobs ahead"
    drain()
    assert status(last).place == ""


def test_pages_give_parts_their_titles_and_figures_no_idle_zeros(script, admin, messages):
    training = train()
    drain()
    training.checkpoints.update(figures={"precision": 62.5, "pairs": 100, "loss": 0.12345})
    page = admin.get(training.get_absolute_url()).text
    assert all(f"<dd>{figure}</dd>" in page for figure in ("62.5", "100", "0.123"))
    train("other")
    chunks.claim(running("busy"))
    assert '<div class="help">Memory</div>' in admin.get("/workers/").text
