"""Subjects, names and quotes, in a made-up space where each known word has an axis."""

import numpy as np

from aspectra import Analysis, Opinion, Polarity, Span
from aspectra.arrays import unit
from aspectra.discovery.choosing import true_to_name
from aspectra.discovery.clustering import cluster
from aspectra.discovery.naming import Namer, Wording
from aspectra.discovery.quotes import typical_quotes
from aspectra.discovery.subjects import find_subjects
from aspectra.discovery.vectors import Gathered

AXES = ["staff", "price", "app", "crashes", "flight", "acme"]
MOODS = {"friendly": 1, "good": 1, "rude": -1, "bad": -1}
VOCABULARY = {"friendly staff", "rude staff", "price", "crashes", "flight delay"}


def embed(phrase):
    words = phrase.lower().split()
    mood = 2 * sum(MOODS.get(word, 0) for word in words)
    known = [float(axis in words) for axis in AXES]
    return unit(np.array([*known, mood, 0.1], dtype=np.float32))


def gathered(*said):
    """A review for each (text, aspect, topic)."""
    analyses, vectors = [], []
    for text, aspect, topic in said:
        start, whole = text.index(aspect), Span.of(text, 0, len(text))
        opinion = Opinion(
            aspect=Span.of(text, start, start + len(aspect)),
            polarity=Polarity.NEGATIVE,
            sentence=whole,
            expression=whole,
            topic=topic,
        )
        analyses.append(Analysis(text, (opinion,)))
        vectors.append([embed(topic), embed(topic), embed(aspect), embed(text)])
    opinions = [analysis.opinions[0] for analysis in analyses]
    return Gathered(
        analyses, opinions, np.arange(len(said)), np.array(vectors), np.zeros(len(said))
    )


REVIEWS = gathered(
    *[("The staff were friendly to us", "staff", "friendly staff")] * 6,
    *[("The staff were rude to us", "staff", "rude staff")] * 6,
    *[("The price is steep for this", "price", "price")] * 5,
    *[("The price took off again", "price", "flight delay")] * 2,
    *[("Acme crashes all the time", "Acme", "crashes")] * 4,
    *[("Acme is great", "Acme", "overall")] * 4,
    ("Acme is Acme", "Acme", "acme"),
    ("Avoid them", "them", "would not recommend"),
    *[("The app is a mess", "app", "app")] * 3,
)


def test_verdicts_and_the_products_own_name_are_no_subjects():
    subjects = find_subjects(REVIEWS, embed)
    assert subjects.own_names == {"acme"}
    verdicts = {REVIEWS.opinions[row].topic for row in subjects.verdicts}
    assert verdicts == {"overall", "acme", "would not recommend"}


def test_a_group_is_a_subject_and_not_a_mood_and_has_no_topic_from_another_domain():
    subjects = find_subjects(REVIEWS, embed)
    groups = cluster(subjects.points, subjects.rows, fewest=2, most=4, support=3)
    namer = Namer(REVIEWS, subjects, embed, VOCABULARY)
    wordings = [namer.word(np.flatnonzero(groups == group)) for group in range(groups.max() + 1)]
    assert {wording.name: wording.topics for wording in wordings} == {
        "staff": ("friendly staff", "rude staff"),
        "price": ("price",),
        "crashes": ("crashes",),
        "app": ("app",),
    }


def test_quotes_are_varied_and_without_markup():
    said = gathered(
        *[("The <b>staff</b> were\nrude to us", "staff", "rude staff")] * 5,
        ("The staff were friendly to us", "staff", "friendly staff"),
    )
    quotes = typical_quotes(said, np.arange(6), said.vectors[:, 0])
    assert quotes == ("The staff were rude to us", "The staff were friendly to us")


def test_a_category_that_takes_what_its_words_do_not_fit_is_dropped():
    axes = np.eye(8, dtype=np.float32)
    wordings = [Wording(f"n{i}", "", (), axes[i], 1.0, 9, axes[[i]]) for i in range(7)]

    def opinions(*rows):
        return np.repeat(axes[list(rows), None], 4, axis=1)

    taken = {f"n{i}": opinions(i, i, 7) for i in range(6)} | {"n2": opinions(2, 7, 7)}
    assert true_to_name(wordings, taken) == ["n0", "n1", "n3", "n4", "n5"]
    # A codebook keeps its least size.
    assert true_to_name(wordings[:4], taken) == ["n0", "n1", "n2", "n3"]
