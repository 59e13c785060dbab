import csv
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectra import Analyzer, AspectraError

from helpers import EXAMPLE, TINY_MODEL, write

REVIEWS = [row["review"] for row in csv.DictReader(EXAMPLE.read_text("utf-8").splitlines(True))]


def found(analysis):
    return [(o.aspect and o.aspect.text, o.category, o.polarity) for o in analysis.opinions]


def test_terms_and_implied_categories(analyzer):
    opinions = found(analyzer.analyze("Great pizza. They were so rude to us."))
    assert ("pizza", "FOOD#QUALITY", "positive") in opinions
    assert (None, "SERVICE#GENERAL", "negative") in opinions


def test_results_depend_on_neither_neighbours_nor_threads(analyzer):
    alone = Analyzer.load(categories="restaurants", threads=1)
    expected = [alone.analyze(text) for text in REVIEWS[:12]]
    assert list(analyzer.analyze_many(REVIEWS[:12])) == expected
    assert list(analyzer.analyze_many(REVIEWS[11::-1])) == expected[::-1]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(analyzer.analyze, REVIEWS[:12])) == expected


def test_blank_texts_keep_their_place(analyzer):
    texts = ["", "Lovely wine.", " \n", "<br>", "----", "12345"]
    results = list(analyzer.analyze_many(texts))
    assert [result.text for result in results] == texts
    assert [bool(result.opinions) for result in results] == [
        False,
        True,
        False,
        False,
        False,
        False,
    ]


def test_analyze_many_is_lazy(analyzer):
    taken = itertools.count()
    results = analyzer.analyze_many("" for _ in taken)
    assert next(taken) == 0
    assert len(list(itertools.islice(results, 3))) == 3


def test_results_before_a_failure_are_still_given(analyzer):
    def failing():
        yield "Good tea."
        raise OSError

    results = analyzer.analyze_many(failing())
    assert next(results).text == "Good tea."
    with pytest.raises(OSError):  # noqa: PT011
        next(results)


@settings(max_examples=60)
@given(
    st.lists(
        st.text(max_size=8)
        | st.sampled_from(
            [" great pizza ", " rude waiter.", "<br>", "&amp;", "😍", "\ud83d", "’s"]
        ),
        max_size=8,
    ).map("".join)
)
def test_every_span_is_its_slice_of_the_original(analyzer, text):
    opinions = analyzer.analyze(text).opinions + analyzer.classify(text, ["pizza"]).opinions
    for span in filter(None, (span for o in opinions for span in (o.aspect, o.sentence))):
        assert text[span.start : span.end] == span.text != ""


def test_classify_takes_every_whole_word_occurrence_and_spans(analyzer):
    text = "The Tea was superb. Sadly the second tea was cold. Steam rose."
    result = analyzer.classify(text, ["tea", (51, 56), "jam"])
    assert [(o.aspect.text, o.aspect.start) for o in result.opinions] == [
        ("Tea", 4),
        ("tea", 37),
        ("Steam", 51),
    ]
    assert [o.polarity for o in result.opinions[:2]] == ["positive", "negative"]
    assert result.warnings == ("The text does not contain the aspect 'jam'.",)


@given(st.data())
def test_any_span_with_a_word_in_it_gets_one_opinion(tiny, data):
    text = "the soup.  <b>was</b> bad!\n" + "so " * 120
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    result = tiny.classify(text, [(start, end)])
    has_word = text.replace("<b>", "   ").replace("</b>", "    ")[start:end].strip()
    assert [(o.aspect.start, o.aspect.end) for o in result.opinions] == [(start, end)] * bool(
        has_word
    )
    assert len(result.warnings) == (not has_word)


@pytest.fixture(scope="module")
def tiny():
    return Analyzer.load(TINY_MODEL, threads=1)


def test_a_term_is_found_once_wherever_windows_fall(analyzer):
    for padding in range(19, 29):
        text = "we came " * padding + "and the onion soup was delicious" + " so we came" * 25
        opinions = analyzer.analyze(text).opinions
        assert [o.aspect.text for o in opinions if o.aspect and o.category == "FOOD#QUALITY"] == [
            "onion soup"
        ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.analyze(None), "must be a string"),
        (lambda a: a.analyze("a" * 1_000_001), "limit for one review"),
        (lambda a: a.analyze("tea", explain=True), "no explainer"),
        (lambda a: a.analyze_many("tea"), "call analyze"),
        (lambda a: a.classify("tea", [(2, 9)]), "outside the text"),
        (lambda a: a.classify("tea", [0, 3]), "pair of whole numbers"),
        (lambda a: a.with_categories([]), "from 1 to"),
        (lambda a: a.with_categories(["a", "a"]), "listed twice"),
        (lambda a: a.with_categories({"a": 1}), "list of names"),
        (lambda a: a.with_categories({"a": "so " * 200}), "longer than"),
        (lambda a: a.with_categories("missing.toml"), "no file"),
        (lambda a: Analyzer.load(TINY_MODEL, threads=0), "threads"),
    ],
)
def test_mistakes_get_clear_errors(tiny, call, message):
    with pytest.raises(AspectraError, match=message):
        call(tiny)


def test_own_categories_keep_their_spelling(analyzer, tmp_path):
    own = {"Cost": "price, cost and value for money", "The Staff": "service, waiters and staff"}
    opinions = found(analyzer.with_categories(own).analyze("The waiter was rude."))
    assert opinions == [("waiter", "The Staff", "negative")]
    for categories in (
        "Cost, The Staff",
        list(own),
        write(tmp_path / "c.txt", "Cost: price\nThe Staff\n"),
        str(write(tmp_path / "c.toml", 'Cost = "price"\n"The Staff" = ""')),
        write(tmp_path / "c.json", '["Cost", "The Staff"]'),
        write(tmp_path / "c.csv", 'name,description\nCost,"price, fees"\nThe Staff\n'),
        write(tmp_path / "d.csv", "Description;Name\nprice, fees;Cost\n;The Staff\n;\n"),
        write(tmp_path / "e.csv", "category\nCost\nThe Staff\n"),
        write(tmp_path / "c.yaml", "# mine\n- Cost\n- The Staff: people\n"),
    ):
        assert list(analyzer.with_categories(categories).labels) == list(own)
    assert "FOOD#QUALITY" in analyzer.labels
    assert "delivery" in analyzer.with_categories(None).labels


def test_a_misspelt_scheme_is_warned_of(analyzer, caplog):
    assert list(analyzer.with_categories("restaurant").labels) == ["restaurant"]
    assert "not one of the model's schemes (airlines, apps, clothing, general," in caplog.text
