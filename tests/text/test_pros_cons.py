import pytest

from aspectra.text.pros_cons import headings_over, is_heading
from aspectra.text.sentences import split_sentences

P, C = "Pros:", "Cons:"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pros:\n- Screen\nCons:\n- Battery\n\n- Fan", [P, P, C, C, C]),
        ("What I didn't like:\nThe fan\n\nWe kept it.", [C, C, None]),
        ("CONS - battery\nOverall a good buy.", [C, None]),
        ("Nice. Pros: screen Cons: battery", [None, P, C]),
        ("Cons: none\nI love it.", [None, None]),
        ("Cons:\n- None of the ports work\n- Overall weight\n**Overall** fine", [C, C, C, None]),
        ("Cons: heavy. Loud fan. Great laptop though! Love it.", [C, C, None, None]),
        ("MacBook Pro: fast. It has pros and cons: many.", [None, None]),
        ("Consider the price.\nThe good news is the screen.", [None, None]),
    ],
)
def test_the_heading_over_each_sentence(text, expected):
    assert list(headings_over(text, split_sentences(text))) == expected


def test_a_heading_alone_says_nothing():
    assert [*map(is_heading, ["**Cons:**", "Cons: fan", "Good"])] == [True, False, False]
