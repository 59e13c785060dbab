import random
import re
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from aspectra.opinions import Example, Layer, Opinion, Polarity, Span
from aspectra.training.augment.adjectives import Phrasebook
from aspectra.training.augment.edits import joined, replaced
from aspectra.training.augment.made_up_categories import Remark, Statement, Topic, Topics, stems_of
from aspectra.training.augment.sentences import Composer

WORDS = {"great": "positive", "lovely": "positive", "awful": "negative", "bad": "negative"}


def labelled(thing, word):
    text = f"The {thing} was {word}."
    opinion = Opinion(
        aspect=Span.of(text, 4, 4 + len(thing)),
        polarity=Polarity(WORDS[word]),
        expression=Span.of(text, text.index(word), len(text) - 1),
    )
    return Example(text, (opinion,), frozenset([Layer.TERMS, Layer.EXPRESSIONS]))


def read_by_rule(text, term):
    """What the sentence says of a term, worked out without the composer."""
    if after := re.match(r" (?:is|was)(n't| not| never)? (\w+)", text[term.end :]):
        return "positive" if (WORDS[after[2]] == "positive") != bool(after[1]) else "negative"
    before = text[: term.start].split()[-1]
    return WORDS.get(before) or {"Pros": "positive", "Cons": "negative"}[text[:4]]


def test_composed_labels_say_what_the_words_say():
    examples = [labelled(*pair) for pair in product(["soup", "host", "thé", "wine list"], WORDS)]
    made = list(Composer(examples, Phrasebook(examples), "seed").compose(400))
    for example in made:
        for o in example.opinions:
            assert example.text[o.aspect.start : o.aspect.end] == o.aspect.text
            assert o.polarity == read_by_rule(example.text, o.aspect), example.text
    texts = " ".join(example.text for example in made)
    assert all(mark in texts for mark in (" not ", "Cons: ", ", but "))


@given(st.integers(0, 38), st.integers(0, 6), st.text("ab 😍", max_size=5))
def test_an_edit_keeps_the_terms_or_is_refused(start, length, words):
    example = joined([labelled("soup", "bad"), ", ", labelled("host", "great")])
    start = min(start, len(example.text))
    end = min(start + length, len(example.text))
    edited = replaced(example, start, end, words, keep_terms=True)
    cuts = any(o.aspect.start < end and start < o.aspect.end for o in example.opinions)
    assert (edited is None) == cuts
    assert cuts or [o.aspect.text for o in edited.opinions] == ["soup", "host"]


def remark(text, term, category=None):
    statement = Statement(0, category, stems_of(term), range(1, 2), term)
    return Remark(frozenset(filter(None, [category])), stems_of(text), (statement,))


def test_a_topic_is_present_absent_or_unknown():
    parking = Topic(("parking",), stems=stems_of("parking garage"))
    assert len(parking.statements_in(remark("the garages were full", "garages"))) == 1
    assert parking.statements_in(remark("the soup was bad", "soup")) == []
    assert parking.statements_in(remark("bad soup by the garage", "soup")) is None


def test_questions_are_mostly_about_what_the_batch_has():
    remarks = [remark("it cost too much", "it", "FOOD#PRICES")]
    questions = Topics(remarks).ask(remarks, random.Random(0))
    answered = [question for question in questions if question.statements_in(remarks[0])]
    assert 0 < len(answered) < len(questions)


def test_words_alone_never_show_an_open_topic_to_be_absent():
    food = Topic(("food",), frozenset(["FOOD#QUALITY"]), stems=stems_of("food"), open=True)
    assert food.statements_in(remark("best chicken in town", "chicken")) is None
    assert food.statements_in(remark("a dim screen", "screen", "DISPLAY#QUALITY")) == []


def test_stems_join_a_word_to_its_plural_alone():
    assert stems_of("batteries dishes keys prices") == stems_of("battery dish key price")
    assert stems_of("hate we us buy").isdisjoint(stems_of("hat wi use bus"))


def test_a_reversed_sentence_does_not_keep_a_category_that_its_term_does_not_carry():
    examples = [labelled(*pair) for pair in product(["soup", "host", "tea"], WORDS)]
    apart = Opinion(category="food", polarity=Polarity.POSITIVE)
    example = Example("The soup was great.", (*examples[0].opinions, apart), frozenset(Layer))
    made = list(Composer([example], Phrasebook(examples), "seed").compose(40))
    turned = [e for e in made if any(o.aspect and o.polarity == "negative" for o in e.opinions)]
    turned = [e for e in turned if apart in e.opinions]
    assert turned
    assert all(Layer.CATEGORIES not in e.layers for e in turned)
