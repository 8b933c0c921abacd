import csv
import io

import pytest
from django.test import Client

from annotation.demo import examples
from annotation.models import Response, Study
from annotation.reports.formats import FORMATS
from annotation.results.reporting import study_report
from annotation.studies import lifecycle, raters
from evalplatform.core.errors import UserError
from generation.models import Job
from tests.people import fill, links, make_study, rate_all, rows, step_records

pytestmark = pytest.mark.django_db


def add_examples():
    examples.add_simulated()
    for example in examples.DEMOS:
        example.open_recorded()
        example.queue()


def test_the_home_page_leads_to_a_screen_of_each_protocol_on_recorded_outputs(admin):
    add_examples()
    assert admin.get("/").text.count('value="rate"') == 2
    for example in examples.DEMOS:
        study = Study.objects.get(name=example.recorded_study_name)
        assert all("recorded" in recipe for recipe in study.recipes.values())
        link = admin.post(study.get_absolute_url(), {"action": "rate"}).url
        Client().post(*fill(Client().post(link, follow=True).text))
        assert rows(study)
        assert "simulated" not in rows(study)[0]


def test_simulated_ratings_say_so_on_every_page_and_export(admin):
    examples.add_simulated()
    study = Study.objects.get()
    base = study.get_absolute_url()
    Study.objects.update(name="Renamed")  # so that the name is not the only mark
    for page in ("", "report/", "raters/1/", "log/", "comments/", "inputs/", "disputes/"):
        assert "simulated" in admin.get(base + page).text.lower(), page
    table = b"".join(admin.get(f"{base}ratings.csv").streaming_content).decode("utf-8-sig")
    assert {row["simulated"] for row in csv.DictReader(io.StringIO(table))} == {"yes"}
    report = study_report(Study.objects.get())
    for name in ("text", "json", "html", "latex", "csv"):
        assert b"simulated" in FORMATS[name].render(report).lower(), name
    assert 0.3 < report.criteria["relevance"].agreement.fleiss_kappa.value < 0.9


def test_people_cannot_add_their_ratings_to_simulated_ones():
    examples.add_simulated()
    study = Study.objects.get()
    with pytest.raises(UserError, match="simulated"):
        raters.invite(study, 1)
    with pytest.raises(UserError, match="simulated"):
        lifecycle.set_state(study, "open", None)
    assert not lifecycle.clone(study, "Mine", None).is_simulated


def test_an_input_column_named_simulated_does_not_mark_real_ratings():
    study = make_study([record | {"simulated": "yes"} for record in step_records()])
    rate_all(links(study, 1)[0])
    assert not study_report(study).simulated


def test_the_demo_makes_no_copies_and_one_step_removes_it_and_nothing_else(admin):
    own = make_study(step_records(1))
    rate_all(links(own, 1)[0])
    add_examples()
    counts = Study.objects.count(), Job.objects.count(), Response.objects.count()
    add_examples()
    assert (Study.objects.count(), Job.objects.count(), Response.objects.count()) == counts
    recorded = Study.objects.get(name=examples.DEMOS[0].recorded_study_name)
    clone = lifecycle.clone(recorded, "Mine", None)
    assert "Try the examples" not in admin.post("/examples/remove/", follow=True).text
    assert set(Study.objects.all()) == {own, clone}
    assert {job.name for job in Job.objects.all()} == {"outputs.jsonl", "recorded-subevents.jsonl"}
    assert len(rows(own)) == 12
    assert lifecycle.set_state(clone, "open", None).tasks.count() == recorded_tasks()


def recorded_tasks():
    lines = examples.DEMOS[0].recording.text.splitlines()
    return len({line.partition('"output"')[2] for line in lines})
