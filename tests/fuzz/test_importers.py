"""A damaged file is refused with a UserError, or else it can be stored, rated and exported."""

import json
import tomllib
from contextlib import suppress
from dataclasses import asdict

import pytest
import tomli_w
from hypothesis import event, given
from hypothesis import strategies as st

from annotation.ratings.options import Options
from annotation.reports.build import report_files
from annotation.reports.formats import FORMATS
from annotation.results.reporting import study_report
from annotation.results.uploads import store_upload
from annotation.rubrics import BUILT_IN, editing, load_rubric, read_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.outputs.reading import read_outputs
from generation.outputs.stored import export_lines, store_outputs
from generation.systems import catalog, dip, subevent_writer
from generation.systems.dip.data import clause_data, pair_data
from generation.systems.interface import Corpus
from generation.systems.subevent_writer.processes import read_processes
from tests.fuzz.damage import damaged, edited_text, edited_value, rolled_back, seeded, values, words
from tests.people import clause_records, links, make_study, outputs_file, rate_all, step_records

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")

RATINGS = "item,system,rater,criterion,value,status,unit,seconds,topic\n" + "".join(
    f"{item},{system},r{rater},tone,{(item + rater * len(system)) % 4},rated,1,9.5,{item % 2}\n"
    for item in range(3)
    for system in ("ours", "old")
    for rater in (1, 2)
)
OTHER_RATINGS = [
    "item,system,r1,r2\n1,a,1.5,2\n2,a,3,\n1,b,4,4\n2,b,1,2\n",
    "item,rater,system_a,system_b,winner,status\n1,r1,x,y,A,\n1,r2,y,x,tie,\n2,r1,x,z,B,\n"
    "2,r2,x,z,x,excluded\n1,r3,x,y,B,adjudicated\n",
    "item,system,unit,rater,relevance,conciseness,orderliness\n1,a,1,r1,1,1,0\n1,a,1,r2,0,1,\n"
    "1,b,1,r1,1,0,1\n2,b,1,r1,1,1,1\n",
    "HITId,WorkerId,AssignmentStatus,Input.source,Answer.tone\nH,W,Approved,Hi,4\nH,V,Rejected,Hi,1\n",
]
RESULT = {"from_name": "tone", "type": "choices", "value": {"choices": ["Good"]}}
NESTED_RATINGS = [
    [{"id": 1, "data": {"text": "Hi"}, "annotations": [{"completed_by": 1, "result": [RESULT]}]}],
    [{"id": i, "model": "a", "experts": [{"tone": 1}, {"tone": i}]} for i in (1, 2)],
]
SETTINGS = {
    "title": "Pilot",
    "seed": 1,
    "differences": [0.5],
    "scales": {"order": ["0", "1", "2", "3"]},
    "metrics": {"bleu": {"ours": {"0": 0.1, "1": 0.2, "2": 0.7}, "old": {"0": 0.5}}},
}
ARCHIVE = {"ratings.csv": RATINGS, "settings.json": json.dumps(SETTINGS)}
OUTPUTS = [
    "item,input,system,output,reference,topic\n1,Go on,a,We go,Go,x\n1,Go on,b,I went,Go,x\n",
    'source,ours,base\nGo on,"[""Rise up."", ""Walk.""]",a b\nStop it,c d,e f\n',
]
SENTENCE = "[BLANK] , we <event> left </event> ."
CLAUSES = f"{SENTENCE}\tShe <pre> paid </pre>\n" * 2
PAIR = {"sent": "She paid , we left", "source": {"idx": [1, 2]}, "target": {"idx": [4, 5]}}
PROCESSES = [
    "title,step\nmake tea,Boil water.\n,Add tea.\n",
    "id,title,Step 1,steps\n7,nap,Lie.,\n",
]
RECIPES = [path for f in catalog.FAMILIES.values() for path in catalog.recipe_paths(f).values()]
PROCESS = {"id": 1, "title": "nap", "subevents": ["Lie down.", "Sleep."], "topic": 1.5}


def accepted(read, *arguments):
    try:
        found = read(*arguments)
    except UserError as error:
        message = str(error)
    else:
        event("accepted")
        return found
    assert "\n" not in message
    assert_storable(message)
    return None


def assert_storable(value):
    text = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    assert b"\\u0000" not in text.replace(b"\\\\", b"")


def render_all(report, names=("text", "json", "latex", "datasheet", "csv", "xlsx", "ratings")):
    assert all(FORMATS[name].render(report) for name in names)


@st.composite
def toml_files(draw, paths):
    text = draw(st.sampled_from(paths)).read_text()
    plain = values.filter(lambda value: "None" not in repr(value))
    edited = edited_value(tomllib.loads(text), plain).map(tomli_w.dumps) | edited_text(text)
    return File("a.toml", draw(edited).encode())


@seeded(60)
@given(damaged([RATINGS, *OTHER_RATINGS], NESTED_RATINGS, [ARCHIVE]))
def test_ratings(file):
    if report := accepted(report_files, [file]):
        render_all(report)
        again = report_files([File("again.csv", FORMATS["ratings"].render(report))])
        assert again.counts.ratings == report.counts.ratings


@seeded(5)
@given(words, words, words)
def test_any_names_can_be_drawn(system, criterion, label):
    rows = [
        {"item": item, "system": name, "rater": "r1", "criterion": criterion, "value": value}
        for item, name, value in ((1, system, label), (1, "b", "no"), (2, "b", "yes"))
    ]
    if report := accepted(report_files, [File("a", json.dumps(rows).encode())], Options()):
        render_all(report, ["html"])


@seeded(30)
@given(damaged([RATINGS], NESTED_RATINGS))
def test_uploads(owner, file):
    with rolled_back():
        if upload := accepted(store_upload, [file], owner.user):
            assert owner.get(f"/analyze/{upload.pk}/reading/").status_code == 200


@seeded(150)
@given(
    st.lists(damaged(OUTPUTS, [step_records(1), clause_records(count=2)]), min_size=1, max_size=2)
)
def test_outputs(db, files):
    if outputs := accepted(read_outputs, files):
        assert_storable(asdict(outputs))
        with rolled_back():
            exported = "".join(export_lines(store_outputs(outputs, files[0].name, None)))
            again = read_outputs([File("again", exported.encode())])
            assert again.recipes == outputs.recipes
            with suppress(UserError):
                drafts.create_study("Study", load_rubric("likert"), Design(), files=files)


@pytest.mark.parametrize(
    ("family", "files"),
    [
        (subevent_writer.FAMILY, damaged([*PROCESSES, "nap\nwash, dry\n"], [[PROCESS]])),
        (dip.FAMILY, damaged([CLAUSES], [[{"input": SENTENCE, "reference": "We <pre> a </pre>"}]])),
    ],
    ids=["processes", "sentences"],
)
@seeded(150)
@given(st.data())
def test_batch_inputs(family, files, data):
    for input in accepted(family.read_inputs, data.draw(files)) or []:
        assert_storable(asdict(input))
        assert 0 < len(input.item) <= 200
        assert all(isinstance(part, str) for each in input.references for part in each)


@pytest.mark.parametrize(
    ("read", "files"),
    [
        (read_processes, damaged(PROCESSES, [[PROCESS]])),
        (lambda file: clause_data(Corpus([file])), damaged([CLAUSES])),
        (
            lambda file: pair_data(Corpus([file])),
            damaged([CLAUSES], [[PAIR | {"label": 0}, PAIR | {"label": 1}]]),
        ),
    ],
    ids=["processes", "clauses", "pairs"],
)
@seeded(100)
@given(st.data())
def test_training_data(read, files, data):
    assert_storable(accepted(read, data.draw(files)))


@seeded(100)
@given(toml_files(RECIPES))
def test_recipes(file):
    if recipe := accepted(catalog.read_recipe, file):
        assert_storable(recipe.model_dump())


@seeded(150)
@given(toml_files(list(BUILT_IN.values())))
def test_rubrics(file):
    if rubric := accepted(read_rubric, file):
        assert_storable(rubric.model_dump())
        assert read_rubric(File("again", rubric.as_toml().encode())) == rubric


@seeded(15)
@given(toml_files(list(BUILT_IN.values())))
def test_a_rubric_that_opens_can_be_rated_and_reported(db, file):
    if rubric := accepted(read_rubric, file):
        records = clause_records(count=2) if rubric.cloze else step_records(1)
        with rolled_back():
            if study := accepted(make_study, records, rubric):
                options = {question.key: question.values[0] for question in rubric.questions}
                assert rate_all(links(study, 1)[0], lambda _, key: options[key])
                render_all(study_report(study))


@seeded(30)
@given(st.sampled_from(list(BUILT_IN)), st.sampled_from(["", "add", "save"]), st.data())
def test_the_rubric_form(owner, name, action, data):
    rubric = load_rubric(name)
    form = rubric.model_dump(include={"title", "prompt", "screen", "top"})
    form |= {"form-TOTAL_FORMS": len(rubric.questions), "form-INITIAL_FORMS": 0}
    for index, question in enumerate(rubric.questions):
        fields = editing.question_fields(question, rubric)
        form |= {f"form-{index}-{field}": value for field, value in fields.items()}
    form = data.draw(edited_value(form, words)) | {"action": action}
    with rolled_back():
        files = [outputs_file(clause_records(count=2))]
        study = drafts.draft_study("Study", rubric, Design(), files=files, owner=owner.user)
        assert owner.post(f"/studies/{study.pk}/rubric/", form).status_code in (200, 302)
