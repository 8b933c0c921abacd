"""Inputs and outputs come out of every kind of file as they went in."""

import csv
import io
import json

import pytest
from openpyxl import Workbook

from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.outputs.reading import read_outputs
from generation.outputs.stored import export_lines, store_outputs
from generation.systems.catalog import family_of_upload, parse_changes, parse_value
from generation.systems.subevent_writer.processes import read_inputs, tidy_title
from tests.people import outputs_file

HEADER = ["item", "input", "system", "output"]
TEXTS = [
    "    return total",
    "\tif x:\n\n\t\treturn  1 \n",
    ' say "hi", then; go | now ',
    '  """A docstring."""',
    '["a"] + ["b"]',
    "",
    "  ",
]
ROWS = [[str(item), f"  Source\t{item} ", "ours", text] for item, text in enumerate(TEXTS)]


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return File("t.csv", stream.getvalue().encode())


def as_workbook(rows):
    book, stream = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return File("t.xlsx", stream.getvalue())


def as_json(rows):
    return outputs_file(dict(zip(rows[0], row, strict=True)) for row in rows[1:])


WRITERS = {
    "csv": as_csv,
    "quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "xlsx": as_workbook,
    "json": as_json,
}
in_every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def read(*files):
    return [[s.item, s.input, s.system, *s.outputs] for s in read_outputs(files).system_outputs]


def typed(text):
    return read(File("t.csv", text.encode()))


@in_every_format
def test_white_space_is_kept(write):
    assert read(write([HEADER, *ROWS])) == ROWS


@in_every_format
def test_stray_spaces_around_headers_and_names_are_not(write):
    rows = [[f" {item} ", input, f" {system} ", text] for item, input, system, text in ROWS[:1]]
    rows.append([" 9", "Other", "ours ", "   x"])
    assert read(write([[f"{name} " for name in HEADER], *rows])) == [
        ROWS[0],
        ["9", "Other", "ours", "   x"],
    ]


@in_every_format
def test_inputs_that_differ_in_indentation_are_two(write):
    rows = [["x = 1", "ours", "a"], ["  x = 1", "ours", "b"]]
    assert read(write([HEADER[1:], *rows])) == [["1", *rows[0]], ["2", *rows[1]]]
    with pytest.raises(UserError, match="item “7” had another input before"):
        read(write([HEADER, *(["7", *row] for row in rows)]))


def test_an_empty_first_cell_shifts_no_indentation():
    assert typed("note,input,system,output\n,  q,ours, a\n") == [["1", "  q", "ours", " a"]]


@pytest.mark.parametrize(
    "text",
    [
        'item, input, system, output\n1, Go, ours, "a, b"\n2, Stop, ours, "  c"\n',
        'item, input, system, output\n1, Go, ours, "a, b"\n2, Stop, ours,   c\n',
        'item, input, system, output\n1,Go,ours,"a, b"\n2,Stop,ours,  c\n',
        'item, input, system, output\n1, Go, ours,"a, b"\n2,"Stop", ours,"  c"\n',
        'item, input, system, output\n1,    Go,    ours,   "a, b"\n2,    Stop,  ours,   "  c"\n',
        'item | input | system | output\n1    | Go    | ours   | a, b\n2 | Stop | ours | "  c"\n',
    ],
)
def test_spaces_that_lay_a_table_out_are_not_text(text):
    assert typed(text) == [["1", "Go", "ours", "a, b"], ["2", "Stop", "ours", "  c"]]


def test_lines_of_text_files_are_kept():
    files = File("inputs.txt", b"\tone\r\ntwo \r\n3\r\n"), File("ours.txt", b"    a  b \n\n \n")
    assert read(*files) == [
        ["1", "\tone", "ours", "    a  b "],
        ["2", "two ", "ours", ""],
        ["3", "3", "ours", " "],
    ]


def test_a_json_text_that_looks_like_a_list_stays_a_text():
    assert read(as_json([HEADER, ["1", "q", "s", '["a",  "b"]']]))[0][3] == '["a",  "b"]'


def test_a_column_of_steps_may_have_none():
    rows = [["1", "q", "s", '["a"]'], ["2", "r", "s", "[]"]]
    assert [row[3] for row in read(as_csv([HEADER, *rows]))] == [["a"], []]


def test_a_broken_list_among_lists_is_refused():
    rows = [["1", "q", "s", '["a"]'], ["2", "r", "s", '["a" "b"]']]
    with pytest.raises(UserError, match="line 3: in the list of steps"):
        read(as_csv([HEADER, *rows]))


def test_a_stored_batch_is_exported_and_shown_as_written(owner):
    rows = [*ROWS, ["x", "Fill the [BLANK] <event> in </event> .", "ours", "<pre> a  b </pre>"]]
    batch = store_outputs(read_outputs([as_json([HEADER, *rows])]), "upload", owner.user)
    assert [[json.loads(line)[name] for name in HEADER] for line in export_lines(batch)] == rows
    page = owner.get(batch.get_absolute_url()).text
    assert ">\tif x:\n\n\t\treturn  1 \n<" in page
    assert ">Fill the [BLANK] &lt;event&gt; in &lt;/event&gt; .<" in page
    assert ">&lt;pre&gt; a  b &lt;/pre&gt;<" in page
    assert page.count("Empty output.") == 2


def test_only_dips_own_batch_fills_its_blank(owner):
    row = ["1", "After [BLANK] , Al <event> left </event> .", "dip", "it <pre> rained </pre>"]
    batch = store_outputs(read_outputs([as_json([HEADER, row])]), "upload", owner.user)
    filled = 'After it <mark class="pre">rained</mark>, Al'
    assert filled not in owner.get(batch.get_absolute_url()).text
    batch.imported = False
    batch.save()
    assert filled in owner.get(batch.get_absolute_url()).text


def test_a_prompt_that_speaks_of_a_blank_does_not_get_dips_metrics():
    def family(input):
        outputs = read_outputs([as_json([HEADER, ["1", input, "s", "x"]])])
        return family_of_upload(outputs.system_outputs)

    assert family("Fill in the [BLANK].") == ""
    assert family("After [BLANK], she <event> left </event>.") == "preconditions"


INPUTS = ["How should I store apples?", "1. Bake a cake", "  bake  a cake ", "bake  a cake"]


@pytest.mark.parametrize("write", [*WRITERS.values(), None], ids=[*WRITERS, "lines"])
def test_a_batchs_inputs_are_kept(write):
    rows = [["id", "input"], *([f" {n} ", text] for n, text in enumerate(INPUTS, 1))]
    file = write(rows) if write else File("pasted", "\r\n".join(INPUTS).encode())
    assert [(entry.item, entry.text) for entry in read_inputs(file)] == [
        *zip("1234", INPUTS, strict=True)
    ]


@pytest.mark.parametrize(
    ("written", "worded"),
    [
        *((f"{mark}Bake a cake", "How to bake a cake?") for mark in ("1. ", "12) ", "3.", "(2) ")),
        *((f"{mark}Bake a cake", "How to bake a cake?") for mark in ("- ", "* ", "•", "a) ", "")),
        ("2. How to bake a cake", "How to bake a cake?"),
        ("bake a cake?", "How to bake a cake?"),
        ("- How should I store apples?", "How should I store apples?"),
        ("what goes into a stew", "what goes into a stew"),
        ("Can dogs eat apples?", "Can dogs eat apples?"),
        ("¿Cómo hacer té?", "¿Cómo hacer té?"),
        ("Baking a cake", "Baking a cake"),
        ("Can tomatoes", "How to can tomatoes?"),
        ("Do a backflip", "How to do a backflip?"),
        ("Bring a dog home", "How to bring a dog home?"),
        ("3D print a vase", "How to 3D print a vase?"),
    ],
)
def test_a_model_is_asked_something_sensible(written, worded):
    assert tidy_title(written) == tidy_title(worded) == worded


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('"/Models/My-T5"', "/Models/My-T5"),
        ("/Models/My-T5", "/Models/My-T5"),
        ('["A", "b"]', ["A", "b"]),
        ('"True"', "True"),
        ("True", True),
        ("NULL", None),
        ("1E-3", 0.001),
        ("NaN", "NaN"),
    ],
)
def test_a_setting_keeps_its_case(text, value):
    assert parse_value(text) == value
    assert parse_changes([f"part.option = {text}"]) == {"part": {"option": value}}
