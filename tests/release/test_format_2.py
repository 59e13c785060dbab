"""A model folder of format 2, as the first release with that format wrote it."""

import json

from aspectra import Analyzer, train

from helpers import FIXTURES, write

STORED = FIXTURES / "model-format-2"
TEXT = "the soup was lovely. our staff was awful."


def test_it_opens_whole():
    opinions = Analyzer.load(STORED).analyze(TEXT, explain=True).opinions
    assert [
        (o.aspect.text, o.expression.text, o.category, o.topic, o.polarity) for o in opinions
    ] == [
        ("soup", "lovely", "food", "soup", "positive"),
        ("staff", "awful", "service", "staff", "negative"),
    ]
    assert all(opinion.explanation for opinion in opinions)
    [wish] = Analyzer.load(STORED).analyze("the pizza was again.").opinions
    assert wish.request


def test_it_takes_own_categories():
    opinions = Analyzer.load(STORED, categories=["waiter", "soup"]).analyze(TEXT).opinions
    assert [opinion.category for opinion in opinions] == ["soup", "waiter"]


def test_it_can_be_fine_tuned(tmp_path):
    rows = [
        f"{opener} {thing} was {word}.,{category},{polarity}"
        for opener in ("the", "our")
        for thing, category in (("soup", "kitchen"), ("pizza", "kitchen"), ("staff", "floor"))
        for word, polarity in (("lovely", "positive"), ("great", "positive"), ("awful", "negative"))
    ]
    labels = write(tmp_path / "labels.csv", "\n".join(["text,category,polarity", *rows]))
    model = train(labels, tmp_path / "model", encoder=STORED)
    assert json.loads((model / "manifest.json").read_text())["format"] == 2
    opinions = Analyzer.load(model).analyze(TEXT).opinions
    assert [(o.category, o.polarity) for o in opinions] == [
        ("kitchen", "positive"),
        ("floor", "negative"),
    ]
