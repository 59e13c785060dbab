import re

import numpy as np
import pytest

from aspectra.analysis.decoding.by_terms import TermDecoder, detected
from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.decoding.terms import find_terms
from aspectra.analysis.expression_pointer import best_stretches
from aspectra.analysis.pipeline import Findings
from aspectra.analysis.readings import Reading, Term
from aspectra.model.manifest import Decoding, Operating, SchemeInfo
from aspectra.model.model import Scheme
from aspectra.model.schemes import describe_category
from aspectra.opinions import Span
from aspectra.text.passages import Passage, Word

TAGS = {
    "O": (1, 0, 0),
    "B": (0, 1, 0),
    "I": (0, 0, 1),
    "o": (0.9, 0.1, 0),
    "b": (0.7, 0.3, 0),
    "i": (0, 0.4, 0.6),
    "j": (0.4, 0, 0.6),
}


def terms(text, tags):
    words = [Word(0, 0, *match.span(), match[0]) for match in re.finditer(r"\w+|\S", text)]
    found = find_terms([TAGS[tag] for tag in tags], words, 0.5)
    return [(text[start:end], round(probability, 2)) for start, end, probability, _ in found]


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("the battery life rocks", "OBIO", [("battery life", 1)]),
        ("tea cake", "BB", [("tea", 1), ("cake", 1)]),
        ("the tea", "OI", [("tea", 1)]),
        ("the tea", "Ob", []),
        # "cake" alone: B + I * O = 0.4 + 0.6 * 0.7.
        ("fruit cake", "bi", [("cake", 0.82)]),
        ("e-mail works", "oOBO", [("e-mail", 1)]),
        ("food-awesome", "BOO", [("food", 1)]),
        ("the hotel's pool", "OBIII", [("pool", 1)]),
        ("the hotel's pool", "OOIII", [("pool", 1)]),
        ('the "pool"', "OBIO", [("pool", 1)]),
        ("C++ , tea", "BIIIO", [("C++", 1)]),
        ("tea with the cake", "BIIO", [("tea", 1)]),
        ("check in", "BI", [("check in", 1)]),
        ("tea before noon", "BII", [("tea", 1)]),
        # No one span reaches a half: "tea" has 0.4, "tea pot" 0.24 and "tea pot lid" 0.36.
        ("tea pot lid", "Bjj", [("tea", 0.4)]),
        ("!!", "BI", []),
    ],
)
def test_find_terms(text, tags, expected):
    assert terms(text, tags) == expected


TEXT = "tea and jam"
SENTENCE = Span.of(TEXT, 0, 11)
SCHEME = Scheme(SchemeInfo(name="s", categories=tuple(map(describe_category, "abc"))), None, None)
LIKED, DISLIKED = np.array([0.1, 0.1, 0.8]), np.array([0.9, 0.05, 0.05])


def merged(terms, categories, copies=1, **decoding):
    presence, polarity = np.zeros(3), np.zeros((3, 3))
    for index, *probabilities in categories:
        presence[index], polarity[index] = probabilities
    passage = Passage(SENTENCE, 0, (), (), range(11), range(0))
    reading = Reading(passage, False, terms, presence, polarity)
    decoded = Decoded(reading, TermDecoder(SCHEME.info, Decoding(**decoding))(reading))
    opinions = Findings(TEXT, SCHEME, passages=[decoded] * copies).analysis().opinions
    return [(o.aspect and o.aspect.text, o.category, o.polarity, o.confidence) for o in opinions]


def test_terms_take_only_detected_categories_and_the_rest_are_implied():
    tea = Term(0, 3, 1.0, 1.0, LIKED, np.array([0.9, 0.1, 0.9]))
    jam = Term(8, 11, 0.5, 0.5, DISLIKED, np.array([0.1, 0.1, 0.9]))
    assert merged([tea, jam], [(0, 0.9, LIKED), (1, 0.6, DISLIKED)]) == [
        ("tea", "a", "positive", 0.8),
        ("jam", None, "negative", 0.45),
        (None, "b", "negative", 0.54),
    ]


@pytest.mark.parametrize(
    ("rule", "second"), [("term", "positive"), ("blend", "negative"), ("category", "negative")]
)
def test_a_term_with_two_categories_gives_two_opinions(rule, second):
    tea = Term(0, 3, 1.0, 1.0, LIKED, np.array([0.9, 0.8, 0.1]))
    found = merged([tea], [(0, 0.9, LIKED), (1, 0.9, DISLIKED)], polarity_rule=rule)
    assert [each[:3] for each in found] == [("tea", "a", "positive"), ("tea", "b", second)]


def test_a_category_never_overrules_two_terms():
    match = np.array([0.9, 0.1, 0.1])
    both = [Term(0, 3, 1.0, 1.0, LIKED, match), Term(8, 11, 1.0, 1.0, DISLIKED, match)]
    found = merged(both, [(0, 0.9, LIKED)], polarity_rule="category")
    assert [each[2] for each in found] == ["positive", "negative"]


def test_windows_do_not_repeat_an_implied_opinion_and_calibration_applies():
    found = merged([], [(0, 1.0, LIKED)], copies=3, calibration={"implied": (0.5, 0.0)})
    assert found == [(None, "a", "positive", 0.6667)]


@pytest.mark.parametrize(
    ("probabilities", "any_threshold", "expected"),
    [
        ([0.4, 0.35, 0.1], None, [False, False, False]),
        # The chance of some category is 1 - 0.6 * 0.65 * 0.9 = 0.649.
        ([0.4, 0.35, 0.1], 0.64, [True, False, False]),
        ([0.4, 0.35, 0.1], 0.65, [False, False, False]),
        ([0.55, 0.0, 0.0], 0.6, [False, False, False]),
        ([0.55, 0.9, 0.0], 0.6, [True, True, False]),
    ],
)
def test_a_sentence_has_categories_only_if_some_are_likely(probabilities, any_threshold, expected):
    rule = Operating(threshold=0.5, any_threshold=any_threshold)
    assert detected(np.array(probabilities), rule).tolist() == expected


def test_an_expression_is_whole_words_in_order_or_none():
    words = [Word(1, 2, 0, 3, "too"), Word(2, 4, 4, 9, "soggy")]
    both = [[0, 0.9, 0.1, 0], [0, 0.1, 0, 0.9]]
    backwards = [[0, 0.3, 0.7, 0], [0, 0.8, 0, 0.2]]
    none = [[0.6, 0.4, 0, 0], [0.6, 0.4, 0, 0]]
    assert best_stretches(np.array([both, backwards, none]), words) == [(0, 9), (0, 3), None]
