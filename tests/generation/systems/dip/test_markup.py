import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.engine.span_pairs import with_marks
from generation.systems.dip.markup import fit_clause, tidy_input, tokenize, window
from generation.systems.dip.pairs import fill


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("[blank],she <EVENT>left</event>.", "[BLANK] , she <event> left </event> ."),
        (
            "Dr. O'Hara’s son didn't < event >give up</ event > (at 3.30 p.m.) after [ Blank ]!",
            "Dr. O'Hara 's son did n't <event> give up </event> ( at 3.30 p.m. ) after [BLANK] !",
        ),
        (
            '"Zoë <event>re-paid</event> $1,200," as [BLANK]...',
            '" Zoë <event> re-paid </event> $ 1,200 , " as [BLANK] ...',
        ),
    ],
)
def test_typed_input_becomes_the_standard_form(typed, standard):
    assert tidy_input(typed) == standard
    assert tidy_input(standard) == standard


@given(st.text(alphabet="ab1U.,'nts -<>/é!\t"))
def test_tokenising_loses_no_character(text):
    assert "".join(tokenize(text)) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("She <event> left </event> .", "this has 0"),
        ("[BLANK] [BLANK] <event> left </event>", "this has 2"),
        ("[BLANK] she left", "one marked word"),
        ("[BLANK] <event> a </event> <event> b </event>", "one marked word"),
        ("[BLANK] </event> left <event>", "enclose a word"),
        ("[BLANK] <event> , </event>", "enclose a word"),
        ("<event> left [BLANK] </event>", "inside"),
        ("[BLANK] <event> left </event> <pre> a </pre>", "belongs in a clause"),
        ("[BLANK] <event> left </event>" + " a" * 150, "at most 150"),
    ],
)
def test_malformed_input_says_what_is_wrong(text, problem):
    with pytest.raises(ValueError, match=problem):
        tidy_input(text)


@pytest.mark.parametrize(
    "written", [" The dog's owner <pre>paid</pre>.", "the dog 's owner <pre> paid </pre>"]
)
def test_case_and_spacing_follow_the_gap_and_not_the_writer(written):
    rest = " dog 's owner <pre> paid </pre>"
    assert fit_clause(written, "[BLANK] , so we <event> left </event> .") == "The" + rest
    assert fit_clause(written, "We <event> left </event> after [BLANK] .") == "the" + rest


def test_a_name_keeps_its_capital():
    clause = "Noor <pre> paid </pre>"
    assert fit_clause(clause, "We <event> left </event> after [BLANK] .") == clause


def test_the_window_stops_at_the_gap():
    sentence = "Soon after [BLANK] , we <event> left </event> the old town by bus ."
    assert window(sentence, 0) == "<event> left </event>"
    assert window(sentence, 3) == ", we <event> left </event> the old town"
    assert window("a b c d <event> e </event> f [BLANK] g", 3) == "b c d <event> e </event> f"


def test_a_filled_sentence_points_at_both_events():
    pair = fill("We <event> set off </event> after [BLANK] .", "she <pre> paid </pre>")
    assert pair[:3] == (["We", "set", "off", "after", "she", "paid", "."], (5, 6), (1, 3))
    words, source, target, _ = with_marks(pair)
    assert " ".join(words) == "We < set off > after she { paid } ."
    assert (words[slice(*source)], words[slice(*target)]) == (["paid"], ["set", "off"])
