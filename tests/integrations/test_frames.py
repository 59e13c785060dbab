from functools import partial

import pandas
import polars
import pytest

from aspectra import Analyzer, AspectraError, analyze_column

from helpers import ROOT, TINY_MODEL, Notes, blocks

TWO = "the pizza was great. our staff was awful."
TEXTS = [TWO, None, "", "the soup was bad."]


def test_pandas_keeps_the_index_and_the_missing_values():
    texts = [*TEXTS, float("nan"), pandas.NA]
    frame = pandas.DataFrame({"review": texts}, index=list("fedcba"), dtype=object)
    found = analyze_column(frame["review"], model=TINY_MODEL)
    assert list(found.index) == list("ffedcba")
    assert found["row"].tolist() == [1, 1, 2, 3, 4, 5, 6]
    assert found["text"].isna().tolist() == [False, False, True, False, False, True, True]
    assert found["aspect"].dropna().tolist() == ["pizza", "staff", "soup"]
    expected = Analyzer.load(TINY_MODEL).analyze(TWO).opinions
    assert found.loc["f", "confidence"].tolist() == [o.confidence for o in expected]
    assert frame.join(found).loc["c", "polarity"] == "negative"


def test_polars_gives_the_same_rows():
    found = analyze_column(polars.Series(TEXTS), model=TINY_MODEL)
    assert found.select("row", "text", "aspect_start", "polarity").rows() == [
        (1, TWO, 4, "positive"),
        (1, TWO, 25, "negative"),
        (2, None, None, None),
        (3, "", None, None),
        (4, TEXTS[3], 4, "negative"),
    ]


@pytest.mark.parametrize("series", [pandas.Series, polars.Series])
def test_an_empty_column_has_the_same_types_and_a_bad_text_costs_one_row(series):
    found = analyze_column(series(["x" * 1_000_001, TWO]), model=TINY_MODEL)
    assert "limit" in found["error"].to_list()[0]
    assert found["aspect"].to_list()[1:] == ["pizza", "staff"]
    empty = analyze_column(series([]), model=TINY_MODEL)
    assert (len(empty), list(empty.dtypes)) == (0, list(found.dtypes))


def test_a_whole_frame_is_refused():
    with pytest.raises(AspectraError, match=r'frame\["review"\], not a DataFrame'):
        analyze_column(pandas.DataFrame({"review": TEXTS}))


@pytest.mark.parametrize(
    "texts",
    [None, {"review": TEXTS}, pandas.DataFrame({"a": TEXTS}), polars.DataFrame({"a": TEXTS})],
)
def test_analyze_many_does_not_read_a_frames_column_names(texts):
    with pytest.raises(AspectraError, match="analyze_many takes texts, not a"):
        Analyzer.load(TINY_MODEL).analyze_many(texts)


def test_the_documented_join_holds_for_a_repeated_index_and_a_column_named_text():
    [example] = [code for code in blocks(ROOT / "docs/python.md", "python") if ".join(" in code]
    reviews = pandas.DataFrame({"review": [TWO, TEXTS[3]], "text": ["a", "b"]}, index=[0, 0])
    notes = Notes()
    names = {"reviews": reviews, "analyze_column": partial(analyze_column, model=TINY_MODEL)}
    exec("\n".join(example.splitlines()[4:6]), names)
    found = names["opinions"][["text_input", "aspect"]].to_numpy().tolist()
    assert found == [["a", "pizza"], ["a", "staff"], ["b", "soup"]]
    analyze_column(reviews["review"], model=TINY_MODEL, monitor=notes)
    assert "index repeats" in notes.warnings[0]
