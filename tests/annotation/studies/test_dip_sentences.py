"""DiP's sentences are kept as written, and raters read them with the clause filled in."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django.utils.html import strip_tags

from annotation.models import Study
from annotation.rubrics import Rubric, load_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts, lifecycle, more_inputs
from evalplatform.core.cloze import spans
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.outputs.reading import read_outputs
from generation.outputs.stored import export_lines, gather, store_outputs
from generation.systems.dip import FAMILY
from tests.people import clause_records, links, make_study, outputs_file, text_records

pytestmark = pytest.mark.django_db

TYPED = 'After [blank], Noor didn’t < Event >open</EVENT> the ("old") safe.'
TOKENISED = 'After [BLANK] , Noor did n\'t <event> open </event> the ( " old " ) safe .'
CLAUSE = "she <pre> lost </pre> Al 's key"


def batch_of(input, system="dip", imported=False):
    record = {"item": 1, "input": input, "system": system, "output": CLAUSE}
    batch = store_outputs(read_outputs([outputs_file([record])]), system, None)
    batch.imported = imported
    batch.save()
    return batch


def first_page(study):
    return strip_tags(Client().get(f"{links(study, 1)[0]}next/").text)


@pytest.mark.parametrize("line", [TYPED, f"{TYPED}\t{CLAUSE}"])
def test_only_the_model_gets_the_tokenised_form(line):
    (input,) = FAMILY.read_inputs(File("inputs.txt", line.encode()))
    assert input.text == TYPED
    # A batch that was stored tokenised can still be retried.
    assert FAMILY.wording(TYPED) == FAMILY.wording(TOKENISED) == TOKENISED


@pytest.mark.parametrize(
    ("input", "sentence"),
    [
        (TYPED, 'After she lost Al\'s key, Noor didn’t open the ("old") safe.'),
        ("After[ Blank ]we<event> left </event>home.", "After she lost Al's key we left home."),
        ("[BLANK], we <event>open</event>ed it.", "She lost Al's key, we opened it."),
    ],
)
def test_a_sentence_reads_rightly_however_its_markers_were_typed(input, sentence):
    assert "".join(span.text for span in spans(input, CLAUSE)) == sentence


def test_a_new_batch_is_matched_with_one_that_was_stored_tokenised():
    outputs = gather([batch_of(TOKENISED, "beam"), batch_of(TYPED)])
    assert [(output.item, output.system) for output in outputs.system_outputs] == [
        ("1", "beam"),
        ("1", "dip"),
    ]


def test_a_new_file_is_read_beside_one_that_was_written_tokenised():
    files = [
        outputs_file([{"item": 1, "input": input, "system": name, "output": CLAUSE}], name)
        for name, input in (("new.jsonl", TYPED), ("old.jsonl", TOKENISED))
    ]
    assert [output.input for output in read_outputs(files).system_outputs] == [TYPED, TYPED]


def is_cloze_after_an_upgrade(**source):
    rubric = Rubric.model_validate(dict(load_rubric("likert")) | {"cloze": False})
    drafts.draft_study("Old", rubric, Design(), **source)
    migration = import_module("annotation.migrations.0004_cloze_studies")
    migration.make_studies_of_dip_cloze(apps, connection.schema_editor())
    return Study.objects.get().rubric.cloze


@pytest.mark.parametrize("imported", [False, True])
def test_an_upgrade_makes_a_draft_of_a_batch_of_clauses_cloze(imported):
    assert is_cloze_after_an_upgrade(batches=[batch_of(TOKENISED, imported=imported)])


@pytest.mark.parametrize(
    ("records", "is_cloze"),
    [
        (clause_records(), True),
        ([record | {"input": "Fill the [BLANK]."} for record in clause_records()], False),
        ([{"columns": "that are", "not": "named yet"}], False),
    ],
)
def test_an_upgrade_makes_a_draft_of_a_file_cloze_only_if_it_holds_clauses(records, is_cloze):
    assert is_cloze_after_an_upgrade(files=[outputs_file(records)]) == is_cloze


@pytest.mark.parametrize("name", ["likert", "pairwise", "preconditions"])
def test_any_rubric_shows_the_filled_sentence(name):
    batches = [batch_of(TYPED, "beam"), batch_of(TYPED)]
    assert batches[0].family == FAMILY.name
    design = Design(practice=False, checks=0)
    study = drafts.create_study("New", load_rubric(name), design, batches=batches)
    assert study.tasks.get().input == TYPED
    assert "s key, Noor didn’t open the" in first_page(study)


def test_a_rubric_that_declines_the_filling_is_obeyed_and_so_is_its_clone():
    rubric = Rubric.model_validate(dict(load_rubric("likert")) | {"cloze": False})
    study = make_study(clause_records(), rubric)
    assert not study.rubric.cloze
    assert not lifecycle.clone(study, "Again", None).rubric.cloze


def test_a_prompt_that_speaks_of_a_blank_is_not_filled():
    records = [record | {"input": "Fill the [BLANK]."} for record in clause_records()]
    assert not make_study(records, "likert").rubric.cloze


def test_a_rubric_changed_through_the_api_fills_the_sentence_too(admin):
    rubric, files = load_rubric("likert"), [outputs_file(clause_records())]
    draft = drafts.draft_study("Draft", rubric, Design(), files=files)
    answer = admin.patch(f"/api/studies/{draft.pk}/", {"rubric": "pairwise"}, "application/json")
    assert answer.status_code == 200
    changed = Study.objects.get().rubric
    assert (changed.screen, changed.cloze) == ("pair", True)


def test_an_uploaded_file_keeps_each_outputs_precision():
    precisions = ["int8", "fp32", "bf16", ""]
    records = [record | {"precision": precisions[at]} for at, record in enumerate(text_records())]
    batch = store_outputs(read_outputs([outputs_file(records)]), "upload", None)
    assert [json.loads(line)["precision"] for line in export_lines(batch)] == precisions


def test_a_regenerated_file_adds_only_the_sentences_that_a_tokenised_study_lacks():
    def record(item, input, output=CLAUSE):
        return {"item": item, "input": input, "system": "dip", "output": output}

    study = make_study([record(1, TOKENISED)], "likert")
    new_sentence = "After [BLANK], Kim <event>left</event>."
    regenerated = outputs_file([record(1, TYPED), record(2, new_sentence)])
    assert more_inputs.add_inputs(study, files=[regenerated]) == 1
    assert [task.input for task in study.tasks.all()] == [TOKENISED, new_sentence]

    other_clause = outputs_file([record(1, TYPED, "she <pre> forgot </pre> the code")])
    with pytest.raises(UserError, match="Item 1 is already in the study"):
        more_inputs.add_inputs(study, files=[other_clause])
