import pytest

from evalplatform.core.cloze import Span, spans
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from generation.outputs.reading import read_outputs
from generation.outputs.stored import export_lines, gather, store_outputs
from tests.people import clause_records, outputs_file, step_records


def stored(records):
    return store_outputs(read_outputs([outputs_file(records)]), "upload", None)


def test_several_records_of_one_item_and_system_are_a_ranked_list():
    [first, _] = read_outputs([outputs_file(clause_records(count=2))]).system_outputs
    assert first.outputs == ["she <pre> woke </pre> 0 times", "she <pre> woke </pre> 1 times"]


def test_a_spreadsheets_export_reads_like_the_clean_file():
    text = 'Our outputs;;;\r\n\r\nID;Input;Model;Output\r\n7;Go?;a;"[""Rise."", ""Walk.""]"\r\n'
    clean = [{"item": 7, "input": "Go?", "system": "a", "output": ["Rise.", "Walk."]}]
    assert read_outputs([File("x.csv", text.encode("utf-16"))]) == read_outputs(
        [outputs_file(clean)]
    )


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"input": "Another?"}, "line 2: item “item0” had another input before"),
        ({"system": ""}, "line 2: the system is empty"),
        ({"output": {"a": 1}}, "line 2: the output should be a text"),
        ({"output": "a\0b"}, "line 2: U\\+0000 is not a character of text"),
    ],
)
def test_a_bad_record_is_named_by_its_line(change, problem):
    first, second = step_records(1)
    with pytest.raises(UserError, match=problem):
        read_outputs([outputs_file([first, second | change])])


def test_the_same_file_twice_is_not_taken_for_a_ranked_list():
    file = outputs_file(step_records(1))
    with pytest.raises(
        UserError, match=r"has an output for item “item0” in outputs\.jsonl \(file 1\) too"
    ):
        read_outputs([file, file])


def test_an_export_reads_back_whole(db):
    records = [record | {"topic": "x"} for record in clause_records(2, count=3)]
    records.append(records[0] | {"system": "silent", "output": "", "references": ["he rose"]})
    original = read_outputs([outputs_file(records)])
    again = read_outputs([File("again", "".join(export_lines(stored(records))).encode())])
    assert again.inputs == original.inputs
    assert again.inputs["item0"].columns == {"topic": "x"}
    assert sorted(map(repr, again.system_outputs)) == sorted(map(repr, original.system_outputs))


def test_batches_are_matched_by_input_text_not_by_item(db):
    def batch(*texts):
        return stored(
            {"item": item, "input": text, "system": "s", "output": text.lower()}
            for item, text in enumerate(texts, 1)
        )

    first, second = batch("A", "B"), batch("C", "A")
    one, two = f"s (batch {first.pk})", f"s (batch {second.pk})"
    assert [(s.item, s.system, s.outputs) for s in gather([first, second]).system_outputs] == [
        ("1", one, ["a"]),
        ("2", one, ["b"]),
        (f"1 (batch {second.pk})", two, ["c"]),
        ("1", two, ["a"]),
    ]


def test_a_filled_sentence_reads_as_typed():
    assert spans(
        "[BLANK] , so Al 's dog <event> left </event> .", "we did n't <pre> pay </pre>"
    ) == [
        Span("We didn't "),
        Span("pay", "pre"),
        Span(", so Al's dog "),
        Span("left", "event"),
        Span("."),
    ]


@pytest.mark.django_db
def test_an_upload_is_listed_with_its_owner_and_no_progress(client, django_user_model):
    owner = django_user_model.objects.create(username="dana")
    batch = store_outputs(read_outputs([outputs_file(step_records())]), "upload", owner)
    client.force_login(owner)
    page = client.get("/batches/").text
    assert f"Batch {batch.pk}, by dana" in page
    assert "<progress" not in page
