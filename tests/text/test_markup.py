import pytest

from aspectra.text.markup import clean
from aspectra.text.words import find_phrase, sentence_key


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Fish &amp; chips", "Fish & chips"),
        ("It&#39;s &amp;quot;ok&amp;quot;", 'It\'s "ok"'),
        ("one<br />two", "one\n\ntwo"),
        ('a <a href="http://x.test/?a=1">link</a>.', "a link."),
        ("see https://x.test/a.b, then", "see  , then"),
        ("<script>alert(1)</script>ok", "ok"),
        ("the chef’s “best”", 'the chef\'s "best"'),
        ("a\x00b\ud83dc", "a b c"),
        # None of these is markup.
        ("I <3 it, price < 5 and size > 3", "I <3 it, price < 5 and size > 3"),
        ("<b and the food was bad>", "<b and the food was bad>"),
        ("R&D; AT&T; &notes;", "R&D; AT&T; &notes;"),
    ],
)
def test_clean(text, plain):
    assert clean(text).text == plain


def test_offsets_lead_back_through_entities_and_tags():
    text = "<b>caf&eacute;</b> wifi"
    cleaned = clean(text)
    assert cleaned.to_original(0, 4) == (3, 14)
    assert cleaned.from_original(19, 23) == (5, 9)


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("Tea, TEA and steam", "tea", ["Tea", "TEA"]),
        ("battery\n life", "battery life", ["battery\n life"]),
        ("İ love C++ a lot", "c++", ["C++"]),
        ("fish &amp; chips", "fish & chips", ["fish &amp; chips"]),
        ("cafe\u0301 cafe", "café", ["cafe\u0301"]),
        ("cafe\u0301", "cafe", []),
        ("<br>", "br", []),
        ("电池很好", "电池", ["电池"]),
        ("anything", " ", []),
    ],
)
def test_find_phrase(text, phrase, found):
    assert [text[start:end] for start, end in find_phrase(text, phrase)] == found


def test_tokenised_and_raw_copies_of_a_sentence_share_a_key():
    assert sentence_key("I ca n't eat it .") == sentence_key("i can't eat it")
    assert sentence_key("I can eat it") != sentence_key("I can't eat it")
