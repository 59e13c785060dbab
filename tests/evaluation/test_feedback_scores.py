import json
from dataclasses import replace

from typer.testing import CliRunner

from aspectra import evaluate
from aspectra.cli.main import app
from aspectra.evaluation.feedback import match_opinions, quick_scores, score_feedback
from aspectra.evaluation.predictions import Predictions
from aspectra.opinions import Example, Layer, Opinion, Polarity, Span

from helpers import TINY_MODEL, Notes, write

POLARITY = {"+": Polarity.POSITIVE, "-": Polarity.NEGATIVE, "0": Polarity.NEUTRAL}


def said(label, at=0, **rest):
    expression = None if at is None else Span("word", at, at + 4)
    category, polarity = label[1:] or None, POLARITY[label[0]]
    return Opinion(category=category, polarity=polarity, expression=expression, **rest)


def pair(gold, found, scheme="apps", layers=frozenset(Layer)):
    return Example("", tuple(gold), layers, scheme=scheme), found


PAIRS = [
    pair(
        [said("+price"), said("-price"), said("-ads", request=True), said("0bugs"), said("-")],
        [said("-price"), said("-price"), said("-bugs", request=True), said("0ads"), said("+")],
    ),
    pair([said("-ads", request=True), said("+design")], [said("+design", confidence=0.5)]),
    pair([], [said("-ads", request=True)], layers=frozenset([Layer.TERMS])),
]


def test_each_review_is_a_set_of_praise_and_complaints():
    assert quick_scores(PAIRS) == {
        "f1": 50.0,
        "complaints_found": 33.33,
        "complaints_right": 50.0,
        "requests": 66.67,
        "topics": 0.0,
    }
    full = score_feedback(PAIRS)
    assert (full.opinions.f1, full.complaints.recall, full.requests.f1) == (50.0, 33.33, 66.67)
    assert full.topics is None


def test_confidence_is_right_when_the_review_has_that_category_and_polarity():
    scores = Predictions(model="m", scheme="apps", examples=3, found=PAIRS).score()
    assert scores.calibration_error["opinion"] == (2 + 0.5) / 5


def test_a_model_without_requests_gets_no_score_for_them():
    plain = [(e, [replace(o, request=False) for o in found]) for e, found in PAIRS]
    assert score_feedback(plain).requests is None


def test_topics_are_scored_by_the_pairs_that_share_one_within_a_scheme():
    def topics(gold, found, at=0, **rest):
        return pair([said("-", topic=gold)], [said("-", at, topic=found)], **rest)

    pairs = [
        *[topics("login", "sign in")] * 2,
        topics("login", "password"),
        *[topics("ads", "sign in"), topics("ads", None), topics("sync", None)],
        topics("login", "sign in", scheme="shops"),
        topics("overall", "sign in"),
        topics("login", "sign in", at=9),
    ]
    found = score_feedback(pairs).topics
    assert (found.gold, found.predicted, found.recall) == (4, 3, 25.0)
    assert quick_scores(pairs)["topics"] == found.f1 == 28.57


def test_opinions_are_matched_by_expression_and_then_by_aspect():
    tea, jam, bun = (Span("x", start, start + 1) for start in (20, 30, 40))
    gold = [said("+", aspect=tea), said("+", aspect=jam), said("+", 9, aspect=bun), said("+", 14)]
    found = [said("-", None, aspect=bun), said("-", 1, aspect=jam), said("-", 1, aspect=tea)]
    assert set(match_opinions(gold, found)) == set(zip(gold, found[::-1], strict=False))


def test_examples_are_analysed_under_their_own_schemes_and_pooled(tmp_path):
    records = [
        {"text": "the pizza was great.", "scheme": scheme, "opinions": [opinion]}
        for scheme, opinion in [
            ("custom", {"category": "food", "polarity": "positive"}),
            ("airlines", {"category": "lounge", "polarity": "negative"}),
        ]
    ]
    labels, notes = write(tmp_path / "l.jsonl", "\n".join(map(json.dumps, records))), Notes()
    result = evaluate(labels, model=TINY_MODEL, monitor=notes)
    assert notes.has("lacks the scheme 'airlines'")
    assert (result.examples, result.feedback.opinions.recall, notes.warnings) == (2, 50.0, [])
    assert list(result.to_dict())[-2:] == ["comparison", "feedback"]
    evaluate(labels, model=TINY_MODEL, categories="custom", monitor=notes)
    assert "only 50%" in notes.warnings[0]
    printed = CliRunner().invoke(app, ["evaluate", str(labels), "--model", str(TINY_MODEL)]).output
    assert "Praise and complaints" in printed
