"""The decoding of a model whose unit is the opinion, on probabilities that are written by hand."""

import re
from dataclasses import replace

import numpy as np
import pytest

from aspectra.analysis.decoding.by_expressions import ExpressionDecoder
from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.decoding.expressions import find_expressions
from aspectra.analysis.decoding.shared_words import spelling_bonus
from aspectra.analysis.decoding.topics import Topics
from aspectra.analysis.pipeline import Findings
from aspectra.analysis.readings import Candidates, Reading, Stretch, Term, Vectors
from aspectra.model.manifest import Decoding, Filing, OpinionRules, SchemeInfo
from aspectra.model.model import Scheme
from aspectra.model.schemes import describe_category
from aspectra.opinions import Span
from aspectra.text.passages import Passage, Word

TAGS = {"O": (1, 0, 0), "B": (0, 1, 0), "I": (0, 0, 1), "b": (0.6, 0.4, 0), "i": (0, 0.55, 0.45)}
LIKED, DISLIKED = np.array([0.1, 0.0, 0.9]), np.array([0.9, 0.0, 0.1])
TASTE, PRICE, NEITHER = np.eye(3, dtype=np.float32)
TEXT = "soup tasty but dear"
SOUP, TASTY, DEAR = (0, 4), (5, 10), (15, 19)


def passage_of(text):
    words = [Word(0, 0, *match.span(), match[0]) for match in re.finditer(r"\w+|\S", text)]
    return Passage(Span.of(text, 0, len(text)), 0, (), tuple(words), range(len(text)), range(0))


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("it never came", "OBI", ["never came"]),
        ("cheap nasty", "BB", ["cheap", "nasty"]),
        ("so so", "bO", []),
        # "good" begins one only in so far as "really" is outside.
        ("really good", "bi", ["good"]),
        ("isn't good", "OOBI", ["isn't good"]),
        ("a 2/10 !", "OBOOO", ["2/10"]),
        ("awful !", "BI", ["awful"]),
    ],
)
def test_find_expressions(text, tags, expected):
    found = find_expressions([TAGS[tag] for tag in tags], passage_of(text).words, 0.5)
    assert [text[start:end] for start, end, *_ in found] == expected


def decoded(rows, *, term=LIKED, named=False, sentence=None, filing=None, **rules):
    """`rows` maps (expression, has the term) to (link, polarity, place, request)."""
    expressions = sorted({said for said, _ in rows if said})
    nothing = (0.0, LIKED, NEITHER, 0.0)
    listed = {
        (said, about): rows.get((said, about), nothing)
        for said in (None, *expressions)
        for about in (False, True)
    }
    keys = [(said and expressions.index(said), 0 if about else None) for said, about in listed]
    links, polarities, places, requests = zip(*listed.values(), strict=True)
    candidates = Candidates(
        [Stretch(*said) for said in expressions],
        {key: row for row, key in enumerate(keys)},
        np.array(polarities),
        links,
        requests,
        np.full(len(keys), 5.0),
        np.array([[place, 10 * place, 0 * place, 0 * place] for place in places]),
    )
    categories = tuple(map(describe_category, ["taste", "price"]))
    info = SchemeInfo(name="s", categories=categories, filing=filing or Filing())
    scheme = Scheme(info, None, None, np.eye(2, 4, dtype=np.float32))
    reading = Reading(passage_of(TEXT), named, [Term(*SOUP, 1.0, 1.0, term)], candidates=candidates)
    if sentence:
        reading = replace(
            reading, presence=np.array(sentence), polarity=np.array([LIKED, DISLIKED])
        )
    claims = ExpressionDecoder(scheme, Decoding(), OpinionRules(**rules), None)(reading)
    findings = Findings(
        TEXT, scheme, [SOUP] if named else None, passages=[Decoded(reading, claims)]
    )
    return findings.analysis().opinions


def brief(opinions):
    return [
        (o.aspect and o.aspect.text, o.expression and o.expression.text, o.category, o.polarity)
        for o in opinions
    ]


def test_one_aspect_can_be_praised_and_faulted_whatever_its_own_head_says():
    rows = {(TASTY, True): (0.9, LIKED, TASTE, 0), (DEAR, True): (0.9, DISLIKED, PRICE, 0)}
    assert brief(decoded(rows, term_share=1.0)) == [
        ("soup", "tasty", "taste", "positive"),
        ("soup", "dear", "price", "negative"),
    ]


def test_a_complaint_needs_no_noun_and_a_bare_mention_is_neutral():
    rows = {(DEAR, False): (0.9, DISLIKED, PRICE, 0), (None, True): (0.3, LIKED, TASTE, 0)}
    assert brief(decoded(rows)) == [
        ("soup", None, None, "neutral"),
        (None, "dear", "price", "negative"),
    ]


def test_what_fits_no_category_gets_none_and_a_request_is_negative():
    rows = {(TASTY, True): (0.9, LIKED, NEITHER, 0.9), (DEAR, True): (0.9, DISLIKED, NEITHER, 0.9)}
    assert [(o.category, o.request) for o in decoded(rows)] == [(None, False), (None, True)]


def test_two_words_that_say_the_same_are_one_opinion():
    rows = {(TASTY, True): (0.9, LIKED, TASTE, 0), (DEAR, True): (0.9, LIKED, TASTE, 0)}
    assert len(decoded(rows)) == 1


def test_the_confidence_is_the_product_of_the_probabilities_until_it_is_calibrated():
    rows = {(TASTY, True): (0.9, LIKED, TASTE, 0)}
    # The logits are 10 for taste, 0 for price and 5 for none.
    filed = np.exp(10) / (np.exp(10) + 1 + np.exp(5))
    assert decoded(rows)[0].confidence == pytest.approx(0.9 * filed, abs=1e-4)
    by_polarity = Filing(with_aspect=(0, 0, 0.5, 0, 0, 0))
    assert decoded(rows, filing=by_polarity)[0].confidence == 0.75


@pytest.mark.parametrize(
    ("filing", "expected"),
    [
        (Filing(), [("taste", "positive")]),
        (Filing(implied=0.8), [("taste", "positive"), ("price", "negative")]),
        (Filing(floor=0.1), [(None, "positive")]),
        (Filing(sentence=3.0), [("price", "positive")]),
        (Filing(sentence=3.0, polarity=0.6), [("price", "negative")]),
    ],
)
def test_hier_gcn_has_the_say_that_the_filing_gives_it(filing, expected):
    rows = {(TASTY, True): (0.9, LIKED, TASTE, 0)}
    opinions = decoded(rows, sentence=[0.01, 0.9], filing=filing)
    assert [(o.category, o.polarity) for o in opinions] == expected


def test_a_named_aspect_has_one_opinion_with_the_expression_that_agrees():
    rows = {(TASTY, True): (0.9, LIKED, TASTE, 0), (DEAR, True): (0.6, DISLIKED, PRICE, 0)}
    assert brief(decoded(rows, term=DISLIKED, named=True)) == [
        ("soup", "dear", "price", "negative")
    ]


@pytest.mark.parametrize(
    ("topic", "aspect", "expected"),
    [
        (TASTE, NEITHER, "taste"),  # sure enough
        (0.1 * TASTE, TASTE, "taste"),  # doubtful, but like the words
        (0.1 * TASTE, NEITHER, "boss fights"),
    ],
)
def test_a_topic_that_does_not_fit_gives_way_to_the_own_words(topic, aspect, expected):
    topics = Topics(["taste", "price"], 5 * np.eye(2, 4), OpinionRules(topic_doubt=0.8))
    vectors = Vectors(topic, topic, aspect, aspect)
    assert topics.of(vectors, passage_of("Boss fights drag"), (0, 11), (12, 16)) == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [("Drags badly", "drags badly")]
    + [(said, "taste") for said in ("give me a", "the", "Please offer", "is a job", "just didn't")],
)
def test_a_fragment_is_no_topic(said, expected):
    topics = Topics(["taste", "price"], np.zeros((2, 4)) + 0.1, OpinionRules(topic_doubt=0.8))
    vectors = Vectors(*[0 * TASTE] * 4)
    assert topics.of(vectors, passage_of(said), None, (0, len(said))) == expected


@pytest.mark.parametrize(
    ("likeliest", "spelling", "expected"),
    [
        ("courier", 4.0, "driver cancellations"),  # 5 against 2 + 4
        ("courier", 2.5, "courier"),
        ("overall", 4.0, "overall"),
    ],
)
def test_a_topic_gains_by_the_share_of_its_words_that_were_said(likeliest, spelling, expected):
    places = np.zeros((3, 4), dtype=np.float32)
    places[:, 0], places[:, -1] = 1, (5, 2, 2.9)
    rules = OpinionRules(topic_spelling=spelling, topic_doubt=0)
    topics = Topics([likeliest, "driver cancellations", "driver fraud"], places, rules)
    vectors = Vectors(*[0 * TASTE] * 4)
    assert topics.of(vectors, passage_of("Drivers cancelled"), (0, 7), (8, 17)) == expected


def test_a_shared_word_is_split_among_the_categories_that_have_it():
    described = {"APP#SPEED": "slow loading", "delivery": "slow or late parcels", "price": ""}
    categories = tuple(describe_category(*each) for each in described.items())
    info = SchemeInfo(name="custom", categories=categories, filing=Filing(spelling=6))
    said = ["the parcel was slow", "Apps", "it is or was", "prices priced"]
    bonus = spelling_bonus(Scheme(info, None, None), said)
    assert bonus.tolist() == [[3, 9, 0], [6, 0, 0], [0, 0, 0], [0, 0, 6]]
