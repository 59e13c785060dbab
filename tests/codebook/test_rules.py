import pytest

from aspectra import Analysis, Opinion, Polarity, Span
from aspectra.codebook.codebook import Codebook
from aspectra.codebook.rules import Rules
from aspectra.text.sentences import split_sentences


def analysis(text, *opinions):
    """An opinion is its aspect and expression, and maybe a topic and a category."""

    def span(words):
        return words and Span.of(text, text.index(words), text.index(words) + len(words))

    def make(aspect, expression, topic=None, category="other"):
        place = span(expression or aspect)
        sentence = next(s for s in split_sentences(text) if not place or place.start < s[1])
        return Opinion(
            aspect=span(aspect),
            expression=span(expression),
            sentence=Span.of(text, *sentence),
            polarity=Polarity.NEGATIVE,
            topic=topic,
            category=category,
        )

    return Analysis(text, tuple(make(*each) for each in opinions))


def apply(found, **keys):
    rules = Rules(Codebook.from_mapping({"format": 1} | keys))
    ruled = rules(found)
    assert rules(ruled) == ruled
    return ruled.opinions


def filed(found, **categories):
    return [opinion.category for opinion in apply(found, categories=categories)]


@pytest.mark.parametrize(
    ("keyword", "words", "found"),
    [
        ("sync", "SYNCING", True),
        ("syncs", "synced", True),
        ("freeze", "froze", True),
        ("pay", "paid", True),
        ("battery", "batteries", True),
        ("billing", "billed", True),
        ("lag", "lagged", True),
        ("driver", "driver's", True),
        ("log in", "logged in", True),
        ("log in", "login", True),
        ("wifi", "Wi-Fi", True),
        ("out of date", "out-of-date", True),
        ("doesn't load", "doesnt load", True),
        ("café", "cafe\u0301", True),
        ("fish & chips", "fish &amp; <b>chips</b>", True),
        ("$", "$5", True),
        ("C++", "c++", True),
        ("C++", "c", False),
        ("sync", "async", False),
        ("ad", "added", False),
        ("car", "caring", False),
        ("news", "new", False),
        ("custom", "customer", False),
        ("out of date", "out of", False),
    ],
)
def test_a_keyword_is_found_in_any_inflection(keyword, words, found):
    said = analysis(f"Awful with {words}", (None, "Awful"))
    assert filed(said, mine={"keywords": [keyword]}) == ["mine" if found else "other"]


@pytest.mark.parametrize(
    ("text", "opinions", "expected"),
    [
        ("Nice look but it is slow to sync", [("look", "Nice"), (None, "slow")], "-s"),
        ("It is slow to sync, nice look", [(None, "slow"), ("look", "nice")], "s-"),
        ("nice look slow when syncing", [("look", "nice"), (None, "slow")], "-s"),
        ("Nice app with fast sync", [("app", "Nice"), ("sync", "fast")], "-s"),
        ("Sync is slow, and buggy", [("Sync", "slow"), ("Sync", "buggy")], "ss"),
        ("I use it to sync and the look is nice", [("look", "nice")], "-"),
        ("When I sync, it crashes", [(None, "crashes")], "s"),
        ("I sync daily. It is nice.", [(None, "nice")], "-"),
        ("Nice look, but no sync", [("look", "Nice"), (None, None)], "-s"),
    ],
)
def test_a_keyword_belongs_to_the_opinion_in_its_clause(text, opinions, expected):
    found = filed(analysis(text, *opinions), sync={"keywords": ["sync"]})
    assert found == [{"s": "sync", "-": "other"}[each] for each in expected]


def test_unless_outranks_keywords_topics_and_the_model():
    sync = {"keywords": ["sync"], "topics": ["syncing"], "unless": ["lip sync"]}
    text = "Bad lip syncing, and slow sync"
    for category, left in [("sync", None), ("video", "video")]:
        said = analysis(text, (None, "Bad", "syncing", category), (None, "slow"))
        assert filed(said, sync=sync) == [left, "sync"]


def test_keywords_outrank_topics_and_the_aspects_keyword_outranks_another():
    said = analysis("The fee is a total rip off", ("fee", "rip off", "value"))
    value, scam, fees = {"topics": ["Values"]}, {"keywords": ["rip off"]}, {"keywords": ["fee"]}
    assert filed(said, value=value) == ["value"]
    assert filed(said, value=value, scam=scam) == ["scam"]
    assert filed(said, value=value, scam=scam, fees=fees) == ["fees"]


@pytest.mark.parametrize("listed", ["sign in", "login", "access"])
def test_a_renamed_topic_is_filed_by_any_of_its_names(listed):
    [opinion] = apply(
        analysis("Cannot get in", (None, "Cannot", "sign in")),
        topics={"Sign-in": "login", "login": "access"},
        categories={"account": {"topics": [listed]}},
    )
    assert (opinion.topic, opinion.category) == ("access", "account")


def test_without_topics_the_aspect_stands_for_one():
    said = analysis("Rude waiters, bad soup", ("waiters", "Rude"), ("soup", "bad"))
    ruled = apply(said, topics={"waiter": "staff"}, categories={"people": {"topics": ["staff"]}})
    assert [(o.topic, o.category) for o in ruled] == [("staff", "people"), (None, "other")]


def test_only_a_whole_text_or_sentence_is_ignored():
    ignore = ["sent from my phone", "Thanks. Bye."]
    said = analysis(
        "Photos sent from my phone fail. Sent from my PHONE!", (None, "fail"), ("PHONE", None)
    )
    assert apply(said, ignore=ignore) == said.opinions[:1]
    assert apply(analysis("thanks! bye", (None, "thanks")), ignore=ignore) == ()


def test_a_rule_leaves_no_repeat_and_no_opinion_about_nothing():
    twice = analysis("Bad soup", ("soup", "Bad", None, "a"), ("soup", "Bad", None, "b"))
    assert filed(twice, food={"keywords": ["soup"]}) == ["food"]
    implied = analysis("Never again", (None, None))
    assert filed(implied, other={"unless": ["again"]}) == []
