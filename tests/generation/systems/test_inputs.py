import pytest

from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.systems.inputs import list_records

TEXTS = ["Wash, dry, fold", "Edit a photo, text, or video", "Save 1,000 euros"]


def read(text, name="pasted"):
    return [record.values["input"] for record in list_records(File(name, text.encode()))]


@pytest.mark.parametrize("name", ["pasted", "a.csv"])
@pytest.mark.parametrize("head", ["", "Title\n", "question\n"])
def test_a_list_keeps_its_commas(name, head):
    assert read(head + "\n".join([TEXTS[0], TEXTS[2]]), name) == [TEXTS[0], TEXTS[2]]


def test_a_word_in_a_list_is_no_header():
    assert read("\n".join([*TEXTS, "process"])) == [*TEXTS, "process"]


def test_a_column_saved_without_a_header_loses_its_quotes():
    assert read('"Wash,dry";\n"Say ""hi"""\nNap\n', "a.csv") == ["Wash,dry", 'Say "hi"', "Nap"]


@pytest.mark.parametrize(
    "text",
    [
        "id,aufgabe\n1,Nap",
        "id, aufgabe\n1, Nap",
        "nr\tziel\n1\tNap",
        "May\n\na;b\n" + "1;Nap\n" * 5,
    ],
)
def test_a_table_with_no_input_column_is_not_taken_for_a_list(text):
    with pytest.raises(UserError, match="looks like a table, but has no column named “input”"):
        read(text)
